"""Progress bars, on a terminal or in a notebook."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from dask.callbacks import Callback

if TYPE_CHECKING:
    from rich.progress import Progress

_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def progress() -> Iterator[None]:
    """Show progress bars on standard error for the calls made inside this block.

    >>> import mxdask as mx
    >>> with mx.progress():
    ...     ranks = mx.pagerank(mx.read({"ring": [(0, 1), (1, 2), (2, 0)]}))
    """
    from rich import progress as bars
    from rich.console import Console

    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
    )
    token = _display.set(display)
    try:
        with display:
            yield
    finally:
        _display.reset(token)


class Bar:
    """One line of the display. It does nothing without a display or a label."""

    def __init__(self, label: str | None) -> None:
        self._display = _display.get() if label else None
        self._label = label
        if self._display is not None:
            self._task = self._display.add_task(str(label), total=None)

    @property
    def shown(self) -> bool:
        return self._display is not None

    def update(self, done: float, total: float, detail: str = "") -> None:
        if self._display is not None:
            text = f"{self._label} {detail}".rstrip()
            self._display.update(self._task, completed=done, total=total, description=text)


@contextmanager
def local_callbacks(label: str | None) -> Iterator[dict[str, Any]]:
    """Arguments for a local scheduler that make it move a bar."""
    bar = Bar(label)

    def advance(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
        done = len(state["finished"])
        bar.update(done, done + sum(len(state[name]) for name in ("ready", "waiting", "running")))

    yield {"callbacks": [*Callback.active, (None, None, None, advance, None)]} if bar.shown else {}
    bar.update(1, 1)


@contextmanager
def following(client: Any, futures: list[Any], label: str | None) -> Iterator[None]:
    """Move a bar as a cluster finishes the futures."""
    bar = Bar(label)
    finished: list[Any] = []

    def advance(future: Any) -> None:
        finished.append(future.key)
        bar.update(len(finished), len(futures))

    if bar.shown:
        for future in futures:
            future.add_done_callback(advance)
    yield
    bar.update(1, 1)
