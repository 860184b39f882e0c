"""What layer similarity gives where the truth is known.

python -m benchmarks.similarity_calibration [--trials 50]

The networks are simulated here, with no code from mxdask.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.stats import binomtest

import mxdask as mx
from mxdask.arrays import Floats, Ints

NODES, GROUPS, TOLERANCE = 4000, 20, 0.1


def _layer(rng: Generator, fitness: Floats, groups: Ints, edges: int) -> pd.DataFrame:
    """Ends are drawn by fitness, and four edges in five stay within the source's group."""
    order = np.argsort(groups, kind="stable")
    mass = np.append(0, np.cumsum(fitness[order]))
    bounds = mass[np.searchsorted(groups[order], np.arange(groups.max() + 2))]
    sources, inside = rng.choice(len(groups), edges, p=fitness / mass[-1]), rng.random(edges) < 0.8
    low, high = bounds[groups[sources]], bounds[groups[sources] + 1]
    places = rng.uniform(low * inside, np.where(inside, high, mass[-1]))
    targets = order[np.searchsorted(mass, places, side="right") - 1]
    return pd.DataFrame({"source": sources, "target": targets})


def _even(rng: Generator) -> Floats:
    return np.ones((2, NODES))


def _present(rng: Generator, shared: int) -> Floats:
    """Each layer has 800 of the nodes."""
    fitness, order = np.zeros((2, NODES)), rng.permutation(NODES)
    fitness[0, order[:800]] = fitness[1, order[800 - shared : 1600 - shared]] = 1
    return fitness


def _hubs(rng: Generator) -> Floats:
    return np.tile(np.minimum(1 + rng.pareto(1.5, NODES), 100), (2, 1))


def _hubs_among_some(rng: Generator) -> Floats:
    return _hubs(rng) * _present(rng, 800)


def _two_levels(rng: Generator) -> Floats:
    return np.tile(rng.choice([1.0, 8.0], NODES, p=[0.8, 0.2]), (2, 1))


# What the layers share, their fitnesses, and each one's mean degree among its nodes.
SHARING: list[tuple[str, Callable[[Generator], Floats], tuple[int, int]]] = [
    ("All 4,000 nodes", _even, (10, 10)),
    ("The same 800 nodes", partial(_present, shared=800), (10, 10)),
    ("Hubs", _hubs, (10, 10)),
    ("Hubs, among the same 800 nodes", _hubs_among_some, (10, 10)),
    ("Degrees: a fifth of the nodes 8 times as busy", _two_levels, (10, 10)),
    ("Hubs, with mean degrees 10 and 40", _hubs, (10, 40)),
]
ONLY_UNRELATED = [
    ("Hubs, with mean degree 2", _hubs, (2, 2)),
    ("100 of their 800 nodes each", partial(_present, shared=100), (10, 10)),
    ("No node", partial(_present, shared=0), (10, 10)),
]


def _pair(rng: Generator, fitness: Floats, degrees: tuple[int, int], groups: Ints) -> mx.Multiplex:
    layers = {
        name: _layer(rng, own, groups[i], np.count_nonzero(own) * degrees[i] // 2)
        for i, (name, own) in enumerate(zip("ab", fitness, strict=True))
    }
    return mx.read(pd.concat(layers, names=["layer"]).reset_index(0), nodes=range(NODES))


def similarities(rng: Generator, trials: int) -> Iterator[list[str]]:
    for same, cases in ((False, SHARING + ONLY_UNRELATED), (True, SHARING)):
        for name, fitness, degrees in cases:
            values = []
            for seed in range(trials):
                own, groups = fitness(rng), rng.integers(GROUPS, size=(2, NODES))[[0, 1 - same]]
                net = _pair(rng, own, degrees, groups)
                found = mx.communities(net, seed=seed).community
                planted = found.copy(data=np.where(found >= 0, groups, -1))
                results = (
                    mx.layer_similarity(net, features=found, seed=seed),
                    mx.layer_similarity(net, method="paper", features=found, permutations=31),
                    mx.layer_similarity(net, features=planted, seed=seed),
                )
                values.append([result.similarity[0, 1].item() for result in results])
            ours, paper, known = np.transpose(values)
            yield [
                "The same" if same else "Unrelated",
                name,
                f"{ours.mean():.2f} ({ours.min():.2f} to {ours.max():.2f})".replace(
                    "-0.00", "0.00"
                ),
                f"{np.median(paper):.2f}".replace("-0.00", "0.00"),
                *(f"{(np.abs(x - same) <= TOLERANCE).sum()} of {trials}" for x in (ours, known)),
            ]


def _firm(rng: Generator) -> tuple[Floats, Ints]:
    """71 lawyers in three offices."""
    return rng.lognormal(0, 0.6, 71), np.repeat(np.arange(3), [48, 19, 4])


def _large(rng: Generator) -> tuple[Floats, Ints]:
    return _hubs_among_some(rng)[0], rng.integers(GROUPS, size=NODES)


def _rate(passed: list[bool]) -> str:
    low, high = binomtest(sum(passed), len(passed)).proportion_ci()
    return f"{np.mean(passed):.1%} ({100 * low:.1f}–{100 * high:.1f})"


def thetas(rng: Generator, trials: int) -> Iterator[list[str]]:
    cases: list[tuple[str, Any, int, Callable[[Floats, Ints], Any]]] = [
        ("Law firm: office", _firm, 600, lambda _, groups: groups),
        ("Law firm: office, shuffled", _firm, 600, lambda _, groups: rng.permutation(groups)),
        ("Hubs: 2 random values", _large, 4000, lambda *_: rng.integers(2, size=NODES)),
        ("Hubs: 200 random values", _large, 4000, lambda *_: rng.integers(200, size=NODES)),
        (
            "Hubs: 20 random values, missing for the less busy half",
            _large,
            4000,
            lambda fitness, _: np.where(fitness > 1.6, rng.integers(20, size=NODES), np.nan),
        ),
    ]
    for name, model, edges, feature in cases:
        values = []
        for seed in range(trials):
            if seed % 10 == 0:
                fitness, groups = model(rng)
                net = mx.read(_layer(rng, fitness, groups, edges), nodes=range(len(groups)))
            given = pd.Series(feature(fitness, groups))
            values.append(mx.feature_relevance(net, given, seed=seed).theta.item())
        passed = [value > 2 for value in values]
        yield [name, f"{trials:,}", f"{np.mean(values):.2f} ± {np.std(values):.2f}", _rate(passed)]


def _print_table(header: list[str], rows: Iterator[list[str]]) -> None:
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50, help="Features get 20 times as many.")
    count = parser.parse_args().trials
    with dask.config.set(scheduler="sync"):  # The networks are too small to share out.
        _print_table(
            [
                "Communities",
                "The layers share",
                "Similarity",
                "The paper's null",
                "Within 0.1",
                "Planted",
            ],
            similarities(np.random.default_rng(0), count),
        )
        print()
        _print_table(
            ["Feature", "Trials", "Theta", "Above 2 (95% interval)"],
            thetas(np.random.default_rng(1), 20 * count),
        )
