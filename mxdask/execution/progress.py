"""Progress bars, on a terminal or in a notebook."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from dask.callbacks import Callback

_QUICK_SECONDS = 0.5  # A bar that is over sooner leaves no trace.
_NOTEBOOK_SECONDS, _LOG_SECONDS = 0.2, 30  # Between redrawings, and between a log's lines.


class _Display:
    """Bars while work runs, then a line for each step. A file or a pipe gets only the lines."""

    def __init__(self) -> None:
        from rich import progress as columns
        from rich.console import Console

        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._bars = columns.Progress(
            columns.BarColumn(20),
            columns.TaskProgressColumn(),
            columns.TimeElapsedColumn(),
            columns.TextColumn("{task.description}", markup=False),
            console=self._console,
            redirect_stdout=False,
            transient=True,
        )
        self._is_live = self._console.is_interactive and not self._console.is_jupyter
        self._lock = threading.Lock()
        self._running: dict[Any, float] = {}  # When each bar began.
        self._lines: list[str] = []
        self._cell_output: Any = None
        self._drawn = time.monotonic()

    def add(self, label: str) -> Any:
        with self._lock:
            if self._is_live:
                self._bars.start()
            bar = self._bars.add_task(label, total=None)
            self._running[bar] = time.monotonic()
            return bar

    def update(self, bar: Any, text: str, share: float) -> None:
        with self._lock:
            if bar not in self._running:
                return
            self._bars.update(bar, completed=share, total=1, description=text)
            idle = time.monotonic() - self._drawn
            if share >= 1:
                self._finish(bar, text)
            if self._console.is_jupyter:
                if share >= 1 or idle > _NOTEBOOK_SECONDS:
                    self._draw_in_notebook()
            elif not self._is_live and share < 1 and idle > _LOG_SECONDS:
                self._write(f"{text}: {share:.0%}")

    def note(self, text: str) -> None:
        with self._lock:
            self._write(text)

    def close(self) -> None:
        with self._lock:
            self._running.clear()
            if self._is_live:
                self._bars.stop()

    def _finish(self, bar: Any, text: str) -> None:
        seconds = time.monotonic() - self._running.pop(bar)
        is_log = not self._is_live and not self._console.is_jupyter
        wanted = seconds >= _QUICK_SECONDS or (is_log and text not in self._lines)
        kept = wanted and [text] != self._lines[-1:]
        if kept:
            self._lines.append(text)
        if not (kept and self._console.is_jupyter):
            self._bars.remove_task(bar)
        if self._is_live and not self._running:  # Out of the way, as results may be printed next.
            self._bars.stop()
        if kept and not self._console.is_jupyter:
            self._write(f"{text}: {seconds:.1f} s")

    def _write(self, line: str) -> None:
        self._console.print(line, soft_wrap=True)
        self._drawn = time.monotonic()

    def _draw_in_notebook(self) -> None:
        """Rich's own live display would need ipywidgets."""
        from IPython.display import display

        if self._cell_output is None:
            self._cell_output = display(self._bars, display_id=True)  # type: ignore[no-untyped-call]
        else:
            self._cell_output.update(self._bars)
        self._drawn = time.monotonic()


_display: ContextVar[_Display | None] = ContextVar("display", default=None)


@contextmanager
def progress() -> Iterator[None]:
    """Show progress bars for the calls made inside this block, in a notebook or on standard error.

    >>> import mxdask as mx
    >>> with mx.progress():
    ...     ranks = mx.pagerank(mx.read({"ring": [(0, 1), (1, 2), (2, 0)]}))
    """
    if _display.get() is not None:
        yield
        return
    display = _Display()
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
        display.close()


def note(text: str) -> None:
    """Write a line on the display, if there is one."""
    display = _display.get()
    if display is not None:
        display.note(text)


class Bar:
    """One line of the display, until it is full. It does nothing without a display or a label."""

    def __init__(self, label: str | None) -> None:
        self._display = _display.get() if label else None
        self._label = label
        if self._display is not None:
            self._bar = self._display.add(str(label))

    @property
    def shown(self) -> bool:
        return self._display is not None

    def update(self, done: float, total: float, detail: str = "") -> None:
        if self._display is not None:
            text = f"{self._label} {detail}".rstrip()
            self._display.update(self._bar, text, done / total if total else 1)


@contextmanager
def local_callbacks(label: str | None) -> Iterator[dict[str, Any]]:
    """Arguments for a local scheduler that make it move a bar."""
    bar = Bar(label)

    def advance(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
        done = len(state["finished"])
        bar.update(done, done + sum(len(state[name]) for name in ("ready", "waiting", "running")))

    yield {"callbacks": [*Callback.active, (None, None, None, advance, None)]} if bar.shown else {}
    bar.update(1, 1)
