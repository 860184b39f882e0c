"""Lead and lag at lag 1 in NumPy, with the steps shared between two threads.

Each step numbers its pairs once, and packs every layer's four snapshots into a byte for each pair.
A source's changes then look up all targets at once, and only those with a tie are summed.
"""

from functools import partial

import numpy as np

from benchmarks.baselines import Run
from benchmarks.baselines.cores import on_two_threads
from benchmarks.baselines.edges import Edges
from mxdask.arrays import Array, Floats, Ints

# A state's bits are the snapshots t − 2 to t + 1, and then the reverse arc at t − 1 and at t.
_BEFORE, _AFTER = 2, 4
_STATES = np.arange(64)


def lead_lag(edges: Edges, snapshots: Ints) -> Run:
    series = edges.loopless.series
    step = partial(_step, [series[time] for time in snapshots], len(edges.nodes), edges.directed)

    def run() -> dict[str, Array]:
        sums = np.array(on_two_threads(step, range(1, len(snapshots))))
        lift, error = _lift(sums[:-1, 0])
        return {"lift": lift, "lift_error": error, "reversed_lift": -_lift(sums[1:, 1])[0]}

    return run


def _step(series: list[list[Ints]], nodes: int, directed: bool, time: int) -> Floats:
    layers = len(series[0])
    window = [series[t] for t in np.clip(np.arange(time - 2, time + 2), 0, len(series) - 1)]
    changing = np.sort(np.concatenate([*window[1], *window[2]]))
    pairs = np.append(changing[np.diff(changing, prepend=-1) > 0], nodes**2)
    states = np.zeros((len(pairs), layers), np.uint8)
    for bit, snapshot in enumerate(window):
        for layer, own in enumerate(snapshot):
            places = np.searchsorted(pairs, own)
            states[places[pairs[places] == own], layer] |= 1 << bit
    first, second = np.divmod(pairs, nodes)
    if directed:
        back = np.searchsorted(pairs, second * nodes + first)
        returned = (pairs[back] == second * nodes + first)[:, None]
        states |= (states[back] & (_BEFORE | _AFTER)) * returned << 3
    tables = np.zeros((9, layers, layers, len(_STATES)))
    for source in range(layers):
        own = states[:, source]
        changed = np.flatnonzero((own ^ own >> 1) & _BEFORE)
        terms = _terms(own[changed], first[changed], second[changed] + nodes * directed)
        seen = states[changed]
        seen[:, source] = 0
        rows, targets = np.nonzero(seen)
        codes = targets * len(_STATES) + seen[rows, targets]
        for table, term in zip(tables[:, source], terms, strict=True):
            table.flat = np.bincount(codes, term[rows], table.size)
            table[:, 0] = term.sum() - table.sum(axis=1)
    forward, backward = (_STATES & 0b100111, _STATES & 8), (_STATES & 0b011110, _STATES & 1)
    return np.array([_evidence(tables, *way) for way in (forward, backward)])


def _terms(states: Array, first: Ints, second: Ints) -> list[Floats]:
    d = np.where(states & _AFTER, 1.0, -1.0)
    mutual = (states >> 4 ^ states >> 5) & 1
    ends, r = np.append(first, second), d - d.sum() / max(len(d), 1)
    counts, totals = np.bincount(ends), np.bincount(ends, np.tile(r, 2))
    shares = [1 / np.maximum(counts[end] - 1, 1) for end in (first, second)]
    r = r - (totals[first] - r) * shares[0] - (totals[second] - r) * shares[1]
    w = 1 / (1 + shares[0] + shares[1])
    s = w * w * (1 + mutual)
    return [np.ones(len(d)), d, w, w * r, w * d, w * r * d, s, s * r, s * r * r]


@np.errstate(divide="ignore", invalid="ignore")
def _evidence(tables: Floats, stratum: Ints, outcome: Ints) -> Floats:
    member = stratum[:, None] == np.unique(stratum)
    n, d, w, wr, wd, wrd, s, sr, srr = tables @ member
    n1, d1, w1, wr1, _, _, s1, sr1, srr1 = tables @ (member & (outcome > 0)[:, None])
    y, r, size = w1 / w, wr / w, w**2 / s
    spread, spread1 = srr - 2 * r * sr + r**2 * s, srr1 - 2 * r * sr1 + r**2 * s1
    inflation = size / np.maximum(size - 1, 0.5)
    robust = inflation * (spread1 * (1 - 2 * y) + spread * y**2)
    adjusted = wr1 - wr * y, wrd - wr * wd / w, w1 * (1 - y), w, w1
    plain = d1 - d * n1 / n, n - d**2 / n, n1 * (1 - n1 / n), n
    return np.where(n > 0, [*adjusted, *plain, robust, inflation * spread * y * (1 - y)], 0).sum(-1)


@np.errstate(divide="ignore", invalid="ignore")
def _lift(steps: Floats) -> tuple[Floats, Floats]:
    ry, rd, yy, w, outcome, dy, dd, plain_yy, n, robust, pooled = steps.sum(axis=0)
    slope, equal = ry / rd, rd**2 / (steps[:, 1] ** 2).sum(axis=0)
    by_step = (
        ((steps[:, 0] - slope * steps[:, 1]) ** 2).sum(axis=0) * equal / np.maximum(equal - 1, 1)
    )
    by_pair, plain = np.maximum(robust, pooled), dy / dd * (yy / w) / (plain_yy / n)
    scale = np.where((by_pair > 1e-9) & (rd > 1e-9), 2 * w / outcome, np.nan)
    effect = np.median([slope, plain, 0 * slope], axis=0)
    return effect * scale, np.sqrt(np.maximum(by_pair, by_step)) / rd * scale
