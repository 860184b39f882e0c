"""Counting pair states with bitsets: one row of bits a run, one bit a pair of nodes."""

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.jit import kernel, keys_at, popcount, unsigned


@kernel
def pair_number(key: int, ordered: int) -> int:
    """The place of a pair of nodes among all pairs, in key order."""
    higher = key >> 32
    return (higher * (higher - 1) + (key & 0xFFFFFFFF)) >> (1 - ordered)


@kernel
def empty_bitsets(runs: int, pairs: int) -> Ints:
    """Rows of zeros, and one more of ones: run -1 holds every pair."""
    words = (pairs + 2047) // 2048 * 32  # Whole turns of the vectorised loops.
    bits = np.zeros((runs + 1, words), np.int64)
    for word in range(words):
        bits[runs, word] = -1
    return bits


@kernel
def set_bits_by_number(
    bits: Ints, addresses: Ints, starts: Ints, stops: Ints, first_pair: int, ordered: int
) -> None:
    """Give each edge the bit of its pair number, for layers that hold many of all pairs."""
    # Bytes take a plain store each, where bits would each wait for the one before.
    flags = np.zeros(bits.shape[1] * 64, np.uint8)
    eights = flags.view(np.int64)
    for run in range(len(addresses)):
        keys = keys_at(addresses[run], stops[run])[starts[run] :]
        for i in range(len(keys)):
            flags[unsigned(pair_number(keys[i], ordered) - first_pair)] = 1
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


@kernel
def _select_state(bits: Ints, members: Ints, state: int, selected: Ints) -> None:
    """The pairs that are in exactly those member runs whose bit is set in ``state``."""
    for word in range(len(selected)):
        selected[word] = -1
    for member in range(len(members)):
        row = bits[members[member]]
        flip = (state >> member & 1) - 1
        for word in range(len(selected)):
            selected[word] &= row[word] ^ flip


@kernel
def count_with_bitsets(bits: Ints, sources: Ints, targets: Ints, counts: Ints) -> None:
    """Add one step's counts, three target states against two sources at a time."""
    states = counts.shape[1] - 1
    total = len(targets) * states
    columns = len(sources) + 1
    selected = np.empty((3, bits.shape[1]), np.int64)
    found = np.empty((3, columns + 1), np.int64)
    for first in range(0, total, 3):
        batch = min(3, total - first)
        for i in range(batch):
            target, state = divmod(first + i, states)
            _select_state(bits, targets[target], state + 1, selected[i])
        for column in range(0, columns, 2):
            left = unsigned(sources[column] if column < len(sources) else len(bits) - 1)
            right = unsigned(sources[column + 1] if column + 1 < len(sources) else len(bits) - 1)
            left0 = left1 = left2 = right0 = right1 = right2 = 0
            for word in range(bits.shape[1]):
                left0 += popcount(bits[left, word] & selected[0, word])
                left1 += popcount(bits[left, word] & selected[1, word])
                left2 += popcount(bits[left, word] & selected[2, word])
                right0 += popcount(bits[right, word] & selected[0, word])
                right1 += popcount(bits[right, word] & selected[1, word])
                right2 += popcount(bits[right, word] & selected[2, word])
            found[0, column], found[0, column + 1] = left0, right0
            found[1, column], found[1, column + 1] = left1, right1
            found[2, column], found[2, column + 1] = left2, right2
        for i in range(batch):
            target, state = divmod(first + i, states)
            row = counts[target, state + 1]
            for column in range(columns):
                row[column] += found[i, column]
