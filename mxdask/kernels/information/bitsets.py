"""Counting pair states with bitsets: each run has one, with a bit for each pair of nodes."""

from typing import TypeAlias

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.compiler.intrinsics import prefetch
from mxdask.kernels.compiler.jit import borrowing_kernel, kernel, signed, unsigned
from mxdask.kernels.compiler.simd import (
    Vector,
    aligned_zeros,
    as_vectors,
    lane_sum,
    popcounts,
)
from mxdask.kernels.compiler.views import RunViews, keys_of

_WORDS = (0,) * 8  # The lanes of a vector.
_Three: TypeAlias = tuple[Vector, Vector, Vector]


@kernel
def pair_number(key: int, ordered: int) -> int:
    """The place of a pair of nodes among all pairs, in key order."""
    higher = key >> 32 & 0x7FFFFFFF  # The masks allow SIMD's 32-bit multiplication.
    return (higher * (higher - 1 & 0xFFFFFFFF) + (key & 0xFFFFFFFF)) >> (1 - ordered)


@kernel
def _zeroed(count: int, words: int) -> Ints:
    return aligned_zeros(count * words, np.int64).reshape(count, words)


@kernel
def empty_bitsets(runs: int, pairs: int) -> Ints:
    """One for each run, and a last one that holds every pair."""
    words = (pairs + 511) // 512 * len(_WORDS)
    bitsets = _zeroed(runs + 1, words)
    for word in range(words):
        bitsets[runs, word] = -1
    return bitsets


@kernel
def set_bits_by_number(
    bitsets: Ints,
    views: RunViews,
    first: int,
    starts: Ints,
    stops: Ints,
    first_pair: int,
    ordered: int,
) -> None:
    """Give each edge the bit of its pair number, for layers that hold many of all pairs.

    The runs are counted from ``first``.
    """
    # A byte for each pair at first: storing one needs no read, unlike setting a bit.
    flags = np.zeros(bitsets.shape[1] * 64, np.uint8)
    eights, places = flags.view(np.int64), np.empty(len(flags) + 8, np.uint32)
    for run in range(len(starts)):
        keys = keys_of(views, first + run)[starts[run] : stops[run]]
        following = min(run + 1, len(starts) - 1)
        coming = keys_of(views, first + following)[starts[following] : stops[following]]
        for i in range(len(keys)):
            places[i] = pair_number(keys[i], ordered) - first_pair
        for i in range(8):
            places[len(keys) + i] = places[0]
        for line in range(0, len(keys), 8):
            prefetch(coming, line)  # The next run's keys.
            for i in range(8):
                flags[places[unsigned(line + i)]] = 1
        # Any order of the bits will do, so eight words of flags are simply interleaved.
        bitset = bitsets[run]
        for shift in range(8):
            part = eights[shift * len(bitset) :]
            for word in range(len(bitset)):
                bitset[word] |= part[word] << shift
                part[word] = 0


@kernel
def set_bits_by_id(bitsets: Ints, pair_ids: Ints, offsets: Ints) -> None:
    """Give each edge the bit of an id that only pairs with an edge have."""
    for run in range(len(offsets) - 1):
        bitset = bitsets[run]
        ids = pair_ids[offsets[run] : offsets[run + 1]]
        for i in range(len(ids)):
            bitset[unsigned(ids[i] >> 6)] |= 1 << (ids[i] & 63)


@borrowing_kernel
def _select_state(bitsets: Ints, members: Ints, state: int, selected: Ints) -> None:
    """The pairs that are in exactly those member runs whose bit is set in ``state``."""
    out = as_vectors(selected, _WORDS)
    for member in range(len(members)):
        bitset, flip = as_vectors(bitsets[members[member]], _WORDS), (state >> member & 1) - 1
        for i in range(len(selected) // len(_WORDS)):
            out[i] = (bitset[i] ^ flip) & out[i] if member else bitset[i] ^ flip


@borrowing_kernel
def _plus_shared(sums: _Three, source: Vector, states: _Three) -> _Three:
    return (
        sums[0] + popcounts(source & states[0]),
        sums[1] + popcounts(source & states[1]),
        sums[2] + popcounts(source & states[2]),
    )


@borrowing_kernel
def _count_shared(bitsets: Ints, runs: Ints, selected: Ints, found: Ints) -> None:
    """``found[state, column]`` for three states, four runs at a time: all stay in registers."""
    vectors, states = as_vectors(bitsets, _WORDS), as_vectors(selected, _WORDS)
    length, zero = bitsets.shape[1] // len(_WORDS), states[0] & 0
    for column in range(0, len(runs), 4):
        a = b = c = d = zero, zero, zero
        for i in range(length):
            three = states[i], states[length + i], states[2 * length + i]
            a = _plus_shared(a, vectors[runs[column] * length + i], three)
            b = _plus_shared(b, vectors[runs[column + 1] * length + i], three)
            c = _plus_shared(c, vectors[runs[column + 2] * length + i], three)
            d = _plus_shared(d, vectors[runs[column + 3] * length + i], three)
        for i, sums in enumerate((a, b, c, d)):
            for state in range(3):
                found[state, column + i] = lane_sum(sums[state])


@kernel
def count_with_bitsets(bitsets: Ints, sources: Ints, targets: Ints, counts: Ints) -> None:
    """Add the counts of some steps."""
    steps, target_count, states = counts.shape[0], counts.shape[1], counts.shape[2] - 1
    total = target_count * states
    runs = np.full(sources.shape[1] // 4 * 4 + 4, len(bitsets) - 1)
    selected, found = _zeroed(signed(3), bitsets.shape[1]), np.empty((3, len(runs)), np.int64)
    for step in range(steps):
        for column in range(sources.shape[1]):
            runs[column] = sources[step, column]
        for first in range(0, total, 3):
            batch = min(3, total - first)
            for i in range(batch):
                target, state = divmod(first + i, states)
                _select_state(bitsets, targets[step, target], state + 1, selected[i])
            _count_shared(bitsets, runs, selected, found)
            for i in range(batch):
                target, state = divmod(first + i, states)
                for column in range(counts.shape[3]):
                    counts[step, target, state + 1, column] += found[i, column]
