"""How good some probabilities were: ranks, average precision and calibration."""

import numpy as np

from mxdask.arrays import Bools, Floats, Ints

LEVELS = np.arange(11) / 10  # A probability counts at the nearest of these.


def reciprocal_ranks(queries: Ints, scores: Floats, happened: Bools) -> Floats:
    """For each candidate that happened, 1 / its rank among those of its query that did not.

    Equal scores take their middle rank. The other candidates get 0.
    """
    # The bits of a positive float sort as it does.
    keys = queries << 32 | scores.astype(np.float32).view(np.int32)
    wrong, right = np.sort(keys[~happened]), keys[happened]
    at_least, above = (np.searchsorted(wrong, right, side=side) for side in ("left", "right"))
    ends = np.searchsorted(wrong, (right >> 32) + 1 << 32)
    found = np.zeros(len(keys))
    found[happened] = 1 / (1 + ends - (at_least + above) / 2)
    return found


def precision_sums(
    layers: Ints, scores: Floats, happened: Bools, weights: Floats, layer_count: int
) -> Floats:
    """By layer: over the candidates that happened, the precision among all that score as high.

    Divided by the layer's ties, it is average precision. A candidate stands for ``weights`` others.
    """
    keys, places = np.unique(
        layers << 32 | 0x7FFFFFFF - scores.astype(np.float32).view(np.int32), return_inverse=True
    )
    hits, sizes = np.bincount(places, weights * happened), np.bincount(places, weights)
    firsts = np.searchsorted(keys, keys >> 32 << 32)
    right, given = (each.cumsum() - (each.cumsum() - each)[firsts] for each in (hits, sizes))
    return np.bincount(keys >> 32, hits * right / given, layer_count).astype(np.float64)


def calibration_sums(
    layers: Ints, scores: Floats, happened: Bools, weights: Floats, layer_count: int
) -> Floats:
    """By [kind, layer, level]: the candidates, the sum of their probabilities, and their ties."""
    cells = layers * len(LEVELS) + np.floor(scores * (len(LEVELS) - 1) + 0.5).astype(np.int64)
    kinds = weights, weights * scores, weights * happened
    sums = [np.bincount(cells, kind, layer_count * len(LEVELS)) for kind in kinds]
    return np.reshape(sums, (len(kinds), layer_count, len(LEVELS)))
