"""Random walks with restart: how near each node is to some seeds, through all layers."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Floats
from mxdask.checks import finite_number
from mxdask.execution.settings import setting
from mxdask.kernels.centrality.replicas import add_norms
from mxdask.kernels.centrality.stationary import MAX_ITERATIONS, error_bound
from mxdask.measures.centrality.convergence import (
    SCORE,
    Convergence,
    Goal,
    checked_goal,
    convergence_variables,
    fell_short,
)
from mxdask.measures.centrality.seeds import GivenSeeds, Seeds, seed_sets
from mxdask.measures.centrality.supra import ReplicaScores, Supra, layer_scores
from mxdask.measures.results import Variable, check_ranking_size
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.operator import ReadAs, Stack, map_stacks

# Sets that share a pass over the edges. More would push their vectors out of the cache.
_MOST_SETS = 16
_SEED_WEIGHT = Variable("share of the restarts")


class _Walked(NamedTuple):
    score: Floats  # [set, node]
    geometric_score: Floats
    by_replica: ReplicaScores
    reached: Convergence


def random_walk(
    net: Multiplex,
    seeds: GivenSeeds,
    *,
    restart: float = 0.7,
    delta: float = 0.5,
    tol: float = 1e-9,
    weighted: bool = True,
) -> xr.Dataset:
    """Where a walker spends its time if it keeps going back to the seeds, as in MultiXrank.

    Every node has a replica in every layer. An edge weighs 1 − ``delta`` times its weight, and the
    ties from a replica to its node's others weigh ``delta`` together (Baptista and others 2022,
    *Universal multilayer network exploration by random walk with restart*). A walker at a dead end
    restarts, and self-loops are ignored.

    ``score`` adds a node's replicas (``layer_score``) and sums to 1. MultiXrank ranks by
    their geometric mean, ``geometric_score``.

    Args:
        net: The network.
        seeds: A list of nodes, or a mapping from node to weight. For many sets at once, give a list
            of these or a dict of them by name: the result then has the dimension seed_set.
        restart: The chance of going back to a seed at each step.
        delta: The weight of changing layer, from 0 to below 1.
        tol: A bound on each set's L1 error.
        weighted: Whether walkers prefer heavier edges.

    >>> import mxdask as mx
    >>> net = mx.read({"binds": [("a", "b"), ("c", "d")], "regulates": [("b", "c")]})
    >>> mx.random_walk(net, ["a"]).score.round(3).to_series().to_dict()
    {'a': 0.911, 'b': 0.086, 'c': 0.002, 'd': 0.0}
    """
    layout = layout_of(net)
    names, sets, goal = check_random_walk(layout, seeds, restart, delta, tol)
    (times, layers), node_count = layout.shape, len(layout.nodes)
    check_ranking_size(layout, 3 * len(sets))
    states = node_count + min(2 * layout.snapshot_edges.max(), layers * node_count)
    width = int(np.clip(4 * setting("task-counts") // states, 1, _MOST_SETS))
    coupling = (
        delta / (1 - delta) / max(layers - 1, 1)
    )  # With the layers' weights left as they are.
    walk = partial(_walk, shape=(layers, node_count), coupling=coupling, goal=goal)
    walks = [partial(walk, sets=sets[i : i + width]) for i in range(0, len(sets), width)]
    found = map_stacks(layout, "random-walk", walks, ReadAs(bool(weighted), self_loops=False))
    dimensions = "time", "seed_set", "node"
    variables: dict[str, Any] = {}
    for name in ("score", "geometric_score"):
        values = np.concatenate([getattr(part, name) for parts in found for part in parts])
        variables[name] = dimensions, values.reshape(times, len(sets), -1), SCORE.attrs
    by_layer = layer_scores([[part.by_replica for part in parts] for parts in found], layers)
    variables["layer_score"] = ("time", "seed_set", "layer", "node"), by_layer, SCORE.attrs
    weights = np.array([each.by_node(node_count) for each in sets])
    variables["seed_weight"] = dimensions[1:], weights, _SEED_WEIGHT.attrs
    worst = [Convergence(*map(max, zip(*(p.reached for p in ps), strict=True))) for ps in found]
    variables |= convergence_variables(worst, proven=True)
    coordinates = {"seed_set": pd.Index(names or [0]), "layer": layout.layers, "node": layout.nodes}
    parameters = {"measure": "random_walk", "restart": restart, "delta": delta, "tol": tol}
    result = labelled(
        layout, variables, coordinates, parameters | {"weighted": int(bool(weighted))}
    )
    return result if names else result.isel(seed_set=0, drop=True)


def check_random_walk(
    layout: Layout, seeds: Any, restart: float, delta: float, tol: float, **_: Any
) -> tuple[list[Any] | None, list[Seeds], Goal]:
    finite_number("delta", delta, least=0, below=1)
    goal = checked_goal(1 - finite_number("restart", restart, least=1e-4, most=1), tol)
    return *seed_sets(layout, seeds), goal


def _walk(
    stack: Stack, shape: tuple[int, int], coupling: float, goal: Goal, sets: Sequence[Seeds]
) -> _Walked:
    supra = Supra.of(stack, shape, coupling, idle=True)
    scores, reached = _power_iteration(supra, sets, goal)
    copies = supra.copies[:, None]
    with np.errstate(divide="ignore"):
        geometric = np.exp(supra.by_node(copies * np.log(scores / copies)) / shape[0])
    return _Walked(supra.by_node(scores).T, geometric.T, supra.replica_scores(scores), reached)


def _power_iteration(supra: Supra, sets: Sequence[Seeds], goal: Goal) -> tuple[Floats, Convergence]:
    """Scores by [state, set]. The equation and its error bound are PageRank's."""
    weights = np.column_stack([each.by_node(supra.node_count) for each in sets])
    seeded = np.flatnonzero(weights.sum(axis=1)[supra.nodes])
    jumps = weights[supra.nodes[seeded]] * supra.copies[seeded, None]
    exits = supra.out_weights[:, None]
    shares = np.divide(goal.damping, exits, out=np.zeros_like(exits), where=exits > 0)
    scores: Floats = np.zeros((len(supra), len(sets)))
    flows = np.zeros_like(scores)
    scores[seeded] = jumps / (1 - goal.damping)
    for iteration in range(1, MAX_ITERATIONS + 1):
        before, scores = scores, supra.product(np.multiply(scores, shares, out=flows))
        scores[seeded] += jumps
        moved, sums = np.zeros((2, len(sets)))
        add_norms(before, scores, moved, sums)
        reached = Convergence(iteration, error_bound((moved / sums).max(), 1, goal.damping))
        if reached.error <= goal.tol:
            return scores / sums, reached
        if not np.isfinite(reached.error):
            break
    raise fell_short("The walk", reached, goal.tol, "Raise tol or restart.")
