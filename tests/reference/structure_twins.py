"""The entropy of block ensembles, and the permutations that it is compared with."""

import math
from collections import Counter

import numpy as np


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
