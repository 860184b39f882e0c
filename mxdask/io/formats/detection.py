"""Which reader a file needs: by its suffix or, where many formats share one, by its first lines."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TypeAlias
from zipfile import BadZipFile, ZipFile

from mxdask.checks import listing
from mxdask.errors import OptionError
from mxdask.filesystems import shown, system_of
from mxdask.io.files import compression_of, plain_name
from mxdask.io.formats.attributed import read_gml
from mxdask.io.formats.comune import EXTENDED, read_edges, read_extended
from mxdask.io.formats.gexf import read_gexf
from mxdask.io.formats.graphml import read_graphml
from mxdask.io.formats.matrices import read_matrix_market
from mxdask.io.formats.mpx import read_mpx
from mxdask.io.formats.muxviz import is_configuration, read_configuration
from mxdask.io.formats.netzschleuder import is_netzschleuder, read_netzschleuder
from mxdask.io.formats.pajek import read_pajek
from mxdask.io.formats.sidecars import head_of
from mxdask.io.formats.ucinet import read_dl
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.options import ReadOptions

Reader: TypeAlias = Callable[[str, ReadOptions], EdgeTable]

_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys([".net", ".paj", ".pajek"], read_pajek),
    **dict.fromkeys([".graphml", ".xml"], read_graphml),
    ".mpx": read_mpx,
    ".edges": read_edges,
    ".gexf": read_gexf,
    ".gml": read_gml,
    ".mtx": read_matrix_market,
    ".dl": read_dl,
}
_BY_START: dict[str, Reader] = {
    r"(?im)^[ \t]*\*(vertices|arcs|edges|multilayer|multiplex|intra)[ \t\d]*(\r|#|$)": read_pajek,
    r"(?m)^#(TYPE|LAYERS|ACTORS|EDGES|ACTOR ATTRIBUTES)( multi\w+)?\s*?$": read_mpx,
    r"(?i)\A\s*dl[\s,]+(n[mrc]?|format)\b": read_dl,
    r"\A%%MatrixMarket": read_matrix_market,
}
_TEXT, _TIMES = ("encoding", "decimal"), ("time", "time_format", "day_first")
_LISTS = (*_TEXT, "header", "separator")
_COLUMNS = (*_LISTS, *_TIMES, "source", "target", "layer", "weight", "target_layer")
EDGE_ATTRIBUTES = (*_TIMES, "layer", "weight", "end", "end_included", "target_layer", "decimal")
_NOTATION = {*_LISTS, "quoted", "time_format", "day_first"}
# The options that only some inputs can use, and those that each format does.
PARTICULAR = {*_COLUMNS, *EDGE_ATTRIBUTES, "quoted", "where", "layer_columns", "sheet", "direction"}
_OPTIONS: dict[Reader, tuple[str, ...]] = {
    read_pajek: (*_TEXT, "time", "time_format"),
    read_mpx: (*_TEXT, "weight"),
    read_edges: _COLUMNS,
    read_extended: _COLUMNS,
    read_netzschleuder: (*_COLUMNS, "quoted"),
    read_configuration: _LISTS,
    read_graphml: EDGE_ATTRIBUTES,
    read_gexf: (*_TIMES, "layer", "weight", "decimal"),
    read_gml: (*EDGE_ATTRIBUTES, "encoding"),
    read_dl: _TEXT,
    read_matrix_market: (),
}


def refuse(names: Collection[str], options: ReadOptions, kind: str) -> None:
    if unfit := [name for name in options.given() if name in names]:
        cure = ", ".join(f"{name}=" for name in unfit)
        raise OptionError(f"{listing(unfit)} cannot apply to {kind}. Leave out {cure}.", *unfit)


def read_format(path: str, options: ReadOptions) -> EdgeTable | None:
    """The network in a file of one of the field's formats, or None for a plain table."""
    if compression_of(path.partition("::")[0]) == "zip" and (member := _edge_list_in(path)):
        found = read_format(f"zip://{member}::{path}", options)
        if found is not None:
            return found
    reader = _reader_for(path, options)
    if reader is None:
        return None
    return with_only(_OPTIONS[reader], partial(reader, path), options, shown(path))


def with_only(
    usable: Collection[str],
    read: Callable[[ReadOptions], EdgeTable],
    options: ReadOptions,
    name: str,
) -> EdgeTable:
    """Options on how text is written are left for the other inputs, if there are any."""
    unfit = PARTICULAR.difference(usable)
    refuse(unfit - _NOTATION, options, f"{name}, which is not a table")
    return replace(read(options), unfit=frozenset(unfit))


def _reader_for(path: str, options: ReadOptions) -> Reader | None:
    suffix = plain_name(path).suffix.lower()
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if is_netzschleuder(path):
        return read_netzschleuder
    if suffix not in ("", ".txt", ".dat", ".cfg", ".config"):
        return None
    head = head_of(path)
    for start, reader in _BY_START.items():
        if re.search(start, head):
            return reader
    if options.source is None and is_configuration(path, head):
        return read_configuration
    return read_extended if _is_extended_list(head, options) else None


def _is_extended_list(head: str, options: ReadOptions) -> bool:
    """Whether rows are node, layer, node, layer, weight: then most have one layer twice."""
    rows = [line.replace(",", " ").split() for line in head.splitlines()[:-1] if line.strip()]
    asked = {name: str(getattr(options, name)) for name in PARTICULAR.intersection(options.given())}
    agreeing = {role: str(position) for position, role in enumerate(EXTENDED)} | {"header": "False"}
    if not rows or not asked.items() <= agreeing.items() or {len(row) for row in rows} != {5}:
        return False
    return rows[0][4][0].isdecimal() and sum(row[1] == row[3] for row in rows) > len(rows) / 2


def _edge_list_in(archive: str) -> str | None:
    """CoMuNe and Netzschleuder give a network as a zip file, with one edge list among others."""
    try:
        system, place = system_of(archive)
        with system.open(place) as stream:
            names = ZipFile(stream).namelist()
    except (OSError, ValueError, BadZipFile):
        return None  # The table reader says what is wrong.
    names = [name for name in names if not name.startswith("__MACOSX/") and name[-1:] != "/"]
    lists = [name for name in names if name.endswith(("_multiplex.edges", "edges.csv"))] or names
    return lists[0] if len(lists) == 1 else None
