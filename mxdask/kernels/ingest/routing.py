"""Sending rows to their blocks."""

from mxdask.arrays import Array, Ints
from mxdask.kernels.compiler.jit import borrowing_kernel, kernel, signed, unsigned
from mxdask.kernels.edges.keys import arc_key

_FEW_BLOCKS = 8  # Trying them all is quicker than a search.


@borrowing_kernel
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
def encode_keys(sources: Ints, targets: Ints, ids: Ints, keys: Ints) -> None:
    for row in range(len(keys)):
        source, target = ids[unsigned(sources[row])], ids[unsigned(targets[row])]
        keys[row] = arc_key(signed(source), signed(target))


@kernel
def encode_cells(times: Ints, codes: Ints, layers: Ints, layer_count: int, cells: Ints) -> None:
    for row in range(len(cells)):
        cells[row] = times[row] * layer_count + layers[unsigned(codes[row])]


@kernel
def find_blocks(times: Ints, keys: Ints, firsts: Ints, counts: Ints, lows: Ints, out: Ints) -> None:
    """A snapshot's keys go to ``counts`` blocks from its first. Each starts at its lowest key."""
    for row in range(len(keys)):
        time, key = unsigned(times[row]), keys[row]
        first, count = unsigned(firsts[time]), unsigned(counts[time])
        if count > _FEW_BLOCKS:
            out[row] = block_holding(key, lows, signed(first), signed(count))
            continue
        block = signed(first) - 1
        for other in range(first, first + count):
            block += lows[other] <= key
        out[row] = block


@kernel
def add_counts(values: Ints, counts: Ints) -> None:
    """``np.bincount``, without its copy of narrow values."""
    for value in values:
        counts[unsigned(value)] += 1


@kernel
def group_by_block(values: Array, blocks: Ints, starts: Ints, out: Array) -> None:
    cursors = starts.copy()
    for i in range(len(blocks)):
        block = unsigned(blocks[i])
        out[unsigned(cursors[block])] = values[i]
        cursors[block] += 1
