"""The dendrogram and the network of layers."""

import networkx as nx
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import mxdask as mx


def test_clustering(planted):
    result = mx.layer_similarity(planted)
    clusters = mx.cluster_layers(result)
    condensed = squareform(result.distance.values)
    assert clusters.linkage == pytest.approx(hierarchy.linkage(condensed, "average"))
    assert clusters.cut(2).to_dict() == {"a": 0, "b": 0, "c": 1, "d": 1}
    assert clusters.cut(4).tolist() == [0, 1, 2, 3]
    network = clusters.network
    assert nx.is_connected(network)
    network.remove_edge(*max(network.edges, key=lambda edge: network.edges[edge]["distance"]))
    assert not nx.is_connected(network)


def test_a_layer_without_variation_is_left_out_and_named(planted):
    net = mx.read({**planted.to_networkx(), "empty": [], "full": nx.complete_graph(60)})
    result = mx.layer_similarity(net, permutations=20)
    assert result.theta.sel(layer_a=["empty", "full"]).isnull().all()
    clusters = mx.cluster_layers(result)
    assert (clusters.layers, clusters.left_out) == (list("abcd"), ["empty", "full"])
    assert "'empty', 'full'" in repr(clusters)
