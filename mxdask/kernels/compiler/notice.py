"""The one line that tells the user why a first run is slow, wherever the compiling happens."""

import logging
import multiprocessing
import sys
import threading
from contextlib import suppress
from typing import Any

_TOPIC = "mxdask-compiling"
_KEPT = (
    "Compiling mxdask's kernels for this machine. Each is compiled once and kept for later runs."
)
_NOT_KEPT = (
    "Compiling mxdask's kernels. No private folder is writable, so every run does this: "
    "set NUMBA_CACHE_DIR to keep them."
)
_told = threading.Lock()  # Never released, so that only the first thread to take it tells.


def announce_for(client: Any) -> None:
    """Say so here when a worker of this client's cluster compiles."""
    client.subscribe_topic(_TOPIC, lambda logged: _tell(logged[1]))


def announce(dispatcher: Any) -> None:
    """Say that this function is about to be compiled, if it is one of ours."""
    if not str(dispatcher.py_func.__module__).startswith("mxdask."):
        return
    line = _KEPT if dispatcher.stats.cache_path else _NOT_KEPT
    with suppress(KeyError, ValueError):  # Not in a worker's task.
        sys.modules["distributed"].get_worker().log_event(_TOPIC, line)
        return
    if multiprocessing.parent_process() is None:
        _tell(line)


def _tell(line: str) -> None:
    # Unless logging is set up otherwise, this goes to sys.stderr, which Rich keeps above its bars.
    if _told.acquire(blocking=False):
        logging.getLogger(__name__).warning(line)
