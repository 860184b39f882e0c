"""Sorting and merging runs. A run is the sorted keys of one layer in one snapshot."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.kernels.compiler.jit import kernel, unsigned
from mxdask.kernels.edges.keys import first_at_least
from mxdask.kernels.ingest.routing import add_counts

# Shorter runs are sorted as they are filled; longer ones are left to NumPy's vectorised sort.
_SHORT_RUN = 48


class UnsortedEdges(NamedTuple):
    """Edges in any order."""

    runs: Ints
    keys: Ints
    weights: Floats  # Empty if all are 1, in this batch and the others.

    @classmethod
    def of(cls, runs: Ints, keys: Ints, weights: Floats | None) -> "UnsortedEdges":
        return cls(runs, keys, np.empty(0) if weights is None else weights)


@kernel
def seek(keys: Ints, starts: Ints, stops: Ints, bound: int) -> Ints:
    """For each run, the position of its first key that is at least ``bound``."""
    positions = np.empty(len(starts), np.int64)
    for run in range(len(starts)):
        start, stop = starts[run], stops[run]
        is_past = start < stop and keys[start] >= bound  # As with a search for the self-loops.
        positions[run] = start if is_past else first_at_least(keys, start, stop, bound)
    return positions


@kernel
def held_by(keys: Ints, run: Ints) -> Bools:
    """Whether each key is in the run. The keys may be a few sorted runs end to end."""
    found, i, j = np.zeros(len(keys), np.bool_), 0, 0
    while i < len(keys) and len(run):
        key, other = keys[unsigned(i)], run[unsigned(j)]
        found[unsigned(i)] = key == other
        moves_on = (key <= other) | (j + 1 == len(run))
        i, j = i + moves_on, j + 1 - moves_on
        if i < len(keys) and keys[unsigned(i)] < key:
            j = 0
    return found


@kernel
def copy_runs(values: Array, starts: Ints, stops: Ints, out: Array, places: Ints) -> None:
    for run in range(len(starts)):
        source, target = values[starts[run] : stops[run]], out[places[run] :]
        for i in range(len(source)):
            target[i] = source[i]


@kernel
def _group(
    batch: UnsortedEdges,
    offsets: Ints,
    cursors: Ints,
    out_keys: Ints,
    out_weights: Floats,
    unsorted: Bools,
) -> None:
    """Move edges to their runs' cursors, and flag the runs that are left out of order."""
    runs, keys, weights = batch
    weighted = len(weights) > 0
    for i in range(len(keys)):
        run = unsigned(runs[i])
        start, place = offsets[run], cursors[run]
        cursors[run] += 1
        if offsets[run + 1] - start <= _SHORT_RUN:
            while place > start and out_keys[place - 1] > keys[i]:
                out_keys[place] = out_keys[place - 1]
                if weighted:
                    out_weights[place] = out_weights[place - 1]
                place -= 1
        elif place > start:
            unsorted[run] |= out_keys[unsigned(place - 1)] > keys[i]
        out_keys[unsigned(place)] = keys[i]
        if weighted:
            out_weights[place] = weights[i]


@kernel
def _add_repeats(
    keys: Ints, weights: Floats, weighted: bool, offsets: Ints, directed: Bools
) -> int:
    """Merge equal edges in place, and count the pairs of nodes that were listed both ways.

    Weights that are not given are filled in only once there is a repeat.
    """
    kept = both_ways = start = 0
    for run in range(len(directed)):
        mask = -1 if directed[run] else -2
        previous, total = -2, 0.0
        for i in range(start, offsets[run + 1]):
            key = keys[unsigned(i)]
            both_ways += key ^ previous == 1
            is_new = (key ^ previous) & mask != 0
            if kept == i and not weighted and not is_new:
                weights[:kept], total = 1, 1
            kept += is_new
            keys[unsigned(kept - 1)], previous = key & mask, key
            if weighted or kept <= i:
                total = (0.0 if is_new else total) + (weights[unsigned(i)] if weighted else 1.0)
                weights[unsigned(kept - 1)] = total
        start = offsets[run + 1]
        offsets[run + 1] = kept
    return both_ways


def _sort_with_order(keys: Ints) -> Ints:
    """Sort in place, and say where each key was: one plain sort, if that fits into the key."""
    used, place_bits = int(np.bitwise_or.reduce(keys)), len(keys).bit_length()
    low_bits = (used & 0xFFFFFFFF).bit_length()
    if (used >> 32).bit_length() + low_bits + place_bits > 63:
        order = keys.argsort()
        keys.sort()
        return order
    order = np.empty_like(keys)
    _pack(keys, low_bits, place_bits)
    keys.sort()
    _unpack(keys, low_bits, place_bits, order)
    return order


