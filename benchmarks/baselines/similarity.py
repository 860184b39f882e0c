"""Block-entropy z-scores in vectorised NumPy."""

from itertools import product

import numpy as np
from scipy.special import gammaln

from benchmarks.baselines import Run
from benchmarks.baselines.cores import batches, on_two_threads
from benchmarks.baselines.edges import Edges
from benchmarks.baselines.information import Arrays
from mxdask.arrays import Floats, Ints


def _log_binomials(room: Floats, edges: Ints) -> Floats:
    # Most blocks hold one edge, and need only a logarithm.
    terms, several = np.log(room), np.flatnonzero(edges > 1)
    room, edges = room[several], edges[several]
    terms[several] = gammaln(room + 1) - gammaln(edges + 1) - gammaln(room - edges + 1)
    return terms


def _statistics(drawn: Floats) -> Arrays:
    """From entropies as [feature, draw, cell], where draw 0 is the feature as given."""
    entropies = drawn.transpose(1, 2, 0)
    mean, std = entropies[1:].mean(axis=0), entropies[1:].std(axis=0, ddof=1)
    theta = (mean - entropies[0]) / std
    return {"entropy": entropies[0], "null_mean": mean, "null_std": std, "theta": theta}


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
    return _log_binomials(room, edges).sum()


def z_scores_by_layer(edges: Edges, features: Ints, permutations: int) -> Run:
    """One sort for each layer and draw."""
    simple, nodes = edges.simple, len(edges.nodes)
    layers = list(zip(simple.by_cell(simple.source), simple.by_cell(simple.target), strict=True))

    def run() -> Arrays:
        degrees = [np.bincount(np.concatenate(layer), minlength=nodes) for layer in layers]
        classes = [np.unique(degree, return_inverse=True)[1] for degree in degrees]

        def draw(task: tuple[int, int]) -> list[float]:
            feature = features[task[0]]
            if task[1]:
                feature = np.random.default_rng(task).permutation(feature)
            return [_entropy(*e, own, feature) for e, own in zip(layers, classes, strict=True)]

        drawn = on_two_threads(draw, list(product(range(len(features)), range(permutations + 1))))
        return _statistics(np.reshape(drawn, (len(features), -1, len(layers))))

    return run


def z_scores_at_once(edges: Edges, features: Ints, permutations: int) -> Run:
    """Many layers and draws in each sort, for layers too small to hide the cost of a call."""
    simple, nodes, values = edges.simple, len(edges.nodes), features.max() + 1
    shifts = simple.cell * nodes
    active, ends, degree = np.unique(
        np.append(simple.source + shifts, simple.target + shifts), False, True, True
    )
    (cell, node), (first, second) = np.divmod(active, nodes), np.split(ends, 2)
    groups, group_of = np.unique(cell * nodes + degree, return_inverse=True)
    width, cell_of_class = len(groups) * values, np.repeat(groups // nodes, values)
    draws = batches(permutations + 1, (permutations + 1) * (len(first) + nodes))

    def score(task: tuple[int, slice]) -> Floats:
        feature, own = task
        labels = np.tile(features[feature], (own.stop - own.start, 1))
        shuffled = labels[own.start == 0 :]
        np.random.default_rng([feature, own.start]).permuted(shuffled, axis=1, out=shuffled)
        classes = labels[:, node] + group_of * values + np.arange(len(labels))[:, None] * width
        sizes = np.bincount(classes.ravel()).astype(float)
        p, q = classes[:, first], classes[:, second]
        blocks = np.sort(np.minimum(p, q) << 32 | np.maximum(p, q)).ravel()
        starts = np.flatnonzero(np.diff(blocks, prepend=-1))
        count, p, q = np.diff(starts, append=len(blocks)), *np.divmod(blocks[starts], 1 << 32)
        room = np.where(p == q, sizes[p] * (sizes[p] - 1) / 2, sizes[p] * sizes[q])
        places = p // width * edges.cells + cell_of_class[p % width]
        return np.bincount(places, _log_binomials(room, count), len(labels) * edges.cells)

    def run() -> Arrays:
        tasks = [(feature, own) for feature in range(len(features)) for own in draws]
        drawn = np.concatenate(on_two_threads(score, tasks))
        return _statistics(drawn.reshape(len(features), -1, edges.cells))

    return run
