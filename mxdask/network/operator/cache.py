"""The spread operators that a persisted network keeps between calls."""

from typing import NamedTuple

import numpy as np

from mxdask.execution.scheduler import active_client, thread_count
from mxdask.network.layout import Layout
from mxdask.network.operator.building import ReadAs, spread_operator
from mxdask.network.operator.matrix import SparseOperator


class _Key(NamedTuple):
    cell: int
    read_as: ReadAs
    client: int  # Which holds the blocks.
    threads: int  # For which they were cut.


class OperatorCache:
    """Spares later calls, and a sweep's later jobs, the sorting of a large layer's arcs."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._operators: dict[_Key, SparseOperator] = {}

    def get(self, cell: int, read_as: ReadAs) -> SparseOperator:
        key = _Key(cell, read_as, id(active_client()), thread_count())
        if key not in self._operators:
            self._operators[key] = spread_operator(self._layout, np.array([cell]), None, read_as)
        return self._operators[key]
