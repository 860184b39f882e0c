"""Degrees and strengths of every node in every layer."""

from typing import TypeAlias

import numpy as np
import xarray as xr

from mxdask.arrays import Array, Bools, Floats, Ints, joined
from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import Task, add, combine, task
from mxdask.kernels.descriptive.degrees import fill_degrees
from mxdask.measures.results import Variable, check_series_size, joined_over_time
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards

_Sums: TypeAlias = tuple[Ints, Floats]  # Degrees and strengths, by [side, cell, node].

_TOTALS = {
    "degree": Variable("edges at the node", "edges", np.int64),
    "strength": Variable("weight of the edges at the node"),
}
_BY_DIRECTION = {
    "in_degree": Variable("edges into the node", "edges", np.int64),
    "in_strength": Variable("weight of the edges into the node"),
    "out_degree": Variable("edges out of the node", "edges", np.int64),
    "out_strength": Variable("weight of the edges out of the node"),
}


def degrees(net: Multiplex, *, compute: bool = True) -> xr.Dataset:
    """Each node's degree and strength (the sum of its edges' weights) in every layer and snapshot.

    In an undirected layer a self-loop counts once. In a directed layer ``degree`` is in plus out.
    If any layer is directed, the result also has ``in_degree``, ``out_degree``, ``in_strength``
    and ``out_strength``; for its undirected layers, these equal the totals.

    Args:
        net: The network.
        compute: As in ``mutual_information``.

    >>> import mxdask as mx
    >>> net = mx.read({"cites": [("a", "c"), ("b", "c")]}, directed=True)
    >>> mx.degrees(net).in_degree.sel(layer="cites").to_series().to_dict()
    {'a': 0, 'b': 0, 'c': 2}
    """
    layout = layout_of(net)
    variables = _TOTALS | _BY_DIRECTION if layout.directed.any() else _TOTALS
    sizes = {"layer": layout.shape[1], "node": len(layout.nodes)}
    check_series_size(variables, sizes, layout.shape[0], lazy=not compute)
    budget = edges_per_task(layout.snapshot_edges.sum())
    rows = max(setting("task-counts") // sizes["node"], 1)
    most = max(rows // sizes["layer"], 1)
    windows = []
    for times in consecutive_groups(layout.snapshot_edges, budget, most):
        parts = degree_tasks(layout, layout.cells(times).ravel(), budget, rows)
        windows.append((len(times), task("degrees", _finish, parts, sizes["layer"])))
    data = joined_over_time(windows, variables, sizes, "Counting degrees", lazy=not compute)
    coordinates = {"layer": layout.layers, "node": layout.nodes}
    return labelled(layout, data, coordinates, {"measure": "degrees"})


def degree_tasks(layout: Layout, cells: Ints, budget: int, most: int) -> list[Task]:
    """Tasks for consecutive groups of cells. A group is one shard, unless it is one large cell."""
    node_count, sides = len(layout.nodes), 3 if layout.directed.any() else 1
    sums = []
    for group in consecutive_groups(layout.planned_edges(cells), budget, most):
        own = cells[group.start : group.stop]
        directed = layout.is_directed(own)
        parts = [
            task("count-degrees", _count, shard, directed, sides, node_count)
            for shard in shards(layout, own, budget)
        ]
        sums.append(combine("add-degrees", _added, parts))
    return sums


def _count(shard: Shard, directed: Bools, sides: int, node_count: int) -> _Sums:
    shape = sides, len(shard), node_count
    sums = np.zeros(shape, np.int64), np.zeros(shape)
    fill_degrees(shard.views(weighted=True), directed, *sums)
    return sums


def _added(parts: list[_Sums]) -> _Sums:
    degrees, strengths = zip(*parts, strict=True)
    return add(list(degrees)), add(list(strengths))


def _finish(parts: list[_Sums], layers: int) -> dict[str, Array]:
    values = {}
    for name, pieces in zip(_TOTALS, zip(*parts, strict=True), strict=True):
        for prefix, sums in zip(("", "in_", "out_"), joined(pieces, axis=1), strict=False):
            values[prefix + name] = sums.reshape(-1, layers, sums.shape[1])
    return values
