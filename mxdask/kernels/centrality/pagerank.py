"""The passes of PageRank's solver: over a layer's arcs, and over its nodes."""

import math
from typing import Any, NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.compiler.intrinsics import prefetch
from mxdask.kernels.compiler.jit import borrowing_kernel, kernel, summing_kernel, unsigned
from mxdask.kernels.sparse.csr import Rows

SCORE_FLOOR = 1e-300
_LONG_ROW = 32
# Unsigned, as an unsigned index plus a signed number would be signed.
_ONE, _TWO, _THREE, _FOUR, _AHEAD = map(unsigned, (1, 2, 3, 4, 512))


class System(NamedTuple):
    """By row, the equations flow = jump + gain · Σ weight · flow. A score is flow · exit."""

    gains: Floats
    jumps: Floats
    exits: Floats


@kernel
def add_out_weights(rows: Rows, bias: Floats, totals: Floats) -> None:
    """To each source j, add ``bias[i] · weight[i, j]`` for these rows i. No bias is all ones."""
    first, offsets, sources, weights = rows
    for row in range(len(offsets) - 1):
        factor = bias[first + row] if len(bias) else 1.0
        for arc in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            totals[sources[arc]] += factor * weights[arc] if len(weights) else factor


@kernel
def log_weight(rows: Rows, log_bias: Floats, row: int, arc: int) -> float:
    return float(
        log_bias[rows.first + row] + math.log(rows.weights[arc] if len(rows.weights) else 1)
    )


@kernel
def largest_logs(rows: Rows, log_bias: Floats) -> Floats:
    """For each source, the logarithm of its largest biased weight."""
    largest = np.full(len(log_bias), -np.inf)
    for row in range(len(rows.offsets) - 1):
        for arc in range(rows.offsets[row], rows.offsets[row + 1]):
            source = rows.sources[arc]
            largest[source] = max(largest[source], log_weight(rows, log_bias, row, arc))
    return largest


@kernel
def rescaled(rows: Rows, log_bias: Floats, largest: Floats) -> Rows:
    """The rows with the bias in their weights, scaled so that each source's largest is 1."""
    weights = np.empty(len(rows.sources))
    for row in range(len(rows.offsets) - 1):
        for arc in range(rows.offsets[row], rows.offsets[row + 1]):
            weights[arc] = math.exp(
                log_weight(rows, log_bias, row, arc) - largest[rows.sources[arc]]
            )
    return Rows(rows.first, rows.offsets, rows.sources, weights)


@kernel
def sweep(rows: Rows, gains: Floats, constants: Floats, flows: Floats, out: Floats) -> None:
    """Give each row ``constant + gain · Σ weight · flow``, in the precision of the flows.

    If ``out`` is the rows' own part of ``flows``, later rows see the new values: Gauss–Seidel.
    The sums keep their order: vectorised, they would gather the flows, which is slower.
    """
    _, offsets, sources, weights = rows
    row, count = unsigned(0), unsigned(len(out))
    while row < count:
        start, stop = unsigned(offsets[row]), unsigned(offsets[row + _ONE])
        if len(weights):
            arriving = 0.0
            for arc in range(start, stop):
                arriving += weights[arc] * flows[sources[arc]]
        elif row + _FOUR <= count and stop - start < _LONG_ROW and _are_alike(offsets, row):
            for short in _four_sums(sources, flows, start, stop):
                out[row] = constants[row] + gains[row] * short
                row += _ONE
            continue
        else:
            arriving = _long_sum(sources, flows, start, stop)
        out[row] = constants[row] + gains[row] * arriving
        row += _ONE


@borrowing_kernel
def _are_alike(offsets: Ints, row: int) -> bool:
    """Whether four rows have one length, as most neighbours do."""
    start, second, third = offsets[row], offsets[row + _ONE], offsets[row + _TWO]
    fourth, stop, length = offsets[row + _THREE], offsets[row + _FOUR], second - start
    return bool((third - second == length) & (fourth - third == length) & (stop - fourth == length))


@borrowing_kernel
def _four_sums(sources: Ints, flows: Floats, start: int, stop: int) -> tuple[Any, ...]:
    """Of a row and of the next three, which are as long."""
    a = b = c = d = flows.dtype.type(0)
    length = stop - start
    for arc in range(start, stop):
        prefetch(sources, start + _AHEAD + _FOUR * (arc - start))
        a, b = a + flows[sources[arc]], b + flows[sources[arc + length]]
        c, d = c + flows[sources[arc + _TWO * length]], d + flows[sources[arc + _THREE * length]]
    return a, b, c, d


