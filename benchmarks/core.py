"""The main measures beside their baselines: ``python -m benchmarks.core [name ...]``."""

import argparse
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import mxdask as mx
from benchmarks import timing
from benchmarks.baselines import (
    influence,
    power_iteration,
    ranking,
    ranking_peers,
    reducibility,
    similarity,
)
from benchmarks.baselines.edges import Edges
from benchmarks.baselines.timing import lead_lag
from benchmarks.breadth.contest import same_means, same_values
from benchmarks.breadth.inputs import SOURCES
from benchmarks.networks import Population
from mxdask.arrays import Ints

_DAMPING = 0.85
_GENETIC = SOURCES["genetic"]


def race_iinf(nodes: int, layers: int, snapshots: int, edges: int) -> None:
    population, pairs = Population(nodes), nodes * (nodes - 1) // 2
    series = population.history(layers, snapshots, edges)
    net = mx.read(population.table(series), nodes=range(nodes)).persist()
    baselines = {"SciPy": influence.sparse_products(series, pairs)}
    if nodes <= 10_000:  # Beyond, dense matrices do not fit in memory.
        baselines["BLAS"] = influence.dense_products(series, pairs)

    def check(ours: xr.Dataset, theirs: list[dict[str, Any]]) -> None:
        for name in ("iinf", "normalized", "entropy_share", "gamma_log10_p", "gamma_q_value"):
            values = np.array([step[name] for step in theirs])
            np.testing.assert_allclose(
                ours[name], values, rtol=1e-4, atol=1e-6 * np.abs(values).max()
            )

    size = f"{nodes:,} nodes × {layers} layers × {snapshots} snapshots, {edges / pairs:.2g} dense"
    timing.race("IINF", size, lambda: mx.iinf(net), baselines, check)


def race_lead_lag(nodes: int, layers: int, snapshots: int, edges: int) -> None:
    population = Population(nodes)
    table = population.table(population.history(layers, snapshots, edges))
    net = mx.read(table, nodes=range(nodes))
    script = lead_lag(Edges.from_table(table, directed=False), np.arange(snapshots))
    size = f"{nodes:,} nodes × {layers} layers × {snapshots} snapshots, {len(table):,} edges"
    timing.race("Lead and lag", size, lambda: mx.lead_lag(net), {"NumPy": script}, same_values)


def _race_similarity(name: str, table: pd.DataFrame, features: Ints | None, draws: int) -> None:
    """By default the features are the layers' own communities, found beforehand."""
    net, edges = mx.read(table).persist(), Edges.from_table(table, directed=False)
    given = mx.communities(net).community
    given = given if features is None else given.copy(data=features[:, net.nodes])
    baselines = {"NumPy": similarity.z_scores_by_layer(edges, given.values, draws)}
    if len(net.nodes) <= 4_000:  # Beyond, one layer fills a sort.
        baselines["NumPy in batches"] = similarity.z_scores_at_once(edges, given.values, draws)

    def check(ours: xr.Dataset, theirs: dict[str, Any]) -> None:
        np.testing.assert_allclose(ours.entropy, theirs["entropy"], rtol=1e-9)
        same_means(ours.null_mean, theirs["null_mean"], ours.null_std, draws)
        ratios = (ours.null_std / theirs["null_std"]).where(ours.null_std > 0)
        assert abs(ratios.median() - 1) < 3 / draws**0.5

    timing.race(
        "Layer similarity",
        f"{name}, up to {int(given.max()) + 1:,} groups, {draws} permutations",
        lambda: mx.layer_similarity(net, features=given, permutations=draws, stop_early=False),
        baselines,
        check,
    )


