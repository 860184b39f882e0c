"""A sparse matrix as blocks of rows, and its products."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from mxdask.arrays import Array, Floats, Ints, joined
from mxdask.execution.scheduler import compute, persist
from mxdask.execution.tasks import Task, add, combine, constant, task
from mxdask.kernels.compiler.simd import aligned_zeros
from mxdask.kernels.sparse import products
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.sparse.ordering import RowOrder


class Slices(NamedTuple):
    """What ``keep_slices`` and ``keep_columns`` leave beside a block."""

    vectors: tuple[Array, ...]  # The block's part of each.
    columns: slice  # Those that its entries lie in.


@dataclass(frozen=True, eq=False)
class SparseOperator:
    """The matrix M whose entry [i, j] is the weight of the arc from row j's node to row i's.

    So ``product`` moves values along the arcs, and ``transpose_product`` against them. An
    undirected edge is two arcs, and a self-loop one. Only nodes with an arc have a row. Vectors
    are by row: ``values[operator.nodes]`` makes one, and ``by_node`` turns it back.

    The blocks are either all here, in one task, or all on the workers, while the caller and its
    vectors are on the client. The methods are the same.
    """

    order: RowOrder
    cuts: Ints  # Block b has the rows from cuts[b] to cuts[b + 1].
    blocks: Sequence[CSR] | Sequence[Task]
    # If all entries lie in squares along the diagonal: the cuts between those.
    square_cuts: Ints | None = None
    is_symmetric: bool = False  # Known to be, as its edges are undirected.

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def nodes(self) -> Ints:
        """By row: the node's position in the network."""
        return self.order.nodes

    @cached_property
    def is_spread(self) -> bool:
        return isinstance(self.blocks[0], Task)

    @cached_property
    def columns(self) -> list[slice]:
        """By block: the columns that its entries lie in."""
        cuts = [0, len(self)] if self.square_cuts is None else self.square_cuts.tolist()
        squares = np.searchsorted(cuts[1:-1], self.cuts[:-1], side="right")
        return [slice(cuts[square], cuts[square + 1]) for square in squares]

    @cached_property
    def in_strengths(self) -> Floats:
        """By row: the weight of the node's in-arcs."""
        return joined(self.map_blocks("add-weights", _row_sums))

    @cached_property
    def out_strengths(self) -> Floats:
        """By row: the weight of the node's out-arcs."""
        if self.is_symmetric:
            return self.in_strengths
        return self._by_square("add-weights", np.empty(0))

    def by_node(self, values: Array, fill: Any) -> Array:
        """Values for all of the network's nodes. Those with no row get ``fill``."""
        spread = np.full((len(self.order.row_of), *values.shape[1:]), fill, values.dtype)
        spread[self.nodes] = values
        return spread

    def product(self, values: Floats) -> Floats:
        """M · values: for each node, Σ weight · the source's value, over the arcs into it.

        The values are a vector, or one in each column, in single or double precision.
        """
        return joined(self.map_blocks("multiply", block_product, _contiguous(values)))

    def transpose_product(self, values: Floats) -> Floats:
        """Mᵀ · values: for each node, Σ weight · the target's value, over the arcs out of it."""
        return self._by_square("multiply", _contiguous(values))

    def _by_square(self, name: str, values: Floats) -> Floats:
        """The transposed product, in which no values stand for ones."""
        calls = self._calls(name, _transposed, [values, len(self)], self.columns)
        squares = groupby(zip(self.columns, calls, strict=True), itemgetter(0))
        parts = [[call for _, call in square] for _, square in squares]
        if not self.is_spread:
            return joined([*map(add, parts)])
        return joined(compute([combine(name, add, own) for own in parts]))

    def map_blocks(
        self, name: str, function: Callable[..., Any], *shared: Any, own: Sequence[Any] = ()
    ) -> list[Any]:
        """``function(block, *shared)`` for each block's ``CSR``, in tasks of this name.

        The function must not change its arguments. Given what ``keep`` or ``keep_slices``
        returned as ``own``, it gets the block's own item as its second argument.
        """
        calls = self._calls(name, function, shared, own)
        return compute(calls) if self.is_spread else calls

    def reduce_blocks(
        self, name: str, function: Callable[..., Any], reduce: Callable[..., Any], *shared: Any
    ) -> Any:
        """As ``map_blocks``, but the workers ``reduce`` lists of the values to one."""
        calls = self._calls(name, function, shared)
        return compute([combine(name, reduce, calls)])[0] if self.is_spread else reduce(calls)

    def keep(
        self, name: str, function: Callable[..., Any], *shared: Any, own: Sequence[Any] = ()
    ) -> list[Any]:
        """As ``map_blocks``, but each value stays beside its block, to be given as ``own``."""
        calls = self._calls(name, function, shared, own)
        return persist(calls) if self.is_spread else calls

    def keep_slices(self, *vectors: Array) -> list[Any]:
        """Send each block its rows of these vectors once, to be given as ``own`` many times."""
        slices = [tuple(vector[i:j] for vector in vectors) for i, j in pairwise(self.cuts)]
        return self.keep("send-vectors", _beside_block, own=[*map(Slices, slices, self.columns)])

    def keep_columns(self, vector: Array) -> list[Any]:
        """The same with the part of a vector that each block's entries read."""
        slices = [Slices((vector[columns],), columns) for columns in self.columns]
        return self.keep("send-vectors", _beside_block, own=slices)

    def share(self, value: Any) -> Any:
        """Send a value once, to be given to all blocks in many calls."""
        if not self.is_spread:
            return value
        return persist([task("send-vectors", _beside_block, None, constant("vector", value))])[0]

    def with_blocks(
        self, name: str, function: Callable[..., CSR], *shared: Any
    ) -> "SparseOperator":
        """The operator whose blocks are ``function(block, *shared)``, as with other weights."""
        return replace(self, blocks=self.keep(name, function, *shared), is_symmetric=False)

    def _calls(
        self,
        name: str,
        function: Callable[..., Any],
        shared: Sequence[Any],
        own: Sequence[Any] = (),
    ) -> list[Any]:
        """The function's values if the blocks are here, or else tasks for them."""
        if self.is_spread:
            function, shared = partial(task, name, function), [*map(_sent_once, shared)]
        pairs = zip(self.blocks, own, strict=True) if own else zip(self.blocks)
        return [function(*first, *shared) for first in pairs]


