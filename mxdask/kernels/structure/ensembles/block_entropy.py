"""Block entropy: ln of the number of graphs with the same edge counts between classes of nodes.

Each edge is first given ln(n · m) for the sizes of its two classes, and those terms add up class by
class. They are exact for an edge that is alone between two classes; other blocks are corrected.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_helper, borrowing_kernel, signed, unsigned
from mxdask.kernels.compiler.simd import Width
from mxdask.kernels.random import random_bits
from mxdask.kernels.structure.ensembles.block_counts import (
    add_corrections,
    group_at,
    take_logarithm,
)
from mxdask.kernels.structure.ensembles.degree_groups import GroupedLayers
from mxdask.kernels.structure.ensembles.permutations import (
    shuffle_lanes,
    shuffle_present,
    take_values,
)
from mxdask.kernels.structure.ensembles.scratch import LOW, Scratch, own_slots, scratch_for


class Pairs(NamedTuple):
    """Which features to score on which layers, and how to permute them."""

    layers: Ints  # By pair.
    features: Ints
    streams: Ints  # If uniform, neighbours with one stream have one feature, and share its draws.
    uniform: bool  # Among all nodes; or else within each degree class, among those it has.


def block_entropies(layers: GroupedLayers, features: Ints, pairs: Pairs, draws: Ints) -> Floats:
    """Entropy in nats by [pair, draw], for ``features[feature, node]``. Draw 0 permutes nothing."""
    scratch = scratch_for(layers, features, pairs.uniform)
    entropies = np.zeros((len(pairs.layers), len(draws)))
    add_entropies(layers, features, pairs, draws, (0,) * len(scratch.above), scratch, entropies)
    return entropies


@borrowing_kernel
def add_entropies(
    layers: GroupedLayers,
    features: Ints,
    pairs: Pairs,
    draws: Ints,
    lanes: Width,
    scratch: Scratch,
    entropies: Floats,
) -> None:
    width = len(lanes)
    for start in range(0, len(draws), width):
        batch = draws[start : start + width]
        for pair in range(len(entropies)):
            layer, feature = pairs.layers[pair], features[pairs.features[pair]]
            stream, totals = pairs.streams[pair], entropies[pair][start : start + width]
            if pairs.uniform and (pair == 0 or stream != pairs.streams[pair - 1]):
                room = scratch.swaps, scratch.slots, scratch.values
                shuffle_lanes(feature, scratch.absent[:0], stream, batch, lanes, room)
            first = layers.layer_classes[layer]
            for own in range(first, layers.layer_classes[layer + 1]):
                low, high = layers.class_offsets[own], layers.class_offsets[own + 1]
                nodes, degrees = layers.nodes[low:high], layers.degrees[low:high]
                slots = scratch.slots[(low - layers.class_offsets[first]) * width :]
                if _are_all_zero(degrees):
                    continue
                if pairs.uniform:
                    take_values(nodes, slots, lanes, scratch)
                else:
                    scratch.slot_counts[own], scratch.absent_slots[own] = shuffle_present(
                        nodes,
                        feature,
                        random_bits(stream, own - first),
                        batch,
                        slots,
                        lanes,
                        scratch,
                    )
                tally = scratch.tally[own_slots(scratch, first, own, width)]
                _tally(degrees, slots, scratch.absent_slots[own], lanes, tally)
                _add_first_terms(tally, scratch.logs, lanes, totals)
            for group in range(layers.layer_groups[layer], layers.layer_groups[layer + 1]):
                ends = layers.ends[layers.group_offsets[group] : layers.group_offsets[group + 1]]
                add_corrections(
                    group_at(layers, first, group, width, scratch), ends, lanes, scratch, totals
                )
            for lane in range(len(totals)):
                take_logarithm(scratch, signed(lane), totals)


@borrowing_helper
def _are_all_zero(degrees: Ints) -> bool:
    for degree in degrees:  # noqa: SIM110 (numba has no generators here)
        if degree:
            return False
    return True


@borrowing_helper
def _tally(degrees: Ints, slots: Ints, absent: int, lanes: Width, tally: Ints) -> None:
    width, unmoved = unsigned(len(lanes)), 0
    for i in range(len(tally)):
        tally[i] = 0
    for i in range(unsigned(len(degrees))):
        one = signed(degrees[i]) << 32 | 1
        if slots[i * width] == absent:
            unmoved += one
            continue
        for lane in range(width):
            tally[slots[i * width + lane] * width + lane] += one
    for lane in range(len(lanes) * (absent >= 0)):
        tally[absent * len(lanes) + lane] = unmoved


@borrowing_helper
def _add_first_terms(tally: Ints, logs: Floats, lanes: Width, totals: Floats) -> None:
    """Add ln(size) for each end of an edge."""
    width = unsigned(len(lanes))
    for slot in range(unsigned(len(tally)) // width):
        for lane in range(unsigned(len(totals))):
            counts = tally[slot * width + lane]
            totals[lane] += (counts >> 32) * logs[unsigned(counts & LOW)]
