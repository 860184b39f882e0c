"""Netzschleuder's CSV: ``edges.csv`` is a table that refers to the rows of ``nodes.csv``."""

import posixpath
import re
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.errors import InputError
from mxdask.execution.tasks import constant, inline
from mxdask.filesystems import shown
from mxdask.io.files import absolute, plain_name
from mxdask.io.formats.id_tables import IdTable, in_plain_digits, read_text_table, typed
from mxdask.io.formats.lines import mask
from mxdask.io.formats.links import ENDS, labelled
from mxdask.io.formats.sidecars import beside, head_of, netzschleuder_name
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.delimited import read_delimited
from mxdask.io.sources.joining import as_layer
from mxdask.network.labels import all_match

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
        nodes=pd.Index(nodes.labels.to_pandas()),
        attributes=nodes.attributes,
        notes=[*table.notes, *nodes.notes],
    )
    return table if layer is None else replace(as_layer(table, layer), roles=None)


def _relabelled(rows: RawPartition, nodes: IdTable) -> RawPartition:
    table = labelled(rows.table, ENDS, nodes, rows.locate)
    floats = [role for role in rows.floats if role not in ENDS]
    return replace(rows, table=table, from_text=False, floats=floats)


def _layer_name(path: str) -> str:
    """What the file's name has before ``edges.csv``; else its archive's name, or its folder's."""
    name = plain_name(path).name[: -len("edges.csv")].rstrip("_-. ")
    holder = path.partition("::")[2] or posixpath.dirname(absolute(shown(path)).replace("\\", "/"))
    return name or plain_name(holder).name.removesuffix(".csv") or "edges"


def _nodes(edge_file: str, layer: str | None, encoding: str | None) -> IdTable:
    path = beside(edge_file, netzschleuder_name(edge_file))
    if path is None:
        raise InputError(
            f"{shown(edge_file)} numbers its nodes by their rows in {netzschleuder_name(edge_file)}"
            ", which is not beside it. Put it there; or, if the numbers are the nodes' own ids, "
            "take the # out of the header."
        )
    listed = read_text_table(path, encoding, start=r"\bindex\b", usual=",")
    by_word = {name.strip("# ").casefold(): name for name in listed.columns}
    if "index" not in by_word:
        raise InputError(f"{shown(path)}, line 1: expected a header such as '# index, id'.")
    listed.columns.pop(by_word.get("_pos", by_word.get("pos", "")), None)  # For drawing.
    listed = listed.tidied(by_word["index"])
    columns, places = listed.columns, listed.places
    indexes = _plain_if_whole(columns.pop(by_word["index"]))
    if (wrong := ~mask(pc.match_substring_regex(indexes, r"^\pN"))).any():
        row = int(wrong.argmax())
        raise InputError(f"{places(row)}: expected a node's index, not {indexes[row].as_py()!r}.")
    # A row number means nothing in another file, so it must never match a label there.
    names = pc.utf8_replace_slice(indexes, 0, 0, f"{layer}:" if layer else "")
    note = "The node file has no ids, so rows name the nodes."
    if identity := next((by_word[word] for word in _IDENTITIES if word in by_word), None):
        ids = _plain_if_whole(columns.pop(identity))
        names = pc.if_else(pc.equal(ids, ""), names, ids)
        note = f"Nodes are named by {identity.strip('# ')!r}."
    attributes = {name.strip("# "): typed(texts) for name, texts in columns.items()}
    id_table = IdTable.of(places, indexes, names, attributes)
    return replace(id_table, notes=[note, *listed.notes, *id_table.notes])


def _plain_if_whole(ids: pa.Array) -> pa.Array:
    """Integers that were stored as doubles lose their ".0"."""
    return in_plain_digits(ids) if all_match(ids, r"^\d+\.0+$") else ids
