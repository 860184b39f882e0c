"""Tables by node: how busy each is, and its closest partners.

A table has a *slot* for each node with a past tie in each of its *groups*. A group is a layer, or
all layers together as group 0. A node keeps a fixed number of partners, so shared neighbours cost
no more at a hub than elsewhere.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_helper, kernel
from mxdask.kernels.edges.keys import first_at_least
from mxdask.kernels.forecast.heaps import VACANT, offer
from mxdask.kernels.forecast.histories import RATE, SCALES, Histories, load_pair, new_state
from mxdask.kernels.forecast.ties import IN, NODE_BITS, OUT, nodes_of_pair


class NodeSums(NamedTuple):
    """What some shards say about each slot."""

    keys: Ints  # ``group << NODE_BITS | node``, sorted.
    rates: Floats  # By [slot, side, half-life]. An undirected tie counts on both sides.
    degrees: Array  # How many partners it ever had.
    closeness: Array  # A heap for each slot: the pair's rate,
    partners: Array  # and the other node.


class NodeTable(NamedTuple):
    """The same for all shards."""

    starts: Ints  # By group: its first slot.
    nodes: Array
    rates: Array  # By [slot, side, half-life], and last their mean.
    degrees: Array
    closeness: Array  # By [slot, place].
    partners: Array  # Their slots, ascending; then ``VACANT``.
    listed: Array  # By slot: its closeness to all that have it among their partners.
    totals: Floats  # By [group, half-life], and last their mean: the rates on either side.
    all_listed: Floats  # By group.


@kernel
def _no_sums(keys: Ints, width: int) -> NodeSums:
    slots = len(keys)
    heaps = np.zeros(slots * width, np.float32), np.full(slots * width, VACANT, np.int32)
    return NodeSums(keys, np.zeros((slots, 2, SCALES)), np.zeros(slots, np.int32), *heaps)


@kernel
def node_sums(
    histories: Histories, shares: Floats, directed: Bools, group_of: Ints, nodes: int, width: int
) -> NodeSums:
    """``group_of`` is by layer, and -1 for those to leave out. Slots keep ``width`` partners."""
    first, after = group_of[group_of >= 0].min(), group_of.max() + 1
    slot_of = np.zeros((after - first, nodes), np.int32)
    for pair in range(len(histories.pairs)):
        lower, higher = nodes_of_pair(histories.pairs[pair])
        for i in range(histories.offsets[pair], histories.offsets[pair + 1]):
            group = group_of[histories.channels[i] >> 1]
            slot_of[group - first, lower] = slot_of[group - first, higher] = 1
    keys = np.flatnonzero(slot_of)
    for slot in range(len(keys)):
        group, node = divmod(keys[slot], nodes)
        slot_of[group, node], keys[slot] = slot, group + first << NODE_BITS | node
    sums, state, rates = _no_sums(keys, width), new_state(len(directed)), np.zeros(after)
    for pair in range(len(histories.pairs)):
        ends, count = (
            nodes_of_pair(histories.pairs[pair]),
            load_pair(histories, pair, shares, state),
        )
        for place in range(count):
            layer, direction = divmod(state.channels[place], 2)
            rates[group_of[layer]] += state.values[place, RATE]
            for end in range(2):
                slot, side = slot_of[group_of[layer] - first, ends[end]], end ^ direction
                for scale in range(SCALES):
                    sums.rates[slot, side, scale] += state.values[place, scale]
                    if not directed[layer]:
                        sums.rates[slot, 1 - side, scale] += state.values[place, scale]
        for place in range(count):
            group = group_of[state.channels[place] >> 1]
            rate, rates[group] = np.float32(rates[group]), 0
            for end in range(2 if rate else 0):
                slot = slot_of[group - first, ends[end]]
                sums.degrees[slot] += 1
                offer(sums.closeness, sums.partners, slot * width, width, rate, ends[1 - end])
    return sums


@kernel
def added_sums(one: NodeSums, other: NodeSums, keys: Ints, width: int) -> NodeSums:
    """``keys`` are those of either."""
    sums = _no_sums(keys, width)
    for part in (one, other):
        slot = 0
        for own in range(len(part.keys)):
            while keys[slot] < part.keys[own]:
                slot += 1
            sums.degrees[slot] += part.degrees[own]
            for scale in range(SCALES):
                sums.rates[slot, OUT, scale] += part.rates[own, OUT, scale]
                sums.rates[slot, IN, scale] += part.rates[own, IN, scale]
            for i in range(own * width, (own + 1) * width):
                rate, partner = part.closeness[i], part.partners[i]
                offer(sums.closeness, sums.partners, slot * width, width, rate, partner)
    return sums


@kernel
def node_table(sums: NodeSums, groups: int, nodes: int, width: int) -> NodeTable:
    slots = len(sums.keys)
    table = NodeTable(
        np.searchsorted(sums.keys, np.arange(groups + 1) << NODE_BITS),
        (sums.keys & (1 << NODE_BITS) - 1).astype(np.int32),
        np.zeros((slots, 2, SCALES + 1), np.float32),
        sums.degrees,
        np.zeros((slots, width), np.float32),
        np.full((slots, width), VACANT, np.int32),
        np.zeros(slots, np.float32),
        np.zeros((groups, SCALES + 1)),
        np.zeros(groups),
    )
    slot_of = np.zeros(nodes, np.int32)
    for group in range(groups):
        own = range(table.starts[group], table.starts[group + 1])
        for slot in own:
            slot_of[table.nodes[slot]] = slot
        for slot in own:
            for side in range(2):
                mean = 0.0
                for scale in range(SCALES):
                    table.rates[slot, side, scale] = sums.rates[slot, side, scale]
                    mean += sums.rates[slot, side, scale] / SCALES
                table.rates[slot, side, SCALES] = mean
            for scale in range(SCALES + 1):
                table.totals[group, scale] += table.rates[slot, OUT, scale]
            count = 0
            for i in range(slot * width, (slot + 1) * width):
                if sums.partners[i] != VACANT:
                    _insert(table, slot, count, slot_of[sums.partners[i]], sums.closeness[i])
                    count += 1
            for place in range(count):
                table.listed[table.partners[slot, place]] += table.closeness[slot, place]
                table.all_listed[group] += table.closeness[slot, place]
    return table


@borrowing_helper
def _insert(table: NodeTable, slot: int, place: int, partner: int, rate: float) -> None:
    partners, closeness = table.partners, table.closeness
    while place and partners[slot, place - 1] > partner:
        partners[slot, place] = partners[slot, place - 1]
        closeness[slot, place] = closeness[slot, place - 1]
        place -= 1
    partners[slot, place], closeness[slot, place] = partner, rate


@borrowing_helper
def slot_in(table: NodeTable, group: int, node: int) -> int:
    """``VACANT`` if the node has had no tie in the group."""
    stop = table.starts[group + 1]
    slot = first_at_least(table.nodes, table.starts[group], stop, node)
    return slot if slot < stop and table.nodes[slot] == node else VACANT
