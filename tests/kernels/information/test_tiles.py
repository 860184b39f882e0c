"""Numbering the pairs of one tile after another, in one hash table."""

import numpy as np
import pandas as pd

from mxdask.kernels.compiler.views import view_arrays
from mxdask.kernels.information.tiles import identify_pairs


def test_ids_follow_first_appearance_whatever_earlier_tiles_left():
    rng, table = np.random.default_rng(0), np.zeros((0, 2), np.uint64)
    for tile, size in enumerate([40, 0, 3, 40, 500, 500, 7, 500]):
        if tile == 5:
            table[-1, 0] = 2**32 - 10  # As after billions of pairs.
        runs = [np.unique(rng.integers(2 * size + 1, size=size)) << 32 for _ in range(3)]
        views = view_arrays(runs)
        spans = 0 * views.sizes, views.sizes, int(views.sizes.sum())
        ids, pairs, table = identify_pairs(views, 0, *spans, table, 0)
        codes, distinct = pd.factorize(np.concatenate(runs))
        assert (ids.tolist(), pairs) == (codes.tolist(), len(distinct))
