"""Tasks as the chunks of a Dask array."""

import uuid
from collections.abc import Sequence
from typing import Any

import numpy as np
from dask import task_spec

from mxdask.execution.tasks import Task, graph_of


def dask_array(
    name: str, tasks: Sequence[Task], chunks: tuple[tuple[int, ...], ...], dtype: Any
) -> Any:
    """An array whose chunks, in C order, are the tasks' values."""
    import dask.array
    from dask.highlevelgraph import HighLevelGraph

    name = f"{name}-{uuid.uuid4().hex}"
    graph = graph_of(tasks)
    for index, chunk in zip(np.ndindex(*map(len, chunks)), tasks, strict=True):
        graph[(name, *index)] = task_spec.Task((name, *index), np.asarray, chunk.reference)
    meta = np.empty((0,) * len(chunks), dtype)
    return dask.array.Array(HighLevelGraph({name: graph}, {name: set()}), name, chunks, meta=meta)
