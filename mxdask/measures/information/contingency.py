"""Tables of pair counts between layers, scattered over snapshots, shards and blocks of targets."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mxdask.arrays import Bools, Ints, distinct, numbered
from mxdask.execution.scheduler import compute, thread_count
from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import Task, add, combine, inline, task
from mxdask.kernels.compiler.views import view_arrays
from mxdask.kernels.information.contingency import count_states
from mxdask.measures.information.activity import active_nodes, keys_among
from mxdask.multiplex import Multiplex
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards

# A window of this many steps reads only an eighth of its snapshots a second time.
_STEPS_PER_WINDOW = 8
# The tables of a window, and what follows from them, then stay in the processor's cache.
_CACHED_COUNTS = 1 << 19


class Comparison(NamedTuple):
    """Every source against every target, at each of several steps, as cell numbers.

    A target is the cell to predict, followed by the cells to condition on.
    """

    sources: Ints  # [step, source]
    targets: Ints  # [step, target, member]

    def snapshots(self, layout: Layout) -> Ints:
        """The snapshots that each step draws on."""
        return layout.times_of(np.column_stack([self.sources[:, 0], self.targets[:, 0]]))

    def any_ordered(self, layout: Layout) -> bool:
        return any(layout.is_directed(cells[0]).any() for cells in self)

    def ordered(self, layout: Layout) -> Bools:
        """By [source, target]: whether a layer compared is directed, so that pairs are ordered."""
        sources, targets = (layout.is_directed(cells[0]) for cells in self)
        return np.asarray(np.logical_or.outer(sources, targets.any(axis=1)))

    def repeats(self, layout: Layout) -> Ints:
        """By [source, target]: 2 where the tables count unordered pairs in both orders, else 1."""
        ordered = self.ordered(layout)
        return np.asarray(1 + (ordered.any() & ~ordered))


class Scope(NamedTuple):
    """Which pairs of nodes are samples."""

    within: bool = False  # Only the edges of each target's last member.
    active: bool = False  # Only pairs of nodes with an edge in every snapshot of the step.


ALL_PAIRS = Scope()
PairCounter: TypeAlias = Callable[[Layout, Comparison], Iterator[tuple[range, Task]]]


class CountedNetwork(Multiplex):
    """A network with its own source of ``raw_counts``, such as the counts that a sweep saved."""

    def __init__(self, layout: Layout, counter: PairCounter) -> None:
        super().__init__(layout)
        self.counter = counter


def counter_of(net: Multiplex) -> PairCounter | None:
    return net.counter if isinstance(net, CountedNetwork) else None


def pair_count(nodes: int, ordered: Bools | bool) -> Ints:
    return np.asarray(nodes * (nodes - 1) // 2 * (1 + np.asarray(ordered, np.int64)))


def count_tables(
    layout: Layout,
    comparison: Comparison,
    scope: Scope = ALL_PAIRS,
    counter: PairCounter | None = None,
) -> Iterator[tuple[range, Task]]:
    """Windows of steps, each with a task that gives ``counts[step, target, state, source]``.

    A state has bit m set for pairs that are edges of the target's member m. The last source
    stands for all pairs. If any layer compared is directed, all counts are of ordered pairs,
    which doubles the tables of undirected layers and leaves their information as it is.
    A ``counter`` is asked in place of ``raw_counts``, unless the scope is the active nodes.
    """
    ordered = comparison.any_ordered(layout)
    if scope.active:
        for step, active in enumerate(active_nodes(layout, comparison.snapshots(layout))):
            one = Comparison(*(cells[step : step + 1] for cells in comparison))
            ((_, raw),) = raw_counts(layout, one, active)
            present = inline(np.count_nonzero, active)
            complete = task("complete-tables", completed, raw, present, ordered, scope.within)
            yield range(step, step + 1), complete
        return
    for window, raw in (counter or raw_counts)(layout, comparison):
        nodes = len(layout.nodes)
        yield window, inline(completed, raw, nodes, ordered, scope.within)


def raw_counts(
    layout: Layout, comparison: Comparison, active: Task | None = None
) -> Iterator[tuple[range, Task]]:
    """As ``count_tables``, before ``completed``: nothing in them depends on the number of nodes."""
    ordered = comparison.any_ordered(layout)
    _, target_count, members = comparison.targets.shape
    per_target = (comparison.sources.shape[1] + 1) << members
    blocks = consecutive_groups(np.full(target_count, per_target), setting("task-counts"))
    snapshots = comparison.snapshots(layout)
    budget = edges_per_task(layout.snapshot_edges[distinct([snapshots.ravel()])].sum())
    # Windows need no adding up, so where there are enough of them, one for each thread is best.
    wide = min(2 * budget, setting("task-edges"))
    windows = _windows(layout, snapshots, wide, per_target * target_count)
    if len(windows) >= thread_count():
        budget = min(wide + wide // 4, setting("task-edges"))
    for window in windows:
        sources, targets = (cells[window.start : window.stop] for cells in comparison)
        tables = [
            _count_block(layout, sources, targets[:, b.start : b.stop], budget, ordered, active)
            for b in blocks
        ]
        yield window, tables[0] if len(tables) == 1 else inline(np.concatenate, tables, 1)


def lagged_overlaps(layout: Layout, reach: int) -> Ints:
    """By [lag, time, layer], the edges that a layer also had ``lag`` snapshots before.

    Lags run from 0, which gives its size, to ``reach``. Before the first snapshot it had none.
    """
    times, ordered = np.arange(layout.shape[0]), bool(layout.directed.any())
    earlier = times[:, None] - np.arange(1, reach + 1)
    budget = edges_per_task(layout.snapshot_edges.sum())
    spans = np.column_stack([times - reach, times])
    targets, tasks = [], []
    for window in _windows(layout, spans, budget, layout.shape[1] * 2 * (reach + 1)):
        cells = layout.cells(window).ravel()
        cells = cells[layout.planned_edges(cells) > 0]
        if len(cells):
            # A step's sources must differ, so lags before the start wrap round until zeroed below.
            before = earlier[layout.times_of(cells)] % len(times)
            sources = layout.cell_at(before, layout.layers_of(cells)[:, None])
            tasks.append(_count_block(layout, sources, cells[:, None, None], budget, ordered, None))
            targets.append(cells)
    overlaps = np.zeros((reach + 1, *layout.shape), np.int64)
    for cells, counts in zip(targets, compute(tasks, "Counting lasting ties"), strict=True):
        # The last source stands for all pairs, so it holds the size.
        by_lag = np.roll(counts[:, 0, 1].T, 1, axis=0)
        overlaps[:, layout.times_of(cells), layout.layers_of(cells)] = by_lag
    overlaps[1:][earlier.T < 0] = 0
    return np.asarray(overlaps // (1 + (ordered & ~layout.directed)))


def completed(raw: Ints, nodes: int, ordered: bool, within: bool = False) -> Ints:
    """Raw counts with the pairs that are edges of no layer, or cut down to the last member's."""
    if within:
        return raw[:, :, raw.shape[2] // 2 :].copy()
    counts = raw.copy()
    counts[:, :, 0, -1] += pair_count(int(nodes), ordered)
    return counts


def count_runs(runs: Sequence[Ints], sources: Ints, targets: Ints, ordered: bool) -> Ints:
    """Raw counts for separate arrays of sorted keys, which ``sources`` and ``targets`` name."""
    return count_states(view_arrays(runs), sources, targets, ordered)


def _windows(layout: Layout, snapshots: Ints, budget: int, counters: int) -> list[range]:
    edges = layout.snapshot_edges[snapshots.max(axis=1)]
    overlap = int(np.ptp(snapshots[0]))
    # A task holds a block of each snapshot in its window.
    held = setting("task-edges") // max(min(setting("block-edges"), edges.max()), 1)
    least = max(min(_STEPS_PER_WINDOW * overlap, held - overlap), 1)
    shared = max(len(edges) * counters // thread_count(), setting("least-task-edges") // 4)
    most = -(-min(shared, _CACHED_COUNTS, setting("task-counts")) // counters)
    return consecutive_groups(np.minimum(edges, budget // least), budget, most)


def _count_block(
    layout: Layout, sources: Ints, targets: Ints, budget: int, ordered: bool, active: Task | None
) -> Task:
    cells, place_of = numbered(np.append(sources, targets))
    places = (
        place_of[: sources.size].reshape(sources.shape),
        place_of[sources.size :].reshape(targets.shape),
    )
    parts = shards(
        layout, cells, budget, ordered=ordered, self_loops=False, anonymous=active is None
    )
    counted = [task("count-pairs", _count, part, *places, ordered, active) for part in parts]
    return combine("add-counts", add, counted)


def _count(shard: Shard, sources: Ints, targets: Ints, ordered: bool, active: Bools | None) -> Ints:
    if active is None:
        return count_states(shard.views(), sources, targets, ordered)
    runs = [keys_among(shard[cell].keys, active) for cell in range(len(shard))]
    return count_runs(runs, sources, targets, ordered)
