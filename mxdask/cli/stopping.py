"""Ending a command on Ctrl-C or SIGTERM by an exception, so that it cleans up."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SIGNAL_OF = {KeyboardInterrupt: signal.SIGINT, SystemExit: signal.SIGTERM}
_AGAIN_SECONDS = 0.1


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Docker, systemd and SLURM stop a job with SIGTERM, which would leave its drafts behind.

    Python drops an exception that is raised in a finaliser, or in a callback of the garbage
    collector such as Dask's. A signal that lands there is sent again, once that has ended.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    report = sys.unraisablehook

    def send_again(dropped: Any) -> None:
        if dropped.exc_type in _SIGNAL_OF:
            number = _SIGNAL_OF[dropped.exc_type]
            threading.Timer(_AGAIN_SECONDS, os.kill, (os.getpid(), number)).start()
        else:
            report(dropped)

    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.unraisablehook = send_again
    try:
        yield
    finally:
        sys.unraisablehook = report
        signal.signal(signal.SIGTERM, before)
