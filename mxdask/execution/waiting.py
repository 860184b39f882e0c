"""Waiting for a cluster's work, and giving up when it cannot end. Dask would wait for ever."""

import math
import queue
import time
from typing import Any, NamedTuple

import dask.config
from dask.utils import format_time, parse_timedelta
from distributed import KilledWorker, as_completed

from mxdask.errors import ClusterError, OptionError
from mxdask.execution.cancelling import check_wanted

_WORKER_TIMEOUT = "10 minutes"
_CHECK_SECONDS = 1.0
_SPARE_DEATHS = 4  # Beyond two for each worker, with no progress between them.
_MORE_MEMORY = (
    "Give each worker more memory or fewer threads, or lower the Dask settings mxdask.task-edges "
    "and mxdask.block-edges."
)


def wait_for(client: Any, futures: list[Any]) -> None:
    """Return when all are finished, or raise the first failure."""
    watch = _Watch(client, [future.key for future in futures])
    ended, left = as_completed(futures, loop=client.loop).queue, len(futures)
    while left:
        watch.check()
        try:
            future = ended.get(timeout=_CHECK_SECONDS)
        except queue.Empty:
            continue
        left -= 1
        try:
            if future.status in ("error", "cancelled"):
                future.result()
        except KilledWorker as error:
            raise ClusterError(
                f"Every worker that ran the task {error.task} died, most likely for lack of "
                f"memory. {_MORE_MEMORY}"
            ) from error


def _worker_timeout() -> float:
    given = dask.config.get("mxdask.worker-timeout", _WORKER_TIMEOUT)
    try:
        return math.inf if given in (None, "inf") else float(parse_timedelta(given))
    except (ValueError, KeyError, IndexError):
        raise OptionError(
            f"The Dask setting mxdask.worker-timeout must be a time such as 2h, not {given!r}."
        ) from None


class _Workers(NamedTuple):
    present: int
    able: int  # The others have paused, as their memory is full.
    deaths: list[float]  # When, by the scheduler's clock.


class _Watch:
    def __init__(self, client: Any, keys: list[Any]) -> None:
        self._client, self._keys, self._timeout = client, keys, _worker_timeout()
        self._checked = self._last_able = time.monotonic()
        self._known_deaths: set[float] | None = None
        self._most_workers, self._fewest_left, self._vain_deaths = 0, math.inf, 0

    def check(self) -> None:
        check_wanted()
        if time.monotonic() - self._checked < _CHECK_SECONDS:
            return
        workers = _Workers(*self._client.run_on_scheduler(worker_counts))
        self._checked = time.monotonic()
        self._check_able(workers)
        self._check_deaths(workers)

    def _check_able(self, workers: _Workers) -> None:
        if workers.able:
            self._last_able = self._checked
        elif self._checked - self._last_able > self._timeout:
            waited = f"{format_time(self._timeout)} (the Dask setting mxdask.worker-timeout)"
            raise ClusterError(
                f"Every worker has been paused for lack of memory for {waited}. {_MORE_MEMORY}"
                if workers.present
                else f"The cluster has had no workers for {waited}. Start some, or see in their "
                "logs why they ended. If they wait in a queue, raise the setting."
            )

    def _check_deaths(self, workers: _Workers) -> None:
        """Dask gives up only on one task that kills its workers, not on data too large to hold."""
        known, self._known_deaths = self._known_deaths, set(workers.deaths)
        self._most_workers = max(self._most_workers, workers.present)
        if known is None or known >= self._known_deaths:
            return
        left = self._client.run_on_scheduler(unfinished_tasks, self._keys)
        if left < self._fewest_left:
            self._fewest_left, self._vain_deaths = left, 0
        self._vain_deaths += len(self._known_deaths - known)
        if self._vain_deaths > 2 * self._most_workers + _SPARE_DEATHS:
            raise ClusterError(
                f"Workers died {self._vain_deaths} times while the work came no nearer to its "
                f"end, most likely for lack of memory. {_MORE_MEMORY}"
            )


def worker_counts(dask_scheduler: Any) -> tuple[int, int, list[float]]:
    """The fields of ``_Workers``. A paused worker counts as able until its tasks have ended."""
    workers = dask_scheduler.workers.values()
    able = [each for each in workers if each.status.name != "paused" or each.executing]
    deaths = [
        when
        for when, event in dask_scheduler.get_events("all")
        if isinstance(event, dict)
        and event.get("action") == "remove-worker"
        and not event.get("expected")
    ]
    return len(workers), len(able), deaths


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
