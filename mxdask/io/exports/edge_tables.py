"""A table with a row for each edge, as CSV or Parquet."""

import base64
import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.errors import LimitError
from mxdask.io.exports.batches import batches
from mxdask.io.formats.own_tables import ATTRIBUTES_KEY, DIRECTED_COLUMN, EXACT_COLUMN, TIMELINE_KEY
from mxdask.io.formats.periods import timeline_description
from mxdask.io.labels import TEXT, label_array, tidied
from mxdask.io.results.spreadsheet import write_csv
from mxdask.network.edge_rows import EdgeRows
from mxdask.network.layout import Layout

MAX_METADATA = 90 << 20  # Arrow, by default, reads no longer text from a Parquet footer.


def write_csv_table(layout: Layout, file: Path) -> None:
    times = layout.timeline.labels
    labels = [label_array(own).cast(TEXT) for own in (layout.nodes, layout.layers)]
    marks = {} if all(tidied(own).equals(own) for own in labels) else {EXACT_COLUMN: True}
    with file.open("w", encoding="utf-8", newline="") as stream:
        # Dates become text first, so that every part writes them the same way.
        tables = _tables(layout, times.astype(str) if times.dtype.kind == "M" else times)
        for number, table in enumerate(tables):
            write_csv(table.assign(**marks), stream, header=number == 0)


def write_parquet_table(layout: Layout, file: Path) -> None:
    import pyarrow.parquet as pq

    metadata = {TIMELINE_KEY: json.dumps(timeline_description(layout.timeline))}
    if layout.attributes is not None:
        metadata[ATTRIBUTES_KEY] = _packed(layout.attributes)
    frames = filter(len, _tables(layout, layout.timeline.labels))  # Empty text has no type.
    tables = (pa.table(dict(frame.items())) for frame in frames)
    first = next(tables)
    # Looking for repeats among numbers that have few would take most of the time.
    weighted = any(chunk.weighted for chunk in layout.chunks)
    varied = ["weight"] * weighted + ["source", "target"] * (layout.nodes.dtype.kind == "i")
    repeating = [name for name in first.column_names if name not in varied]
    with pq.ParquetWriter(
        file, first.schema, use_dictionary=repeating, write_page_checksum=True
    ) as writer:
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


def _tables(layout: Layout, times: pd.Index) -> Iterator[pd.DataFrame]:
    for batch in _rows(layout):
        columns = {
            "source": layout.nodes[batch.sources],
            "target": layout.nodes[batch.targets],
            "layer": layout.layers[batch.layers],
            **({"time": times[batch.times]} if layout.timeline.is_series else {}),
            "weight": batch.weights,
            DIRECTED_COLUMN: layout.directed[batch.layers],
        }
        yield pd.DataFrame(columns, copy=False)


def _rows(layout: Layout) -> Iterator[EdgeRows]:
    """The edges, and rows of weight 0 for the layers, nodes and times that they would not show."""
    snapshots, layers = layout.shape
    edges = batches(layout)
    first = next(edges, None)
    # The layers are read back in the order of their first rows.
    if first is None or not np.array_equal(pd.unique(first.layers), np.arange(layers)):
        yield _weightless(layers=np.arange(layers))
    unseen_nodes, unseen_times = np.ones(len(layout.nodes), bool), np.ones(snapshots, bool)
    for batch in chain([first] if first else [], edges):
        unseen_nodes[batch.sources] = unseen_nodes[batch.targets] = False
        unseen_times[batch.times] = False
        yield batch
    yield _weightless(nodes=np.flatnonzero(unseen_nodes))
    if layout.timeline.is_series:
        yield _weightless(times=np.flatnonzero(unseen_times))


def _weightless(nodes: object = 0, layers: object = 0, times: object = 0) -> EdgeRows:
    return EdgeRows(*np.broadcast_arrays(*map(np.asarray, (nodes, nodes, layers, times, 0.0))))