@kernel
def _pack(keys: Ints, low_bits: int, place_bits: int) -> None:
    for i in range(len(keys)):
        keys[i] = (keys[i] >> 32 << low_bits | keys[i] & 0xFFFFFFFF) << place_bits | i


@kernel
def _unpack(keys: Ints, low_bits: int, place_bits: int, order: Ints) -> None:
    for i in range(len(keys)):
        key, order[i] = keys[i] >> place_bits, keys[i] & (1 << place_bits) - 1
        keys[i] = key >> low_bits << 32 | key & (1 << low_bits) - 1


def sort_runs(
    batches: Sequence[UnsortedEdges], directed: Bools
) -> tuple[Ints, Floats | None, Ints, int]:
    """Sort edges by run and key, adding the weights of repeats.

    ``directed`` has one entry a run; the other runs drop their direction bit. Returns the keys,
    the weights (None if all are 1), the runs' offsets, and the pairs listed both ways.
    """
    batches = [batch._replace(runs=batch.runs.astype(np.int32, copy=False)) for batch in batches]
    offsets, weighted = np.zeros(len(directed) + 1, np.int64), any(len(b.weights) for b in batches)
    for batch in batches:
        add_counts(batch.runs, offsets[1:])
    count = np.cumsum(offsets, out=offsets)[-1]
    out_keys, out_weights = np.empty(count, np.int64), np.empty(count)
    cursors, unsorted = offsets.copy(), np.zeros(len(directed), bool)
    for batch in batches:
        _group(batch, offsets, cursors, out_keys, out_weights, unsorted)
    for run in np.flatnonzero(unsorted):
        span = slice(offsets[run], offsets[run + 1])
        if weighted:
            out_weights[span] = out_weights[span].take(_sort_with_order(out_keys[span]))
        else:
            out_keys[span].sort()
    both_ways = _add_repeats(out_keys, out_weights, weighted, offsets, directed)
    kept = offsets[-1]
    for column in (out_keys, out_weights):  # Gives back the memory of the repeats.
        column.resize(kept, refcheck=False)
    is_plain = (out_weights == 1).all() if weighted else kept == count
    return out_keys, None if is_plain else out_weights, offsets, both_ways


def merge_runs(
    keys: Ints, weights: Floats, offsets: Ints, cells: Ints
) -> tuple[Ints, Floats, Ints, Ints]:
    """Make one run of the neighbouring runs that have the same cell. All arguments are used up.

    Returns the keys, the weights, the new runs' offsets and their cells.
    """
    spare = np.empty_like(keys), np.empty_like(weights)
    while (cells[1:] == cells[:-1]).any():
        count = _merge_pairs(keys, weights, offsets, cells, *spare)
        (keys, weights), spare = spare, (keys, weights)
        offsets, cells = offsets[: count + 1], cells[:count]
    for column in (keys, weights):  # Gives back the memory of the repeats.
        column.resize(offsets[-1], refcheck=False)
    return keys, weights, offsets, cells


@kernel
def _merge_pairs(
    keys: Ints, weights: Floats, offsets: Ints, cells: Ints, out_keys: Ints, out_weights: Floats
) -> int:
    """One round. Rewrites the offsets and the cells, and returns how many runs are left."""
    run = count = 0
    stop = filled = unsigned(0)
    while run < len(cells):
        is_pair = run + 1 < len(cells) and cells[run + 1] == cells[run]
        left, middle, stop = stop, unsigned(offsets[run + 1]), unsigned(offsets[run + 1 + is_pair])
        right = middle
        while left < middle and right < stop:
            a, b = keys[left], keys[right]
            takes_left, takes_right = unsigned(a <= b), unsigned(b <= a)
            out_keys[filled] = min(a, b)
            # Products, as a branch would be mispredicted half the time.
            out_weights[filled] = weights[left] * takes_left + weights[right] * takes_right
            left, right, filled = left + takes_left, right + takes_right, filled + unsigned(1)
        for first, last in ((left, middle), (right, stop)):
            for rest in range(first, last):
                out_keys[filled], out_weights[filled] = keys[rest], weights[rest]
                filled += unsigned(1)
        cells[count], offsets[count + 1] = cells[run], filled
        run, count = run + 1 + is_pair, count + 1
    return count