@borrowing_kernel
def _long_sum(sources: Ints, flows: Floats, arc: int, stop: int) -> float:
    """Four terms at a time, into double precision."""
    total = 0.0
    while arc + _FOUR <= stop:
        prefetch(sources, arc + _AHEAD)
        pair = flows[sources[arc]] + flows[sources[arc + _ONE]]
        total += pair + (flows[sources[arc + _TWO]] + flows[sources[arc + _THREE]])
        arc += _FOUR
    for last in range(arc, stop):
        total += flows[sources[last]]
    return total


@kernel
def _leading(scores: Floats, exponent: float) -> float:
    """The score with the largest power."""
    # Positive floats are ordered as their bits are, and a search of integers vectorises.
    bits, sign = scores.view(np.int64), 1 if exponent > 0 else -1
    best = bits[0] * sign
    for node in range(len(bits)):
        best = max(best, bits[node] * sign)
    return max(float(np.int64(best * sign).view(np.float64)), SCORE_FLOOR)


@summing_kernel
def take_powers(scores: Floats, exponent: float, as_logs: bool) -> float:
    """Replace scores by their powers, scaled so that the largest is 1. Returns the sum."""
    scale, total = 1 / _leading(scores, exponent), 0.0
    for node in range(len(scores)):
        scores[node] = max(scores[node], SCORE_FLOOR) * scale
    if as_logs or exponent != 1:
        for node in range(len(scores)):
            logarithm = exponent * math.log(scores[node])
            scores[node] = logarithm if as_logs else math.exp(logarithm)
    for node in range(len(scores)):
        total += scores[node]
    return total


@summing_kernel
def gather(values: Floats, nodes: Ints, out: Floats) -> float:
    """``out = values[nodes]``. Returns the sum."""
    total = 0.0
    for row in range(len(nodes)):
        out[row] = values[unsigned(nodes[row])]
        total += out[row]
    return total


@kernel
def scale(values: Floats, factor: float, out: Floats) -> None:
    for node in range(len(values)):
        out[node] = values[node] * factor


@kernel
def spread_of(values: Floats, dead_ends: Bools) -> float:
    """The largest factor between 1 and a value, with 1 added at the dead ends."""
    least = most = np.float64(1).view(np.int64)
    for row in range(len(values)):
        bits = np.float64(values[row] + (len(dead_ends) and dead_ends[row])).view(np.int64)
        least, most = min(least, bits), max(most, bits)
    return float(max(np.int64(most).view(np.float64), 1 / np.int64(least).view(np.float64)))


@kernel
def set_system(
    system: System, bias: Floats, out_weights: Floats, dead_ends: Bools, damping: float, unit: float
) -> None:
    """Complete a system whose jumps are given in scores, each worth ``unit``."""
    gains, jumps, exits = system
    for row in range(len(exits)):
        exits[row] = out_weights[row] + dead_ends[row]  # A dead end's flow goes nowhere.
        gains[row] = damping * (bias[row] if len(bias) else 1.0) / exits[row]
        jumps[row] *= unit / exits[row]


@kernel
def add_correction(flows: Floats, correction: Floats, unit: float, jumps: Floats) -> None:
    """No flow falls below its jump, as none of the solution's does. So scores stay positive."""
    for row in range(len(flows)):
        flows[row] = max(flows[row] + unit * correction[row], jumps[row])


@summing_kernel
def score_norms(before: Floats, after: Floats, exits: Floats) -> tuple[float, float]:
    """In scores: the L1 distance between two vectors of flows, and the L1 norm of the second."""
    moved = total = 0.0
    for row in range(len(after)):
        moved += abs(after[row] - before[row]) * exits[row]
        total += abs(after[row]) * exits[row]
    return moved, total


@kernel
def scale_difference(after: Floats, before: Floats, factor: float, out: Floats) -> None:
    for row in range(len(after)):
        out[row] = (after[row] - before[row]) * factor


@kernel
def place_scores(flows: Floats, exits: Floats, factor: float, nodes: Ints, scores: Floats) -> None:
    for row in range(len(nodes)):
        scores[unsigned(nodes[row])] = flows[row] * exits[row] * factor
