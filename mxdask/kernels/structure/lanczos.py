"""The Lanczos iteration on a graph's Laplacian, for many probes at once: one in each column."""

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import kernel
from mxdask.kernels.random import random_bits


@kernel
def fill_probes(nodes: Ints, streams: Ints, probes: Floats) -> None:
    """Unit vectors of random signs. A sign depends on the node and the probe's stream alone."""
    size = 1 / np.sqrt(len(nodes))
    for row in range(len(nodes)):
        for probe in range(len(streams)):
            probes[row, probe] = size if random_bits(streams[probe], nodes[row]) < 0 else -size


@kernel
def advance(
    degrees: Floats, product: Floats, current: Floats, previous: Floats, betas: Floats
) -> Floats:
    """Make ``previous`` the next vector, given the adjacency matrix's product with ``current``.

    Returns the tridiagonal matrix's next diagonal entries and off-diagonal ones; ``betas`` are the
    last of the latter. Sums run down each column in order, so no probe depends on another.
    """
    rows, probes = current.shape
    sums, factors = np.zeros((2, probes)), np.empty(probes, current.dtype)
    alphas, norms = sums[0], sums[1]
    for probe in range(probes):
        factors[probe] = betas[probe]
    for row in range(rows):
        for probe in range(probes):
            value = degrees[row] * current[row, probe] - product[row, probe]
            previous[row, probe] = value = value - factors[probe] * previous[row, probe]
            alphas[probe] += value * current[row, probe]
    for probe in range(probes):
        factors[probe] = alphas[probe]
    for row in range(rows):
        for probe in range(probes):
            previous[row, probe] = value = (
                previous[row, probe] - factors[probe] * current[row, probe]
            )
            norms[probe] += value * value
    for probe in range(probes):
        norms[probe] = np.sqrt(norms[probe])
        factors[probe] = 1 / norms[probe] if norms[probe] > 1e-15 else 0
    for row in range(rows):
        for probe in range(probes):
            previous[row, probe] *= factors[probe]
    return sums
