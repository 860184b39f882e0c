"""The multislice graph of some layers and snapshots (Mucha and others 2010)."""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.errors import InputError
from mxdask.kernels.sparse.csr import CSR, NO_WEIGHTS
from mxdask.kernels.structure.leiden.partition import Vertices
from mxdask.network.operator import SparseOperator, Stack

# Weights keep so many bits below their total. Doubles then add them exactly, in any order.
_BITS = 48
_NO_CLIQUE = -1


class Objective(NamedTuple):
    coupling: float
    resolution: float
    weighted: bool


class Graph(NamedTuple):
    edges: SparseOperator
    vertices: Vertices
    total: float  # 2μ: the weight of all edges and couplings, both ways, before any coarsening.


def multislice_graph(stack: Stack, shape: tuple[int, int, int], objective: Objective) -> Graph:
    """The stack's cells are snapshots × layers, and ``shape`` gives those and the nodes."""
    edges, (coupling, resolution, weighted) = stack.operator, objective
    slices = (stack.replicas // shape[2]).astype(np.uint32)
    cliques, sizes = _cliques(stack.replicas, shape, is_coupled=coupling > 0)
    couplings = float(sizes @ (sizes - 1.0))
    strengths = _strengths(edges, weighted)
    with np.errstate(over="ignore"):
        step = _step(float(strengths.sum()) + coupling * couplings)
    coupling = float(_rounded(np.array(coupling), step)) if couplings else 0.0
    if weighted or step > 1:
        edges = edges.with_blocks("round-weights", _rounded_block, step)
        strengths = _strengths(edges, weighted=True)
    by_slice = np.bincount(slices, strengths, shape[0] * shape[1])
    vertices = Vertices(
        CSR(0, np.arange(len(slices) + 1, dtype=np.uint32), slices, strengths),
        cliques,
        sizes,
        np.append(0, np.cumsum(sizes, dtype=np.int64)).astype(np.uint32),
        resolution / np.where(by_slice > 0, by_slice, 1),
        coupling,
    )
    return Graph(edges, vertices, float(by_slice.sum()) + coupling * couplings)


def _strengths(edges: SparseOperator, weighted: bool) -> Floats:
    return edges.in_strengths if weighted else np.diff(edges.order.offsets).astype(np.float64)


def _step(total: float) -> float:
    """The power of two that all weights are made multiples of."""
    if not 1e-250 < total < 1e250:
        raise InputError(
            f"The weights and couplings add up to {total:g}, too near the limits of floating point "
            "for modularity. Rescale the weights or the coupling, or leave out weighted=True."
        )
    # A total of about 1, as of shares, must give one step whichever way its sum was rounded.
    return math.ldexp(1, math.frexp(1.01 * total)[1] - _BITS)


def _rounded(weights: Floats, step: float) -> Floats:
    return np.asarray(np.maximum(np.rint(weights / step), 1) * step)


def _rounded_block(block: CSR, step: float) -> CSR:
    if not len(block.weights) and step <= 1:
        return block
    weights = block.all_weights()
    return block._replace(weights=_rounded(weights, step))


def _cliques(replicas: Ints, shape: tuple[int, int, int], is_coupled: bool) -> tuple[CSR, Ints]:
    """Each replica's cliques, and their sizes.

    A node's replicas in one snapshot are a clique, and so are its two in one layer of consecutive
    snapshots.
    """
    snapshots, layers, nodes = shape
    count = len(replicas)
    sizes: Ints = np.empty(0, np.uint32)
    if not is_coupled or snapshots * layers == 1:
        return CSR(0, np.zeros(count + 1, np.uint32), sizes, NO_WEIGHTS), sizes
    table = np.full((count, 3), _NO_CLIQUE)  # Across layers; with the next snapshot; the last.
    if layers > 1:
        owners = replicas // (layers * nodes) * nodes + replicas % nodes
        _, owner_of, counts = np.unique(owners, return_inverse=True, return_counts=True)
        table[:, 0] = np.where(counts > 1, np.cumsum(counts > 1) - 1, _NO_CLIQUE)[owner_of]
        sizes = counts[counts > 1]
    if snapshots > 1:
        order = np.argsort(replicas)
        ordered = replicas[order]
        nexts = np.minimum(np.searchsorted(ordered, ordered + layers * nodes), count - 1)
        lasting = np.flatnonzero(ordered[nexts] == ordered + layers * nodes)
        numbers = len(sizes) + np.arange(len(lasting))
        table[order[lasting], 1] = table[order[nexts[lasting]], 2] = numbers
        sizes = np.append(sizes, np.full(len(lasting), 2))
    is_member = table != _NO_CLIQUE
    offsets = np.append(0, np.cumsum(is_member.ravel())[2::3]).astype(np.uint32)
    cliques = table[is_member].astype(np.uint32)
    return CSR(0, offsets, cliques, np.ones(len(cliques))), sizes.astype(np.uint32)
