"""A network with very many layers and snapshots is refused before any array of its cells."""

import inspect
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from mxdask.measures.registry import MEASURES


def sparse(layers, snapshots):
    rows = np.arange(max(layers, snapshots))
    columns = {"source": rows % 7, "target": 7 + rows % 5, "layer": rows % layers}
    return mx.read(pd.DataFrame({**columns, "time": rows % snapshots}))


# The first has more cells than any array may, and the second only too large a result.
@pytest.fixture(scope="module", params=[(49_000, 190_000), (3_000, 30_000)])
def net(request):
    return sparse(*request.param)


@pytest.mark.parametrize("name", sorted(MEASURES.keys() - {"pair_states"}))
def test_a_measure_checks_its_size_first(net, name):
    function = MEASURES[name].function
    given = {"feature": dict.fromkeys(range(12), 0), "seeds": [0]}
    options = {key: given[key] for key in given.keys() & inspect.signature(function).parameters}
    tracemalloc.start()
    try:
        with pytest.raises(mx.LimitError):
            function(net, **options)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_other_calls_meet_the_limit_on_cells():
    with pytest.raises(mx.LimitError, match="20,000 layers in each of 19,999 snapshots"):
        mx.explain_influence(sparse(20_000, 20_000), 0, 1)
