"""Digests: sums of the hashes of edges, which depend on labels and weights and on nothing else."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.execution.scheduler import compute
from mxdask.execution.tasks import constant, inline, task
from mxdask.kernels.edges.digests import run_digests
from mxdask.network.block import Block
from mxdask.network.labels import label_hashes
from mxdask.network.layout import Chunk, Layout
from mxdask.network.reblocking import even_shards
from mxdask.network.row_samples import as_floats, mixed
from mxdask.network.shard import Shard


@dataclass(frozen=True, eq=False)
class StoredChunk(Chunk):
    digests: Ints  # ``Digests.exact``, by run.


class Digests(NamedTuple):
    """Sums over each run's edges; see ``kernels.edges.digests.run_digests``."""

    exact: Ints
    shapes: Ints
    projections: Floats


def digests_of(block: Block, directed: Bools, node_hashes: Ints) -> Digests:
    weights = np.empty(0) if block.weights is None else block.weights
    sums = run_digests(block.keys, weights, block.starts, block.stops, directed, node_hashes)
    return Digests(*sums)


def by_snapshot(layout: Layout, cells: Ints, digests: Array) -> Array:
    """Add up the digests of runs in these cells, each times an odd factor for its layer."""
    times, layers = layout.times_of(cells), layout.layers_of(cells)
    factors = label_hashes(layout.layers) << 2 | layout.directed << 1 | 1
    sums = np.zeros(layout.shape[0], digests.dtype)
    np.add.at(
        sums, times, digests * (factors if digests.dtype.kind == "i" else factors / 2**63)[layers]
    )
    return sums


def totals(times: pd.Index, shapes: Ints, projections: Floats) -> tuple[int, float]:
    """Add up the shapes and the projections of snapshots, each times an odd factor for its time."""
    factors = mixed(~(as_floats(times.to_numpy()) + 0.0).view(np.int64)) | 1  # ~, as 0 hashes to 0.
    return int((shapes * factors).sum()), float(projections @ (factors / 2**63))


def run_digests_of(layout: Layout) -> tuple[Ints, Digests]:
    """The cell and the digests of each run of the merged edges. All edges are read for this."""
    hashes = constant("labels", layout.by_stored_id(label_hashes(layout.nodes)))
    planned, tasks = list(even_shards(layout)), []
    for extent, shard in planned:
        block, layers = inline(Shard.as_block, shard), layout.layers_of(extent.cells)
        tasks.append(task("hash-edges", digests_of, block, layout.directed[layers], hashes))
    nothing = np.empty(0, np.int64)
    cells = np.concatenate([nothing, *(extent.cells for extent, _ in planned)])
    found = [Digests(nothing, nothing, np.empty(0)), *compute(tasks)]
    return cells, Digests(*map(np.concatenate, zip(*found, strict=True)))


def snapshot_digests(layout: Layout) -> list[str]:
    """A digest of each snapshot, which changes when its edges, weights or their layers do.

    Other snapshots, the snapshot's own label, and nodes and layers with no edge in it leave it
    alone. A stored network, however selected or resampled, is not read for this; any other is.
    """
    stored = [chunk.digests for chunk in layout.chunks if isinstance(chunk, StoredChunk)]
    if stored and len(stored) == len(layout.chunks):
        runs, firsts = layout.runs, np.cumsum([0, *map(len, stored)])
        cells = layout.run_cells
        digests = np.concatenate(stored)[firsts[runs["chunk"]] + runs["run"]]
    else:
        cells, (digests, _, _) = run_digests_of(layout)
    sums = by_snapshot(layout, cells, digests).view(np.uint64)
    return [f"{digest:016x}" for digest in sums.tolist()]
