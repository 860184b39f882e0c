"""CoMuNe's three files: a list of layers, one of nodes, and the ``.edges`` between their ids."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mxdask.errors import InputError, OptionError
from mxdask.filesystems import shown
from mxdask.io.files import open_bytes, plain_name
from mxdask.io.formats.edge_batches import attributes_of, batches, parts
from mxdask.io.formats.id_tables import IdTable, read_text_table, typed
from mxdask.io.formats.lines import Fields, Lines, Places, mask
from mxdask.io.formats.links import ENDS, Direction, FileContents, Links, labelled, within_layers
from mxdask.io.formats.sidecars import beside, comune_names, head_of
from mxdask.io.ingest.columns import choose_columns
from mxdask.io.ingest.edge_table import ROLES, EdgeTable
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.text_output import lines
from mxdask.network.layout import Layout

PLAIN = ("source", "target", "weight")
COMUNE = ("layer", "source", "target", "weight")
EXTENDED = ("source", "layer", "target", "target_layer", "weight")
_SAMPLE_ROWS = 50
_ID_TABLE_START = r"^\W*\d+\b\W|(node|layer|\b)_?(id|label)\b"  # A first entry, or a header.
DIRECTED_COLUMN = "layerDirected"  # mxdask adds it to a list of layers.


def read_edges(path: str, options: ReadOptions) -> EdgeTable:
    layer_file, node_file = (beside(path, name) for name in comune_names(path))
    name = plain_name(path).stem

    def roles_for(width: int) -> tuple[str, ...]:
        if any(getattr(options, role) is not None for role in ROLES):
            return _chosen_roles(shown(path), width, options)
        if width >= len(EXTENDED):
            return EXTENDED
        is_comune = width == len(COMUNE) or layer_file or name.endswith("_multiplex")
        return COMUNE if is_comune else PLAIN

    links = read_links(path, options, roles_for)
    roles = tuple(links.table.column_names)
    is_ours = layer_file is not None and DIRECTED_COLUMN in head_of(layer_file)
    layers, nodes = (
        read_id_table(file, options.encoding, exact=is_ours) if file else None
        for file in (layer_file if "layer" in roles else None, node_file)
    )
    contents = edge_contents(links, name, layers, nodes)
    if roles[:3] != COMUNE[:3]:
        contents.notes.insert(0, f"Columns: {', '.join(roles)}.")
    return contents.edge_table(options)


def _chosen_roles(path: str, width: int, options: ReadOptions) -> tuple[str, ...]:
    if options.source is None or options.target is None:
        raise OptionError(
            f"The columns of {path} are known by their order. Leave out the options that name "
            "columns, or give the positions of all, with source= and target=."
        )
    roles = {at: role for role, at in choose_columns(range(width), options, path).items()}
    return tuple(roles.get(position, "") for position in range(width))


def read_links(
    path: str, options: ReadOptions, roles_for: Callable[[int], tuple[str, ...]]
) -> Links:
    """An edge list's columns. ``roles_for`` names them, given how many most rows have."""
    as_usual = not (options.header or options.separator or options.decimal)
    if as_usual and (table := _plain_numbers(path)) is not None:
        roles = roles_for(table.num_columns)
        columns = {role: column for role, column in zip(roles, table.columns, strict=False) if role}
        ids = [columns.get(role) for role in roles if role not in ("", "weight")]
        if table.num_columns <= len(roles) and all(
            column is not None and column.type == pa.int64() for column in ids
        ):
            return Links.of(Places(shown(path), np.arange(1, len(table) + 1)), **columns)
    fields = _fields(path, options)
    roles = roles_for(int(np.bincount(fields.counts, minlength=1).argmax()))
    least = len(roles) - (roles[-1] == "weight")
    fields.expect(least, len(roles), " ".join(roles))
    written = roles[: fields.counts.max(initial=least)]
    columns = {role: fields[position] for position, role in enumerate(written) if role}
    return Links.of(fields.lines.places, **columns)


def _plain_numbers(path: str) -> pa.Table | None:
    """A file as programs write it, with a full row of numbers on each line, is parsed at once."""
    with open_bytes(path) as stream:
        data = b"\n" + stream.read().rstrip() + b"\n"
    if data.translate(None, b"0123456789. \t\r\n"):
        return None
    codes = np.frombuffer(data, np.uint8)
    if ((codes[:-2] <= ord(" ")) & (codes[1:-1] == ord("0")) & (codes[2:] >= ord("0"))).any():
        return None  # 007 is a label.
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(memoryview(data)[1:]),
            pyarrow.csv.ReadOptions(autogenerate_column_names=True),
            pyarrow.csv.ParseOptions(
                delimiter=" " if b" " in data else "\t", ignore_empty_lines=False
            ),
        )
        if all(c.type in (pa.int64(), pa.float64()) and not c.null_count for c in table.columns):
            return table
    return None


