"""The tables of ``calibration`` for ``lead_lag``: false findings, power and placebos."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd

import mxdask as mx
from benchmarks.worlds import World, simulate

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"

_CLOSE = World(affinities=True)
_NODES_CHANGE = replace(_CLOSE, hubs=True, communities=True, trend=True, births=True, bursts=True)
UNCOUPLED = {
    "Hubs": World(hubs=True),
    "Communities": World(communities=True),
    "Lasting affinities": _CLOSE,
    "… and a trend": replace(_CLOSE, trend=True),
    "… and births": replace(_CLOSE, births=True),
    "… and bursts": replace(_CLOSE, bursts=True),
    "… and shocks": replace(_CLOSE, shocks=True),
    "… and the reverse coupling": replace(_CLOSE, reverse=0.1),
    "All of these at once": replace(_NODES_CHANGE, shocks=True, reverse=0.1),
    "Affinities, and ties formed in rings": replace(_CLOSE, rings=True),
}
DRIVEN = {
    "A hidden driver": replace(_CLOSE, driver=True),
    "… with a trend, births and bursts": replace(_NODES_CHANGE, driver=True),
}
# Nodes, mean degree, and the runs for each shape.
_SIZES = (300, 8, 50), (30_000, 8, 4), (300, 1, 50), (30_000, 1, 4)
_SHAPES = list(product((False, True), (5, 13)))  # Directed, and snapshots.
_POWER_RUNS, _SHUFFLES = 30, 50


def _rng(*case: object) -> np.random.Generator:
    """Each case has a stream of its own, so it gives the same rates when it is run alone."""
    return np.random.default_rng(crc32(repr(case).encode()))


def _network(world: World, run: int) -> mx.Multiplex:
    table = simulate(world, _rng(world, run))
    return mx.read(table, directed=world.directed, nodes=range(world.nodes))


def verdicts(world: World, runs: int, weighted_runs: int) -> np.ndarray:
    """How many runs have a finding, by [weighted, significant or leads].

    Only U → V counts where either layer copies the other, and else either direction.
    """
    counts = np.zeros((2, 2), int)
    for run in range(runs):
        net = _network(world, run)
        for weighted in (False, True)[: 1 + (run < weighted_runs)]:
            result = mx.lead_lag(net, weighted=weighted)
            if world.reverse or world.copied:
                result = result.sel(source_layer=0, target_layer=1)
            counts[int(weighted)] += [result.significant.any().item(), result.leads.any().item()]
    return counts


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _heading(*cells: str) -> str:
    return _row(*cells) + "\n" + "|---" * len(cells) + "|"


def _by_size(worlds: dict[str, World], verdict: int) -> Iterator[str]:
    sizes = [f"{nodes:,} nodes, degree {degree}: of {runs}" for nodes, degree, runs in _SIZES]
    total = len(_SHAPES) * sum(runs // 4 for *_, runs in _SIZES)
    yield _heading("The layers share", *sizes, f"With weights: of {total}")
    for name, world in worlds.items():
        cases = [
            (replace(world, nodes=nodes, degree=degree, directed=directed, snapshots=length), runs)
            for (nodes, degree, runs), (directed, length) in product(_SIZES, _SHAPES)
        ]
        counts = np.array([verdicts(case, runs, runs // 4)[:, verdict] for case, runs in cases])
        cells = [", ".join(map(str, own)) for own in counts[:, 0].reshape(len(_SIZES), -1)]
        yield _row(name, *cells, counts[:, 1].sum())


def uncoupled() -> Iterator[str]:
    return _by_size(UNCOUPLED, verdict=0)


def driven() -> Iterator[str]:
    return _by_size(DRIVEN, verdict=1)


def copying() -> Iterator[str]:
    columns = "10% copied", "and 30% in the same period", "10% copied, with weights"
    yield _heading("The layers share", *columns)
    for name, world in UNCOUPLED.items():
        copied = replace(world, nodes=1000, copied=0.1)
        later, also_at_once = (
            sum(
                verdicts(replace(each, directed=d), _POWER_RUNS, _POWER_RUNS) for d in (False, True)
            )
            for each in (copied, replace(copied, copied_at_once=0.3))
        )
        shares = np.array([later[0], also_at_once[0], later[1]]) / (2 * _POWER_RUNS)
        yield _row(name, *(f"{found:.0%} ({leads:.0%})" for found, leads in shares))


def _countries() -> pd.DataFrame:
    table = pd.read_csv(SHARED / "icews-countries" / "icews_countries.csv.gz")
    table = table.melt(["i", "j", "year"], var_name="layer", value_name="weight").query(
        "weight > 0"
    )
    source, target = pd.factorize(pd.concat([table.i, table.j]))[0].reshape(2, -1)
    layers, times = pd.factorize(table.layer)[0], table.year - table.year.min()
    return table[["weight"]].assign(source=source, target=target, layer=layers, time=times)


def _weekly_events() -> pd.DataFrame:
    names = ["source", "layer", "target", "time"]
    files = [SHARED / "icews14" / name for name in ("train.txt", "valid.txt")]
    table = pd.concat(pd.read_csv(f, sep="\t", names=names, usecols=range(4)) for f in files)
    table["time"] = (table.time - 1) // 7
    return table[table.time < table.time.max()].assign(weight=1)  # The last week is partial.


def _shuffled(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each layer's snapshots in an order of its own."""
    times = np.tile(np.arange(table.time.max() + 1), (table.layer.max() + 1, 1))
    return table.assign(time=rng.permuted(times, axis=1)[table.layer, table.time])


def _planted(
    table: pd.DataFrame, source: int, target: int, rng: np.random.Generator
) -> pd.DataFrame:
    ties = table[(table.layer == source) & (table.time < table.time.max())].drop_duplicates()
    copies = ties.sample(frac=0.1, random_state=rng)
    return pd.concat([table, copies.assign(layer=target, time=copies.time + 1)])


def shuffles(name: str, weighted: bool) -> int:
    """How many shuffles give any finding."""
    table, rng = REAL[name](), _rng(name)
    nets = (mx.read(_shuffled(table, rng), directed=True) for _ in range(_SHUFFLES))
    return sum(mx.lead_lag(net, weighted=weighted).significant.any().item() for net in nets)


def plantings(name: str) -> list[tuple[int, int]]:
    """Of the pairs among the four largest layers, those that do not lead when a copy is planted."""
    table, rng, missed = REAL[name](), _rng(name, "planted"), []
    largest = table.layer.value_counts().index[:4].tolist()
    for source, target in product(largest, largest):
        if source != target:
            net = mx.read(_planted(_shuffled(table, rng), source, target, rng), directed=True)
            if not mx.lead_lag(net).leads.sel(source_layer=source, target_layer=target):
                missed.append((source, target))
    return missed


REAL = {"icews-countries": _countries, "icews14": _weekly_events}


def placebo() -> Iterator[str]:
    if not SHARED.is_dir():
        yield f"The placebo needs the data sets in {SHARED}."
        return
    of = f"of {_SHUFFLES}"
    yield _heading("Data", f"Any finding: {of}", f"With weights: {of}", "The copy leads: of 12")
    for name in REAL:
        found = [shuffles(name, weighted) for weighted in (False, True)]
        yield _row(f"`{name}`", *found, 12 - len(plantings(name)))


TABLES = uncoupled, driven, copying, placebo
