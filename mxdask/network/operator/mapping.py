"""Calling a function on many operators: small ones many to a task, and large ones spread out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.checks import listing
from mxdask.errors import ConvergenceError
from mxdask.execution.scheduler import active_client, compute, thread_count
from mxdask.execution.settings import edges_per_batch, setting
from mxdask.execution.tasks import task
from mxdask.network.layout import Layout
from mxdask.network.operator.building import (
    AS_STORED,
    ReadAs,
    Term,
    held_operator,
    spread_operator,
    terms_of,
)
from mxdask.network.operator.matrix import SparseOperator
from mxdask.network.operator.stacking import Stack, held_stack, spread_stack
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups

Value = TypeVar("Value")
Built = TypeVar("Built", SparseOperator, Stack)


class _Group(NamedTuple):
    """The cells of one operator."""

    cells: Ints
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
    groups = [_group(layout, *each, read_as) for each in zip(sums, factors, strict=True)]

    def spread(group: _Group) -> SparseOperator:
        return spread_operator(layout, group.cells, group.coefficients, read_as)

    found = _map(layout, name, [function], groups, read_as, held_operator, spread)
    return [value for (value,) in found]


def map_stacks(
    layout: Layout, name: str, functions: Sequence[Callable[[Stack], Value]], read_as: ReadAs
) -> list[list[Value]]:
    """The same for each snapshot's layers as a ``Stack``. Values come by snapshot and function."""
    groups = [_group(layout, cells, None, read_as) for cells in layout.cells()]

    def spread(group: _Group) -> Stack:
        return spread_stack(layout, group.cells, read_as)

    return _map(layout, name, functions, groups, read_as, held_stack, spread)


def _group(layout: Layout, cells: Ints, coefficients: Floats | None, read_as: ReadAs) -> _Group:
    name = listing([*map(layout.cell_name, cells)], 3)
    return _Group(cells, read_as.is_directed(layout, cells), coefficients, name)


def _map(
    layout: Layout,
    name: str,
    functions: Sequence[Callable[[Built], Value]],
    groups: Sequence[_Group],
    read_as: ReadAs,
    held: Callable[[Sequence[Term], int], Built],
    spread: Callable[[_Group], Built],
) -> list[list[Value]]:
    """A small group is built anew for each function, so that they run side by side."""
    arcs = np.array([arc_counts(layout, group.cells, read_as).sum() for group in groups])
    is_large = should_spread(np.tile(arcs, len(functions))[:, None])[: len(groups), 0]
    small, node_count = np.flatnonzero(~is_large), len(layout.nodes)
    costs, most = arcs[small] + node_count, max(setting("task-counts") // node_count, 1)
    tasks = []
    for batch in consecutive_groups(costs, edges_per_batch(costs.sum()), most):
        own = tuple(groups[i] for i in small[batch])
        cells = np.unique(np.concatenate([group.cells for group in own]))
        (shard,) = read_as.shards(layout, cells)
        given = shard, cells, own, read_as.weighted, node_count
        tasks += [task(name, _apply, function, held, *given) for function in functions]
    done, count = compute(tasks, name.capitalize().replace("-", " ")), len(functions)
    found = (
        row for i in range(0, len(done), count) for row in zip(*done[i : i + count], strict=True)
    )
    return [
        _call(functions, spread(group), group) if large else list(next(found))
        for group, large in zip(groups, is_large, strict=True)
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
    function: Callable[[Built], Value],
    held: Callable[[Sequence[Term], int], Built],
    shard: Shard,
    cells: Ints,
    groups: Sequence[_Group],
    weighted: bool,
    node_count: int,
) -> list[Value]:
    values = []
    for group in groups:
        layers = (shard[place] for place in np.searchsorted(cells, group.cells))
        terms = terms_of(layers, group.directed, group.coefficients, weighted)
        values += _call([function], held(terms, node_count), group)
    return values


def _call(
    functions: Sequence[Callable[[Built], Value]], built: Built, group: _Group
) -> list[Value]:
    try:
        return [function(built) for function in functions]
    except ConvergenceError as error:
        raise ConvergenceError(f"In {group.name}: {error}", *error.options) from error
