"""The Lanczos iteration on a graph's Laplacian, for many probes at once: one in each lane.

Sums run down each lane in order, so no probe depends on another.
"""

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_kernel, kernel, unsigned
from mxdask.kernels.compiler.simd import Width, as_vectors, widened
from mxdask.kernels.random import random_bits
from mxdask.kernels.sparse.csr import CSR

_VANISHED = 1e-15  # A vector this short ends its probe's iteration.
_EPSILON = 2.0**-52
_MOST_SWEEPS = 60  # For one eigenvalue, which takes about two.


@kernel
def fill_probes(nodes: Ints, streams: Ints, probes: Floats) -> None:
    """Unit vectors of random signs. A sign depends on the node and the probe's stream alone."""
    size = 1 / np.sqrt(len(nodes))
    for row in range(len(nodes)):
        for probe in range(len(streams)):
            probes[row, probe] = size if random_bits(streams[probe], nodes[row]) < 0 else -size


@borrowing_kernel
def laplacian_product(matrix: CSR, lanes: Width, probes: Floats, out: Floats) -> None:
    """A block's rows of (D − A) · probes. The block has weights."""
    first, offsets, sources, weights = matrix
    values, products = as_vectors(probes, lanes), as_vectors(out, lanes)
    for row in range(len(out)):
        own = values[first + row]
        total = own * 0.0
        for arc in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            total = total + (own - values[sources[arc]]) * weights[arc]
        products[row] = total


@borrowing_kernel
def advance(
    product: Floats, current: Floats, previous: Floats, lanes: Width, state: Floats, sums: Floats
) -> None:
    """Make ``previous`` the next vector, given the Laplacian's product with ``current``.

    ``sums`` starts at 0, and gets the tridiagonal matrix's next entries: on the diagonal, and
    beside it. The latter is the new vector's length. To spare a pass no vector is divided by that,
    and ``state`` keeps the factors: 1 / the current length, and that length / the one before.
    """
    products, own = as_vectors(product, lanes), as_vectors(current, lanes)
    following, factors = as_vectors(previous, lanes), as_vectors(state, lanes)
    totals, inverse, ratio = as_vectors(sums, lanes), factors[0], factors[1]
    alphas, squares = totals[0], totals[1]
    for row in range(len(current)):
        following[row] = value = products[row] * inverse - following[row] * ratio
        alphas = alphas + widened(value * own[row], totals)
    totals[0] = alphas * widened(inverse, totals)
    for lane in range(len(lanes)):
        state[1, lane] = sums[0, lane] * state[0, lane]
    shares = factors[1]
    for row in range(len(current)):
        following[row] = value = following[row] - own[row] * shares
        squares = squares + widened(value * value, totals)
    totals[1] = squares
    for lane in range(len(lanes)):
        sums[1, lane] = length = np.sqrt(sums[1, lane])
        state[1, lane] = length * state[0, lane]
        state[0, lane] = 1 / length if length > _VANISHED else 0


@kernel
def diagonalise(diagonals: Floats, besides: Floats, firsts: Floats) -> None:
    """Turn each row of ``diagonals`` into its tridiagonal matrix's eigenvalues, by implicit QL.

    ``besides`` is as wide, and is spent. ``firsts`` starts as rows (1, 0, …), and ends as the
    eigenvectors' first entries. LAPACK would find all their entries (Golub and Welsch 1969).
    """
    for probe in range(len(diagonals)):
        d, e, z = diagonals[probe], besides[probe], firsts[probe]
        negligible = 0.0
        for entry in d:
            negligible = max(negligible, _EPSILON * abs(entry))
        for low in range(len(d) - 1):
            for _ in range(_MOST_SWEEPS):
                high = low
                while high < len(d) - 1 and abs(e[high]) > negligible:
                    high += 1
                if high == low:
                    break
                half = (d[low + 1] - d[low]) / (2 * e[low])
                shift = d[low] - e[low] / (half + np.copysign(np.sqrt(half * half + 1), half))
                pivot, sine, cosine, moved = d[high] - shift, 1.0, 1.0, 0.0
                for i in range(high - 1, low - 1, -1):  # Rotations chase a bulge up the matrix.
                    bulge, beside = sine * e[i], cosine * e[i]
                    e[i + 1] = radius = np.sqrt(bulge * bulge + pivot * pivot)
                    sine, cosine = (bulge / radius, pivot / radius) if radius else (0.0, 1.0)
                    lower = d[i + 1] - moved
                    turn = (d[i] - lower) * sine + 2 * cosine * beside
                    moved, pivot = sine * turn, cosine * turn - beside
                    d[i + 1] = lower + moved
                    z[i], z[i + 1] = (
                        cosine * z[i] - sine * z[i + 1],
                        sine * z[i] + cosine * z[i + 1],
                    )
                d[low], e[low], e[high] = d[low] - moved, pivot, 0
