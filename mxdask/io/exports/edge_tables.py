"""A table with a row for each edge, as CSV or Parquet."""

import base64
import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Ints
from mxdask.errors import LimitError
from mxdask.io.exports.batches import batches, parts
from mxdask.io.formats.own_tables import ATTRIBUTES_KEY, DIRECTED_COLUMN, EXACT_COLUMN, TIMELINE_KEY
from mxdask.io.formats.periods import timeline_description
from mxdask.io.labels import TEXT, label_array, tidied
from mxdask.io.results.spreadsheet import cells, csv_lines, time_texts
from mxdask.io.text_lines import write_slices
from mxdask.network.edge_rows import EdgeRows
from mxdask.network.layout import Layout

MAX_METADATA = 90 << 20  # Arrow, by default, reads no longer text from a Parquet footer.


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
    marks = {} if all(tidied(own).equals(own) for own in labels) else {EXACT_COLUMN: "True"}
    axes = _Axes.of(layout, lambda axis: cells(time_texts(axis)))

    def text_of(part: EdgeRows, span: slice) -> str:
        rows = part.take(span)
        return csv_lines(
            [*axes.columns(rows, cells(pd.Series(rows.weights))).values(), *marks.values()]
        )

    with file.open("w", encoding="utf-8", newline="") as stream:
        stream.write(",".join([*axes.columns(_weightless([0]), None), *marks]) + "\n")
        for part in _rows(layout):
            write_slices(stream, len(part.sources), partial(text_of, part))


def write_parquet_table(layout: Layout, file: Path) -> None:
    import pyarrow.parquet as pq

    metadata = {TIMELINE_KEY: json.dumps(timeline_description(layout.timeline))}
    if layout.attributes is not None:
        metadata[ATTRIBUTES_KEY] = _packed(layout.attributes)
    axes = _Axes.of(layout, label_array)
    tables = (pa.table(axes.columns(rows, rows.weights)) for rows in batches(_rows(layout)))
    first = next(tables)
    # Looking for repeats among numbers would take most of the time. Sorted ones differ little.
    steps = {own.name: "DELTA_BINARY_PACKED" for own in first.schema if own.type == pa.int64()}
    varied = [*steps, *["weight"] * any(chunk.weighted for chunk in layout.chunks)]
    repeating = [name for name in first.column_names if name not in varied]
    options = {"use_dictionary": repeating, "column_encoding": steps, "write_page_checksum": True}
    with pq.ParquetWriter(file, first.schema, **options) as writer, ThreadPoolExecutor(1) as beside:
        writing = beside.submit(writer.write_table, first)
        for table in tables:  # Each is made while the one before is written.
            writing.result()
            writing = beside.submit(writer.write_table, table)
        writing.result()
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
    if first is None or not np.array_equal(_as_they_come(first.layers), np.arange(layers)):
        yield _weightless(layers=np.arange(layers))
    unseen_nodes, unseen_times = np.ones(len(layout.nodes), bool), np.ones(snapshots, bool)
    for batch in chain([first] if first else [], edges):
        if unseen_nodes.any():
            unseen_nodes[batch.sources] = unseen_nodes[batch.targets] = False
        unseen_times[_as_they_come(batch.times)] = False
        yield batch
    yield _weightless(nodes=np.flatnonzero(unseen_nodes))
    if layout.timeline.is_series:
        yield _weightless(times=np.flatnonzero(unseen_times))


def _as_they_come(column: Ints) -> Ints:
    """The distinct values of a column of long runs."""
    return np.asarray(pd.unique(np.append(column[:1], column[1:][column[1:] != column[:-1]])))


def _weightless(nodes: object = 0, layers: object = 0, times: object = 0) -> EdgeRows:
    return EdgeRows(*np.broadcast_arrays(*map(np.asarray, (nodes, nodes, layers, times, 0.0))))
