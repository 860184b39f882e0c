"""The tasks of one lag: windows of transitions, each summed over shards and then regressed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from mxdask.arrays import Ints
from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import Task, add, combine, task
from mxdask.kernels.information.changes import Tallies, Transitions, tally_changes
from mxdask.kernels.information.histories import MOST_SNAPSHOTS
from mxdask.kernels.information.responses import PRODUCTS, STATES, WAYS, Reading, sum_responses
from mxdask.kernels.information.tables import Table, add_tables
from mxdask.measures.information.timing.regression import regress
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def sum_evidence(layout: Layout, snapshots: range, lag: int, weighted: bool) -> Task:
    """A task that gives the table of ``regress``, added over the transitions of these snapshots."""
    afters, times = _steps(snapshots, lag)
    # A task needs several numbers for each edge, where IINF's needs none.
    budget = min(edges_per_task(layout.snapshot_edges.sum()), setting("task-edges") // 3 + 1)
    parts = [
        _sum_window(layout, afters[steps], times[steps], sources, weighted, budget)
        for steps, sources in _windows(layout, afters, lag, weighted, budget)
    ]
    return combine("add-evidence", add_tables, parts)


def _steps(snapshots: range, lag: int) -> tuple[Ints, Ints]:
    """The snapshots into which a source changes, and the targets' times by [step, way].

    Those are the three before the outcome's, and then its own. They are -1 outside the series, and
    all four are if the outcome's is. Backward in time, the same change is one into the snapshot
    before.
    """
    afters, reach = np.array(snapshots[1:]), lag - np.array([3, 2, 1, 0])
    times = np.stack([afters[:, None] + reach, afters[:, None] - 1 - reach], axis=1)
    has_outcome = np.isin(times[..., -1], snapshots)
    times = np.where(has_outcome[..., None] & np.isin(times, snapshots), times, -1)
    used = has_outcome.any(axis=1)
    return afters[used], times[used]


def _windows(
    layout: Layout, afters: Ints, lag: int, weighted: bool, budget: int
) -> Iterator[tuple[Ints, Ints]]:
    """The steps and source layers of groups of transitions, within a task's edges and counters."""
    layers, products = layout.shape[1], len(PRODUCTS) if weighted else 1
    # A window of n steps reads a stretch of n + 2 × lag + 1 snapshots, or 3n + 7 in three parts.
    longest = max(MOST_SNAPSHOTS - 2 * lag - 1, (MOST_SNAPSHOTS - 7) // 3)
    for window in consecutive_groups(layout.snapshot_edges[afters], budget, longest):
        own = afters[window.start : window.stop]
        edges = sum(layout.planned_edges(layout.cells(own - back).ravel()) for back in (0, 1))
        most_rows = np.minimum(edges, STATES) * layers * WAYS
        for group in consecutive_groups(most_rows * products, setting("task-counts")):
            steps, sources = np.divmod(np.arange(group.start, group.stop), layers)
            yield window.start + steps, sources


def _sum_window(
    layout: Layout, afters: Ints, times: Ints, sources: Ints, weighted: bool, budget: int
) -> Task:
    spans = afters[:, None] + [-1, 0]
    read = np.union1d(spans, times[times >= 0])
    openings = np.stack([times[:, 0, 0], times[:, 1, -1]], axis=1)  # The earliest of each way.
    earliest = np.where(times[..., -1] < 0, -1, np.searchsorted(read, openings, side="right"))
    reading = Reading(layout.shape[1], len(read), sources, earliest, weighted)
    cells, ordered = layout.cells(read).T.ravel(), bool(layout.directed.any())
    runs = sources[:, None] * len(read) + np.searchsorted(read, spans)
    transitions = Transitions(runs, len(layout.nodes), ordered, weighted)
    parts = shards(layout, cells, 2 * budget, ordered=ordered, self_loops=False)
    tallies = None
    if len(parts) > 1:  # A node's changes are then in several shards.
        changing, runs = np.unique(cells[runs], return_inverse=True)
        counted = [
            task("tally-changes", _tally, part, transitions._replace(runs=runs))
            for part in shards(layout, changing, budget, ordered=ordered, self_loops=False)
        ]
        tallies = combine("add-tallies", add, counted)
    summed = [
        task("sum-responses", _responses, part, transitions, reading, tallies) for part in parts
    ]
    return task("regress", regress, combine("add-responses", add_tables, summed), reading)


def _tally(shard: Shard, transitions: Transitions) -> "csr_array":
    from scipy.sparse import csr_array

    tallies = tally_changes(shard.views(transitions.weighted), transitions)
    return csr_array(tallies, (len(transitions.runs), transitions.tally_size), copy=True)


def _responses(
    shard: Shard, transitions: Transitions, reading: Reading, of_all_shards: "csr_array | None"
) -> Table:
    tallies = None
    if of_all_shards is not None:
        places = of_all_shards.indices, of_all_shards.indptr
        tallies = Tallies(
            of_all_shards.data, *(each.astype(np.int64, copy=False) for each in places)
        )
    return sum_responses(shard.views(reading.weighted), transitions, reading, tallies)
