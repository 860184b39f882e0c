"""MultiRank: nodes rank layers, and layers rank nodes."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from mxdask.arrays import Floats, Ints
from mxdask.checks import finite_number
from mxdask.kernels.centrality.anderson import SLOTS, History, extrapolate, slot_of
from mxdask.kernels.centrality.replicas import add_by_node, copy_to_replicas
from mxdask.kernels.sparse.csr import CSR
from mxdask.measures.centrality.convergence import (
    SCORE,
    Convergence,
    Goal,
    checked_goal,
    convergence_variables,
    fell_short,
)
from mxdask.measures.results import Variable, check_ranking_size
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.operator import ReadAs, Slices, Stack, block_product, map_stacks

_MOST_ITERATIONS, _MOST_EXPONENT = 20_000, 10
_SETTLED = 0.02
_MARGIN = 0.2  # The influences feed an error back, so it outlasts one of PageRank's.
_INFLUENCE = Variable("the layer's weight in the walk")


class _Exponents(NamedTuple):
    a: float
    s: float
    gamma: float


def multirank(
    net: Multiplex,
    *,
    a: float = 1,
    s: float = 1,
    gamma: float = 1,
    damping: float = 0.85,
    tol: float = 1e-9,
    weighted: bool = True,
) -> xr.Dataset:
    """Each node's score and each layer's influence, which decide each other.

    ``score`` is the PageRank x of the layers added up, each times its ``influence`` z; walkers jump
    to the nodes that have an edge. A layer has z ∝ W^a · (Σ B_i · x_i^(s·γ))^s, where W is its
    total weight and B_i is node i's share of its in-strength (Rahmede and others 2018,
    *Centralities of nodes and influences of layers in large multiplex networks*). Each sums to 1,
    or is all 0 in an empty snapshot.

    Args:
        net: The network.
        a: 1 gives heavier layers more influence, and 0 does not.
        s: 1 favours layers that lead to central nodes; -1 those with few nodes that are not.
        gamma: Above 1, the extreme nodes decide a layer's influence more; below 1, less.
        damping: The chance of following an edge.
        tol: The scores' L1 error to aim for. Unlike PageRank's, it is not proven.
        weighted: Whether edges count by their weights.

    >>> import mxdask as mx
    >>> net = mx.read({"talk": [("a", "b"), ("b", "c"), ("b", "d")], "work": [("c", "d")]})
    >>> ranks = mx.multirank(net)
    >>> ranks.score.idxmax().item(), ranks.influence.round(2).to_series().to_dict()
    ('b', {'talk': 0.83, 'work': 0.17})
    """
    layout = layout_of(net)
    exponents, goal = check_multirank(layout, a, s, gamma, damping, tol)
    check_ranking_size(layout)
    shape = layout.shape[1], len(layout.nodes)
    solve = partial(_solve, shape=shape, exponents=exponents, goal=goal)
    found = map_stacks(layout, "multirank", [solve], ReadAs(bool(weighted)))
    scores, influences, reached = zip(*(one for (one,) in found), strict=True)
    variables = {
        "score": (("time", "node"), np.array(scores), SCORE.attrs),
        "influence": (("time", "layer"), np.array(influences), _INFLUENCE.attrs),
        **convergence_variables(reached, proven=False),
    }
    parameters = {"measure": "multirank", **exponents._asdict(), "damping": damping, "tol": tol}
    coordinates = {"layer": layout.layers, "node": layout.nodes}
    return labelled(layout, variables, coordinates, parameters | {"weighted": int(bool(weighted))})


def check_multirank(
    layout: Layout, a: float, s: float, gamma: float, damping: float, tol: float, **_: Any
) -> tuple[_Exponents, Goal]:
    bounded = partial(finite_number, least=-_MOST_EXPONENT, most=_MOST_EXPONENT)
    exponents = _Exponents(bounded("a", a), bounded("s", s), bounded("gamma", gamma))
    return exponents, checked_goal(damping, tol)


class _Equations:
    """The influences that follow from scores, and the step of the walk that follows from both."""

    def __init__(
        self, stack: Stack, node_count: int, exponents: _Exponents, damping: float
    ) -> None:
        from scipy.sparse import csr_array

        operator = stack.operator
        self._operator, self._exponents, self._damping = operator, exponents, damping
        replicas = stack.replicas  # Those of a layer are together, which is enough for a search.
        firsts = np.searchsorted(replicas, np.arange(0, replicas[-1] + 1, node_count))
        sizes = np.diff(firsts, append=len(replicas))
        self.layers = np.flatnonzero(sizes)  # Those with an edge.
        self._nodes = np.remainder(replicas, node_count, out=np.empty(len(replicas), np.int32))
        self._starts = np.append(0, np.cumsum(sizes[self.layers])).astype(np.int32)
        # Each by [layer, node].
        self._in_strengths, self._out_strengths = (
            csr_array((strengths, self._nodes, self._starts), shape=(len(self.layers), node_count))
            for strengths in (operator.in_strengths, operator.out_strengths)
        )
        self._totals = self._in_strengths.sum(axis=1)
        has_edge = np.zeros(node_count, bool)
        has_edge[self._nodes] = True
        self.jumps = has_edge / has_edge.sum()
        self._sources = operator.keep_columns(self._nodes)

    def influence(self, scores: Floats) -> Floats:
        a, s, gamma = self._exponents
        with np.errstate(divide="ignore"):  # At nodes with no edge, which no layer reads.
            reach = self._in_strengths @ scores ** (s * gamma) / self._totals
        logs = a * np.log(self._totals) + s * np.log(reach)
        powers = np.exp(logs - logs.max())
        return np.asarray(powers / powers.sum())

    def step(self, scores: Floats, influence: Floats) -> Floats:
        exits = influence @ self._out_strengths
        flows = np.divide(scores, exits, out=np.zeros_like(scores), where=exits > 0)
        given = flows, self._starts, self._damping * influence
        parts = self._operator.map_blocks("multiply", _arriving, *given, own=self._sources)
        stepped = np.zeros_like(scores)
        for first, part in zip(self._operator.cuts, parts, strict=False):
            add_by_node(part[:, None], self._nodes[first : first + len(part)], stepped[:, None])
        stepped += (1 - stepped.sum()) * self.jumps
        return stepped


def _arriving(block: CSR, own: Slices, flows: Floats, starts: Ints, factors: Floats) -> Floats:
    """By replica, what arrives within its layer. Only a vector by node has to travel."""
    (nodes,), columns, by_replica = *own, np.empty(starts[-1])
    own_starts = starts.clip(columns.start, columns.stop) - columns.start
    copy_to_replicas(flows, nodes, own_starts, factors, by_replica[columns])
    return block_product(block, by_replica)


def _solve(
    stack: Stack, shape: tuple[int, int], exponents: _Exponents, goal: Goal
) -> tuple[Floats, Floats, Convergence]:
    """Iterate from even scores.

    There can be several solutions, and extrapolation may jump to one that iteration would leave.
    So it waits until the plain iteration has nearly settled.
    """
    layer_count, node_count = shape
    if not len(stack.operator):
        return np.zeros(node_count), np.zeros(layer_count), Convergence(0, 0.0)
    equations = _Equations(stack, node_count, exponents, goal.damping)
    scores, least = equations.jumps.copy(), (1 - goal.damping) * equations.jumps
    results, changes = np.empty((2, SLOTS, node_count))
    history = History(results, changes, np.ones(node_count), np.empty((SLOTS, SLOTS)))
    rounds, moved = 0, np.inf
    for iteration in range(1, _MOST_ITERATIONS + 1):
        stepped = equations.step(scores, equations.influence(scores))
        before, moved = moved, float(np.abs(stepped - scores).sum())
        if moved <= goal.tol * (1 - goal.damping) * _MARGIN:
            influence = np.bincount(equations.layers, equations.influence(stepped), layer_count)
            return stepped, influence.astype(float), Convergence(iteration, moved)
        if not np.isfinite(moved):
            break
        if moved < min(_SETTLED, 2 * before if rounds else before):
            rounds += 1
            results[slot_of(rounds)] = stepped
            extrapolate(history, rounds, 1, 1e-10, scores)
            np.maximum(scores, least, out=scores)
        else:
            rounds, scores = 0, stepped
    reached = Convergence(iteration, moved)
    raise fell_short("MultiRank", reached, goal.tol, "Raise tol, or lower gamma or the damping.")
