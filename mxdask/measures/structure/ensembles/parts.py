"""Layers as parts that each fit a task, with their edges grouped by the degree classes of the ends.

A block lies within one group, so entropies add over parts that share no group.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Ints
from mxdask.execution.scheduler import compute, persist
from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import Task, add, combine, constant, exchange, task
from mxdask.kernels.compiler.views import view_arrays
from mxdask.kernels.edges.degrees import add_degrees
from mxdask.kernels.edges.keys import endpoints
from mxdask.kernels.structure.ensembles.degree_groups import GroupedLayers, group_layers
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards, whole

_SIMPLE = {"undirected": True, "self_loops": False}
_SLACK = 1.2  # A part of a large layer may pass an even share by this factor, as groups stay whole.


class Part(NamedTuple):
    """Some whole layers, or some whole groups of one layer, or one group in several tasks."""

    first: int  # The place of its first cell among those asked for.
    edges: Ints  # By cell.
    grouped: Sequence[Task]  # Each gives ``GroupedLayers``.


def held_parts(layout: Layout, cells: Ints, degree_classes: str) -> list[Part]:
    """The parts of these cells, kept on the workers for many draws."""
    edges, nodes, limit = layout.planned_edges(cells), len(layout.nodes), setting("task-edges")
    size = min(edges_per_task(edges.sum()), setting("block-edges"), limit)
    most = max(limit // nodes, 1) if degree_classes == "none" else None  # Each lists all nodes.
    parts = []
    for own in consecutive_groups(edges, size, most):
        if edges[own.start] > limit:
            parts += _spread_parts(layout, cells[own], own.start, degree_classes)
        else:
            shard = whole(layout, cells[own], **_SIMPLE)
            grouped = task("group-edges", _group_cells, shard, nodes, degree_classes)
            parts.append(Part(own.start, edges[own], [grouped]))
    held = iter(persist([each for part in parts for each in part.grouped]))
    return [part._replace(grouped=[next(held) for _ in part.grouped]) for part in parts]


def _group_cells(shard: Shard, nodes: int, degree_classes: str) -> GroupedLayers:
    return group_layers(shard.views(), nodes, degree_classes)


def _spread_parts(layout: Layout, cell: Ints, place: int, degree_classes: str) -> list[Part]:
    """Three passes over a large layer: for its degrees, for its groups' sizes, and a shuffle."""
    limit, nodes = setting("task-edges"), len(layout.nodes)
    pieces = shards(layout, cell, limit / 4, **_SIMPLE)
    counted = [task("count-degrees", _degrees, shard, nodes) for shard in pieces]
    (degrees,) = compute([combine("add-degrees", add, counted)], "Counting degrees")
    if not degrees.any():
        return []
    ordered = _group_keys([np.empty(0, np.int64)], degrees, degree_classes)
    class_sizes, class_of = np.diff(ordered.class_offsets), np.zeros(nodes, np.int32)
    class_of[ordered.nodes] = np.repeat(np.arange(len(class_sizes)), class_sizes)
    classes = constant("degree-classes", class_of), len(class_sizes)
    found = compute([task("count-groups", _group_sizes, each, *classes) for each in pieces])
    sizes = np.zeros(len(class_sizes) ** 2, np.int64)
    for groups, counts in found:
        sizes[groups] += counts
    # A run of groups goes to one receiver; but a large group to one for each run of shards.
    filled = np.flatnonzero(sizes)
    even = _SLACK * sizes.sum() / np.ceil(sizes.sum() / limit)
    runs = [filled[own] for own in consecutive_groups(sizes[filled], min(even, limit))]
    starts, receivers = np.array([run[0] for run in runs]), [0]
    routes = np.empty((len(pieces), len(runs)), np.int64)
    for route, run in zip(routes.T, runs, strict=True):
        route[:] = receivers[-1]
        if sizes[run[0]] > limit:
            shares = np.array([counts[groups == run[0]].sum() for groups, counts in found])
            senders = np.flatnonzero(shares)
            for number, own in enumerate(consecutive_groups(shares[senders], limit)):
                route[senders[own]] += number
        receivers.append(int(route.max()) + 1)
    routed = [
        task("route-edges", _route, shard, *classes, starts, route, receivers[-1])
        for shard, route in zip(pieces, routes, strict=True)
    ]
    shared = constant("degrees", degrees)
    grouped = [
        task("group-edges", _group_keys, keys, shared, degree_classes)
        for keys in exchange("edges", routed, receivers[-1], np.concatenate)
    ]
    return [
        Part(place, sizes[run].sum(keepdims=True), grouped[receivers[i] : receivers[i + 1]])
        for i, run in enumerate(runs)
    ]


def _degrees(shard: Shard, nodes: int) -> Ints:
    degrees = np.zeros(nodes, np.int32)
    add_degrees(shard[0].keys, None, False, degrees, degrees)
    return degrees


def _groups_of(keys: Ints, class_of: Ints, classes: int) -> Ints:
    p, q = (class_of.take(ends) for ends in endpoints(keys))
    return np.asarray(np.minimum(p, q) * np.int64(classes) + np.maximum(p, q))


def _group_sizes(shard: Shard, class_of: Ints, classes: int) -> tuple[Ints, Ints]:
    sizes = np.bincount(_groups_of(shard[0].keys, class_of, classes))
    return np.flatnonzero(sizes), sizes[sizes > 0]


def _route(
    shard: Shard, class_of: Ints, classes: int, starts: Ints, route: Ints, receivers: int
) -> list[Ints]:
    keys = shard[0].keys
    # A narrow type gets NumPy's radix sort.
    by_group = route.astype(np.min_scalar_type(receivers)).repeat(np.diff([*starts, classes**2]))
    to = by_group.take(_groups_of(keys, class_of, classes) - starts[0])
    order, stops = np.argsort(to, kind="stable"), np.bincount(to, minlength=receivers).cumsum()
    return [keys.take(own) for own in np.split(order, stops[:-1])]


def _group_keys(keys: list[Ints], degrees: Ints, degree_classes: str) -> GroupedLayers:
    views = view_arrays([np.concatenate(keys)])
    return group_layers(views, len(degrees), degree_classes, degrees.astype(np.uint32))
