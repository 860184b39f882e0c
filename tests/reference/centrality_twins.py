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


def supra_matrix(layers, coupling):
    """By [replica, replica], where replica number layer · N + node."""
    count, nodes = len(layers), len(layers[0])
    matrix = coupling * np.kron(1 - np.eye(count), np.eye(nodes))
    for place, weights in enumerate(layers):
        own = slice(place * nodes, (place + 1) * nodes)
        matrix[own, own] = weights
    return matrix


def walk_shares(weights, jumps, damping):
    """Walkers jump, and leave dead ends, in proportion to ``jumps``."""
    if not np.any(jumps):
        return np.zeros(len(weights))
    jumps = np.asarray(jumps, float) / np.sum(jumps)
    steps = np.array([row / row.sum() if row.any() else jumps for row in weights])
    return np.linalg.solve(np.eye(len(jumps)) - damping * steps.T, (1 - damping) * jumps)


def has_edge(weights):
    return weights.any(axis=0) | weights.any(axis=1)


def versatility(layers, kind, coupling, replicas):
    """By [layer, node]."""
    kept = np.concatenate([has_edge(weights) | (replicas == "all") for weights in layers])
    matrix, scores = supra_matrix(layers, coupling)[kept][:, kept], np.zeros(len(kept))
    if kind == "pagerank":
        scores[kept] = walk_shares(matrix, np.ones(len(matrix)), 0.85)
    else:
        of = {"eigenvector": matrix.T, "hub": matrix @ matrix.T, "authority": matrix.T @ matrix}
        values, vectors = np.linalg.eig(of[kind])
        scores[kept] = abs(vectors[:, values.real.argmax()])
    return scores.reshape(len(layers), -1) / scores.sum()


def random_walk(layers, seeds, restart, delta):
    """By [layer, node]."""
    count = len(layers)
    within = [(1 - delta) * (weights - np.diag(weights.diagonal())) for weights in layers]
    matrix = supra_matrix(within, delta / max(count - 1, 1))
    return walk_shares(matrix, np.tile(seeds, count), 1 - restart).reshape(count, -1)


def multirank(layers, a, s, gamma):
    """Scores and influences, by solving for each in turn."""
    active = has_edge(sum(layers))
    influence = np.array([float(weights.any()) for weights in layers])
    for _ in range(300):
        scores = walk_shares(np.tensordot(influence, layers, 1), active, 0.85)
        for place, weights in enumerate(layers):
            if weights.any():
                shares = weights.sum(axis=0)[active] / weights.sum()
                influence[place] = (
                    weights.sum() ** a * (shares @ scores[active] ** (s * gamma)) ** s
                )
        influence /= influence.sum()
    return scores, influence


def functional_pagerank(layers, weight_of_set, weighted):
    """``weight_of_set`` is given the places of the layers that join a pair."""
    weights = np.zeros_like(layers[0])
    for i, j in zip(*np.nonzero(sum(layers)), strict=True):
        joining = tuple(place for place, layer in enumerate(layers) if layer[i, j])
        weights[i, j] = weight_of_set(joining) * (sum(layers)[i, j] if weighted else 1)
    return walk_shares(weights, has_edge(weights), 0.85)
