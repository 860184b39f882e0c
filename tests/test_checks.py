"""The helpers that every package shares."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mxdask as mx
from mxdask.arrays import top_positions
from mxdask.checks import finite_number


@given(st.lists(st.sampled_from([-np.inf, 0, 1, 2.5, np.inf, np.nan])), st.integers(0, 12))
def test_the_top_is_the_start_of_a_stable_sort(values, count):
    values = np.array(values, float)
    assert (
        top_positions(values, count).tolist() == np.argsort(-values, stable=True)[:count].tolist()
    )


def test_each_bound_includes_or_leaves_out_its_end():
    assert finite_number("share", 1, least=1, most=1) == 1
    with pytest.raises(mx.OptionError, match="share must be above 0 and at most 1, not 0"):
        finite_number("share", 0, above=0, most=1)
    with pytest.raises(mx.OptionError, match="share must be at least 0 and below 1, not 1"):
        finite_number("share", 1, least=0, below=1)
