import dask
import mpmath
import networkx as nx
import numpy as np
import pytest

import mxdask as mx
from tests.reference import centrality_twins
from tests.reference.dense import Dense
from tests.support.tables import random_table


def assert_within_bound(cell, exact, tol=1e-9):
    assert cell.error_bound <= tol
    assert np.abs(cell.score.values - exact).sum() <= cell.error_bound + 1e-14


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_pagerank_equals_its_twin(seed, weighted, chunking):
    table = random_table(seed, nodes=30, times=2)
    dense = Dense(table, ["L1"], ["alone"])
    result = mx.pagerank(mx.read(table, directed=["L1"], nodes=["alone"]), weighted=weighted)
    for (time, layer), weights in dense.weights.items():
        exact = centrality_twins.ranks(weights if weighted else 1.0 * (weights > 0))
        assert_within_bound(result.sel(time=time, layer=layer), exact)


@pytest.mark.parametrize(
    ("options", "beta", "gamma"),
    [
        ({"kind": "additive"}, 0, 1),
        ({"kind": "multiplicative"}, 1, 0),
        ({}, 1, 1),
        ({"beta": -0.7, "gamma": 1.6}, -0.7, 1.6),
    ],
)
def test_multiplex_pagerank_equals_its_twin(options, beta, gamma, chunking):
    table = random_table(3, nodes=30, times=2)
    dense, order, dampings = Dense(table, ["L0"]), ["L2", "L0", "L1"], [0.85, 0.5, 0.95]
    result = mx.multiplex_pagerank(
        mx.read(table, directed=["L0"]), order, damping=dampings, **options
    )
    assert result.layer.values.tolist() == order
    for time in dense.times:
        previous = None
        for layer, damping in zip(order, dampings, strict=True):
            cell = result.sel(time=time, layer=layer)
            assert_within_bound(
                cell,
                centrality_twins.ranks(dense.weights[time, layer], previous, beta, gamma, damping),
            )
            previous = cell.score.values


@pytest.mark.parametrize("damping", [0, 0.3, 0.85, 0.999])
@pytest.mark.parametrize("tol", [1e-3, 1e-11])
@pytest.mark.parametrize(
    "graph",
    [
        nx.path_graph(300),
        nx.path_graph(300, nx.DiGraph).reverse(),
        nx.DiGraph([*nx.cycle_graph(200, nx.DiGraph).reverse().edges, (3, 90)]),
        nx.star_graph(200),
        nx.complete_bipartite_graph(2, 200),
    ],
    ids=["path", "backward path", "cycle", "star", "bipartite"],
)
@pytest.mark.parametrize("least", [300, 10**6], ids=["single precision", "double"])
def test_the_bound_holds_on_awkward_shapes(graph, damping, tol, least):
    with dask.config.set(
        {"mxdask.least-task-edges": least, "mxdask.single-precision-nodes": least // 2}
    ):
        result = mx.pagerank(mx.read({"g": graph}), damping=damping, tol=tol).isel(layer=0)
    exact = centrality_twins.ranks(nx.to_numpy_array(graph, sorted(graph)), damping=damping)
    assert result.error_bound <= tol
    assert np.abs(result.score.values - exact).sum() <= result.error_bound + 1e-12


def test_isolated_nodes_take_their_share():
    net = mx.read({"a": [(0, 1), (1, 2)]}, directed=True, nodes=range(2000))
    assert mx.pagerank(net).score.sel(node=2).item() == pytest.approx(0.001285, abs=5e-7)


def test_a_steep_long_chain_stays_exact(chunking):
    table = random_table(4, nodes=12, layers=14, times=0, rows=600)
    dense = Dense(table)
    scores = mx.multiplex_pagerank(mx.read(table), beta=2, gamma=2).score.values
    assert scores.min() < 1e-200
    for layer, before, after in zip(dense.layers[1:], scores, scores[1:], strict=False):
        unbounded = np.array([mpmath.mpf(max(x, 1e-300)) for x in before])
        exact = centrality_twins.ranks(dense.weights[None, layer], unbounded, 2, 2)
        assert np.abs(after - exact).sum() < 1.1e-9


@pytest.mark.parametrize("scale", [1e-310, 1e306])
def test_the_scale_of_the_weights_does_not_matter(scale):
    table = random_table(0, times=0)
    scaled = mx.pagerank(mx.read(table.assign(weight=table.weight * scale)))
    assert scaled.score.values == pytest.approx(mx.pagerank(mx.read(table)).score.values, abs=2e-9)


def test_a_layer_may_come_twice_in_a_chain():
    table = random_table(0, times=0)
    scores = mx.multiplex_pagerank(mx.read(table), ["L0", "L1", "L0"]).score.values
    exact = centrality_twins.ranks(Dense(table).weights[None, "L0"], scores[1], 1, 1)
    assert scores[2] == pytest.approx(exact, abs=1e-9)


def test_a_tolerance_out_of_reach_is_an_error():
    with pytest.raises(mx.ConvergenceError, match="tol"):
        mx.pagerank(mx.read(random_table(0)), tol=1e-18)


def test_rounding_that_circles_in_single_precision_does_not_stall_the_solve():
    ring = [(2, 5), (5, 3), (3, 7), (7, 6), (6, 0), (0, 8), (8, 4), (4, 1), (1, 2), (0, 5)]
    star, loops = [(i, 0) for i in range(1, 9)], list(enumerate([0, 4, 8, 5, 3, 4, 6, 3]))
    net = mx.read({"a": ring, "b": star, "c": loops}, directed=True)
    with dask.config.set(
        {"mxdask.least-task-edges": 2, "mxdask.single-precision-nodes": 1, "num_workers": 1}
    ):
        scores = mx.multiplex_pagerank(net, kind="multiplicative", damping=0.999).score.values
    weights = nx.to_numpy_array(nx.DiGraph(loops), range(9))
    assert np.abs(scores[2] - centrality_twins.ranks(weights, scores[1], 1, 0, 0.999)).sum() < 1e-9


@pytest.mark.parametrize("weighted", [2, "weight", None])
def test_weighted_is_read_by_its_truth(weighted, chunking):
    net = mx.read(random_table(0, times=0))
    found, expected = (mx.pagerank(net, weighted=flag) for flag in (weighted, bool(weighted)))
    assert found.identical(expected)
