"""Computing a job from what earlier runs left, so that an append costs little.

Pair counts are kept for each step. New nodes leave them valid, as N enters only afterwards.
Other results are kept for each snapshot, and hold as long as the nodes stay the same.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import xarray as xr

from mxdask.arrays import Ints
from mxdask.errors import OutputError, StoreError
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, constant
from mxdask.measures.information import contingency
from mxdask.measures.information.contingency import Comparison, CountedNetwork
from mxdask.measures.registry import MEASURES
from mxdask.measures.results import check_result_size
from mxdask.measures.selection import without_replicas
from mxdask.multiplex import Multiplex
from mxdask.network.layout import Layout
from mxdask.network.sharding import consecutive_groups
from mxdask.sweeps.files import job_path, opened_job, write_job
from mxdask.sweeps.inputs import SharedInput
from mxdask.sweeps.output import COUNTS
from mxdask.sweeps.plan import Job
from mxdask.sweeps.tokens import token


class Increments:
    """Runs the jobs of one input, from any number of threads."""

    def __init__(self, folder: Path, shared: SharedInput) -> None:
        self._folder, self._input = folder, shared
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self.steps_counted: list[int] = []  # A list, as threads may append to it at once.
        self._writing, self._is_closed = threading.Lock(), False

    def close(self) -> None:
        """Let no job write from here on. One may outlast an interrupted run, and its lock."""
        self._is_closed = True
        with self._writing:
            pass

    def _save(self, path: Path, result: xr.Dataset, rows: list[str]) -> None:
        with self._writing:
            if self._is_closed:
                raise OutputError("The sweep ended before this job did.")
            write_job(path, result, {"rows": rows})

    def run(self, job: Job, key: str, earlier_key: str | None) -> None:
        measure, net = MEASURES[job.measure], self._input.net

        def function(net: Multiplex) -> xr.Dataset:
            return _storable(measure.function(net, **job.options))

        snapshots = self._input.content.snapshots
        span = 0 if net.times is None else _span(job)
        starts = range(len(snapshots) - span + 1 if span else 0)
        rows = [token(snapshots[start : start + span], measure.version) for start in starts]
        earlier, places = _reusable(
            job_path(self._folder, earlier_key) if earlier_key else None, rows
        )
        if earlier is not None:
            result = _patched(earlier, places, span, function, net)
        elif net.times is not None and measure.keeps == "counts":
            result = function(CountedNetwork(net.layout, self._raw_counts))
        else:
            result = function(self._input.held())
        self._save(job_path(self._folder, key), result, rows)

    def _raw_counts(self, layout: Layout, comparison: Comparison) -> Iterator[tuple[range, Task]]:
        """Stands in for ``contingency.raw_counts``, and counts only the steps that are new."""
        steps, targets, members = comparison.targets.shape
        counters = targets * (comparison.sources.shape[1] + 1) << members
        if 8 * steps * counters > setting("result-size"):
            self.steps_counted.append(steps)
            yield from contingency.raw_counts(self._input.held().layout, comparison)
            return
        name = f"{self._input.name}-{_pattern(layout, comparison)}.npz"
        rows = _step_tokens(layout, comparison, self._input.content.edges)
        with self._locks[name]:
            counts = self._updated(self._folder / COUNTS / name, rows, comparison)
        for window in consecutive_groups(np.full(steps, counters), setting("task-counts")):
            yield window, constant("counts", counts[window.start : window.stop])

    def _updated(self, path: Path, rows: list[str], comparison: Comparison) -> Ints:
        earlier, places = _reusable(path, rows)
        changed = np.flatnonzero(places < 0)
        if earlier is not None and not len(changed):
            return np.asarray(earlier["counts"].values[places], np.int64)
        net = self._input.held() if 2 * len(changed) > len(rows) else self._input.net
        wanted = Comparison(*(cells[changed] for cells in comparison))
        tasks = [task for _, task in contingency.raw_counts(net.layout, wanted)]
        counts = np.concatenate(compute(tasks))
        self.steps_counted.append(len(changed))
        if earlier is not None:
            fresh, counts = counts, earlier["counts"].values[places].astype(np.int64)
            counts[changed] = fresh
        dimensions = "step", "target", "state", "source"
        self._save(path, xr.Dataset({"counts": (dimensions, counts)}), rows)
        return counts


def _storable(result: xr.Dataset) -> xr.Dataset:
    """A job's file is written from memory, where scores by replica may not fit.

    They are judged by one snapshot's, so that results from before and after an append agree.
    """
    if "layer_score" not in result:
        return result
    if result.layer_score.size // result.sizes.get("time", 1) > setting("task-counts"):
        return without_replicas(result)
    check_result_size(result.layer_score.nbytes)
    return result


def _span(job: Job) -> int:
    """How many snapshots each time of the result depends on; 0 if it is not kept by time."""
    options, measure = job.options, MEASURES[job.measure]
    if measure.keeps == "snapshot":
        return 0 if measure.couples_snapshots(**job.all_options) else 1
    # A null, or a universe of active nodes, needs the edges and not just the kept counts.
    if (options.get("null") or options.get("universe") == "active") and not options.get("pooled"):
        reach: int = max(options.get("lag", 1), options.get("history", 1))
        return {"mutual_information": 1, "iinf": 1 + reach}.get(job.measure, 0)
    return 0


def _patched(
    earlier: xr.Dataset,
    places: Ints,
    span: int,
    function: Callable[[Multiplex], xr.Dataset],
    net: Multiplex,
) -> xr.Dataset:
    """The rows of an earlier result at these places, and new ones where the place is -1."""
    changed = np.flatnonzero(places < 0)
    if not len(changed):
        return earlier.isel(time=places)
    needed = np.unique(np.add.outer(changed, np.arange(span)))
    # No step may cross a gap, so each stretch of snapshots is measured alone.
    stretches = np.split(needed, np.flatnonzero(np.diff(needed) > 1) + 1) if span > 1 else [needed]
    fresh = [function(net.sel(time=net.layout.timeline.labels[s].tolist())) for s in stretches]
    starts = np.concatenate([stretch[: len(stretch) - span + 1] for stretch in stretches])
    places = places + len(starts)
    places[changed] = np.searchsorted(starts, changed)
    joined = xr.concat([*fresh, earlier], "time", "minimal", "minimal", "override", join="exact")
    return joined.isel(time=places)


def _pattern(layout: Layout, comparison: Comparison) -> str:
    """The lag, history and conditions, as a token that new snapshots and layers do not change."""
    times, (first, last) = comparison.snapshots(layout)[0], comparison.targets[0, [0, -1]]
    return token(times - times[1], layout.layers[layout.layers_of(first[first == last])].tolist())


def _step_tokens(layout: Layout, comparison: Comparison, edges: list[str]) -> list[str]:
    versions = [each.version for _, each in sorted(MEASURES.items()) if each.keeps == "counts"]
    tokens = []
    for sources, targets in zip(*comparison, strict=True):
        cells = np.append(sources, targets)
        times, layers = layout.times_of(cells), layout.layers_of(cells)
        used, roles = np.unique(times, return_inverse=True)
        tokens.append(token([[edges[t] for t in used], targets.shape, versions], roles, layers))
    return tokens


def _reusable(path: Path | None, rows: list[str]) -> tuple[xr.Dataset | None, Ints]:
    """What a file holds if any of it is of use, and each row's place there, or -1."""
    if path is not None:
        with suppress(StoreError), opened_job(path) as file:  # What is lost is computed again.
            known = {row: place for place, row in enumerate(file.header["rows"])}
            if not known.keys().isdisjoint(rows):
                return file.dataset(), np.array([known.get(row, -1) for row in rows])
    return None, np.full(len(rows), -1)
