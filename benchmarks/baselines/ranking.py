"""Multiplicative Multiplex PageRank, which all four tools can do, on matrices [target, source]."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.sparse

from mxdask.arrays import Floats

DAMPING, TOL = 0.85, 1e-9
Matrices = list[scipy.sparse.csr_array]
Product = Callable[[Floats], Floats]
Run = Callable[[], list[Floats]]


def _power_iteration(products: list[tuple[Product, Product]], nodes: int) -> list[Floats]:
    """Stops when the change proves the same L1 error as mxdask's default."""
    chain = [np.ones(nodes)]
    for forward, backward in products:
        totals = backward(chain[-1])
        shares = np.divide(1, totals, out=np.zeros(nodes), where=totals > 0)
        gains, scores, change = DAMPING * chain[-1], np.full(nodes, 1 / nodes), 1.0
        while change * DAMPING / (1 - DAMPING) > TOL:
            new = forward(scores * shares)
            new *= gains
            new += (1 - new.sum()) / nodes
            scores -= new
            change, scores = np.abs(scores, out=scores).sum(), new
        chain.append(scores)
    return chain[1:]


def with_scipy(matrices: Matrices) -> Run:
    pool = ThreadPoolExecutor(2)

    def on_two_threads(matrix: scipy.sparse.csr_array) -> Product:
        middle = np.searchsorted(matrix.indptr, matrix.nnz // 2)
        halves = matrix[:middle], matrix[middle:]
        return lambda vector: np.concatenate(list(pool.map(lambda half: half @ vector, halves)))

    products = [(on_two_threads(m), on_two_threads(m.T.tocsr())) for m in matrices]
    return lambda: _power_iteration(products, matrices[0].shape[0])


def with_graphblas(matrices: Matrices) -> Run:
    import graphblas

    def product(matrix: scipy.sparse.csr_array) -> Product:
        held = graphblas.io.from_scipy_sparse(matrix).apply(graphblas.unary.one).new()

        def multiply(vector: Floats) -> Floats:
            dense = graphblas.Vector.ss.import_full(vector.copy(), take_ownership=True)
            out = graphblas.Vector.ss.import_full(np.zeros(len(vector)), take_ownership=True)
            out(graphblas.binary.plus) << held.mxv(dense, graphblas.semiring.plus_second)
            return out.ss.unpack("full")["values"]

        return multiply

    products = [(product(m), product(m.T.tocsr())) for m in matrices]
    return lambda: _power_iteration(products, matrices[0].shape[0])


def _reweighted(matrices: Matrices, first: Floats, directed: bool) -> list[scipy.sparse.coo_array]:
    """The layers as [source, target]. Reweighting is not timed, which favours these two tools."""
    layers = [(matrix.T if directed else scipy.sparse.triu(matrix)).tocoo() for matrix in matrices]
    sources, targets = layers[1].coords
    layers[1].data = first[targets] * (1 if directed else first[sources]) * len(first) ** 2
    return layers


def with_igraph(matrices: Matrices, first: Floats, directed: bool) -> Run:
    import igraph

    layers = _reweighted(matrices, first, directed)
    graphs = [igraph.Graph(len(first), np.column_stack(m.coords), directed) for m in layers]
    weights = None, layers[1].data.tolist()
    pairs = list(zip(graphs, weights, strict=True))
    return lambda: [np.array(graph.pagerank(damping=DAMPING, weights=w)) for graph, w in pairs]


def with_networkit(matrices: Matrices, first: Floats, directed: bool) -> Run:
    import networkit

    graphs = []
    for weighted, layer in enumerate(_reweighted(matrices, first, directed)):
        graphs.append(networkit.Graph(len(first), bool(weighted), directed))
        graphs[-1].addEdges((layer.data, tuple(ends.astype(np.uint64) for ends in layer.coords)))

    def rank(graph: networkit.Graph) -> Floats:
        sinks = networkit.centrality.SinkHandling.DistributeSinks
        solver = networkit.centrality.PageRank(
            graph, DAMPING, TOL * (1 - DAMPING) / DAMPING, False, sinks
        )
        solver.norm = networkit.centrality.Norm.L1_NORM
        scores = np.array(solver.run().scores())
        return scores / scores.sum()  # Undirected, it drops the share of isolated nodes.

    return lambda: [rank(graph) for graph in graphs]
