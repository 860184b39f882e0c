"""Partitioning each group of coupled slices: small groups many to a task, and large ones spread."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import edges_per_batch
from mxdask.execution.tasks import task
from mxdask.kernels.structure.leiden.coarsening import renumber
from mxdask.measures.structure.leiden import search
from mxdask.measures.structure.leiden.multislice import Objective, multislice_graph
from mxdask.network.layout import Layout
from mxdask.network.operator import (
    ReadAs,
    Stack,
    arc_counts,
    held_stack,
    should_spread,
    spread_stack,
)
from mxdask.network.operator.building import terms_of
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups

_SETUP_ARCS = 2000  # Setting up a group's graph takes as long as a pass over so many arcs.


class _Communities(NamedTuple):
    replicas: Ints  # Those with an edge, in order, numbered as in a ``Stack``.
    labels: Ints
    modularity: float


def leiden_partitions(
    layout: Layout,
    groups: Ints,
    streams: Sequence[int],
    objective: Objective,
    rough: bool,
    out: Ints,
) -> Floats:
    """Label each replica that has an edge in ``out[cell, node]``, and give each group's modularity.

    ``groups[group, time, layer]`` are the cells, and each group has its own random stream.
    ``search`` explains ``rough``.
    """
    read_as = ReadAs(objective.weighted, undirected=True, self_loops=False)
    shape = groups.shape[1], groups.shape[2], len(layout.nodes)
    cells = groups.reshape(len(groups), -1)
    partition = partial(_partition, shape=shape, objective=objective, rough=rough)
    arcs = arc_counts(layout, cells, read_as).sum(axis=1)
    is_spread = should_spread(arcs[:, None])[:, 0]
    held = np.flatnonzero(~is_spread & (arcs > 0))
    passes = np.array([search.planned_iterations(count) for count in arcs[held].tolist()], int)
    costs = arcs[held] * passes + _SETUP_ARCS + shape[2] // 4
    batches = [held[batch] for batch in consecutive_groups(costs, edges_per_batch(costs.sum()))]
    tasks = [
        task(
            "leiden",
            _partition_groups,
            read_as.shards(layout, cells[batch].ravel())[0],
            tuple(streams[group] for group in batch),
            shape,
            objective.weighted,
            partition,
        )
        for batch in batches
    ]
    modularity = np.full(len(groups), np.nan)

    def enter(group: int, found: _Communities) -> None:
        places, nodes = np.divmod(found.replicas, shape[2])
        out[cells[group, places], nodes], modularity[group] = found.labels, found.modularity

    for batch, results in zip(batches, compute(tasks, "Finding communities"), strict=True):
        for group, found in zip(batch, results, strict=True):
            enter(group, found)
    for group in np.flatnonzero(is_spread).tolist():
        stack = spread_stack(layout, cells[group], read_as)
        enter(group, partition(stack, streams[group]))
        del stack  # The workers then free its blocks before they build the next.
    return modularity


def _partition_groups(
    shard: Shard,
    streams: Sequence[int],
    shape: tuple[int, int, int],
    weighted: bool,
    partition: Callable[[Stack, int], _Communities],
) -> list[_Communities]:
    size, found = shape[0] * shape[1], []
    for group, stream in enumerate(streams):
        slices = (shard[cell] for cell in range(group * size, (group + 1) * size))
        terms = terms_of(slices, np.zeros(size, bool), None, weighted)
        found.append(partition(held_stack(terms, shape[2]), stream))
    return found


def _partition(
    stack: Stack, stream: int, shape: tuple[int, int, int], objective: Objective, rough: bool
) -> _Communities:
    if not len(stack.replicas):
        return _Communities(stack.replicas, stack.replicas, np.nan)
    graph = multislice_graph(stack, shape, objective)
    labels, loss = search.search(graph, stream, rough)
    order = stack.operator.order.row_of[np.sort(stack.operator.nodes)]
    labels = labels[order]
    renumber(labels)
    return _Communities(stack.replicas[order], labels, 1 - loss / graph.total)
