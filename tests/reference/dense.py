"""The form of a network that the twins work on."""

from itertools import combinations, permutations

import numpy as np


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
