"""The null that shifts the source in time."""

import numpy as np
import pytest
import xarray as xr

import mxdask as mx
from tests.reference import information_twins
from tests.reference.dense import Dense
from tests.support.nulls import CROWDED, DIRECTIONS, SCOPES, at, twin_steps
from tests.support.tables import random_table


@pytest.mark.parametrize("measure", [mx.iinf, mx.mutual_information])
@pytest.mark.parametrize("directed", DIRECTIONS)
@pytest.mark.parametrize("scope", SCOPES[:3], ids=str)
def test_shifts_equal_their_twin(measure, directed, scope, chunking):
    dense, net = Dense(CROWDED, directed), mx.read(CROWDED, directed=directed)
    result = measure(net, null="shift", pooled=True, keep_draws=True, **scope)
    for u, v in [("L1", "L2")] + [("L0", "L2")] * ("within" not in scope):
        cell = at(result, u, v)
        shifts = [
            information_twins.pooled(twin_steps(dense, measure, u, v, scope, shift))
            for shift in range(result.steps)
        ]
        bits = np.array([twin["bits"] for twin in shifts])
        assert cell.null_draws.values == pytest.approx(bits[1:], abs=1e-12)
        assert cell.null_p_value == (bits >= bits[0] - 1e-12).mean()
        assert cell.null_expected == pytest.approx(np.mean([t["observed"] for t in shifts[1:]]))


def test_shifts_of_a_few_scattered_pairs_equal_those_of_all():
    net = mx.read(random_table(0, layers=6, times=5, rows=900), directed=["L5"])
    pairs = [(f"L{i}", f"L{(i + 1) % 5}") for i in range(5)]
    some, every = (mx.iinf(net, null="shift", pooled=True, pairs=p) for p in (pairs, None))
    for name in ("null_mean", "null_expected", "null_p_value"):
        xr.testing.assert_allclose(some[name], every[name].where(some.draws > 0))
    assert some.null_mean.count() == 5
