"""The gamma test's tail, far beyond the range of a float."""

import mpmath
import numpy as np
import pytest
from scipy.stats import false_discovery_control

from mxdask.measures.information.significance import benjamini_hochberg, gamma_log_tail


@pytest.mark.parametrize("shape", [0.5, 1, 2, 64, 4000])
def test_the_gamma_tail_stays_finite_and_right(shape):
    x = np.array([0, 1, 600, 700, 1200, 7500, 1e5, 1e9])
    exact = [float(mpmath.log(mpmath.gammainc(shape, v, regularized=True))) for v in x]
    assert gamma_log_tail(shape, x) == pytest.approx(exact, rel=1e-10)


@pytest.mark.parametrize("ones", [0, 0.5, 0.97, 1])
def test_q_values_are_scipy_s_however_many_p_values_are_1(ones):
    rng = np.random.default_rng(0)
    p_values, tested = rng.random((3, 9, 8)) ** 4, rng.random((9, 8)) < 0.8
    p_values[rng.random(p_values.shape) < ones] = 1
    q_values = benjamini_hochberg(p_values, tested)
    assert q_values[:, tested] == pytest.approx(
        false_discovery_control(p_values[:, tested], axis=1)
    )
    assert np.isnan(q_values[:, ~tested]).all()
