"""Sending rows to their blocks."""

from mxdask.arrays import Array, Ints
from mxdask.kernels.jit import kernel, unsigned


@kernel
def find_blocks(times: Ints, keys: Ints, firsts: Ints, counts: Ints, lows: Ints, out: Ints) -> None:
    """A snapshot's keys go to ``counts`` blocks from its first. Each starts at its lowest key."""
    for i in range(len(keys)):
        block, count = firsts[unsigned(times[i])], counts[unsigned(times[i])]
        while count > 1:
            half = count >> 1
            block += half & (lows[unsigned(block + half)] - keys[i] - 1) >> 63  # No branch.
            count -= half
        out[i] = block


@kernel
def group_by_block(values: Array, blocks: Ints, starts: Ints, out: Array) -> None:
    cursors = starts.copy()
    for i in range(len(blocks)):
        block = unsigned(blocks[i])
        out[unsigned(cursors[block])] = values[i]
        cursors[block] += 1
