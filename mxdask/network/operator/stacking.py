"""Several cells as one operator, with a row for each replica: a node in a cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.execution.scheduler import compute
from mxdask.execution.tasks import combine, constant, inline, task
from mxdask.kernels.edges.renaming import flag_nodes, renamed
from mxdask.network.layout import Layout
from mxdask.network.operator.building import (
    ReadAs,
    Term,
    grouped,
    held_operator,
    held_order,
    spread_operator,
    spread_order,
    spread_terms,
    term_tasks,
)
from mxdask.network.operator.matrix import SparseOperator


class Stack(NamedTuple):
    """The cells' matrices along the diagonal. Only replicas that have an edge get a row."""

    operator: SparseOperator
    replicas: Ints  # By row: the cell's place in the stack × the number of nodes + the node.


def held_stack(terms: Sequence[Term], node_count: int) -> Stack:
    """As one block, in the calling task."""
    if len(terms) == 1:
        operator = held_operator(terms, node_count)
        return Stack(operator, operator.nodes)
    replicas = _replicas(terms, node_count)
    terms = _renumbered(terms, replicas, node_count)
    order = held_order(terms, len(replicas))
    order = grouped(order, replicas[order.nodes] // node_count)
    operator = held_operator(terms, len(replicas), order)
    return Stack(operator, replicas[operator.nodes])


def spread_stack(layout: Layout, cells: Ints, read_as: ReadAs) -> Stack:
    """In blocks that the workers hold."""
    if len(cells) == 1:
        operator = spread_operator(layout, cells, None, read_as)
        return Stack(operator, operator.nodes)
    parts, node_count = term_tasks(layout, cells, None, read_as), len(layout.nodes)
    if 4 * len(cells) * node_count <= layout.planned_edges(cells).sum():
        replicas = np.arange(len(cells) * node_count)  # Too few to be worth a pass over the edges.
    else:
        found = [task("find-replicas", _replicas, part, node_count) for part in parts]
        (replicas,) = compute([combine("join-replicas", _union, found)])
    shared = constant("node-order", replicas)
    renumbered = [inline(_renumbered, part, shared, node_count) for part in parts]
    order = spread_order(renumbered, len(replicas))
    order = grouped(order, replicas[order.nodes] // node_count)
    operator = spread_terms(renumbered, len(replicas), order)
    return Stack(operator, replicas[operator.nodes])


def _replicas(terms: Sequence[Term], node_count: int) -> Ints:
    found = [np.empty(0, np.int64)]
    for place, term in enumerate(terms):
        if len(term.keys):
            has_edge: Bools = np.zeros(node_count, bool)
            flag_nodes(term.keys, has_edge)
            found.append(place * node_count + np.flatnonzero(has_edge))
    return np.concatenate(found)


def _union(parts: list[Ints]) -> Ints:
    ordered = np.sort(np.concatenate(parts))
    return ordered[np.diff(ordered, prepend=-1) > 0]


def _renumbered(terms: Sequence[Term], replicas: Ints, node_count: int) -> list[Term]:
    """The terms with places among the sorted replicas in their keys."""
    bounds = np.searchsorted(replicas, np.arange(len(terms) + 1) * node_count)
    place_of, renumbered = np.empty(node_count, np.int32), []
    for cell, term in enumerate(terms):
        if len(term.keys):
            start, stop = bounds[cell : cell + 2]
            place_of[replicas[start:stop] - cell * node_count] = np.arange(start, stop)
            renumbered.append(term._replace(keys=renamed(term.keys, place_of)))
    return renumbered
