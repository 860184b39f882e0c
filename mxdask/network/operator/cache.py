"""The spread operators that a persisted network keeps between calls."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Ints
from mxdask.execution.scheduler import active_client, thread_count
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.sparse.ordering import RowOrder, adopt_labels
from mxdask.network.layout import Layout
from mxdask.network.operator.building import ReadAs, grouped, spread_operator
from mxdask.network.operator.matrix import SparseOperator

_CACHED_ROWS = 1 << 18  # With fewer, a vector stays in the processor's cache in any order.
_LABEL_ROUNDS, _WINDOW = 7, 1 << 12


class _Key(NamedTuple):
    cell: int
    read_as: ReadAs
    client: int  # Which holds the blocks.
    threads: int  # For which they were cut.


class OperatorCache:
    """An operator that is asked for again is sorted once more, by community, which then pays."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._operators: dict[_Key, SparseOperator] = {}
        self._reordered: set[_Key] = set()

    def get(self, cell: int, read_as: ReadAs) -> SparseOperator:
        key, cells = _Key(cell, read_as, id(active_client()), thread_count()), np.array([cell])
        known = self._operators.get(key)
        if known is None:
            self._operators[key] = spread_operator(self._layout, cells, None, read_as)
        elif len(known) > _CACHED_ROWS and key not in self._reordered:
            order = _by_community(known)
            self._operators[key] = spread_operator(self._layout, cells, None, read_as, order)
            self._reordered.add(key)
        return self._operators[key]


def _by_community(operator: SparseOperator) -> RowOrder:
    """An order with each community's rows close together.

    Most arcs then read from the nearest cache, and stay within one block, where Gauss–Seidel
    iteration sees the newest values.
    """
    labels = np.arange(len(operator), dtype=np.int32)
    for _ in range(_LABEL_ROUNDS):
        labels = np.concatenate(operator.map_blocks("order-nodes", _adopt, labels))
    # Within a window the order stays by degree, which keeps the loops predictable.
    windows = np.empty_like(labels)
    windows[np.argsort(labels, kind="stable")] = np.arange(len(labels)) // _WINDOW
    return grouped(operator.order, windows)


def _adopt(block: CSR, labels: Ints) -> Ints:
    labels = labels.copy()
    adopt_labels(block, labels)
    return labels[block.first : block.first + len(block.offsets) - 1]
