"""One Gauss–Seidel sweep of PageRank's linear system, and Anderson's extrapolation of sweeps."""

import math

import numpy as np

from mxdask.arrays import Floats
from mxdask.kernels.arcs import Rows
from mxdask.kernels.jit import kernel, summing_kernel, unsigned


@kernel
def out_weights(rows: Rows, bias: Floats) -> Floats:
    """For each source j, the sum over these rows i of ``bias[i] · weight[i, j]``."""
    totals = np.zeros(len(bias))
    for row in range(len(rows.offsets) - 1):
        factor = bias[rows.first + row]
        for arc in range(unsigned(rows.offsets[row]), unsigned(rows.offsets[row + 1])):
            totals[rows.sources[arc]] += factor * rows.weights[arc] if len(rows.weights) else factor
    return totals


@kernel
def log_weights(rows: Rows, log_bias: Floats) -> Floats:
    """For each arc, the logarithm of its weight times its target's bias."""
    logs = np.empty(len(rows.sources))
    for row in range(len(rows.offsets) - 1):
        for arc in range(rows.offsets[row], rows.offsets[row + 1]):
            weight = rows.weights[arc] if len(rows.weights) else 1.0
            logs[arc] = log_bias[rows.first + row] + math.log(weight)
    return logs


@kernel
def sweep(rows: Rows, gains: Floats, jumps: Floats, shares: Floats, flows: Floats) -> Floats:
    """New scores for these rows: ``jump + gain · Σ weight · flow``.

    A node's flow is its score times its share. Later rows see the new flows of earlier ones.
    """
    flows = flows.copy()
    scores = np.empty(len(gains))
    sources, weights = rows.sources, rows.weights
    one, two = unsigned(1), unsigned(2)
    for row in range(len(scores)):
        arc, stop = unsigned(rows.offsets[row]), unsigned(rows.offsets[row + 1])
        even = odd = 0.0
        if len(weights):
            for each in range(arc, stop):
                even += weights[each] * flows[sources[each]]
        else:
            while arc + one < stop:
                even += flows[sources[arc]]
                odd += flows[sources[arc + one]]
                arc += two
            if arc < stop:
                even += flows[sources[arc]]
        scores[row] = jumps[row] + gains[row] * (even + odd)
        flows[unsigned(rows.first + row)] = scores[row] * shares[row]
    return scores


@summing_kernel
def record_sweep(
    scores: Floats, swept: Floats, step: Floats, change: Floats
) -> tuple[float, float]:
    """Store what a sweep changed. Returns the change's L1 norm and the sum of the new scores."""
    moved = total = 0.0
    for node in range(len(swept)):
        difference = swept[node] - scores[node]
        moved += abs(difference)
        total += swept[node]
        step[node] += difference
        change[node] = difference
        scores[node] = swept[node]
    return moved, total


@summing_kernel
def overlaps(changes: Floats, newest: Floats, emphasis: Floats) -> Floats:
    """The weighted inner product of each recorded change with the newest."""
    products = np.empty(len(changes))
    for i in range(len(changes)):
        change, product = changes[i], 0.0
        for node in range(len(newest)):
            product += np.float64(change[node]) * newest[node] * emphasis[node]
        products[i] = product
    return products


@summing_kernel
def extrapolate(
    scores: Floats,
    steps: Floats,
    amounts: Floats,
    jumps: Floats,
    shares: Floats,
    next_step: Floats,
    flows: Floats,
) -> None:
    """Move the scores back along the recorded steps; write that move and the new flows."""
    move = np.empty(2048)
    for start in range(0, len(scores), len(move)):
        size = min(len(move), len(scores) - start)
        for node in range(size):
            move[node] = 0.0
        for i in range(len(amounts)):
            step = steps[i, start:]
            for node in range(size):
                move[node] -= amounts[i] * step[node]
        for node in range(unsigned(start), unsigned(start + size)):
            # The solution is never below the jumps, and a score must stay positive.
            score = max(scores[node] + move[node - unsigned(start)], jumps[node])
            next_step[node] = score - scores[node]
            scores[node] = score
            flows[node] = score * shares[node]
