"""The options of a null, and its limits."""

from dataclasses import replace
from itertools import product

import dask
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from tests.support.nulls import CROWDED, TABLE


def test_strata_may_be_a_node_attribute_or_labelled_as_text():
    net = mx.read(
        CROWDED.assign(**{c: CROWDED[c].str[1:].astype(int) for c in ("source", "target")})
    )
    groups = pd.Series(net.nodes % 2, net.nodes)
    described = mx.Multiplex(replace(net.layout, attributes=groups.to_frame("side")))
    expected = mx.iinf(net, null="degree", strata=groups)
    for strata in ("side", groups.rename(str)[::-1], groups.rename_axis("node").to_xarray()):
        xr.testing.assert_identical(mx.iinf(described, null="degree", strata=strata), expected)
    assert not expected.null_mean.equals(mx.iinf(net, null="degree").null_mean)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"null": "degre"}, "one of"),
        ({"permutations": 99}, "Give null too"),
        ({"null": "shift"}, "pooled=True"),
        ({"null": "shift", "pooled": True, "permutations": 9}, "Leave out permutations"),
        ({"null": "shift", "pooled": True, "lag": 3}, "at least 20 steps"),
        ({"null": "degree", "compute": False}, "lazy"),
        ({"null": "degree", "permutations": 0}, "at least 1"),
        ({"null": "degree", "permutations": 10**7}, "at most"),
        ({"null": "degree", "seed": -1}, "seed"),
        ({"null": "degree", "pairs": ("L0", "L1")}, "list such as"),
        ({"null": "degree", "pairs": [("L0", "L0")]}, "no test"),
        ({"null": "degree", "pairs": [("L0", "L9")]}, "no layer 'L9'"),
        ({"null": "degree", "pairs": []}, "empty"),
        ({"null": "degree", "strata": {"n0": 1}}, "no value for node"),
        ({"null": "degree", "strata": "side"}, "node attribute"),
        ({"null": "degree", "strata": [1, 2]}, "Series or dict"),
        ({"universe": "some"}, "one of"),
        ({"within": ["L0", "L1"]}, "one layer"),
    ],
)
def test_bad_options_name_their_cure(options, message):
    with pytest.raises(mx.MxdaskError, match=message):
        mx.iinf(mx.read(TABLE), **options)


def test_a_layer_past_the_limit_is_refused_before_any_counting():
    net = mx.read(CROWDED)
    limit = {"mxdask.ensemble-edges": int(net.sel(layer="L1").layout.snapshot_edges.max())}
    with dask.config.set(limit):
        assert mx.iinf(net, null="degree", pairs=[("L1", "L2")]).null_p_value.count() == 3
        with dask.config.set(scheduler=lambda *_, **__: pytest.fail("counted")):
            for null, measure in product(["degree", "relabel"], [mx.iinf, mx.mutual_information]):
                with pytest.raises(mx.LimitError, match=r"'L0'.*ensemble-edges"):
                    measure(net, null=null)


def test_rewiring_has_a_lower_limit_than_relabelling():
    net = mx.read(CROWDED)
    with dask.config.set({"mxdask.rewiring-edges": 5}):
        assert mx.iinf(net, null="relabel", permutations=5).null_p_value.count() == 18
        with pytest.raises(mx.LimitError, match="rewiring-edges"):
            mx.iinf(net, null="degree")
