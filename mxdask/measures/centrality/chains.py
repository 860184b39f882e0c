"""Running chains of PageRank solves: small layers many to a task, large ones spread out."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.errors import ConvergenceError
from mxdask.execution.progress import Bar, note
from mxdask.execution.scheduler import (
    active_client,
    compute,
    log_event,
    shares_memory,
    thread_count,
)
from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import Task, constant, inline, task
from mxdask.kernels.centrality.chains import Layers, Ranks, solve_chains
from mxdask.kernels.centrality.stationary import Step, Workspace, solve
from mxdask.kernels.sparse.csr import Rows
from mxdask.measures.centrality.row_blocks import by_degree
from mxdask.measures.centrality.walk import SpreadWalk, by_community
from mxdask.measures.results import check_result_size
from mxdask.network.block import Edges
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards, whole

_MOST_LOGGED = 8  # A task with more layers than this would flood the event log with their sweeps.
_LOGGED_SWEEPS = 1000
_HIGHEST_SINGLE_DAMPING = 0.999


class _Batch(NamedTuple):
    """Consecutive links of consecutive chains."""

    directed: Bools  # [chain, link]
    steps: Floats  # [chain, link, field of Step]
    node_count: int
    weighted: bool
    names: list[str]  # For the event log; empty to keep out of it.
    single_above: int  # The number of nodes from which single precision pays.


def rank_chains(layout: Layout, chains: Ints, steps: Floats, weighted: bool) -> Ranks:
    """The ranks for cells given as [chain, link], with the nodes in the order of their labels."""
    node_count = len(layout.nodes)
    check_result_size(8.0 * chains.size * node_count, "Select or aggregate layers or snapshots.")
    directed = layout.directed[chains % layout.shape[1]]
    arcs = layout.planned_edges(chains.ravel()).reshape(chains.shape) * (2 - directed)
    ranks, single_above = _blank_ranks(chains.shape, node_count), setting("least-task-edges") // 2
    waiting: list[tuple[tuple[slice, slice], Task]] = []
    last: Task | None = None  # The batch before, unless it was spread out.

    def collect() -> None:
        batches = compute([solving for _, solving in waiting], "PageRank") if waiting else []
        while waiting:  # Letting go of each as it is copied keeps one copy of the result in memory.
            place = waiting.pop()[0]
            for field, part in zip(ranks, batches.pop(), strict=True):
                if not np.may_share_memory(field, part):
                    field[place] = part

    for own, links, is_spread in _plan(arcs, node_count):
        cells = chains[own, links].ravel()
        names = (
            [_name(layout, cell) for cell in cells.tolist()] if len(cells) <= _MOST_LOGGED else []
        )
        batch = _Batch(
            directed[own, links], steps[own, links], node_count, weighted, names, single_above
        )
        before = ranks.scores[own, links.start - 1, : node_count if links.start else 0]
        part = Ranks._make(field[own, links] for field in ranks)
        if is_spread:
            if links.start:
                collect()
            last = None
            _rank_spread(layout, cells, int(arcs[own, links].sum()), batch, before[0], part)
        else:
            previous = (
                inline(_last_scores, last) if links.start and last else constant("scores", before)
            )
            last = task(
                "pagerank",
                _rank_batch,
                whole(layout, cells),
                batch,
                previous,
                part if shares_memory() else None,
            )
            waiting.append(((own, links), last))
    collect()
    sweeps, bound = int(ranks.iterations.max()), float(ranks.error_bounds.max())
    log_event("pagerank", {"solved": chains.size, "sweeps": sweeps, "error": bound})
    note(f"PageRank converged within {sweeps} sweeps, to an error of {bound:.0e} at most.")
    if layout.node_positions is not None:
        for scores in ranks.scores.reshape(-1, node_count):
            scores[layout.node_positions] = scores.copy()
    return ranks


def _plan(arcs: Ints, node_count: int) -> list[tuple[slice, slice, bool]]:
    """Batches of chains and links, in order, and whether each is one layer to spread out."""
    costs = arcs + node_count // 4 + 200  # A solve has a cost even with few arcs.
    by_chain = costs.sum(axis=1)
    # A round trip is cheap only on threads, and pays only if the layers alone leave some idle.
    spread = arcs > setting("task-edges")
    if active_client() is None and by_chain.max() * thread_count() > 1.5 * by_chain.sum():
        spread |= arcs > 4 * setting("least-task-edges")
    budget, most = edges_per_task(by_chain.sum()), max(setting("task-counts") // node_count, 1)
    costs[spread] = 2 * budget
    batches = []
    for chains in consecutive_groups(costs.sum(axis=1), budget, max(most // arcs.shape[1], 1)):
        own = slice(chains.start, chains.stop)
        for links in consecutive_groups(costs[own].sum(axis=0), budget, most):
            batches.append((own, slice(links.start, links.stop), spread[own.start, links.start]))
    return batches


def _blank_ranks(shape: tuple[int, ...], node_count: int) -> Ranks:
    return Ranks(np.empty((*shape, node_count)), np.zeros(shape, np.int64), np.zeros(shape))


def _name(layout: Layout, cell: int) -> str:
    time, layer = divmod(cell, layout.shape[1])
    when = f" at {layout.timeline.seed_label(time)}" if layout.timeline.is_series else ""
    return f"{layout.layers[layer]}{when}"


def _last_scores(ranks: Ranks) -> Floats:
    return ranks.scores[:, -1]


def _log(name: str, sweeps: Any, bound: Any) -> None:
    log_event("pagerank", {"layer": name, "sweeps": int(sweeps), "error": float(bound)})


def _fill(ranks: Ranks, attempt: Callable[[Workspace], None], nodes: int, batch: _Batch) -> None:
    """Have ``attempt`` fill in the ranks: in single precision if that pays and gets there."""
    dampings, _, _, tols = np.moveaxis(batch.steps, 2, 0)
    single = nodes > batch.single_above and dampings.max() <= _HIGHEST_SINGLE_DAMPING
    attempt(Workspace.for_nodes(nodes, np.float32 if single else np.float64))
    if single and not (ranks.error_bounds <= tols).all():
        attempt(Workspace.for_nodes(nodes, np.float64))
    for at in map(tuple, np.argwhere(~(ranks.error_bounds <= tols))):
        raise ConvergenceError(
            f"PageRank came within {ranks.error_bounds[at]:.1e} after {ranks.iterations[at]:,} "
            f"sweeps, short of tol={tols[at]:g}. Raise tol, or lower the damping."
        )


def _rank_batch(shard: Shard, batch: _Batch, previous: Floats, ranks: Ranks | None) -> Ranks:
    """Fills in the ranks if they are given, which spares a copy of what may be most of the work."""
    shape, directed = batch.directed.shape, np.ascontiguousarray(batch.directed)
    sizes, layers = shard.sizes.reshape(shape), Layers(shard.views(batch.weighted), directed)
    weighted = batch.weighted and any(block.weights is not None for block in shard.blocks)
    arcs, nodes = int((sizes * (2 - directed)).max()), min(batch.node_count, 2 * int(sizes.max()))
    offsets, sources = np.empty(nodes + 1, np.uint32), np.empty(arcs, np.uint32)
    room = Rows(0, offsets, sources, np.empty(arcs if weighted else 0))
    ranks = ranks or _blank_ranks(shape, batch.node_count)
    traces = np.zeros((*shape, _LOGGED_SWEEPS * bool(batch.names)))
    given = layers, batch.steps.copy(), previous.copy(), room
    _fill(ranks, lambda space: solve_chains(*given, space, ranks, traces), nodes, batch)
    for name, at in zip(batch.names, np.ndindex(shape), strict=False):
        for sweeps in np.flatnonzero(traces[at][: ranks.iterations[at]]):
            _log(name, sweeps, traces[at][sweeps])
        _log(name, ranks.iterations[at], ranks.error_bounds[at])
    return ranks


def _rank_spread(
    layout: Layout, cell: Ints, arcs: int, batch: _Batch, before: Floats, ranks: Ranks
) -> None:
    """Solve one large layer from the client, with its rows spread over the workers."""
    step, kept = Step(*batch.steps[0, 0].tolist()), layout.kept or {}
    # A sweep leaves this slot. A first link has no bias, so chains of every kind share it.
    remembers = not len(before) and "first ranks" in kept
    key = int(cell[0]), batch.weighted, step.damping, step.tol
    if remembers and kept["first ranks"][0] == key:
        for field, known in zip(ranks, kept["first ranks"][1], strict=True):
            field[:] = known
        return
    report = partial(_show, Bar(f"PageRank in {batch.names[0]}"), batch.names[0], step.tol)
    walk = replace(_spread_walk(layout, cell, arcs, batch.weighted), report=report)

    def attempt(space: Workspace) -> None:
        found = solve(walk, before, step, space, ranks.scores[0, 0])
        ranks.iterations[0, 0], ranks.error_bounds[0, 0] = found

    _fill(ranks, attempt, len(walk.nodes), batch)
    if remembers:
        kept["first ranks"] = key, [field.copy() for field in ranks]


def _show(bar: Bar, name: str, tol: float, sweeps: int, bound: float) -> None:
    _log(name, sweeps, bound)
    share = 1 if bound <= tol else math.log(min(bound, 1)) / math.log(min(tol, 0.5))
    bar.update(share, 1, f"(sweep {sweeps}, error {bound:.0e})")


def _edges(shard: Shard, weighted: bool) -> Edges:
    return shard[0] if weighted else shard[0]._replace(weights=None)


def _spread_walk(layout: Layout, cell: Ints, arcs: int, weighted: bool) -> SpreadWalk:
    """A persisted network keeps the rows, and orders them by community once they are used again."""
    threads, node_count = thread_count(), len(layout.nodes)
    blocks = threads * math.ceil(arcs / (threads * setting("task-edges")))
    kept = {} if layout.kept is None else layout.kept
    key = "walk", int(cell[0]), weighted, blocks, id(active_client())
    walk, is_final = kept.get(key, (None, False))
    if not is_final:
        size = min(layout.planned_edges(cell)[0] / threads + 1, setting("task-edges") / 2)
        parts = [inline(_edges, shard, weighted) for shard in shards(layout, cell, size)]
        directed = bool(layout.directed[cell[0] % layout.shape[1]])
        order = by_community(walk) if walk else by_degree(parts, directed, node_count)
        is_final = bool(walk) or len(order.nodes) <= setting("least-task-edges")
        walk = SpreadWalk.build(parts, directed, order, blocks)
        kept[key] = walk, is_final
    return cast(SpreadWalk, walk)
