"""Running chains of PageRank solves: small layers in one task each, large ones spread out."""

import math
from typing import NamedTuple, cast

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.execution.jobs import Job, constant, inline, job
from mxdask.execution.progress import Bar, note
from mxdask.execution.scheduler import active_client, compute, log_event, thread_count
from mxdask.execution.settings import edges_per_task, setting
from mxdask.measures.results import check_result_size
from mxdask.measures.stationary import Ranks, Step, solve
from mxdask.measures.walk import HERE, ON_DASK, Walk
from mxdask.network.block import Edges
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards, whole

_MOST_LOGGED = 8  # A task with more layers than this would flood the event log with their sweeps.


class Solved(NamedTuple):
    """Each by [chain, link]; the scores also by node, in the order of the labels."""

    scores: Floats
    iterations: Ints
    error_bounds: Floats


class _Batch(NamedTuple):
    """One link of several chains."""

    directed: Bools
    steps: Floats  # [chain, field of Step]
    node_count: int
    weighted: bool
    names: list[str]  # For the event log; empty to keep out of it.


class _Convergence:
    """Tells the progress display and the cluster's event log how far a layer's solve has come."""

    def __init__(self, name: str | None, tol: float, shown: bool = False) -> None:
        self._name, self._tol = name, tol
        self._bar = Bar(f"PageRank in {name}" if shown else None)

    def __call__(self, sweeps: int, bound: float) -> None:
        if self._name is not None:
            log_event("pagerank", {"layer": self._name, "sweeps": sweeps, "error": float(bound)})
        share = 1 if bound <= self._tol else math.log(min(bound, 1)) / math.log(min(self._tol, 0.5))
        self._bar.update(share, 1, f"(sweep {sweeps}, error {bound:.0e})")


def rank_chains(layout: Layout, chains: Ints, steps: Floats, weighted: bool) -> Solved:
    """The ranks for cells given as [chain, link]."""
    node_count = len(layout.nodes)
    check_result_size(8.0 * chains.size * node_count, "Select or aggregate layers or snapshots.")
    directed = layout.directed[chains % layout.shape[1]]
    arcs = layout.planned_edges(chains.ravel()).reshape(chains.shape) * (2 - directed)
    groups, spread = _plan(arcs, node_count)
    solved = Solved(
        np.empty((*chains.shape, node_count)), np.empty(chains.shape, int), np.empty(chains.shape)
    )
    order = slice(None) if layout.node_positions is None else layout.node_positions
    waiting: dict[tuple[int, int], Job] = {}  # By first chain, and link.

    def record(first: int, link: int, batch: list[Ranks]) -> None:
        for chain, ranks in enumerate(batch, first):
            solved.scores[chain, link, order] = ranks.scores
            solved.iterations[chain, link] = ranks.iterations
            solved.error_bounds[chain, link] = ranks.error_bound

    def collect() -> None:
        batches = compute(list(waiting.values()), "PageRank") if waiting else []
        while waiting:  # Letting go of each as it is copied keeps one copy of the result in memory.
            record(*waiting.popitem()[0], batches.pop())

    for group in groups:
        first, own = group.start, slice(group.start, group.stop)
        for link in range(chains.shape[1]):
            cells, previous = chains[own, link], waiting.get((first, link - 1))
            names = [_name(layout, cell) for cell in cells] if len(cells) <= _MOST_LOGGED else []
            batch = _Batch(directed[own, link], steps[own, link], node_count, weighted, names)
            if spread[first, link]:
                if previous is not None:
                    collect()
                before = solved.scores[first, link - 1, order] if link else None
                record(
                    first, link, _rank_spread(layout, cells, int(arcs[first, link]), batch, before)
                )
                continue
            if link and previous is None:
                previous = constant("scores", [Ranks(solved.scores[first, link - 1, order], 0, 0)])
            waiting[first, link] = job(
                "pagerank", _rank_batch, whole(layout, cells), batch, previous
            )
    collect()
    sweeps, bound = int(solved.iterations.max()), float(solved.error_bounds.max())
    log_event("pagerank", {"solved": chains.size, "sweeps": sweeps, "error": bound})
    note(f"PageRank converged within {sweeps} sweeps, to an error of {bound:.0e} at most.")
    return solved


