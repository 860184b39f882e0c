"""Several cells as one operator, with a row for each replica: a node in a cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Ints, distinct
from mxdask.execution.scheduler import compute, persist, thread_count
from mxdask.execution.settings import setting
from mxdask.execution.tasks import combine, constant, inline, task
from mxdask.kernels.edges.renaming import flag_nodes, renamed
from mxdask.kernels.sparse.ordering import RowOrder
from mxdask.network.layout import Layout
from mxdask.network.operator.building import (
    ReadAs,
    Term,
    block_cuts,
    block_tasks,
    grouped,
    held_operator,
    held_order,
    order_task,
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
    node_count, edges = len(layout.nodes), layout.planned_edges(cells)
    is_symmetric = not read_as.is_directed(layout, cells).any()
    if edges.mean() > max(node_count, setting("least-task-edges")) or len(cells) == 1:
        # Large cells are quicker to sort one by one, as their nodes then need no new numbers.
        return _along_diagonal(layout, cells, read_as, is_symmetric)
    parts = term_tasks(layout, cells, None, read_as)
    found = [task("find-replicas", _replicas, part, node_count) for part in parts]
    (replicas,) = compute([combine("join-replicas", distinct, found)])
    shared = constant("node-order", replicas)
    renumbered = [inline(_renumbered, part, shared, node_count) for part in parts]
    (order,) = compute([order_task(renumbered, len(replicas))])
    order = grouped(order, replicas[order.nodes] // node_count)
    operator = spread_terms(renumbered, order, is_symmetric)
    return Stack(operator, replicas[operator.nodes])


def _along_diagonal(layout: Layout, cells: Ints, read_as: ReadAs, is_symmetric: bool) -> Stack:
    node_count = len(layout.nodes)
    parts = [term_tasks(layout, cell, None, read_as) for cell in cells[:, None]]
    orders: list[RowOrder] = compute([order_task(own, node_count) for own in parts])
    replicas = np.concatenate([i * node_count + each.nodes for i, each in enumerate(orders)])
    if not len(replicas):
        return Stack(held_operator([], len(cells) * node_count), replicas)
    arcs = np.cumsum([0, *(order.offsets[-1] for order in orders)])
    shifts = np.cumsum([0, *(len(order.nodes) for order in orders)])
    # A cell is one block if the others keep the threads busy, as that is the quickest to build.
    whole = min(arcs[-1] / thread_count(), setting("task-edges"))
    tasks, cuts = [], [shifts[:1]]
    for own, order, shift in zip(parts, orders, shifts.tolist(), strict=False):
        if len(order.nodes):
            own_cuts = np.array([0, len(order.nodes)])
            if order.offsets[-1] > whole:
                own_cuts = block_cuts(order.offsets, setting("task-edges"))
            tasks += block_tasks(own, order, own_cuts, shift)
            cuts.append(shift + own_cuts[1:])
    offsets = np.zeros(len(replicas) + 1, np.int64)
    for before, shift, order in zip(arcs, shifts, orders, strict=False):
        offsets[shift : shift + len(order.offsets)] = before + order.offsets
    dead_ends = np.concatenate([each.dead_ends for each in orders])
    row_of = np.stack([each.row_of for each in orders])
    row_of += shifts[:-1, None].astype(np.uint32)
    del orders  # The blocks can then have their memory.
    order, blocks = RowOrder(replicas, dead_ends, row_of.ravel(), offsets), persist(tasks)
    operator = SparseOperator(order, np.concatenate(cuts), blocks, np.unique(shifts), is_symmetric)
    return Stack(operator, replicas)


def _replicas(terms: Sequence[Term], node_count: int) -> Ints:
    found = [np.empty(0, np.int64)]
    for place, term in enumerate(terms):
        if len(term.keys):
            has_edge: Bools = np.zeros(node_count, bool)
            flag_nodes(term.keys, has_edge)
            found.append(place * node_count + np.flatnonzero(has_edge))
    return np.concatenate(found)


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
