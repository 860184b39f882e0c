"""Brute-force versions of the further measures. They share no code with mxdask."""

import math
import statistics
from collections import Counter
from itertools import combinations

import mpmath
import numpy as np
from scipy.stats import rankdata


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


def degrees(weights, directed):
    values = {}
    for name, matrix in (("degree", weights > 0), ("strength", weights)):
        into, out_of = matrix.sum(axis=0), matrix.sum(axis=1)
        values |= {f"in_{name}": into, f"out_{name}": out_of, name: into + directed * out_of}
    return values


def ratio(above, below):
    return above / below if below else math.nan


def pearson(first, second):
    varies = len(set(first)) > 1 and len(set(second)) > 1
    return np.corrcoef(first, second)[0, 1] if varies else math.nan


def correlations(dense, first, second):
    """For two cells, each given as (time, layer)."""
    states = Counter(dense.samples([first, second]))
    both, only_a, only_b = states[1, 1], states[1, 0], states[0, 1]
    a, b = (degrees(dense.weights[c], c[1] in dense.directed)["degree"] for c in (first, second))
    return {
        "overlap": both,
        "expected_overlap": (both + only_a) * (both + only_b) / states.total(),
        "jaccard": ratio(both, both + only_a + only_b),
        "overlap_share": ratio(both, both + only_a),
        "shared_nodes": ((a > 0) & (b > 0)).sum(),
        "activity_correlation": pearson(a > 0, b > 0),
        "degree_correlation": pearson(a, b),
        "degree_rank_correlation": pearson(rankdata(a), rankdata(b)),
    }


def shock_scores(bits, samples):
    strengths = [math.sqrt(2 * samples * math.log(2) * value) for value in bits]
    usual = statistics.median(strengths)
    spread = 1.4826 * statistics.median(abs(value - usual) for value in strengths)
    return [(value - usual) / max(spread, 1) for value in strengths]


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
    return (statistics.mean(sides[1]) - statistics.mean(sides[0])) / max(spread, len(live) ** -0.5)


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


def kendall(first, second, nodes):
    signs = [
        np.sign(first[i] - first[j]) * np.sign(second[i] - second[j])
        for i, j in combinations(nodes, 2)
    ]
    return sum(signs) / len(signs)