def _plan(arcs: Ints, node_count: int) -> tuple[list[range], Bools]:
    """The chains that share tasks, and by [chain, link] the layers to spread over many tasks."""
    costs = arcs.max(axis=1) + node_count // 8 + 2000  # A solve has a cost even with few arcs.
    # A round trip is cheap only on threads, and pays only if the layers alone leave some idle.
    spread = arcs > setting("task-edges")
    if active_client() is None and costs.max() * thread_count() > 1.5 * costs.sum():
        spread |= arcs > 4 * setting("least-task-edges")
    budget = edges_per_task(costs.sum())
    most = max(setting("task-counts") // node_count, 1)
    return consecutive_groups(np.where(spread.any(axis=1), 2 * budget, costs), budget, most), spread


def _name(layout: Layout, cell: int) -> str:
    time, layer = divmod(cell, layout.shape[1])
    when = f" at {layout.timeline.seed_label(time)}" if layout.timeline.is_series else ""
    return f"{layout.layers[layer]}{when}"


def _edges(shard: Shard, cell: int, weighted: bool) -> Edges:
    edges = shard[cell]
    return edges if weighted else edges._replace(weights=None)


def _rank_batch(shard: Shard, batch: _Batch, previous: list[Ranks] | None) -> list[Ranks]:
    ranks = []
    for cell, directed in enumerate(batch.directed.tolist()):
        walk = Walk.build(
            [_edges(shard, cell, batch.weighted)], directed, batch.node_count, 1, HERE
        )
        before, step = previous[cell].scores if previous else None, Step(*batch.steps[cell])
        report = _Convergence(batch.names[cell] if batch.names else None, step.tol)
        ranks.append(solve(walk, batch.node_count, before, step, report))
    return ranks


def _rank_spread(
    layout: Layout, cell: Ints, arcs: int, batch: _Batch, before: Floats | None
) -> list[Ranks]:
    """Solve one large layer from the client, with its rows spread over the workers."""
    step = Step(*batch.steps[0])
    report = _Convergence(batch.names[0], step.tol, shown=True)
    walk = _spread_walk(layout, cell, arcs, batch.weighted)
    if before is not None or not layout.kept or "first ranks" not in layout.kept:
        return [solve(walk, batch.node_count, before, step, report)]
    # A sweep leaves this slot. A first link has no bias, so chains of every kind share it.
    key = int(cell[0]), batch.weighted, step.damping, step.tol
    known, ranks = layout.kept["first ranks"]
    if known != key:
        ranks = solve(walk, batch.node_count, None, step, report)
        layout.kept["first ranks"] = key, ranks
    return [ranks]


def _spread_walk(layout: Layout, cell: Ints, arcs: int, weighted: bool) -> Walk:
    threads = thread_count()
    blocks = threads * math.ceil(arcs / (threads * setting("task-edges")))
    kept = {} if layout.kept is None else layout.kept
    key = "walk", int(cell[0]), weighted, blocks, id(active_client())
    if key not in kept:
        size = min(layout.planned_edges(cell)[0] / threads + 1, setting("task-edges") / 2)
        parts = [inline(_edges, shard, 0, weighted) for shard in shards(layout, cell, size)]
        directed = bool(layout.directed[cell[0] % layout.shape[1]])
        walk = Walk.build(parts, directed, len(layout.nodes), blocks, ON_DASK)
        if layout.kept is not None and len(walk.nodes) > setting("least-task-edges"):
            walk = walk.localised(parts, directed, len(layout.nodes))
        kept[key] = walk
    return cast(Walk, kept[key])
