"""The CSV and Parquet tables that ``mx.write`` makes, which also say which layers are directed."""

import base64
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mxdask.errors import InputError, LimitError
from mxdask.execution.tasks import inline
from mxdask.io.files import open_bytes
from mxdask.io.formats.edge_batches import batches, parts
from mxdask.io.formats.timeline_json import described_timeline, timeline_description
from mxdask.io.ingest.columns import DIRECTED_COLUMN, plain
from mxdask.io.ingest.dictionary_encoding import distinct
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.labels import TEXT, label_array, tidied
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.text_output import cells, csv_lines, time_texts, unescaped, write_slices
from mxdask.network.edge_rows import EdgeRows
from mxdask.network.layout import Layout

EXACT_COLUMN = "mxdask_exact"  # Only in a CSV file with labels that tidying would change.
# Keys in a Parquet file's metadata. The attributes are an Arrow table, with the labels first.
TIMELINE_KEY, ATTRIBUTES_KEY = "mxdask_timeline", "mxdask_node_attributes"
MAX_METADATA = 90 << 20  # Arrow, by default, reads no longer text from a Parquet footer.


def as_exported(table: EdgeTable, options: ReadOptions) -> EdgeTable:
    """If mxdask wrote the table: with its labels exactly as they were, and its layers' order."""
    names = set(map(plain, table.columns))
    if plain(DIRECTED_COLUMN) not in names:
        return table
    how = plain(EXACT_COLUMN) in names, plain(table.role_columns.get("layer")) == "layer"
    table = replace(table, partitions=[inline(_as_written, p, *how) for p in table.partitions])
    # With where, the metadata may tell of nodes and times that are left out.
    return _with_metadata(table) if options.where is None else table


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


def _as_written(rows: RawPartition, exact: bool, is_ordered: bool) -> RawPartition:
    table = rows.table
    for position, role in enumerate(table.column_names):
        if rows.from_text and role in ("source", "target", "layer"):
            labels, codes = distinct(table[role])
            labels = unescaped(labels if exact else tidied(labels))
            table = table.set_column(position, role, labels.take(codes))
    return replace(rows, table=table, from_text=False, padded=False, orders_layers=is_ordered)


class _Axes(NamedTuple):
    """What stands for each node, layer and time, and for each layer's direction."""

    nodes: pa.Array
    layers: pa.Array
    times: pa.Array | None
    directed: pa.Array

    @classmethod
    def of(cls, layout: Layout, spell: Callable[[pd.Series], pa.Array]) -> "_Axes":
        nodes, layers, times, directed = (
            spell(pd.Series(axis))
            for axis in (layout.nodes, layout.layers, layout.timeline.labels, layout.directed)
        )
        return cls(nodes, layers, times if layout.timeline.is_series else None, directed)

    def columns(self, rows: EdgeRows, weights: pa.Array) -> dict[str, pa.Array]:
        return {
            "source": self.nodes.take(rows.sources),
            "target": self.nodes.take(rows.targets),
            "layer": self.layers.take(rows.layers),
            **({} if self.times is None else {"time": self.times.take(rows.times)}),
            "weight": weights,
            DIRECTED_COLUMN: self.directed.take(rows.layers),
        }


def write_csv_table(layout: Layout, file: Path) -> None:
    labels = [label_array(own).cast(TEXT) for own in (layout.nodes, layout.layers)]
    flags = {} if all(tidied(own).equals(own) for own in labels) else {EXACT_COLUMN: "True"}
    axes = _Axes.of(layout, lambda axis: cells(time_texts(axis)))

    def text_of(part: EdgeRows, span: slice) -> str:
        rows = part.take(span)
        return csv_lines(
            [*axes.columns(rows, cells(pd.Series(rows.weights))).values(), *flags.values()]
        )

    with file.open("w", encoding="utf-8", newline="") as stream:
        stream.write(",".join([*axes.columns(_weightless([0]), None), *flags]) + "\n")
        for part in _rows(layout):
            write_slices(stream, len(part.sources), partial(text_of, part))


def write_parquet_table(layout: Layout, file: Path) -> None:
    metadata = {TIMELINE_KEY: json.dumps(timeline_description(layout.timeline))}
    if layout.attributes is not None:
        metadata[ATTRIBUTES_KEY] = _packed(layout.attributes)
    axes = _Axes.of(layout, label_array)
    tables = (pa.table(axes.columns(rows, rows.weights)) for rows in batches(_rows(layout)))
    first = next(tables)
    # Dictionary encoding of numbers would take most of the time, and sorted ones pack as deltas.
    steps = {own.name: "DELTA_BINARY_PACKED" for own in first.schema if own.type == pa.int64()}
    varied = [*steps, *["weight"] * any(chunk.weighted for chunk in layout.chunks)]
    repeating = [name for name in first.column_names if name not in varied]
    options = {"use_dictionary": repeating, "column_encoding": steps, "write_page_checksum": True}
    with pq.ParquetWriter(file, first.schema, **options) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
        writer.add_key_value_metadata(metadata)


def _packed(attributes: pd.DataFrame) -> str:
    columns = [attributes.index, *(column for _, column in attributes.items())]
    table = pa.table(list(map(label_array, columns)), ["node", *map(str, attributes.columns)])
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, table.schema, options=options) as stream:
        stream.write_table(table)
    packed = base64.b64encode(sink.getvalue()).decode()
    if len(packed) > MAX_METADATA:
        raise LimitError(
            f"The node attributes take over {MAX_METADATA >> 20} MiB, more than a Parquet file's "
            "metadata can hold. Write a store, or .csv, which leaves them out."
        )
    return packed


def _rows(layout: Layout) -> Iterator[EdgeRows]:
    """The edges, and rows of weight 0 for the layers, nodes and times that they would not show."""
    snapshots, layers = layout.shape
    edges = parts(layout)
    first = next(edges, None)
    # The layers are read back in the order of their first rows.
    if first is None or not np.array_equal(pd.unique(first.layers), np.arange(layers)):
        yield _weightless(layers=np.arange(layers))
    unseen_nodes, unseen_times = np.ones(len(layout.nodes), bool), np.ones(snapshots, bool)
    for batch in chain([first] if first else [], edges):
        if unseen_nodes.any():
            unseen_nodes[batch.sources] = unseen_nodes[batch.targets] = False
        unseen_times[batch.times] = False
        yield batch
    yield _weightless(nodes=np.flatnonzero(unseen_nodes))
    if layout.timeline.is_series:
        yield _weightless(times=np.flatnonzero(unseen_times))


def _weightless(nodes: object = 0, layers: object = 0, times: object = 0) -> EdgeRows:
    return EdgeRows(*np.broadcast_arrays(*map(np.asarray, (nodes, nodes, layers, times, 0.0))))