def race_planted_similarity(nodes: int, layers: int = 3, draws: int = 350) -> None:
    population = Population(nodes)
    table = population.table(population.history(layers, 1, 5 * nodes))
    labels = np.array([population.community // (1 + layer) for layer in range(layers)])
    _race_similarity(f"{nodes:,} nodes × {layers} layers", table, labels, draws)


def race_large_similarity(edges: int, layers: int, draws: int) -> None:
    population = Population(edges // 10)
    table = population.table([[population.layer(edges) for _ in range(layers)]])
    _race_similarity(f"{edges // 10:,} nodes, {layers} × {edges:,} edges", table, None, draws)


def race_genetic_similarity() -> None:
    for path in _GENETIC.paths(1):
        _race_similarity("human-genetic", _GENETIC.load(path), None, 350)


def race_reducibility() -> None:
    def check(ours: xr.Dataset, theirs: dict[str, Any]) -> None:
        for name in ("distance", "quality"):
            assert (abs(ours[name] - theirs[name]) <= 6 * ours[f"{name}_error"] + 1e-9).all(), name

    for table in map(_GENETIC.load, _GENETIC.paths(1)):
        edges = Edges.from_table(table, directed=False)
        baselines = {
            "SciPy": reducibility.with_scipy(edges, np.float64),
            "in single precision": reducibility.with_scipy(edges),
        }
        ours = partial(mx.reducibility, mx.read(table).persist())
        timing.race("Reducibility", "human-genetic", ours, baselines, check)


def race_pagerank(directed: bool, nodes: int = 10**6, edges: int = 10**7) -> None:
    population = Population(nodes)
    layers = [population.layer(edges, directed=directed)]
    layers.append(population.layer(edges, layers[0], directed))
    fresh = mx.read(population.table([layers]), directed=directed, nodes=range(nodes))
    net = fresh.persist()
    held, kind = Edges.from_pairs(layers, nodes, directed), "multiplicative"
    baselines = {
        "SciPy": power_iteration.with_scipy(held, _DAMPING),
        "GraphBLAS": power_iteration.with_graphblas(held, _DAMPING),
        "igraph": ranking_peers.with_igraph(held, _DAMPING, kind),
        "NetworKit": ranking_peers.with_networkit(held, _DAMPING, kind),
    }
    if not directed:
        baselines["SciPy with CG"] = ranking.with_scipy(held, _DAMPING, kind, ranking.gradients)

    def check(ours: xr.Dataset, theirs: dict[str, Any]) -> None:
        distances = np.abs(ours.score.values - np.squeeze(theirs["score"])).sum(axis=1)
        assert distances.max() < 1e-8, distances

    def rank(network: mx.Multiplex) -> xr.Dataset:
        return mx.multiplex_pagerank(network, [0, 1], kind=kind, damping=_DAMPING)

    size = f"{nodes:,} nodes, 2 × {edges:,} edges, {'directed' if directed else 'undirected'}"
    # Unlike the baselines, a first call has to sort the arcs into rows itself.
    fastest = timing.race("Multiplex PageRank", size, lambda: rank(fresh), baselines, check)
    seconds, _ = timing.best_time(lambda: rank(net))
    print(
        f"| | a later call, after `persist()` | {seconds:.3g} s | | {fastest / seconds:.1f}× |",
        flush=True,
    )


ROWS = {
    "iinf-230": partial(race_iinf, 230, 96, 20, 7_900),
    "iinf-2000": partial(race_iinf, 2_000, 50, 3, 199_900),
    "iinf-1000000": partial(race_iinf, 10**6, 20, 3, 500_000),
    "lead_lag-100000": partial(race_lead_lag, 100_000, 10, 24, 83_334),
    "similarity-2000": partial(race_planted_similarity, 2_000),
    "similarity-20000": partial(race_planted_similarity, 20_000),
    "similarity-200000": partial(race_planted_similarity, 200_000),
    "similarity-2e6": partial(race_large_similarity, 2_000_000, 2, 350),
    "similarity-2e7": partial(race_large_similarity, 20_000_000, 1, 95),
    "similarity-genetic": race_genetic_similarity,
    "reducibility": race_reducibility,
    "pagerank-directed": partial(race_pagerank, True),
    "pagerank-undirected": partial(race_pagerank, False),
}


def rows_named(name: str) -> list[str]:
    """One row, or all the rows of a measure."""
    rows = [row for row in ROWS if name in (row, row.partition("-")[0])]
    if not rows:
        raise argparse.ArgumentTypeError(
            f"{name!r} is none of {', '.join(ROWS)}, nor their measure"
        )
    return rows


def main(rows: Collection[str] = ROWS) -> None:
    timing.header()
    for row in rows:
        ROWS[row]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.core", description=__doc__)
    about = f"a measure such as iinf, or one of its rows: {', '.join(ROWS)}"
    parser.add_argument("name", nargs="*", type=rows_named, help=about)
    main([row for rows in parser.parse_args().name for row in rows] or ROWS)
