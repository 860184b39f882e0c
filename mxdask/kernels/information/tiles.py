"""A tile is a range of keys in several runs, small enough for the processor's cache."""

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.compiler.jit import kernel, signed, unsigned
from mxdask.kernels.compiler.views import RunViews, keys_of
from mxdask.kernels.edges.keys import END_OF_KEYS, first_at_least
from mxdask.kernels.random import GOLDEN

TILE_PAIRS = 1 << 14


@kernel
def advance_tile(
    views: RunViews, first: int, cut: int, starts: Ints, stops: Ints, offsets: Ints
) -> tuple[int, int]:
    """Move each run's span on to its keys below ``cut``, and add up the spans in ``offsets``.

    The runs are counted from ``first``. Returns the tile's least and greatest key.
    """
    least, greatest = signed(END_OF_KEYS), signed(0)
    for run in range(len(starts)):
        keys = keys_of(views, first + run)
        starts[run] = stops[run]
        stops[run] = _gallop(keys, starts[run], cut)
        offsets[run + 1] = offsets[run] + stops[run] - starts[run]
        if starts[run] < stops[run]:
            least = min(least, keys[starts[run]])
            greatest = max(greatest, keys[stops[run] - 1])
    return least, greatest


@kernel
def _gallop(keys: Ints, start: int, bound: int) -> int:
    """A search that stays near ``start``, in memory that the tile is about to read anyway."""
    if start == len(keys) or keys[-1] < bound:
        return len(keys)
    reach = 64
    while start + reach < len(keys) and keys[start + reach] < bound:
        start += reach
        reach *= 2
    return first_at_least(keys, start, min(start + reach, len(keys)), bound)


@kernel
def identify_pairs(
    views: RunViews, first: int, starts: Ints, stops: Ints, edges: int, least: int, table: Ints
) -> tuple[Ints, int, Ints]:
    """Number the distinct keys of a tile from 0, with a hash table of (key, id) entries.

    Keys left by earlier tiles are below ``least``, so the table never needs clearing. It is
    returned, with the ids and their number, as it may have had to grow.
    """
    if len(table) < 6 * edges:
        table = np.zeros(8 * edges, np.int64)
    slots = min(len(table) // 2, 3 * edges)
    pair_ids = np.empty(edges, np.int64)
    filled = pairs = 0
    for run in range(len(starts)):
        keys = keys_of(views, first + run)[starts[run] : stops[run]]
        ids = pair_ids[filled:]
        for i in range(len(keys)):
            ids[i] = ((keys[i] * GOLDEN >> 33 & 0x7FFFFFFF) * slots >> 31) * 2
        for i in range(len(keys)):
            key, slot = keys[i], ids[i]
            held = table[unsigned(slot)]
            # One test for both "empty" and "mine", so that only a collision is mispredicted.
            while min(held - least + 1, abs(held - key)) > 0:
                slot = slot + 2 if slot + 2 < 2 * slots else 0
                held = table[unsigned(slot)]
            is_new = -np.int64(held != key)
            ids[i] = pairs & is_new | table[unsigned(slot + 1)] & ~is_new
            table[unsigned(slot)], table[unsigned(slot + 1)] = key, ids[i]
            pairs -= is_new  # type: ignore[assignment]
        filled += len(keys)
    return pair_ids, pairs, table
