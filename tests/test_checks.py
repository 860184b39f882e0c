"""Checks of arguments."""

import pytest

import mxdask as mx
from mxdask.checks import finite_number


def test_each_bound_includes_or_leaves_out_its_end():
    assert finite_number("share", 1, least=1, most=1) == 1
    with pytest.raises(mx.OptionError, match="share must be above 0 and at most 1, not 0"):
        finite_number("share", 0, above=0, most=1)
    with pytest.raises(mx.OptionError, match="share must be at least 0 and below 1, not 1"):
        finite_number("share", 1, least=0, below=1)
