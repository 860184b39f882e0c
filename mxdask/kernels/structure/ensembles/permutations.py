"""The two nulls. Either puts each node of a degree class in a slot, in every lane.

Draw 0 is the feature as given. The value 0 marks the nodes that the feature lacks.
"""

from mxdask.arrays import Ints
from mxdask.kernels.compiler.intrinsics import prefetch
from mxdask.kernels.compiler.jit import borrowing_helper, signed, unsigned
from mxdask.kernels.compiler.simd import Width, as_vectors, transpose
from mxdask.kernels.random import random_below, random_bits
from mxdask.kernels.structure.ensembles.scratch import AHEAD, Scratch, lane_step

_MANY = 4  # More than one node in this many.


@borrowing_helper
def shuffle_lanes(
    given: Ints, kept: Ints, stream: int, draws: Ints, lanes: Width, room: tuple[Ints, Ints, Ints]
) -> None:
    """Give each lane a uniform permutation, but for the places ``kept``, which share one value.

    The room is for swaps, for the lanes one after another, and for the result as [place, lane].
    """
    swaps, by_lane, result = room
    width, step = len(lanes), lane_step(len(given), len(lanes))
    for lane in range(width):
        shuffled = by_lane[lane * step * width :]
        if lane >= len(draws) or draws[lane] == 0:
            for i in range(len(given)):
                shuffled[i] = given[i]
            continue
        own = random_bits(stream, draws[lane])
        for i in range(len(given)):
            swaps[i] = random_below(own, i, i + 1)
        for i in range(len(given)):  # Fisher–Yates, inside out.
            other = swaps[i]
            shuffled[i] = shuffled[other]
            shuffled[other] = given[i]
        if len(kept):
            _put_back(given, kept, shuffled, swaps)
    source, target = as_vectors(by_lane, lanes), as_vectors(result, lanes)
    for first in range(0, len(given), width):
        transpose(source, (first // width, step), target, (first, 1))


@borrowing_helper
def _put_back(given: Ints, kept: Ints, shuffled: Ints, strays: Ints) -> None:
    """Values that landed on a kept place move, in order, to where the kept value strayed."""
    value, count, used = given[kept[0]], unsigned(0), unsigned(0)
    for i in range(len(given)):
        strays[count] = i
        count += unsigned((shuffled[i] == value) & (given[i] != value))
    for place in kept:
        if shuffled[place] != value:
            shuffled[strays[used]], shuffled[place] = shuffled[place], value
            used += unsigned(1)


@borrowing_helper
def shuffle_present(
    nodes: Ints,
    feature: Ints,
    stream: int,
    draws: Ints,
    slots: Ints,
    lanes: Width,
    scratch: Scratch,
) -> tuple[int, int]:
    """Permute the values of the nodes that have one. Returns how many slots are in use, and that
    of the other nodes if they are many, or else -1.

    If those are few, all nodes are shuffled and they are put back. That is uniform too, and nearly
    the same draw for any such feature, so most of the noise cancels in a ratio of thetas.
    """
    count, absences, slot_of, observed = 0, 0, scratch.slot_of, scratch.observed
    for i in range(len(nodes)):
        value = unsigned(feature[nodes[i]])
        if not slot_of[value]:
            count += 1
            slot_of[value] = count
        observed[i], scratch.absent[absences] = signed(slot_of[value]) - 1, i
        absences += not value
    absent = signed(slot_of[0]) - 1 if _MANY * absences > len(nodes) else -1
    shuffled = 0
    for i in range(len(nodes)):
        slot_of[unsigned(feature[nodes[i]])], observed[shuffled] = 0, observed[i]
        shuffled += observed[i] != absent
    kept = scratch.absent[: absences * (absent < 0)]
    room, placed = (scratch.swaps, scratch.values, slots), as_vectors(slots, lanes)
    shuffle_lanes(observed[:shuffled], kept, stream, draws, lanes, room)
    for i in range(len(nodes) - 1 if absent >= 0 else -1, -1, -1):  # Spread out, from the end.
        if feature[nodes[i]]:
            shuffled -= 1
            placed[i] = placed[shuffled]
        else:
            placed[i] = absent
    return count, absent


@borrowing_helper
def take_values(nodes: Ints, slots: Ints, lanes: Width, scratch: Scratch) -> None:
    """Give these nodes slots from ``values``, which holds a permutation of all nodes."""
    values, rows = as_vectors(scratch.values, lanes), as_vectors(slots, lanes)
    width, slot_of = unsigned(len(lanes)), scratch.slot_of
    for i in range(len(nodes)):
        ahead = nodes[unsigned(min(i + AHEAD, len(nodes) - 1))]
        prefetch(scratch.values, signed(ahead) * len(lanes))
        rows[i] = values[nodes[i]]
    if len(nodes) * len(lanes) < len(slot_of):  # The last node with a value lends it its slot.
        for i in range(unsigned(len(nodes))):
            for lane in range(width):
                slot_of[slots[i * width + lane] * width + lane] = i
        for i in range(unsigned(len(nodes))):
            for lane in range(width):
                slots[i * width + lane] = slot_of[slots[i * width + lane] * width + lane]
