"""Helpers for NumPy arrays."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mxdask.arrays import top_positions


@given(st.lists(st.sampled_from([-np.inf, 0, 1, 2.5, np.inf, np.nan])), st.integers(0, 12))
def test_the_top_is_the_start_of_a_stable_sort(values, count):
    values = np.array(values, float)
    assert (
        top_positions(values, count).tolist() == np.argsort(-values, stable=True)[:count].tolist()
    )
