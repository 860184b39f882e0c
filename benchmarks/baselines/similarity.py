"""Block-entropy z-scores in vectorised NumPy."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
from scipy.special import gammaln

from mxdask.arrays import Array, Ints


def _entropy(first: Ints, second: Ints, degree_class: Ints, feature: Ints) -> float:
    classes = degree_class * (feature.max() + 1) + feature
    sizes = np.bincount(classes).astype(float)
    p, q = classes.take(first), classes.take(second)
    blocks = np.minimum(p, q) << 32 | np.maximum(p, q)
    blocks.sort()
    starts = np.flatnonzero(np.append(True, blocks[1:] != blocks[:-1]))
    edges, blocks = np.diff(starts, append=len(blocks)), blocks.take(starts)
    p, q = blocks >> 32, blocks & 0xFFFFFFFF
    room, same = sizes.take(p) * sizes.take(q), np.flatnonzero(p == q)
    room[same] = (room[same] - sizes[p[same]]) / 2
    # Most blocks hold one edge, and need only a logarithm.
    terms, several = np.log(room), np.flatnonzero(edges > 1)
    room, edges = room[several], edges[several]
    terms[several] = gammaln(room + 1) - gammaln(edges + 1) - gammaln(room - edges + 1)
    return terms.sum()


def z_scores(
    layers: list[tuple[Ints, Ints]], features: Ints, permutations: int
) -> dict[str, Array]:
    nodes = features.shape[1]
    degrees = [np.bincount(np.concatenate(layer), minlength=nodes) for layer in layers]
    classes = [np.unique(degree, return_inverse=True)[1] for degree in degrees]

    def draw(task: tuple[int, int]) -> list[float]:
        feature = features[task[0]]
        if task[1]:
            feature = np.random.default_rng(task).permutation(feature)
        return [_entropy(*layer, own, feature) for layer, own in zip(layers, classes, strict=True)]

    with ThreadPoolExecutor(2) as pool:
        drawn = list(pool.map(draw, product(range(len(features)), range(permutations + 1))))
    entropies = np.reshape(drawn, (len(features), -1, len(layers))).transpose(1, 2, 0)
    mean, std = entropies[1:].mean(axis=0), entropies[1:].std(axis=0, ddof=1)
    theta = (mean - entropies[0]) / std
    ratio = theta / theta.diagonal()[:, None]
    return {
        "entropy": entropies[0],
        "null_mean": mean,
        "null_std": std,
        "similarity": (ratio + ratio.T) / 2,
    }
