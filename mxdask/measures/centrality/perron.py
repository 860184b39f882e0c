"""The leading eigenvector of a matrix with no negative entry, from its products alone."""

from collections.abc import Callable, Iterator

import numpy as np

from mxdask.arrays import Bools, Floats
from mxdask.errors import ConvergenceError
from mxdask.measures.centrality.convergence import Convergence, fell_short

_MOST_PRODUCTS = 5000
# The long paths of a nearly acyclic layer need a large basis, which gets this many values at most.
_LEAST_BASIS, _MOST_BASIS, _ROOM = 16, 96, 1 << 22
_CURE = 'Use kind="pagerank".'


def perron_vector(
    product: Callable[[Floats], Floats], start: Floats, tol: float
) -> tuple[Floats, Convergence]:
    """By Arnoldi's method, restarted. The error is ‖Mv − λv‖₁ / ‖λv‖₁.

    SciPy's ARPACK would draw random vectors on small graphs, and so rank two equal components
    unequally. Here every vector is a polynomial in the matrix times the start, so parts that tie
    for the leading value keep the shares that plain iteration would give them.
    """
    reached, products = _reached_from_cycles(product, start)
    if not reached.any():
        raise ConvergenceError(f"No arc lies on a cycle, so there is no eigenvector. {_CURE}")
    for guess, more in _ritz_vectors(product, start * reached):
        vector = np.abs(guess)
        image, products = product(vector), products + more + 1
        value = vector @ image
        with np.errstate(divide="ignore", invalid="ignore"):
            error = float(np.abs(image - value * vector).sum() / (value * vector.sum()))
        if error <= tol:
            return vector, Convergence(products, error)
        if products >= _MOST_PRODUCTS or not np.isfinite(value):
            break
    cure = f"Where few arcs lie on cycles, it may have no clear answer. {_CURE}"
    raise fell_short("The eigenvector", Convergence(products, error), tol, cure)


def _reached_from_cycles(product: Callable[[Floats], Floats], start: Floats) -> tuple[Bools, int]:
    """The entries that can be above 0. A long path of others would pass for an eigenvector."""
    reached, before, products = start > 0, len(start) + 1, 0
    while reached.sum() < before and products < _MOST_PRODUCTS:
        before, reached, products = reached.sum(), product(start * reached) > 0, products + 1
    return reached, products


def _ritz_vectors(
    product: Callable[[Floats], Floats], start: Floats
) -> Iterator[tuple[Floats, int]]:
    """Ever better unit vectors for the rightmost value, and the products that each took."""
    most = int(np.clip(_ROOM // len(start), _LEAST_BASIS, _MOST_BASIS))
    basis, projected = np.empty((most + 1, len(start))), np.zeros((most + 1, most))
    basis[0], size = start / np.linalg.norm(start), 0
    yield basis[0], 0
    while True:
        before, stop = size, min(size + _LEAST_BASIS, most)
        for size in range(before + 1, stop + 1):
            image = product(basis[size - 1])
            scale = np.linalg.norm(image)
            for _ in range(2):  # Once leaves rounding errors along the basis.
                shares = basis[:size] @ image
                projected[:size, size - 1] += shares
                image = image - shares @ basis[:size]
            rest = np.linalg.norm(image)
            if is_closed := rest <= 1e-13 * scale:
                break
            projected[size, size - 1], basis[size] = rest, image / rest
        values, vectors = np.linalg.eig(projected[:size, :size])
        best = vectors[:, values.real.argmax()].real @ basis[:size]
        best /= np.linalg.norm(best)
        yield best, size - before
        if is_closed or size == most:
            size = 0 if is_closed else _keep_rightmost(basis, projected, values)
        if not size:
            basis[0], projected[:] = best, 0


def _keep_rightmost(basis: Floats, projected: Floats, values: Floats) -> int:
    """Shrink a full basis to about half, as in Stewart's Krylov–Schur. Returns its size, or 0."""
    from scipy.linalg import schur

    most = len(values)
    middle = np.sort(values.real)[most // 3 : 2 * most // 3]
    widest = np.diff(middle).argmax()  # Rounding would move close values across the cut.
    cut = middle[widest : widest + 2].mean()
    try:
        form, turn, size = schur(projected[:most], sort=lambda real, imaginary: real > cut)
    except np.linalg.LinAlgError:
        return 0
    last = projected[most] @ turn[:, :size]
    basis[:size], basis[size], projected[:] = turn[:, :size].T @ basis[:most], basis[most], 0
    projected[:size, :size], projected[size, :size] = form[:size, :size], last
    return int(size) % most
