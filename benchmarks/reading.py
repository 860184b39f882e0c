"""Reading tables: ``python -m benchmarks.reading [race | growth | cluster] [ROWS]``."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

import mxdask as mx
from benchmarks import timing
from benchmarks.baselines.reading import Arcs, with_duckdb, with_pandas, with_polars
from benchmarks.networks import Population

LAYERS = 10
_ROWS_AT_ONCE = 2_000_000


def parts(rows: int, nodes: int) -> Any:
    """Shuffled rows with labels such as user48213, heavy-tailed degrees and some repeats."""
    population = Population(nodes)
    names = pc.binary_join_element_wise("user", pa.array(np.arange(nodes)).cast("string"), "")
    layers = pa.array([f"relation{number}" for number in range(LAYERS)])
    for done in range(0, rows, _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, rows - done)
        pairs = population.rng.permutation(population.layer(count, directed=True))
        sources, targets = np.divmod(pairs, nodes)
        yield pa.table(
            [
                names.take(sources),
                names.take(targets),
                layers.take(population.rng.integers(LAYERS, size=count)),
            ],
            ["source", "target", "layer"],
        )


def write(path: Path, rows: int, nodes: int) -> Path:
    schema = pa.schema(dict.fromkeys(["source", "target", "layer"], pa.string()))
    with pa.output_stream(path) as stream:  # Compresses, by the suffix.
        if path.suffix == ".parquet":
            writer = pyarrow.parquet.ParquetWriter(stream, schema)
        else:
            bare = pyarrow.csv.WriteOptions(quoting_style="none")
            writer = pyarrow.csv.CSVWriter(stream, schema, write_options=bare)
        with writer:
            for part in parts(rows, nodes):
                writer.write_table(part)
    return path


def check(net: mx.Multiplex, theirs: Arcs) -> None:
    nodes, matrices = theirs.matrices()
    order = nodes.get_indexer(net.nodes)
    assert len(nodes) == len(net.nodes)
    assert sorted(matrices) == net.layers.tolist()
    for layer, ours in net.to_scipy().items():
        assert (ours != matrices[layer][order][:, order]).nnz == 0


def race(folder: Path, rows: int = 10**7) -> None:
    timing.header()
    for nodes in (int(10 * rows**0.5), rows // 10):
        path = write(folder / "edges.csv", rows, nodes)
        timing.race(
            "Read a CSV with text labels",
            f"{rows:,} rows, {nodes:,} nodes",
            partial(mx.read, path, directed=True),
            {
                "pandas": partial(with_pandas, path, "c"),
                "pandas on Arrow": partial(with_pandas, path, "pyarrow"),
                "Polars": partial(with_polars, path),
                "DuckDB": partial(with_duckdb, path),
            },
            check,
        )


def write_workbook(path: Path, rows: int, nodes: int) -> Path:
    pa.concat_tables(parts(rows, nodes)).to_pandas().to_excel(path, index=False)
    return path


def growth(folder: Path, rows: int = 10**6) -> None:
    """Ten times the rows: among the same nodes, and among ten times the nodes."""
    print("| Reader | Rows | Time | 10× the rows | And 10× the nodes |\n|---|---|---|---|---|")
    writers: dict[str, tuple[Callable[[Path, int, int], Path], int]] = {
        "csv": (write, rows),
        "csv.gz": (write, rows // 2),
        "parquet": (write, rows),
        "xlsx": (write_workbook, max(rows // 100, 2000)),
    }
    for suffix, (writer, size) in writers.items():
        seconds = []
        for count, nodes in ((size, size // 10), (10 * size, size // 10), (10 * size, size)):
            path = writer(folder / f"edges.{suffix}", count, nodes)
            mx.read(path)  # Compiles, if need be.
            taken, net = timing.best_time(partial(mx.read, path))
            assert net.to_pandas().weight.sum() == count
            seconds.append(taken)
        larger = " | ".join(f"{s:.3g} s, {s / seconds[0]:.1f}×" for s in seconds[1:])
        print(f"| {suffix} | {size:,} | {seconds[0]:.3g} s | {larger} |", flush=True)


def peak_memory() -> int:
    """Of this process, in bytes."""
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024)


def cluster(folder: Path, rows: int = 10**8) -> None:
    from distributed import Client, LocalCluster

    path = write(folder / "edges.csv", rows, min(rows // 10, 10**6))
    sizes = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "2GB"}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **sizes) as workers,
        Client(workers) as client,
    ):
        before, start = client.run(os.getpid), time.perf_counter()
        net = mx.read(path, directed=True)
        seconds = time.perf_counter() - start
        assert client.run(os.getpid) == before, "A worker was restarted."
        peaks = max(client.run(peak_memory).values()), peak_memory()
        assert 0.5 * rows < net.summary.layers.edges.sum() <= rows
    print("| Rows | Time on two 2 GB workers | Worker's peak | Client's peak |\n|---|---|---|---|")
    print(f"| {rows:,} | {seconds:.3g} s | {peaks[0] / 1e9:.2f} GB | {peaks[1] / 1e9:.2f} GB |")


if __name__ == "__main__":
    jobs = {"race": race, "growth": growth, "cluster": cluster}
    for name in sys.argv[1:2] or jobs:
        with tempfile.TemporaryDirectory() as scratch:
            jobs[name](Path(scratch), *(int(float(size)) for size in sys.argv[2:3]))
