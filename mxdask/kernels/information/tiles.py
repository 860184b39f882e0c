"""A tile is a range of keys in several runs, small enough for the processor's cache."""

import numpy as np

from mxdask.arrays import Array, Ints
from mxdask.kernels.compiler.jit import kernel, signed, unsigned
from mxdask.kernels.compiler.views import RunViews, keys_of
from mxdask.kernels.edges.keys import END_OF_KEYS, first_at_least
from mxdask.kernels.hash_table import fill_slot, find_slot, home_slot, number_in
from mxdask.kernels.random import GOLDEN

TILE_PAIRS = 1 << 14
_SAMPLES_PER_TILE = 32


def tile_cuts(views: RunViews, edges_per_tile: float) -> Ints:
    """The keys at which tiles end. They are even, so both arcs of a pair are in one tile."""
    edges_per_tile = max(edges_per_tile, 32 * len(views.sizes))
    tiles = round(views.sizes.sum() / edges_per_tile)
    if tiles <= 1:
        return np.array([END_OF_KEYS])
    sample = np.sort(sample_keys(views, int(edges_per_tile / _SAMPLES_PER_TILE) | 1))
    return np.append(sample[np.arange(1, tiles) * len(sample) // tiles] & -2, END_OF_KEYS)


@kernel
def sample_keys(views: RunViews, stride: int) -> Ints:
    sample = np.empty(views.sizes.sum() // stride + 1, np.int64)
    taken = position = 0
    for run in range(len(views.sizes)):
        keys = keys_of(views, run)
        while position < len(keys):
            sample[taken] = keys[position]
            taken += 1
            position += stride
        position -= len(keys)
    return sample[:taken]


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
    """An exponential search, which stays in memory that the tile is about to read anyway."""
    if start == len(keys) or keys[-1] < bound:
        return len(keys)
    reach = 64
    while start + reach < len(keys) and keys[start + reach] < bound:
        start += reach
        reach *= 2
    return first_at_least(keys, start, min(start + reach, len(keys)), bound)


@kernel
def identify_pairs(
    views: RunViews, first: int, starts: Ints, stops: Ints, edges: int, table: Array, ignored: int
) -> tuple[Ints, int, Array]:
    """Number the distinct keys of a tile from 0. Returns the edges' ids, and how many there are.

    Keys that differ only in the bits ``ignored`` get one id. Also returns the hash table for the
    next tile. Its spare last slot holds the floor.
    """
    if len(table) <= 3 * edges or table[-1, 0] >> 31:
        table = np.zeros((4 * edges + 1, 2), np.uint64)
    slots, floor, pair_ids = table[: 3 * edges], signed(table[-1, 0]), np.empty(edges, np.int64)
    filled = pairs = signed(0)
    for run in range(len(starts)):
        keys = keys_of(views, first + run)[starts[run] : stops[run]]
        ids = pair_ids[filled:]
        for i in range(len(keys)):
            ids[i] = home_slot(slots, (keys[i] | ignored) * GOLDEN)
        for i in range(len(keys)):
            key = unsigned(keys[i] | ignored)
            slot = find_slot(slots, unsigned(ids[i]), key, unsigned(0), floor)
            # Masks, as a branch on whether the key is new would often be mispredicted.
            known = number_in(slots, slot, floor)
            is_new = known >> 63
            ids[i] = pairs & is_new | known & ~is_new
            fill_slot(slots, slot, key, unsigned(0), floor + ids[i])
            pairs -= is_new
        filled += len(keys)
    table[-1, 0] = floor + pairs
    return pair_ids, pairs, table
