"""Which selections of snapshots have steps that can be compared."""

import pytest
import xarray as xr

import mxdask as mx
from tests.support.sweeps import edges

TABLE = edges(range(2000, 2008))
CALLS = [
    mx.iinf,
    mx.decompose_influence,
    mx.influence_groups,
    lambda net: mx.pair_states(net, steps=2),
    lambda net: mx.explain_influence(net, "talk", "work"),
]


@pytest.mark.parametrize("call", CALLS)
def test_periods_with_unequal_gaps_are_refused(call):
    with pytest.raises(mx.InputError, match="jump from 2001 to 2006"):
        call(mx.read(TABLE, period=1).sel(time=[2000, 2001, 2006, 2007]))


@pytest.mark.parametrize(
    ("period", "times"), [(1, [2000, 2007]), (1, [2001, 2004, 2007]), (None, [2000, 2001, 2006])]
)
def test_other_selections_are_as_if_only_those_times_were_read(period, times):
    selected = mx.iinf(mx.read(TABLE, period=period).sel(time=times))
    xr.testing.assert_allclose(selected, mx.iinf(mx.read(TABLE[TABLE.time.isin(times)])))
