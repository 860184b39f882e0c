"""Sorting the arcs of some cells by target: into one block here, or into many on the workers."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.execution.scheduler import compute, persist, thread_count
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, add, combine, constant, exchange, inline, task
from mxdask.kernels.edges.degrees import add_degrees
from mxdask.kernels.sparse import csr
from mxdask.kernels.sparse.csr import CSR, NO_WEIGHTS, Arcs
from mxdask.kernels.sparse.ordering import RowOrder, order_by_degree
from mxdask.network.block import Edges
from mxdask.network.layout import Layout
from mxdask.network.operator.matrix import SparseOperator
from mxdask.network.shard import Shard
from mxdask.network.sharding import shards

# So few each get room for all arcs: memory that is never written costs less than a pass to count.
_FEW_BLOCKS = 4
ROW_COST = 9  # In a product, a row costs about as much as this many more arcs.


class ReadAs(NamedTuple):
    """How a layer's edges become entries."""

    weighted: bool = True  # Else each edge weighs 1.
    undirected: bool = False  # The two arcs of a pair are then one edge, with their weights added.
    self_loops: bool = True

    def shards(self, layout: Layout, cells: Ints, max_edges: float = np.inf) -> list[Task]:
        options = {"undirected": self.undirected, "self_loops": self.self_loops}
        return shards(layout, cells, max_edges, **options)

    def is_directed(self, layout: Layout, cells: Ints) -> Bools:
        return layout.is_directed(cells) & (not self.undirected)


AS_STORED = ReadAs()


class Term(NamedTuple):
    """One layer of a sum, or its part in one shard."""

    keys: Ints
    weights: Floats  # Empty if all are 1, in this term and the others.
    directed: bool


def terms_of(
    layers: Iterable[Edges], directed: Bools, coefficients: Floats | None, weighted: bool
) -> list[Term]:
    layers = [edges if weighted else edges._replace(weights=None) for edges in layers]
    if coefficients is None and all(edges.weights is None for edges in layers):
        weights: list[Floats] = [NO_WEIGHTS] * len(layers)
    else:
        weights = [np.ones(len(keys)) if own is None else own for keys, own in layers]
    if coefficients is not None:
        weights = [own * factor for own, factor in zip(weights, coefficients, strict=True)]
    return list(map(Term, (edges.keys for edges in layers), weights, directed.tolist()))


def held_order(terms: Sequence[Term], node_count: int) -> RowOrder:
    return _by_degree(_degrees(terms, node_count))


def order_task(parts: Sequence[Task], node_count: int) -> Task:
    counted = [task("count-degrees", _degrees, part, node_count) for part in parts]
    return task("order-nodes", _by_degree, combine("add-degrees", add, counted))


def grouped(order: RowOrder, groups: Ints) -> RowOrder:
    """The rows by their ``groups``, and within each in the same order as before."""
    groups = groups.astype(np.min_scalar_type(groups.max(initial=0)))  # For NumPy's radix sort.
    rows, row_of = np.argsort(groups, kind="stable"), np.zeros_like(order.row_of)
    row_of[order.nodes[rows]] = np.arange(len(rows))
    offsets = np.append(0, np.cumsum(np.diff(order.offsets)[rows]))
    return RowOrder(order.nodes[rows], order.dead_ends[rows], row_of, offsets)


def held_operator(
    terms: Sequence[Term], node_count: int, order: RowOrder | None = None
) -> SparseOperator:
    """The operator as one block, in the calling task."""
    order = order or held_order(terms, node_count)
    block = _only_block([terms], order.row_of, 0, order.offsets)
    is_symmetric = not any(term.directed for term in terms)
    return SparseOperator(order, np.array([0, len(order.nodes)]), [block], None, is_symmetric)


def spread_operator(
    layout: Layout, cells: Ints, coefficients: Floats | None = None, read_as: ReadAs = AS_STORED
) -> SparseOperator:
    """The sum of the cells, each times its coefficient, in blocks that the workers hold.

    A block has at most about ``task-edges`` arcs, and each thread gets as many blocks.
    """
    parts = term_tasks(layout, cells, coefficients, read_as)
    (order,) = compute([order_task(parts, len(layout.nodes))])
    return spread_terms(parts, order, not read_as.is_directed(layout, cells).any())


def term_tasks(
    layout: Layout, cells: Ints, coefficients: Floats | None, read_as: ReadAs
) -> list[Task]:
    """Inline tasks that each give the cells' terms in one shard."""
    directed, edges = read_as.is_directed(layout, cells), layout.planned_edges(cells)
    size = min(edges.sum() / thread_count() + 1, setting("task-edges") / 2)
    return [
        inline(_shard_terms, shard, directed, coefficients, read_as.weighted)
        for shard in read_as.shards(layout, cells, size)
    ]


