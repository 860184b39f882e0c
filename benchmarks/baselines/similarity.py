"""Block-entropy z-scores in vectorised NumPy. A feature is -1 at the nodes that it lacks."""

from itertools import pairwise, product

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
    theta = (mean - entropies[0]) / np.where(std > 0, std, np.nan)
    return {"entropy": entropies[0], "null_mean": mean, "null_std": std, "theta": theta}


class _Strata:
    """Edges on nodes that are renumbered so that each stratum is one range, with their classes."""

    def __init__(self, first: Ints, second: Ints, cell: Ints, feature: Ints) -> None:
        degree = np.bincount(first, minlength=len(cell)) + np.bincount(second, minlength=len(cell))
        strata = (cell * 64 + np.frexp(degree)[1]) * 2 + (feature >= 0)
        order = np.argsort(strata, kind="stable")[np.count_nonzero(degree == 0) :]
        places = np.empty(len(cell), np.int64)
        places[order] = np.arange(len(order))
        self.first, self.second, self.strata = places[first], places[second], strata[order]
        labels = self.strata * (feature.max() + 2) + feature[order] + 1
        _, members, self.classes = np.unique(labels, return_index=True, return_inverse=True)
        self.cell_of_class = cell[order][members]
        self.ranges = list(pairwise(np.flatnonzero(np.diff(self.strata, prepend=-1, append=-1))))


def _entropy(first: Ints, second: Ints, classes: Ints) -> float:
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
        pairs = list(product(features, layers))
        ready = on_two_threads(lambda p: _Strata(*p[1], np.zeros(nodes, np.int64), p[0]), pairs)

        def draw(task: tuple[int, int]) -> float:
            own, rng = ready[task[0]], np.random.default_rng(task)
            classes = own.classes.copy()
            for start, stop in own.ranges if task[1] else []:
                rng.shuffle(classes[start:stop])
            return _entropy(own.first, own.second, classes)

        drawn = on_two_threads(draw, list(product(range(len(pairs)), range(permutations + 1))))
        return _statistics(np.reshape(drawn, (len(features), len(layers), -1)).swapaxes(1, 2))

    return run


def z_scores_at_once(edges: Edges, features: Ints, permutations: int) -> Run:
    """Many layers and draws in each sort, for layers too small to hide the cost of a call."""
    simple, nodes = edges.simple, len(edges.nodes)
    shifts = simple.cell * nodes
    active, ends = np.unique(np.append(simple.source + shifts, simple.target + shifts), False, True)
    (cell, node), (first, second) = np.divmod(active, nodes), np.split(ends, 2)
    draws = batches(permutations + 1, (permutations + 1) * (len(first) + len(active)))

    def score(task: tuple[int, _Strata, slice]) -> Floats:
        feature, strata, own = task
        count, width = own.stop - own.start, len(strata.cell_of_class)
        noise = np.random.default_rng([feature, own.start]).random((count, len(active)))
        order = np.argsort(strata.strata + noise)
        order[: own.start == 0] = np.arange(len(active))
        classes = strata.classes[order] + np.arange(count)[:, None] * width
        sizes = np.tile(np.bincount(strata.classes).astype(float), count)
        p, q = classes[:, strata.first], classes[:, strata.second]
        blocks = np.sort(np.minimum(p, q) << 32 | np.maximum(p, q)).ravel()
        starts = np.flatnonzero(np.diff(blocks, prepend=-1))
        filled, p, q = np.diff(starts, append=len(blocks)), *np.divmod(blocks[starts], 1 << 32)
        room = np.where(p == q, sizes[p] * (sizes[p] - 1) / 2, sizes[p] * sizes[q])
        places = p // width * edges.cells + strata.cell_of_class[p % width]
        return np.bincount(places, _log_binomials(room, filled), count * edges.cells)

    def run() -> Arrays:
        ready = [_Strata(first, second, cell, feature[node]) for feature in features]
        tasks = [(*each, own) for each in enumerate(ready) for own in draws]
        drawn = np.concatenate(on_two_threads(score, tasks))
        return _statistics(drawn.reshape(len(features), -1, edges.cells))

    return run
