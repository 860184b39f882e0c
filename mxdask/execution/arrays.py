"""Tasks as the chunks of a Dask array, and the reverse."""

import uuid
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from dask import task_spec

from mxdask.execution.scheduler import active_client
from mxdask.execution.tasks import Task, constant, graph_of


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


def computed(lazy: Any) -> Any:
    """``lazy.compute()``, but a cluster is watched as it is for any of our own tasks."""
    client = active_client()
    if client is None:
        return lazy.compute()
    from mxdask.execution import remote

    return lazy.compute(scheduler=partial(remote.get, client))


def chunks_of(array: Any, lengths: Sequence[int]) -> list[Task]:
    """A NumPy or Dask array, cut along its first axis into chunks of these lengths."""
    if isinstance(array, np.ndarray):
        return [constant("chunk", part) for part in np.split(array, np.cumsum(lengths)[:-1])]
    # Left unoptimised, so that arrays made by the same tasks still share them.
    cut = array.rechunk((tuple(lengths), *array.shape[1:]))
    shared = Task(None, dict(cut.__dask_graph__()))
    keys = [(cut.name, *index) for index in np.ndindex(*cut.numblocks)]
    return [Task(task_spec.TaskRef(key), {}, (shared,)) for key in keys]
