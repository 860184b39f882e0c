"""The ties of the leading nodes: a bounded part of the network, for the page to list and draw."""

from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from mxdask.analysis.verdicts import Results, best_first, leading_ranking
from mxdask.arrays import Array, Bools, Floats, Ints, top_positions
from mxdask.errors import InputError
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import edges_per_task
from mxdask.execution.tasks import combine, constant, task
from mxdask.kernels.edges.keys import endpoints
from mxdask.multiplex import Multiplex
from mxdask.network.shard import Shard
from mxdask.network.sharding import shards

MOST_TIES, LEADERS = 100_000, 1_000
CORE_NODES, CORE_LAYERS = 80, 12


class _Ties(NamedTuple):
    layers: Ints
    sources: Ints
    targets: Ints
    weights: Floats

    def take(self, rows: Array) -> "_Ties":
        return _Ties._make(column[rows] for column in self)


class _Rule(NamedTuple):
    leaders: int
    each: int
    is_core_layer: Bools


def node_places(results: Results, nodes: int) -> Ints:
    """Each node's place in the leading ranking, from 0; with no ranking, its position."""
    places = np.arange(nodes, dtype=np.int32)
    if ranking := leading_ranking(results):
        places[best_first(ranking.scores)] = places.copy()
    return places


def node_ties(static: Multiplex, results: Results) -> xr.Dataset:
    """Ties of a network with no times, a row for each along ``tie``. Self-loops are left out.

    Up to 100,000 ties, all are kept, and the attribute ``complete`` is 1. Beyond that, the 1,000
    leading nodes (``leaders``) each keep their heaviest ties (``each``, 100 at least), and among
    equals those to the higher-ranked neighbours. So that a part can be drawn with nothing missing,
    all ties among the 80 leading nodes are kept too, in the 12 largest layers.
    """
    layout, sizes = static.layout, static.summary.layers.edges.to_numpy()
    is_complete, leaders = sizes.sum() <= MOST_TIES, min(LEADERS, len(layout.nodes))
    if not is_complete and leading_ranking(results) is None:
        raise InputError(
            "A large network's ties are kept for its leading nodes, and none is ranked."
        )
    is_core_layer = np.isin(np.arange(len(sizes)), top_positions(sizes, CORE_LAYERS))
    rule = None if is_complete else _Rule(leaders, MOST_TIES // leaders, is_core_layer)
    places = constant("node-places", node_places(results, len(layout.nodes)))
    cells = layout.cells().ravel()
    parts = shards(layout, cells, edges_per_task(layout.snapshot_edges.sum()), self_loops=False)
    found = [task("keep-ties", partial(_of_shard, rule=rule), part, places) for part in parts]
    kept = task("keep-ties", _kept, combine("join-ties", _joined, found), places, rule)
    (ties,) = compute([kept], "Finding neighbours")
    ties = ties.take(np.lexsort([ties.targets, ties.sources, ties.layers]))
    variables = {
        "layer": ("tie", layout.layers[ties.layers].to_numpy()),
        "source": ("tie", layout.nodes[ties.sources].to_numpy()),
        "target": ("tie", layout.nodes[ties.targets].to_numpy()),
        "weight": ("tie", ties.weights),
    }
    about = {"measure": "node_ties", "complete": int(is_complete)}
    if rule:
        about |= {"leaders": leaders, "each": rule.each}
        about |= {"core_nodes": CORE_NODES, "core_layers": CORE_LAYERS}
    return xr.Dataset(variables, attrs=about)


def _of_shard(shard: Shard, places: Ints, rule: _Rule | None) -> _Ties:
    block = shard.as_block()
    sources, targets = endpoints(block.keys)
    rows = np.arange(len(sources))
    if rule:
        leads = places < rule.leaders
        rows = np.flatnonzero(leads[sources] | leads[targets])
    weights = np.ones(len(rows)) if block.weights is None else block.weights[rows]
    layers = np.searchsorted(block.stops, rows, side="right")
    return _kept(_Ties(layers, sources[rows], targets[rows], weights), places, rule)


def _joined(parts: list[_Ties]) -> _Ties:
    return _Ties._make(map(np.concatenate, zip(*parts, strict=True)))


def _kept(ties: _Ties, places: Ints, rule: _Rule | None) -> _Ties:
    if rule is None:
        return ties
    ends = np.stack([places[ties.sources], places[ties.targets]])
    is_kept = (ends.max(axis=0) < CORE_NODES) & rule.is_core_layer[ties.layers]
    sides, rows = np.nonzero(ends < rule.leaders)
    owners = ends[sides, rows].astype(np.int16)
    among_equals = (ends[1 - sides, rows].astype(np.int64) << 32) | ties.layers[rows] << 1 | sides
    order = np.lexsort([among_equals, -ties.weights[rows], owners])
    starts = np.searchsorted(owners[order], np.arange(rule.leaders))
    is_kept[rows[order[np.arange(len(order)) - starts[owners[order]] < rule.each]]] = True
    return ties.take(is_kept)
