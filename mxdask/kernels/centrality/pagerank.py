"""The passes of PageRank's solver: over a layer's weights, and over its nodes."""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.compiler.jit import kernel, summing_kernel, unsigned
from mxdask.kernels.sparse.csr import CSR

SCORE_FLOOR = 1e-300


class System(NamedTuple):
    """By row, the equations flow = jump + gain · Σ weight · flow. A score is flow · exit."""

    gains: Floats
    jumps: Floats
    exits: Floats


@kernel
def log_weight(matrix: CSR, log_bias: Floats, row: int, arc: int) -> float:
    return float(
        log_bias[matrix.first + row] + math.log(matrix.weights[arc] if len(matrix.weights) else 1)
    )


@kernel
def largest_logs(matrix: CSR, log_bias: Floats) -> Floats:
    """For each source, the logarithm of its largest biased weight."""
    largest = np.full(len(log_bias), -np.inf)
    for row in range(len(matrix.offsets) - 1):
        for arc in range(matrix.offsets[row], matrix.offsets[row + 1]):
            source = matrix.sources[arc]
            largest[source] = max(largest[source], log_weight(matrix, log_bias, row, arc))
    return largest


@kernel
def rescaled(matrix: CSR, log_bias: Floats, largest: Floats) -> CSR:
    """The matrix with the bias in its weights, scaled so that each source's largest is 1."""
    weights = np.empty(len(matrix.sources))
    for row in range(len(matrix.offsets) - 1):
        for arc in range(matrix.offsets[row], matrix.offsets[row + 1]):
            weights[arc] = math.exp(
                log_weight(matrix, log_bias, row, arc) - largest[matrix.sources[arc]]
            )
    return CSR(matrix.first, matrix.offsets, matrix.sources, weights)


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
