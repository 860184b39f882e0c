"""A table with a row for each edge, as CSV or Parquet."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.io.exports.batches import Batch, batches
from mxdask.io.formats.own_tables import DIRECTED_COLUMN
from mxdask.io.results.spreadsheet import write_csv
from mxdask.network.layout import Layout


def write_csv_table(layout: Layout, file: Path) -> None:
    times = layout.timeline.labels
    with file.open("w", encoding="utf-8", newline="") as stream:
        # Dates become text first, so that every part writes them the same way.
        tables = _tables(layout, times.astype(str) if times.dtype.kind == "M" else times)
        for number, table in enumerate(tables):
            write_csv(table, stream, header=number == 0)


def write_parquet_table(layout: Layout, file: Path) -> None:
    import pyarrow.parquet as pq

    tables = (pa.table(dict(table.items())) for table in _tables(layout, layout.timeline.labels))
    first = next(tables)
    with pq.ParquetWriter(file, first.schema, write_page_checksum=True) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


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
        yield pd.DataFrame(columns)


def _rows(layout: Layout) -> Iterator[Batch]:
    """The edges, and rows of weight 0 for the layers, nodes and times that they would not show."""
    snapshots, layers = layout.shape
    edges = batches(layout)
    first = next(edges, None)
    if first is None or len(np.unique(first.layers)) < layers:  # Their order is that of the rows.
        yield _weightless(layers=np.arange(layers))
    unseen_nodes, unseen_times = np.ones(len(layout.nodes), bool), np.ones(snapshots, bool)
    for batch in chain([first] if first else [], edges):
        unseen_nodes[batch.sources] = unseen_nodes[batch.targets] = False
        unseen_times[batch.times] = False
        yield batch
    yield _weightless(nodes=np.flatnonzero(unseen_nodes))
    if layout.timeline.is_series:
        yield _weightless(times=np.flatnonzero(unseen_times))


def _weightless(nodes: object = 0, layers: object = 0, times: object = 0) -> Batch:
    return Batch(*np.broadcast_arrays(*map(np.asarray, (nodes, nodes, layers, times, 0.0))))
