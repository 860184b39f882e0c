"""Runs at scale, each with its time, every process's peak memory, and worker restarts.

    python -m benchmarks.scale --help

Inputs are generated once and kept in the scratch folder. ``--shrink 100`` makes a quick trial.
"""

import pickle
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click
import dask
import numpy as np
import pyarrow as pa
import pyarrow.csv
import scipy.sparse

import mxdask as mx
from mxdask.execution.clusters import local_cluster
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import setting
from mxdask.execution.tasks import task
from mxdask.kernels.edges.keys import endpoints
from mxdask.network.reblocking import even_shards
from mxdask.store import is_store

MEMORY = "2GB"
COUPLED = (1, 0)


@dataclass
class Inputs:
    scratch: Path
    shrink: int

    def network(self, nodes: float, edges: float, **options: Any) -> mx.Multiplex:
        nodes, edges = int(nodes / self.shrink), int(edges / self.shrink)
        couplings = [COUPLED] if options.get("snapshots", 1) > 1 else []
        return mx.generate(nodes=nodes, edges=edges, couplings=couplings, **options)

    def _path(self, suffix: str, *size: float, **options: Any) -> Path:
        parts = [
            *(f"{n / self.shrink:.0f}" for n in size),
            *(f"{k}{v}" for k, v in options.items()),
        ]
        return self.scratch / f"{'-'.join(parts)}.{suffix}"

    def store(self, nodes: float, edges: float, **options: Any) -> str:
        path = str(self._path("mx", nodes, edges, **options))
        if not is_store(path):
            with local_cluster(2):
                self.network(nodes, edges, **options).save(path)
        return path

    def csv_files(self, nodes: float, edges: float, **options: Any) -> str:
        folder = self._path("rows", nodes, edges, **options)
        if not folder.exists():
            partial_folder = Path(tempfile.mkdtemp(dir=self.scratch))
            layout = self.network(nodes, edges, **options).layout
            with local_cluster(2):
                write = partial(_write_rows, partial_folder, layout.shape[1])
                parts = enumerate(even_shards(layout))
                compute([task("write-rows", write, i, e.cells, shard) for i, (e, shard) in parts])
            partial_folder.rename(folder)
        return str(folder / "*.csv")


def _write_rows(folder: Path, layers: int, number: int, cells: Any, shard: Any) -> None:
    """Rows with the nodes renamed and in random order, so that ingest has to shuffle them."""
    block = shard.as_block()
    order = np.random.default_rng(number).permutation(len(block.keys))
    ends = (end.astype(np.int64) * 7_919 % 1_000_000_007 for end in endpoints(block.keys[order]))
    times, layer = np.divmod(np.repeat(cells, block.sizes)[order], layers)
    table = pa.table([*ends, layer, times], names=["source", "target", "layer", "time"])
    pyarrow.csv.write_csv(table, folder / f"{number:04}.csv")


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def _totals(client: Any) -> np.ndarray:
    """Tasks so far, and bytes that workers sent."""
    tasks = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    moved = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return np.array([tasks, sum(moved.values())])


def _restarts(client: Any) -> int:
    return sum(event["action"] == "remove-worker" for _, event in client.get_events("all"))


@contextmanager
def watched_cluster() -> Iterator[Callable[[str, Callable[[], Any]], Any]]:
    """Two small workers, and a function that runs a step and prints its row."""
    print("| Step | Time | Tasks | Moved | Client's peak so far | Workers' | Restarts |")
    print("|---|---|---|---|---|---|---|")
    with local_cluster(2, MEMORY) as client:

        def step(name: str, call: Callable[[], Any]) -> Any:
            before, start = _totals(client), time.perf_counter()
            result = call()
            seconds = time.perf_counter() - start
            tasks, moved = _totals(client) - before
            peaks = ", ".join(f"{peak / 1e9:.2f}" for peak in client.run(_peak_bytes).values())
            print(
                f"| {name} | {seconds:.1f} s | {tasks:,} | {moved / 1e6:,.0f} MB "
                f"| {_peak_bytes() / 1e9:.2f} GB | {peaks} GB | {_restarts(client)} |",
                flush=True,
            )
            return result

        yield step


def _check_coupling(result: Any) -> None:
    means = result.iinf.mean("time").to_series().nlargest(2)
    assert means.index[0] == COUPLED, means
    print(
        f"\nThe planted coupling leads, with {means.iloc[0] / means.iloc[1]:,.0f}× the next IINF."
    )


