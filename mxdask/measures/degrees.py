"""Degrees and strengths of every node in every layer."""

import numpy as np
import xarray as xr

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.execution.jobs import Job, add, combine, constant, job
from mxdask.execution.settings import edges_per_task, setting
from mxdask.kernels.arcs import NO_WEIGHTS
from mxdask.kernels.degrees import add_ends
from mxdask.measures.results import Variable, joined_over_time
from mxdask.measures.series import check_series_size
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.multiplex import Multiplex, layout_of
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards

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
    most = max(setting("task-counts") // (sizes["layer"] * sizes["node"]), 1)
    positions = constant("node-positions", layout.node_positions)
    windows = []
    for times in consecutive_groups(layout.snapshot_edges, budget, most):
        parts = _sums(layout, layout.cells(times).ravel(), budget)
        windows.append((len(times), job("degrees", _finish, parts, layout.directed, positions)))
    data = joined_over_time(windows, variables, sizes, "Counting degrees", lazy=not compute)
    coordinates = {"layer": layout.layers, "node": layout.nodes}
    return labelled(layout, data, coordinates, {"measure": "degrees"})


def _sums(layout: Layout, cells: Ints, budget: int) -> list[Job]:
    """Jobs for consecutive groups of cells. A group is one shard, unless it is one large cell."""
    node_count, sides = len(layout.nodes), 1 + int(layout.directed.any())
    most, sums = max(setting("task-counts") // node_count, 1), []
    for group in consecutive_groups(layout.planned_edges(cells), budget, most):
        own = cells[group.start : group.stop]
        directed = layout.directed[own % layout.shape[1]]
        parts = [
            job("count-degrees", _count, shard, directed, sides, node_count)
            for shard in shards(layout, own, budget)
        ]
        sums.append(combine("add-degrees", add, parts))
    return sums


def _count(shard: Shard, directed: Bools, sides: int, node_count: int) -> Floats:
    """Sums as [cell, (in, out), (degree, strength), node]; with one side, both ends go there."""
    sums = np.zeros((len(shard), sides, 2, node_count))
    for cell in np.flatnonzero(shard.sizes).tolist():
        (keys, weights), into, out_of = shard[cell], sums[cell, 0], sums[cell, -1]
        add_ends(keys, NO_WEIGHTS, directed[cell], into[0], out_of[0])
        if weights is None:
            sums[cell, :, 1] = sums[cell, :, 0]
        else:
            add_ends(keys, weights, directed[cell], into[1], out_of[1])
    return sums


def _finish(parts: list[Floats], directed: Bools, positions: Ints | None) -> dict[str, Array]:
    sums = np.concatenate(parts).reshape(-1, len(directed), *parts[0].shape[1:])
    if positions is not None:
        sums = sums[..., np.argsort(positions)]
    by_prefix = {"": sums[:, :, 0]}
    if directed.any():
        total = sums.sum(axis=2)
        sums[:, ~directed] = total[:, ~directed, None]
        by_prefix = {"": total, "in_": sums[:, :, 0], "out_": sums[:, :, 1]}
    return {
        prefix + name: values[:, :, place].astype(variable.dtype, copy=False)
        for prefix, values in by_prefix.items()
        for place, (name, variable) in enumerate(_TOTALS.items())
    }
