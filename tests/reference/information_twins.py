"""Information between layers, its parts, its changes over time, and groups of layers."""

import math
import statistics
from collections import Counter
from itertools import combinations, permutations

import mpmath
import numpy as np


def entropy(samples, columns):
    counts = Counter(tuple(sample[c] for c in columns) for sample in samples)
    return -sum(n / len(samples) * math.log2(n / len(samples)) for n in counts.values())


def information(samples):
    """I[first; second | the rest], and the other values that come with it."""
    rest = list(range(2, len(samples[0])))
    left = entropy(samples, [1, *rest]) - entropy(samples, rest)
    bits = left + entropy(samples, [0, *rest]) - entropy(samples, [0, 1, *rest])
    expected = 0
    for state in {sample[2:] for sample in samples}:
        alike = [sample for sample in samples if sample[2:] == state]
        expected += sum(s[0] for s in alike) * sum(s[1] for s in alike) / len(alike)
    return {
        "bits": bits,
        "left": left,
        "whole": entropy(samples, [1]),
        "observed": sum(s[0] and s[1] for s in samples),
        "expected": expected,
        "samples": len(samples),
    }


def labelled_samples(dense, cells, active=(), within=None):
    """``Dense.samples`` by pair of nodes, among those active at the given times, within a cell."""
    cells = [*cells, within] if within else cells
    ordered = any(layer in dense.directed for _, layer in cells)
    pairs = (permutations if ordered else combinations)(range(len(dense.nodes)), 2)
    present = np.ones(len(dense.nodes), bool)
    for time in active:
        linked = sum(dense.weights[time, layer] for layer in dense.layers) > 0
        np.fill_diagonal(linked, False)
        present &= linked.any(axis=0) | linked.any(axis=1)
    return {
        pair: sample[:-1] if within else sample
        for pair, sample in zip(pairs, dense.samples(cells), strict=True)
        if present[list(pair)].all() and (not within or sample[-1])
    }


def pooled(steps):
    """The information in several steps' samples, with the step as one more condition."""
    return information([(*s, step) for step, samples in enumerate(steps) for s in samples])


def decomposition(counts):
    """Williams and Beer's four parts, to 60 digits, from counts by (source, next, past)."""
    with mpmath.workdps(60):
        total = mpmath.mpf(sum(counts.values()))

        def probability(state, columns):
            alike = (n for s, n in counts.items() if all(s[c] == state[c] for c in columns))
            return sum(alike) / total

        def about(outcome, columns):
            return sum(
                n
                / total
                * mpmath.log(
                    probability(s, [1, *columns]) / probability(s, columns) / probability(s, [1]), 2
                )
                for s, n in counts.items()
                if n and s[1] == outcome
            )

        shared = sum(min(about(outcome, [0]), about(outcome, [2])) for outcome in (0, 1))
        source, past, both = (about(0, c) + about(1, c) for c in ([0], [2], [0, 2]))
        return {
            "redundancy": float(shared),
            "unique_source": float(source - shared),
            "unique_target": float(past - shared),
            "synergy": float(both - source - past + shared),
        }


def shock_scores(bits, samples, excess):
    """From each time's IINF, pairs of nodes, and ties in both layers beyond those expected."""
    nats = [m * math.log(2) * value for value, m in zip(bits, samples, strict=True)]
    strengths = [math.sqrt(2 * each) for each in nats]
    usual = statistics.median(strengths)
    spread = max(1.4826 * statistics.median(abs(s - usual) for s in strengths), usual / 50)
    per_tie = [
        min(each / max(abs(ties), 1), math.log(m))
        for each, ties, m in zip(nats, excess, samples, strict=True)
    ]
    chance = [math.sqrt(1 + max(each, statistics.median(per_tie)) / 2) for each in per_tie]
    return [(s - usual) / max(spread, noise) for s, noise in zip(strengths, chance, strict=True)]


def shift_score(bits, samples, cut):
    """From IINF as [time, pair]."""
    live = [series for series in zip(*bits, strict=True) if any(series)]
    level = [
        statistics.mean(math.sqrt(2 * samples * math.log(2) * series[time]) for series in live)
        for time in range(len(bits))
    ]
    sides = level[max(cut - 8, 0) : cut], level[cut : cut + 8]
    squares = sum((value - statistics.mean(side)) ** 2 for side in sides for value in side)
    spread = math.sqrt(squares / (len(sides[0]) + len(sides[1]) - 2))
    before, after = map(statistics.mean, sides)
    return (after - before) / max(spread, len(live) ** -0.5, before / 50)


def average_linkage(distance, layers):
    """Each partition on the way from single layers to one group, with its last join's distance."""
    groups = {frozenset([layer]) for layer in layers}
    yield groups, 0.0

    def apart(pair):
        return statistics.mean(distance[a, b] for a in pair[0] for b in pair[1])

    while len(groups) > 1:
        closest = min(combinations(groups, 2), key=apart)
        groups = groups - set(closest) | {closest[0] | closest[1]}
        yield groups, apart(closest)
