"""Rankings of nodes, and their agreement."""

from itertools import combinations

import numpy as np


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


def kendall(first, second, nodes):
    signs = [
        np.sign(first[i] - first[j]) * np.sign(second[i] - second[j])
        for i, j in combinations(nodes, 2)
    ]
    return sum(signs) / len(signs)
