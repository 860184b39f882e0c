"""A network's edges, a block at a time, so that writing never holds them all."""

from collections.abc import Iterator

import pandas as pd

from mxdask.execution.scheduler import compute
from mxdask.network.edge_rows import EdgeRows, row_jobs
from mxdask.network.layout import Layout

_ROWS_AT_ONCE = 1 << 18


def batches(layout: Layout) -> Iterator[EdgeRows]:
    for fetching in row_jobs(layout):
        yield from compute([fetching])


def small_batches(layout: Layout) -> Iterator[EdgeRows]:
    """For formats in which an edge takes many bytes."""
    for batch in batches(layout):
        for start in range(0, len(batch.sources), _ROWS_AT_ONCE):
            yield batch.take(slice(start, start + _ROWS_AT_ONCE))


def attributes_of(layout: Layout) -> pd.DataFrame:
    """A row for each node, though there may be no columns."""
    return pd.DataFrame(index=layout.nodes) if layout.attributes is None else layout.attributes
