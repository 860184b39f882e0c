"""Numbering a column of labels, in Arrow's buffers.

Labels are numbered through fingerprints of 96 bits, which a hash table finds faster than text. An
integer or a text of up to 11 bytes has its own. A longer text is hashed to 95 bits, so among a
billion labels two share one with a chance of about 10⁻¹¹.
"""

from typing import Any

import numpy as np

from mxdask.arrays import Array, Ints
from mxdask.kernels.compiler.intrinsics import prefetch, word_at
from mxdask.kernels.compiler.jit import borrowing_kernel, kernel, signed, unsigned
from mxdask.kernels.hash_table import fill_slot, find_slot, home_slot, number_in
from mxdask.kernels.random import GOLDEN

_ODD = np.uint64(GOLDEN % (1 << 64))
_OTHER_ODD = np.uint64(0xD6E8FEB86659FD93)
# For a text of each size, what to keep of its first and its second word.
_MASKS = np.array(
    [[(1 << 8 * size) - 1 >> at & (1 << 64) - 1 for at in (0, 64)] for size in range(12)], np.uint64
)
_HASHED = np.uint64(1 << 63)
_LOWER = np.uint64(0xFFFFFFFF)
_AHEAD = 64


@borrowing_kernel
def _mixed(word: Any, odd: Any) -> Any:
    word = (word ^ word >> unsigned(32)) * odd
    word = (word ^ word >> unsigned(29)) * odd
    return word ^ word >> unsigned(32)


@borrowing_kernel
def _words(data: Array, start: int, size: int) -> tuple[Any, Any]:
    """Up to 11 bytes from ``start`` on, the first lowest."""
    if start + 16 <= len(data):
        first, second = word_at(data, start), word_at(data, start + 8)
        return first & _MASKS[unsigned(size), 0], second & _MASKS[unsigned(size), 1]
    first = second = unsigned(0)
    for byte in range(size):
        shifted = unsigned(data[start + byte]) << unsigned(8 * (byte & 7))
        first, second = (first | shifted, second) if byte < 8 else (first, second | shifted)
    return first, second


@kernel
def fingerprint_texts(data: Array, offsets: Ints, prints: Array) -> None:
    for i in range(len(prints)):
        start, stop = signed(offsets[unsigned(i)]), signed(offsets[unsigned(i + 1)])
        size = stop - start
        if size < 12:
            one, two = _words(data, start, size)
            two = two << unsigned(32) | unsigned(size) << unsigned(56)
            one = _mixed(one + two * _OTHER_ODD, _ODD)
        else:
            one = two = unsigned(size) * _ODD
            for at in range(start, stop, 8):
                word = word_at(data, min(at, stop - 8))
                one, two = _mixed(one ^ word, _ODD), _mixed(two + word, _OTHER_ODD)
            two = two & ~_LOWER | _HASHED
        prints[i, 0], prints[i, 1] = one, two


@kernel
def fingerprint_integers(values: Ints, prints: Array) -> None:
    for i in range(len(prints)):
        prints[i, 0], prints[i, 1] = _mixed(unsigned(values[i]), _ODD), 0


@kernel
def number(prints: Array, table: Array, count: int, codes: Ints, firsts: Ints) -> int:
    """Give each fingerprint its number in a table that holds ``count``, and add the new ones.

    The rows that were new go to ``firsts``; if it is empty, they get -1 and nothing is added.
    Returns the new count, which must leave a slot free.
    """
    before, last = count, len(prints) - 1
    for i in range(len(prints)):
        ahead = signed(home_slot(table, prints[unsigned(min(i + _AHEAD, last)), 0]))
        prefetch(table, 2 * ahead)
        prefetch(table, 2 * (ahead + 2))  # A search may run on into the next cache line.
        one, two = prints[i, 0], prints[i, 1]
        slot = find_slot(table, home_slot(table, one), one, two, signed(0))
        code = number_in(table, slot, signed(0))
        if code < 0 and len(firsts):
            fill_slot(table, slot, one, two, count)
            firsts[unsigned(count - before)], code, count = i, count, count + 1
        codes[i] = code
    return count


@kernel
def move_slots(table: Array, larger: Array) -> None:
    for i in range(len(table)):
        one, two = table[i, 0], table[i, 1]
        if two:
            slot = find_slot(larger, home_slot(larger, one), one, two, signed(0))
            larger[slot, 0], larger[slot, 1] = one, two
