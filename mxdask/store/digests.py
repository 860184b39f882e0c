"""Digests: sums of the hashes of edges, which depend on labels and weights and on nothing else."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.execution.scheduler import compute
from mxdask.execution.tasks import constant, inline, task
from mxdask.kernels.edges.digests import run_digests, text_hashes
from mxdask.network.block import Block
from mxdask.network.layout import Chunk, Layout
from mxdask.network.reblocking import even_shards
from mxdask.network.shard import Shard


@dataclass(frozen=True, eq=False)
class StoredChunk(Chunk):
    digests: Ints  # ``Digests.exact``, by run.


class Digests(NamedTuple):
    """Sums over each run's edges; see ``kernels.edges.digests.run_digests``."""

    exact: Ints
    shapes: Ints
    projections: Floats


def arrow_labels(labels: pd.Index) -> pa.Array:
    """Labels of nodes or layers, as 64-bit integers or as text."""
    if labels.dtype.kind == "i":
        return pa.array(labels.to_numpy(), pa.int64())
    array = pa.array(labels.astype(str), pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def label_hashes(labels: pd.Index) -> Ints:
    """An integer is hashed as its text, which it turns into when text is appended."""
    texts = arrow_labels(labels).cast(pa.large_string())
    _, offsets, characters = texts.buffers()
    hashes = np.empty(len(texts), np.int64)
    starts = np.frombuffer(offsets, np.int64)[texts.offset :]
    text_hashes(np.frombuffer(characters or b"", np.uint8), starts, hashes)
    return hashes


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
        hashes = constant("labels", layout.by_stored_id(label_hashes(layout.nodes)))
        planned, nothing = list(even_shards(layout)), np.empty(0, np.int64)
        tasks = []
        for extent, shard in planned:
            block, layers = inline(Shard.as_block, shard), layout.layers_of(extent.cells)
            tasks.append(task("hash-edges", digests_of, block, layout.directed[layers], hashes))
        cells = np.concatenate([nothing, *(extent.cells for extent, _ in planned)])
        digests = np.concatenate([nothing, *(found.exact for found in compute(tasks))])
    sums = by_snapshot(layout, cells, digests).view(np.uint64)
    return [f"{digest:016x}" for digest in sums.tolist()]
