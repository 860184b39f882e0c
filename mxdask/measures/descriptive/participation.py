"""Who spreads over the layers, and who keeps to one."""

from typing import Any

import numpy as np
import xarray as xr

from mxdask.arrays import Array, Floats
from mxdask.errors import InputError
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import combine, task
from mxdask.measures.descriptive.degrees import degree_tasks
from mxdask.measures.results import Variable, check_ranking_size
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout


def participation(net: Multiplex, *, weighted: bool = False) -> xr.Dataset:
    """How evenly each node's edges are spread over the layers, from 0 (all in one) to 1.

    With L layers and degrees k as in ``degrees``, it is L / (L − 1) · [1 − Σ (k / Σk)²] (Battiston
    and others 2014, *Structural measures for multiplex networks*), and NaN for a node with no edge.
    ``total_degree`` is Σk: the value of a node with few edges says little.

    Args:
        net: The network.
        weighted: Use strengths in place of degrees.

    >>> import mxdask as mx
    >>> net = mx.read({"talk": [("a", "b"), ("a", "c")], "work": [("a", "b")]})
    >>> mx.participation(net).participation.round(2).to_series().to_dict()
    {'a': 0.89, 'b': 1.0, 'c': 0.0}
    """
    layout = layout_of(net)
    check_participation(layout)
    (times, layers), node_count = layout.shape, len(layout.nodes)
    check_ranking_size(layout, 2)
    budget = edges_per_task(layout.snapshot_edges.sum())
    most, by_time = max(setting("task-counts") // node_count, 1), []
    for time in range(times):
        cells = layout.cells(time)
        filled = cells[layout.planned_edges(cells) > 0]
        groups = degree_tasks(layout, filled if len(filled) else cells[:1], budget, most)
        moments = [task("square-degrees", _moments, group, bool(weighted)) for group in groups]
        by_time.append(combine("add-degrees", _merged, moments))
    totals, norms = np.stack(compute(by_time, "Counting degrees"), axis=1)
    with np.errstate(invalid="ignore"):
        values = np.clip(layers / (layers - 1) * (1 - (norms / totals) ** 2), 0, 1)
    variables = {
        "participation": (("time", "node"), values, Variable("participation coefficient").attrs),
        "total_degree": (("time", "node"), totals, Variable("degree over all layers").attrs),
    }
    parameters = {"measure": "participation", "weighted": int(bool(weighted))}
    return labelled(layout, variables, {"node": layout.nodes}, parameters)


def check_participation(layout: Layout, **_: Any) -> None:
    if layout.shape[1] < 2:
        raise InputError("Participation needs at least two layers, and the network has one.")


def _moments(sums: tuple[Array, Array], weighted: bool) -> Floats:
    """By node, over some layers: the sum of the degrees, and their Euclidean norm."""
    degrees = sums[weighted][0]
    if weighted:  # The square of an extreme weight would leave the floats' range.
        return np.array([degrees.sum(axis=0), np.hypot.reduce(degrees, axis=0)])
    squares = np.einsum("ln,ln->n", degrees, degrees, dtype=float)
    return np.array([degrees.sum(axis=0), np.sqrt(squares)])


def _merged(parts: list[Floats]) -> Floats:
    totals, norms = np.stack(parts, axis=1)
    return np.array([totals.sum(axis=0), np.hypot.reduce(norms, axis=0)])
