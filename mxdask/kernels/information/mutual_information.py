"""Information, in bits, from tables of counts, without subtracting entropies."""

import math

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_kernel, kernel, signed

_TWO_TO_64 = 2.0**64
_LANES = 8
# The series of (artanh t − t)/t³ in t², highest power first. Exact to rounding for |t| ≤ 0.2.
_SERIES = tuple(1 / odd for odd in range(25, 1, -2))

# The next three have no branch and call no library, so that a loop over them vectorises.


@borrowing_kernel
def determinant(a: int, b: int, c: int, d: int) -> float:
    """``a*d - b*c``, rounded once: integers give the low 64 bits, and floats the rest."""
    low = float(a * d - b * c)
    rough = float(a) * float(d) - float(b) * float(c)
    return float(low + _TWO_TO_64 * np.rint((rough - low) / _TWO_TO_64))


@borrowing_kernel
def divergence(observed: int, expected: float, excess: float) -> float:
    """``o·ln(o/e) − excess`` for an observed count o = e + excess. Never negative.

    With o/e = 2^k·(1 + t)/(1 − t) and t small, the logarithm is k·ln 2 + 2·artanh t. Where k is 0,
    its first term and the excess nearly cancel, and are replaced by their difference, excess·t.
    """
    count, bits = np.float64(observed), np.float64(expected).view(np.int64)
    k = (count.view(np.int64) - bits + (1 << 51)) >> 52
    near = np.int64(bits + (k << 52)).view(np.float64)
    t = (excess if k == 0 else count - near) / (count + near)
    square, odd, even = t * t, _SERIES[0], _SERIES[1]
    for i in range(2, len(_SERIES), 2):  # Two short chains are quicker than one long one.
        odd, even = odd * square**2 + _SERIES[i], even * square**2 + _SERIES[i + 1]
    series = odd * square + even
    first = excess * t if k == 0 else count * (k * math.log(2) + 2 * t) - excess
    return float(first + 2 * count * t * square * series if observed else expected)


@borrowing_kernel
def table_information(both: int, sources: int, targets: int, pairs: int) -> tuple[float, float]:
    """For a 2 × 2 table given by its corner and margins: pairs × information in nats, and the
    corner's excess over its expected count."""
    only_source, only_target = sources - both, targets - both
    neither, total = pairs - sources - only_target, max(pairs, 1)
    excess = determinant(both, only_source, only_target, neither) / total
    present, absent = targets / total, (pairs - targets) / total
    nats = (
        divergence(both, sources * present, excess)
        + divergence(only_source, sources * absent, -excess)
        + divergence(only_target, (pairs - sources) * present, -excess)
        + divergence(neither, (pairs - sources) * absent, excess)
    )
    return nats if excess else 0.0, excess


@borrowing_kernel
def _add_condition(absent: Ints, present: Ints, count: int, counted: Ints, sums: Floats) -> None:
    """Add one condition state's tables, given each source's counts with and without the target.

    One more table is the target's with itself, which gives its entropy. Empty ones fill the last
    vector, as a table alone takes nearly as long as a vector of them.
    """
    targets, pairs, lanes = present[-1], absent[-1] + present[-1], (count // _LANES + 1) * _LANES
    both, sources, nats, net, gross = counted[0], counted[1], sums[0], sums[1], sums[2]
    for source in range(count):
        both[source], sources[source] = present[source], absent[source] + present[source]
    both[count] = sources[count] = targets
    for source in range(count + 1, lanes):
        both[source] = sources[source] = 0
    for source in range(lanes):
        part, excess = table_information(both[source], sources[source], targets, pairs)
        nats[source] += part
        net[source] += excess
        gross[source] += abs(excess)


def conditional_information(
    counts: Ints, symmetric: bool = False
) -> tuple[Floats, Floats, Ints, Floats, Floats]:
    """I[source; target | conditions] from complete ``counts[step, target, state, source]``.

    A state's lowest bit is the target, and the others are the conditions. Returns the bits, the
    excess and the observed count of pairs in both source and target, by [step, source, target];
    then H[target | conditions] and H[target], by [step, target]. If the sources are the targets,
    as ``symmetric`` says, each pair of them is worked out once.
    """
    steps, targets, _, columns = counts.shape
    shape = steps, columns - 1, targets
    found = np.empty(shape), np.empty(shape), np.empty(shape, np.int64)
    entropies = np.zeros((steps, targets)), np.zeros((steps, targets))
    _fill_information(np.ascontiguousarray(counts), symmetric, *found, *entropies)
    return *found, *entropies


@kernel
def _fill_information(
    counts: Ints,
    symmetric: bool,
    bits: Floats,
    excess: Floats,
    observed: Ints,
    left: Floats,
    whole: Floats,
) -> None:
    steps, sources, targets = bits.shape
    sums, counted = np.zeros((3, sources + _LANES)), np.zeros((2, sources + _LANES), np.int64)
    nats, net, gross = sums[0], sums[1], sums[2]
    both = np.zeros(sources, np.int64)
    for step in range(steps):
        for target in range(targets):
            table, count = counts[step, target], target + 1 if symmetric else sources
            pairs = present = signed(0)
            for state in range(0, len(table), 2):
                hits, misses = table[state + 1, sources], table[state, sources]
                pairs, present = pairs + hits + misses, present + hits
                for source in range(count):
                    both[source] += table[state + 1, source]
                if hits and misses:
                    _add_condition(table[state], table[state + 1], count, counted, sums)
            per_nat = 1 / (max(pairs, 1) * math.log(2))
            left[step, target] = whole[step, target] = nats[count] * per_nat
            nats[count] = net[count] = gross[count] = 0
            if len(table) > 2:
                whole[step, target] = (
                    table_information(present, present, present, pairs)[0] * per_nat
                )
            for source in range(count):
                is_rounding = abs(net[source]) <= 1e-14 * gross[source]
                found = nats[source] * per_nat, 0.0 if is_rounding else net[source], both[source]
                at = step, source, target
                bits[at], excess[at], observed[at] = found
                if symmetric:
                    at = step, target, source
                    bits[at], excess[at], observed[at] = found
                nats[source] = net[source] = gross[source] = both[source] = 0
