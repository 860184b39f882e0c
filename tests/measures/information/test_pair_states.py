"""Counts of the pairs of nodes by the layers that link them."""

from collections import Counter

import pytest

import mxdask as mx
from tests.reference.dense import Dense
from tests.support.tables import random_table


@pytest.mark.parametrize("directed", [[], ["L1"]])
@pytest.mark.parametrize(("layers", "steps"), [(3, 1), (3, 2), (70, 2)])
def test_pair_states_equal_their_twin(layers, steps, directed, chunking):
    table = random_table(1, layers=layers, rows=300)
    dense = Dense(table, directed)
    order = dense.layers[::-1]
    result = mx.pair_states(mx.read(table, directed=directed), layers=order, steps=steps)
    for time in dense.times[steps - 1 :]:
        cells = [(t, layer) for t in range(time - steps + 1, time + 1) for layer in order]
        twin = Counter("".join(map(str, sample)) for sample in dense.samples(cells))
        found = result.pairs.sel(time=time).to_series()
        assert found[found > 0].to_dict() == twin
        assert result.probability.sel(time=time).sum() == pytest.approx(1)
    assert result.state[0] == "0" * len(order) * steps
