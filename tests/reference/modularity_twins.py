"""Multislice modularity from the whole supra-matrix, written out."""

from itertools import product

import numpy as np


class Multislice:
    """Of some (time, layer) cells of a ``Dense`` network. Replicas go by cell, and then by node."""

    def __init__(self, dense, cells, coupling=1, resolution=1, weighted=False):
        size = len(dense.nodes)
        self.edges = np.zeros((len(cells) * size,) * 2)
        self.expected, self.couplings = np.zeros_like(self.edges), np.zeros_like(self.edges)
        for place, (time, layer) in enumerate(cells):
            matrix = dense.weights[time, layer]
            matrix = (matrix + matrix.T * (layer in dense.directed)) * (1 - np.eye(size))
            matrix = matrix if weighted else 1.0 * (matrix > 0)
            own, strengths = slice(place * size, (place + 1) * size), matrix.sum(axis=1)
            self.edges[own, own] = matrix
            if matrix.any():
                self.expected[own, own] = resolution * np.outer(strengths, strengths) / matrix.sum()
        self.active = self.edges.any(axis=1)
        for (i, one), (j, other) in product(enumerate(cells), repeat=2):
            steps = abs(dense.times.index(one[0]) - dense.times.index(other[0]))
            if (steps, one[1] == other[1]) in [(0, False), (1, True)]:
                for a, b in zip(
                    range(i * size, (i + 1) * size), range(j * size, (j + 1) * size), strict=True
                ):
                    self.couplings[a, b] = coupling * self.active[a] * self.active[b]
        self.links = self.edges + self.couplings
        self.gains = (self.links - self.expected) / (self.links.sum() or np.nan)

    def modularity(self, labels):
        labels = np.ravel(labels)
        return np.sum(self.gains * (labels[:, None] == labels))

    def is_connected(self, members):
        inside, reached = self.links[np.ix_(members, members)] > 0, np.arange(len(members)) == 0
        for _ in members:
            reached |= inside[reached].any(axis=0)
        return reached.all()

    def best_modularity(self):
        """Over every partition of the replicas with an edge."""
        gains = self.gains[np.ix_(self.active, self.active)]
        labels = np.zeros((1, 1), int)
        for _ in range(len(gains) - 1):
            labels = np.array([[*row, new] for row in labels for new in range(max(row) + 2)])
        return ((labels[:, :, None] == labels[:, None]) * gains).sum(axis=(1, 2)).max()
