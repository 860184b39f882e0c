"""Leiden beside NetworKit's and leidenalg's: ``python -m benchmarks.communities [row ...]``."""

import sys
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import mxdask as mx
from benchmarks import timing
from benchmarks.baselines import modularity
from benchmarks.baselines.edges import Edges
from benchmarks.breadth.inputs import SOURCES
from benchmarks.networks import Population


def _race(name: str, table: pd.DataFrame, over_time: bool = False, alone: bool = False) -> None:
    """Both sides' partitions are scored by one script. A baseline's Q is its runs' mean."""
    net, edges = mx.read(table).persist(), Edges.from_table(table, directed=False)
    score = modularity.modularity_over_time if over_time else modularity.mean_modularity

    def timed(call: Callable[[], Any]) -> tuple[float, float]:
        results = []
        seconds, _ = timing.best_time(lambda: results.append(call()["community"]))
        return seconds, np.mean([score(edges, np.asarray(labels)) for labels in results[:10]])

    ours = partial(mx.communities, net, across="time" if over_time else ())
    ours()  # Compiles, if need be.
    seconds, quality = timed(ours)
    cells = ["", "", ""]
    if not alone:
        peer = modularity.with_leidenalg_over_time if over_time else modularity.with_networkit
        taken, theirs = timed(peer(edges))
        who = "leidenalg" if over_time else "NetworKit"
        cells = [f"{who} {taken:.3g} s", f"{theirs:.4f}", f"{taken / seconds:.1f}×"]
    print(f"| {name} | {seconds:.3g} s | {quality:.4f} | {' | '.join(cells)} |", flush=True)


def planted(edges: int) -> None:
    population = Population(edges // 10)
    table = population.table([[population.layer(edges)]])
    _race(f"Planted, {edges // 10:,} nodes, {edges:,} edges", table)


def genetic() -> None:
    source = SOURCES["genetic"]
    for path in source.paths(1):
        table = source.load(path)
        _race("human-genetic, its 7 layers", table)
        _race("Its largest layer", table[table.layer == table.layer.mode()[0]])
        _race("Its layers added", table.assign(layer=0))


def snapshots(count: int, alone: bool = False) -> None:
    population = Population(500)
    table = population.table(population.history(1, count, 2500))
    _race(f"{count:,} snapshots of 2,500 edges, coupled", table, over_time=True, alone=alone)


ROWS = {
    "2e6": partial(planted, 2_000_000),
    "2e7": partial(planted, 20_000_000),
    "genetic": genetic,
    "time-40": partial(snapshots, 40),
    "time-400": partial(snapshots, 400, alone=True),
    "time-4000": partial(snapshots, 4000, alone=True),
}


def main(rows: Collection[str] = ROWS) -> None:
    print("| Communities | mxdask | Q | Baseline | Its Q | Ratio |\n|---|---|---|---|---|---|")
    for row in rows:
        ROWS[row]()


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(ROWS):
        sys.exit(f"{', '.join(unknown)}: the rows are {', '.join(ROWS)}.")
    main(sys.argv[1:] or ROWS)
