"""How often each test fires where the truth is known: ``python -m benchmarks.calibration``.

Name some topics or pieces to run only those. ``--trials 50`` gives a quick look.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import dask
import numpy as np
from numpy.random import Generator
from scipy.stats import binomtest

import mxdask as mx
from benchmarks import lead_lag
from benchmarks import simulators as sim

LEVEL = 0.05
_SNAPSHOTS = 41
# Trials are laid side by side as the layers of one network, which saves reading each alone.
_SIDE_BY_SIDE = 10


class Row(NamedTuple):
    case: str
    test: str
    fired: Sequence[bool]
    gamma: Sequence[bool]
    least: float | None = None  # The rate to reach.
    most: float | None = None  # The rate to stay under.
    holds: bool = False  # The interval must reach down to the level.

    def __str__(self) -> str:
        rate, (low, _) = np.mean(self.fired), _interval(self.fired)
        goal, met = "", None
        if self.holds:
            goal, met = "holds", low <= LEVEL
        elif self.least is not None:
            goal, met = f"≥ {self.least:.0%}", rate >= self.least
        elif self.most is not None:
            goal, met = f"≤ {self.most:.0%}", rate <= self.most
        verdict = "" if met is None else f"{goal}: {'yes' if met else '**no**'}"
        cells = self.case, self.test, f"{len(self.fired):,}", _rate(self.fired), _rate(self.gamma)
        return f"| {' | '.join(cells)} | {verdict} |"


def _interval(fired: Sequence[bool]) -> tuple[float, float]:
    low, high = binomtest(int(np.sum(fired)), len(fired)).proportion_ci()
    return low, high


def _rate(fired: Sequence[bool]) -> str:
    low, high = _interval(fired)
    return f"{np.mean(fired):.1%} ({100 * low:.1f}–{100 * high:.1f})"


def _network(trial: sim.Trial, nodes: int = sim.NODES) -> mx.Multiplex:
    return mx.read(sim.table(trial), nodes=range(nodes))


def _rejections(
    simulate: Callable[[Generator], sim.Trial], rng: Generator, trials: int, **options: Any
) -> tuple[list[bool], list[bool]]:
    """For each trial, whether the null and the gamma test reject at the level."""
    null, gamma = [], []
    for start in range(0, trials, _SIDE_BY_SIDE):
        count = min(_SIDE_BY_SIDE, trials - start)
        net = _network([layer for _ in range(count) for layer in simulate(rng)])
        pairs = [(2 * trial, 2 * trial + 1) for trial in range(count)]
        result = mx.iinf(net, pairs=pairs, seed=start, **options)
        for name, fired in (("null_p_value", null), ("gamma_p_value", gamma)):
            fired += [result[name].values[..., u, v].item() <= LEVEL for u, v in pairs]
    return null, gamma


def uniform(rng: Generator, trials: int) -> Iterator[Row]:
    case, simulate = "Independent uniform layers", partial(sim.independent, chances=sim.UNIFORM)
    for null in ("degree", "relabel"):
        yield Row(case, null, *_rejections(simulate, rng, trials, null=null), holds=True)
    long = partial(simulate, snapshots=_SNAPSHOTS)
    yield Row(case, "shift", *_rejections(long, rng, trials, null="shift", pooled=True), holds=True)


def hubs(rng: Generator, trials: int) -> Iterator[Row]:
    cases = {
        "Shared hubs, layers independent": partial(sim.independent, chances=sim.HUBS),
        "Shared hubs, 70% overlap": sim.overlapping,
        "Shared hubs, layers avoid each other": sim.avoiding,
        "Nodes being born": sim.being_born,
    }
    for case, simulate in cases.items():
        yield Row(case, "degree", *_rejections(simulate, rng, trials, null="degree"), holds=True)


def communities(rng: Generator, trials: int) -> Iterator[Row]:
    case, simulate = "Shared communities", partial(sim.independent, chances=sim.COMMUNITIES)
    fired = _rejections(simulate, rng, trials, null="degree", strata=dict(enumerate(sim.COMMUNITY)))
    yield Row(case, "degree, with strata", *fired, holds=True)
    long = partial(simulate, snapshots=_SNAPSHOTS)
    yield Row(case, "shift", *_rejections(long, rng, trials, null="shift", pooled=True), holds=True)


def lasting(rng: Generator, trials: int) -> Iterator[Row]:
    simulate = partial(sim.noisy_views, snapshots=_SNAPSHOTS)
    fired = _rejections(simulate, rng, trials, null="shift", pooled=True)
    yield Row("Noisy views of one lasting graph", "shift", *fired, holds=True)


def power(rng: Generator, trials: int) -> Iterator[Row]:
    fired = _rejections(sim.copied, rng, trials, null="degree")
    yield Row("Shared hubs, 10% of edges copied", "degree", *fired, least=0.9)


def analyze(rng: Generator, trials: int) -> Iterator[Row]:
    for snapshots, test in ((2, "influence_checks"), (5, "lead_lag")):
        fired, gamma = [], []
        for seed in range(max(trials // 50, 1)):
            net = _network(sim.independent(rng, sim.HUBS, snapshots, layers=20))
            # These two options shorten the layer similarity, which has no part in the influences.
            results = mx.analyze(net, similarity_layers=2, permutations=2, seed=seed)
            fired.append(results[test].significant.any().item())
            gamma.append((results["iinf"].gamma_q_value[-1] <= LEVEL).any().item())
        case = f"20 uncoupled layers with shared hubs, {snapshots} snapshots"
        yield Row(case, "`analyze` has any finding", fired, gamma, holds=True)


def driver(rng: Generator, trials: int) -> Iterator[Row]:
    fired = np.zeros((2, 2, trials), bool)
    for trial in range(trials):
        net = _network(sim.common_driver(rng))
        for given, outcome in zip(([], [2]), fired, strict=True):
            # Without W the verdict is plain, and few draws do.
            options: dict[str, Any] = {"permutations": 199 if given else 39, "seed": trial}
            result = mx.iinf(net, condition_on=given, null="degree", pairs=[(0, 1)], **options)
            for test, name in enumerate(("null_p_value", "gamma_p_value")):
                outcome[test, trial] = result[name].values[0, 0, 1] <= LEVEL
    case = "W drives U and V"
    yield Row(case, "degree, U → V", *fired[0].tolist())
    yield Row(case, "degree, U → V given W", *fired[1].tolist(), holds=True)


def delay(rng: Generator, trials: int) -> Iterator[Row]:
    bits, log_p = [], []
    for start in range(0, trials, _SIDE_BY_SIDE):
        count = min(_SIDE_BY_SIDE, trials - start)
        net = _network([layer for _ in range(count) for layer in sim.delayed(rng, 3, 9)])
        results = [mx.iinf(net, lag=lag, pooled=True) for lag in range(1, 6)]
        for name, values in (("iinf", bits), ("gamma_log10_p", log_p)):
            values.append([result[name].values.diagonal(1)[::2] for result in results])
    peaks = np.hstack(bits).argmax(axis=0) + 1
    elsewhere = np.delete(np.hstack(log_p), 2, axis=0).min(axis=0) <= np.log10(LEVEL)
    test = "IINF peaks at lag 3 (gamma: fires at another lag)"
    yield Row("Coupling at delay 3", test, peaks == 3, elsewhere, least=0.95)


def gates(rng: Generator, trials: int) -> Iterator[Row]:
    parts = ["redundancy", "unique_source", "unique_target", "synergy"]
    for case, part in (("XOR", "synergy"), ("Copy", "unique_source")):
        alone, gamma = [], []
        for start in range(0, trials, _SIDE_BY_SIDE):
            count = min(_SIDE_BY_SIDE, trials - start)
            net = _network([x for _ in range(count) for x in sim.gate(rng, 60, case == "XOR")], 60)
            split = mx.decompose_influence(net)
            errors = [abs(split[p].values[0].diagonal(1)[::2] - (p == part)) for p in parts]
            alone += list(np.max(errors, axis=0) < 0.02)
            gamma += list(mx.iinf(net).gamma_p_value.values[0].diagonal(1)[::2] <= LEVEL)
        test = f"1 bit of `{part}` and no other part, within 0.02"
        yield Row(f"{case}, inputs of density ½", test, alone, gamma, least=0.95)


def merger(rng: Generator, trials: int) -> Iterator[Row]:
    first, strongest = [], []
    for _ in range(trials):
        time = int(rng.integers(1, 17))
        result = mx.iinf(_network(sim.merger(rng, 15, 17, time)))
        first.append(mx.shocks(result).iloc[:1, :4].values.tolist() == [[time, "spike", 0, 1]])
        strongest.append(
            result.gamma_log10_p.values[time - 1, 0, 1] == result.gamma_log10_p.values.min()
        )
    test = "`shocks` ranks it first (gamma: has the least p)"
    yield Row("A merger among 15 layers", test, first, strongest, least=0.95)


def calm(rng: Generator, trials: int) -> Iterator[Row]:
    alarms, gamma = [], []
    for _ in range(trials):
        result = mx.iinf(_network(sim.merger(rng, 15, 17, None)))
        alarms.append(not mx.shocks(result).empty)
        gamma.append(result.gamma_q_value.values.min() <= LEVEL)
    yield Row("No merger", "`shocks` raises any alarm", alarms, gamma, most=0.05)


CASES = [uniform, hubs, communities, lasting, power, analyze, driver, delay, gates, merger, calm]


def _iinf_table(names: Sequence[str], trials: int) -> Iterator[str]:
    yield "| Case | Test | Trials | Rate (95% interval) | Gamma test | Goal |\n" + "|---" * 6 + "|"
    for seed, case in enumerate(CASES):
        if case.__name__ in names:
            yield from map(str, case(np.random.default_rng(seed), trials))


def main() -> None:
    topics = {"lead_lag": lead_lag.TABLES, "iinf": CASES}
    pieces = {topic: [piece.__name__ for piece in own] for topic, own in topics.items()}
    about = "; ".join(f"{topic}, or of it {', '.join(own)}" for topic, own in pieces.items())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(topics), help=about)
    parser.add_argument("--trials", type=int, default=1000, help="for the cases of iinf")
    arguments = parser.parse_args()
    names = [piece for name in arguments.names for piece in pieces.get(name, [name])]
    if strangers := set(names).difference(*pieces.values()):
        parser.error(f"no topic or piece {', '.join(strangers)}")
    tables = [table() for table in lead_lag.TABLES if table.__name__ in names]
    if set(names) & set(pieces["iinf"]):
        tables.append(_iinf_table(names, arguments.trials))
    with dask.config.set(scheduler="sync"):  # The networks are too small to share out.
        for table in tables:
            for line in table:
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()
