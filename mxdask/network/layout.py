"""The client's map of a network: its labels, and which block holds which edges.

Selecting, resampling, grouping and aggregating only rewrite this map. No edge moves until a task
asks for it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mxdask.arrays import Array, Bools, Ints, matches
from mxdask.checks import LabelFinder, as_list
from mxdask.errors import LimitError
from mxdask.execution.tasks import Task, constant
from mxdask.network.block import Block, BlockStatistics
from mxdask.network.origin import Origin
from mxdask.network.timeline import Timeline

# Makes the given runs' keys in [low, high) inside the task that needs them, as from a file.
Loader: TypeAlias = Callable[[Ints, int, int], Block]

MAX_CELLS = 10**8  # In one array. A network may have far more, nearly all empty.

# One row for each run that holds edges. ``directed`` says how it is stored.
RUN = np.dtype(
    [(name, np.int64) for name in ("chunk", "run", "time", "layer", "edges", "loops")]
    + [("directed", np.bool_)],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Chunk:
    """Where a block comes from, and its range of keys, [low, high). Both ends are even."""

    source: Task | Loader
    low: int
    high: int
    quantiles: Ints
    edges: int
    weighted: bool


def run_table(
    chunk: int, times: Ints, layers: Ints, statistics: BlockStatistics, directed: Bools
) -> Array:
    """The rows for a block whose runs are these cells; ``directed`` is by layer."""
    filled = np.flatnonzero(statistics.edges)
    rows = np.empty(len(filled), RUN)
    rows["chunk"], rows["run"] = chunk, filled
    rows["time"], rows["layer"] = times[filled], layers[filled]
    rows["edges"], rows["loops"] = statistics.edges[filled], statistics.loops[filled]
    rows["directed"] = directed[rows["layer"]]
    return rows


@dataclass(frozen=True, eq=False)
class Layout:
    """A cell is one layer in one snapshot. Only the methods here know how cells are numbered."""

    nodes: pd.Index  # Sorted.
    layers: pd.Index
    directed: Bools  # By layer.
    timeline: Timeline
    chunks: Sequence[Chunk]
    runs: Array  # Of RUN, in any order.
    # A store gives new nodes the next free ids, so after an append the ids in its keys may not be
    # positions in ``nodes``. This is then the position of each id. Shards apply it. After a drop,
    # there may be more ids than nodes.
    node_positions: Ints | None = None
    # False where ``runs`` gives only estimates of the edges: they are not made yet.
    counted: bool = True
    attributes: pd.DataFrame | None = None  # By node, in the order of ``nodes``.
    notes: tuple[str, ...] = field(default=())  # What the reader found, for the summary.
    origin: Origin | None = None  # None if it was not read.

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.timeline), len(self.layers)

    def cells(self, times: Any = None, layers: Any = None) -> Ints:
        """Cell numbers as [time, layer], for positions; all by default."""
        times = np.arange(self.shape[0]) if times is None else np.asarray(times)
        layers = np.arange(self.shape[1]) if layers is None else np.asarray(layers)
        if times.size * layers.size > MAX_CELLS:
            raise LimitError(
                f"This would go through {layers.size:,} layers in each of {times.size:,} "
                f"snapshots, and the limit is {MAX_CELLS:,} in all. Select or group some layers, "
                "or use a longer period."
            )
        return np.asarray(np.add.outer(times * self.shape[1], layers), np.int64)

    def cell_at(self, times: Any, layers: Any) -> Ints:
        """The cell of each time and layer, taken in pairs. They broadcast."""
        return np.asarray(np.multiply(times, self.shape[1], dtype=np.int64) + layers)

    def times_of(self, cells: Any) -> Ints:
        return np.asarray(cells // self.shape[1])

    def layers_of(self, cells: Any) -> Ints:
        return np.asarray(cells % self.shape[1])

    def is_directed(self, cells: Any) -> Bools:
        return np.asarray(self.directed[self.layers_of(cells)])

    def cell_name(self, cell: int) -> str:
        """Such as "talk at 2021", for messages."""
        time, layer = divmod(cell, self.shape[1])
        when = f" at {self.timeline.seed_label(time)}" if self.timeline.is_series else ""
        return f"{self.layers[layer]}{when}"

    def by_stored_id(self, by_node: Array) -> Array:
        """Values in the order of ``nodes``, rearranged for the ids that blocks hold."""
        return by_node if self.node_positions is None else by_node[self.node_positions]

    @cached_property
    def shared_positions(self) -> Task | None:
        """``node_positions``, sent once however many tasks use it."""
        return None if self.node_positions is None else constant("positions", self.node_positions)

    @property
    def run_cells(self) -> Ints:
        """The cell that each run belongs to."""
        return self.cell_at(self.runs["time"], self.runs["layer"])

    @cached_property
    def _by_cell(self) -> tuple[Ints, Array, Ints]:
        cells = self.run_cells
        order = np.argsort(cells, kind="stable")
        runs = self.runs[order]
        return cells[order], runs, np.concatenate([[0], np.cumsum(runs["edges"])])

    def runs_in(self, cells: Ints) -> tuple[Array, Ints]:
        """The runs of these cells, and for each the position of its cell."""
        known, runs, _ = self._by_cell
        rows, counts = matches(known, cells)
        return runs.take(rows), np.repeat(np.arange(len(cells)), counts)

    def planned_edges(self, cells: Ints) -> Ints:
        """How many stored edges a task would read for each cell."""
        known, _, before = self._by_cell
        stops = np.searchsorted(known, cells, side="right")
        return before[stops] - before[np.searchsorted(known, cells)]

    @cached_property
    def snapshot_edges(self) -> Ints:
        sums = np.bincount(self.runs["time"], self.runs["edges"], minlength=self.shape[0])
        return sums.astype(np.int64)

    @cached_property
    def _layer_finder(self) -> LabelFinder:
        return LabelFinder("layer", self.layers.tolist())

    def layer_positions(self, wanted: Any) -> Ints:
        """The positions of layers given by label; a label may also be written as text."""
        return np.array([self._layer_finder.position(label) for label in as_list(wanted)], np.int64)

    def with_layers(self, labels: pd.Index, new_of_old: Ints) -> "Layout":
        """Move each layer to a new position, or to -1 to drop it. Layers that meet are added."""
        directed = np.zeros(len(labels), bool)
        directed[new_of_old[self.directed & (new_of_old >= 0)]] = True
        moved = self._moved("layer", new_of_old)
        return replace(moved, layers=labels.rename("layer"), directed=directed)

    def with_times(self, timeline: Timeline, new_of_old: Ints) -> "Layout":
        """The same for snapshots."""
        return replace(self._moved("time", new_of_old), timeline=timeline)

    def with_nodes_of(self, other: "Layout") -> "Layout":
        """With the labels of a layout whose keys hold the same ids."""
        nodes, positions = other.nodes, other.node_positions
        return replace(self, nodes=nodes, node_positions=positions, attributes=None)

    def _moved(self, axis: str, new_of_old: Ints) -> "Layout":
        runs = self.runs[new_of_old[self.runs[axis]] >= 0]
        runs[axis] = new_of_old[runs[axis]]
        origin = self.origin and self.origin.moved(axis, new_of_old)
        return replace(self, runs=runs, origin=origin)
