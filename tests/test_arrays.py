"""Helpers for NumPy arrays."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mxdask.arrays import numbered, top_positions


@given(st.lists(st.sampled_from([-np.inf, 0, 1, 2.5, np.inf, np.nan])), st.integers(0, 12))
def test_the_top_is_the_start_of_a_stable_sort(values, count):
    values = np.array(values, float)
    assert (
        top_positions(values, count).tolist() == np.argsort(-values, stable=True)[:count].tolist()
    )


@given(st.lists(st.integers(-5, 30) | st.just(10**12), min_size=1))
def test_values_are_numbered_as_numpy_does(values):
    found, expected = numbered(np.array(values)), np.unique(values, return_inverse=True)
    assert [each.tolist() for each in found] == [each.tolist() for each in expected]