def _best_of_four(call: Callable[[], Any]) -> tuple[float, Any]:
    """Four runs after one that warms the workers and the file cache."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times[1:]), result


def _iinf(store: str) -> Any:
    return mx.iinf(mx.read(store)).iinf


def _ranks(store: str) -> Any:
    return mx.multiplex_pagerank(mx.read(store)).score


def _ensemble(net: mx.Multiplex, feature: Any, permutations: int) -> Any:
    return mx.feature_relevance(net, feature, permutations=permutations, stop_early=False).theta


def _feature(net: Any) -> Any:
    return net.planted.communities[0].to_series()


@click.group()
@click.option("--scratch", type=Path, default=Path(tempfile.gettempdir()) / "mxdask-scale")
@click.option("--shrink", default=1, help="Divide nodes and edges by this.")
@click.pass_context
def main(context: click.Context, scratch: Path, shrink: int) -> None:
    scratch.mkdir(parents=True, exist_ok=True)
    context.obj = Inputs(scratch, shrink)


@main.command()
@click.pass_obj
def rows(inputs: Inputs) -> None:
    """10⁸ rows of CSV through ingest, IINF and Multiplex PageRank on two 2 GB workers."""
    files = inputs.csv_files(1e6, 1e8, layers=4, snapshots=3)
    store = inputs.scratch / "ingested.mx"
    shutil.rmtree(store, ignore_errors=True)
    with watched_cluster() as step:
        step("ingest", lambda: mx.read(files).save(store))
        net = mx.read(store)
        influence = step("iinf", lambda: mx.iinf(net))
        step("multiplex_pagerank, each snapshot", lambda: mx.multiplex_pagerank(net))
        step("multiplex_pagerank, aggregated", lambda: mx.multiplex_pagerank(net.aggregate("time")))
    _check_coupling(influence)
    print(net.summary.headline)


@main.command()
@click.pass_obj
def billion(inputs: Inputs) -> None:
    """IINF over 10⁹ edges, generated as they are counted, on two 2 GB workers."""
    net = inputs.network(1e7, 1e9, layers=20, snapshots=3)
    with watched_cluster() as step:
        influence = step("generate and iinf", lambda: mx.iinf(net))
    _check_coupling(influence)


@main.command()
@click.pass_obj
def timing(inputs: Inputs) -> None:
    """Lead and lag over 10⁸ edges, generated as they are counted, on two 2 GB workers."""
    net = inputs.network(1e6, 1e8, layers=10, snapshots=24)
    with watched_cluster() as step:
        result = step("generate and lead_lag", lambda: mx.lead_lag(net))
    found = [tuple(pair) for pair in np.argwhere(result.significant.values[0])]
    assert found == [COUPLED], found
    print("\nThe planted coupling is the only finding.")


@main.command()
@click.pass_obj
def growth(inputs: Inputs) -> None:
    """Time per edge, from 10⁷ to 10⁸ stored edges at 10⁶ nodes, on two 2 GB workers."""
    print("| Measure | 10⁷ edges | 10⁸ edges | Growth of time per edge |\n|---|---|---|---|")
    for name, measure, shape in _LARGE_JOBS:
        stores = [inputs.store(1e6, edges, **shape) for edges in (1e7, 1e8)]
        with local_cluster(2, MEMORY):
            small, large = (_best_of_four(partial(measure, store))[0] for store in stores)
        print(f"| {name} | {small:.2f} s | {large:.2f} s | {large / small / 10:.2f}× |", flush=True)


_LARGE_JOBS = [
    ("iinf", _iinf, {"layers": 20, "snapshots": 3}),
    ("multiplex_pagerank", _ranks, {"layers": 2}),
]


@main.command()
@click.pass_obj
def workers(inputs: Inputs) -> None:
    """Two single-thread workers against one, on IINF and on an ensemble."""
    store, layer = (
        inputs.store(1e6, 1e8, layers=20, snapshots=3),
        inputs.network(1e5, 1e6, layers=1),
    )
    calls = {
        "iinf, 10⁸ stored edges": partial(_iinf, store),
        "2,000 permutations, 10⁶ edges": partial(_ensemble, layer, _feature(layer), 2000),
    }
    print("| Task | One worker | Two | Speed-up |\n|---|---|---|---|")
    for name, call in calls.items():
        runs = []
        for count in (1, 2):
            with local_cluster(count, MEMORY):
                runs.append(_best_of_four(call))
        (one, expected), (two, found) = runs
        np.testing.assert_allclose(found, expected, rtol=1e-9)
        print(f"| {name} | {one:.2f} s | {two:.2f} s | {one / two:.2f}× |", flush=True)


@main.command()
@click.pass_obj
def threads(inputs: Inputs) -> None:
    """A cluster of two processes against two threads, on 10⁸ stored edges."""
    print("| Measure | Two threads | Two processes | Ratio |\n|---|---|---|---|")
    for name, measure, shape in _LARGE_JOBS:
        call = partial(measure, inputs.store(1e6, 1e8, **shape))
        with dask.config.set(num_workers=2):
            local, expected = _best_of_four(call)
        with local_cluster(2, MEMORY):
            remote, found = _best_of_four(call)
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-9 * (measure is _ranks))
        print(f"| {name} | {local:.2f} s | {remote:.2f} s | {remote / local:.2f}× |", flush=True)


@main.command()
@click.argument("case", type=click.Choice(["snapshot", "layers", "layer", "infomap"]))
@click.option("--nodes", type=float, help="In place of the case's own number.")
@click.option("--edges", type=float, help="In place of the case's own number.")
@click.pass_obj
def bounded(inputs: Inputs, case: str, nodes: float | None, edges: float | None) -> None:
    """One measure on two 2 GB workers, with generated edges.

    \b
    snapshot  IINF, each snapshot larger than a worker
    layers    IINF between 1,000 layers
    layer     PageRank in a layer larger than a worker
    infomap   Infomap on a layer at the limit mxdask.infomap-edges
    """
    measure, size, shape = {
        "snapshot": (mx.iinf, (1e7, 6e8), {"layers": 4, "snapshots": 2}),
        "layers": (mx.iinf, (1e6, 1e8), {"layers": 1000, "snapshots": 3}),
        "layer": (mx.pagerank, (2e6, 3e8), {"layers": 1}),
        "infomap": (
            partial(mx.communities, method="infomap"),
            (5e5, 0.99 * setting("infomap-edges")),
            {"layers": 1},
        ),
    }[case]
    net = inputs.network(nodes or size[0], edges or size[1], **shape)
    name = f"{case}: {len(net.nodes):,} nodes, {net.layout.snapshot_edges.sum():.1e} edges"
    with watched_cluster() as step:
        result = step(name, partial(measure, net))
    if measure is mx.iinf:
        _check_coupling(result)


@main.command()
@click.option("--nodes", default=1e6)
@click.option("--groups", default=100, help="Planted in each layer.")
@click.option("--across", is_flag=True, help="Couple the layers, which then share their groups.")
@click.pass_obj
def communities(inputs: Inputs, nodes: float, groups: int, across: bool) -> None:
    """The communities of two generated layers of 10⁸ edges each, on two 2 GB workers."""
    net = inputs.network(nodes, 2e8, layers=2, communities=groups, partitions=2 - across)
    with watched_cluster() as step:
        found = step("communities", partial(mx.communities, net, across=["layer"] * across))
    print(f"\nModularity: {np.round(found.modularity.values, 4)}")
    for labels, planted in zip(found.community.values, _planted(net), strict=True):
        share = _share_matched(labels[labels >= 0], planted[labels >= 0])
        print(f"{len(np.unique(labels[labels >= 0]))} communities match {share:.3%} of the nodes.")
        assert share > 0.99


@main.command()
@click.option("--nodes", default=1e6)
@click.option("--groups", default=100, help="Planted in each layer.")
@click.option("--planted", is_flag=True, help="Give those as features, in place of finding them.")
@click.option("--unrelated", is_flag=True, help="Give each layer groups of its own.")
@click.pass_obj
def similarity(inputs: Inputs, nodes: float, groups: int, planted: bool, unrelated: bool) -> None:
    """The similarity of two generated layers of 10⁸ edges each, on two 2 GB workers."""
    net = inputs.network(nodes, 2e8, layers=2, communities=groups, partitions=1 + unrelated)
    features = net.planted.communities if planted else None
    with watched_cluster() as step:
        result = step("layer_similarity", partial(mx.layer_similarity, net, features=features))
    found, error = result.similarity[0, 1].item(), result.similarity_error[0, 1].item()
    print(f"\nSimilarity {found:.4f} ± {error:.4f}, from {result.draws.values.tolist()} draws.")
    assert abs(found - (not unrelated)) < 0.1


def _planted(net: Any) -> Any:
    return net.planted.communities.values


def _share_matched(found: Any, planted: Any) -> float:
    """Of the nodes in the commonest pairings of found and planted groups, from the worse side."""
    counts = scipy.sparse.coo_array((np.ones(len(found)), (found, planted))).tocsr()
    return min(counts.max(axis=0).sum(), counts.max(axis=1).sum()) / len(found)


@main.command()
@click.pass_obj
def rankings(inputs: Inputs) -> None:
    """Versatility and MultiRank on 10⁸ generated edges in five layers, on two 2 GB workers."""
    net = inputs.network(1e6, 1e8, layers=5)
    with watched_cluster() as step:
        found = [step(rank.__name__, partial(rank, net)) for rank in (mx.versatility, mx.multirank)]
    print(f"\nIterations: {[each.iterations.item() for each in found]}")
    assert found[0].score.idxmax() == found[1].score.idxmax()


@main.command()
@click.pass_obj
def graph(inputs: Inputs) -> None:
    """The size of IINF's graph for 10¹¹ edges. It is built, and not run."""
    start = time.process_time()
    net = inputs.network(1e8, 1e11, layers=20, snapshots=3)
    tasks = dict(mx.iinf(net, compute=False).iinf.data.dask)
    seconds, size = time.process_time() - start, len(pickle.dumps(tasks))
    print("| Blocks | Tasks | Pickled | Time to build |\n|---|---|---|---|")
    print(
        f"| {len(net.layout.chunks):,} | {len(tasks):,} | {size / 1e6:.0f} MB | {seconds:.1f} s |"
    )


if __name__ == "__main__":
    main()
