"""One multiplicative chain of large, unweighted, loopless layers, by power iteration.

Without the bookkeeping that ``ranking`` needs for many small chains, an iteration is little more
than its product.
"""

from collections.abc import Callable

import numpy as np
import scipy.sparse

from benchmarks.baselines import Run
from benchmarks.baselines.edges import Edges
from benchmarks.baselines.ranking import TOL, Product, product_on_two_threads
from mxdask.arrays import Floats


def _power_iteration(
    products: list[tuple[Product, Product]], nodes: int, damping: float
) -> dict[str, list[Floats]]:
    """Stops when the change proves the same L1 error as mxdask's default."""
    chain = [np.ones(nodes)]
    for forward, backward in products:
        totals = backward(chain[-1])
        shares = np.divide(1, totals, out=np.zeros(nodes), where=totals > 0)
        gains, scores, change = damping * chain[-1], np.full(nodes, 1 / nodes), 1.0
        while change * damping / (1 - damping) > TOL:
            new = forward(scores * shares)
            new *= gains
            new += (1 - new.sum()) / nodes
            scores -= new
            change, scores = np.abs(scores, out=scores).sum(), new
        chain.append(scores)
    return {"score": chain[1:]}


def _on_products(
    edges: Edges, damping: float, product: Callable[[scipy.sparse.csr_array], Product]
) -> Run:
    nodes, products = len(edges.nodes), []
    for ends in edges.by_cell(np.column_stack([edges.target, edges.source]).astype(np.int32)):
        arcs = scipy.sparse.csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(nodes, nodes))
        matrix = arcs if edges.directed else arcs + arcs.T
        products.append((product(matrix), product(matrix.T.tocsr())))
    return lambda: _power_iteration(products, nodes, damping)


def with_scipy(edges: Edges, damping: float) -> Run:
    return _on_products(edges, damping, product_on_two_threads)


def graphblas_product(matrix: scipy.sparse.csr_array) -> Product:
    """For a matrix of ones."""
    import graphblas

    held = graphblas.io.from_scipy_sparse(matrix).apply(graphblas.unary.one).new()

    def multiply(vector: Floats) -> Floats:
        dense = graphblas.Vector.ss.import_full(vector.copy(), take_ownership=True)
        out = graphblas.Vector.ss.import_full(np.zeros(len(vector)), take_ownership=True)
        out(graphblas.binary.plus) << held.mxv(dense, graphblas.semiring.plus_second)
        return out.ss.unpack("full")["values"]

    return multiply


def with_graphblas(edges: Edges, damping: float) -> Run:
    return _on_products(edges, damping, graphblas_product)
