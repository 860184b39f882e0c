"""Running chains of PageRank solves: small layers many to a task, large ones spread out."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.execution.progress import Bar, note
from mxdask.execution.scheduler import compute, log_event
from mxdask.execution.settings import edges_per_batch, setting
from mxdask.execution.tasks import Task, constant, inline, task
from mxdask.kernels.centrality.chains import Layers, Ranks, solve_chains
from mxdask.kernels.centrality.stationary import Step, Workspace, solve
from mxdask.kernels.compiler.jit import outer_loop
from mxdask.kernels.sparse.csr import CSR
from mxdask.measures.centrality.convergence import Convergence, Goal, fell_short
from mxdask.measures.centrality.walk import OperatorWalk
from mxdask.multiplex import Multiplex
from mxdask.network.operator import OperatorCache, ReadAs, arc_counts, should_spread
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, whole

_MOST_LOGGED = 8  # A task with more layers would flood the event log with their iterations.
_LOGGED_ITERATIONS = 1000
_FEW_LAYERS = 30
_ITERATIONS_KEY = "sweeps"  # What the event log calls them.


class _Batch(NamedTuple):
    """Consecutive links of consecutive chains."""

    directed: Bools  # [chain, link]
    steps: Floats  # [chain, link, field of Step]
    node_count: int
    weighted: bool
    names: list[str]  # For the event log; empty to keep out of it.
    single_above: int  # The number of nodes from which single precision pays.


class _FirstLink(NamedTuple):
    cell: int
    weighted: bool
    damping: float
    tol: float


class SharingFirstLinks(Multiplex):
    """A network that remembers the ranks of the last large layer to begin a chain.

    A first link has no bias, so chains of every kind that start alike can share it, as in a sweep.
    """

    first_link: tuple[_FirstLink, Ranks] | None = None


def rank_chains(
    net: Multiplex, chains: Ints, steps: Floats, weighted: bool, jumps: Floats
) -> Ranks:
    """The ranks for cells given as [chain, link]. Any ``jumps`` bias the first links."""
    layout, node_count = net.layout, len(net.nodes)
    ranks, single_above = _blank_ranks(chains.shape, node_count), setting("single-precision-nodes")
    waiting: list[tuple[tuple[slice, slice], Task]] = []
    last: Task | None = None  # The batch before, unless it was spread out.

    def collect() -> None:
        batches = compute([solving for _, solving in waiting], "PageRank")
        while waiting:  # Letting go of each as it is copied keeps one copy of the result in memory.
            place = waiting.pop()[0]
            for field, part in zip(ranks, batches.pop(), strict=True):
                field[place] = part

    for own, links, is_spread in _batches(arc_counts(layout, chains), node_count):
        cells = chains[own, links]
        names = (
            [*map(layout.cell_name, cells.ravel().tolist())] if cells.size <= _MOST_LOGGED else []
        )
        directed = layout.is_directed(cells)
        batch = _Batch(directed, steps[own, links], node_count, weighted, names, single_above)
        first = np.broadcast_to(jumps, (len(cells), len(jumps)))
        before = ranks.scores[own, links.start - 1] if links.start else first
        if is_spread:
            if links.start:
                collect()
            last, part = None, Ranks._make(field[own, links] for field in ranks)
            _rank_spread(net, cells.item(), batch, before[0].copy(), part)
        else:
            previous = (
                inline(_last_scores, last) if links.start and last else constant("scores", before)
            )
            last = task("pagerank", _rank_batch, whole(layout, cells.ravel()), batch, previous)
            waiting.append(((own, links), last))
    collect()
    most, bound = int(ranks.iterations.max()), float(ranks.error_bounds.max())
    log_event("pagerank", {"solved": chains.size, _ITERATIONS_KEY: most, "error": bound})
    note(f"PageRank converged within {most} iterations, to an error of {bound:.0e} at most.")
    return ranks


def _batches(arcs: Ints, node_count: int) -> list[tuple[slice, slice, bool]]:
    """Chains and links to solve together, in order, and whether each is one layer to spread."""
    costs = arcs + node_count // 4 + 200  # A solve has a cost even with few arcs.
    spread = should_spread(arcs)
    budget, most = edges_per_batch(costs.sum()), max(setting("task-counts") // node_count, 1)
    costs[spread] = 2 * budget
    batches = []
    for chains in consecutive_groups(costs.sum(axis=1), budget, max(most // arcs.shape[1], 1)):
        own = slice(chains.start, chains.stop)
        for links in consecutive_groups(costs[own].sum(axis=0), budget, most):
            batches.append((own, slice(links.start, links.stop), spread[own.start, links.start]))
    return batches


def _blank_ranks(shape: tuple[int, ...], node_count: int) -> Ranks:
    return Ranks(np.empty((*shape, node_count)), np.zeros(shape, np.int64), np.zeros(shape))


def _last_scores(ranks: Ranks) -> Floats:
    return ranks.scores[:, -1]


def _log(name: str, iterations: Any, bound: Any) -> None:
    log_event("pagerank", {"layer": name, _ITERATIONS_KEY: int(iterations), "error": float(bound)})


def _fill(ranks: Ranks, attempt: Callable[[Workspace], None], nodes: int, batch: _Batch) -> None:
    """Have ``attempt`` fill in the ranks: in single precision if that pays and gets there."""
    dampings, _, _, tols = np.moveaxis(batch.steps, 2, 0)
    for precision in Goal(dampings.max(), tols.min(), batch.single_above).precisions(nodes):
        attempt(Workspace.for_nodes(nodes, precision))
        if (ranks.error_bounds <= tols).all():
            return
    at = tuple(np.argwhere(~(ranks.error_bounds <= tols))[0])
    raise fell_short(
        "PageRank", Convergence(ranks.iterations[at], ranks.error_bounds[at]), tols[at]
    )


def _rank_batch(shard: Shard, batch: _Batch, previous: Floats) -> Ranks:
    shape, directed = batch.directed.shape, np.ascontiguousarray(batch.directed)
    sizes, layers = shard.sizes.reshape(shape), Layers(shard.views(batch.weighted), directed)
    weighted = batch.weighted and any(block.weights is not None for block in shard.blocks)
    arcs, nodes = int((sizes * (2 - directed)).max()), min(batch.node_count, 2 * int(sizes.max()))
    offsets, sources = np.empty(nodes + 1, np.uint32), np.empty(arcs, np.uint32)
    room = CSR(0, offsets, sources, np.empty(arcs if weighted else 0))
    ranks = _blank_ranks(shape, batch.node_count)
    traces = np.zeros((*shape, _LOGGED_ITERATIONS * bool(batch.names)))
    given = layers, batch.steps.copy(), previous.copy(), room
    loop = outer_loop(solve_chains, is_brief=sizes.size <= _FEW_LAYERS)
    _fill(ranks, lambda space: loop(*given, space, ranks, traces), nodes, batch)
    for name, at in zip(batch.names, np.ndindex(shape), strict=False):
        for iterations in np.flatnonzero(traces[at][: ranks.iterations[at]]):
            _log(name, iterations, traces[at][iterations])
        _log(name, ranks.iterations[at], ranks.error_bounds[at])
    return ranks


def _rank_spread(net: Multiplex, cell: int, batch: _Batch, before: Floats, ranks: Ranks) -> None:
    """Solve one large layer from the client, with its operator spread over the workers."""
    step, read_as = Step(*batch.steps[0, 0].tolist()), ReadAs(bool(batch.weighted))
    link = _FirstLink(cell, read_as.weighted, step.damping, step.tol)
    sharing = net if isinstance(net, SharingFirstLinks) and not len(before) else None
    remembered = sharing and sharing.first_link
    if remembered and remembered[0] == link:
        for field, known in zip(ranks, remembered[1], strict=True):
            field[:] = known
        return
    report = partial(_show, Bar(f"PageRank in {batch.names[0]}"), batch.names[0], step.tol)
    operator = (net.operators or OperatorCache(net.layout)).get(cell, read_as)
    walk = OperatorWalk(operator, operator.nodes, report)

    def attempt(space: Workspace) -> None:
        found = solve(walk, before, step, space, ranks.scores[0, 0])
        ranks.iterations[0, 0], ranks.error_bounds[0, 0] = found

    _fill(ranks, attempt, len(walk.nodes), batch)
    if sharing:
        sharing.first_link = link, Ranks._make(field.copy() for field in ranks)


def _show(bar: Bar, name: str, tol: float, iterations: int, bound: float) -> None:
    _log(name, iterations, bound)
    share = 1 if bound <= tol else math.log(min(bound, 1)) / math.log(min(tol, 0.5))
    bar.update(share, 1, f"(iteration {iterations}, error {bound:.0e})")
