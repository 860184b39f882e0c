"""Sending rows to their blocks."""

from mxdask.arrays import Array, Ints
from mxdask.kernels.jit import inlined_kernel, kernel, signed, unsigned


@inlined_kernel
def block_holding(value: int, lows: Ints, block: int, count: int) -> int:
    """Of ``count`` blocks from ``block``, the last whose low is at most ``value``.

    A binary search with no branch to mispredict.
    """
    while count > 1:
        half = count >> 1
        block += half & (lows[unsigned(block + half)] - signed(value) - 1) >> 63
        count -= half
    return unsigned(block)


@kernel
def find_blocks(times: Ints, keys: Ints, firsts: Ints, counts: Ints, lows: Ints, out: Ints) -> None:
    """A snapshot's keys go to ``counts`` blocks from its first. Each starts at its lowest key."""
    for i in range(len(keys)):
        time = unsigned(times[i])
        out[i] = block_holding(keys[i], lows, firsts[time], counts[time])


@kernel
def group_by_block(values: Array, blocks: Ints, starts: Ints, out: Array) -> None:
    cursors = starts.copy()
    for i in range(len(blocks)):
        block = unsigned(blocks[i])
        out[unsigned(cursors[block])] = values[i]
        cursors[block] += 1
