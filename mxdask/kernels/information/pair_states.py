"""For each pair of nodes, the set of runs that hold it, as bits."""

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.compiler.jit import kernel, signed, unsigned
from mxdask.kernels.compiler.views import RunViews, keys_of
from mxdask.kernels.edges.keys import END_OF_KEYS
from mxdask.kernels.information.tiles import TILE_PAIRS, advance_tile, identify_pairs


@kernel
def fill_patterns(views: RunViews, steps: int, stride: int, patterns: Ints) -> Ints:
    """Set bits in ``patterns[word, pair]``, for steps that each begin ``stride`` runs further on.

    Returns each step's number of pairs, which follow those of the step before.
    """
    runs = len(views.sizes) - (steps - 1) * stride
    found, filled = np.zeros(steps, np.int64), 0
    starts, offsets = np.zeros(runs, np.int64), np.zeros(runs + 1, np.int64)
    share = max(TILE_PAIRS // runs, 32)
    table = np.zeros((0, 2), np.uint64)
    for step in range(steps):
        first, stops = step * stride, np.zeros(runs, np.int64)
        cut = signed(0)
        while cut < END_OF_KEYS:
            cut = signed(END_OF_KEYS)
            for run in range(runs):
                keys = keys_of(views, first + run)
                if stops[run] + share < len(keys):
                    cut = min(cut, keys[stops[run] + share])
            advance_tile(views, first, cut, starts, stops, offsets)
            edges = signed(offsets[runs])
            pair_ids, pairs, table = identify_pairs(
                views, first, starts, stops, edges, table, signed(0)
            )
            for run in range(runs):
                words = patterns[run >> 6, filled:]
                for pair in pair_ids[offsets[run] : offsets[run + 1]]:
                    words[unsigned(pair)] |= 1 << (run & 63)
            filled, found[step] = filled + pairs, found[step] + pairs
    return found
