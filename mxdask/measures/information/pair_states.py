"""The joint distribution of edges over layers and steps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Ints
from mxdask.checks import blaming, whole_number
from mxdask.errors import InputError
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import combine, task
from mxdask.kernels.information.pair_states import fill_patterns
from mxdask.measures.information.contingency import pair_count
from mxdask.measures.information.estimands import check_equal_steps
from mxdask.measures.results import Variable, check_result_size
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards

_SMALLER = "Choose fewer layers, steps or snapshots."


class _Tally(NamedTuple):
    """How many pairs show each pattern in each row of the result."""

    rows: Ints
    patterns: Ints  # [word, entry]
    counts: Ints


def pair_states(
    net: Multiplex, *, layers: Sequence[Any] | None = None, steps: int = 1
) -> xr.Dataset:
    """How many pairs of nodes show each pattern of edges.

    A state has one digit for each layer, step after step: with layers U and V and two steps,
    ``"1011"`` is U(t)=1, V(t)=0, U(t+1)=1, V(t+1)=1, labelled with the last time. The result holds
    the states that occur, and the all-absent one. Pairs are ordered if a chosen layer is directed.

    Args:
        net: The network.
        layers: The layers, in the order of the digits. By default, all.
        steps: How many consecutive snapshots a state spans.

    >>> import mxdask as mx
    >>> net = mx.read({"talk": [("a", "b"), ("b", "c")], "work": [("a", "b")]})
    >>> mx.pair_states(net).pairs.to_series().to_dict()
    {'00': 1, '10': 1, '11': 1}
    """
    layout, steps = check_pair_states(layout_of(net), layers, steps)
    if steps > layout.shape[0]:
        raise InputError(f"steps={steps} needs as many snapshots, and there are {layout.shape[0]}.")
    if steps > 1:
        check_equal_steps(layout)
    spans = np.lib.stride_tricks.sliding_window_view(np.arange(layout.shape[0]), steps)
    digits, ordered = steps * layout.shape[1], bool(layout.directed.any())
    words = -(-digits // 64)
    edges = layout.snapshot_edges[spans].sum(axis=1)
    budget = min(edges_per_task(edges.sum()), setting("task-counts") / words)
    tasks = []
    for window in consecutive_groups(edges + digits, budget):
        cells = layout.cells(np.arange(window.start, window.stop - 1 + steps)).ravel()
        parts = shards(layout, cells, budget, ordered=ordered, self_loops=False, anonymous=True)
        counted = [task("count-states", _count, part, window, digits) for part in parts]
        tasks.append(combine("add-counts", _added, counted))
    rows, patterns, counts = _joined(compute(tasks, "Counting states"))
    masks, state_of = _distinct(np.column_stack([np.zeros(words, np.int64), patterns]))
    check_result_size(masks.shape[1] * (16 * len(spans) + 4 * digits), _SMALLER)
    pairs = np.zeros((len(spans), masks.shape[1]), np.int64)
    pairs[rows, state_of[1:]] = counts
    samples = int(pair_count(len(layout.nodes), ordered))
    pairs[:, state_of[0]] = samples - pairs.sum(axis=1)
    bits = np.unpackbits(
        np.ascontiguousarray(masks.T, "<i8").view(np.uint8), axis=1, count=digits, bitorder="little"
    )
    names = (bits + ord("0")).view(f"S{digits}").ravel()
    order = np.argsort(names)
    pairs, dimensions = pairs[:, order], ("time", "state")
    variables = {
        "pairs": (dimensions, pairs, Variable("pairs of nodes", "pairs").attrs),
        "probability": (dimensions, pairs / (samples or np.nan), Variable("share of pairs").attrs),
    }
    parameters = {"layers": layout.layers.tolist(), "steps": steps, "samples": samples}
    coordinates = {"state": ("state", names[order].astype(str))}
    return labelled(
        layout, variables, coordinates, {"measure": "pair_states", **parameters}, spans=spans
    )


def check_pair_states(layout: Layout, layers: Any, steps: int) -> tuple[Layout, int]:
    with blaming("layers"):
        layout = Multiplex(layout).sel(layer=layers).layout
    return layout, whole_number("steps", steps, least=1)


def _distinct(words: Ints) -> tuple[Ints, Ints]:
    """The distinct columns, and each column's place among them. Hashing by word beats a sort."""
    ids, values = pd.factorize(words[0], size_hint=1 << 8)
    distinct = values[None]
    for word in words[1:]:
        codes, values = pd.factorize(word, size_hint=1 << 8)
        ids, seen = pd.factorize(ids * len(values) + codes, size_hint=1 << 8)
        before, own = np.divmod(seen, max(len(values), 1))
        distinct = np.vstack([distinct[:, before], values[own]])
    return distinct, ids


def _tallied(rows: Ints, patterns: Ints, counts: Ints | None) -> _Tally:
    distinct, ids = _distinct(np.vstack([patterns, rows]))
    return _Tally(distinct[-1], distinct[:-1], np.bincount(ids, counts).astype(np.int64))


def _count(shard: Shard, window: range, digits: int) -> _Tally:
    """A row's cells are the ``digits`` that begin with its first snapshot."""
    per_snapshot = (len(shard) - digits) // max(len(window) - 1, 1)
    cells = np.add.outer(np.arange(len(window)) * per_snapshot, np.arange(digits))
    patterns = np.zeros((-(-digits // 64), shard.sizes[cells].sum()), np.int64)
    pairs = fill_patterns(shard.views(), len(window), per_snapshot, patterns)
    patterns = patterns[:, : pairs.sum()]
    if len(window) > 1:
        return _tallied(np.repeat(window, pairs), patterns, None)
    distinct, ids = _distinct(patterns)
    return _Tally(np.full(distinct.shape[1], window.start), distinct, np.bincount(ids))


def _joined(parts: list[_Tally]) -> _Tally:
    return _Tally._make(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True))


def _added(parts: list[_Tally]) -> _Tally:
    joined = _joined(parts)
    check_result_size(32 * joined.patterns.nbytes, _SMALLER)
    return _tallied(*joined)
