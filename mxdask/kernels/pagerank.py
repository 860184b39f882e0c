"""One Gauss–Seidel sweep of PageRank's linear system, and Anderson's extrapolation of sweeps."""

import math

import numpy as np

from mxdask.arrays import Floats
from mxdask.kernels.arcs import Rows
from mxdask.kernels.jit import kernel, summing_kernel, unsigned


@kernel
def add_out_weights(rows: Rows, bias: Floats, totals: Floats) -> None:
    """To each source j, add the sum over these rows i of ``bias[i] · weight[i, j]``."""
    first, offsets, sources, weights = rows
    for row in range(len(offsets) - 1):
        factor = bias[first + row]
        for arc in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            totals[sources[arc]] += factor * weights[arc] if len(weights) else factor


@kernel
def log_weights(rows: Rows, log_bias: Floats) -> Floats:
    """For each arc, the logarithm of its weight times its target's bias."""
    logs = np.empty(len(rows.sources))
    for row in range(len(rows.offsets) - 1):
        for arc in range(rows.offsets[row], rows.offsets[row + 1]):
            weight = rows.weights[arc] if len(rows.weights) else 1.0
            logs[arc] = log_bias[rows.first + row] + math.log(weight)
    return logs


@summing_kernel
def sweep(rows: Rows, gains: Floats, jumps: Floats, flows: Floats) -> None:
    """Set each row's flow to ``jump + gain · Σ weight · flow``. Later rows see the new flows."""
    first, offsets, sources, weights = rows
    own = flows[first:]
    for row in range(len(gains)):
        arriving = 0.0
        if len(weights):
            for arc in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
                arriving += weights[arc] * flows[sources[arc]]
        else:
            for arc in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
                arriving += flows[sources[arc]]
        own[row] = jumps[row] + gains[row] * arriving


@summing_kernel
def measure_round(
    start: Floats, middle: Floats, end: Floats, exits: Floats, emphasis: Floats, change: Floats
) -> tuple[float, float]:
    """Store what two sweeps changed. Returns the second one's L1 move, and the sum of the scores."""
    moved = total = 0.0
    for node in range(len(end)):
        moved += abs(end[node] - middle[node]) * exits[node]
        total += end[node] * exits[node]
        change[node] = (end[node] - start[node]) * exits[node] * emphasis[node]
    return moved, total


@summing_kernel
def overlaps(changes: Floats, newest: Floats) -> Floats:
    products = np.empty(len(changes))
    for i in range(len(changes)):
        change, product = changes[i], 0.0
        for node in range(len(newest)):
            product += np.float64(change[node]) * newest[node]
        products[i] = product
    return products


@kernel
def extrapolate(results: Floats, mix: Floats, newest: Floats, jumps: Floats, flows: Floats) -> None:
    """Mix the results, with amounts that sum to 1. No flow falls below its jump, as none can."""
    for start in range(0, len(flows), 2048):
        part, base, least = flows[start : start + 2048], newest[start:], jumps[start:]
        for node in range(len(part)):
            part[node] = 0.0
        for i in range(len(mix)):
            result = results[i, start:]
            for node in range(len(part)):
                part[node] += mix[i] * (result[node] - base[node])
        for node in range(len(part)):
            part[node] = max(base[node] + part[node], least[node])
