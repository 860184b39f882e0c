"""Netzschleuder's CSV: ``edges.csv`` is a table that refers to the rows of ``nodes.csv``."""

import posixpath
import re
from dataclasses import replace

import pyarrow.compute as pc

from mxdask.errors import InputError
from mxdask.execution.jobs import constant, inline
from mxdask.io.edge_table import EdgeTable, ReadOptions, Rows
from mxdask.io.files import absolute, plain_name, shown
from mxdask.io.formats.companions import beside, head_of, netzschleuder_name
from mxdask.io.formats.rosters import Roster, as_frame, read_rows, typed
from mxdask.io.joining import as_layer
from mxdask.io.tables.delimited import read_delimited

_EDGE_HEADER = re.compile(r'#\s*source"?\s*([,;\t]|$)', re.IGNORECASE | re.MULTILINE)
_NODE_HEADER = re.compile(r"#\s*index\b", re.IGNORECASE)
_IDENTITIES = ("id", "name", "nodelabel", "label")


def is_netzschleuder(path: str) -> bool:
    """Either header tells, so that a file saved again is not read by its row numbers."""
    if not plain_name(path).name.lower().endswith("edges.csv"):
        return False
    nodes = beside(path, netzschleuder_name(path))
    return bool(
        _EDGE_HEADER.search(head_of(path)) or (nodes and _NODE_HEADER.search(head_of(nodes)))
    )


def read_netzschleuder(path: str, options: ReadOptions) -> EdgeTable:
    table = read_delimited(path, options)
    layer = None if "layer" in (table.roles or ()) else _layer_name(path)
    nodes = _nodes(path, layer, options.encoding)
    shared = constant("node-ids", replace(nodes, attributes=None))
    table = replace(
        table,
        partitions=[inline(_relabelled, rows, shared) for rows in table.partitions],
        nodes=nodes.labels.to_pylist(),
        attributes=nodes.attributes,
        notes=[*table.notes, *nodes.notes],
    )
    return table if layer is None else replace(as_layer(table, layer), roles=None)


def _relabelled(rows: Rows, nodes: Roster) -> Rows:
    table = rows.table
    for role in ("source", "target"):
        labels = nodes.labels_of(pc.utf8_trim_whitespace(table[role]), rows.locate)
        table = table.set_column(table.column_names.index(role), role, labels)
    return replace(rows, table=table, from_text=False, padded=False)


def _layer_name(path: str) -> str:
    """What the file's name has before ``edges.csv``; else its archive's name, or its folder's."""
    name = plain_name(path).name[: -len("edges.csv")].rstrip("_-. ")
    holder = path.partition("::")[2] or posixpath.dirname(absolute(shown(path)))
    return name or plain_name(holder).name.removesuffix(".csv") or "edges"


def _nodes(edge_file: str, layer: str | None, encoding: str | None) -> Roster:
    path = beside(edge_file, netzschleuder_name(edge_file))
    if path is None:
        raise InputError(
            f"{shown(edge_file)} numbers its nodes by their rows in {netzschleuder_name(edge_file)}"
            ", which is not beside it. Put it there; or, if the numbers are the nodes' own ids, "
            "take the # out of the header."
        )
    (header, *rows), places = read_rows(path, encoding, header=r"\bindex\b", usual=",")
    frame = as_frame(rows, [name.strip("# ") for name in header], places.take(slice(1, None)))
    by_word = {name.casefold(): name for name in frame.columns}
    if "index" not in by_word:
        raise InputError(f"{places(0)}: expected a header such as '# index, id'.")
    places, indexes = places.take(slice(1, None)), frame.pop(by_word["index"]).str.strip().tolist()
    for row, index in enumerate(indexes):
        if not index[:1].isdecimal():
            raise InputError(f"{places(row)}: expected a node's index, not {index!r}.")
    identity = next((by_word[word] for word in _IDENTITIES if word in by_word), None)
    if identity is not None:
        ids = frame.pop(identity).str.strip()
        if ids.str.fullmatch(r"\d+\.0+").all():  # Integers that were stored as doubles.
            ids = ids.str.replace(r"\.0+$", "", regex=True)
        names, note = ids.tolist(), f"Nodes are named by {identity!r}."
    else:
        names, note = [""] * len(indexes), "The node file has no ids, so rows name the nodes."
    # A row number means nothing in another file, so it must never match a label there.
    prefix = f"{layer}:" if layer else ""
    names = [name or prefix + index for name, index in zip(names, indexes, strict=True)]
    drawing = [name for name in frame.columns if name.strip("_").casefold() == "pos"]
    roster = Roster.of(places, indexes, names, typed(frame.drop(columns=drawing)))
    return replace(roster, notes=[note, *roster.notes])
