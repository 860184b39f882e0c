"""Versatility: centrality on the supra-matrix, which needs no order of layers."""

from functools import partial
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import xarray as xr

from mxdask.arrays import Floats
from mxdask.checks import finite_number, one_of
from mxdask.measures.centrality.convergence import (
    SCORE,
    Convergence,
    Goal,
    checked_goal,
    convergence_variables,
)
from mxdask.measures.centrality.perron import perron_vector
from mxdask.measures.centrality.supra import ReplicaScores, Supra, SupraWalk, layer_scores
from mxdask.measures.centrality.walk import stationary_scores
from mxdask.measures.results import check_ranking_size
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.operator import ReadAs, Stack, map_stacks

VersatilityKind = Literal["pagerank", "eigenvector", "hub", "authority"]
Replicas = Literal["active", "all"]


class _Options(NamedTuple):
    kind: str
    coupling: float
    replicas: str
    goal: Goal


def versatility(
    net: Multiplex,
    *,
    kind: VersatilityKind = "pagerank",
    coupling: float = 1,
    replicas: Replicas = "active",
    damping: float = 0.85,
    tol: float = 1e-9,
    weighted: bool = True,
) -> xr.Dataset:
    """Centrality in all layers at once, where a node's replicas are tied to each other.

    A replica is a node in one layer (De Domenico and others 2015, *Ranking in interconnected
    multilayer networks reveals versatile nodes*). ``layer_score`` is each replica's score, and
    ``score`` adds a node's up. It sums to 1, unless no replica takes part. With many sparse layers,
    ``layer_score`` is a lazy array.

    Args:
        net: The network.
        kind: pagerank; eigenvector, by incoming edges; or hub or authority, as in HITS.
        coupling: The weight of the tie between each two replicas of a node.
        replicas: active takes only replicas with an edge. all is muxViz's choice, under which
            sparse layers give every node nearly the same score.
        damping: PageRank's chance of following an edge or a coupling.
        tol: For PageRank, a bound on the L1 error; for the other kinds, on the residual.
        weighted: Whether edges count by their weights.

    >>> import mxdask as mx
    >>> net = mx.read({"talk": [("a", "b"), ("b", "c")], "work": [("c", "d")]})
    >>> mx.versatility(net).score.round(2).to_series().to_dict()
    {'a': 0.13, 'b': 0.25, 'c': 0.48, 'd': 0.13}
    """
    layout = layout_of(net)
    options = check_versatility(layout, kind, coupling, replicas, damping, tol)
    check_ranking_size(layout)
    solve = partial(_solve, shape=(layout.shape[1], len(layout.nodes)), options=options)
    found = map_stacks(layout, "versatility", [solve], ReadAs(bool(weighted)))
    scores, by_replica, reached = zip(*(one for (one,) in found), strict=True)
    by_layer = layer_scores([[each] for each in by_replica], layout.shape[1])[:, 0]
    variables = {
        "score": (("time", "node"), np.array(scores), SCORE.attrs),
        "layer_score": (("time", "layer", "node"), by_layer, SCORE.attrs),
        **convergence_variables(reached, proven=kind == "pagerank"),
    }
    parameters = {"measure": "versatility", "kind": kind, "coupling": options.coupling}
    parameters |= {"replicas": replicas, "tol": tol, "weighted": int(bool(weighted))}
    parameters |= {"damping": damping} if kind == "pagerank" else {}
    return labelled(layout, variables, {"layer": layout.layers, "node": layout.nodes}, parameters)


def check_versatility(
    layout: Layout, kind: str, coupling: float, replicas: str, damping: float, tol: float, **_: Any
) -> _Options:
    return _Options(
        one_of("kind", kind, get_args(VersatilityKind)),
        finite_number("coupling", coupling, least=0),
        one_of("replicas", replicas, get_args(Replicas)),
        checked_goal(damping, tol),
    )


def _solve(
    stack: Stack, shape: tuple[int, int], options: _Options
) -> tuple[Floats, ReplicaScores, Convergence]:
    supra = Supra.of(stack, shape, options.coupling, idle=options.replicas == "all")
    if options.kind == "pagerank":
        scores, reached = stationary_scores(SupraWalk(supra), options.goal, supra.copies)
    elif supra.out_weights.any():
        scores, reached = _eigenvector(supra, options.kind, options.goal.tol)
    else:
        scores, reached = supra.copies / max(supra.copies.sum(), 1), Convergence(0, 0.0)
    return supra.by_node(scores), supra.replica_scores(scores), reached


def _eigenvector(supra: Supra, kind: str, tol: float) -> tuple[Floats, Convergence]:
    # Over the root of its copies, a state weighs in lengths and angles as its replicas do.
    roots = np.sqrt(supra.copies)
    turns = {"eigenvector": [False], "hub": [False, True], "authority": [True, False]}[kind]
    scale = supra.out_weights.max()  # Or squares of extreme weights would leave the floats' range.

    def product(values: Floats) -> Floats:
        values = values * roots
        for transposed in turns:
            values = supra.product(values, transposed) / scale
        return np.asarray(values / roots)

    vector, reached = perron_vector(product, roots, tol)
    return vector * roots / (vector @ roots), reached
