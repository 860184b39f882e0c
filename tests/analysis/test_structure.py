"""What ``analyze`` says of communities and of the layers' similarity."""

import networkx as nx
import numpy as np
import pytest

import mxdask as mx
from mxdask.analysis import pipeline
from mxdask.analysis.findings import findings


def said(results, topic):
    (section,) = (each for each in findings(results) if each.topic == topic)
    return " ".join(finding.text for finding in section.findings)


def offices(seed):
    return nx.Graph(nx.planted_partition_graph(4, 20, 0.4, 0.02, seed=seed).edges)


def test_only_an_attribute_that_the_communities_follow_is_named():
    graph, rng = offices(0), np.random.default_rng(0)
    office = np.arange(80) // 20
    columns = {
        "office": [None if node % 9 == 0 else f"floor {office[node]}" for node in range(80)],
        "badge": range(80),
        "desk": np.arange(80) * 2 // 3,
        "planet": ["Earth"] * 80,
        **{f"scrambled {i}": rng.permutation(office) for i in range(20)},
    }
    for name, values in columns.items():
        nx.set_node_attributes(graph, dict(enumerate(values)), name)
    results = mx.analyze(mx.read({"talk": graph, "work": offices(1)}))
    assert (results["communities"].community == office).all()
    checks = results["community_attributes"].to_dataframe()
    assert checks.index[checks.follows].tolist() == ["office"]
    assert checks.index[checks.p_value.isna()].tolist() == ["badge", "desk", "planet"]
    assert checks.association.filter(like="scrambled").abs().max() < 0.1
    text = said(results, "communities")
    assert "80 nodes with a tie form 4 communities" in text
    assert "follow the nodes' “office” (1.00), where" in text


def test_aarhus_follows_its_research_groups_and_lunch_is_like_work(aarhus):
    results = mx.analyze(aarhus)
    assert "follow the nodes' “group” (0.9" in said(results, "communities")
    value = results["layer_similarity"].similarity.loc["lunch", "work"].item()
    assert said(results, "similarity").startswith("“lunch” and “work” are the most alike")
    assert f"“lunch” and “work” have a similarity of {value:.2f}" in said(results, "similarity")


def test_unrelated_layers_and_stars_are_not_called_alike():
    mixed = nx.relabel_nodes(offices(1), dict(enumerate(np.random.default_rng(0).permutation(80))))
    results = mx.analyze(mx.read({"a": offices(0), "b": mixed, "hub": nx.star_graph(79)}))
    text = said(results, "similarity")
    assert text.startswith("No two layers clearly split")
    assert "Not compared: “hub”, which has" in text


@pytest.mark.parametrize(("most", "layers"), [(1, 2), (3, 3), (100, 4)])
def test_the_largest_layers_are_always_compared(monkeypatch, most, layers):
    net = mx.read({name: offices(seed) for seed, name in enumerate("abcd")})
    monkeypatch.setattr(pipeline, "_MOST_NODE_VALUES", most * len(net.nodes))
    results = mx.analyze(net)
    assert results["layer_similarity"].sizes["layer_a"] == layers
    assert results["communities"].sizes["layer"] == layers
    where = f" in the {layers} largest layers" * (layers < 4)
    assert f"nodes with a tie{where} form" in said(results, "communities")


def test_a_similarity_above_one_is_explained():
    results = mx.analyze(mx.read({"a": offices(0), "b": offices(1)}), sections="similarity")
    for value in (1.0, 1.02):
        results["layer_similarity"].similarity[:] = value
        assert ("can pass 1" in said(results, "similarity")) == (value > 1)
