"""Reducibility with SciPy's sparse products, by the same quadrature."""

from itertools import combinations

import numpy as np
import scipy.sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from scipy.special import entr
from threadpoolctl import threadpool_limits

from benchmarks.baselines import Run
from benchmarks.baselines.cores import on_two_threads
from benchmarks.baselines.edges import Edges
from benchmarks.baselines.information import Arrays
from mxdask.arrays import Floats

_EXACT_NODES, _PROBES, _STEPS = 1000, 32, 40


def _entropy(laplacian: scipy.sparse.csr_array, signs: Floats) -> float:
    active = np.flatnonzero(laplacian.diagonal())
    density = laplacian[active][:, active] / laplacian.trace()
    if len(active) <= _EXACT_NODES:
        return entr(np.maximum(np.linalg.eigvalsh(density.toarray()), 0)).sum()
    density, current = density.astype(signs.dtype), signs[active] / len(active) ** 0.5
    previous, beta = np.zeros_like(current), np.zeros(_PROBES, signs.dtype)
    tridiagonal = np.zeros((_PROBES, _STEPS + 1, _STEPS + 1))
    for step in range(_STEPS):
        following = density @ current
        following -= beta * previous
        alpha = np.einsum("ij,ij->j", following, current)
        following -= alpha * current
        beta = np.sqrt(np.einsum("ij,ij->j", following, following))
        following /= beta
        tridiagonal[:, step, step], tridiagonal[:, step + 1, step] = alpha, beta
        previous, current = current, following
    values, vectors = np.linalg.eigh(tridiagonal[:, :-1, :-1])
    estimates = len(active) * (vectors[:, 0] ** 2 * entr(np.maximum(values, 0))).sum(axis=1)
    excess = len(active) * tridiagonal[:, 0, 0] - 1
    return (estimates - (entr(density.diagonal()).sum() - 1) * excess).mean()


def with_scipy(edges: Edges, precision: type = np.float32) -> Run:
    """For one snapshot whose layers all have an edge."""
    simple, shape = edges.simple, (len(edges.nodes),) * 2
    ends = zip(simple.by_cell(simple.source), simple.by_cell(simple.target), strict=True)
    halves = [scipy.sparse.csr_array((np.ones(len(own[0])), own), shape) for own in ends]
    laplacians = [scipy.sparse.diags_array((a + a.T).sum(axis=1)).tocsr() - a - a.T for a in halves]

    def run() -> Arrays:
        signs = np.random.default_rng(0).choice(precision([-1, 1]), (shape[0], _PROBES))

        def entropies(matrices: list[scipy.sparse.csr_array]) -> Floats:
            with threadpool_limits(1):
                return np.array(on_two_threads(lambda each: _entropy(each, signs), matrices))

        count, alone = len(laplacians), entropies(laplacians)
        densities = [each / each.trace() for each in laplacians]
        mixed = entropies([a + b for a, b in combinations(densities, 2)])
        distances = np.sqrt(np.maximum(mixed - [(a + b) / 2 for a, b in combinations(alone, 2)], 0))
        joins, clusters = linkage(distances, "ward")[:, :2].astype(int), list(laplacians)
        for first, second in joins:
            clusters.append(clusters[first] + clusters[second])
        every = np.append(alone, entropies(clusters[count:]))
        totals = alone.sum() + np.append(0, np.cumsum(every[count:] - every[joins].sum(axis=1)))
        quality = 1 - totals[::-1] / np.arange(1, count + 1) / every[-1]
        return {"distance": squareform(distances), "quality": quality}

    return run
