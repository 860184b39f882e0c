"""The three main measures beside their baselines: ``python -m benchmarks.core [job ...]``."""

import sys
from collections.abc import Collection
from typing import Any

import numpy as np
import scipy.sparse
import xarray as xr

import mxdask as mx
from benchmarks import timing
from benchmarks.baselines import influence, ranking, similarity
from benchmarks.networks import Population


def race_iinf(nodes: int, layers: int, snapshots: int, edges: int) -> None:
    population, pairs = Population(nodes), nodes * (nodes - 1) // 2
    series = population.history(layers, snapshots, edges)
    net = mx.read(population.table(series), nodes=range(nodes)).persist()
    baselines = {"SciPy": influence.sparse_products(series, pairs)}
    if nodes <= 10_000:  # Beyond, dense matrices do not fit in memory.
        baselines["BLAS"] = influence.dense_products(series, pairs)

    def check(ours: xr.Dataset, theirs: influence.Outputs) -> None:
        for name in ("iinf", "normalized", "entropy_share", "log10_p", "q_value"):
            values = np.array([step[name] for step in theirs])
            np.testing.assert_allclose(
                ours[name], values, rtol=1e-4, atol=1e-6 * np.abs(values).max()
            )

    size = f"{nodes:,} nodes × {layers} layers × {snapshots} snapshots, {edges / pairs:.2g} dense"
    timing.race("IINF", size, lambda: mx.iinf(net), baselines, check)


def race_similarity(nodes: int, layers: int = 3, permutations: int = 350) -> None:
    population = Population(nodes)
    (snapshot,) = series = population.history(layers, 1, 5 * nodes)
    net = mx.read(population.table(series), nodes=range(nodes)).persist()
    labels = np.array([population.community // (1 + layer) for layer in range(layers)])
    features = xr.DataArray(labels, {"layer": range(layers), "node": range(nodes)})
    ends = [np.divmod(layer, nodes) for layer in snapshot]

    def check(ours: xr.Dataset, theirs: dict[str, Any]) -> None:
        np.testing.assert_allclose(ours.entropy, theirs["entropy"], rtol=1e-9)
        np.testing.assert_allclose(ours.null_std, theirs["null_std"], rtol=0.3)
        assert (abs(ours.null_mean - theirs["null_mean"]) < 0.4 * ours.null_std).all()

    timing.race(
        "Layer similarity",
        f"{nodes:,} nodes × {layers} layers, {permutations} permutations",
        lambda: mx.layer_similarity(net, features=features, permutations=permutations),
        {"NumPy": lambda: similarity.z_scores(ends, labels, permutations)},
        check,
    )


def race_pagerank(directed: bool, nodes: int = 10**6, edges: int = 10**7) -> None:
    population = Population(nodes)
    layers = [population.layer(edges, directed=directed)]
    layers.append(population.layer(edges, layers[0], directed))
    fresh = mx.read(population.table([layers]), directed=directed, nodes=range(nodes))
    net = fresh.persist()
    matrices = []
    for layer in layers:
        sources, targets = (ends.astype(np.int32) for ends in np.divmod(layer, nodes))
        arcs = scipy.sparse.csr_array((np.ones(edges), (targets, sources)), shape=(nodes, nodes))
        matrices.append(arcs if directed else arcs + arcs.T)
    baselines = {
        "SciPy": ranking.with_scipy(matrices),
        "GraphBLAS": ranking.with_graphblas(matrices),
    }
    first = baselines["SciPy"]()[0]
    baselines["igraph"] = ranking.with_igraph(matrices, first, directed)
    baselines["NetworKit"] = ranking.with_networkit(matrices, first, directed)

    def check(ours: xr.Dataset, theirs: list[Any]) -> None:
        distances = np.abs(ours.score.values - theirs).sum(axis=1)
        assert distances.max() < 1e-8, distances

    def rank(network: mx.Multiplex) -> xr.Dataset:
        return mx.multiplex_pagerank(network, [0, 1], kind="multiplicative")

    size = f"{nodes:,} nodes, 2 × {edges:,} edges, {'directed' if directed else 'undirected'}"
    fastest = timing.race("Multiplex PageRank", size, lambda: rank(net), baselines, check)
    # Unlike the baselines, this call has to sort the arcs into rows itself.
    seconds, _ = timing.best_time(lambda: rank(fresh))
    print(
        f"| | the same, not persisted | {seconds:.3g} s | | {fastest / seconds:.1f}× |", flush=True
    )


RACES = {
    "iinf": (race_iinf, [(230, 96, 20, 7_900), (2_000, 50, 3, 199_900), (10**6, 20, 3, 500_000)]),
    "similarity": (race_similarity, [(2_000,), (20_000,), (200_000,)]),
    "pagerank": (race_pagerank, [(True,), (False,)]),
}


def main(jobs: Collection[str] = RACES) -> None:
    timing.header()
    for job in jobs:
        race, sizes = RACES[job]
        for size in sizes:
            race(*size)


if __name__ == "__main__":
    main(sys.argv[1:] or RACES)
