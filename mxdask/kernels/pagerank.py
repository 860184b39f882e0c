"""One Gauss–Seidel sweep of PageRank's linear system, and Anderson's extrapolation of sweeps."""

import math

import numpy as np

from mxdask.arrays import Floats
from mxdask.kernels.arcs import Rows
from mxdask.kernels.jit import kernel, summing_kernel, unsigned

_TILE = 2048  # Nodes whose vectors stay in the first-level cache.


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
def sweep(rows: Rows, gains: Floats, constants: Floats, flows: Floats, out: Floats) -> None:
    """Give each row ``constant + gain · Σ weight · flow``, in the precision of the flows.

    If ``out`` is the rows' own part of ``flows``, later rows see the new values: Gauss–Seidel.
    """
    _, offsets, sources, weights = rows
    for row in range(len(out)):
        if len(weights):
            weighted = 0.0
            for arc in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
                weighted += weights[arc] * flows[sources[arc]]
            out[row] = constants[row] + gains[row] * weighted
        else:
            arriving = flows.dtype.type(0)
            for arc in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
                arriving += flows[sources[arc]]
            out[row] = constants[row] + gains[row] * arriving


@summing_kernel
def score_norms(before: Floats, after: Floats, exits: Floats) -> tuple[float, float]:
    """In scores: the L1 distance between two vectors of flows, and the L1 norm of the second."""
    moved = total = 0.0
    for node in range(len(after)):
        moved += abs(after[node] - before[node]) * exits[node]
        total += abs(after[node]) * exits[node]
    return moved, total


@summing_kernel
def record_change(
    before: Floats, after: Floats, emphasis: Floats, changes: Floats, slot: int
) -> Floats:
    """Store a weighted change in its slot, and return its inner product with each change."""
    products = np.zeros(len(changes))
    for start in range(0, len(after), _TILE):
        new, old, weights = after[start : start + _TILE], before[start:], emphasis[start:]
        change = changes[slot, start:]
        for node in range(len(new)):
            change[node] = (new[node] - old[node]) * weights[node]
        for i in range(len(changes)):
            other, product = changes[i, start:], after.dtype.type(0)
            for node in range(len(new)):
                product += change[node] * other[node]
            products[i] += product
    return products


@kernel
def extrapolate(results: Floats, mix: Floats, newest: Floats, flows: Floats) -> None:
    """Mix the results, with amounts that sum to 1."""
    for start in range(0, len(flows), _TILE):
        part, base = flows[start : start + _TILE], newest[start:]
        for node in range(len(part)):
            part[node] = 0.0
        for i in range(len(mix)):
            result, amount = results[i, start:], mix[i]
            for node in range(len(part)):
                part[node] += amount * (result[node] - base[node])
        for node in range(len(part)):
            part[node] += base[node]


@kernel
def weigh_nodes(flows: Floats, exits: Floats, typical: float, emphasis: Floats) -> None:
    """Factors that turn a change of flow into one of score, over the root of the score."""
    for node in range(len(flows)):
        emphasis[node] = exits[node] / math.sqrt(abs(flows[node] * exits[node]) + typical)


@kernel
def add_correction(flows: Floats, correction: Floats, unit: float, jumps: Floats) -> None:
    """No flow falls below its jump, as none of the solution's does. So scores stay positive."""
    for node in range(len(flows)):
        flows[node] = max(flows[node] + unit * correction[node], jumps[node])
