"""The value of mutual information or IINF under a null's draws, scattered over tests and draws."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.execution.scheduler import compute, persist, thread_count
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, constant, task
from mxdask.kernels.information.rewiring import draw_streams
from mxdask.kernels.random import stream_for
from mxdask.measures.information.activity import active_nodes, keys_among
from mxdask.measures.information.contingency import completed, count_runs, pair_count
from mxdask.measures.information.estimands import Estimand
from mxdask.measures.information.estimates import information_in
from mxdask.measures.information.nulls.options import NullTest
from mxdask.measures.information.nulls.rewiring import Relabelling, Rewiring
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, whole

# Edges redrawn in one task: enough to hide the task's cost, few enough to show progress.
_MOST_WORK = 3e7
# Preparing a layer costs about as much as redrawing this many edges, besides its own.
_OVERHEAD = 3000
# Keys drawn before they are counted.
_BATCH_KEYS = 1 << 22


class _Unit(NamedTuple):
    """A source at one step, and the targets that can share its draws."""

    source: int  # A cell.
    targets: Ints  # Cells, by [target, member].
    directed: bool
    stream: int
    draws: range


class _Rules(NamedTuple):
    null: str
    ordered: bool
    within: bool
    nodes: int


class NullSampler:
    """Draws for any of the tests, which are numbered as [step or pooled, source, target] is."""

    def __init__(self, layout: Layout, estimand: Estimand, test: NullTest) -> None:
        self._layout, self._comparison, self._test = layout, estimand.comparison, test
        ordered = self._comparison.any_ordered(layout)
        self._rules = _Rules(test.null, bool(ordered), estimand.scope.within, len(layout.nodes))
        self._groups = constant("strata", test.groups)
        self._labels = layout.layers.tolist()
        self._active: list[Task] | None = None
        if estimand.scope.active:
            self._active = persist(active_nodes(layout, self._comparison.snapshots(layout)))
        # A rewiring keeps the overlap with one target's past, so it serves that target alone.
        self._targets_share = estimand.symmetric or test.null == "relabel"

    def __call__(self, tests: Ints, draws: range) -> tuple[Floats, Floats]:
        """The bits, and the count of pairs in both layers, each by [test, draw]."""
        steps, layers = self._comparison.sources.shape
        rows, sources, targets = np.unravel_index(tests, (steps, layers, layers))
        planned = []
        for step in range(steps) if self._test.pooled else np.unique(rows).tolist():
            row = 0 if self._test.pooled else step
            own = np.arange(*np.searchsorted(rows, [row, row + 1]))
            planned.append((step, list(self._units(step, own, sources[own], targets[own], draws))))
        total = sum(edges + _OVERHEAD / len(draws) for _, each in planned for *_, edges in each)
        least = setting("least-task-edges")
        work = min(max(total * len(draws) / (8 * thread_count()), least), _MOST_WORK)
        if self._active is None:  # Steps that count the same pairs can share tasks.
            batches = list(self._tasks([unit for _, each in planned for unit in each], None, work))
        else:
            active = self._active
            batches = [
                batch for step, each in planned for batch in self._tasks(each, active[step], work)
            ]
        places, tasks = zip(*batches, strict=True)
        sums = np.zeros((3, len(tests), len(draws)))
        for batch, values in zip(places, compute(tasks, "Drawing from the null"), strict=True):
            for (served, unit), value in zip(batch, values, strict=True):
                start = unit.draws.start - draws.start
                sums[:, served, start : start + len(unit.draws)] += value
        weighted, observed, pairs = sums
        return weighted / np.maximum(pairs, 1), observed

    def _units(
        self, step: int, tests: Ints, sources: Ints, targets: Ints, draws: range
    ) -> Iterator[tuple[Ints, _Unit, int]]:
        """Each unit, with the tests that it serves and the cost of one draw."""
        layout, test = self._layout, self._test
        source_cells, target_cells = (cells[step] for cells in self._comparison)
        source_edges = layout.planned_edges(source_cells)
        target_edges = layout.planned_edges(target_cells.ravel()).reshape(target_cells.shape).sum(1)
        # One relabelling serves a whole series, so that the source stays as lasting as it was.
        time = layout.timeline.seed_label(int(layout.times_of(source_cells[0])))
        time = "" if test.pooled and test.null == "relabel" else time
        budget = setting("task-edges")
        most = max(setting("task-counts") // len(draws) >> target_cells.shape[1], 1)
        for own in np.split(np.arange(len(tests)), np.flatnonzero(np.diff(sources)) + 1):
            source = sources[own[0]]
            stream = stream_for(test.seed, self._labels[source], time)
            cell, directed = int(source_cells[source]), bool(layout.directed[source])
            sizes = target_edges[targets[own]]
            for group in consecutive_groups(sizes, budget, most if self._targets_share else 1):
                chosen = own[group.start : group.stop]
                unit = _Unit(cell, target_cells[targets[chosen]], directed, stream, draws)
                yield tests[chosen], unit, int(source_edges[source]) + len(chosen)

    def _tasks(
        self, units: list[tuple[Ints, _Unit, int]], active: Task | None, work: float
    ) -> Iterator[tuple[list[tuple[Ints, _Unit]], Task]]:
        """Small units share a task, and a large one is split by draws."""
        pieces, costs = [], []
        for own, unit, edges in units:
            length = math.ceil(len(unit.draws) / math.ceil(edges * len(unit.draws) / work))
            for start in range(0, len(unit.draws), length):
                draws = unit.draws[start : start + length]
                pieces.append((own, unit._replace(draws=draws)))
                costs.append(edges * len(draws) + _OVERHEAD)
        named = [np.append(unit.targets, unit.source) for _, unit in pieces]
        held = self._layout.planned_edges(np.concatenate(named))
        held = np.add.reduceat(held, np.cumsum([0, *map(len, named[:-1])]))
        shares = np.maximum(np.array(costs) / work, held / setting("task-edges"))
        for group in consecutive_groups(shares, 1):
            batch = pieces[group.start : group.stop]
            cells = np.unique(np.concatenate(named[group.start : group.stop]))
            shard = whole(self._layout, cells, ordered=self._rules.ordered, self_loops=False)
            given = tuple(unit for _, unit in batch), self._rules, self._groups, active
            yield batch, task("draw-null", _draw, shard, cells, *given)


def _draw(
    shard: Shard,
    cells: Ints,
    units: tuple[_Unit, ...],
    rules: _Rules,
    groups: Ints | None,
    active: Bools | None,
) -> list[Floats]:
    layers = {
        cell: keys_among(shard[place].keys, active) for place, cell in enumerate(cells.tolist())
    }
    present = np.ones(rules.nodes, bool) if active is None else active
    return [_unit_values(unit, layers, rules, groups, present) for unit in units]


def _unit_values(
    unit: _Unit, layers: dict[int, Ints], rules: _Rules, groups: Ints | None, present: Bools
) -> Floats:
    """Bits × pairs, pairs in both layers, and pairs; each by [target, draw]."""
    mirrored = rules.ordered and not unit.directed
    keys = np.ascontiguousarray(layers[unit.source][:: 1 + mirrored])
    members = [layers[cell] for cell in unit.targets.ravel().tolist()]
    nodes = int(np.count_nonzero(present))
    values = np.zeros((3, len(unit.targets), len(unit.draws)))
    if not len(keys) or not any(map(len, members[:: unit.targets.shape[1]])):
        values[2] = len(members[-1]) if rules.within else pair_count(nodes, rules.ordered)
        return values
    redrawing: Rewiring | Relabelling
    if rules.null == "degree":
        conditions = members[1 : unit.targets.shape[1]]
        redrawing = Rewiring(keys, unit.directed, conditions, rules.ordered, groups)
    else:
        redrawing = Relabelling(keys, unit.directed, present, groups)
    streams = draw_streams(unit.stream, unit.draws.start, len(unit.draws))
    targets = np.arange(len(members)).reshape(1, *unit.targets.shape)
    length = int(np.clip(_BATCH_KEYS // len(keys), 1, 256))
    for start in range(0, len(streams), length):
        rows = redrawing.draw(streams[start : start + length])
        if mirrored:
            rows = np.stack([rows, rows | 1], axis=2).reshape(len(rows), -1)
        sources = len(members) + np.arange(len(rows))[None]
        raw = count_runs([*members, *rows], sources, targets, rules.ordered)
        found = information_in(completed(raw, nodes, rules.ordered, rules.within))
        part = values[:, :, start : start + length]
        part[0], part[1] = (found.bits * found.pairs)[0].T, found.observed[0].T
        part[2] = found.pairs.item()
    return values
