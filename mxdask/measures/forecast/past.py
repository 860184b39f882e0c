"""The ties before one snapshot, as lazy tables. A forecast is given nothing else, so none leaks."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints, distinct
from mxdask.execution.scheduler import persist
from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import Task, inline, task
from mxdask.kernels.forecast import nodes
from mxdask.kernels.forecast.histories import (
    SCALES,
    Decay,
    Histories,
    count_successions,
    decay_over,
)
from mxdask.kernels.forecast.succession import Succession, succession_of
from mxdask.kernels.forecast.ties import pair_of_key
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards


class Memory(NamedTuple):
    """How a model looks back. It is settled when the model is fitted."""

    half_lives: tuple[float, ...]  # In snapshots.
    partners: int  # How many close partners each node keeps.


class Survey(NamedTuple):
    """What is known of each layer as a whole."""

    volumes: Floats  # Its usual number of ties.
    pairs: Ints  # How many pairs of nodes can have a candidate in it.
    succession: Succession

    def layers_share(self, total: int) -> int:
        """An equal share of something for each layer that has a past."""
        return total // max(int(np.count_nonzero(self.volumes)), 1)


class Past:
    """Tasks that describe the snapshots before ``time``.

    Attributes:
        histories: For each shard, its ``Histories``.
        tables: A ``NodeTable`` for each of some ranges of layers.
        overall: One for all layers together.
        survey: The ``Survey``.
    """

    def __init__(self, layout: Layout, time: int, memory: Memory) -> None:
        self.layout, self.time, self.memory = layout, time, memory
        self.decay = decay_over(time, np.array(memory.half_lives))
        runs, layers = layout.runs, layout.shape[1]
        earlier = runs["time"] < time
        self._cells = np.unique(layout.run_cells[earlier])
        sizes = np.bincount(runs["layer"][earlier], runs["edges"][earlier], layers)
        self._budget = shard_edges(sizes.sum())
        self._is_small = sizes.sum() <= setting("block-edges")
        self.histories = self._histories_of(self._cells)
        self.overall = self._table(self.histories, np.zeros(layers, np.int64))
        most = max(setting("task-counts") // len(layout.nodes), 1)
        ranges = consecutive_groups(sizes, self._budget, most)
        self.tables = [(own, self._table_of_layers(own)) for own in ranges]
        count = partial(count_successions, decay=self.decay, directed=layout.directed)
        self._counts = in_pairs(np.add, [task("successions", count, h) for h in self.histories])
        self._sizes = [task("layer-sizes", _layer_sizes, table) for _, table in self.tables]
        self.survey = self._survey(across_layers=True)

    def own_layers_only(self) -> "Past":
        """The same, where each layer knows nothing of the others."""
        alone = copy(self)
        alone.overall = self._table(self._histories_of(self._cells[:0]), np.zeros(1, np.int64))
        alone.survey = self._survey(across_layers=False)
        return alone

    def persisted(self) -> "Past":
        """The same with its tables computed, for use in several graphs."""
        ranges, tables = zip(*self.tables, strict=True)
        histories, held = self.histories if self._is_small else [], copy(self)
        held.overall, held.survey, *rest = persist(
            [self.overall, self.survey, *tables, *histories], "Reading the past"
        )
        held.tables = list(zip(ranges, rest, strict=False))
        held.histories = rest[len(ranges) :] or self.histories
        return held

    def _histories_of(self, cells: Ints) -> list[Task]:
        """Those of a large network are made again in each task, as they would not fit in memory."""
        layout, call = self.layout, partial(task, "histories") if self._is_small else inline
        ages, layers = self.time - layout.times_of(cells), layout.layers_of(cells)
        parts = shards(layout, cells, self._budget, self_loops=False)
        return [call(_histories, shard, ages, layers) for shard in parts]

    def _table_of_layers(self, own: range) -> Task:
        layers, group_of = self.layout.layers_of(self._cells), np.full(self.layout.shape[1], -1)
        group_of[own] = own
        if len(own) == len(group_of):
            return self._table(self.histories, group_of)
        return self._table(self._histories_of(self._cells[group_of[layers] >= 0]), group_of)

    def _table(self, histories: list[Task], group_of: Ints) -> Task:
        sizes = len(self.layout.nodes), self.memory.partners
        arguments = self.decay.shares, self.layout.directed, group_of, *sizes
        parts = [task("node-sums", nodes.node_sums, each, *arguments) for each in histories]
        sums = in_pairs(partial(_added, self.memory.partners), parts)
        return task("node-table", nodes.node_table, sums, len(group_of), *sizes)

    def _survey(self, across_layers: bool) -> Task:
        known = self._counts, self._sizes, self.overall, self.decay, self.layout.directed
        return task("survey", _survey, *known, across_layers)


def shard_edges(total: float) -> int:
    """Sorting a shard by pair takes several times its memory, so shards are small."""
    return min(edges_per_task(total), setting("block-edges"))


def in_pairs(function: Callable[[Any, Any], Any], tasks: Sequence[Task]) -> Task:
    """Like ``combine``, for values so large that a worker should hold only two."""
    if len(tasks) == 1:
        return tasks[0]
    half = len(tasks) // 2
    return task(
        "merge", function, in_pairs(function, tasks[:half]), in_pairs(function, tasks[half:])
    )


def _histories(shard: Shard, ages: Ints, layers: Ints) -> Histories:
    block = shard.as_block()
    order = np.argsort(block.keys >> 1, kind="stable")  # The cells are in order of time.
    keys = block.keys[order]
    channels = np.repeat(2 * layers.astype(np.int16), block.sizes)[order]
    channels += keys & 1
    keys >>= 1
    starts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
    weights = np.full(len(keys), np.log(2), np.float32)
    if block.weights is not None:
        np.log1p(block.weights[order], out=weights)
    ages = np.repeat(ages.astype(np.int32), block.sizes)[order]
    offsets = np.append(starts, len(keys))
    return Histories(pair_of_key(keys[starts] << 1), offsets, ages, channels, weights)


def _added(width: int, one: nodes.NodeSums, other: nodes.NodeSums) -> nodes.NodeSums:
    return nodes.added_sums(one, other, distinct([one.keys, other.keys]), width)


def _layer_sizes(table: nodes.NodeTable) -> Floats:
    """By layer: the rates of its nodes, and its pairs with a past."""
    degrees = np.concatenate([[0], np.cumsum(table.degrees, dtype=np.int64)])
    return np.array([table.totals[:, SCALES], np.diff(degrees[table.starts]) // 2])


def _survey(
    counts: Floats,
    sizes: list[Floats],
    overall: nodes.NodeTable,
    decay: Decay,
    directed: Bools,
    across_layers: bool,
) -> Survey:
    rates, pairs = np.sum(sizes, axis=0)
    volumes = rates / (2 - directed)
    anywhere = overall.degrees.sum(dtype=np.int64) // 2
    pairs = np.maximum(pairs.astype(np.int64), anywhere) * (volumes > 0)
    succession = succession_of(counts, decay.elapsed[-1], volumes, directed, across_layers)
    return Survey(volumes, pairs, succession)
