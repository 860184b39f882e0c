"""Which reader a file needs: by its suffix or, where many formats share one, by its first lines."""

import re
from collections.abc import Callable
from functools import partial
from typing import TypeAlias
from zipfile import BadZipFile, ZipFile

from mxdask.filesystems import system_of
from mxdask.io.files import compression_of, plain_name
from mxdask.io.formats.comune import read_edges
from mxdask.io.formats.graphml import read_graphml
from mxdask.io.formats.mpx import read_mpx
from mxdask.io.formats.muxviz import read_configuration
from mxdask.io.formats.netzschleuder import is_netzschleuder, read_netzschleuder
from mxdask.io.formats.pajek import read_pajek
from mxdask.io.formats.sidecars import head_of
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.options import ReadOptions

Reader: TypeAlias = Callable[[str, ReadOptions], EdgeTable]

_BY_SUFFIX: dict[str, Reader] = {
    ".mpx": read_mpx,
    ".edges": read_edges,
    ".net": read_pajek,
    ".paj": read_pajek,
    ".graphml": read_graphml,
    ".xml": read_graphml,
}
_BY_START: dict[str, Reader] = {
    r"(?im)^[ \t]*\*(vertices|arcs|edges|multilayer|multiplex|intra)[ \t\d]*(\r|$)": read_pajek,
    r"(?m)^#(TYPE|LAYERS|ACTORS|EDGES|ACTOR ATTRIBUTES)( multi\w+)?\s*?$": read_mpx,
    r'(?m)^[^#%;,\t\n]*\.edges"?\s*(;|$)': read_configuration,
}
_CONFIGURATION = r'(?i)\A\s*[^;\n]+\.\w+;|\.edges"?\s*[,;\t]'  # If the file's name says so too.


def reader_for(path: str) -> Reader | None:
    """The reader of a file's format, or None for a plain table."""
    name = plain_name(path)
    suffix = name.suffix.lower()
    if compression_of(path.partition("::")[0]) == "zip" and (member := _edge_list_in(path)):
        return partial(_read_member, *member)
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if is_netzschleuder(path):
        return read_netzschleuder
    if suffix in ("", ".txt", ".cfg", ".config"):
        head = head_of(path)
        if "config" in name.name.lower() and re.search(_CONFIGURATION, head):
            return read_configuration
        return next((read for start, read in _BY_START.items() if re.search(start, head)), None)
    return None


def _edge_list_in(archive: str) -> tuple[Reader, str] | None:
    """CoMuNe and Netzschleuder give a network as a zip file, with one edge list among others."""
    try:
        system, place = system_of(archive)
        with system.open(place) as stream:
            names = ZipFile(stream).namelist()
    except (OSError, ValueError, BadZipFile):
        return None  # The table reader says what is wrong.
    names = [name for name in names if not name.startswith("__MACOSX/")]
    lists = [name for name in names if name.endswith(("_multiplex.edges", "edges.csv"))]
    reader = reader_for(f"zip://{lists[0]}::{archive}") if len(lists) == 1 else None
    return (reader, lists[0]) if reader else None


def _read_member(reader: Reader, member: str, archive: str, options: ReadOptions) -> EdgeTable:
    return reader(f"zip://{member}::{archive}", options)
