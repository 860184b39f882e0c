"""Counting pair states for a few sparse layers among few nodes, as in a long series.

Each pair of nodes has a word, with a byte for each source and one for all pairs. So one addition
counts a target's edge for every source, with no branch and no hashing.
"""

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.compiler.jit import borrowing_helper, kernel, unsigned
from mxdask.kernels.compiler.views import RunViews, keys_of
from mxdask.kernels.information.bitsets import pair_number

_MOST_SOURCES, _MOST_MEMBERS, _MOST_PAIRS = 7, 4, 1 << 16
_FULL_BYTE = 255


@kernel
def lanes_pay(pairs: int, offsets: Ints, sources: Ints, targets: Ints) -> bool:
    """Whether the words are few and well used, and the runs too sparse for bitsets."""
    runs, edges = len(offsets) - 1, offsets[-1]
    fits = sources.shape[1] <= _MOST_SOURCES and targets.shape[2] <= _MOST_MEMBERS
    return bool(fits and pairs <= min(_MOST_PAIRS, 4 * edges) and pairs * runs > 64 * edges)


@kernel
def pair_numbers(
    views: RunViews, first: int, starts: Ints, offsets: Ints, first_pair: int, ordered: int
) -> Ints:
    """Of a tile's edges, from 0. The runs are counted from ``first``."""
    numbers = np.empty(offsets[-1], np.int64)
    for run in range(len(starts)):
        keys = keys_of(views, first + run)[starts[run] :]
        own = numbers[offsets[run] : offsets[run + 1]]
        for i in range(len(own)):
            own[i] = pair_number(keys[i], ordered) - first_pair
    return numbers


@kernel
def count_in_lanes(
    pair_ids: Ints, pairs: int, offsets: Ints, sources: Ints, targets: Ints, counts: Ints
) -> None:
    """Add the counts of some steps."""
    words, states = np.zeros(pairs, np.int64), np.zeros(pairs * (targets.shape[2] > 1), np.uint8)
    sums = np.zeros(counts.shape[2], np.int64)
    for step in range(len(counts)):
        for source in range(sources.shape[1]):
            _toggle(words, pair_ids, offsets, sources[step, source], 1 << 8 * source)
        for target in range(targets.shape[1]):
            for member in range(1, targets.shape[2]):
                _toggle(states, pair_ids, offsets, targets[step, target, member], 1 << member)
            for member in range(targets.shape[2]):
                run = targets[step, target, member]
                for start in range(offsets[run], offsets[run + 1], _FULL_BYTE):
                    some = pair_ids[start : min(start + _FULL_BYTE, offsets[run + 1])]
                    _add_edges(some, member == 0, words, states, sums, counts[step, target])
        for source in range(sources.shape[1]):
            _toggle(words, pair_ids, offsets, sources[step, source], 1 << 8 * source)


@borrowing_helper
def _toggle(by_pair: Ints, pair_ids: Ints, offsets: Ints, run: int, bit: int) -> None:
    for edge in range(unsigned(offsets[run]), unsigned(offsets[run + 1])):
        by_pair[unsigned(pair_ids[edge])] ^= bit


@borrowing_helper
def _add_edges(
    pair_ids: Ints, is_first: bool, words: Ints, states: Ints, sums: Ints, table: Ints
) -> None:
    """Some edges of a member. Those that an earlier member had fall in state 0, which is unused."""
    any_pair, total = 1 << 8 * (table.shape[1] - 1), 0
    if len(sums) == 2:  # With one member, the sum can stay in a register.
        for edge in range(len(pair_ids)):
            total += words[unsigned(pair_ids[edge])] + any_pair
        sums[1] = total
    else:
        for edge in range(len(pair_ids)):
            pair = unsigned(pair_ids[edge])
            sums[unsigned(states[pair] | is_first)] += words[pair] + any_pair
            states[pair] = 0
    for state in range(1, len(sums)):
        for source in range(table.shape[1]):
            table[state, source] += sums[state] >> 8 * source & _FULL_BYTE
        sums[state] = 0
