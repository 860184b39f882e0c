"""Counting pair states with bitsets: one row of bits a run, one bit a pair of nodes."""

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
    repeated,
)
from mxdask.kernels.compiler.views import RunViews, keys_of

_WORDS = (0,) * 8  # The lanes of a vector.
_Three: TypeAlias = tuple[Vector, Vector, Vector]


@kernel
def pair_number(key: int, ordered: int) -> int:
    """The place of a pair of nodes among all pairs, in key order."""
    higher = key >> 32 & 0x7FFFFFFF  # The masks let a vector multiply halves of words.
    return (higher * (higher - 1 & 0xFFFFFFFF) + (key & 0xFFFFFFFF)) >> (1 - ordered)


@kernel
def _aligned_rows(rows: int, words: int) -> Ints:
    return aligned_zeros(rows * words, np.int64).reshape(rows, words)


@kernel
def empty_bitsets(runs: int, pairs: int) -> Ints:
    """Rows of zeros, and one more of ones: run -1 holds every pair."""
    words = (pairs + 511) // 512 * len(_WORDS)
    bits = _aligned_rows(runs + 1, words)
    for word in range(words):
        bits[runs, word] = -1
    return bits


@kernel
def set_bits_by_number(
    bits: Ints, views: RunViews, starts: Ints, stops: Ints, first_pair: int, ordered: int
) -> None:
    """Give each edge the bit of its pair number, for layers that hold many of all pairs."""
    # Bytes take a plain store each, where bits would each wait for the one before.
    flags = np.zeros(bits.shape[1] * 64, np.uint8)
    eights, places = flags.view(np.int64), np.empty(len(flags) + 8, np.uint32)
    for run in range(len(starts)):
        keys = keys_of(views, run)[starts[run] : stops[run]]
        following = min(run + 1, len(starts) - 1)
        coming = keys_of(views, following)[starts[following] : stops[following]]
        for i in range(len(keys)):
            places[i] = pair_number(keys[i], ordered) - first_pair
        for i in range(8):
            places[len(keys) + i] = places[0]
        for line in range(0, len(keys), 8):
            prefetch(coming, line)  # Memory delivers the next run while this one is stored.
            for i in range(8):
                flags[places[unsigned(line + i)]] = 1
        # Any order of the bits will do, so eight words of flags are simply interleaved.
        row = bits[run]
        for shift in range(8):
            part = eights[shift * len(row) :]
            for word in range(len(row)):
                row[word] |= part[word] << shift
                part[word] = 0


@kernel
def set_bits_by_id(bits: Ints, pair_ids: Ints, offsets: Ints) -> None:
    """Give each edge the bit of an id that only pairs with an edge have."""
    for run in range(len(offsets) - 1):
        row = bits[run]
        ids = pair_ids[offsets[run] : offsets[run + 1]]
        for i in range(len(ids)):
            row[unsigned(ids[i] >> 6)] |= 1 << (ids[i] & 63)


@borrowing_kernel
def _select_state(bits: Ints, members: Ints, state: int, selected: Ints) -> None:
    """The pairs that are in exactly those member runs whose bit is set in ``state``."""
    out = as_vectors(selected, _WORDS)
    for member in range(len(members)):
        row, flip = as_vectors(bits[members[member]], _WORDS), (state >> member & 1) - 1
        for i in range(len(selected) // len(_WORDS)):
            out[i] = (row[i] ^ flip) & out[i] if member else row[i] ^ flip


@borrowing_kernel
def _plus_shared(sums: _Three, source: Vector, states: _Three) -> _Three:
    return (
        sums[0] + popcounts(source & states[0]),
        sums[1] + popcounts(source & states[1]),
        sums[2] + popcounts(source & states[2]),
    )


@borrowing_kernel
def _count_shared(bits: Ints, runs: Ints, selected: Ints, found: Ints) -> None:
    """``found[state, column]`` for three states, four runs at a time: all stay in registers."""
    rows, states = as_vectors(bits, _WORDS), as_vectors(selected, _WORDS)
    length, zero = bits.shape[1] // len(_WORDS), repeated(0, _WORDS)
    for column in range(0, len(runs), 4):
        a = b = c = d = zero, zero, zero
        for i in range(length):
            three = states[i], states[length + i], states[2 * length + i]
            a = _plus_shared(a, rows[runs[column] * length + i], three)
            b = _plus_shared(b, rows[runs[column + 1] * length + i], three)
            c = _plus_shared(c, rows[runs[column + 2] * length + i], three)
            d = _plus_shared(d, rows[runs[column + 3] * length + i], three)
        for i, sums in enumerate((a, b, c, d)):
            for state in range(3):
                found[state, column + i] = lane_sum(sums[state])


@kernel
def count_with_bitsets(bits: Ints, sources: Ints, targets: Ints, counts: Ints) -> None:
    """Add one step's counts."""
    states = counts.shape[1] - 1
    total = len(targets) * states
    runs = np.full(len(sources) // 4 * 4 + 4, len(bits) - 1)
    for column in range(len(sources)):
        runs[column] = sources[column]
    selected, found = _aligned_rows(signed(3), bits.shape[1]), np.empty((3, len(runs)), np.int64)
    for first in range(0, total, 3):
        batch = min(3, total - first)
        for i in range(batch):
            target, state = divmod(first + i, states)
            _select_state(bits, targets[target], state + 1, selected[i])
        _count_shared(bits, runs, selected, found)
        for i in range(batch):
            target, state = divmod(first + i, states)
            row = counts[target, state + 1]
            for column in range(len(row)):
                row[column] += found[i, column]
