"""The features against their definitions, and the sample against the chances that it claims."""

from itertools import product
from operator import methodcaller

import numpy as np
import pytest

from mxdask.execution.scheduler import compute
from mxdask.execution.tasks import constant, task
from mxdask.kernels.forecast.sampling import draw_from_nodes
from mxdask.kernels.forecast.ties import ends_of, layer_of, tie_between
from mxdask.measures.forecast.features import COLUMN, FEATURES, features_of
from mxdask.measures.forecast.outcomes import codes_of
from mxdask.measures.forecast.past import Memory, Past
from mxdask.measures.forecast.training import drawn_from_pairs
from tests.reference.forecast_twins import Features
from tests.support.forecasts import read, series

MEMORY, NOW = Memory((1, 1.7, 3, 6), partners=3), 6
TABLE = series(1, nodes=11, rows=9).query("time != 2")
TABLE.loc[-1] = TABLE.iloc[-1].to_dict() | {"source": "newcomer"}


def described(alone):
    net = read(TABLE, period=1)
    past = Past(net.layout, NOW, MEMORY)
    past = past.own_layers_only() if alone else past
    nodes, directed = range(len(net.nodes)), net.layout.directed
    possible = product(nodes, nodes, range(3))
    ties = np.unique([tie_between(u, v, k, directed[k]) for u, v, k in possible if u != v])
    features = task("features", methodcaller("table"), features_of(past, constant("ties", ties)))
    return net, past, ties, compute([features])[0]


@pytest.mark.parametrize("alone", [False, True], ids=["all layers", "own layer"])
def test_features_match_their_definitions(chunking, alone):
    net, _, ties, found = described(alone)
    weights = np.array([[net.to_scipy(k, t).toarray() for k in net.layers] for t in range(NOW)])
    twin = Features(weights, net.directed.tolist(), *MEMORY, across_layers=not alone)
    expected = [twin.of(*tie) for tie in zip(layer_of(ties), *ends_of(ties), strict=True)]
    assert set(expected[0]) == set(FEATURES)
    for name, column in COLUMN.items():
        values = [row[name] for row in expected]
        np.testing.assert_allclose(found[:, column], values, rtol=2e-3, atol=1e-8, err_msg=name)
        assert alone or np.ptp(values) > 0, name


@pytest.mark.parametrize("alone", [False, True], ids=["all layers", "own layer"])
def test_ties_are_drawn_as_often_as_training_assumes(alone):
    net, past, ties, features = described(alone)
    past, codes, rate, runs = past.persisted(), codes_of(net.layout), 2.0, 1500
    [(_, table)], rates = past.tables, np.full(3, rate)
    layers = task("codes", getattr, codes, "layers")
    drawing = table, past.overall, net.layout.directed, rate
    draws = {
        "pair_guess": [drawn_from_pairs(past, rates, seed, codes) for seed in range(runs)],
        "stranger_guess": [task("draw", draw_from_nodes, *drawing, s, layers) for s in range(runs)],
    }
    # A node is never drawn on a side where it has had no tie.
    sides = [
        features[:, [COLUMN[f"{group}_{end}_rate_3"] for group in ("layer", "overall")]].any(axis=1)
        for end in ("source", "target")
    ]
    for name, tasks in draws.items():
        counts = np.sum([np.isin(ties, drawn) for drawn in compute(tasks)], axis=0)
        chances = 1 - np.exp(-rate * features[:, COLUMN[name]])
        assert not counts[chances == 0].any()
        own = (chances > 0) & sides[0] & sides[1]
        errors = (counts - runs * chances)[own] / np.sqrt(runs * chances * (1 - chances))[own]
        assert own.sum() > 50
        assert abs(errors.mean()) < 0.3
        assert errors.std() < 1.2
