"""The von Neumann entropy −tr ρ ln ρ of an undirected operator, where ρ = (D − A) / tr(D − A)."""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints, joined
from mxdask.kernels.compiler.simd import aligned_zeros
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.structure.lanczos import advance, diagonalise, fill_probes, laplacian_product
from mxdask.network.operator import SparseOperator

_MOST_VALUES = 1 << 25  # In the vectors of the probes that are taken together.
_WIDTHS = 32, 16, 8, 4, 2  # How many those may be. Each is compiled apart.
_RADAU_PROBES = 4  # The gap between the two rules varies little with the probe.
_BELOW_ZERO = 1e-6  # Of the largest eigenvalue: further than rounding takes any other.


class Quadrature(NamedTuple):
    exact_nodes: int
    steps: int
    streams: Ints  # By probe.


class Entropy(NamedTuple):
    by_probe: Floats  # Estimates in nats, all the same if it is exact.
    bound: float  # On the error of the quadrature, which more probes do not lessen.
    edges: int  # Pairs of nodes with any weight.


def entropy_of(operator: SparseOperator, quadrature: Quadrature) -> Entropy:
    """NaN if there is no edge."""
    count, probes = len(operator), len(quadrature.streams)
    if not count:
        return Entropy(np.full(probes, np.nan), 0.0, 0)
    if count > quadrature.exact_nodes:
        return _estimate(operator.with_blocks("sort-rows", _canonical), quadrature)
    adjacency = np.concatenate(operator.map_blocks("fill-rows", _dense, count))
    laplacian = np.diag(adjacency.sum(axis=1)) - adjacency
    entropy = _terms(np.linalg.eigvalsh(laplacian) / laplacian.trace()).sum()
    return Entropy(np.full(probes, entropy), 0.0, int(np.count_nonzero(adjacency)) // 2)


def _terms(shares: Floats) -> Floats:
    """−x ln x, and 0 for what is 0 but for rounding."""
    return np.asarray(-shares * np.log(np.where(shares > 1e-14, shares, 1)))


def _dense(block: CSR, columns: int) -> Floats:
    lengths = np.diff(block.offsets)
    places = np.repeat(np.arange(len(lengths)) * columns, lengths) + block.sources
    sums = np.bincount(places, block.all_weights(), len(lengths) * columns)
    return np.asarray(sums, float).reshape(-1, columns)


def _canonical(block: CSR) -> CSR:
    """With each row's columns in order, and once.

    The Lanczos iteration magnifies rounding, so sums must not depend on how edges were stored.
    """
    from scipy.sparse import csr_array

    weights = block.all_weights()
    rows = csr_array((weights, block.sources.astype(np.int32), block.offsets.astype(np.int32)))
    rows = rows.tocsc().tocsr()  # Two counting sorts are quicker than sorting each row.
    rows.sum_duplicates()
    offsets, sources = rows.indptr.astype(np.uint32), rows.indices.astype(np.uint32)
    return CSR(block.first, offsets, sources, rows.data)


def _row_sums(block: CSR) -> tuple[Floats, int]:
    return np.add.reduceat(block.weights, block.offsets[:-1]), len(block.sources)


def _estimate(operator: SparseOperator, quadrature: Quadrature) -> Entropy:
    """Stochastic Lanczos quadrature. Gauss's rule and Radau's bound the true value either side."""
    sums, arcs = zip(*operator.map_blocks("add-rows", _row_sums), strict=True)
    degrees, count, streams = np.concatenate(sums), len(operator), quadrature.streams
    width, trace = next((w for w in _WIDTHS if w * count <= _MOST_VALUES), 1), degrees.sum()
    batches = np.resize(streams, (math.ceil(len(streams) / width), width))
    found = [_tridiagonal(operator, batch, quadrature.steps) for batch in batches]
    alphas, betas = np.concatenate(found, axis=-1)[..., : len(streams)] / trace
    # Radau's rule takes one more row, whose diagonal entry makes 0 an eigenvalue.
    few, beside = alphas[:, :_RADAU_PROBES], betas[:, :_RADAU_PROBES]
    zero, last = -_BELOW_ZERO * few.max(axis=0, initial=1 / count), 0
    for alpha, beta in zip(few, beside, strict=True):
        last = beta**2 / np.maximum(alpha - zero - last, -zero)
    gauss = count * _rule(alphas, betas[:-1])
    gap = (count * _rule(np.vstack([few, zero + last]), beside) - gauss[:_RADAU_PROBES]).mean()
    # A probe errs most by what it makes of tr ρ, which is known to be 1.
    slope = _terms(degrees / trace).sum() - 1
    by_probe = gauss + gap / 2 - slope * (count * alphas[0] - 1)
    return Entropy(by_probe, abs(float(gap)) / 2, sum(arcs) // 2)


def _tridiagonal(operator: SparseOperator, streams: Ints, steps: int) -> Floats:
    """The entries on the diagonal and those beside it, as [which, step, probe]."""
    shape, lanes = (len(operator), len(streams)), (0,) * len(streams)
    current, previous = (
        aligned_zeros(math.prod(shape), np.float32).reshape(shape) for _ in range(2)
    )
    fill_probes(operator.nodes, streams, current)
    entries, state = np.zeros((steps, 2, len(lanes))), np.ones((2, len(lanes)), np.float32)
    for sums in entries:
        parts = operator.map_blocks("multiply", _product, current)
        product = joined(parts)
        advance(product, current, previous, lanes, state, sums)
        current, previous = previous, current
    return entries.swapaxes(0, 1)


def _product(block: CSR, probes: Floats) -> Floats:
    out = np.empty((len(block.offsets) - 1, probes.shape[1]), probes.dtype)
    laplacian_product(block, (0,) * probes.shape[1], probes, out)
    return out


def _rule(diagonal: Floats, beside: Floats) -> Floats:
    """By probe, the first entry of −T ln T for its tridiagonal matrix T."""
    values, besides, firsts = np.zeros((3, *diagonal.T.shape))
    values[:], besides[:, :-1], firsts[:, 0] = diagonal.T, beside.T, 1
    diagonalise(values, besides, firsts)
    return np.asarray((firsts**2 * _terms(values)).sum(axis=1))
