"""Infomap's communities, against the map equation worked out by hand."""

import math
import sys
from collections import Counter

import dask
import infomap
import networkx as nx
import pytest

import mxdask as mx


def code_length(graph, community):
    """The two-level map equation, in bits."""
    ends = [*graph.edges, *(edge[::-1] for edge in graph.edges)]
    visits = Counter(community[node] for node, _ in ends)
    exits = Counter(community[one] for one, other in ends if community[one] != community[other])

    def plogp(counts):
        return sum(count / len(ends) * math.log2(count / len(ends)) for count in counts if count)

    return (
        plogp([exits.total()])
        - 2 * plogp(exits.values())
        + plogp((exits + visits).values())
        - plogp(degree for _, degree in graph.degree)
    )


def every_partition(nodes):
    if not nodes:
        yield {}
        return
    for rest in every_partition(nodes[1:]):
        for label in range(max(rest.values(), default=-1) + 2):
            yield {nodes[0]: label, **rest}


def communities_of(graph):
    return (
        mx.communities(mx.read({"x": graph}), method="infomap").community[0].to_series().to_dict()
    )


def test_every_connected_graph_of_up_to_six_nodes_gets_its_best_partition():
    graphs = [graph for graph in nx.graph_atlas_g()[2:209] if nx.is_connected(graph)]
    found = mx.communities(mx.read(dict(enumerate(graphs))), method="infomap").community
    for graph, labels in zip(graphs, found.values, strict=True):
        best = min(code_length(graph, each) for each in every_partition(list(graph)))
        assert code_length(graph, labels) == pytest.approx(best, abs=1e-12), graph.edges
    assert found.max() > 0


def test_infomap_finds_planted_communities(planted):
    found = mx.communities(planted).community.sel(layer="a").values
    assert found.tolist() == [node // 15 for node in range(60)]


@pytest.mark.parametrize("seed", range(4))
def test_a_sparse_layer_is_coded_as_briefly_as_by_infomap_alone(seed):
    graph = nx.Graph(nx.gnm_random_graph(400, 260 + 100 * seed, seed).edges)
    alone = infomap.run(list(graph.edges), two_level=True, num_trials=50, seed=1)
    assert code_length(graph, alone.modules()) == pytest.approx(alone.codelength)
    assert code_length(graph, communities_of(graph)) < 1.003 * alone.codelength


def test_the_number_of_threads_does_not_matter():
    graph, found = nx.gnm_random_graph(150, 300, 1), []
    for threads in (1, 3):
        with dask.config.set(num_workers=threads):
            found.append(communities_of(graph))
    assert found[0] == found[1]


def test_no_community_spans_two_components():
    """Infomap alone puts all nodes in one where its search does no better, as on a random graph."""
    parts = [nx.gnm_random_graph(500, 2600, 1), nx.cycle_graph(7), nx.complete_graph(8)]
    graph = nx.disjoint_union_all(parts)
    found = communities_of(graph)
    by_component = [{found[node] for node in nodes} for nodes in nx.connected_components(graph)]
    assert sum(map(len, by_component)) == len(set(found.values()))


def test_its_modularity_is_that_of_its_partition():
    graph = nx.karate_club_graph()
    result = mx.communities(mx.read({"x": graph, "y": [(0, 0)]}), method="infomap")
    found = result.community[0].to_series()
    expected = nx.community.modularity(graph, found.groupby(found).groups.values(), weight=None)
    assert result.modularity.values == pytest.approx([expected, math.nan], nan_ok=True)


def test_without_the_extra_only_this_method_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "infomap", None)
    net = mx.read({"x": nx.karate_club_graph()})
    assert mx.communities(net).community.max() == 3
    with pytest.raises(mx.OptionError, match=r'pip install "mxdask\[infomap\]"'):
        mx.communities(net, method="infomap")


@pytest.mark.parametrize(
    "option", [{"across": "layer"}, {"weighted": True}, {"resolution": 2}, {"coupling": 0}]
)
def test_options_that_it_would_ignore_are_refused(option):
    with pytest.raises(mx.OptionError, match=f"takes no {next(iter(option))}"):
        mx.communities(mx.read({"x": [(0, 1)]}), method="infomap", **option)
