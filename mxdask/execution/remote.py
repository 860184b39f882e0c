"""Running a graph on a ``distributed`` cluster, and keeping the user told."""

import asyncio
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from pkgutil import resolve_name
from typing import Any
from weakref import WeakKeyDictionary

from distributed import KilledWorker, as_completed
from distributed.client import ClosedClientError, FutureCancelledError
from distributed.comm.core import CommClosedError

from mxdask.errors import ClusterError
from mxdask.execution.progress import Bar
from mxdask.kernels.compiler.notice import announce_for
from mxdask.version import __version__

_POLL_SECONDS, _STOP_SECONDS = 0.2, 20
_LOST_CONTACT = (ClosedClientError, CommClosedError, FutureCancelledError)
# For each client, the workers whose version has been checked.
_checked: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


def values(client: Any, graph: dict[Any, Any], keys: list[Any], label: str | None) -> list[Any]:
    with _finished(client, graph, keys, label) as finished:
        return list(client.gather(finished))


def futures(client: Any, graph: dict[Any, Any], keys: list[Any], label: str | None) -> list[Any]:
    with _finished(client, graph, keys, label) as finished:
        return finished


@contextmanager
def _finished(
    client: Any, graph: dict[Any, Any], keys: list[Any], label: str | None
) -> Iterator[list[Any]]:
    """Finished futures. The first task to fail ends the work, as does Ctrl-C."""
    running: list[Any] = []
    try:
        if client not in _checked:
            announce_for(client)
        if label or client not in _checked:  # The steps of an iteration have no label.
            _check_versions(client)
        with warnings.catch_warnings():
            # Vectors and in-memory tables travel in the graph on purpose: scattered data would be
            # lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            running = client.get(graph, keys, sync=False)
        with _following(client, keys, len(graph), Bar(label)):
            for future in as_completed(running, loop=client.loop):
                if future.status in ("error", "cancelled"):
                    future.result()
            yield running
    except BaseException as error:
        # After Ctrl-C in a notebook, the saved traceback would keep the work alive.
        for future in running:
            future.release()
        with suppress(OSError, *_LOST_CONTACT):
            if running:
                client.sync(_until_stopped, client, graph, callback_timeout=_STOP_SECONDS)
        if isinstance(error, KilledWorker):
            raise ClusterError(
                f"Every worker that ran the task {error.task} died, most likely for lack of "
                "memory. Give each worker more memory or fewer threads, or lower the Dask "
                "settings mxdask.task-edges and mxdask.block-edges."
            ) from error
        if isinstance(error, _LOST_CONTACT):
            raise ClusterError(
                "The Dask scheduler closed, or cancelled the work. See its log, and run again."
            ) from error
        raise


async def _until_stopped(client: Any, graph: dict[Any, Any]) -> None:
    """Tasks cannot be interrupted, and one that is writing must end before its caller cleans up."""
    while client.status == "running":
        await asyncio.sleep(_POLL_SECONDS)
        with suppress(OSError):  # A worker has just died. Ask the others again.
            by_worker = await client.call_stack()
            if not any(key in graph for running in by_worker.values() for key in running):
                return


def _check_versions(client: Any) -> None:
    """Tasks name their functions, so a worker of another version would run other code."""
    known = _checked.get(client, set())
    workers = list(client.nthreads().keys() - known)
    found = (
        client.run(resolve_name, "mxdask:__version__", workers=workers, on_error="return")
        if workers
        else {}
    )
    for address, version in found.items():
        if isinstance(version, ImportError) or (
            isinstance(version, str) and version != __version__
        ):
            has = f"mxdask {version}" if isinstance(version, str) else "no mxdask"
            raise ClusterError(
                f"This client has mxdask {__version__}, but the worker at {address} has {has}. "
                "Install the same version on the client, the scheduler and every worker."
            )
    _checked[client] = known | found.keys()


@contextmanager
def _following(client: Any, keys: list[Any], total: int, bar: Bar) -> Iterator[None]:
    """Move a bar as the cluster finishes tasks. It goes back if a lost worker's are redone."""
    ended = threading.Event()

    def follow() -> None:
        pause = _POLL_SECONDS
        with suppress(OSError, *_LOST_CONTACT):  # The waiting thread reports these.
            while not ended.wait(pause):
                start = time.monotonic()
                left = client.run_on_scheduler(unfinished_tasks, keys)
                # However large the graph, this takes a twentieth of the scheduler's time at most.
                pause = max(_POLL_SECONDS, 20 * (time.monotonic() - start))
                if left and not ended.is_set():
                    bar.update(max(total - left, 0), max(total, left))

    if bar.shown:
        # A notebook finds the cell to draw in through the context.
        threading.Thread(target=copy_context().run, args=[follow], daemon=True).start()
    try:
        yield
    finally:
        ended.set()
    bar.update(1, 1)


def unfinished_tasks(keys: list[Any], dask_scheduler: Any) -> int:
    """How many tasks must still run to give these keys.

    This reads the scheduler's own state. The public way is a future for every task, which would
    keep every intermediate value in the workers' memory.
    """
    waiting = [dask_scheduler.tasks[key] for key in keys if key in dask_scheduler.tasks]
    seen = set()
    while waiting:
        task = waiting.pop()
        if task.state != "memory" and task not in seen:
            seen.add(task)
            waiting.extend(task.dependencies)
    return len(seen)
