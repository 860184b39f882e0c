"""Each command as a process of its own, from its start to its exit, with files as input."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import mxdask as mx
from benchmarks.breadth.cases.structure import features_of
from benchmarks.breadth.contest import Contest, case, nothing_to_compare
from benchmarks.breadth.inputs import Input

_PROGRAM = Path(sys.executable).with_name("mxdask")
_USUAL = "aarhus icews large"


def _run(*words: Any) -> None:
    done = subprocess.run([_PROGRAM, *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr.strip().splitlines()[-1:]


def _reading(data: Input) -> list[Any]:
    options = data.source.options.items()
    flags = [f"--no-{name}" if value is False else f"--{name}={value}" for name, value in options]
    return [*data.paths, *flags]


def _into(name: str, *flags: str) -> Callable[[Input], list[Any]]:
    return lambda data: [*_reading(data), *flags, "-o", data.folder() / name]


def _analyze(data: Input) -> list[Any]:
    return _into("analysis", "--similarity-layers=2", "--permutations=20")(data)


def _similarity(data: Input) -> list[Any]:
    """Of the two largest layers, with their features given."""
    net, path = data.part(layers=2).net, data.folder() / "features.csv"
    features_of(net).rename("feature").to_series().to_csv(path)
    flags = [f"--only={layer}" for layer in net.layers] + ["--aggregate=time"] * (
        "time" in data.table
    )
    return [*_reading(data), *flags, f"--features={path}", "--permutations=20"]


def _report(data: Input) -> list[Any]:
    path = data.folder() / "results.zarr"
    influence = mx.mutual_information if data.net.times is None else mx.iinf
    results = influence(data.net), mx.multiplex_pagerank(data.part(layers=3, snapshots=0).net)
    mx.save_results({result.measure: result for result in results}, path)
    return [path]


def _generate(data: Input) -> list[Any]:
    sizes = zip(("snapshots", "layers", "nodes"), data.edges.shape, strict=True)
    flags = [f"--{name}={size}" for name, size in sizes]
    return [*flags, f"--edges={len(data.table)}", "-o", data.folder() / "made.mx"]


def _sweep(data: Input) -> list[Any]:
    plan = data.folder() / "plan.toml"
    plan.write_text(
        f"data = '{data.store}'\noutput = 'out'\n[[run]]\nmeasure = 'pagerank'\n"
        "aggregate = 'time'\ngrid.damping = [0.5, 0.85]\n"
    )
    return [plan]


def _command(name: str, arguments: Callable[[Input], list[Any]], data: Input) -> Contest:
    run = partial(_run, *name.split(), *arguments(data))
    return Contest(run, outputs=nothing_to_compare, with_workers=partial(run, "--workers=2"))


for _name, _arguments, _inputs in (
    ("--help", lambda _: [], "aarhus"),
    ("analyze", _analyze, _USUAL),
    ("info", _reading, _USUAL),
    ("iinf", _reading, "icews large"),
    ("mi", _reading, _USUAL),
    ("pagerank", _reading, _USUAL),
    ("similarity", _similarity, _USUAL),
    ("measure layer_correlations", _reading, _USUAL),
    ("report", _report, _USUAL),
    ("ingest", _into("read.mx"), _USUAL),
    ("convert", _into("edges.parquet"), _USUAL),
    ("generate", _generate, _USUAL),
    ("sweep", _sweep, _USUAL),
):
    case(f"mxdask {_name}", _inputs, on_cluster=_name not in ("--help", "report"))(
        partial(_command, _name, _arguments)
    )
