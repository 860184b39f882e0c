"""The eigenvalues and weights of a quadrature rule."""

import numpy as np
import pytest
from scipy.linalg import expm

from mxdask.kernels.structure.lanczos import diagonalise


@pytest.mark.parametrize("size", [2, 7, 40])
def test_tridiagonal_matrices_agree_with_lapack(size):
    diagonals, besides = np.random.default_rng(size).random((2, 30, size))
    besides[:10, size // 2 - 1] = 0  # As when an iteration ends early.
    diagonals[:5, size // 2 :] = besides[:5, size // 2 :] = 0
    diagonals[10:15], besides[15:20] = 1, besides[15:20] ** 30
    matrices = [
        np.diag(d) + np.diag(e[:-1], 1) + np.diag(e[:-1], -1)
        for d, e in zip(diagonals, besides, strict=True)
    ]
    firsts = np.tile(np.eye(size)[0], (30, 1))
    diagonalise(diagonals, besides, firsts)
    np.testing.assert_allclose(np.sort(diagonals), np.linalg.eigvalsh(matrices), atol=1e-13)
    expected = [expm(matrix)[0, 0] for matrix in matrices]
    np.testing.assert_allclose((firsts**2 * np.exp(diagonals)).sum(axis=1), expected, rtol=1e-12)
