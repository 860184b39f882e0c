"""The job that users run: ``mxdask analyze`` on a large CSV file, beside pandas only reading it.

    python -m benchmarks.whole_job                                      # 2 × 10⁷ rows
    python -m benchmarks.whole_job --rows 2e8 --run workers --repeat 1  # on two workers of 2 GB

The file has text labels in no order, 10 layers and 24 months. Its nodes have hubs and communities,
three layers have communities of their own, and one layer leads another. It is made once and kept.
Each run is a process of its own, and its answers are checked. The quickest of two is given, since
the first may compile kernels.
"""

import argparse
import compileall
import inspect
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

LAYERS = [f"relation {number}" for number in range(10)]
MONTHS, ALIKE = 24, 7  # The first seven layers share their communities, and so do the rest.
LEADER, FOLLOWER = 0, 1
_ROOT = Path(__file__).resolve().parents[1]
_RUNS = {"threads": [], "workers": ["--workers", "2", "--memory-limit", "2GB"]}


class Cost(NamedTuple):
    seconds: float
    peak: int  # Bytes of all processes together, sampled ten times a second.


def events_file(folder: Path, rows: int, nodes: int) -> Path:
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    from benchmarks.networks import Population

    path = folder / f"whole-job-{rows}-{nodes}.csv"
    if path.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    rng, size = np.random.default_rng(0), rows // (MONTHS * len(LAYERS))
    populations = [Population(nodes, seed) for seed in (1, 2)]
    names = pa.array([f"user{number:07}" for number in rng.permutation(nodes)])
    columns = ["source", "target", "layer", "time"]
    schema = pa.schema(zip(columns, [pa.string()] * 3 + [pa.date32()], strict=True))
    bare, draft = pyarrow.csv.WriteOptions(quoting_style="none"), path.with_suffix(".draft")
    before: list[Any] = [None] * len(LAYERS)
    with pyarrow.csv.CSVWriter(draft, schema, write_options=bare) as writer:
        for month in np.datetime64("2022-01") + np.arange(MONTHS):
            if before[LEADER] is not None:
                before[FOLLOWER] = np.append(before[FOLLOWER], before[LEADER][::3])
            before = [populations[i >= ALIKE].layer(size, old) for i, old in enumerate(before)]
            order = rng.permutation(size * len(LAYERS))
            ends = rng.permuted(np.divmod(np.concatenate(before)[order], nodes), axis=0)
            days = np.arange(month, month + 1, dtype="M8[D]")
            cells = [*map(names.take, ends), pa.array(LAYERS).take(order // size)]
            writer.write_table(pa.table([*cells, rng.choice(days, len(order))], schema=schema))
    return draft.rename(path)


def cost_of(*arguments: Any) -> Cost:
    """Of running Python with these arguments."""
    import psutil

    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        child = psutil.Popen([sys.executable, *map(str, arguments)], stdout=log, stderr=log)
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [child, *child.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
            time.sleep(0.1)
        if child.returncode:
            log.seek(0)
            sys.exit(log.read())
    return Cost(time.perf_counter() - start, peak)


def analyze_by_stage(report: str, *arguments: str) -> None:
    """Run the command, and save the seconds in each call that it makes outside its own modules."""
    import click

    from mxdask.cli import main

    main.get_command(click.Context(main), "analyze")  # It imports as the command does.
    from mxdask.analysis import pipeline
    from mxdask.cli import analyze, options

    seconds: Counter[str] = Counter()

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*given: Any, **named: Any) -> Any:
            start = time.perf_counter()
            try:
                return function(*given, **named)
            finally:
                seconds[function.__name__] += time.perf_counter() - start

        return call

    options.read = timed(options.read)
    for module in (pipeline, analyze):
        for name, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ not in (pipeline.__name__, analyze.__name__):
                setattr(module, name, timed(function))
    try:
        main(["analyze", *arguments])
    finally:
        Path(report).write_text(json.dumps(seconds))


def check(folder: Path) -> None:
    """All three questions are answered for all layers, and the answers are those planted."""
    import numpy as np

    import mxdask as mx

    results = mx.open_results(folder)
    lacking = {name for name in results["network"].attrs if name.startswith("no_")}
    assert lacking <= {"no_multiplex_pagerank", "no_aggregate_pagerank"}, lacking
    for name in ("iinf", "lead_lag", "multirank", "pagerank", "communities", "layer_similarity"):
        sizes = {size for axis, size in results[name].sizes.items() if "layer" in axis}
        assert sizes == {len(LAYERS)}, f"{name} leaves layers out."
    leads = results["lead_lag"].leads.isel(lag=0).to_series()
    assert leads[LAYERS[LEADER], LAYERS[FOLLOWER]], "The planted lead was missed."
    similarity, group = results["layer_similarity"].similarity.values, np.arange(10) < ALIKE
    same = np.equal.outer(group, group)
    assert similarity[same].min() > similarity[~same].max(), "The two kinds of layer are mixed."


def _run(data: Path, flags: list[str]) -> tuple[Cost, int, dict[str, float]]:
    with tempfile.TemporaryDirectory(dir=data.parent) as scratch:
        stages, folder = Path(scratch, "stages.json"), Path(scratch, "out")
        command = [stages, data, "--period", "month", "-o", folder, *flags]
        cost = cost_of("-m", __spec__.name, "--stages", *command)
        check(folder)
        size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        return cost, size, json.loads(stages.read_text())


def main(arguments: list[str]) -> None:
    raw = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=raw)
    add = parser.add_argument
    add("--rows", type=float, default=2e7)
    add("--nodes", type=float, help="by default one for 20 rows, and a million at most")
    add("--folder", type=Path, default=_ROOT / "build", help="where the CSV file is kept")
    add("--run", nargs="+", choices=["pandas", *_RUNS], default=["pandas", *_RUNS])
    add("--repeat", type=int, default=2, help="how often to run each")
    options = parser.parse_args(arguments)
    compileall.compile_dir(_ROOT / "mxdask", quiet=1)  # As installing does, and did for pandas.
    rows = int(options.rows)
    data = events_file(options.folder, rows, int(options.nodes or min(rows // 20, 10**6)))
    print(f"{rows:,} rows, {data.stat().st_size / 1e6:,.0f} MB\n")
    print("| Job | Time | Against pandas | Peak memory | Folder |\n|---|---|---|---|---|")
    reading, stages = None, {}
    if "pandas" in options.run:
        script = "import pandas, sys; pandas.read_csv(sys.argv[1])"
        reading = min(cost_of("-c", script, data) for _ in range(options.repeat))
        print(f"| `pandas.read_csv` | {reading.seconds:.1f} s | | {reading.peak / 1e9:.2f} GB | |")
    for name in [name for name in _RUNS if name in options.run]:
        runs = [_run(data, _RUNS[name]) for _ in range(options.repeat)]
        cost, size, stages[name] = min(runs, key=lambda run: run[0])
        stages[name]["the rest"] = cost.seconds - sum(stages[name].values())
        ratio = f"{cost.seconds / reading.seconds:.1f}×" if reading else ""
        cells = f"{cost.seconds:.1f} s | {ratio} | {cost.peak / 1e9:.2f} GB | {size / 1e6:.0f} MB"
        print(f"| `mxdask analyze` on {name} | {cells} |", flush=True)
    print(f"\n| Stage | {' | '.join(stages)} |\n|---|{'---|' * len(stages)}")
    for stage, seconds in sum(map(Counter, stages.values()), Counter()).most_common():
        if seconds >= 0.1:
            print(
                f"| {stage} | {' | '.join(f'{s.get(stage, 0):.1f} s' for s in stages.values())} |"
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--stages"]:
        analyze_by_stage(*sys.argv[2:])
    else:
        main(sys.argv[1:])
