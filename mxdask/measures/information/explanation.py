"""The evidence behind one value of IINF: its table of counts, and the pairs of nodes in it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from mxdask.arrays import Array, Bools, Ints
from mxdask.checks import whole_number
from mxdask.errors import OptionError
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import edges_per_task
from mxdask.execution.tasks import Task, combine, task
from mxdask.kernels.edges.keys import endpoints
from mxdask.kernels.edges.runs import held_by
from mxdask.measures.information.activity import active_nodes, keys_among
from mxdask.measures.information.contingency import Comparison, Scope, count_tables
from mxdask.measures.information.estimands import Universe, influence_estimand, one_layer
from mxdask.measures.information.estimates import (
    INFLUENCE,
    SAMPLES,
    finish_influence,
    information_in,
)
from mxdask.measures.results import Variable
from mxdask.measures.selection import latest_whole
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import shards
from mxdask.network.timeline import time_text

# What happened to a pair in the target, by 2 × (an edge before) + (an edge after).
CHANGES = np.array(["absent", "formed", "lost", "kept"])
PARTS = {
    "from_formed": Variable("IINF from pairs that were not edges of the target", "bits"),
    "from_kept_or_lost": Variable("IINF from pairs that were edges of the target", "bits"),
}
_TABLE = {
    "observed": Variable("pairs of nodes", "pairs"),
    "expected": Variable("pairs expected, had the source no influence", "pairs"),
}
_SUMMARY = ("iinf", "normalized", "sign", "gamma_p_value", "gamma_log10_p")


def explain_influence(
    net: Multiplex,
    source: Any,
    target: Any,
    time: Any = None,
    *,
    lag: int = 1,
    history: int = 1,
    condition_on: Sequence[Any] = (),
    universe: Universe = "all",
    within: Any = None,
    max_pairs: int = 10_000,
) -> xr.Dataset:
    """The counts and the pairs of nodes behind one value of ``iinf``.

    ``observed`` and ``expected`` count pairs by ``in_source`` (an edge of the source or not) and
    ``change`` (in the target: absent, formed, lost or kept). ``from_formed`` and
    ``from_kept_or_lost`` add up to ``iinf``. Along ``pair`` are the ties formed, lost and kept,
    the source's first, with ``source_node``, ``target_node``, ``pair_change`` and
    ``pair_in_source``. ``gamma_p_value`` is as in ``iinf``.

    Args:
        net: A network with times.
        source: The layer that predicts.
        target: The layer that is predicted.
        time: The later time of the transition. By default, the last one that is not partial.
        lag: As in ``iinf``.
        history: As in ``iinf``.
        condition_on: As in ``iinf``.
        universe: As in ``iinf``.
        within: As in ``iinf``.
        max_pairs: The most pairs of nodes to list for each cell of the table, first in node order.

    >>> import mxdask as mx
    >>> net = mx.read({(1, "talk"): [("a", "b"), ("c", "d")], (2, "work"): [("a", "b")]})
    >>> why = mx.explain_influence(net, "talk", "work", 2)
    >>> copied = why.sel(in_source=True, change="formed")
    >>> copied.observed.item(), round(copied.expected.item(), 2)
    (1, 0.33)
    >>> why.source_node.values.tolist(), why.target_node.values.tolist()
    (['a'], ['b'])
    """
    layout, most = layout_of(net), whole_number("max_pairs", max_pairs, least=0)
    estimand = influence_estimand(layout, lag, history, condition_on, universe, within)
    (sources, targets), scope = estimand.comparison, estimand.scope
    u, v = one_layer(layout, "source", source), one_layer(layout, "target", target)
    step = _step(layout, estimand.comparison.snapshots(layout), time)
    one = Comparison(sources[step, u].reshape(1, 1), targets[step, v].reshape(1, 1, -1))
    ((_, table),) = count_tables(layout, one, scope)
    counted = task("complete-tables", np.asarray, table)
    tasks = [counted, _listed_pairs(layout, one, scope, most)] if most else [counted]
    counts, *listed = compute(tasks, "Counting pairs")
    by_cell = listed[0] if listed else [np.empty(0, np.int64)]
    cell = np.repeat(np.arange(len(by_cell)), list(map(len, by_cell)))
    first, second = np.divmod(np.concatenate(by_cell), 1 << 32)
    once = np.ones((1, 1), np.int64)
    values = finish_influence(information_in(counts), once, once > 0)
    variables = {
        **{name: ((), values[name].item(), INFLUENCE[name].attrs) for name in _SUMMARY},
        **{name: ((), bits, PARTS[name].attrs) for name, bits in _parts(counts).items()},
        "samples": ((), values["samples"].item(), SAMPLES.attrs),
        **{n: (("in_source", "change"), t, _TABLE[n].attrs) for n, t in _table(counts).items()},
        "source_node": ("pair", layout.nodes[first].to_numpy()),
        "target_node": ("pair", layout.nodes[second].to_numpy()),
        "pair_change": ("pair", CHANGES[cell % 4]),
        "pair_in_source": ("pair", cell < 4),
    }
    labels = layout.layers.tolist()
    coordinates = {"in_source": [False, True], "change": CHANGES}
    coordinates |= {"source_layer": labels[u], "target_layer": labels[v]}
    parameters = estimand.parameters | {"measure": "explain_influence", "max_pairs": most}
    result = labelled(layout, variables, coordinates, parameters, spans=one.snapshots(layout))
    return result.isel(time=0)


def _step(layout: Layout, spans: Ints, time: Any) -> int:
    if time is None:
        return latest_whole(np.asarray(layout.timeline.partial[spans].any(axis=1)))
    positions, first = layout.timeline.positions(time), spans[0].max()
    if len(positions) > 1:
        raise OptionError(f"time={time!r} names {len(positions)} snapshots. Name one.")
    if positions[0] < first:
        raise OptionError(
            f"No transition ends at time={time!r}. IINF is labelled with the later time, so the "
            f"first is {time_text(layout.timeline.labels[first])}."
        )
    return int(positions[0] - first)


def _table(counts: Ints) -> dict[str, Array]:
    """By [in source, change], added over the other conditions."""
    in_source, pairs = counts[0, 0].T.reshape(2, -1, 2, 2)  # By [others, before, after].
    observed = np.stack([pairs - in_source, in_source])
    shares = pairs / np.maximum(pairs.sum(axis=-1, keepdims=True), 1)
    expected = observed.sum(axis=-1, keepdims=True) * shares
    return {
        "observed": observed.sum(axis=1).reshape(2, 4),
        "expected": expected.sum(axis=1).reshape(2, 4),
    }


def _parts(counts: Ints) -> dict[str, float]:
    before, total = np.arange(counts.shape[2]) >> 1 & 1, max(counts[..., -1].sum(), 1)
    halves = (information_in(np.ascontiguousarray(counts[:, :, before == was])) for was in (0, 1))
    return {
        name: half.bits.item() * (half.pairs.item() / total)
        for name, half in zip(PARTS, halves, strict=True)
    }


def _listed_pairs(layout: Layout, one: Comparison, scope: Scope, most: int) -> Task:
    """A task that gives, by cell (4 × not in the source + change), pairs as node << 32 | node."""
    members = one.targets[0, 0]
    named = [one.sources[0, 0], *members[:2], *([members[-1]] if scope.within else [])]
    cells, places = np.unique(named, return_inverse=True)
    active = active_nodes(layout, one.snapshots(layout))[0] if scope.active else None
    ordered, budget = one.any_ordered(layout), edges_per_task(layout.planned_edges(cells).sum())
    found = [
        task("list-pairs", _list, part, places, active, most)
        for part in shards(layout, cells, budget, ordered=ordered, self_loops=False)
    ]
    return combine("first-pairs", partial(_first_of_each_cell, most=most), found)


def _list(shard: Shard, places: Ints, active: Bools | None, most: int) -> list[Ints]:
    source, after, before, *within = (shard[place].keys for place in places)
    keys = keys_among(np.concatenate([after, before[~held_by(before, after)]]), active)
    for allowed in within:
        keys = keys[held_by(keys, allowed)]
    cells = 4 * ~held_by(keys, source) + 2 * held_by(keys, before) + held_by(keys, after)
    first, second = endpoints(keys)
    pairs = first.astype(np.int64) << 32 | second
    return _first_of_each_cell([[pairs[cells == cell] for cell in range(8)]], most)


def _first_of_each_cell(parts: list[list[Ints]], most: int) -> list[Ints]:
    joined = map(np.concatenate, zip(*parts, strict=True))
    return [np.sort(np.partition(own, most)[:most] if len(own) > most else own) for own in joined]
