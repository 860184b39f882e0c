"""Merging an operator's rows by part, or its blocks into one."""

from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter

import numpy as np

from mxdask.arrays import Ints
from mxdask.execution.scheduler import compute, persist
from mxdask.execution.settings import setting
from mxdask.execution.tasks import add, combine, exchange, task
from mxdask.kernels.sparse.contraction import NO_LABELS, add_rows
from mxdask.kernels.sparse.csr import CSR, NO_WEIGHTS
from mxdask.kernels.sparse.ordering import RowOrder
from mxdask.network.operator.building import block_cuts
from mxdask.network.operator.matrix import SparseOperator


def contracted(operator: SparseOperator, parts: Ints, count: int) -> SparseOperator:
    """The operator between ``count`` parts, given each row's. Arcs inside a part are left out.

    Row i is part i, even if it has no arc, and no column repeats. It is spread if the operator is.
    """
    sums = operator.keep("add-rows", _added, parts, count)
    if not operator.is_spread:
        return SparseOperator(_in_order(sums[0].offsets), np.array([0, count]), sums)
    each = [task("count-degrees", _wide_offsets, own) for own in sums]
    (offsets,) = compute([combine("add-degrees", add, each)])
    # With its weight, an arc takes three times the memory.
    cuts = block_cuts(offsets, setting("task-edges") / 3)
    routed = [task("route-arcs", _split, own, cuts) for own in sums]
    incoming = exchange("arcs", routed, len(cuts) - 1, _merged)
    built = persist([task("make-rows", _merged, own) for own in incoming])
    offsets = _end_to_end(compute([task("count-degrees", attrgetter("offsets"), b) for b in built]))
    return SparseOperator(_in_order(offsets), cuts, built)


def gathered(operator: SparseOperator) -> CSR:
    """All rows as one block, here."""
    blocks = operator.map_blocks("fetch-rows", _itself)
    return blocks[0] if len(blocks) == 1 else _one_below_another(blocks)


def _itself(block: CSR) -> CSR:
    return block


def _wide_offsets(block: CSR) -> Ints:
    return block.offsets.astype(np.int64)


def _in_order(offsets: Ints) -> RowOrder:
    rows = np.arange(len(offsets) - 1, dtype=np.uint32)
    return RowOrder(rows, np.diff(offsets) == 0, rows, offsets)


def _added(block: CSR, parts: Ints, count: int) -> CSR:
    own = parts[block.first : block.first + len(block.offsets) - 1]
    return add_rows(block, own, count, parts, count, NO_LABELS)


def _split(matrix: CSR, cuts: Ints) -> list[CSR]:
    _, offsets, sources, weights = matrix
    spans = ((i, j, slice(offsets[i], offsets[j])) for i, j in pairwise(cuts.tolist()))
    return [CSR(i, offsets[i : j + 1] - offsets[i], sources[s], weights[s]) for i, j, s in spans]


def _merged(blocks: Sequence[CSR]) -> CSR:
    """The sum of blocks for the same rows."""
    height, joined = len(blocks[0].offsets) - 1, _one_below_another(blocks)
    rows = np.tile(np.arange(height, dtype=np.uint32), len(blocks))
    width = int(joined.sources.max(initial=0)) + 1
    return add_rows(joined, rows, height, NO_LABELS, width, NO_LABELS)._replace(first=joined.first)


def _end_to_end(offsets: Sequence[Ints]) -> Ints:
    return np.append(
        0, np.cumsum(np.concatenate([np.diff(own) for own in offsets]), dtype=np.int64)
    )


def _one_below_another(blocks: Sequence[CSR]) -> CSR:
    weights = NO_WEIGHTS
    if any(len(block.weights) for block in blocks):
        weights = np.concatenate([block.all_weights() for block in blocks])
    offsets = _end_to_end([block.offsets for block in blocks]).astype(np.uint32)
    return CSR(blocks[0].first, offsets, np.concatenate([b.sources for b in blocks]), weights)
