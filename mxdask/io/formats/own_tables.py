"""The edge tables that ``mx.write`` makes, which also say which layers are directed."""

import base64
import json
from collections.abc import Callable
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mxdask.errors import InputError
from mxdask.execution.scheduler import compute, in_process
from mxdask.execution.tasks import inline, task
from mxdask.io.coding import distinct
from mxdask.io.columns import plain
from mxdask.io.edge_table import EdgeTable, ReadOptions, Rows
from mxdask.io.files import open_bytes
from mxdask.io.formats.periods import described_timeline
from mxdask.io.labels import TEXT, tidied
from mxdask.io.results.spreadsheet import unescaped

DIRECTED_COLUMN = "mxdask_directed"
EXACT_COLUMN = "mxdask_exact"  # Only in a CSV file with labels that tidying would change.
# Keys in a Parquet file's metadata. The attributes are an Arrow table, with the labels first.
TIMELINE_KEY, ATTRIBUTES_KEY = "mxdask_timeline", "mxdask_node_attributes"
_TRUTHS = {"true": True, "false": False}


def is_exported(table: EdgeTable) -> bool:
    return _has(table, DIRECTED_COLUMN)


def _has(table: EdgeTable, column: str) -> bool:
    return plain(column) in map(plain, table.columns)


def as_exported(
    table: EdgeTable, read_again: Callable[[ReadOptions], EdgeTable], options: ReadOptions
) -> EdgeTable:
    """The table with its labels exactly as they were, and its layers' order and directions."""
    exact = _has(table, EXACT_COLUMN)
    table = replace(table, partitions=[inline(_as_written, p, exact) for p in table.partitions])
    if options.where is None:  # Else the metadata may tell of nodes and times that are left out.
        table = _with_metadata(table)
    chosen = "layer" if options.layer is None else plain(options.layer)
    if chosen != "layer" or not _has(table, "layer"):
        return table
    two_columns = ReadOptions(
        source="layer",
        target=DIRECTED_COLUMN,
        where=options.where,
        separator=options.separator,
        encoding=options.encoding,
    )
    parts = [inline(_as_written, rows, exact) for rows in read_again(two_columns).partitions]
    with in_process():
        found = [
            pair
            for pairs in compute([task("list-layers", _directions, p) for p in parts])
            for pair in pairs
        ]
    skipped = ["", *map(str, options.missing or ())]
    layers = {name: is_directed for name, is_directed in found if name not in skipped}
    for name, is_directed in found:
        if layers.get(name, is_directed) != is_directed:
            raise InputError(
                f"{table.name} has layer {name!r} as both directed and not. Mend its column "
                f"{DIRECTED_COLUMN!r}."
            )
    return replace(table, layers=list(layers), directed_layers=list(filter(layers.get, layers)))


def _with_metadata(table: EdgeTable) -> EdgeTable:
    with open_bytes(table.paths[0]) as stream:
        if stream.read(4) != b"PAR1":
            return table
        file = stream if stream.seekable() else pa.BufferReader(b"PAR1" + stream.read())
        metadata = pq.read_metadata(file).metadata or {}
    try:
        timeline = described_timeline(json.loads(metadata.get(TIMELINE_KEY.encode(), "null")))
        packed = metadata.get(ATTRIBUTES_KEY.encode())
        return replace(table, timeline=timeline, attributes=packed and _attributes(packed))
    except (LookupError, OSError, TypeError, ValueError, pa.ArrowException):
        raise InputError(f"{table.name} has damaged metadata. Export it again.") from None


def _attributes(packed: bytes) -> pd.DataFrame:
    table = pa.ipc.open_stream(base64.b64decode(packed)).read_all()
    table.validate(full=True)
    return pd.DataFrame(table.remove_column(0).to_pandas()).set_axis(table[0].to_pandas())


def _as_written(rows: Rows, exact: bool) -> Rows:
    table = rows.table
    for position, role in enumerate(table.column_names):
        if rows.from_text and role in ("source", "target", "layer"):
            labels, codes = distinct(table[role])
            labels = unescaped(labels if exact else tidied(labels))
            table = table.set_column(position, role, labels.take(codes))
    return replace(rows, table=table, from_text=False, padded=False)


def _directions(rows: Rows) -> list[tuple[str, bool]]:
    """Each layer and whether it is directed, in the order of the rows."""
    layers, flags = (rows.table[role].cast(TEXT).fill_null("") for role in ("source", "target"))
    pairs = pa.table({"layer": layers, "flag": flags}).to_pandas().drop_duplicates()
    for row, flag in pairs.flag.items():
        if flag.strip().lower() not in _TRUTHS:
            raise InputError(
                f"{rows.locate(row)}: {DIRECTED_COLUMN} is True or False, not {flag!r}."
            )
    return [(name, _TRUTHS[flag.strip().lower()]) for name, flag in pairs.to_numpy()]
