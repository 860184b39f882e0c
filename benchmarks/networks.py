"""Inputs with heavy-tailed degrees, communities and overlapping layers, with node ids shuffled."""

import numpy as np
import pandas as pd

from mxdask.arrays import Ints


class Population:
    """Nodes with Pareto fitness, in communities of about a hundred that keep 80% of their edges."""

    def __init__(self, nodes: int, seed: int = 0) -> None:
        self.nodes, self.rng = nodes, np.random.default_rng(seed)
        self._size = max(min(100, nodes // 4), 1)
        self._mass = np.append(
            0, np.cumsum(np.minimum(1 + self.rng.pareto(1.5, nodes), nodes / 100 + 5))
        )
        self._ids = self.rng.permutation(nodes)
        self.community = np.empty(nodes, np.int64)
        self.community[self._ids] = np.arange(nodes) // self._size

    def _draw(self, count: int, directed: bool) -> Ints:
        mass, rng = self._mass, self.rng
        sources = np.searchsorted(mass, np.sort(rng.random(count)) * mass[-1], side="right") - 1
        first, inside = sources // self._size * self._size, rng.random(count) < 0.8
        low = np.where(inside, mass[first], 0)
        high = np.where(inside, mass[np.minimum(first + self._size, self.nodes)], mass[-1])
        targets = np.searchsorted(mass, rng.uniform(low, high), side="right") - 1
        sources, targets = self._ids[sources], self._ids[np.minimum(targets, self.nodes - 1)]
        if not directed:
            sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
        return (sources * self.nodes + targets)[sources != targets]

    def layer(self, edges: int, like: Ints | None = None, directed: bool = False) -> Ints:
        """Exactly this many distinct edges, as source × nodes + target; 30% come from ``like``."""
        found = (
            np.empty(0, np.int64) if like is None else self.rng.permutation(like)[: 3 * edges // 10]
        )
        while len(found) < edges:
            drawn = self.rng.permutation(self._draw(edges, directed))
            found = pd.unique(np.concatenate([found, drawn]))
        return np.sort(found[:edges])

    def history(self, layers: int, snapshots: int, edges: int) -> list[list[Ints]]:
        """Layers overlap with one shared graph and with their own past."""
        shared = self.layer(edges)
        series = [[self.layer(edges, shared) for _ in range(layers)]]
        for _ in range(snapshots - 1):
            series.append([self.layer(edges, np.append(old, shared)) for old in series[-1]])
        return series

    def table(self, series: list[list[Ints]]) -> pd.DataFrame:
        sizes = [len(layer) for snapshot in series for layer in snapshot]
        sources, targets = np.divmod(
            np.concatenate([np.concatenate(s) for s in series]), self.nodes
        )
        times, layers = np.divmod(np.repeat(np.arange(len(sizes)), sizes), len(series[0]))
        table = pd.DataFrame({"source": sources, "target": targets, "layer": layers})
        return table.assign(time=times) if len(series) > 1 else table
