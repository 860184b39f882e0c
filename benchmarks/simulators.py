"""Small random networks whose couplings are known. They share no code with mxdask.

A layer is a vector of booleans, one for each unordered pair of nodes. A trial is a list of
layers' series, ``trial[layer][time]``; the first layer is the source and the second the target.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.optimize import brentq

from mxdask.arrays import Bools, Floats

Trial = list[list[Bools]]

NODES, DEGREE, GROUPS = 300, 10, 10
FIRST, SECOND = (ends.astype(np.int32) for ends in np.triu_indices(NODES, 1))
COMMUNITY = np.arange(NODES) % GROUPS
# The chance that a pair stays as it was from one snapshot to the next.
MEMORY = 0.5
_EDGES = NODES * DEGREE / 2


def _hub_chances() -> Floats:
    """Odds that are a product of the two nodes' fitnesses, which are Pareto quantiles."""
    fitness = ((np.arange(NODES) + 0.5) / NODES) ** (-1 / 1.5)
    odds = fitness[FIRST] * fitness[SECOND]
    scale = brentq(lambda s: (s * odds / (1 + s * odds)).sum() - _EDGES, 0, 1)
    return scale * odds / (1 + scale * odds)


def _community_chances() -> Floats:
    inside = COMMUNITY[FIRST] == COMMUNITY[SECOND]
    return _EDGES * np.where(inside, 0.8 / inside.sum(), 0.2 / (~inside).sum())


UNIFORM = np.full(len(FIRST), _EDGES / len(FIRST), np.float32)
HUBS = _hub_chances().astype(np.float32)
COMMUNITIES = _community_chances().astype(np.float32)


def fresh(rng: Generator, chances: Floats | float) -> Bools:
    return rng.random(len(FIRST), np.float32) < chances


def blend(rng: Generator, model: Bools, share: float, chances: Floats) -> Bools:
    """Each pair is as in ``model`` with this chance, and is otherwise drawn afresh."""
    return fresh(rng, np.float32(share) * model + np.float32(1 - share) * chances)


def series(rng: Generator, chances: Floats, snapshots: int) -> list[Bools]:
    layers = [fresh(rng, chances)]
    while len(layers) < snapshots:
        layers.append(blend(rng, layers[-1], MEMORY, chances))
    return layers


def independent(rng: Generator, chances: Floats, snapshots: int = 2, layers: int = 2) -> Trial:
    return [series(rng, chances, snapshots) for _ in range(layers)]


def overlapping(rng: Generator) -> Trial:
    target = series(rng, HUBS, 2)
    return [[blend(rng, target[0], 0.7, HUBS)], target]


def avoiding(rng: Generator) -> Trial:
    target = series(rng, HUBS, 2)
    return [[fresh(rng, HUBS) & ~target[0]], target]


def being_born(rng: Generator) -> Trial:
    """No hubs. Half of the nodes exist at first, and 30 more a snapshot later."""
    before, after = (UNIFORM * (NODES / alive) * (alive > SECOND) for alive in (150, 180))
    target = fresh(rng, before)
    return [[fresh(rng, before)], [target, blend(rng, target, MEMORY, after)]]


def noisy_views(rng: Generator, snapshots: int) -> Trial:
    """Each snapshot of each layer shows a random half of one lasting graph."""
    lasting = fresh(rng, 2 * UNIFORM) * np.float32(0.5)
    return [[fresh(rng, lasting) for _ in range(snapshots)] for _ in range(2)]


def copied(rng: Generator) -> Trial:
    source, (before, after) = fresh(rng, HUBS), series(rng, HUBS, 2)
    return [[source], [before, after | source & fresh(rng, 0.1)]]


def common_driver(rng: Generator) -> Trial:
    """U, V and W: W persists, U(t) half copies W(t−1), and V(t+1) half copies W(t)."""
    w = series(rng, UNIFORM, 3)
    u, *v = (blend(rng, w[time], 0.5, UNIFORM) for time in (0, 0, 1))
    return [[u], v, w[1:]]


def delayed(rng: Generator, delay: int, snapshots: int) -> Trial:
    source, target = independent(rng, HUBS, snapshots)
    for time in range(delay, snapshots):
        target[time] |= source[time - delay] & fresh(rng, 0.1)
    return [source, target]


def gate(rng: Generator, nodes: int, xor: bool) -> Trial:
    source, before = (fresh(rng, 0.5) & (nodes > SECOND) for _ in range(2))
    return [[source], [before, source ^ before if xor else source]]


def merger(rng: Generator, layers: int, snapshots: int, time: int | None) -> Trial:
    """At ``time`` the target takes over the source's edges, and the source ceases."""
    trial = independent(rng, HUBS, snapshots, layers)
    if time is not None:
        source, target = trial[:2]
        target[time] |= source[time - 1]
        joint = np.minimum(2 * HUBS, 1)
        for later in range(time + 1, snapshots):
            target[later] = blend(rng, target[later - 1], MEMORY, joint)
        del source[time:]
    return trial


def table(trial: Trial) -> pd.DataFrame:
    cells = [(layer, time) for layer, each in enumerate(trial) for time in range(len(each))]
    edges = [np.flatnonzero(trial[layer][time]) for layer, time in cells]
    layers, times = np.repeat(np.array(cells, np.int32).T, [len(e) for e in edges], axis=1)
    pairs = np.concatenate(edges)
    columns = {"source": FIRST[pairs], "target": SECOND[pairs], "layer": layers, "time": times}
    return pd.DataFrame(columns, copy=False)
