"""Pooling over steps, and samples narrowed to active nodes or to one layer's edges."""

import math
from itertools import permutations

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import mxdask as mx
from tests.reference import information_twins
from tests.reference.dense import Dense
from tests.support.nulls import DIRECTIONS, SCOPES, TABLE, at, twin_steps


def assert_equals_twin(cell, twin, shape):
    assert cell[cell.measure].item() == pytest.approx(twin["bits"], abs=1e-12)
    assert (cell.samples, cell.observed) == (twin["samples"], twin["observed"])
    assert cell.expected.item() == pytest.approx(twin["expected"], abs=1e-9)
    assert cell.sign == np.sign(round(twin["observed"] - twin["expected"], 9))
    tail = stats.gamma.sf(twin["bits"] * twin["samples"] * math.log(2), shape)
    assert cell.gamma_p_value.item() == pytest.approx(tail, rel=1e-6)
    if "normalized" in cell and twin["left"] > 1e-9:
        assert cell.normalized.item() == pytest.approx(twin["bits"] / twin["left"], abs=1e-10)


@pytest.mark.parametrize("measure", [mx.iinf, mx.mutual_information])
@pytest.mark.parametrize("directed", DIRECTIONS)
@pytest.mark.parametrize("scope", SCOPES, ids=str)
def test_each_step_and_their_pool_equal_their_twins(measure, directed, scope, chunking):
    dense, net = Dense(TABLE, directed), mx.read(TABLE, directed=directed)
    each, pooled = measure(net, **scope), measure(net, pooled=True, **scope)
    assert "time" not in pooled.coords
    shape = 1 if measure is mx.iinf else 0.5
    for u, v in permutations(dense.layers, 2):
        steps = twin_steps(dense, measure, u, v, scope)
        for step, samples in enumerate(steps):
            assert_equals_twin(
                at(each, u, v).isel(time=step), information_twins.information(samples), shape
            )
        assert_equals_twin(at(pooled, u, v), information_twins.pooled(steps), shape * len(steps))
    if "universe" in scope:
        assert (each.samples < measure(net).samples).any()


@pytest.mark.parametrize("options", [{"pooled": True}, SCOPES[3]], ids=str)
def test_these_options_can_be_lazy(options):
    net = mx.read(TABLE)
    lazy = mx.iinf(net, compute=False, **options)
    assert lazy.iinf.chunks is not None
    xr.testing.assert_identical(lazy.compute(), mx.iinf(net, **options))


def test_a_step_with_no_samples_has_no_information():
    net = mx.read({(0, "a"): [(0, 1)], (0, "b"): [(0, 1)], (1, "b"): [(2, 3)]})
    cell = at(mx.iinf(net, universe="active", null="degree"), "a", "b").squeeze()
    assert (cell.samples, cell.iinf, cell.gamma_p_value, cell.null_p_value) == (0, 0, 1, 1)
