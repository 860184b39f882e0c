"""Making a network's edges into evenly sized blocks, and counting them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Ints
from mxdask.execution.scheduler import compute, persist
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, inline, task
from mxdask.kernels.edges.keys import FIRST_PAIR
from mxdask.network.block import Block, BlockStatistics
from mxdask.network.layout import RUN, Chunk, Layout, Loader, run_table
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, ranged_shards


class Extent(NamedTuple):
    """What a block holds: one run for each of these cells, with the keys in [low, high)."""

    cells: Ints
    low: int
    high: int


def even_shards(
    layout: Layout, size: int | None = None, joined: int | None = None
) -> Iterator[tuple[Extent, Task]]:
    """All edges, as inline tasks that each give a ``Shard`` of about the size of a block.

    These are for making and storing blocks, so their keys hold stored ids; measures use
    ``sharding.shards``. Small snapshots share a shard, up to ``joined`` edges if that is fewer.
    """
    size = size or setting("block-edges")
    filled = np.unique(layout.run_cells)
    for times in consecutive_groups(layout.snapshot_edges, min(size, joined or size)):
        start, stop = np.searchsorted(filled, np.array([times.start, times.stop]) * layout.shape[1])
        if start < stop:
            for low, high, shard in ranged_shards(layout, filled[start:stop], size):
                yield Extent(filled[start:stop], low, high), shard


def catalogue(
    sources: Sequence[Task | Loader],
    extents: Sequence[Extent],
    by_block: Sequence[BlockStatistics],
    directed: Bools,
) -> tuple[list[Chunk], Array]:
    """The chunks and the table of runs for a ``Layout``; ``directed`` is by layer."""
    chunks: list[Chunk] = []
    tables = [np.empty(0, RUN)]
    for source, (cells, low, high), statistics in zip(sources, extents, by_block, strict=True):
        if statistics.edges.any():
            times, layers = np.divmod(cells, len(directed))
            tables.append(run_table(len(chunks), times, layers, statistics, directed))
            edges = int(statistics.edges.sum())
            chunks.append(
                Chunk(source, low, high, statistics.quantiles, edges, statistics.weighted)
            )
    return chunks, np.concatenate(tables)


def persisted(layout: Layout) -> Layout:
    """The same network, merged and held in the memory of the active scheduler."""
    planned = list(even_shards(layout))
    blocks = [task("make-block", Shard.as_block, shard) for _, shard in planned]
    return with_blocks(layout, blocks, [extent for extent, _ in planned], "Loading")


def with_blocks(
    layout: Layout, blocks: Sequence[Task], extents: Sequence[Extent], label: str
) -> Layout:
    """The layout with other edges: these blocks, which are made now and held."""
    blocks = persist(blocks, label)
    by_block = compute([task("count-edges", Block.statistics, block) for block in blocks])
    chunks, runs = catalogue(blocks, extents, by_block, layout.directed)
    return replace(layout, chunks=chunks, runs=runs, counted=True)


def edge_counts(layout: Layout) -> tuple[Ints, Ints, Ints]:
    """The cells that hold edges, and how many edges and self-loops each has."""
    runs, cells = layout.runs, layout.run_cells
    known = _adding_up(layout, cells) if layout.counted else np.zeros(len(runs), bool)
    parts = [(cells[known], runs["edges"][known], runs["loops"][known])]
    if not known.all():
        planned = even_shards(replace(layout, runs=runs[~known]))
        tasks = [
            task("count-edges", _count, e.cells, inline(Shard.as_block, s)) for e, s in planned
        ]
        parts += compute(tasks, "Counting edges")
    cells, edges, loops = map(np.concatenate, zip(*parts, strict=True))
    filled, cell_of = np.unique(cells, return_inverse=True)
    edges, loops = (np.bincount(cell_of, counts).astype(np.int64) for counts in (edges, loops))
    return filled, edges, loops


def _adding_up(layout: Layout, cells: Ints) -> Bools:
    """The runs of cells that need no merging: none is mirrored, and their keys cannot meet."""
    runs = layout.runs
    ranges = np.array([(chunk.low, chunk.high) for chunk in layout.chunks], np.int64)
    lows, highs = ranges.reshape(-1, 2)[runs["chunk"]].T
    order = np.lexsort((lows, cells))
    before, after = order[:-1], order[1:]
    meeting = after[(cells[after] == cells[before]) & (lows[after] < highs[before])]
    mirrored = layout.directed[runs["layer"]] & ~runs["directed"]
    return ~np.isin(cells, np.concatenate([cells[meeting], cells[mirrored]]))


def _count(cells: Ints, block: Block) -> tuple[Ints, Ints, Ints]:
    return cells, block.sizes, block.select(np.arange(len(cells)), high=FIRST_PAIR).sizes
