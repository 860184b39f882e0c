"""Calling a function on many operators: small ones many to a task, and large ones spread out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.checks import listing
from mxdask.errors import ConvergenceError
from mxdask.execution.scheduler import active_client, compute, thread_count
from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import task
from mxdask.network.layout import Layout
from mxdask.network.operator.building import (
    AS_STORED,
    ReadAs,
    held_operator,
    spread_operator,
    terms_of,
)
from mxdask.network.operator.matrix import SparseOperator
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups

Value = TypeVar("Value")


class _Sum(NamedTuple):
    places: Ints  # Of its cells in the task's shard.
    directed: Bools
    coefficients: Floats | None
    name: str


def map_operators(
    layout: Layout,
    name: str,
    function: Callable[[SparseOperator], Value],
    *,
    sums: Sequence[Ints] | None = None,
    coefficients: Sequence[Floats] | None = None,
    read_as: ReadAs = AS_STORED,
) -> list[Value]:
    """``function(operator)`` for each layer of each snapshot in turn, or for each of some sums.

    The function runs in a task of this name if the operator fits one, and else on the client, with
    the operator spread over the workers. Its errors reach the caller either way, and a
    ``ConvergenceError`` then says which layer it is about.

    Args:
        sums: For each operator, the cells to add up.
        coefficients: For each sum, a positive factor for each of its cells.
    """
    sums = list(layout.cells().reshape(-1, 1)) if sums is None else sums
    factors: Sequence[Floats | None] = [None] * len(sums) if coefficients is None else coefficients
    arcs = np.array([arc_counts(layout, cells, read_as).sum() for cells in sums])
    spread, node_count = should_spread(arcs[:, None])[:, 0], len(layout.nodes)
    small = np.flatnonzero(~spread)
    costs, most = arcs[small] + node_count, max(setting("task-counts") // node_count, 1)
    names = [listing([*map(layout.cell_name, cells)]) for cells in sums]
    directed = [read_as.is_directed(layout, cells) for cells in sums]
    tasks = []
    for group in consecutive_groups(costs, edges_per_task(costs.sum()), most):
        cells = np.unique(np.concatenate([sums[i] for i in small[group]]))
        own = tuple(
            _Sum(np.searchsorted(cells, sums[i]), directed[i], factors[i], names[i])
            for i in small[group]
        )
        (shard,) = read_as.shards(layout, cells)
        tasks.append(task(name, _apply, function, shard, own, read_as.weighted, node_count))
    found = (value for values in compute(tasks, name.capitalize()) for value in values)
    return [
        _call(function, spread_operator(layout, sums[i], factors[i], read_as), names[i])
        if spread[i]
        else next(found)
        for i in range(len(sums))
    ]


def arc_counts(layout: Layout, cells: Ints, read_as: ReadAs = AS_STORED) -> Ints:
    """About how many entries each cell would give an operator."""
    edges = layout.planned_edges(cells.ravel()).reshape(cells.shape)
    return np.asarray(edges * (2 - read_as.is_directed(layout, cells)))


def should_spread(arcs: Ints) -> Bools:
    """Which operators to spread, given their arcs by [chain, link]. A chain's links take turns.

    Those that fit no task must be. Others are only if whole chains would leave threads idle, and
    a round trip to the workers is cheap, which on a cluster it is not.
    """
    by_chain = arcs.sum(axis=1)
    pays = active_client() is None and by_chain.max() * thread_count() > 1.5 * by_chain.sum()
    return np.asarray(
        (arcs > setting("task-edges")) | (pays & (arcs > 4 * setting("least-task-edges")))
    )


def _apply(
    function: Callable[[SparseOperator], Value],
    shard: Shard,
    sums: Sequence[_Sum],
    weighted: bool,
    node_count: int,
) -> list[Value]:
    values = []
    for places, directed, coefficients, name in sums:
        terms = terms_of((shard[place] for place in places), directed, coefficients, weighted)
        values.append(_call(function, held_operator(terms, node_count), name))
    return values


def _call(
    function: Callable[[SparseOperator], Value], operator: SparseOperator, name: str
) -> Value:
    try:
        return function(operator)
    except ConvergenceError as error:
        raise ConvergenceError(f"In {name}: {error}", *error.options) from error
