"""The degree null beside igraph's rewiring: ``python -m benchmarks.nulls [edges per layer]``.

Both use two cores. The baseline is timed on a few draws and scaled, as its draws are independent.
"""

import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import dask
import igraph
import numpy as np
import scipy.sparse
from scipy.special import xlogy

import mxdask as mx
from benchmarks import timing
from benchmarks.networks import Population
from mxdask.arrays import Floats, Ints

LAYERS, DRAWS, BASELINE_DRAWS, CORES = 20, 199, 8, 2

_prepared: dict[str, Any] = {}


def _prepare(layers: list[Ints], nodes: int) -> None:
    known, columns = np.unique(np.concatenate(layers), return_inverse=True)
    rows = np.repeat(np.arange(len(layers)), [len(layer) for layer in layers])
    _prepared.update(
        nodes=nodes,
        known=known,
        by_pair=scipy.sparse.csr_array((np.ones(len(rows)), (columns, rows))),
        graphs=[igraph.Graph(nodes, np.column_stack(np.divmod(each, nodes))) for each in layers],
    )


def _draw(seed: int) -> Floats:
    """Mutual information by [rewired layer, layer]. The last layer is never the one rewired."""
    random.seed(seed)
    nodes, known, by_pair = (_prepared[name] for name in ("nodes", "known", "by_pair"))
    columns = []
    for graph in _prepared["graphs"][:-1]:
        rewired = graph.copy()
        rewired.rewire(n=10 * graph.ecount())
        ends = np.array(rewired.get_edgelist())
        pairs = np.sort(ends.min(axis=1) * nodes + ends.max(axis=1))
        places = np.searchsorted(known[:-1], pairs)
        columns.append(places[known[places] == pairs])
    offsets = np.cumsum([0, *map(len, columns)])
    arrays = np.ones(offsets[-1]), np.concatenate(columns), offsets
    both = (scipy.sparse.csr_array(arrays, shape=(len(columns), len(known))) @ by_pair).toarray()
    total, sizes = nodes * (nodes - 1) / 2, by_pair.sum(axis=0)
    a, b = sizes[:-1, None], sizes
    cells = (
        (both, a, b),
        (a - both, a, total - b),
        (b - both, total - a, b),
        (total - a - b + both, total - a, total - b),
    )
    return sum(xlogy(n, n * total / (row * column)) for n, row, column in cells) / total / np.log(2)


def _baseline(layers: list[Ints], nodes: int) -> tuple[float, Floats]:
    """The seconds for all draws, and the few that were made. igraph holds the GIL."""
    with ProcessPoolExecutor(CORES, get_context("spawn"), _prepare, (layers, nodes)) as pool:
        list(pool.map(_draw, range(CORES)))  # Starting up is not timed.
        start = time.perf_counter()
        draws = list(pool.map(_draw, range(BASELINE_DRAWS)))
        return (time.perf_counter() - start) * DRAWS / BASELINE_DRAWS, np.array(draws)


def race(edges: int) -> None:
    population = Population(edges // 5)
    (layers,) = series = population.history(LAYERS, 1, edges)
    net = mx.read(population.table(series), nodes=range(population.nodes)).persist()
    options: dict[str, Any] = {"null": "degree", "stop_early": False}
    with dask.config.set(num_workers=CORES):
        mx.mutual_information(net, permutations=1, **options)  # Compiles, if need be.
        seconds, ours = timing.best_time(
            lambda: mx.mutual_information(net, permutations=DRAWS, **options)
        )
    others, theirs = _baseline(layers, population.nodes)
    upper = np.triu_indices(LAYERS, 1)
    assert (ours.draws.values[upper] == DRAWS).all()
    error = ours.null_std.values[upper] * np.sqrt(1 / DRAWS + 1 / BASELINE_DRAWS)
    gaps = (ours.null_mean.values[upper] - theirs.mean(axis=0)[upper]) / error
    assert np.sqrt(np.mean(gaps**2)) < 1.5, "The two null means differ by more than chance."
    print(
        f"| Degree null, {DRAWS} draws | {LAYERS} layers × {edges:,} edges | {seconds:.3g} s "
        f"| igraph and SciPy {others:.3g} s (scaled from {BASELINE_DRAWS} draws) "
        f"| {others / seconds:.1f}× |"
    )


if __name__ == "__main__":
    timing.header()
    race(int(float(sys.argv[1])) if sys.argv[1:] else 100_000)
