"""The ties worth scoring: those of pairs with a past, and some between strangers."""

import numpy as np

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_helper, kernel
from mxdask.kernels.forecast.heaps import VACANT, best_first, offer
from mxdask.kernels.forecast.histories import SCALES, Histories, load_pair, new_state
from mxdask.kernels.forecast.nodes import NodeTable, slot_in
from mxdask.kernels.forecast.succession import Succession, guess, guess_all
from mxdask.kernels.forecast.ties import (
    CHANNEL_BITS,
    IN,
    NODE_BITS,
    OUT,
    answer_to,
    channel_of,
    layer_of,
    nodes_of_pair,
)

# A query's strangers: the busiest nodes and its partners' partners, in its layer and overall.
BUSIEST_IN_LAYER, BUSIEST_OVERALL, NEAREST_IN_LAYER, NEAREST_OVERALL = 30, 10, 10, 30
STRANGERS = BUSIEST_IN_LAYER + BUSIEST_OVERALL + NEAREST_IN_LAYER + NEAREST_OVERALL


@kernel
def best_for_queries(
    histories: Histories, shares: Floats, succession: Succession, queries: Ints, offsets: Ints
) -> tuple[Floats, Ints]:
    """A heap for each of the sorted queries: first guesses, and the ties with past partners."""
    scores, ties = np.zeros(offsets[-1]), np.full(offsets[-1], VACANT)
    state, nodes = new_state(len(succession.directed)), queries >> CHANNEL_BITS
    starts = np.searchsorted(nodes, np.arange(nodes[-1] + 2))
    for pair in range(len(histories.pairs)):
        ends, count = nodes_of_pair(histories.pairs[pair]), 0
        for end in range(2):
            if ends[end] > nodes[-1]:
                break
            for i in range(starts[ends[end]], starts[ends[end] + 1]):
                count = count or load_pair(histories, pair, shares, state)
                tie = answer_to(queries[i], ends[1 - end], succession.directed)
                score = guess(state, count, succession.guesses, channel_of(tie))
                offer(scores, ties, offsets[i], offsets[i + 1] - offsets[i], score, tie)
    return scores, ties


@kernel
def best_for_layers(
    histories: Histories, shares: Floats, succession: Succession, layers: Ints, offsets: Ints
) -> tuple[Floats, Ints]:
    """The same for whole layers."""
    scores, ties = np.zeros(offsets[-1]), np.full(offsets[-1], VACANT)
    state, guesses = new_state(len(succession.directed)), np.zeros(len(succession.guesses))
    for pair in range(len(histories.pairs)):
        guess_all(state, load_pair(histories, pair, shares, state), succession.guesses, guesses)
        for i, layer in enumerate(layers):
            for channel in range(2 * layer, 2 * layer + 2):
                tie = histories.pairs[pair] << CHANNEL_BITS | channel
                offer(scores, ties, offsets[i], offsets[i + 1] - offsets[i], guesses[channel], tie)
    return scores, ties


@kernel
def busiest(table: NodeTable, group: int, side: int, count: int) -> Ints:
    """The nodes with the highest rates on one side, in no order."""
    rates, nodes = np.zeros(count), np.full(count, VACANT)
    for slot in range(table.starts[group], table.starts[group + 1]):
        offer(rates, nodes, 0, count, table.rates[slot, side, SCALES], table.nodes[slot])
    return np.asarray(nodes[nodes != VACANT])


@borrowing_helper
def _walk(table: NodeTable, slot: int, walks: Floats, reached: Ints) -> int:
    """Take two steps between close partners. Returns how many slots are ``reached``.

    ``walks`` is by slot, and gets how much each is reached. The caller must set it back to 0.
    """
    count, partners = 0, table.partners
    for i in range(partners.shape[1]):
        middle = partners[slot, i]
        if middle == VACANT:
            break
        size = table.rates[middle, OUT, SCALES] + table.rates[middle, IN, SCALES]
        step = np.float64(table.closeness[slot, i]) / size
        for j in range(partners.shape[1]):
            end = partners[middle, j]
            if end == VACANT:
                break
            if end != slot:
                reached[count] = end
                count += walks[end] == 0
                walks[end] += step * table.closeness[middle, j]
    for i in range(partners.shape[1]):  # A close partner is no stranger.
        if partners[slot, i] != VACANT:
            walks[partners[slot, i]] = 0
    return count


@kernel
def _nearest(
    table: NodeTable, slots: tuple[int, int], count: int, walks: Floats, reached: Ints
) -> tuple[Floats, Ints]:
    """A heap of the heaviest walks from a range of slots, each as ``start << NODE_BITS | end``."""
    scores, found = np.zeros(count), np.full(count, VACANT)
    for slot in range(max(slots[0], 0), slots[1]):
        start = np.int64(table.nodes[slot]) << NODE_BITS
        for i in range(_walk(table, slot, walks, reached)):
            end = reached[i]
            offer(scores, found, 0, count, walks[end], start | table.nodes[end])
            walks[end] = 0
    return scores, found


@kernel
def closest_strangers(table: NodeTable, group: int, count: int) -> Ints:
    """The pairs with most in shared neighbours, closest first. One may come both ways."""
    room = np.zeros(len(table.nodes)), np.zeros(table.partners.shape[1] ** 2 + 1, np.int64)
    scores, found = _nearest(table, (table.starts[group], table.starts[group + 1]), count, *room)
    return best_first(scores, found)


@kernel
def strangers(
    queries: Ints, table: NodeTable, overall: NodeTable, directed: Bools
) -> tuple[Ints, Ints]:
    """Queries in the table's layers, each repeated for its ties. A tie may come twice."""
    found: Array = np.empty((2, len(queries) * STRANGERS), np.int64)
    count, walks = 0, np.zeros(max(len(table.nodes), len(overall.nodes)))
    reached = np.zeros(table.partners.shape[1] ** 2 + 1, np.int64)
    everywhere = [busiest(overall, 0, side, BUSIEST_OVERALL) for side in range(2)]
    channels = channel_of(queries)
    counts = np.bincount(channels)
    for channel in range(len(counts)):
        if counts[channel] == 0:
            continue
        layer, other_side = layer_of(channel), 1 - (channel & 1)
        in_layer = busiest(table, layer, other_side, BUSIEST_IN_LAYER)
        for query in queries[channels == channel]:
            node = query >> CHANNEL_BITS
            own, anywhere = slot_in(table, layer, node), slot_in(overall, 0, node)
            near = _nearest(table, (own, own + 1), NEAREST_IN_LAYER, walks, reached)[1]
            around = _nearest(overall, (anywhere, anywhere + 1), NEAREST_OVERALL, walks, reached)[1]
            for partners in (in_layer, everywhere[other_side], near, around):
                for each in partners:
                    partner = nodes_of_pair(each)[0]
                    if each != VACANT and partner != node:
                        found[0, count], found[1, count] = (
                            query,
                            answer_to(query, partner, directed),
                        )
                        count += 1
    return found[0, :count].copy(), found[1, :count].copy()
