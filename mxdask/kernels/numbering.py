"""Numbering labels through fingerprints of two words, which a table finds faster than text.

A text of up to 15 bytes is its own fingerprint, with its length. A longer one is hashed to 127
bits, so among a billion labels two share a fingerprint with a chance of about 10⁻²⁰.
"""

from typing import Any

import numpy as np

from mxdask.arrays import Array, Ints
from mxdask.kernels.instructions import prefetch, word_at
from mxdask.kernels.jit import borrowing_kernel, inlined_kernel, kernel, signed, unsigned
from mxdask.kernels.random import GOLDEN

_ODD = np.uint64(GOLDEN % (1 << 64))
_OTHER_ODD = np.uint64(0xD6E8FEB86659FD93)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_HASHED = np.uint64(1 << 63)
_EACH_BYTE = np.uint64(0x0101010101010101)
_BATCH = 256


@inlined_kernel
def _mixed(word: Any, odd: Any) -> Any:
    word = (word ^ word >> unsigned(32)) * odd
    word = (word ^ word >> unsigned(29)) * odd
    return word ^ word >> unsigned(32)


@borrowing_kernel
def _word(data: Array, start: int, size: int) -> Any:
    """Up to eight bytes from ``start`` on, the first lowest."""
    if start + 8 <= len(data):
        return word_at(data, start) & _FIRST_BYTES[unsigned(max(min(size, 8), 0))]
    word = unsigned(0)
    for byte in range(size):
        word |= unsigned(data[start + byte]) << unsigned(8 * byte)
    return word


@kernel
def fingerprint_texts(data: Array, offsets: Ints, prints: Array) -> None:
    for i in range(len(prints)):
        start, stop = signed(offsets[i]), signed(offsets[i + 1])
        size = stop - start
        if size < 16:
            one = _word(data, start, size)
            two = _word(data, start + 8, size - 8) | unsigned(size) << unsigned(56)
        else:
            one = two = unsigned(size) * _ODD
            for at in range(start, stop, 8):
                word = word_at(data, min(at, stop - 8))
                one, two = _mixed(one ^ word, _ODD), _mixed(two + word, _OTHER_ODD)
            two |= _HASHED
        prints[i, 0], prints[i, 1] = one, two


@kernel
def any_blank_or_like(data: Array, offsets: Ints, name: Array) -> bool:
    """Whether a text is empty, starts with a space, or starts and is as long as ``name``."""
    found, start_of_name = False, _word(name, signed(0), len(name))
    for i in range(len(offsets) - 1):
        size = offsets[i + 1] - offsets[i]
        word = _word(data, signed(offsets[i]), size)
        found |= (word & unsigned(0xFF) <= ord(" ")) | (
            (word == start_of_name) & (size == len(name))
        )
    return found


@kernel
def leading_words(data: Array, offsets: Ints, skipped: int, words: Array) -> None:
    """Each text's eight bytes after the skipped ones."""
    for i in range(len(words)):
        words[i] = _word(data, offsets[i] + skipped, offsets[i + 1] - offsets[i] - skipped)


@kernel
def number(prints: Array, slots: Ints, known: Array, count: int, codes: Ints, firsts: Ints) -> int:
    """Give each fingerprint its place in ``known[:count]``, and add the new ones, which must fit.

    ``slots``, a power of two in length, holds places or -1. The rows that were new go to
    ``firsts``; if it is empty, they get -1 and nothing is added. Returns the new count.
    """
    last, before = unsigned(len(slots) - 1), count
    homes = np.empty(_BATCH, np.uint64)
    missed = np.empty(_BATCH + 1, np.int64)
    for start in range(0, len(prints), _BATCH):
        batch, out = prints[start : start + _BATCH], codes[start : start + _BATCH]
        # Most are in their home slot. These loops have no branch, so their cache misses overlap.
        for i in range(len(batch)):
            homes[i] = _mixed(batch[i, 0] + batch[i, 1] * _OTHER_ODD, _ODD) & last
        for i in range(len(batch)):
            out[i] = slots[homes[i]]
        misses = 0
        for i in range(len(batch)):
            place = unsigned(max(out[i], 0))
            differs = known[place, 0] ^ batch[i, 0] | known[place, 1] ^ batch[i, 1]
            missed[unsigned(misses)] = i
            misses += (differs != 0) | (out[i] < 0)
        for i in missed[:misses]:
            prefetch(known, 2 * max(slots[homes[i] + unsigned(1) & last], 0))
        for i in missed[:misses]:
            one, two, slot = batch[i, 0], batch[i, 1], homes[i]
            while slots[slot] >= 0:
                place = unsigned(slots[slot])
                if known[place, 0] == one and known[place, 1] == two:
                    break
                slot = slot + unsigned(1) & last
            if slots[slot] < 0 and len(firsts):
                slots[slot], known[count, 0], known[count, 1] = count, one, two
                firsts[count - before] = start + i
                count += 1
            out[i] = slots[slot]
    return count


@kernel
def read_digits(data: Array, offsets: Ints, numbers: Ints) -> bool:
    """Fill in the numbers, if every text is 1 to 8 digits without a leading zero."""
    faults = unsigned(0)
    for i in range(len(numbers)):
        size = offsets[i + 1] - offsets[i]
        word = _word(data, signed(offsets[i]), size)
        faults |= unsigned((size < 1) | (size > 8) | ((size > 1) & (word & unsigned(0xFF) == 48)))
        # All eight bytes at once: pad with zeros in front, and then join pairs, fours and eights.
        word = (word ^ _EACH_BYTE * unsigned(48)) << unsigned(64 - 8 * size & 63)
        faults |= (word | word + _EACH_BYTE * unsigned(6)) & _EACH_BYTE * unsigned(0xF0)
        word = word * unsigned(10) + (word >> unsigned(8)) & unsigned(0x00FF00FF00FF00FF)
        word = word * unsigned(100) + (word >> unsigned(16)) & unsigned(0x0000FFFF0000FFFF)
        numbers[i] = word * unsigned(10_000) + (word >> unsigned(32)) & unsigned(0xFFFFFFFF)
    return not faults


@kernel
def number_in_range(values: Ints, least: int, places: Ints, codes: Ints, new: Ints) -> int:
    """Number integers as they come, through ``places[value - least]``, which start at -1.

    The distinct ones go to ``new``, which has room for one more. Returns their count.
    """
    count = 0
    for i in range(len(values)):
        slot = unsigned(values[i] - least)
        is_new = places[slot] < 0
        codes[i] = places[slot] = max(places[slot], (count + 1) * is_new - 1)
        new[unsigned(count)] = values[i]
        count += is_new
    return count
