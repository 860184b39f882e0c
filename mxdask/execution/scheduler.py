"""Running jobs on the active Dask scheduler: a ``distributed.Client`` if there is one, else threads."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import dask
import dask.base
import dask.threaded
from dask.system import CPU_COUNT

from mxdask.errors import ClusterError
from mxdask.execution import progress
from mxdask.execution.jobs import Job, constant, graph_of

_in_process: ContextVar[bool] = ContextVar("in_process", default=False)


@contextmanager
def in_process() -> Iterator[None]:
    """Stay on this process's threads, for data that is here and need not travel."""
    token = _in_process.set(True)
    try:
        yield
    finally:
        _in_process.reset(token)


def _active_get() -> Any:
    # Asking Dask would import distributed, which is slow; unimported, it has no client.
    if "distributed" not in sys.modules and not dask.config.get("scheduler", None):
        return dask.threaded.get
    get = dask.base.get_scheduler() or dask.threaded.get
    return dask.threaded.get if _in_process.get() and hasattr(get, "__self__") else get


def active_client() -> Any:
    """The ``distributed.Client`` that jobs would run on, or None."""
    return getattr(_active_get(), "__self__", None)


def thread_count() -> int:
    """How many tasks can run at once."""
    client = active_client()
    if client is None:
        return int(dask.config.get("num_workers", None) or CPU_COUNT)
    return max(sum(client.nthreads().values()), 1)


def compute(jobs: Sequence[Job], label: str | None = None) -> list[Any]:
    """The jobs' values. A label puts the work on the progress display."""
    client = active_client()
    if client is not None:
        return list(client.gather(_run_on_cluster(client, jobs, label)))
    graph = _graph_for(None, jobs)
    with progress.local_callbacks(label) as callbacks:
        return list(_active_get()(graph, [each.key for each in jobs], **callbacks))


def persist(jobs: Sequence[Job], label: str | None = None) -> list[Job]:
    """Compute the jobs and keep their values where they were made.

    On a cluster the scheduler remembers how, so the value of a lost worker is made again.
    """
    client = active_client()
    if client is None:
        return [constant("block", value) for value in compute(jobs, label)]
    return [_held(future) for future in _run_on_cluster(client, jobs, label)]


def _held(future: Any) -> Job:
    return Job(future, {future.key: future})


def _graph_for(client: Any, jobs: Sequence[Job]) -> dict[Any, Any]:
    graph = graph_of(jobs)
    distributed = sys.modules.get("distributed")
    futures = (
        []
        if distributed is None
        else [node for node in graph.values() if isinstance(node, distributed.Future)]
    )
    for future in futures:
        if future.client is not client:
            raise ClusterError(
                "This network is held by a Dask cluster that is closed or no longer the active "
                "one. Read it again, or save() it while its client is open."
            )
        del graph[future.key]
    return graph


def _run_on_cluster(client: Any, jobs: Sequence[Job], label: str | None) -> list[Any]:
    from distributed import wait

    graph = _graph_for(client, jobs)
    with warnings.catch_warnings():
        # Vectors and in-memory tables travel in the graph on purpose: scattered data would be
        # lost with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        futures: list[Any] = client.get(graph, [each.key for each in jobs], sync=False)
    with progress.following(client, futures, label):
        wait(futures)
    for future in futures:
        if future.status == "error":
            future.result()
    return futures
