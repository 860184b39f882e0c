"""Helpers for NumPy arrays."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mxdask.arrays import matches, numbered, top_positions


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


@given(st.lists(st.integers(0, 12)), st.lists(st.integers(-1, 8) | st.just(10**12)))
def test_each_wanted_value_is_matched_in_turn(values, wanted):
    values = sorted(values)
    places, counts = matches(np.array(values, int), np.array(wanted, int))
    assert places.tolist() == [i for one in wanted for i, own in enumerate(values) if own == one]
    assert counts.tolist() == [*map(values.count, wanted)]
