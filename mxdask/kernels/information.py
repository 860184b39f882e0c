"""Information, in bits, from tables of counts, without subtracting entropies."""

import math

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.jit import kernel

_TWO_TO_64 = 2.0**64


@kernel
def determinant(a: int, b: int, c: int, d: int) -> float:
    """``a*d - b*c``, rounded once: integers give the low 64 bits, and floats the rest."""
    low = float(a * d - b * c)
    rough = float(a) * float(d) - float(b) * float(c)
    return float(low + _TWO_TO_64 * np.rint((rough - low) / _TWO_TO_64))


@kernel
def divergence(observed: int, expected: float, excess: float) -> float:
    """``e·((1+δ)·ln(1+δ) − δ)`` for an observed count of ``e·(1+δ)``. Never negative."""
    if observed == 0:
        return expected
    d = excess / expected
    if abs(d) < 0.01:
        series = 1 / 20 - d * (1 / 30 - d * (1 / 42 - d / 56))
        return excess * d * (1 / 2 - d * (1 / 6 - d * (1 / 12 - d * series)))
    return observed * math.log(observed / expected) - excess


@kernel
def table_information(both: int, sources: int, targets: int, pairs: int) -> tuple[float, float]:
    """For a 2 × 2 table given by its corner and margins: pairs × information in nats, and the
    corner's excess over its expected count."""
    if sources == 0 or targets == 0 or sources == pairs or targets == pairs:
        return 0.0, 0.0
    only_source, only_target = sources - both, targets - both
    neither = pairs - sources - only_target
    excess = determinant(both, only_source, only_target, neither) / pairs
    present, absent = targets / pairs, (pairs - targets) / pairs
    nats = (
        divergence(both, sources * present, excess)
        + divergence(only_source, sources * absent, -excess)
        + divergence(only_target, (pairs - sources) * present, -excess)
        + divergence(neither, (pairs - sources) * absent, excess)
    )
    return nats, excess


@kernel
def _entropy(present: int, pairs: int) -> float:
    return table_information(present, present, present, pairs)[0]


@kernel
def conditional_information(counts: Ints) -> tuple[Floats, Floats, Ints, Floats, Floats]:
    """I[source; target | conditions] from complete ``counts[step, target, state, source]``.

    A state's lowest bit is the target, and the others are the conditions. Returns the bits, the
    excess and the observed count of pairs in both source and target, by [step, source, target];
    then H[target | conditions] and H[target], by [step, target].
    """
    steps, targets, states, columns = counts.shape
    sources = columns - 1
    bits, excess = np.empty((steps, sources, targets)), np.empty((steps, sources, targets))
    observed = np.empty((steps, sources, targets), np.int64)
    left, whole = np.zeros((steps, targets)), np.zeros((steps, targets))
    for step in range(steps):
        for target in range(targets):
            table = counts[step, target]
            pairs = present = 0
            for state in range(0, states, 2):
                alike = table[state, sources] + table[state + 1, sources]
                left[step, target] += _entropy(table[state + 1, sources], alike)
                pairs += alike
                present += table[state + 1, sources]
            per_nat = 1 / (max(pairs, 1) * math.log(2))
            left[step, target] *= per_nat
            whole[step, target] = _entropy(present, pairs) * per_nat
            for source in range(sources):
                nats = net = gross = 0.0
                both = 0
                for state in range(0, states, 2):
                    part, surplus = table_information(
                        table[state + 1, source],
                        table[state, source] + table[state + 1, source],
                        table[state + 1, sources],
                        table[state, sources] + table[state + 1, sources],
                    )
                    nats += part
                    net += surplus
                    gross += abs(surplus)
                    both += table[state + 1, source]
                bits[step, source, target] = nats * per_nat
                excess[step, source, target] = net if abs(net) > 1e-14 * gross else 0.0
                observed[step, source, target] = both
    return bits, excess, observed, left, whole
