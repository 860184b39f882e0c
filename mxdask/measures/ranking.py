"""Who matters: PageRank in each layer, and Multiplex PageRank along a chain of layers."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import xarray as xr

from mxdask.arrays import Bools, Floats, Ints
from mxdask.checks import as_list, finite_number, one_of
from mxdask.errors import OptionError
from mxdask.execution.jobs import Job, constant, inline, job
from mxdask.execution.progress import Bar
from mxdask.execution.scheduler import active_client, compute, persist, thread_count
from mxdask.execution.settings import edges_per_task, setting
from mxdask.measures.results import Variable, check_result_size
from mxdask.measures.stationary import Ranks, Step, solve
from mxdask.measures.walk import HERE, ON_DASK, Walk
from mxdask.network.block import Edges
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.multiplex import Multiplex, layout_of
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards, whole

KINDS = {"additive": (0.0, 1.0), "multiplicative": (1.0, 0.0), "combined": (1.0, 1.0)}
_MAX_EXPONENT = 1e6


def pagerank(
    net: Multiplex,
    *,
    damping: float | Sequence[float] = 0.85,
    tol: float = 1e-9,
    weighted: bool = True,
) -> xr.Dataset:
    """PageRank in every layer and snapshot, over all of the network's nodes.

    Scores sum to 1. A walker at a node with no out-edge jumps to any node, and a self-loop counts
    once. ``ConvergenceError`` is raised if ``tol`` cannot be reached.

    Args:
        net: The network.
        damping: The chance of following an edge, from 0 to below 1; or one for each layer.
        tol: A bound on the L1 distance from the exact scores, at any size of network.
        weighted: Whether walkers prefer heavier edges.

    >>> import mxdask as mx
    >>> net = mx.read({"cites": [("a", "c"), ("b", "c")]}, directed=True)
    >>> mx.pagerank(net).score.sel(layer="cites").round(3).to_series().to_dict()
    {'a': 0.213, 'b': 0.213, 'c': 0.574}
    """
    layout = layout_of(net)
    steps = np.array(_steps(damping, layout.shape[1], 0, 0, tol))
    chains = layout.cells().reshape(-1, 1)
    ranks = _rank_chains(layout, chains, np.tile(steps, (layout.shape[0], 1))[:, None], weighted)
    parameters = {"measure": "pagerank", **_stated(damping, tol, weighted)}
    return _label(layout, np.arange(layout.shape[1]), ranks, parameters)


def multiplex_pagerank(
    net: Multiplex,
    order: Sequence[Any] | None = None,
    *,
    kind: str | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    damping: float | Sequence[float] = 0.85,
    tol: float = 1e-9,
    weighted: bool = True,
) -> xr.Dataset:
    """PageRank along a chain of layers, each biased by the scores x of the layer before.

    A walker follows an edge to node i in proportion to weight · x_i^β, and jumps to it in
    proportion to x_i^γ (Iacovacci and Bianconi, *Extracting information from multiplex networks*).
    The first layer gets plain PageRank. A network with times has a chain for each snapshot.

    Args:
        net: The network.
        order: The chain's layers. By default all, in the network's order.
        kind: additive (β=0, γ=1), multiplicative (β=1, γ=0) or combined (β=1, γ=1), the default.
        beta: The exponent for edges, in place of the kind's.
        gamma: The exponent for jumps, in place of the kind's.
        damping: The chance of following an edge, from 0 to below 1; or one for each layer.
        tol: A bound on each layer's L1 error, given the scores returned for the layer before.
        weighted: Whether walkers prefer heavier edges.

    >>> import mxdask as mx
    >>> net = mx.read({"trust": [("a", "b"), ("a", "c")], "work": [("a", "b"), ("b", "c")]})
    >>> ranks = mx.multiplex_pagerank(net, ["trust", "work"], kind="additive")
    >>> ranks.score.sel(layer="work").round(3).to_series().to_dict()
    {'a': 0.277, 'b': 0.48, 'c': 0.243}
    """
    layout = layout_of(net)
    layers = np.arange(layout.shape[1]) if order is None else layout.layer_positions(order)
    if not len(layers):
        raise OptionError("order must name at least one layer.")
    usual = KINDS[one_of("kind", "combined" if kind is None else kind, KINDS)]
    exponents = _exponent("beta", beta, usual[0]), _exponent("gamma", gamma, usual[1])
    steps = np.array(_steps(damping, len(layers), *exponents, tol))
    chains = layout.cells(layers=layers)
    ranks = _rank_chains(layout, chains, np.tile(steps, (len(chains), 1, 1)), weighted)
    parameters = {
        "measure": "multiplex_pagerank",
        "order": layout.layers[layers].tolist(),
        "kind": next((name for name in KINDS if KINDS[name] == exponents), "free"),
        "beta": exponents[0],
        "gamma": exponents[1],
    }
    return _label(layout, layers, ranks, {**parameters, **_stated(damping, tol, weighted)})


def _exponent(name: str, given: float | None, usual: float) -> float:
    value = usual if given is None else finite_number(name, given)
    if abs(value) > _MAX_EXPONENT:
        raise OptionError(f"{name} must lie within ±{_MAX_EXPONENT:,.0f}, not at {value:g}.")
    return value


def _steps(damping: Any, count: int, beta: float, gamma: float, tol: float) -> list[Step]:
    dampings = [finite_number("damping", value) for value in as_list(damping)]
    if len(dampings) not in (1, count):
        raise OptionError(f"Give one damping, or one for each of the {count} layers.")
    if not all(0 <= value < 1 for value in dampings):
        raise OptionError(f"damping must be at least 0 and below 1 (0.85 is usual), not {damping}.")
    if finite_number("tol", tol) <= 0:
        raise OptionError(f"tol must be above 0, not {tol}.")
    return [Step(value, beta, gamma, tol) for value in dampings * (count // len(dampings))]


def _stated(damping: Any, tol: float, weighted: bool) -> dict[str, Any]:
    return {"damping": np.asarray(damping, float).tolist(), "tol": tol, "weighted": int(weighted)}


class _Batch(NamedTuple):
    """One link of several chains."""

    directed: Bools
    steps: Floats  # [chain, field of Step]
    node_count: int
    weighted: bool


def _rank_chains(layout: Layout, chains: Ints, steps: Floats, weighted: bool) -> list[Ranks]:
    """The ranks for cells given as [chain, link], in that order."""
    node_count = len(layout.nodes)
    check_result_size(8.0 * chains.size * node_count, "Select or aggregate layers or snapshots.")
    directed = layout.directed[chains % layout.shape[1]]
    arcs = layout.planned_edges(chains.ravel()).reshape(chains.shape) * (2 - directed)
    costs = arcs.max(axis=1) + node_count // 8 + 2000  # A solve has a cost even with few arcs.
    # A round trip is cheap only on threads, and pays only if the layers alone leave some idle.
    spread = arcs > setting("task-edges")
    if active_client() is None and costs.max() * thread_count() > 1.5 * costs.sum():
        spread |= arcs > 4 * setting("least-task-edges")
    budget = edges_per_task(costs.sum())
    most = max(setting("task-counts") // node_count, 1)
    links: list[Job] = []
    for group in consecutive_groups(np.where(spread.any(axis=1), 2 * budget, costs), budget, most):
        own, previous = slice(group.start, group.stop), None
        for link in range(chains.shape[1]):
            cells = chains[own, link]
            batch = _Batch(directed[own, link], steps[own, link], node_count, weighted)
            if spread[group.start, link]:
                if previous is not None:
                    (links[-1],) = persist([previous])
                    previous = links[-1]
                ranks = _rank_spread(layout, cells, int(arcs[group.start, link]), batch, previous)
                previous = constant("ranks", [ranks])
            else:
                previous = job("pagerank", _rank_batch, whole(layout, cells), batch, previous)
            links.append(previous)
    solved = compute(links, "PageRank")
    by_group = (
        solved[start : start + chains.shape[1]] for start in range(0, len(links), chains.shape[1])
    )
    return [ranks for group in by_group for chain in zip(*group, strict=True) for ranks in chain]


def _edges(shard: Shard, cell: int, weighted: bool) -> Edges:
    edges = shard[cell]
    return edges if weighted else edges._replace(weights=None)


def _rank_batch(shard: Shard, batch: _Batch, previous: list[Ranks] | None) -> list[Ranks]:
    ranks = []
    for cell, (directed, step) in enumerate(zip(batch.directed.tolist(), batch.steps, strict=True)):
        walk = Walk.build(
            [_edges(shard, cell, batch.weighted)], directed, batch.node_count, 1, HERE
        )
        before = previous[cell].scores if previous else None
        ranks.append(solve(walk, batch.node_count, before, Step(*step)))
    return ranks


def _rank_spread(
    layout: Layout, cell: Ints, arcs: int, batch: _Batch, previous: Job | None
) -> Ranks:
    """Solve one large layer from the client, with its rows spread over the workers."""
    step = Step(*batch.steps[0])
    bar = Bar(f"PageRank in {layout.layers[cell[0] % layout.shape[1]]}")

    def report(sweeps: int, bound: float) -> None:
        digits = -math.log10(min(step.tol, 0.1))
        bar.update(min(-math.log10(bound), digits), digits, f"(sweep {sweeps}, error {bound:.0e})")

    walk = _spread_walk(layout, cell, arcs, batch.weighted)
    before = None if previous is None else compute([previous])[0][0].scores
    return solve(walk, batch.node_count, before, step, report)


def _spread_walk(layout: Layout, cell: Ints, arcs: int, weighted: bool) -> Walk:
    threads = thread_count()
    blocks = threads * math.ceil(arcs / (threads * setting("task-edges")))
    kept = {} if layout.kept is None else layout.kept
    key = "walk", int(cell[0]), weighted, blocks, id(active_client())
    if key not in kept:
        size = min(layout.planned_edges(cell)[0] / threads + 1, setting("task-edges") / 2)
        parts = [inline(_edges, shard, 0, weighted) for shard in shards(layout, cell, size)]
        directed = bool(layout.directed[cell[0] % layout.shape[1]])
        kept[key] = Walk.build(parts, directed, len(layout.nodes), blocks, ON_DASK)
    return cast(Walk, kept[key])


def _label(
    layout: Layout, layers: Ints, ranks: list[Ranks], parameters: dict[str, Any]
) -> xr.Dataset:
    shape, dimensions = (layout.shape[0], len(layers)), ("time", "layer")
    scores = np.empty((len(ranks), len(layout.nodes)))
    places = slice(None) if layout.node_positions is None else layout.node_positions
    for row, solved in zip(scores, ranks, strict=True):
        row[places] = solved.scores
    iterations = np.reshape([solved.iterations for solved in ranks], shape)
    bounds = np.reshape([solved.error_bound for solved in ranks], shape)
    variables = {
        "score": ((*dimensions, "node"), scores.reshape(*shape, -1), Variable("PageRank").attrs),
        "iterations": (dimensions, iterations, Variable("sweeps over the edges").attrs),
        "error_bound": (dimensions, bounds, Variable("bound on the scores' L1 error").attrs),
    }
    return labelled(
        layout, variables, {"layer": layout.layers[layers], "node": layout.nodes}, parameters
    )
