"""Progress bars, on a terminal or in a notebook."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from dask.callbacks import Callback

_NOTEBOOK_SECONDS = 0.2  # Between redrawings.


class _Display:
    """Draws the bars while any is unfinished, and so is out of the way when results are printed."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._bars: Any = None
        self._cell_output: Any = None
        self._drawn = 0.0

    def add(self, label: str) -> tuple[Any, int]:
        with self._lock:
            if self._bars is None:
                self._open()
            return self._bars, self._bars.add_task(label, total=None)

    def update(self, bars: Any, task: int, **state: Any) -> None:
        with self._lock:
            if bars is not self._bars:
                return
            bars.update(task, **state)
            if bars.finished:
                self.close()
            elif self._cell_output and time.monotonic() > self._drawn + _NOTEBOOK_SECONDS:
                self._cell_output.update(bars)
                self._drawn = time.monotonic()

    def close(self) -> None:
        with self._lock:
            bars, self._bars = self._bars, None
            if bars is not None and self._cell_output:
                self._cell_output.update(bars)
            elif bars is not None:
                bars.stop()

    def _open(self) -> None:
        from rich import progress as columns
        from rich.console import Console

        self._bars = columns.Progress(
            columns.BarColumn(20),
            columns.TaskProgressColumn(),
            columns.TimeElapsedColumn(),
            columns.TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            redirect_stdout=False,
        )
        if self._bars.console.is_jupyter:  # Rich's own live display would need ipywidgets.
            from IPython.display import display

            self._cell_output = display(self._bars, display_id=True)  # type: ignore[no-untyped-call]
        else:
            self._bars.start()


_display: ContextVar[_Display | None] = ContextVar("display", default=None)


@contextmanager
def progress() -> Iterator[None]:
    """Show progress bars for the calls made inside this block, in a notebook or on standard error.

    >>> import mxdask as mx
    >>> with mx.progress():
    ...     ranks = mx.pagerank(mx.read({"ring": [(0, 1), (1, 2), (2, 0)]}))
    """
    display = _display.get() or _Display()
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
        display.close()


class Bar:
    """One line of the display, until it is full. It does nothing without a display or a label."""

    def __init__(self, label: str | None) -> None:
        self._display = _display.get() if label else None
        self._label = label
        if self._display is not None:
            self._place = self._display.add(str(label))

    @property
    def shown(self) -> bool:
        return self._display is not None

    def update(self, done: float, total: float, detail: str = "") -> None:
        if self._display is not None:
            text = f"{self._label} {detail}".rstrip()
            self._display.update(*self._place, completed=done, total=total, description=text)


@contextmanager
def local_callbacks(label: str | None) -> Iterator[dict[str, Any]]:
    """Arguments for a local scheduler that make it move a bar."""
    bar = Bar(label)

    def advance(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
        done = len(state["finished"])
        bar.update(done, done + sum(len(state[name]) for name in ("ready", "waiting", "running")))

    yield {"callbacks": [*Callback.active, (None, None, None, advance, None)]} if bar.shown else {}
    bar.update(1, 1)
