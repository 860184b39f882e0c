"""Who matters: PageRank in each layer, and Multiplex PageRank along a chain of layers."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import xarray as xr

from mxdask.arrays import Floats, Ints
from mxdask.checks import as_list, blaming, finite_number, one_of
from mxdask.errors import OptionError
from mxdask.kernels.centrality.chains import Ranks
from mxdask.kernels.centrality.stationary import Step
from mxdask.measures.centrality.chains import rank_chains
from mxdask.measures.centrality.convergence import ERROR_BOUND, ITERATIONS, PAGERANK, checked_goal
from mxdask.measures.centrality.seeds import GivenSeeds, checked_seeds
from mxdask.measures.results import check_node_values
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout

KINDS = {"additive": (0.0, 1.0), "multiplicative": (1.0, 0.0), "combined": (1.0, 1.0)}
_FIRST_LINK = KINDS["additive"]  # A personalization biases only the jumps.
_MAX_EXPONENT = 1_000_000

Kind = Literal["additive", "multiplicative", "combined"]


def pagerank(
    net: Multiplex,
    *,
    damping: float | Sequence[float] = 0.85,
    tol: float = 1e-9,
    weighted: bool = True,
    personalization: GivenSeeds | None = None,
) -> xr.Dataset:
    """PageRank in every layer and snapshot, over all of the network's nodes.

    Scores sum to 1. A walker at a node with no out-edge jumps to any node, and a self-loop counts
    once. ``ConvergenceError`` is raised if ``tol`` cannot be reached.

    Args:
        net: The network.
        damping: The chance of following an edge, from 0 to below 1; or one for each layer.
        tol: A bound on the L1 distance from the exact scores, at any size of network.
        weighted: Whether walkers prefer heavier edges.
        personalization: Jump only to these nodes, also from dead ends: a list, or a mapping from
            node to weight.

    >>> import mxdask as mx
    >>> net = mx.read({"cites": [("a", "c"), ("b", "c")]}, directed=True)
    >>> mx.pagerank(net).score.sel(layer="cites").round(3).to_series().to_dict()
    {'a': 0.213, 'b': 0.213, 'c': 0.574}
    """
    layout = layout_of(net)
    steps, jumps = check_pagerank(layout, damping, tol, personalization)
    check_node_values(layout)
    chains = layout.cells().reshape(-1, 1)
    ranks = rank_chains(net, chains, np.tile(steps, (layout.shape[0], 1))[:, None], weighted, jumps)
    parameters = {"measure": "pagerank", **_stated(damping, tol, weighted, jumps)}
    return _label(layout, np.arange(layout.shape[1]), ranks, parameters)


def multiplex_pagerank(
    net: Multiplex,
    order: Sequence[Any] | None = None,
    *,
    kind: Kind | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    damping: float | Sequence[float] = 0.85,
    tol: float = 1e-9,
    weighted: bool = True,
    personalization: GivenSeeds | None = None,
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
        damping: As in ``pagerank``.
        tol: A bound on each layer's L1 error, given the scores returned for the layer before.
        weighted: As in ``pagerank``.
        personalization: The nodes to jump to in the first layer, as in ``pagerank``.

    >>> import mxdask as mx
    >>> net = mx.read({"trust": [("a", "b"), ("a", "c")], "work": [("a", "b"), ("b", "c")]})
    >>> ranks = mx.multiplex_pagerank(net, ["trust", "work"], kind="additive")
    >>> ranks.score.sel(layer="work").round(3).to_series().to_dict()
    {'a': 0.277, 'b': 0.48, 'c': 0.243}
    """
    layout = layout_of(net)
    layers, exponents, steps, jumps = check_chain(
        layout, order, kind, beta, gamma, damping, tol, personalization
    )
    check_node_values(layout, layout.shape[0] * len(layers))
    chains = layout.cells(layers=layers)
    ranks = rank_chains(net, chains, np.tile(steps, (len(chains), 1, 1)), weighted, jumps)
    parameters = {
        "measure": "multiplex_pagerank",
        "order": layout.layers[layers].tolist(),
        "kind": next((name for name in KINDS if KINDS[name] == exponents), "free"),
        "beta": exponents[0],
        "gamma": exponents[1],
    }
    return _label(layout, layers, ranks, {**parameters, **_stated(damping, tol, weighted, jumps)})


def check_pagerank(
    layout: Layout, damping: Any, tol: float, personalization: Any, **_: Any
) -> tuple[list[Step], Floats]:
    return _steps(damping, layout.shape[1], *_FIRST_LINK, tol), _jumps(layout, personalization)


def check_chain(
    layout: Layout,
    order: Any,
    kind: Any,
    beta: Any,
    gamma: Any,
    damping: Any,
    tol: float,
    personalization: Any,
    **_: Any,
) -> tuple[Ints, tuple[float, float], list[Step], Floats]:
    with blaming("order"):
        layers = np.arange(layout.shape[1]) if order is None else layout.layer_positions(order)
        if not len(layers):
            raise OptionError("order must name at least one layer.")
    usual = KINDS[one_of("kind", "combined" if kind is None else kind, KINDS)]
    exponents = _exponent("beta", beta, usual[0]), _exponent("gamma", gamma, usual[1])
    first, *rest = _steps(damping, len(layers), *exponents, tol)
    steps = [Step(first.damping, *_FIRST_LINK, first.tol), *rest]
    return layers, exponents, steps, _jumps(layout, personalization)


def _jumps(layout: Layout, personalization: Any) -> Floats:
    if personalization is None:
        return np.empty(0)
    return checked_seeds(layout, "personalization", personalization).by_node(len(layout.nodes))


def _exponent(name: str, given: float | None, usual: float) -> float:
    if given is None:
        return usual
    return finite_number(name, given, least=-_MAX_EXPONENT, most=_MAX_EXPONENT)


def _steps(damping: Any, count: int, beta: float, gamma: float, tol: float) -> list[Step]:
    goals = [checked_goal(value, tol) for value in as_list(damping)]
    if len(goals) not in (1, count):
        raise OptionError(f"Give one damping, or one for each of the {count} layers.", "damping")
    return [Step(goal.damping, beta, gamma, goal.tol) for goal in goals * (count // len(goals))]


def _stated(damping: Any, tol: float, weighted: bool, jumps: Floats) -> dict[str, Any]:
    dampings = np.asarray(damping, float).tolist()
    stated = {"damping": dampings, "tol": tol, "weighted": 1 if weighted else 0}
    return stated | {"seeds": np.count_nonzero(jumps) or None}


def _label(layout: Layout, layers: Ints, solved: Ranks, parameters: dict[str, Any]) -> xr.Dataset:
    shape, dimensions = (layout.shape[0], len(layers)), ("time", "layer")
    scores = solved.scores.reshape(*shape, -1)
    iterations, bounds = solved.iterations.reshape(shape), solved.error_bounds.reshape(shape)
    variables = {
        "score": ((*dimensions, "node"), scores, PAGERANK.attrs),
        "iterations": (dimensions, iterations, ITERATIONS.attrs),
        "error_bound": (dimensions, bounds, ERROR_BOUND.attrs),
    }
    return labelled(
        layout, variables, {"layer": layout.layers[layers], "node": layout.nodes}, parameters
    )
