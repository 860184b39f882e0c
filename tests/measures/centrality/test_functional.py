import pytest

import mxdask as mx
from tests.reference import centrality_twins
from tests.support.rankings import assert_close, matrices, network

BY_SET = {(0,): 0.5, (0, 1): 4, (1, 2): 2, (1,): 1}


@pytest.mark.parametrize(
    ("overlap", "weight_of_set", "weighted"),
    [
        (1, lambda _: 1, False),
        (0, lambda layers: len(layers) == 1, False),
        (2.5, lambda layers: 2.5 ** (len(layers) - 1), True),
        (
            {"L0": 0.5, ("L1", "L0"): 4, "L1+L2": 2, frozenset(["L1"]): 1},
            lambda layers: BY_SET.get(layers, 0),
            False,
        ),
    ],
)
def test_it_equals_its_twin(overlap, weight_of_set, weighted, chunking):
    result = mx.functional_pagerank(network(), overlap=overlap, weighted=weighted)
    for time in (0, 1):
        exact = centrality_twins.functional_pagerank(matrices(time), weight_of_set, weighted)
        assert_close(result.score.sel(time=time), exact, result.error_bound.sel(time=time))


@pytest.mark.parametrize(
    ("overlap", "message"),
    [
        (-1, "at least 0"),
        ({"L0+L9": 1}, "no layer 'L9'"),
        ({"L0": 0}, "above 0"),
        ({"L0+L1": 1, ("L1", "L0"): 2}, "twice"),
        (1e308, "infinity"),
    ],
)
def test_bad_overlaps(overlap, message):
    with pytest.raises(mx.MxdaskError, match=message):
        mx.functional_pagerank(network().aggregate("time"), overlap=overlap)
