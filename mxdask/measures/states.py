"""The joint distribution of edges over layers and steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Array, Ints
from mxdask.checks import whole_number
from mxdask.errors import InputError
from mxdask.execution.jobs import combine, job
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import edges_per_task, setting
from mxdask.measures.questions import check_equal_steps
from mxdask.measures.results import Variable, check_result_size
from mxdask.measures.tables import pair_count
from mxdask.network.labelling import labelled
from mxdask.network.multiplex import Multiplex, layout_of
from mxdask.network.shard import Shard
from mxdask.network.sharding import shards

_SMALLER = "Choose fewer layers, steps or snapshots."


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
    layout_of(net)
    layout, steps = net.sel(layer=layers).layout, whole_number("steps", steps, least=1)
    if steps > layout.shape[0]:
        raise InputError(f"steps={steps} needs as many snapshots, and there are {layout.shape[0]}.")
    if steps > 1:
        check_equal_steps(layout)
    spans = np.lib.stride_tricks.sliding_window_view(np.arange(layout.shape[0]), steps)
    digits, ordered = steps * layout.shape[1], bool(layout.directed.any())
    words = -(-digits // 64)
    budget = min(
        edges_per_task(steps * layout.snapshot_edges.sum()), setting("task-counts") / words
    )
    jobs = []
    for span in spans:
        parts = shards(
            layout, layout.cells(span).ravel(), budget, ordered=ordered, self_loops=False
        )
        jobs.append(combine("add-counts", _added, [job("count-states", _count, p) for p in parts]))
    found = compute(jobs, "Counting states")
    absent = np.zeros((1, words), np.uint64)
    masks, state_of = _distinct_rows(np.concatenate([absent, *(masks for masks, _ in found)]))
    check_result_size(len(masks) * (16 * len(spans) + 4 * digits), _SMALLER)
    pairs = np.zeros((len(spans), len(masks)), np.int64)
    rows = np.repeat(np.arange(len(spans)), [len(counts) for _, counts in found])
    pairs[rows, state_of[1:]] = np.concatenate([counts for _, counts in found])
    samples = int(pair_count(len(layout.nodes), ordered))
    pairs[:, state_of[0]] = samples - pairs.sum(axis=1)
    bits = np.unpackbits(
        masks.astype("<u8").view(np.uint8), axis=1, count=digits, bitorder="little"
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


def _distinct_rows(masks: Array) -> tuple[Array, Ints]:
    """The distinct rows, and each row's place among them. Hashing word by word beats a sort."""
    ids = np.zeros(len(masks), np.int64)
    for column, word in enumerate(masks.T):
        codes, values = pd.factorize(word)
        ids = pd.factorize(ids * len(values) + codes)[0] if column else codes
    example = np.empty(ids.max(initial=-1) + 1, np.int64)
    example[ids] = np.arange(len(ids))
    return masks[example], ids


def _count(shard: Shard) -> tuple[Array, Ints]:
    block = shard.as_block()
    pair_of, pairs = pd.factorize(block.keys)
    masks = np.zeros((len(pairs), -(-len(shard) // 64)), np.uint64)
    words, shifts = np.divmod(np.repeat(np.arange(len(shard), dtype=np.uint64), block.sizes), 64)
    np.add.at(masks.ravel(), pair_of * masks.shape[1] + words.astype(np.int64), 1 << shifts)
    states, state_of = _distinct_rows(masks)
    return states, np.bincount(state_of)


def _added(parts: list[tuple[Array, Ints]]) -> tuple[Array, Ints]:
    masks, counts = map(np.concatenate, zip(*parts, strict=True))
    check_result_size(32 * masks.nbytes, _SMALLER)
    states, state_of = _distinct_rows(masks)
    return states, np.bincount(state_of, counts).astype(np.int64)