def _fields(path: str, options: ReadOptions) -> Fields:
    """The rows of an edge list, without its comments and any words above a list of numbers."""
    lines = Lines.read(path, options.encoding, comments="#%")
    if options.header:
        lines = lines.take(slice(1, None))
    elif options.header is None:
        numeric = mask(pc.match_substring_regex(lines.texts[:_SAMPLE_ROWS], r'^[-+\d\s.,;|eE"]+$'))
        first = int(numeric.argmax()) if numeric.any() else 0
        if numeric[first:].all() and not any(re.match(r"\d", lines[at]) for at in range(first)):
            lines = lines.take(slice(first, None))
    found = re.match(r"[^\s,;|]+\s*([,;|])", lines[0]) if len(lines) else None
    separator = options.separator or (found[1] if found else " ")
    if separator == " " and pc.any(pc.match_substring(lines.texts, '"')).as_py():
        return lines.split("\t" if "\t" in lines[0] else " ")  # As R's write.table quotes labels.
    return lines.split(None if separator == " " else separator)


def edge_contents(
    links: Links, name: str, layers: IdTable | None, nodes: IdTable | None, declare: bool = True
) -> FileContents:
    """``name`` is the layer's, if no column gives it. ``declare`` adds all of ``nodes``."""
    table, places = links.table, links.places
    for roles, id_table in ((ENDS, nodes), (("layer", "target_layer"), layers)):
        if id_table is not None:
            first = table[roles[0]][:_SAMPLE_ROWS]
            if id_table.positions_of(first).null_count == len(first):  # muxViz also allows labels.
                id_table = replace(id_table, ids=id_table.labels)
            table = labelled(table, roles, id_table, places)
    columns = dict(zip(table.column_names, table.columns, strict=True))
    target_layers = columns.pop("target_layer", None)
    links = Links.of(places, **{"layer": name, **columns})
    contents = FileContents(links) if target_layers is None else within_layers(links, target_layers)
    if nodes is not None and declare:
        contents.declare_nodes(nodes)
    if layers is not None:
        _declare_layers(contents, layers)
    elif "layer" not in columns:
        contents.layers = [name]
    return contents


def _declare_layers(contents: FileContents, layers: IdTable) -> None:
    contents.layers = layers.labels.to_pylist()
    contents.notes += layers.notes
    if layers.attributes is not None and DIRECTED_COLUMN in layers.attributes:
        directed = layers.attributes.index[layers.attributes[DIRECTED_COLUMN] == 1].tolist()
        directions = np.where(
            contents.links.in_layers(directed), np.int8(Direction.ARC), np.int8(Direction.EDGE)
        )
        contents.links, contents.directed = replace(contents.links, directions=directions), directed


def read_id_table(path: str, encoding: str | None, exact: bool = False) -> IdTable:
    """A list with the columns nodeID (or layerID), nodeLabel and any attributes, in any order.

    ``exact`` is for mxdask's own files, in which every character of a label is meant.
    """
    listed = read_text_table(path, encoding, _ID_TABLE_START, usual=" ")
    words = {_word(name): name for name in reversed(listed.columns)}
    ids, labels = words.get("id", words.get("label")), words.get("label", words.get("id"))
    if ids is None or labels is None:
        raise InputError(f"{shown(path)}, line 1: expected a header such as 'nodeID nodeLabel'.")
    listed = listed if exact else listed.tidied(words.get("id"))
    columns = listed.columns
    others = {
        name if exact else name.strip(): typed(texts, exact)
        for name, texts in columns.items()
        if name not in (ids, labels)
    }
    id_table = IdTable.of(listed.places, columns[ids], columns[labels], others)
    return replace(id_table, notes=[*listed.notes, *id_table.notes])


def _word(name: str) -> str:
    return re.sub(r"^#?\s*(node|layer)?[_ ]?", "", name.strip().casefold())


def write_comune(layout: Layout, layer_file: Path, node_file: Path, edge_file: Path) -> None:
    layers = zip(layout.layers, layout.directed.astype(int), strict=True)
    _write_id_table(layer_file, ["layerID", "layerLabel", DIRECTED_COLUMN], layers)
    attributes = attributes_of(layout)
    nodes = zip(layout.nodes, *(column for _, column in attributes.items()), strict=True)
    _write_id_table(node_file, ["nodeID", "nodeLabel", *attributes.columns], nodes)
    with edge_file.open("w", encoding="utf-8", newline="") as stream:
        for sources, targets, numbers, _, weights in batches(parts(layout)):
            stream.write(lines(numbers + 1, sources + 1, targets + 1, weights, separator=" "))


def _write_id_table(file: Path, header: list[str], rows: Iterable[tuple[Any, ...]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        stream.write(" ".join(map(_field, header)) + "\n")
        for number, row in enumerate(rows, start=1):
            stream.write(f"{number} {' '.join(map(_field, row))}\n")


def _field(value: Any) -> str:
    """Quoted wherever R's ``read.table`` or pandas would otherwise split or cut it."""
    text = "" if pd.isna(value) else str(value)
    return text if re.fullmatch(r"""[^\s"'#,;]+""", text) else '"' + text.replace('"', '""') + '"'
