"""Rankings with no order of layers, timed: ``python -m benchmarks.rankings [name ...]``."""

import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import mxdask as mx
from benchmarks import timing
from benchmarks.baselines import multiplex_rankings as scripts
from benchmarks.baselines.power_iteration import graphblas_product
from benchmarks.baselines.ranking import product_on_two_threads
from benchmarks.breadth.inputs import SHARED
from tests.support.multixrank_files import configuration

_SETS, _SEEDS = 100, 5


def _check(ours: xr.Dataset, theirs: dict[str, Any]) -> None:
    distance = np.abs(ours.score.values - theirs["score"]).sum(axis=-1).max()
    assert distance < 1e-8, distance


def race_large(names: list[str], nodes: int = 10**6, layers: int = 5, edges: int = 10**7) -> None:
    net = mx.generate(nodes=nodes, edges=layers * edges, layers=layers, directed=True).persist()
    matrices, size = list(net.to_scipy().values()), f"{nodes:,} nodes, {layers} × {edges:,} edges"
    for name in names:
        script = getattr(scripts, name)
        baselines = {
            "SciPy": script(matrices, product_on_two_threads),
            "GraphBLAS": script(matrices, graphblas_product),
        }
        timing.race(name, size, lambda name=name: getattr(mx, name)(net), baselines, _check)


def race_walks() -> None:
    net = mx.read(SHARED / "human-genetic" / "homo_genetic_multiplex.edges", directed=False)
    rng = np.random.default_rng(0)
    places = np.array([rng.choice(len(net.nodes), _SEEDS, replace=False) for _ in range(_SETS)])
    sets, seeds = [net.nodes[own].tolist() for own in places], np.zeros((len(net.nodes), _SETS))
    seeds[places, np.arange(_SETS)[:, None]] = 1 / _SEEDS
    baselines = {"SciPy": scripts.random_walks(list(net.to_scipy().values()), seeds)}
    size = f"human-genetic, {_SETS} seed sets"
    timing.race("random_walk", size, lambda: mx.random_walk(net, sets), baselines, _check)
    _time_multixrank(net, sets[0])


def _time_multixrank(net: mx.Multiplex, seeds: list[Any]) -> None:
    """It takes one set at a time. Reading the files is not timed."""
    import multixrank

    with tempfile.TemporaryDirectory() as folder:
        path = configuration(Path(folder), net, seeds, restart=0.7, delta=0.5)
        prepared = multixrank.Multixrank(config=path, wdir=folder)
        start = time.perf_counter()
        found = prepared.random_walk_rank()
        seconds = time.perf_counter() - start
    scores = found.groupby("node").score.sum()[net.nodes.astype(str)]
    _check(mx.random_walk(net, seeds), {"score": scores.to_numpy()})
    print(f"| | one of those sets | | multixrank {seconds:.3g} s | |")


def main(wanted: Sequence[str] = ("versatility", "multirank", "random_walk")) -> None:
    timing.header()
    if large := [name for name in wanted if name != "random_walk"]:
        race_large(large)
    if "random_walk" in wanted and SHARED.is_dir():
        race_walks()


if __name__ == "__main__":
    main(sys.argv[1:]) if sys.argv[1:] else main()
