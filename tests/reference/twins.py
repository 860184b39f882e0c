"""Brute-force versions of the measures, from their definitions. They share no code with mxdask."""

import math
from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pandas as pd


class Dense:
    """A table of edges as dense matrices: ``weights[time, layer][source, target]``."""

    def __init__(self, table, directed=(), nodes=()):
        self.nodes = sorted({*table.source, *table.target, *nodes})
        self.layers = sorted(set(table.layer))
        self.times = sorted(set(table.time)) if "time" in table else [None]
        self.directed = set(directed)
        size, place = len(self.nodes), {node: i for i, node in enumerate(self.nodes)}
        self.weights = {(t, a): np.zeros((size, size)) for t in self.times for a in self.layers}
        for row in table.to_dict("records"):
            matrix = self.weights[row.get("time"), row["layer"]]
            i, j, weight = place[row["source"]], place[row["target"]], row.get("weight", 1)
            matrix[i, j] += weight
            if row["layer"] not in self.directed and i != j:
                matrix[j, i] += weight

    def samples(self, cells):
        """For each pair of nodes, whether it is an edge of each (time, layer)."""
        ordered = any(layer in self.directed for _, layer in cells)
        pairs = (permutations if ordered else combinations)(range(len(self.nodes)), 2)
        present = [(self.weights[cell] > 0).tolist() for cell in cells]
        return [tuple(int(matrix[i][j]) for matrix in present) for i, j in pairs]


def entropy(samples, columns):
    counts = Counter(tuple(sample[c] for c in columns) for sample in samples)
    return -sum(n / len(samples) * math.log2(n / len(samples)) for n in counts.values())


def information(samples):
    """I[first; second | the rest], and the other values that come with it."""
    rest = list(range(2, len(samples[0])))
    left = entropy(samples, [1, *rest]) - entropy(samples, rest)
    bits = left + entropy(samples, [0, *rest]) - entropy(samples, [0, 1, *rest])
    expected = 0
    for state in {sample[2:] for sample in samples}:
        alike = [sample for sample in samples if sample[2:] == state]
        expected += sum(s[0] for s in alike) * sum(s[1] for s in alike) / len(alike)
    return {
        "bits": bits,
        "left": left,
        "whole": entropy(samples, [1]),
        "observed": sum(s[0] and s[1] for s in samples),
        "expected": expected,
        "samples": len(samples),
    }


def ranks(weights, previous=None, beta=0, gamma=0, damping=0.85):
    """The stationary vector of the full transition matrix, by a direct solve."""
    size = len(weights)
    x = np.ones(size) if previous is None else previous
    jump = x**gamma / (x**gamma).sum()
    moves = np.empty((size, size))
    for source in range(size):
        pull = weights[source] * x**beta
        moves[source] = damping * pull / pull.sum() + (1 - damping) * jump if pull.any() else jump
    system = moves.T - np.eye(size)
    system[-1] = 1
    return np.linalg.solve(system, np.eye(size)[-1])


def shuffled(values, stream, draw):
    """The permutation that a draw stands for: Fisher–Yates, inside out, on SplitMix64."""

    def splitmix(state, counter):
        z = (state + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    own, result = splitmix(stream, draw), []
    for i, value in enumerate(values):
        result.append(value)
        other = splitmix(own, i) * (i + 1) >> 64
        result[i], result[other] = result[other], result[i]
    return result


def block_entropy(weights, feature, degree_classes="exact"):
    pairs = np.argwhere(np.triu(weights + weights.T > 0, 1)).tolist()
    return sparse_block_entropy(pairs, feature, degree_classes)


def sparse_block_entropy(pairs, feature, degree_classes):
    degrees = Counter(node for pair in pairs for node in pair)
    binned = {"exact": int, "log2": int.bit_length, "none": lambda k: 0}[degree_classes]
    classes = [(binned(degrees[node]), value) for node, value in enumerate(feature)]
    sizes = Counter(classes)
    edges = Counter(frozenset((classes[i], classes[j])) for i, j in pairs)
    total = 0.0
    for ends, count in edges.items():
        first, *second = ends
        room = sizes[first] * sizes[second[0]] if second else math.comb(sizes[first], 2)
        total += math.log(math.comb(room, count))
    return total


def random_table(seed, nodes=14, layers=3, times=3, rows=260, weighted=True):
    """Skewed, with repeats, self-loops, and layers of unequal size."""
    rng = np.random.default_rng(seed)

    def skewed(count):
        return (count * rng.random(rows) ** 1.7).astype(int)

    table = pd.DataFrame(
        {
            "source": [f"n{i}" for i in skewed(nodes)],
            "target": [f"n{i}" for i in rng.integers(nodes, size=rows)],
            "layer": [f"L{i}" for i in skewed(layers)],
        }
    )
    if times:
        table["time"] = rng.integers(times, size=rows)
    if weighted:
        table["weight"] = rng.choice([0.25, 1, 3.5], rows)
    return table
