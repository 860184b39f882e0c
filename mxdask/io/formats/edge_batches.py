"""A network's edges, a few parts at a time, so that writing never holds them all."""

from collections.abc import Iterable, Iterator

import pandas as pd

from mxdask.execution.scheduler import compute
from mxdask.execution.settings import edges_per_task
from mxdask.network.edge_rows import EdgeRows, row_tasks
from mxdask.network.layout import Layout

_PARTS_AT_ONCE, _ROWS_AT_ONCE = 2, 1 << 18


def parts(layout: Layout) -> Iterator[EdgeRows]:
    tasks = row_tasks(layout, edges_per_task(layout.snapshot_edges.sum()))
    for first in range(0, len(tasks), _PARTS_AT_ONCE):
        yield from compute(tasks[first : first + _PARTS_AT_ONCE])


def batches(edges: Iterable[EdgeRows]) -> Iterator[EdgeRows]:
    """In slices, as a written edge takes many bytes."""
    for part in edges:
        for start in range(0, len(part.sources), _ROWS_AT_ONCE):
            yield part.take(slice(start, start + _ROWS_AT_ONCE))


def attributes_of(layout: Layout) -> pd.DataFrame:
    """A row for each node, though there may be no columns."""
    return pd.DataFrame(index=layout.nodes) if layout.attributes is None else layout.attributes
