"""Sweeps against plain loops that make the same calls, and the cost of sweeping again.

python -m benchmarks.sweeps [--small]
"""

import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import mxdask as mx
from benchmarks.networks import Population
from mxdask.sweeps.files import write_job

KINDS = ["additive", "multiplicative", "combined"]


def timed(call: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def row(job: str, seconds: float, other: str, theirs: float) -> None:
    print(
        f"| {job} | {seconds:.3g} s | {other} {theirs:.3g} s | {seconds / theirs:.2f} |", flush=True
    )


def write_plan(store: Path, measure: str, grid: dict[str, list[Any]]) -> Path:
    plan = Path(tempfile.mkdtemp(dir=store.parent), "plan.toml")
    axes = "".join(f"grid.{name} = {values}\n" for name, values in grid.items())
    plan.write_text(f"data = '{store}'\noutput = 'out'\n[[run]]\nmeasure = '{measure}'\n{axes}")
    return plan


def save_as_the_sweep_does(result: xr.Dataset, path: Path) -> None:
    write_job(path, result, {})


def loop(store: Path, grid: dict[str, list[Any]], save: Callable[..., Any], suffix: str) -> None:
    net = mx.read(store)
    with tempfile.TemporaryDirectory(dir=store.parent) as folder:
        for number, values in enumerate(itertools.product(*grid.values())):
            result = mx.multiplex_pagerank(net, **dict(zip(grid, values, strict=True)))
            save(result, Path(folder, f"{number}{suffix}"))


def swept(store: Path, grid: dict[str, list[Any]]) -> tuple[float, Path]:
    last = {name: values[-1] for name, values in grid.items()}
    direct = mx.multiplex_pagerank(mx.read(store), **last)  # This also compiles.
    mx.sweep(write_plan(store, "multiplex_pagerank", {name: [last[name]] for name in last}))
    plan = write_plan(store, "multiplex_pagerank", grid)
    seconds = timed(mx.sweep, plan)
    result = mx.open_results(plan.with_name("out"))["multiplex_pagerank"]
    assert result.finished.all()
    assert np.abs(result.score.sel(last).values - direct.score.values).sum() < 1e-7
    return seconds, plan


def make_store(path: Path, nodes: int, layers: int, edges: int) -> Path:
    people = Population(nodes)
    mx.read(people.table(people.history(layers, 1, edges)), nodes=range(nodes)).save(path)
    return path


def idle(plan: Path) -> float:
    command = [Path(sys.executable).with_name("mxdask"), "sweep", plan]
    return timed(lambda: subprocess.run(command, check=True, capture_output=True))


def many_small_jobs(folder: Path, jobs: int) -> None:
    store = make_store(folder / "small.mx", 200, 2, 1000)
    grid = {"damping": np.linspace(0.4, 0.9, jobs // 2).tolist(), "kind": KINDS[:2]}
    (seconds, plan), name = swept(store, grid), f"{jobs:,} small jobs"
    row(
        name,
        seconds,
        "a loop that saves Parquet",
        timed(loop, store, grid, mx.save_results, ".parquet"),
    )
    row(
        name,
        seconds,
        "a loop that saves as the sweep does",
        timed(loop, store, grid, save_as_the_sweep_does, ""),
    )
    row("The same command again, with start-up", idle(plan), "the first run", seconds)


def shared_grid(folder: Path, nodes: int) -> None:
    store = make_store(folder / "large.mx", nodes, 2, 5 * nodes)
    grid = {"damping": [0.5, 0.7, 0.85], "kind": KINDS}
    seconds, plan = swept(store, grid)
    theirs = timed(loop, store, grid, save_as_the_sweep_does, "")
    row(f"3 dampings × 3 kinds, {nodes:,} nodes, {10 * nodes:,} edges", seconds, "a loop", theirs)
    row("The same command again, with start-up", idle(plan), "the first run", seconds)


def one_more_snapshot(folder: Path, nodes: int) -> None:
    people, store = Population(nodes), folder / "growing.mx"
    table = people.table(people.history(5, 101, 2 * nodes))
    mx.read(table[table.time < 100]).save(store)
    mx.sweep(write_plan(store, "iinf", {"lag": [1]}))  # Compiles.
    plan = write_plan(store, "iinf", {"lag": [1, 2, 3]})
    first = timed(mx.sweep, plan)
    mx.read(table[table.time == 100], nodes=[nodes]).save(store, append=True)
    again = timed(mx.sweep, plan)
    result = mx.open_results(plan.with_name("out"))["iinf"].iinf.sel(lag=1)
    np.testing.assert_array_equal(result, mx.iinf(mx.read(store)).iinf)
    row(f"IINF at 3 lags, after snapshot 101 ({len(table):,} edges)", again, "the first run", first)


def main() -> None:
    scale = 20 if "--small" in sys.argv else 1
    print("| Job | Sweep | Compared with | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        many_small_jobs(Path(folder), 1000 // scale)
        shared_grid(Path(folder), 1_000_000 // scale)
        one_more_snapshot(Path(folder), 20_000 // scale)


if __name__ == "__main__":
    main()
