"""Degrees, overlaps and correlations."""

import math
from collections import Counter

import numpy as np
from scipy.stats import rankdata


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
