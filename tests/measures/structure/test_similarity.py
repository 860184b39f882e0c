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
@pytest.mark.parametrize("method", ["default", "paper"])
def test_entropy_equals_its_twin(degree_classes, method, chunking):
    table = random_table(2, nodes=40, times=2, rows=500)
    dense, net = Dense(table, nodes=["x"]), mx.read(table, directed=["L1"], nodes=["x"])
    features = random_features(net, 3)
    shuffled = features.isel(node=slice(None, None, -1)).T
    result = mx.layer_similarity(
        net, method=method, features=shuffled, permutations=5, degree_classes=degree_classes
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


def test_the_papers_ensemble_matches_all_permutations():
    edges = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    feature, weights = list("aabbbcc"), nx.to_numpy_array(nx.Graph([*edges, (6, 6)]), range(7))
    exact = [structure_twins.block_entropy(weights, order) for order in set(permutations(feature))]
    net, draws = mx.read({"g": edges}, nodes=[6]), 40_000
    result = mx.feature_relevance(net, pd.Series(feature), method="paper", permutations=draws)
    assert result.null_mean.item() == pytest.approx(
        np.mean(exact), abs=4 * np.std(exact) / draws**0.5
    )
    assert result.null_std.item() == pytest.approx(np.std(exact), rel=0.02)


@pytest.mark.parametrize("missing", [[3], [0, 3, 6, 9]], ids=["few missing", "many"])
def test_the_default_ensemble_matches_all_permutations_within_strata(missing):
    graph = nx.cycle_graph(8)
    graph.add_edges_from([(0, 8), (1, 8), (2, 8), (4, 8), (3, 9), (5, 10), (6, 11)])
    feature = [None if node in missing else value for node, value in enumerate("aabbbcaabcab")]
    classes = structure_twins.degree_classes_of(graph.edges, 12, "log2")
    strata = [(own, value is None) for own, value in zip(classes, feature, strict=True)]
    exact = [
        structure_twins.sparse_block_entropy(graph.edges, order, "log2")
        for order in structure_twins.arrangements(feature, strata)
    ]
    net, draws = mx.read({"g": graph}), 40_000
    result = mx.feature_relevance(net, pd.Series(feature), permutations=draws, stop_early=False)
    assert result.draws.item() == draws
    assert result.null_mean.item() == pytest.approx(np.mean(exact), abs=4 * np.std(exact) / 200)
    assert result.null_std.item() == pytest.approx(np.std(exact), rel=0.02)


@pytest.mark.parametrize(
    ("method", "distance"),
    [("paper", lambda s: abs(1 - abs(s))), ("default", lambda s: max(1 - s, 0))],
)
def test_similarity_follows_its_equations(planted, method, distance):
    result = mx.layer_similarity(planted, method=method)
    theta = result.theta.values
    assert theta == pytest.approx(((result.null_mean - result.entropy) / result.null_std).values)
    assert result.similarity.min() < 0
    for a, b in product(range(4), repeat=2):
        similarity = (theta[a, b] / theta[a, a] + theta[b, a] / theta[b, b]) / 2
        assert result.similarity[a, b].item() == pytest.approx(similarity)
        assert result.distance[a, b].item() == pytest.approx(distance(similarity))
        assert result.reliable[a, b] == (min(theta[a, a], theta[b, b]) >= 2)


@pytest.mark.parametrize("method", ["default", "paper"])
def test_the_stated_error_is_the_spread_between_seeds(planted, method):
    features = mx.communities(planted).community
    features[1, :2] = features[1, -1]  # So that the ratios of a and b are not exactly 1.
    runs = [
        mx.layer_similarity(planted, method=method, features=features, seed=seed)
        for seed in range(60)
    ]
    runs = xr.concat(runs, "seed").sel(layer_a="a", layer_b=["b", "c"])
    for name in ("theta", "similarity"):
        stated = runs[f"{name}_error"].mean("seed").values
        assert stated == pytest.approx(runs[name].std("seed").values, rel=0.3)


def among(nodes, seed):
    """Twenty communities, in the order of the nodes."""
    graph = nx.planted_partition_graph(20, len(nodes) // 20, 0.25, 0.002, seed=seed)
    return [(nodes[u], nodes[v]) for u, v in graph.edges]


def test_shared_nodes_are_no_likeness_and_the_same_communities_are():
    some = np.random.default_rng(0).permutation(4000)[:1600]
    layers = {
        "a": some[:800],
        "same": some[:800],
        "other": np.sort(some[:800]),
        "apart": some[800:],
    }
    net = mx.read({k: among(v, len(k)) for k, v in layers.items()}, nodes=range(4000))
    result = mx.layer_similarity(net).sel(layer_a="a", layer_b=list(layers))
    assert result.similarity.values == pytest.approx([1, 1, 0, 0], abs=0.05)
    assert result.reliable.all()
    paper = mx.layer_similarity(net, method="paper", features=mx.communities(net))
    assert paper.similarity.loc["a", "other"] > 0.4


def test_communities_given_as_features_change_nothing(planted):
    graphs = planted.to_networkx()
    graphs["a"].remove_nodes_from(range(0, 60, 5))
    net = mx.read(graphs)
    given = mx.communities(net).community
    expected = mx.layer_similarity(net)
    for features in (given, given.astype(str), given.where(given >= 0).rename("own")):
        xr.testing.assert_equal(mx.layer_similarity(net, features=features), expected)
    assert not mx.layer_similarity(net, features=given.rename("own")).theta.equals(expected.theta)


def test_an_ensemble_stops_once_its_error_is_small(planted):
    result = mx.layer_similarity(planted, permutations=100_000)
    assert result.draws.max() < 2000
    assert result.draws.loc["a", "c"] < result.draws.loc["a", "a"]
    assert (result.similarity_error < 0.03).all()
    pair = result.sel(layer_a="a", layer_b="c")
    fixed = mx.layer_similarity(planted, permutations=pair.draws.item(), stop_early=False)
    assert (fixed.draws == pair.draws).all()
    assert fixed.theta.loc["a", "c"].item() == pytest.approx(pair.theta.item(), rel=1e-9)


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize(("values", "most_counts"), [(3, 1 << 22), (150, 1 << 22), (40, 500)])
def test_a_layer_that_fits_no_task_gets_the_same_scores(method, values, most_counts, monkeypatch):
    graph = nx.random_regular_graph(8, 300, seed=0)  # One group has most edges.
    graph.add_edges_from(nx.barabasi_albert_graph(400, 1, seed=0).edges)
    net = mx.read(
        {"large": graph, "small": nx.path_graph(40), "loops": [(n, n) for n in range(400)]}
    )
    features = random_features(net, values).where(lambda x: x.node % 3 + x % 2 > 0)
    options = {"method": method, "features": features, "permutations": 6, "degree_classes": "log2"}
    expected = mx.layer_similarity(net, **options)
    monkeypatch.setattr("mxdask.measures.structure.ensembles.drawing._MOST_COUNTS", most_counts)
    with dask.config.set({"mxdask.task-edges": 390, "mxdask.ensemble-edges": 10}):
        xr.testing.assert_allclose(mx.layer_similarity(net, **options), expected, rtol=1e-9)


def test_office_explains_a_law_firm():
    rng = np.random.default_rng(0)
    office, fitness = np.repeat(list("BHP"), [48, 19, 4]), rng.lognormal(0, 0.6, 71)
    odds = np.outer(fitness, fitness) * np.where(office[:, None] == office, 0.25, 0.06)
    net = mx.read(
        {"advice": np.argwhere(np.triu(rng.random((71, 71)) < odds, 1)).tolist()}, nodes=range(71)
    )
    assert mx.feature_relevance(net, pd.Series(office)).theta > 10
    assert abs(mx.feature_relevance(net, pd.Series(rng.permutation(office))).theta) < 3


def test_a_star_has_nothing_to_compare(planted):
    net = mx.read({**planted.to_networkx(), "star": nx.star_graph(30)})
    result = mx.layer_similarity(net)
    assert result.similarity.sel(layer_a="star").isnull().all()
    assert not result.reliable.sel(layer_a="star").any()
    assert mx.cluster_layers(result).left_out == ["star"]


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
        mx.layer_similarity(planted, method="paper")


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_large_star_has_one_graph_whatever_the_feature(method):
    leaves = np.arange(1, 100_000)
    net = mx.read(pd.DataFrame({"source": 0, "target": leaves}))
    result = mx.feature_relevance(
        net, pd.Series(np.arange(len(leaves) + 1) % 17), method=method, permutations=9
    )
    assert (result.entropy.item(), result.null_std.item()) == (0, 0)
    assert result.theta.isnull().all()
