"""Stopping calls on other threads, which Ctrl-C does not reach."""

import threading
from concurrent.futures import CancelledError
from contextvars import ContextVar

# Once this event is set, nobody waits for the present thread's call.
unwanted: ContextVar[threading.Event | None] = ContextVar("unwanted", default=None)


def check_wanted() -> None:
    event = unwanted.get()
    if event is not None and event.is_set():
        raise CancelledError