def spread_terms(parts: Sequence[Task], order: RowOrder, is_symmetric: bool) -> SparseOperator:
    if not len(order.nodes):
        return held_operator([], len(order.row_of))
    cuts = block_cuts(order.offsets, setting("task-edges"))
    return SparseOperator(order, cuts, persist(block_tasks(parts, order, cuts)), None, is_symmetric)


def block_tasks(parts: Sequence[Task], order: RowOrder, cuts: Ints, shift: int = 0) -> list[Task]:
    """A task for each block between the cuts. Rows and columns are numbered from ``shift``."""
    row_of = constant("node-order", order.row_of + np.uint32(shift))
    spans = pairwise(cuts.tolist())
    blocks = [(first + shift, _own_offsets(order.offsets, first, stop)) for first, stop in spans]
    if len(blocks) == 1:
        return [task("make-rows", _only_block, list(parts), row_of, *blocks[0])]
    routed = [task("route-arcs", _route, part, row_of, cuts + shift) for part in parts]
    incoming = exchange("arcs", routed, len(blocks), _joined)
    return [task("make-rows", _block, a, *own) for a, own in zip(incoming, blocks, strict=True)]


def block_cuts(offsets: Ints, most_arcs: float) -> Ints:
    """Where to cut rows into blocks of equal work, as many for each thread."""
    threads = thread_count()
    blocks = threads * math.ceil(max(offsets[-1], 1) / (threads * most_arcs))
    cost = offsets + ROW_COST * np.arange(len(offsets))
    return np.unique(np.searchsorted(cost, np.arange(blocks + 1) * cost[-1] // blocks))


def _shard_terms(
    shard: Shard, directed: Bools, coefficients: Floats | None, weighted: bool
) -> list[Term]:
    return terms_of((shard[cell] for cell in range(len(shard))), directed, coefficients, weighted)


def _degrees(terms: Sequence[Term], node_count: int) -> Ints:
    """The arcs into each node, and those out of it."""
    degrees, edges = np.zeros((2, node_count), np.int32), np.zeros(node_count, np.int32)
    for keys, _, directed in terms:
        add_degrees(keys, None, directed, *(degrees if directed else (edges, edges)))
    return degrees + edges


def _by_degree(degrees: Ints) -> RowOrder:
    return order_by_degree(*degrees)


def _route(terms: Sequence[Term], row_of: Ints, cuts: Ints) -> list[Arcs]:
    """For each block, its arcs as rows and columns."""
    sizes = np.zeros(len(cuts) - 1, np.int64)
    for keys, _, directed in terms:
        if len(sizes) <= _FEW_BLOCKS:
            sizes += len(keys) * (2 - directed)
        else:
            csr.count_by_block(keys, directed, row_of, cuts, sizes)
    starts, room = np.cumsum(sizes) - sizes, sizes.sum()
    weighted = any(len(term.weights) for term in terms)
    routed, stops = Arcs(np.empty((room, 2), np.uint32), np.empty(room * weighted)), starts.copy()
    for term in terms:
        csr.route(*term, row_of, cuts, stops, routed)
    spans = zip(starts, stops, strict=True)
    return [Arcs(routed.ends[start:stop], routed.weights[start:stop]) for start, stop in spans]


def _joined(parts: Sequence[Arcs]) -> Arcs:
    weights = NO_WEIGHTS
    if any(len(arcs.weights) for arcs in parts):
        weights = np.concatenate([own if len(own) else np.ones(len(ends)) for ends, own in parts])
    return Arcs(np.concatenate([arcs.ends for arcs in parts]), weights)


def _own_offsets(offsets: Ints, first: int, stop: int) -> Ints:
    return np.asarray(offsets[first : stop + 1] - offsets[first], np.uint32)


def _blank_block(first: int, offsets: Ints, weighted: bool) -> CSR:
    size = int(offsets[-1])
    return CSR(
        first, offsets.astype(np.uint32), np.empty(size, np.uint32), np.empty(size * weighted)
    )


def _only_block(parts: Sequence[Sequence[Term]], row_of: Ints, first: int, offsets: Ints) -> CSR:
    """With one block, arcs go straight to their rows, and need no room on the way."""
    terms = [term for part in parts for term in part]
    block = _blank_block(first, offsets, any(len(term.weights) for term in terms))
    cursors = block.offsets.copy()
    for term in terms:
        csr.add_edges(block, cursors, *term, row_of)
    return block


def _block(parts: list[Arcs], first: int, offsets: Ints) -> CSR:
    block = _blank_block(first, offsets, any(len(arcs.weights) for arcs in parts))
    cursors = offsets.copy()
    for arcs in parts:
        csr.add_arcs(block, cursors, arcs)
    return block
