"""Williams and Beer's decomposition, from sums of terms that are never negative."""

import math

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import kernel
from mxdask.kernels.information.mutual_information import determinant, divergence


@kernel
def _specific(hit: int, miss: int, other_hit: int, other_miss: int) -> float:
    """The part of a 2 × 2 table's information, in nats × pairs, that is about one outcome.

    Pairs with that outcome are hits. The first two counts are one value of the source.
    """
    own, others, hits = hit + miss, other_hit + other_miss, hit + other_hit
    if own == 0 or others == 0 or hits == 0:
        return 0.0
    excess = determinant(hit, miss, other_hit, other_miss) / (own + others)
    share = hits / (own + others)
    return divergence(hit, own * share, excess) + divergence(other_hit, others * share, -excess)


@kernel
def decompose(counts: Ints) -> Floats:
    """From complete ``counts[step, target, state, source]`` with one condition, the redundancy,
    the source's and the target's unique parts and the synergy, as [part, step, source, target]."""
    steps, targets, _, columns = counts.shape
    parts = np.zeros((4, steps, columns - 1, targets))
    for step in range(steps):
        for target in range(targets):
            table = counts[step, target]
            pairs = table[0, -1] + table[1, -1] + table[2, -1] + table[3, -1]
            per_nat = 1 / (max(pairs, 1) * math.log(2))
            for outcome in range(2):
                hit, miss = outcome, 1 - outcome
                by_past = _specific(
                    table[hit, -1], table[miss, -1], table[2 + hit, -1], table[2 + miss, -1]
                )
                for source in range(columns - 1):
                    # Hits and misses, by the source's value and then the past's.
                    h10, m10 = table[hit, source], table[miss, source]
                    h11, m11 = table[2 + hit, source], table[2 + miss, source]
                    h00, m00 = table[hit, -1] - h10, table[miss, -1] - m10
                    h01, m01 = table[2 + hit, -1] - h11, table[2 + miss, -1] - m11
                    by_source = _specific(h00 + h01, m00 + m01, h10 + h11, m10 + m11)
                    source_adds = _specific(h00, m00, h10, m10) + _specific(h01, m01, h11, m11)
                    past_adds = _specific(h00, m00, h01, m01) + _specific(h10, m10, h11, m11)
                    # The two differences are equal; the one of smaller terms keeps more digits.
                    smaller = by_source + by_past < source_adds + past_adds
                    lead = by_source - by_past if smaller else source_adds - past_adds
                    parts[0, step, source, target] += min(by_source, by_past) * per_nat
                    parts[1, step, source, target] += max(lead, 0.0) * per_nat
                    parts[2, step, source, target] += max(-lead, 0.0) * per_nat
                    parts[3, step, source, target] += min(source_adds, past_adds) * per_nat
    return parts
