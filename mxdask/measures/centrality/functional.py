"""Functional Multiplex PageRank: a pair of nodes weighs by the set of layers that join it."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Bools, Floats, Ints
from mxdask.checks import blaming, finite_number
from mxdask.errors import InputError, OptionError
from mxdask.execution.tasks import task
from mxdask.kernels.edges.keys import FIRST_PAIR
from mxdask.kernels.random import stream_for
from mxdask.measures.centrality.convergence import (
    SCORE,
    Convergence,
    Goal,
    checked_goal,
    convergence_variables,
)
from mxdask.measures.centrality.walk import OperatorWalk, stationary_scores
from mxdask.measures.results import check_ranking_size
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.block import Block
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.operator import SparseOperator, map_operators
from mxdask.network.reblocking import even_shards, with_blocks
from mxdask.network.shard import Shard


class _Weighing(NamedTuple):
    """A set of layers is known by the sum of their codes."""

    codes: Ints  # By layer.
    weights: pd.Series  # By sum. Any other weighs 0.


def functional_pagerank(
    net: Multiplex,
    *,
    overlap: float | Mapping[Any, float] = 1,
    damping: float = 0.85,
    tol: float = 1e-9,
    weighted: bool = False,
) -> xr.Dataset:
    """PageRank where each pair of nodes weighs by which layers join it.

    Walkers jump to the nodes that have a pair of some weight, and the others score 0 (Iacovacci and
    others 2016, *Functional Multiplex PageRank*). If any layer is directed, pairs are ordered.

    Args:
        net: The network.
        overlap: A number q gives a pair in k layers the weight q^(k − 1), so above 1 it favours
            pairs that many layers share. A mapping gives the weight of each set of layers, as a
            tuple or as text such as "talk+work". Sets that it leaves out weigh 0.
        damping: The chance of following an edge.
        tol: A bound on the L1 error.
        weighted: Multiply that by the sum of the pair's own weights.

    >>> import mxdask as mx
    >>> net = mx.read({"talk": [("a", "b"), ("b", "c")], "work": [("a", "b")]})
    >>> mx.functional_pagerank(net, overlap=3).score.round(2).to_series().to_dict()
    {'a': 0.36, 'b': 0.49, 'c': 0.15}
    """
    layout = layout_of(net)
    weighing, goal = check_functional_pagerank(layout, overlap, damping, tol)
    check_ranking_size(layout)
    merged = _merged(layout, weighing, bool(weighted))
    scores, reached = zip(
        *map_operators(merged, "pagerank", partial(_solve, goal=goal)), strict=True
    )
    variables = {
        "score": (("time", "node"), np.array(scores), SCORE.attrs),
        **convergence_variables(reached, proven=True),
    }
    stated = str(dict(overlap)) if isinstance(overlap, Mapping) else overlap
    parameters = {"measure": "functional_pagerank", "overlap": stated, "damping": damping}
    parameters |= {"tol": tol, "weighted": int(bool(weighted))}
    return labelled(layout, variables, {"node": layout.nodes}, parameters)


def check_functional_pagerank(
    layout: Layout, overlap: Any, damping: float, tol: float, **_: Any
) -> tuple[_Weighing, Goal]:
    with blaming("overlap"):
        weighing = _by_set(layout, overlap) if isinstance(overlap, Mapping) else None
        return weighing or _by_count(layout, overlap), checked_goal(damping, tol)


def _by_count(layout: Layout, factor: Any) -> _Weighing:
    counts = np.arange(1, layout.shape[1] + 1)
    with np.errstate(over="ignore"):  # Refused only if a pair is in so many layers.
        weights = finite_number("overlap", factor, least=0) ** (counts - 1.0)
    return _Weighing(np.ones_like(counts), pd.Series(weights, counts))


def _by_set(layout: Layout, weights: Mapping[Any, Any]) -> _Weighing:
    # Two sets have the same sum of random 63-bit codes with a chance of 10⁻¹⁹.
    codes = np.array([stream_for(layer) for layer in layout.layers])
    whole_names, by_sum = set(map(str, layout.layers)), {}
    for key, weight in weights.items():
        labels = key.split("+") if isinstance(key, str) and key not in whole_names else key
        total = int(codes[np.unique(layout.layer_positions(labels))].sum())
        if total in by_sum:
            raise OptionError(f"overlap gives the set {key!r} twice.")
        by_sum[total] = finite_number(f"overlap[{key!r}]", weight, least=0)
    if not any(by_sum.values()):
        raise OptionError("overlap needs at least one set of layers with a weight above 0.")
    return _Weighing(codes, pd.Series(by_sum))


def _merged(layout: Layout, weighing: _Weighing, weighted: bool) -> Layout:
    """The network as one layer. A pair is in one shard in all layers, so no edge has to travel."""
    one = layout.with_layers(pd.Index(["all"]), np.zeros(layout.shape[1], np.int64))
    extents, blocks = [], []
    for extent, shard in even_shards(layout):
        cells = extent.cells
        times, runs = np.unique(layout.times_of(cells), return_inverse=True)
        mirrored = one.directed[0] & ~layout.is_directed(cells)
        own = weighing._replace(codes=weighing.codes[layout.layers_of(cells)])
        blocks.append(task("merge-layers", _merge, shard, runs, mirrored, own, weighted))
        extents.append(extent._replace(cells=one.cell_at(times, 0)))
    return with_blocks(one, blocks, extents, "Merging layers")


def _merge(shard: Shard, runs: Ints, mirrored: Bools, weighing: _Weighing, weighted: bool) -> Block:
    """``runs`` gives each cell's snapshot, which becomes one run."""
    block = shard.as_block()
    edges = np.arange(len(block.keys))
    cells = np.repeat(np.arange(len(shard)), block.sizes)
    back = edges[mirrored[cells] & (block.keys >= FIRST_PAIR)]
    keys, edges = np.append(block.keys, block.keys[back] | 1), np.append(edges, back)
    order = np.lexsort((keys, runs[cells[edges]]))
    keys, edges = keys[order], edges[order]
    run_of = runs[cells[edges]]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1) | np.diff(run_of, prepend=-1))
    sums = np.add.reduceat(weighing.codes[cells[edges]], firsts)
    weights = weighing.weights.reindex(sums, fill_value=0).to_numpy(float)
    if weighted:
        own = np.ones(len(edges)) if block.weights is None else block.weights[edges]
        weights = weights * np.add.reduceat(own, firsts)
    if not np.isfinite(weights).all():
        raise InputError("A pair in many layers would weigh infinity. Lower overlap.", "overlap")
    firsts, weights = firsts[weights > 0], weights[weights > 0]
    bounds = np.searchsorted(run_of[firsts], np.arange(runs[-1] + 2))
    return Block(keys[firsts], None if (weights == 1).all() else weights, bounds[:-1], bounds[1:])


def _solve(operator: SparseOperator, goal: Goal) -> tuple[Floats, Convergence]:
    scores, reached = stationary_scores(OperatorWalk(operator, np.arange(len(operator))), goal)
    return operator.by_node(scores, 0), reached
