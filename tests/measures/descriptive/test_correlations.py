from itertools import product

import dask
import networkx as nx
import numpy as np
import pytest
from scipy.stats import spearmanr

import mxdask as mx
from tests.reference import descriptive_twins
from tests.reference.dense import Dense
from tests.support.tables import random_table


def assert_equal_the_twin(net, dense):
    correlations = mx.layer_correlations(net)
    for time, a, b in product(dense.times, dense.layers, dense.layers):
        pair = correlations.sel(time=time, layer_a=a, layer_b=b)
        found = {name: values.item() for name, values in pair.items()}
        expected = descriptive_twins.correlations(dense, (time, a), (time, b))
        assert found == pytest.approx(expected, nan_ok=True, abs=1e-12)


def test_equal_the_twin(net_and_dense):
    assert_equal_the_twin(*net_and_dense)


def test_equal_the_twin_on_a_cluster(client, tiny_chunks):
    table = random_table(4)
    assert_equal_the_twin(mx.read(table, directed=["L2"]), Dense(table, ["L2"]))


def test_a_layer_of_equal_degrees_has_no_correlation():
    size = 100_003
    ring = np.column_stack([np.arange(size), np.roll(np.arange(size), 1)]).tolist()
    result = mx.layer_correlations(mx.read({"ring": ring, "star": nx.star_graph(5)}))
    assert "time" not in result.dims
    for name in ("degree_correlation", "degree_rank_correlation", "activity_correlation"):
        np.testing.assert_array_equal(result[name], [[np.nan, np.nan], [np.nan, 1]])


def test_correlations_over_dense_and_sparse_stretches_of_many_nodes():
    rng = np.random.default_rng(0)
    ends = (3000 * rng.random((5, 1500, 2)) ** 5).astype(int)
    net = mx.read({layer: edges.tolist() for layer, edges in enumerate(ends)}, nodes=range(4000))
    degrees = np.array([(matrix > 0).sum(axis=1) for matrix in net.to_scipy().values()])
    with dask.config.set({"mxdask.task-counts": 5000, "mxdask.task-edges": 500}):
        result = mx.layer_correlations(net)
    np.testing.assert_allclose(result.activity_correlation, np.corrcoef(degrees > 0))
    np.testing.assert_allclose(result.degree_correlation, np.corrcoef(degrees))
    np.testing.assert_allclose(result.degree_rank_correlation, spearmanr(degrees, axis=1).statistic)
