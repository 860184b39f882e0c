"""The gamma test's tail, far beyond the range of a float."""

import mpmath
import numpy as np
import pytest

from mxdask.measures.information.significance import gamma_log_tail


@pytest.mark.parametrize("shape", [0.5, 1, 2, 64, 4000])
def test_the_gamma_tail_stays_finite_and_right(shape):
    x = np.array([0, 1, 600, 700, 1200, 7500, 1e5, 1e9])
    exact = [float(mpmath.log(mpmath.gammainc(shape, v, regularized=True))) for v in x]
    assert gamma_log_tail(shape, x) == pytest.approx(exact, rel=1e-10)
