"""Each command as a process of its own, from its start to its exit, with files as input."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import mxdask as mx
from benchmarks.breadth.cases.files import save_in_two_batches
from benchmarks.breadth.cases.structure import features_of
from benchmarks.breadth.contest import Contest, case
from benchmarks.breadth.inputs import Input

_PROGRAM = Path(sys.executable).with_name("mxdask")
_ALL, _ENDS = "aarhus icews large", "aarhus large"


def _run(*words: Any) -> None:
    done = subprocess.run([_PROGRAM, *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr.strip().splitlines()[-1:]


def _reading(data: Input) -> list[Any]:
    options = data.source.options.items()
    flags = [f"--no-{name}" if value is False else f"--{name}={value}" for name, value in options]
    return [*data.paths, *flags]


def _into(name: str, *flags: str) -> Callable[[Input], list[Any]]:
    return lambda data: [*_reading(data), *flags, "-o", data.folder() / name]


def _over_all_times(data: Input) -> list[str]:
    return ["--aggregate=time"] * ("time" in data.table)


def _pagerank(data: Input) -> list[Any]:
    return _into("ranks.zarr", *_over_all_times(data))(data)


def _similarity(data: Input) -> list[Any]:
    net, path = mx.read(data.paths, **data.source.options), data.folder() / "features.csv"
    net = net.sel(layer=net.summary.layers.edges.nlargest(2).index.tolist())
    features_of(net).rename("feature").to_series().to_csv(path)
    flags = [*(f"--only={layer}" for layer in net.layers), *_over_all_times(data)]
    return [*_reading(data), *flags, f"--features={path}", "--permutations=20"]


def _report(data: Input) -> list[Any]:
    path = data.folder() / "results.zarr"
    mx.save_results(mx.analyze(data.net, similarity_layers=3, permutations=20), path)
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


def _upkeep(*words: str) -> Callable[[Input], list[Any]]:
    def arguments(data: Input) -> list[Any]:
        save_in_two_batches(data.net, path := data.folder() / "grown.mx")
        return [path, *words]

    return arguments


def _append(data: Input) -> list[Any]:
    folder, is_last = data.folder(), data.table.time == data.table.time.max()
    data.table[is_last].to_csv(folder / "last.csv", index=False)
    mx.read(data.table[~is_last]).save(folder / "grown.mx")
    return [folder / "last.csv", "-o", folder / "grown.mx"]


def _command(name: str, arguments: Callable[[Input], list[Any]], note: str, data: Input) -> Contest:
    run = partial(_run, *name.split(), *arguments(data))
    return Contest(run, note=note, with_workers=partial(run, "--workers=2"))


for _name, _arguments, _inputs, _note in (
    ("--help", lambda _: [], "aarhus", ""),
    ("analyze", _into("analysis"), _ALL, ""),
    ("analyze --full-tables", _into("analysis"), "icews", ""),
    ("analyze --sections=influence", _into("analysis"), "icews large", ""),
    ("info", _reading, _ALL, ""),
    ("iinf", _into("iinf.zarr"), "icews large", ""),
    ("mi", _into("mi.zarr"), _ALL, ""),
    ("changes", _into("changes.csv"), "icews", ""),
    ("pagerank", _pagerank, _ALL, "all times"),
    ("similarity", _similarity, _ALL, "2 layers, given features, 20 draws"),
    ("reducibility", _into("cuts.zarr"), "aarhus", ""),
    ("measure layer_correlations", _into("correlations.zarr"), _ENDS, ""),
    ("report", _report, _ALL, ""),
    ("ingest", _into("read.mx"), _ALL, ""),
    ("ingest --append", _append, "large", "the last snapshot"),
    ("store log", lambda data: [data.store], "aarhus", ""),
    ("store undo", _upkeep(), "large", "an append"),
    ("store drop", _upkeep("--batch=last"), "large", "a batch"),
    ("store compact", _upkeep(), "large", "two batches"),
    ("convert", _into("edges.parquet"), "aarhus icews", "to Parquet"),
    ("generate", _generate, _ENDS, "the input's size"),
    ("sweep", _sweep, _ENDS, "PageRank at 2 dampings"),
):
    case(f"mxdask {_name}", _inputs, on_cluster=_name not in ("--help", "report", "store log"))(
        partial(_command, _name, _arguments, _note)
    )
