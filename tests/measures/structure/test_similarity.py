from itertools import permutations, product

import dask
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from tests.reference import structure_twins
from tests.reference.dense import Dense
from tests.support.tables import random_table


def random_features(net, values, seed=0):
    labels = np.random.default_rng(seed).integers(values, size=(len(net.layers), len(net.nodes)))
    return xr.DataArray(labels, {"layer": net.layers.tolist(), "node": net.nodes.tolist()})


@pytest.mark.parametrize("degree_classes", ["exact", "log2", "none"])
def test_entropy_equals_its_twin(degree_classes, chunking):
    table = random_table(2, nodes=40, times=2, rows=500)
    dense, net = Dense(table, nodes=["x"]), mx.read(table, directed=["L1"], nodes=["x"])
    features = random_features(net, 3)
    shuffled = features.isel(node=slice(None, None, -1)).T
    result = mx.layer_similarity(
        net, features=shuffled, permutations=5, degree_classes=degree_classes
    )
    for time, a, b in product(dense.times, dense.layers, dense.layers):
        twin = structure_twins.block_entropy(
            dense.weights[time, a], features.sel(layer=b).values, degree_classes
        )
        assert result.entropy.sel(time=time, layer_a=a, layer_b=b).item() == pytest.approx(
            twin, rel=1e-12
        )


@pytest.mark.parametrize("degree_classes", ["exact", "none"])
def test_entropy_with_very_many_feature_values(degree_classes):
    graph = nx.ring_of_cliques(800, 4)
    feature = pd.Series({node: (node + 1) // 4 for node in sorted(graph)})
    result = mx.feature_relevance(
        mx.read({"g": graph}), feature, permutations=3, degree_classes=degree_classes
    )
    twin = structure_twins.block_entropy(
        nx.to_numpy_array(graph, sorted(graph)), feature, degree_classes
    )
    assert result.entropy.item() == pytest.approx(twin, rel=1e-12)


def test_the_ensemble_matches_all_permutations():
    edges = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    feature, weights = list("aabbbcc"), nx.to_numpy_array(nx.Graph([*edges, (6, 6)]), range(7))
    exact = [structure_twins.block_entropy(weights, order) for order in set(permutations(feature))]
    net, draws = mx.read({"g": edges}, nodes=[6]), 40_000
    result = mx.feature_relevance(net, pd.Series(feature), permutations=draws)
    assert result.null_mean.item() == pytest.approx(
        np.mean(exact), abs=4 * np.std(exact) / draws**0.5
    )
    assert result.null_std.item() == pytest.approx(np.std(exact), rel=0.02)


def test_similarity_follows_the_papers_equations(planted):
    result = mx.layer_similarity(planted)
    theta = result.theta.values
    assert theta == pytest.approx(((result.null_mean - result.entropy) / result.null_std).values)
    for a, b in product(range(4), repeat=2):
        similarity = (theta[a, b] / theta[a, a] + theta[b, a] / theta[b, b]) / 2
        assert result.similarity[a, b].item() == pytest.approx(similarity)
        assert result.distance[a, b].item() == pytest.approx(abs(1 - abs(similarity)))
        assert result.reliable[a, b] == (min(theta[a, a], theta[b, b]) >= 2)


def test_the_stated_error_is_the_spread_between_seeds(planted):
    features = mx.communities(planted).community
    runs = [mx.layer_similarity(planted, features=features, seed=seed) for seed in range(60)]
    runs = xr.concat(runs, "seed").sel(layer_a="a", layer_b=["b", "c"])
    for name in ("theta", "similarity"):
        stated = runs[f"{name}_error"].mean("seed").values
        assert stated == pytest.approx(runs[name].std("seed").values, rel=0.3)


def test_selecting_layers_leaves_their_draws_alone(planted):
    some = mx.layer_similarity(planted.sel(layer=["d", "b"]))
    xr.testing.assert_allclose(
        some, mx.layer_similarity(planted).sel(layer_a=["d", "b"], layer_b=["d", "b"])
    )


@pytest.mark.parametrize("limit", ["mxdask.infomap-edges", "mxdask.infomap-nodes"])
def test_a_layer_too_large_for_infomap_names_the_way_round(planted, limit):
    with (
        dask.config.set({limit: 50}),
        pytest.raises(mx.LimitError, match="features="),
    ):
        mx.layer_similarity(planted)


def test_a_large_star_has_one_graph_whatever_the_feature():
    leaves = np.arange(1, 100_000)
    net = mx.read(pd.DataFrame({"source": 0, "target": leaves}))
    result = mx.feature_relevance(net, pd.Series(np.arange(len(leaves) + 1) % 17), permutations=9)
    assert (result.entropy.item(), result.null_std.item()) == (0, 0)
    assert result.theta.isnull().all()
