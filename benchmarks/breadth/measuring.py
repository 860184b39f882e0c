"""Timing and checking one case."""

import gc
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.baselines import Run
from benchmarks.breadth.contest import Case, Contest, Outputs
from benchmarks.breadth.inputs import Input

_MOST_RUNS = 8
_SECONDS_EACH = 0.15  # A call is repeated for this long, and up to three times within 0.8 s.
_FAR_BEHIND = 5  # A slow script that takes this many times as long as another is run only once.


@dataclass
class Timing:
    """One case on one input, in-process or on the cluster."""

    seconds: float | None = None
    scripts: dict[str, float] = field(default_factory=dict)
    note: str = ""
    digest: dict[str, float] = field(default_factory=dict)
    size: str = ""
    error: str = ""


def _timed(call: Run, reset: Run = lambda: None) -> tuple[float, Any]:
    reset()
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def _least(call: Run, reset: Run = lambda: None) -> float:
    times = [_timed(call, reset)[0]]
    while len(times) < _MOST_RUNS and sum(times) < (_SECONDS_EACH if len(times) > 2 else 0.8):
        times.append(_timed(call, reset)[0])
    return min(times)


def digest(outputs: Outputs) -> dict[str, float]:
    """A weighted sum of each output, by which the cluster's result is compared with this one's."""
    sums = {}
    for name in outputs:
        values = np.ravel(outputs[name])
        values = values[:: len(values) // 100_000 | 1]
        if values.dtype.kind not in "biuf":
            values = pd.util.hash_array(values.astype(object)) % 1_000
        values = np.abs(np.nan_to_num(values.astype(float), posinf=0, neginf=0))
        sums[str(name)] = float((values * np.random.default_rng(0).random(len(values))).sum())
    return sums


def _race(contest: Contest, ours: Outputs, timing: Timing) -> None:
    for name, prepare in contest.scripts.items():
        try:
            script = prepare()
        except ImportError:
            timing.note += f" (no {name} here)"
            continue
        if script is not None:
            seconds, result = _timed(script)
            if seconds < max(0.5, _FAR_BEHIND * min([timing.seconds, *timing.scripts.values()])):
                seconds = min(seconds, _least(script))
            timing.scripts[name] = seconds
            contest.check(ours, contest.outputs(result))


def measure(case: Case, data: Input, on_cluster: bool) -> Timing:
    """An error is reported in the result, beside whatever was timed before it."""
    timing = Timing()
    try:
        contest = case.build(data)
        timing.note = contest.note
        gc.collect()
        if case.is_command:
            timing.seconds = _timed(contest.with_workers if on_cluster else contest.ours)[0]
            return timing
        first, result = _timed(contest.ours, contest.reset)  # Compiles, if need be.
        timing.seconds = min(first, _least(contest.ours, contest.reset))
        ours = contest.outputs(result)
        timing.digest = digest(ours)
        if not on_cluster:
            with np.errstate(divide="ignore", invalid="ignore"):
                _race(contest, ours, timing)
    except Exception as error:
        timing.error = " ".join(f"{type(error).__name__}: {error}".split())[:300]
    if "edges" in vars(data):
        timing.size = str(data.edges)
    return timing


def profile(case: Case, data: Input) -> None:
    """Print where a warm call spends its time, with every task on this thread."""
    import cProfile
    import pstats

    import dask

    contest = case.build(data)
    with dask.config.set(scheduler="synchronous"):
        _timed(contest.ours, contest.reset)
        contest.reset()
        with cProfile.Profile() as profiler:
            contest.ours()
    stats = pstats.Stats(profiler)
    stats.sort_stats("cumulative").print_stats("mxdask", 25)
    stats.sort_stats("tottime").print_stats(20)
