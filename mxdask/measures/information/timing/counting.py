"""The tasks of one lag: windows of transitions, each summed over shards and then regressed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from mxdask.arrays import Ints
from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import Task, add, combine, task
from mxdask.kernels.information.changes import (
    COLUMNS_PER_NODE,
    Changes,
    Tallies,
    contrast_changes,
    find_changes,
    tally_changes,
)
from mxdask.kernels.information.responses import (
    MOST_SNAPSHOTS,
    STRATA,
    WAYS,
    Reading,
    Table,
    sum_responses,
)
from mxdask.measures.information.timing.regression import add_tables, products_for, regress
from mxdask.network.block import Block
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def sum_evidence(layout: Layout, snapshots: range, lag: int, weighted: bool) -> Task:
    """A task that gives the table of ``regress``, added over the transitions of these snapshots."""
    afters, times = _steps(snapshots, lag)
    # A task needs several numbers for each change, where IINF's needs none.
    budget = min(edges_per_task(layout.snapshot_edges.sum()), setting("task-edges") // 4 + 1)
    parts = [
        _sum_window(layout, afters[steps], times[steps], sources, weighted, budget)
        for steps, sources in _windows(layout, afters, lag, weighted, budget)
    ]
    return combine("add-evidence", add_tables, parts)


def _steps(snapshots: range, lag: int) -> tuple[Ints, Ints]:
    """The snapshots into which a source changes, and ``Reading.times`` for each.

    Backward in time, the same change is one into the snapshot before. Where the series is too
    short for the earliest of a target's past, the next stands in for it.
    """
    afters, reach = np.array(snapshots[1:]), lag - np.array([1, 2, 3, 0])
    times = np.stack([afters[:, None] + reach, afters[:, None] - 1 - reach], axis=1)
    has_outcome = np.isin(times[..., -1], snapshots)
    times = np.where(has_outcome[..., None], times.clip(snapshots[0], snapshots[-1]), -1)
    used = has_outcome.any(axis=1)
    return afters[used], times[used]


def _windows(
    layout: Layout, afters: Ints, lag: int, weighted: bool, budget: int
) -> Iterator[tuple[Ints, Ints]]:
    """The steps and source layers of groups of transitions, within a task's edges and counters."""
    layers, products = layout.shape[1], len(products_for(weighted))
    # A window of n steps reads a stretch of n + 2 × lag + 1 snapshots, or 3n + 7 in three parts.
    longest = max(MOST_SNAPSHOTS - 2 * lag - 1, (MOST_SNAPSHOTS - 7) // 3)
    for window in consecutive_groups(layout.snapshot_edges[afters], budget, longest):
        own = afters[window.start : window.stop]
        edges = sum(layout.planned_edges(layout.cells(own - back).ravel()) for back in (0, 1))
        most_rows = np.minimum(edges, STRATA) * layers * WAYS
        for group in consecutive_groups(most_rows * products, setting("task-counts")):
            steps, sources = np.divmod(np.arange(group.start, group.stop), layers)
            yield window.start + steps, sources


def _sum_window(
    layout: Layout, afters: Ints, times: Ints, sources: Ints, weighted: bool, budget: int
) -> Task:
    spans = afters[:, None] + [-1, 0]
    read = np.union1d(spans, times[times >= 0])
    places = np.where(times < 0, -1, np.searchsorted(read, times))
    reading = Reading(layout.shape[1], len(read), sources, places, weighted, products_for(weighted))
    cells, ordered = layout.cells(read).T.ravel(), bool(layout.directed.any())
    transitions = sources[:, None] * len(read) + np.searchsorted(read, spans)
    how = reading, transitions, len(layout.nodes), ordered
    parts = shards(layout, cells, 2 * budget, ordered=ordered, self_loops=False)
    tallies = None
    if len(parts) > 1:  # A node's changes are then in several shards.
        changing, runs = np.unique(cells[transitions], return_inverse=True)
        counted = [
            task("tally-changes", _tally, part, runs, weighted, *how[2:])
            for part in shards(layout, changing, budget, ordered=ordered, self_loops=False)
        ]
        tallies = combine("add-tallies", add, counted)
    summed = [task("sum-responses", _responses, part, tallies, *how) for part in parts]
    return task("regress", regress, combine("add-responses", add_tables, summed), reading)


def _tally(
    shard: Shard, transitions: Ints, weighted: bool, nodes: int, ordered: bool
) -> "csr_array":
    from scipy.sparse import csr_array

    changes = find_changes(shard.views(weighted), transitions, weighted)
    shape = len(transitions), COLUMNS_PER_NODE * nodes
    return csr_array(tally_changes(changes, nodes, ordered), shape, copy=True)


def _responses(
    shard: Shard,
    of_all_shards: "csr_array | None",
    reading: Reading,
    transitions: Ints,
    nodes: int,
    ordered: bool,
) -> Table:
    changes = find_changes(shard.views(reading.weighted), transitions, reading.weighted)
    if of_all_shards is None:
        tallies = tally_changes(changes, nodes, ordered)
    else:
        places = of_all_shards.indices, of_all_shards.indptr
        tallies = Tallies(
            of_all_shards.data, *(each.astype(np.int64, copy=False) for each in places)
        )
    contrasts = contrast_changes(changes, tallies, nodes, ordered)
    del tallies
    views = _followed_by(shard, changes).views(reading.weighted)
    return sum_responses(views, reading, changes, contrasts)


def _followed_by(shard: Shard, changes: Changes) -> Shard:
    """The shard with a further run for each transition's changes."""
    block = Block(changes.keys, None, changes.offsets[:-1], changes.offsets[1:])
    return Shard(
        [*shard.blocks, block],
        np.append(shard.block_of, np.full(len(block.starts), len(shard.blocks))),
        np.append(shard.starts, block.starts),
        np.append(shard.stops, block.stops),
    )
