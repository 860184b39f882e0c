import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from tests.support.rankings import DENSE, matrices, network


@pytest.mark.parametrize("weighted", [False, True])
def test_it_equals_its_definition(weighted, chunking):
    result = mx.participation(network(), weighted=weighted)
    for time in (0, 1):
        layers = zip(DENSE.layers, matrices(time, weighted), strict=True)
        degrees = np.array([m.sum(0) + m.sum(1) * (name in DENSE.directed) for name, m in layers])
        with np.errstate(invalid="ignore"):
            exact = 4 / 3 * (1 - ((degrees / degrees.sum(axis=0)) ** 2).sum(axis=0))
        np.testing.assert_allclose(result.participation.sel(time=time), exact, atol=1e-12)
    assert result.participation.sel(node="alone").isnull().all()


def test_one_layer_is_refused():
    with pytest.raises(mx.InputError, match="two layers"):
        mx.participation(network().sel(layer="L0"))


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_the_weights_changes_nothing(unit):
    rows = [("a", "b", "x", 3 * unit), ("a", "c", "y", unit)]
    net = mx.read(pd.DataFrame(rows, columns=["source", "target", "layer", "weight"]))
    found = mx.participation(net, weighted=True).participation
    assert found.values == pytest.approx([2 * (1 - 10 / 16), 0, 0])
