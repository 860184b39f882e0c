"""Results that are too large to hold are refused, or stay lazy."""

import tracemalloc

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from tests.support.tables import random_table


@pytest.mark.parametrize("measure", [mx.iinf, mx.mutual_information])
def test_a_lazy_result_waits_and_then_agrees(measure, tiny_chunks):
    net = mx.read(random_table(0, times=6))
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed too early")):
        lazy = measure(net, compute=False)
    assert len(lazy.gamma_p_value.chunks[0]) > 1
    xr.testing.assert_identical(lazy.compute(), measure(net))


def test_a_large_result_asks_to_be_lazy():
    net = mx.read(random_table(0, times=6))
    with dask.config.set({"mxdask.result-size": 1000}):
        with pytest.raises(mx.LimitError, match="compute=False"):
            mx.iinf(net)
        assert mx.iinf(net, compute=False).sizes["time"] == 5


@pytest.mark.parametrize("measure", [mx.iinf, mx.mutual_information])
def test_a_result_past_the_limit_is_refused_before_anything_of_its_size_is_made(measure):
    layers = np.arange(20_000)
    net = mx.read(pd.DataFrame({"u": 0, "v": 1, "layer": layers, "time": layers % 2}))
    tracemalloc.start()
    with pytest.raises(mx.LimitError, match="result-size"):
        measure(net)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(layers) ** 2 / 10


@pytest.mark.parametrize("measure", ["degrees", "layer_correlations"])
def test_a_result_past_the_limit_can_be_lazy(measure):
    net, measure = mx.read(random_table(7), directed=["L0"]), getattr(mx, measure)
    whole = measure(net)
    with dask.config.set({"mxdask.result-size": whole.nbytes // 2, "mxdask.task-counts": 40}):
        with pytest.raises(mx.LimitError, match="compute=False"):
            measure(net)
        lazy = measure(net, compute=False)
    assert len(lazy.chunks["time"]) > 1
    xr.testing.assert_allclose(lazy.compute(), whole)
