"""A network as a plain script holds it: sorted arrays of integers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse

from mxdask.arrays import Array, Floats, Ints


@dataclass(frozen=True)
class Edges:
    """Distinct edges, sorted by cell (time × layers + layer), source and target."""

    nodes: pd.Index
    layers: pd.Index
    snapshots: int
    directed: bool
    cell: Ints
    source: Ints
    target: Ints
    weight: Floats

    @classmethod
    def from_table(cls, table: pd.DataFrame, directed: bool) -> "Edges":
        ends, nodes = pd.factorize(pd.concat([table.source, table.target]), sort=True)
        source, target = np.split(ends, 2)
        if not directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        cell, layers = pd.factorize(table.layer, sort=True)
        if "time" in table:
            cell = cell + pd.factorize(table.time, sort=True)[0] * len(layers)
        keys = (cell * len(nodes) + source) * len(nodes) + target
        if "weight" in table:
            keys, places = np.unique(keys, return_inverse=True)
            weight = np.bincount(places, table.weight)
        else:
            keys, weight = np.unique(keys, return_counts=True)
        rows, target = np.divmod(keys, len(nodes))
        cell, source = np.divmod(rows, len(nodes))
        snapshots = int(cell[-1]) // len(layers) + 1
        return cls(nodes, layers, snapshots, directed, cell, source, target, weight.astype(float))

    @classmethod
    def from_pairs(cls, layers: list[Ints], nodes: int, directed: bool = False) -> "Edges":
        """One snapshot, from each layer's sorted pairs as source × nodes + target."""
        cell = np.repeat(np.arange(len(layers)), [len(pairs) for pairs in layers])
        ends = np.divmod(np.concatenate(layers), nodes)
        labels = pd.RangeIndex(nodes), pd.RangeIndex(len(layers))
        return cls(*labels, 1, directed, cell, *ends, np.ones(len(cell)))

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.snapshots, len(self.layers), len(self.nodes)

    @property
    def cells(self) -> int:
        return self.snapshots * len(self.layers)

    @property
    def samples(self) -> int:
        """The pairs of distinct nodes."""
        return len(self.nodes) * (len(self.nodes) - 1) // (2 - self.directed)

    @cached_property
    def pair(self) -> Ints:
        return self.source * len(self.nodes) + self.target

    @cached_property
    def offsets(self) -> Ints:
        return np.searchsorted(self.cell, np.arange(self.cells + 1))

    def by_cell(self, values: Array) -> list[Array]:
        return np.split(values, self.offsets[1:-1])

    @property
    def series(self) -> list[list[Ints]]:
        """The pairs of each layer of each snapshot."""
        pairs, layers = self.by_cell(self.pair), len(self.layers)
        return [pairs[first : first + layers] for first in range(0, self.cells, layers)]

    def take(self, rows: Array | slice) -> "Edges":
        names = "cell", "source", "target", "weight"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @cached_property
    def loopless(self) -> "Edges":
        return self.take(self.source != self.target)

    @cached_property
    def simple(self) -> "Edges":
        """Undirected, and without self-loops."""
        edges = self.loopless
        if not self.directed:
            return edges
        ends = np.sort([edges.source, edges.target], axis=0)
        (cell, source, target), rows = np.unique([edges.cell, *ends], axis=1, return_index=True)
        return replace(edges.take(rows), directed=False, cell=cell, source=source, target=target)

    @cached_property
    def arcs(self) -> "Edges":
        """With each undirected edge both ways."""
        if self.directed:
            return self
        back = self.loopless
        both = replace(
            self,
            cell=np.append(self.cell, back.cell),
            source=np.append(self.source, back.target),
            target=np.append(self.target, back.source),
            weight=np.append(self.weight, back.weight),
        )
        return both.take(np.argsort(both.cell * len(self.nodes) ** 2 + both.pair))

    @cached_property
    def incidence(self) -> scipy.sparse.csr_array:
        """Weights, with a row for each cell and a column for each pair that is ever an edge."""
        columns = np.unique(self.pair, return_inverse=True)[1]
        return scipy.sparse.csr_array(
            (self.weight, columns.astype(np.int32), self.offsets.astype(np.int32))
        )

    def __str__(self) -> str:
        snapshots, layers, nodes = self.shape
        return f"{nodes:,} | {layers:,} | {snapshots:,} | {len(self.cell):,}"
