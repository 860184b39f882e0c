"""Running a graph on a ``distributed`` cluster, and keeping the user told."""

import asyncio
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import copy_context
from pkgutil import resolve_name
from typing import Any
from weakref import WeakKeyDictionary

from dask.core import flatten
from dask.local import nested_get
from distributed import get_worker, worker_client
from distributed.client import ClosedClientError, FutureCancelledError
from distributed.comm.core import CommClosedError

from mxdask.errors import ClusterError, MxdaskError
from mxdask.execution.progress import Bar
from mxdask.execution.waiting import unfinished_tasks, wait_for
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


def get(client: Any, work: Any, keys: list[Any], **_: Any) -> Any:
    """A scheduler for Dask's own collections, whose keys come in nested lists."""
    wanted = list(flatten(keys))
    found = values(client, dict(work.__dask_graph__()), wanted, None)
    return nested_get(keys, dict(zip(wanted, found, strict=True)))


@contextmanager
def in_contact(client: Any) -> Iterator[None]:
    """A client that has lost its scheduler fails in many ways. Here they are all one error."""
    try:
        yield
    except MxdaskError:
        raise
    except (Exception, asyncio.CancelledError) as error:
        if isinstance(error, _LOST_CONTACT) or client.status != "running":
            raise ClusterError(
                "The Dask scheduler closed, or cancelled the work. See its log, and run again."
            ) from error
        raise


def making_room() -> AbstractContextManager[Any]:
    """A task that waits for other tasks gives up its thread meanwhile, as they may need it."""
    try:
        get_worker()
    except ValueError:
        return nullcontext()
    return worker_client()


@contextmanager
def _finished(
    client: Any, graph: dict[Any, Any], keys: list[Any], label: str | None
) -> Iterator[list[Any]]:
    """Finished futures. The first task to fail ends the work, as does Ctrl-C."""
    running: list[Any] = []
    with in_contact(client), making_room():
        try:
            if client not in _checked:
                announce_for(client)
            if label or client not in _checked:  # The steps of an iteration have no label.
                _check_versions(client)
            with warnings.catch_warnings():
                # Vectors and in-memory tables travel in the graph on purpose: scattered data would
                # be lost with its worker.
                warnings.filterwarnings("ignore", "Sending large graph")
                running = client.get(graph, keys, sync=False)
            with _following(client, keys, len(graph), Bar(label)):
                wait_for(client, running)
                yield running
        except BaseException:
            # After Ctrl-C in a notebook, the saved traceback would keep the work alive.
            for future in running:
                future.release()
            with suppress(OSError, ClusterError), in_contact(client):
                if running:
                    client.sync(_until_stopped, client, graph, callback_timeout=_STOP_SECONDS)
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
        with suppress(OSError, ClusterError), in_contact(client):  # The caller reports these.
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
