"""One result of each main measure, for tests that something changes no answer."""

import numpy as np
import pandas as pd
import xarray as xr

import mxdask as mx


def answers(net):
    static = net.aggregate("time")
    return {
        "states": mx.pair_states(net, steps=2),
        "mi": mx.mutual_information(net),
        "iinf": mx.iinf(net),
        "pagerank": mx.pagerank(static),
        "chain": mx.multiplex_pagerank(static.persist(), ["L1", "L0"]),
        "communities": mx.communities(net),
        "similarity": mx.layer_similarity(static, permutations=20),
        "reducibility": mx.reducibility(static, exact_nodes=24, steps=4),
        "relevance": mx.feature_relevance(
            net, pd.Series(net.nodes.str[-1], net.nodes), permutations=9
        ),
    }


def assert_same_answers(found, expected):
    for name, result in expected.items():
        if "score" in result:
            assert np.abs(found[name].score - result.score).sum("node").max() < 1e-8
        else:
            xr.testing.assert_allclose(found[name], result, rtol=1e-9, atol=0)
