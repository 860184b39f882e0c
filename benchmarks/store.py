"""Writing, opening, reading and appending to a store: ``python -m benchmarks.store [EDGES]``."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import xarray as xr
from distributed import Client

import mxdask as mx
from benchmarks.timing import best_time

NODES, LAYERS, SNAPSHOTS = 1_000_000, 20, 3


def snapshot(label: int, edges: int, first_node: int = 0) -> mx.Multiplex:
    rng = np.random.default_rng(label)
    ends = {end: rng.integers(first_node, NODES, size=edges) for end in ("source", "target")}
    return mx.read(pd.DataFrame({**ends, "layer": rng.integers(LAYERS, size=edges), "time": label}))


def row(job: str, size: str, seconds: float) -> None:
    print(f"| {job} | {size} | {seconds:.3g} s |", flush=True)


def append(job: str, net: mx.Multiplex, store: Path) -> None:
    start = time.perf_counter()
    net.save(store, append=True)
    row(job, f"{net.summary.layers.edges.sum():,} edges", time.perf_counter() - start)


def many_edges(store: Path, edges: int) -> None:
    each, size = edges // SNAPSHOTS, f"{edges:,} edges"
    snapshot(9, 1000).save(store.with_name("warm-up"))
    append("First write", snapshot(0, each), store)
    append("Append", snapshot(1, each), store)
    append("Append with new nodes that sort first", snapshot(2, each, first_node=-1000), store)
    stored = sum(file.stat().st_size for file in store.rglob("*.parquet"))
    row("Open", f"{size}, {stored / edges:.1f} bytes each", best_time(lambda: mx.read(store))[0])
    net = mx.read(store)
    seconds, expected = best_time(partial(mx.iinf, net.persist()))
    row("IINF from memory, on threads", size, seconds)

    def from_the_store(where: str) -> None:
        seconds, found = best_time(lambda: mx.iinf(net))
        xr.testing.assert_allclose(found, expected, rtol=1e-9, atol=0)
        row(f"IINF from the store, on {where}", size, seconds)

    from_the_store("threads")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, **loopback):
        from_the_store("two worker processes")


def many_blocks(store: Path, snapshots: int) -> None:
    times = np.arange(snapshots)
    table = pd.DataFrame({"source": times % 97, "target": times % 89, "time": times})
    net, last = mx.read(table[:-1]), mx.read(table[-1:])
    with dask.config.set({"mxdask.block-edges": 10}):
        net.save(store)
    append("Append to the store below", last, store)
    seconds, net = best_time(lambda: mx.read(store))
    assert net.summary.layers.edges.sum() == snapshots
    row("Open", f"{snapshots:,} snapshots in {len(net.layout.chunks):,} blocks", seconds)


if __name__ == "__main__":
    total = int(float(sys.argv[1])) if sys.argv[1:] else 10**8
    print("| Job | Size | Time |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        many_edges(Path(folder, "edges"), total)
        many_blocks(Path(folder, "blocks"), min(total // 50, 200_000))
