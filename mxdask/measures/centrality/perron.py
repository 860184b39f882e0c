"""The leading eigenvector of a matrix with no negative entry, from its products alone."""

from collections.abc import Callable

import numpy as np

from mxdask.arrays import Bools, Floats
from mxdask.measures.centrality.convergence import Convergence, fell_short

_BASIS, _MOST_PRODUCTS = 16, 5000
_CURE = 'Where few arcs lie on cycles, it may have no clear answer. Use kind="pagerank".'


def perron_vector(
    product: Callable[[Floats], Floats], start: Floats, tol: float
) -> tuple[Floats, Convergence]:
    """By Arnoldi's method, restarted. The error is ‖Mv − λv‖₁ / ‖λv‖₁.

    SciPy's ARPACK would draw random vectors on small graphs, and so rank two equal components
    unequally. Here every vector comes from ``start``, which keeps whatever symmetry there is.
    """
    reached, products = _reached_from_cycles(product, start)
    vector, error = start * reached, np.inf
    while products < _MOST_PRODUCTS and reached.any():
        vector = vector / np.linalg.norm(vector)
        image, products = product(vector), products + 1
        value = vector @ image
        if not 0 < value < np.inf:
            break
        error = float(np.abs(image - value * vector).sum() / (value * vector.sum()))
        if error <= tol:
            return vector, Convergence(products, error)
        vector, more = _best_in_krylov_space(product, vector, image)
        products += more
    raise fell_short("The eigenvector", Convergence(products, error), tol, _CURE)


def _reached_from_cycles(product: Callable[[Floats], Floats], start: Floats) -> tuple[Bools, int]:
    """The entries that can be above 0. A long path of others would pass for an eigenvector."""
    reached, before, products = start > 0, len(start) + 1, 0
    while reached.sum() < before and products < _MOST_PRODUCTS:
        before, reached, products = reached.sum(), product(start * reached) > 0, products + 1
    return reached, products


def _best_in_krylov_space(
    product: Callable[[Floats], Floats], vector: Floats, image: Floats
) -> tuple[Floats, int]:
    """The Ritz vector of the rightmost value, and how many more products it took."""
    basis, hessenberg = np.empty((_BASIS, len(vector))), np.zeros((_BASIS, _BASIS))
    basis[0], scale = vector, np.linalg.norm(image)
    for size in range(1, _BASIS + 1):
        for _ in range(2):  # Once leaves rounding errors along the basis.
            shares = basis[:size] @ image
            hessenberg[:size, size - 1] += shares
            image = image - shares @ basis[:size]
        rest = np.linalg.norm(image)
        if size == _BASIS or rest <= 1e-13 * scale:
            break
        hessenberg[size, size - 1], basis[size] = rest, image / rest
        image = product(basis[size])
    values, vectors = np.linalg.eig(hessenberg[:size, :size])
    return np.abs(vectors[:, values.real.argmax()].real @ basis[:size]), size - 1
