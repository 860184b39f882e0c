"""A network's edges, a block at a time, so that writing never holds them all."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array, Floats, Ints
from mxdask.execution.jobs import job
from mxdask.execution.scheduler import compute
from mxdask.io.labels import TEXT
from mxdask.network.convert import node_pairs
from mxdask.network.layout import Layout
from mxdask.network.reblocking import even_shards
from mxdask.network.shard import Shard

_ROWS_AT_ONCE = 1 << 18


class Batch(NamedTuple):
    """Positions among the nodes, layers and times. An undirected edge comes once."""

    sources: Ints
    targets: Ints
    layers: Ints
    times: Ints
    weights: Floats

    def take(self, rows: Array | slice) -> "Batch":
        return Batch._make(column[rows] for column in self)


def batches(layout: Layout) -> Iterator[Batch]:
    for extent, shard in even_shards(layout):
        (block,) = compute([job("fetch-edges", Shard.as_block, shard)])
        times, layers = np.divmod(np.repeat(extent.cells, block.sizes), layout.shape[1])
        ends = np.array(node_pairs(block.keys, layout.node_positions))
        sources, targets = np.where(layout.directed[layers], ends, np.sort(ends, axis=0))
        weights = np.ones(len(sources)) if block.weights is None else block.weights
        yield Batch(sources, targets, layers, times, weights).take(
            np.lexsort((targets, sources, times, layers))
        )


def small_batches(layout: Layout) -> Iterator[Batch]:
    """For formats in which an edge takes many bytes."""
    for batch in batches(layout):
        for start in range(0, len(batch.sources), _ROWS_AT_ONCE):
            yield batch.take(slice(start, start + _ROWS_AT_ONCE))


def attributes_of(layout: Layout) -> pd.DataFrame:
    """A row for each node, though there may be no columns."""
    return pd.DataFrame(index=layout.nodes) if layout.attributes is None else layout.attributes


def lines(*parts: str | Array | pa.Array) -> str:
    """A line for each row, made of fixed texts and columns."""
    columns = [
        pa.scalar(part, TEXT) if isinstance(part, str) else pa.array(part).cast(TEXT)
        for part in (*parts, "\n", "")
    ]
    return "".join(pc.binary_join_element_wise(*columns).to_pylist())
