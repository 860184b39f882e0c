"""A hash table that numbers fingerprints as they come, by linear probing.

A fingerprint is a word and the upper half of a second. A slot is two words: a fingerprint, with
its number plus 1 in the spare half. Slots with numbers below ``floor`` count as empty, so raising
the floor clears a table at no cost.
"""

from typing import Any

from mxdask.arrays import Array
from mxdask.kernels.compiler.jit import borrowing_kernel, signed, unsigned

_LOWER = 0xFFFFFFFF


@borrowing_kernel
def home_slot(table: Array, mixed: Any) -> int:
    """Where the search for a well-mixed word starts. A larger table keeps the slots' order."""
    return (unsigned(mixed) >> 32) * unsigned(len(table) & _LOWER) >> 32


@borrowing_kernel
def number_in(table: Array, slot: int, floor: int) -> int:
    """The slot's number, counted from ``floor``; negative if it is empty."""
    return signed(table[slot, 1] & _LOWER) - 1 - floor


@borrowing_kernel
def find_slot(table: Array, slot: int, one: Any, two: Any, floor: int) -> int:
    """From a home slot on, the fingerprint's slot, or else the first empty one."""
    # One test for both, as which of them it will be is hard to predict.
    while min(
        unsigned(table[slot, 0] ^ one | (table[slot, 1] ^ two) >> 32),
        unsigned(~number_in(table, slot, floor) >> 63),
    ):
        slot = slot + unsigned(1) if slot + unsigned(1) < unsigned(len(table)) else unsigned(0)
    return slot


@borrowing_kernel
def fill_slot(table: Array, slot: int, one: Any, two: Any, number: int) -> None:
    table[slot, 0], table[slot, 1] = one, two | number + 1
