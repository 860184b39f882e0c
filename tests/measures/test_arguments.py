"""Every measure names the argument that it refuses."""

import pandas as pd
import pytest

import mxdask as mx
from tests.support.tables import random_table


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda net: mx.iinf(net.sel(time=0)), "snapshots"),
        (lambda net: mx.iinf(net, lag=0), "lag"),
        (lambda net: mx.iinf(net, condition_on=["l1"]), "Did you mean 'L1'"),
        (lambda net: mx.iinf(net.to_pandas()), "mx.read"),
        (lambda net: mx.pair_states(net, steps=9), "steps"),
        (lambda net: mx.pagerank(net, damping=1), "damping"),
        (lambda net: mx.pagerank(net, damping=[0.5, 0.6]), "each of the 3 layers"),
        (lambda net: mx.pagerank(net, tol=0), "tol"),
        (lambda net: mx.multiplex_pagerank(net, []), "order"),
        (lambda net: mx.multiplex_pagerank(net, ["L0", "L7"]), "L7"),
        (lambda net: mx.multiplex_pagerank(net, kind="sum"), "additive"),
        (lambda net: mx.multiplex_pagerank(net, beta=float("nan")), "beta"),
        (lambda net: mx.layer_similarity(net, permutations=1), "permutations"),
        (lambda net: mx.layer_similarity(net, features=[1]), "DataArray"),
        (lambda net: mx.feature_relevance(net, "age"), "no node attributes"),
        (lambda net: mx.feature_relevance(net, pd.Series({"n0": 1})), "no value for node 'n1'"),
        (lambda net: mx.cluster_layers(mx.layer_similarity(net, permutations=2)), "one time"),
        (lambda net: mx.analyze(net, seed=-1), "seed"),
    ],
)
def test_a_bad_argument_is_named(call, named):
    with pytest.raises(mx.MxdaskError, match=named):
        call(mx.read(random_table(0)))
