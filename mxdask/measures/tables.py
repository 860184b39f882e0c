"""Tables of pair counts between layers, scattered over snapshots, shards and blocks of targets."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.execution.jobs import Job, add, combine, job
from mxdask.execution.scheduler import thread_count
from mxdask.execution.settings import edges_per_task, setting
from mxdask.kernels.counting import count_states
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards

# A window of this many steps reads only an eighth of its snapshots a second time.
_STEPS_PER_WINDOW = 8


class Comparison(NamedTuple):
    """Every source against every target, at each of several steps, as cell numbers.

    A target is the cell to predict, followed by the cells to condition on.
    """

    sources: Ints  # [step, source]
    targets: Ints  # [step, target, member]

    def snapshots(self, layout: Layout) -> Ints:
        """The snapshots that each step draws on."""
        return np.column_stack([self.sources[:, 0], self.targets[:, 0]]) // layout.shape[1]

    def ordered(self, layout: Layout) -> Bools:
        """By [source, target]: whether a layer compared is directed, so that pairs are ordered."""
        sources, targets = (layout.directed[cells[0] % layout.shape[1]] for cells in self)
        return np.asarray(np.logical_or.outer(sources, targets.any(axis=1)))


def pair_count(nodes: int, ordered: Bools | bool) -> Ints:
    return np.asarray(nodes * (nodes - 1) // 2 * (1 + np.asarray(ordered, np.int64)))


def count_tables(layout: Layout, comparison: Comparison) -> Iterator[tuple[range, Job]]:
    """Windows of steps, each with a job that gives ``counts[step, target, state, source]``.

    A state has bit m set for pairs that are edges of the target's member m. The last source
    stands for all pairs. If any layer compared is directed, all counts are of ordered pairs,
    which doubles the tables of undirected layers and leaves their information as it is.
    """
    ordered = bool(comparison.ordered(layout).any())
    pairs = int(pair_count(len(layout.nodes), ordered))
    steps, target_count, members = comparison.targets.shape
    per_target = (comparison.sources.shape[1] + 1) << members
    blocks = consecutive_groups(np.full(target_count, per_target), setting("task-counts"))
    snapshots = comparison.snapshots(layout)
    budget = edges_per_task(layout.snapshot_edges[np.unique(snapshots)].sum())
    for window in _windows(layout, snapshots, budget, per_target * target_count):
        sources, targets = (cells[window.start : window.stop] for cells in comparison)
        tables = [
            _count_block(layout, sources, targets[:, block.start : block.stop], budget, ordered)
            for block in blocks
        ]
        yield window, job("complete-tables", _complete, tables, pairs)


def _windows(layout: Layout, snapshots: Ints, budget: int, counters: int) -> list[range]:
    edges = layout.snapshot_edges[snapshots.max(axis=1)]
    overlap = int(np.ptp(snapshots[0]))
    # A task holds a block of each snapshot in its window.
    held = setting("task-edges") // max(min(setting("block-edges"), edges.max()), 1)
    least = max(min(_STEPS_PER_WINDOW * overlap, held - overlap), 1)
    shared = max(len(edges) * counters // (2 * thread_count()), setting("least-task-edges") // 4)
    most = -(-min(shared, setting("task-counts")) // counters)
    return consecutive_groups(np.minimum(edges, budget // least), budget, most)


def _count_block(layout: Layout, sources: Ints, targets: Ints, budget: int, ordered: bool) -> Job:
    cells = np.union1d(sources, targets)
    places = np.searchsorted(cells, sources), np.searchsorted(cells, targets)
    parts = shards(layout, cells, budget, ordered=ordered, self_loops=False)
    return combine(
        "add-counts", add, [job("count-pairs", _count, p, *places, ordered) for p in parts]
    )


def _count(shard: Shard, sources: Ints, targets: Ints, ordered: bool) -> Ints:
    return count_states(shard.addresses, shard.sizes, sources, targets, ordered)


def _complete(blocks: list[Ints], pairs: int) -> Ints:
    counts = np.concatenate(blocks, axis=1)
    counts[:, :, 0, -1] += pairs
    return counts