def _sent_once(value: Any) -> Any:
    return constant("vector", value) if isinstance(value, np.ndarray | tuple) else value


def _beside_block(block: CSR | None, value: Any) -> Any:
    """Takes the block only so that Dask keeps the value on the worker that has it."""
    return value


def _contiguous(values: Floats) -> Floats:
    return np.ascontiguousarray(values, np.float32 if values.dtype == np.float32 else np.float64)


def block_product(block: CSR, values: Floats) -> Floats:
    """The block's rows of ``product``."""
    shape = len(block.offsets) - 1, *values.shape[1:]
    out = aligned_zeros(math.prod(shape), values.dtype).reshape(shape)
    if values.ndim == 1:
        products.affine_product(block, np.ones_like(out), out, values, out)
    else:
        products.add_matrix_product(block, False, values, out)
    return out


def _row_sums(block: CSR) -> Floats:
    if not len(block.weights):
        return np.diff(block.offsets).astype(np.float64)
    from scipy.sparse import csr_array

    # As a product with one column, since NumPy's reduceat is slow on short rows.
    columns, offsets = np.zeros(len(block.weights), np.int32), block.offsets.astype(np.int32)
    return np.asarray(
        csr_array((block.weights, columns, offsets), (len(offsets) - 1, 1)) @ np.ones(1)
    )


def _transposed(block: CSR, columns: slice, values: Floats, size: int) -> Floats:
    # The system gives memory only where it is written.
    out = np.zeros((size, *values.shape[1:]), values.dtype)
    if values.ndim == 1:
        products.add_transpose_product(block, values, out)
    else:
        products.add_matrix_product(block, True, values, out)
    return out[columns]
