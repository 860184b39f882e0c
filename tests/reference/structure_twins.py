"""The entropy of block ensembles, the permutations that it is compared with, and reducibility."""

import math
from collections import Counter
from itertools import combinations, permutations, product

import numpy as np


def splitmix(state, counter):
    z = (state + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def shuffled(values, stream, draw):
    """The permutation that a draw stands for: Fisher–Yates, inside out, on SplitMix64."""
    own, result = splitmix(stream, draw), []
    for i, value in enumerate(values):
        result.append(value)
        other = splitmix(own, i) * (i + 1) >> 64
        result[i], result[other] = result[other], result[i]
    return result


def degree_classes_of(pairs, nodes, degree_classes):
    degrees = Counter(node for pair in pairs for node in pair)
    binned = {"exact": int, "log2": int.bit_length, "none": lambda k: 0}[degree_classes]
    return [binned(degrees[node]) for node in range(nodes)]


def shuffled_within(values, pairs, degree_classes, stream, draw):
    """The same for the default null, where 0 is missing."""
    classes, result = degree_classes_of(pairs, len(values), degree_classes), list(values)
    for number, own in enumerate(sorted(set(classes) - {0}) or [0]):
        nodes = [node for node, each in enumerate(classes) if each == own]
        absent = [node for node in nodes if not values[node]]
        if 4 * len(absent) > len(nodes):
            nodes, absent = [node for node in nodes if values[node]], []
        drawn = shuffled([values[node] for node in nodes], splitmix(stream, number), draw)
        for node, value in zip(nodes, drawn, strict=True):
            result[node] = value
        strays = (node for node in nodes if values[node] and not result[node])
        for node in absent:
            if result[node]:
                result[next(strays)], result[node] = result[node], 0
    return result


def arrangements(values, strata):
    """Every distinct way to permute the values within their strata."""
    places = [[i for i, each in enumerate(strata) if each == own] for own in set(strata)]
    for choice in product(*(set(permutations(values[i] for i in own)) for own in places)):
        placed = dict(zip(sum(places, []), sum(choice, ()), strict=True))  # noqa: RUF017
        yield [placed[i] for i in range(len(values))]


def block_entropy(weights, feature, degree_classes="exact"):
    pairs = np.argwhere(np.triu(weights + weights.T > 0, 1)).tolist()
    return sparse_block_entropy(pairs, feature, degree_classes)


def sparse_block_entropy(pairs, feature, degree_classes):
    classes = list(
        zip(degree_classes_of(pairs, len(feature), degree_classes), feature, strict=True)
    )
    sizes = Counter(classes)
    edges = Counter(frozenset((classes[i], classes[j])) for i, j in pairs)
    total = 0.0
    for ends, count in edges.items():
        first, *second = ends
        room = sizes[first] * sizes[second[0]] if second else math.comb(sizes[first], 2)
        total += math.log(math.comb(room, count))
    return total


def simple(weights):
    return ((weights + weights.T > 0) & ~np.eye(len(weights), dtype=bool)).astype(float)


def density(adjacency):
    return (np.diag(adjacency.sum(axis=1)) - adjacency) / adjacency.sum()


def von_neumann(matrix):
    return -sum(x * math.log(x) for x in np.linalg.eigvalsh(matrix) if x > 1e-13)


def jensen_shannon(first, second):
    a, b = density(first), density(second)
    return math.sqrt(max(von_neumann((a + b) / 2) - (von_neumann(a) + von_neumann(b)) / 2, 0))


def reduction(layers):
    """Ward's merges in turn. For each: the groups after it, their quality, and its two sides."""
    squares = np.array([[jensen_shannon(a, b) ** 2 for b in layers] for a in layers])

    def spread(group):
        return sum(squares[a, b] for a, b in combinations(group, 2)) / len(group)

    def entropy(group):
        return von_neumann(density(sum(layers[i] for i in group)))

    groups, sides = [[i] for i in range(len(layers))], None
    while True:
        quality = 1 - np.mean([entropy(group) for group in groups]) / entropy(range(len(layers)))
        yield groups, quality, sides
        if len(groups) == 1:
            return
        sides = min(
            combinations(groups, 2), key=lambda s: spread(s[0] + s[1]) - sum(map(spread, s))
        )
        groups = [group for group in groups if group not in sides] + [sides[0] + sides[1]]
