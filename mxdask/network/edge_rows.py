"""A network's edges as sorted rows of positions, for tables, graphs and files."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.execution.scheduler import compute
from mxdask.execution.tasks import Task, task
from mxdask.kernels.edges.keys import endpoints
from mxdask.kernels.edges.runs import UnsortedEdges, sort_runs
from mxdask.network.layout import Layout
from mxdask.network.reblocking import even_shards
from mxdask.network.shard import Shard


class EdgeRows(NamedTuple):
    """Positions among the nodes, layers and times, sorted by time, layer, source and target.

    An undirected edge comes once, from its first node.
    """

    sources: Ints
    targets: Ints
    layers: Ints
    times: Ints
    weights: Floats

    def take(self, rows: Array | slice) -> "EdgeRows":
        return EdgeRows._make(column[rows] for column in self)

    @classmethod
    def joined(cls, parts: list["EdgeRows"]) -> "EdgeRows":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


def row_tasks(layout: Layout, joined: int | None = None) -> list[Task]:
    """Tasks that each give about a block's rows. A large snapshot is sorted within each part."""
    return [
        task("fetch-edges", _rows, shard, extent.cells, layout.directed, layout.shared_positions)
        for extent, shard in even_shards(layout, joined=joined)
    ]


def all_rows(layout: Layout) -> EdgeRows:
    parts: list[EdgeRows] = [part for part in compute(row_tasks(layout)) if len(part.times)]
    if len(parts) == 1:
        return parts[0]
    none = np.empty(0, np.int32)
    rows = EdgeRows.joined([EdgeRows(none, none, none, none, np.empty(0)), *parts])
    if all(one.times[-1] < other.times[0] for one, other in pairwise(parts)):
        return rows
    cells = layout.cell_at(rows.times, rows.layers)
    filled = np.unique(layout.run_cells)
    runs = np.searchsorted(filled, cells)
    return _sorted(filled, layout.shape[1], runs, rows.sources, rows.targets, rows.weights)


def _rows(shard: Shard, cells: Ints, directed: Bools, positions: Ints | None) -> EdgeRows:
    block = shard.as_block()
    if positions is not None:
        block = block.rekeyed(directed[cells % len(directed)], positions)
    sources, targets = endpoints(block.keys)
    runs = np.repeat(np.arange(len(cells)), block.sizes)
    return _sorted(cells, len(directed), runs, sources, targets, block.weights)


def _sorted(
    cells: Ints, layer_count: int, runs: Ints, sources: Ints, targets: Ints, weights: Floats | None
) -> EdgeRows:
    """``runs`` gives each row's place among the cells."""
    pairs: Ints = sources.astype(np.int64) << 32
    pairs |= targets
    pairs, weights, offsets, _ = sort_runs(
        [UnsortedEdges.of(runs, pairs, weights)], np.ones(len(cells), bool)
    )
    times, layers = (
        np.repeat(axis.astype(np.int32), np.diff(offsets)) for axis in np.divmod(cells, layer_count)
    )
    ends = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
    return EdgeRows(*ends, layers, times, np.ones(len(pairs)) if weights is None else weights)
