"""Samples of possible ties, in which the likelier ones are likelier to be drawn.

Each sample is a Poisson process whose intensity is a rate times a tie's first guess. So a tie is
drawn with probability 1 - exp(-rate × guess), and the guesses of two samples add.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.kernels.compiler.jit import kernel
from mxdask.kernels.forecast.heaps import VACANT
from mxdask.kernels.forecast.histories import RATE, SCALES, Histories, load_pair, new_state
from mxdask.kernels.forecast.node_features import BY_ACTIVITY, BY_SHARED, volume_of
from mxdask.kernels.forecast.nodes import NodeTable
from mxdask.kernels.forecast.succession import Succession, guess_all
from mxdask.kernels.forecast.ties import (
    CHANNEL_BITS,
    IN,
    OUT,
    pair_stream,
    tie_between,
    uniform,
)
from mxdask.kernels.random import random_bits


@kernel
def draw_from_pairs(
    histories: Histories,
    shares: Floats,
    succession: Succession,
    rates: Floats,
    stream: int,
    node_codes: Ints,
) -> Ints:
    """Ties of pairs with a past, by ``pair_guess``. ``rates`` is by layer."""
    state, guesses = new_state(len(rates)), np.zeros(2 * len(rates))
    reach = (succession.guesses * np.repeat(rates, 2)).sum(axis=1)
    drawn = [0][:0]
    for pair in range(len(histories.pairs)):
        count, total = load_pair(histories, pair, shares, state), 0.0
        for place in range(count):
            total += state.values[place, RATE] * reach[state.channels[place]]
        own, draws = pair_stream(stream, histories.pairs[pair], node_codes), 0
        wait = -np.log(uniform(own, draws))
        if wait > total:  # Most pairs stop here, so the work does not grow with the layers.
            continue
        guess_all(state, count, succession.guesses, guesses)
        for channel in range(len(guesses)):
            wait -= guesses[channel] * rates[channel >> 1]
            if wait < 0:
                drawn.append(histories.pairs[pair] << CHANNEL_BITS | channel)
                draws += 1
                wait = -np.log(uniform(own, draws))
    return np.array(drawn, np.int64)


class _Urn(NamedTuple):
    """One group of a table, ready to draw from."""

    nodes: Array
    activity: Floats  # By [side, node]: cumulative, from 0.
    listers: Array  # For each node in turn, the nodes that have it among their close partners.
    starts: Ints  # By node: its first lister.
    closeness: Floats  # By lister: cumulative, from 0.


@kernel
def _urn(table: NodeTable, group: int) -> _Urn:
    first, count = table.starts[group], table.starts[group + 1] - table.starts[group]
    activity, starts = np.zeros((2, count + 1)), np.zeros(count + 1, np.int64)
    for i in range(count):
        for side in range(2):
            activity[side, i + 1] = activity[side, i] + table.rates[first + i, side, SCALES]
        for partner in table.partners[first + i]:
            if partner != VACANT:
                starts[partner - first + 1] += 1
    starts = starts.cumsum()
    free, listers, closeness = (
        starts.copy(),
        np.zeros(starts[-1], np.int32),
        np.zeros(starts[-1] + 1),
    )
    for slot in range(first, first + count):
        for j, partner in enumerate(table.partners[slot]):
            if partner != VACANT:
                place = free[partner - first]
                listers[place], closeness[place + 1] = table.nodes[slot], table.closeness[slot, j]
                free[partner - first] += 1
    return _Urn(table.nodes[first : first + count], activity, listers, starts, closeness.cumsum())


@kernel
def _pick(cumulative: Floats, start: int, stop: int, lot: float) -> int:
    point = cumulative[start] + lot * (cumulative[stop] - cumulative[start])
    return start + int(np.searchsorted(cumulative[start + 1 : stop], point, side="right"))


@kernel
def _by_activity(urn: _Urn, side: int, lot: float) -> int:
    count = len(urn.nodes)
    return int(urn.nodes[_pick(urn.activity[side], 0, count, lot)]) if count else VACANT


@kernel
def _by_shared(urn: _Urn, lot: float, other_lot: float) -> tuple[int, int]:
    if not len(urn.nodes):
        return VACANT, VACANT
    one = _pick(urn.closeness, 0, len(urn.listers), lot)
    shared = np.searchsorted(urn.starts, one, side="right") - 1
    other = _pick(urn.closeness, urn.starts[shared], urn.starts[shared + 1], other_lot)
    return int(urn.listers[one]), int(urn.listers[other])


@kernel
def draw_from_nodes(
    table: NodeTable,
    overall: NodeTable,
    directed: Bools,
    rate: float,
    stream: int,
    layer_codes: Ints,
) -> Ints:
    """Ties in the table's layers, by ``stranger_guess``. A tie may come twice."""
    everywhere, drawn, mass = _urn(overall, 0), [0][:0], BY_ACTIVITY + 2 * BY_SHARED
    for layer in range(len(directed)):
        if table.starts[layer] == table.starts[layer + 1]:
            continue
        urns = _urn(table, layer), everywhere
        own, draws = random_bits(stream, layer_codes[layer]), 0
        left = rate * volume_of(table, layer, directed) * mass + np.log(uniform(own, 0))
        while left > 0:
            coins, kind = random_bits(own, draws + 1), uniform(own, draws + 2) * mass
            lot, other_lot = uniform(own, draws + 3), uniform(own, draws + 4)
            draws += 5
            left += np.log(uniform(own, draws))
            if kind < BY_ACTIVITY:
                source = _by_activity(urns[coins & 1], OUT, lot)
                target = _by_activity(urns[coins >> 1 & 1], IN, other_lot)
            else:
                source, target = _by_shared(urns[coins & 1], lot, other_lot)
            if source != target and min(source, target) != VACANT:
                drawn.append(tie_between(source, target, layer, directed[layer]))
    return np.array(drawn, np.int64)
