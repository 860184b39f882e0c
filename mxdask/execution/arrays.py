"""Jobs as the chunks of a Dask array."""

import uuid
from collections.abc import Sequence
from typing import Any

import numpy as np
from dask.task_spec import Task

from mxdask.execution.jobs import Job, graph_of


def dask_array(
    name: str, jobs: Sequence[Job], chunks: tuple[tuple[int, ...], ...], dtype: Any
) -> Any:
    """An array whose chunks, in C order, are the jobs' values."""
    import dask.array
    from dask.highlevelgraph import HighLevelGraph

    name = f"{name}-{uuid.uuid4().hex}"
    graph = graph_of(jobs)
    for index, chunk in zip(np.ndindex(*map(len, chunks)), jobs, strict=True):
        graph[(name, *index)] = Task((name, *index), np.asarray, chunk.reference)
    meta = np.empty((0,) * len(chunks), dtype)
    return dask.array.Array(HighLevelGraph({name: graph}, {name: set()}), name, chunks, meta=meta)
