"""Rankings across layers by power iteration, on layers that are ready as CSR."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import scipy.sparse

from benchmarks.baselines import Run
from benchmarks.baselines.cores import on_two_threads
from benchmarks.baselines.ranking import TOL, Product
from mxdask.arrays import Floats

Layers = Sequence[scipy.sparse.csr_array]  # Row = source.
Prepare = Callable[[scipy.sparse.csr_array], Product]


def _shares(totals: Floats) -> Floats:
    return np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)


def versatility(layers: Layers, prepare: Prepare, damping: float = 0.85) -> Run:
    """Active replicas and a coupling of 1, which is applied as a sum over the layers."""
    products = [prepare(layer.T.tocsr()) for layer in layers]
    strengths = np.array([layer.sum(axis=1) for layer in layers])
    active = (strengths + [layer.sum(axis=0) for layer in layers] > 0).astype(float)

    def run() -> dict[str, Floats]:
        shares = damping * _shares(strengths + active * (active.sum(axis=0) - 1))
        jumps = active / active.sum()
        scores, change = jumps.copy(), 1.0
        while change * damping / (1 - damping) > TOL:
            flows = scores * shares
            new = flows.sum(axis=0) - flows
            new *= active
            for row, product, own in zip(new, products, flows, strict=True):
                row += product(own)
            new += np.multiply(jumps, 1 - new.sum(), out=flows)
            scores -= new
            change, scores = np.abs(scores, out=scores).sum(), new
        return {"score": scores.sum(axis=0)}

    return run


def multirank(layers: Layers, prepare: Prepare, damping: float = 0.85) -> Run:
    """With a = s = γ = 1, a layer's influence is its in-strengths times the scores."""
    products = [prepare(layer.T.tocsr()) for layer in layers]
    into, out_of = (np.array([layer.sum(axis=axis) for layer in layers]) for axis in (0, 1))

    def run() -> dict[str, Floats]:
        has_edge = (into + out_of).any(axis=0)
        jumps = has_edge / has_edge.sum()
        scores, change = jumps.copy(), 1.0
        while change * damping / (1 - damping) > TOL:
            influence = into @ scores
            flows = damping * scores * _shares(influence @ out_of)
            new = sum(z * product(flows) for z, product in zip(influence, products, strict=True))
            new += (1 - new.sum()) * jumps
            change, scores = np.abs(new - scores).sum(), new
        return {"score": scores}

    return run


def random_walks(layers: Layers, seeds: Floats, restart: float = 0.7, delta: float = 0.5) -> Run:
    """All sets at once, half on each thread. ``seeds`` is by [node, set]."""
    count, nodes = len(layers), len(seeds)
    across = scipy.sparse.kron(1 - np.eye(count), scipy.sparse.eye_array(nodes))
    within = scipy.sparse.block_diag(
        [layer - scipy.sparse.diags_array(layer.diagonal()) for layer in layers]
    )
    supra = (1 - delta) * within + delta / (count - 1) * across
    steps = (scipy.sparse.diags_array((1 - restart) / supra.sum(axis=1)) @ supra).T.tocsr()

    def walk(own: Floats) -> Floats:
        scores, change = np.tile(own / count, (count, 1)), 1.0
        seeded = np.nonzero(scores)
        jumps = restart * scores[seeded]
        while change * (1 - restart) / restart > TOL:
            new = steps @ scores
            new[seeded] += jumps
            scores -= new
            change, scores = np.abs(scores, out=scores).sum(axis=0).max(), new
        return scores.reshape(count, nodes, -1).sum(axis=0).T

    return lambda: {"score": np.concatenate(on_two_threads(walk, np.array_split(seeds, 2, axis=1)))}


def _pagerank(arcs: scipy.sparse.csr_array, jumps: Floats, damping: float) -> Floats:
    """``arcs`` has a row for each target."""
    shares, scores, change = damping * _shares(arcs.sum(axis=0)), jumps, 1.0
    while change * damping / (1 - damping) > TOL:
        new = arcs @ (scores * shares)
        new += (1 - new.sum()) * jumps
        change, scores = np.abs(new - scores).sum(), new
    return scores


def personalized(layers: Layers, jumps: Floats, damping: float = 0.85) -> Run:
    by_target = [layer.T.tocsr() for layer in layers]
    solve = partial(_pagerank, jumps=jumps, damping=damping)
    return lambda: {"score": np.array(on_two_threads(solve, by_target))}


def functional_pagerank(layers: Layers, overlap: float, damping: float = 0.85) -> Run:
    by_target = [layer.T.tocsr().sign() for layer in layers]

    def run() -> dict[str, Floats]:
        arcs = sum(sorted(by_target, key=lambda layer: layer.nnz))
        arcs.data = overlap ** (arcs.data - 1)
        has_edge = arcs.sum(axis=0) + arcs.sum(axis=1) > 0
        return {"score": _pagerank(arcs, has_edge / has_edge.sum(), damping)}

    return run
