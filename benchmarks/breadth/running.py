"""Running the cases in a child process, so that a crash or a hang costs only its own case."""

import contextlib
import gc
import math
import re
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

import benchmarks.breadth.cases  # noqa: F401
from benchmarks.breadth.contest import CASES, Case
from benchmarks.breadth.inputs import SOURCES, Input
from benchmarks.breadth.measuring import Timing, measure


@dataclass
class Row:
    call: str
    input: str
    local: Timing | None = None
    cluster: Timing | None = None


def chosen(calls: str, inputs: str, commands: bool) -> list[Row]:
    """The rows to fill, input by input so that each is built once."""
    rows = []
    for name, source in SOURCES.items():
        own = [
            Row(call, name)
            for call, case in CASES.items()
            if name in case.inputs and re.search(calls, call) and (commands or not case.is_command)
        ]
        if own and re.search(inputs, name):
            if source.is_absent:
                print(f"Skipping {name}: ../shared/data has no {source.files}.", flush=True)
            else:
                rows += own
    return rows


def with_inputs(rows: list[Row], scale: float, scratch: str) -> Iterator[tuple[Case, Input]]:
    for name, own in groupby(rows, lambda row: row.input):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            data = Input(SOURCES[name], SOURCES[name].paths(scale), Path(folder))
            for row in own:
                yield CASES[row.call], data


def _work(rows: list[Row], scale: float, scratch: str, on_cluster: bool, out: Connection) -> None:
    from mxdask.execution.clusters import local_cluster

    warnings.simplefilter("ignore")
    needs_cluster = on_cluster and not CASES[rows[0].call].is_command
    with local_cluster(2) if needs_cluster else contextlib.nullcontext():
        gc.freeze()  # The libraries' objects would make each collection between cases slow.
        for case, data in with_inputs(rows, scale, scratch):
            out.send(measure(case, data, on_cluster))
        out.recv()  # Stays until it is ended, with all that it started.


def _end(pid: int) -> None:
    """End a child, and the workers and commands that it started."""
    with contextlib.suppress(psutil.NoSuchProcess):
        child = psutil.Process(pid)
        for process in [child, *child.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def _timings(rows: list[Row], scale: float, on_cluster: bool, limit: float) -> Iterator[Timing]:
    context, done = get_context("spawn"), 0
    while done < len(rows):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            here, there = context.Pipe()
            arguments = rows[done:], scale, scratch, on_cluster, there
            child = context.Process(target=_work, args=arguments)
            child.start()
            there.close()
            try:
                while done < len(rows):
                    done += 1
                    if not here.poll(limit):
                        yield Timing(error=f"Stopped after {limit:g} s.")
                        break
                    yield here.recv()
            except EOFError:
                yield Timing(error="The process died.")
            finally:
                _end(child.pid)
                child.join()


def _differing(local: Timing, cluster: Timing) -> list[str]:
    shared = local.digest.keys() & cluster.digest.keys()
    close = {"rel_tol": 1e-6, "abs_tol": 1e-15}
    return [n for n in shared if not math.isclose(local.digest[n], cluster.digest[n], **close)]


def fill(rows: list[Row], scale: float, cluster: bool, limit: float) -> Iterator[tuple[Row, bool]]:
    """Time the rows, and give each as it is done, with whether that was on the cluster.

    No cluster runs while the in-process calls are timed. Commands come last, with warm kernels.
    """
    for commands in (False, True):
        own = [row for row in rows if CASES[row.call].is_command == commands]
        for row, timing in zip(own, _timings(own, scale, False, limit), strict=True):
            row.local = timing
            yield row, False
        own = [row for row in own if cluster and CASES[row.call].on_cluster]
        for row, timing in zip(own, _timings(own, scale, True, limit), strict=True):
            row.cluster = timing
            if names := _differing(row.local, timing):
                timing.error = f"Not as in-process: {', '.join(names)}."
            yield row, True
