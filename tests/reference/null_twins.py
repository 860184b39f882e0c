"""Brute-force pooling, narrower samples and nulls. They share no code with mxdask."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np

from tests.reference import twins


def labelled_samples(dense, cells, active=(), within=None):
    """``Dense.samples`` by pair of nodes, among those active at the given times, within a cell."""
    cells = [*cells, within] if within else cells
    ordered = any(layer in dense.directed for _, layer in cells)
    pairs = (permutations if ordered else combinations)(range(len(dense.nodes)), 2)
    present = np.ones(len(dense.nodes), bool)
    for time in active:
        linked = sum(dense.weights[time, layer] for layer in dense.layers) > 0
        np.fill_diagonal(linked, False)
        present &= linked.any(axis=0) | linked.any(axis=1)
    return {
        pair: sample[:-1] if within else sample
        for pair, sample in zip(pairs, dense.samples(cells), strict=True)
        if present[list(pair)].all() and (not within or sample[-1])
    }


def pooled(steps):
    """The information in several steps' samples, with the step as one more condition."""
    return twins.information([(*s, step) for step, samples in enumerate(steps) for s in samples])


def rewirings(edges, directed, kind=lambda pair: 0):
    """Every edge set that swaps reach, where a swap's four pairs must be of one kind."""

    def pair(a, b):
        return (a, b) if directed else (min(a, b), max(a, b))

    start = frozenset(pair(*edge) for edge in edges)
    seen, waiting = {start}, [start]
    while waiting:
        graph = waiting.pop()
        for (a, b), second in combinations(graph, 2):
            for c, d in [second] if directed else [second, second[::-1]]:
                old, new = {(a, b), second}, {pair(a, d), pair(c, b)}
                stands = a != d and c != b and not new & graph
                reached = graph - old | new
                if stands and len(set(map(kind, old | new))) == 1 and reached not in seen:
                    seen.add(reached)
                    waiting.append(reached)
    return seen


def degrees(edges, directed):
    if directed:
        return Counter(a for a, _ in edges), Counter(b for _, b in edges)
    return Counter(node for edge in edges for node in edge)


def sequential_p(observed, draws):
    """The p-value, and how many draws it took."""
    hits = 0
    for made, value in enumerate(draws, 1):
        hits += value >= observed - 1e-12
        if hits == 10:
            return 10 / made, made
    return (1 + hits) / (1 + len(draws)), len(draws)
