"""Running tasks on the active Dask scheduler: a ``distributed.Client``, or else threads."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from multiprocessing.pool import ThreadPool
from typing import Any

import dask
import dask.base
import dask.local
import dask.threaded
from dask.system import CPU_COUNT

from mxdask.errors import ClusterError
from mxdask.execution import progress
from mxdask.execution.cancelling import check_wanted, unwanted
from mxdask.execution.tasks import Task, constant, graph_of

_in_process: ContextVar[bool] = ContextVar("in_process", default=False)
_own = threading.local()


@contextmanager
def in_process() -> Iterator[None]:
    """Stay on this process's threads, for data that is here and need not travel."""
    token = _in_process.set(True)
    try:
        yield
    finally:
        _in_process.reset(token)


def _active_get() -> Any:
    # Asking Dask would import distributed, which is slow. Until then there can be no client.
    if "distributed" not in sys.modules and not dask.config.get("scheduler", None):
        return dask.threaded.get
    get = dask.base.get_scheduler() or dask.threaded.get
    return dask.threaded.get if _in_process.get() and hasattr(get, "__self__") else get


def active_client() -> Any:
    """The ``distributed.Client`` that tasks would run on, or None."""
    return getattr(_active_get(), "__self__", None)


def shares_memory() -> bool:
    """Whether tasks run in this process."""
    pool = dask.config.get("pool", None)  # The threaded scheduler also takes a pool of processes.
    has_threads = isinstance(pool, ThreadPoolExecutor | ThreadPool | None)
    get = _active_get()
    return get is dask.local.get_sync or (get is dask.threaded.get and has_threads)


def thread_count() -> int:
    """How many tasks can run at once."""
    client = active_client()
    if client is None:
        return int(dask.config.get("num_workers", None) or CPU_COUNT)
    from mxdask.execution import remote

    with remote.in_contact(client):
        return max(sum(client.nthreads().values()), 1)


def compute(tasks: Sequence[Task], label: str | None = None) -> list[Any]:
    """The tasks' values. A label puts the work on the progress display."""
    check_wanted()
    if not tasks:  # A bar would say that the work took no time.
        return []
    client = active_client()
    graph, keys = _graph_for(client, tasks), [each.key for each in tasks]
    if client is not None:
        from mxdask.execution import remote

        return remote.values(client, graph, keys, label)
    get = _active_get()
    with progress.local_callbacks(label) as options:
        if get is not dask.threaded.get or dask.config.get("pool", None):
            return list(get(graph, keys, **options))
        with _thread_pool() as pool:
            return list(get(graph, keys, pool=pool, **options))


@contextmanager
def _thread_pool() -> Iterator[Any]:
    """The calling thread's pool, kept between calls, as a short call is slower on new threads.

    After an error or Ctrl-C this waits for its running tasks, so that none is still writing when
    the caller cleans up.
    """
    pools, threads = vars(_own), thread_count()
    key = f"{threads} threads of process {os.getpid()}"
    pool = pools.pop(key, None) or dask.threaded.ContextAwareThreadPoolExecutor(threads)
    try:
        yield pool
    except BaseException:
        pool.shutdown(cancel_futures=True)
        raise
    pools[key] = pool


def side_by_side(function: Callable[[Any], Any], items: Sequence[Any], width: int) -> Iterator[Any]:
    """The values of calls that each ``compute``, in the order in which they end.

    One small call at a time would leave a cluster idle. These threads only wait for tasks, and are
    daemons, unlike an executor's, so that Ctrl-C need not wait for whole calls. Those under way
    then stop at their next step. The function must raise nothing but an ``Exception``, or the pool
    waits for ever.
    """
    client, ended = active_client(), threading.Event()

    def call(item: Any) -> Any:
        unwanted.set(ended)
        with ExitStack() as stack:
            if client is not None:
                stack.enter_context(remote.in_contact(client))
                stack.enter_context(client.as_current())
            return function(item)

    with ExitStack() as stack:
        if client is not None:
            from mxdask.execution import remote

            stack.enter_context(remote.making_room())
        pool = stack.enter_context(ThreadPool(width))
        stack.callback(ended.set)
        yield from pool.imap_unordered(call, items)


def persist(tasks: Sequence[Task], label: str | None = None) -> list[Task]:
    """Compute the tasks and keep their values where they were made.

    On a cluster the scheduler remembers how, so the value of a lost worker is made again.
    """
    client = active_client()
    if client is None:
        return [constant("block", value) for value in compute(tasks, label)]
    from mxdask.execution import remote

    futures = remote.futures(client, _graph_for(client, tasks), [each.key for each in tasks], label)
    return [Task(future, {future.key: future}) for future in futures]


def log_event(topic: str, message: dict[str, Any]) -> None:
    """Add to the cluster's event log, from a client or a task. Without a cluster, do nothing."""
    distributed = sys.modules.get("distributed")
    if distributed is not None:
        try:
            sender = distributed.get_worker()
        except ValueError:
            sender = active_client()
        if sender is not None:
            sender.log_event(topic, message)


def _graph_for(client: Any, tasks: Sequence[Task]) -> dict[Any, Any]:
    graph = graph_of(tasks)
    distributed = sys.modules.get("distributed")
    futures = (
        []
        if distributed is None
        else [node for node in graph.values() if isinstance(node, distributed.Future)]
    )
    for future in futures:
        if future.client not in (client, None):  # One that was sent to a task has no client.
            raise ClusterError(
                "This network is held by a Dask cluster that is closed or no longer the active "
                "one. Read it again, or save() it while its client is open."
            )
        del graph[future.key]
    return graph
