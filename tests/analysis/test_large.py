"""What ``analyze`` does otherwise on a large network, with the limits lowered to a small one."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from mxdask.analysis import pipeline, structure, verdicts
from mxdask.analysis.digest import digest
from mxdask.analysis.findings import findings
from mxdask.measures.structure.communities import rough_communities
from mxdask.report import write_report

NODES = 4000


def layer(rng, name, group, edges, nodes=NODES):
    """Every layer has the same hubs. Nine edges in ten lie within a group."""
    pull = 1 / np.sqrt(np.arange(1, nodes + 1))
    ends = rng.choice(nodes, (2, 20 * edges), p=pull / pull.sum())
    is_inside = group[ends[0]] == group[ends[1]]
    ends = ends[:, is_inside | (rng.random(20 * edges) < 0.012)][:, :edges]
    return pd.DataFrame({"source": ends[0], "target": ends[1], "layer": name})


@pytest.fixture(scope="module")
def net():
    rng = np.random.default_rng(0)
    shared, other = rng.integers(10, size=(2, NODES))
    sizes = {"a": (shared, 20_000), "b": (shared, 20_000), "other": (other, 20_000)}
    sizes["small"] = shared, 900, 200
    table = pd.concat(layer(rng, name, *rest) for name, rest in sizes.items())
    return mx.read(table[table.source != table.target])


@pytest.fixture(autouse=True)
def _low_limits(monkeypatch):
    monkeypatch.setattr(pipeline, "_LARGE_EDGES", 1000)
    monkeypatch.setattr(structure, "MOST_EDGES_SCORED", 1)
    monkeypatch.setattr(structure, "LEAST_EDGES_SCORED", 2000)


def test_a_sample_finds_the_same_pairs_alike_and_says_that_it_is_one(net):
    whole = mx.layer_similarity(net)
    sampled = mx.analyze(net, sections="similarity")["layer_similarity"]
    assert 1000 < sampled.nodes < 1800
    assert f"a random {sampled.nodes:,} of the {len(net.nodes):,} nodes" in sampled.note
    for result in (whole, sampled):
        alike = verdicts.compared_pairs(result).query("alike")
        assert sorted(alike.layer_a + alike.layer_b) == ["ab", "asmall", "bsmall"]
    large = {side: ["a", "b", "other"] for side in ("layer_a", "layer_b")}
    np.testing.assert_allclose(sampled.similarity.sel(large), whole.similarity.sel(large), atol=0.1)


def test_communities_are_those_of_the_sum_in_every_layer(net, chunking):
    net = net.sel(node=net.nodes[:300])
    found = mx.analyze(net, sections="communities")["communities"]
    summed = mx.communities(net.aggregate("layer")).community.values[0]
    edges = net.to_pandas()
    for name, own in edges.groupby("layer"):
        is_active = net.nodes.isin([*own.source, *own.target])
        assert (found.community.sel(layer=name) == np.where(is_active, summed, -1)).all()
    assert "layers were added up" in found.note


def test_two_cuts_are_told_in_the_first_sentence(net):
    note = mx.analyze(net, sections="communities", similarity_layers=2)["communities"].note
    assert "2 largest of the 4 layers; as the network is large" in note.split(". ")[0]


def test_rough_scores_keep_their_stated_bound(net):
    rough = mx.analyze(net, sections="ranks")["pagerank"]
    errors = abs(rough.score - mx.pagerank(net, tol=1e-12).score).sum("node")
    assert rough.score.dtype == np.float32
    assert (errors <= rough.error_bound).all()
    assert (rough.error_bound < 1.1e-3).all()


def test_what_is_left_out_is_told_without_a_term_that_comes_later(net):
    sections = findings(mx.analyze(net, sections=["communities", "similarity"], permutations=20))
    gaps = " ".join(text for section in sections for text in section.texts("gap"))
    assert "among a random" in gaps
    assert "added up" in gaps
    assert "communit" not in gaps


def test_a_ranking_that_leads_no_finding_is_left_out_and_named(net):
    results = mx.analyze(net, sections="ranks")
    for name in ("multiplex_pagerank", "aggregate_pagerank"):
        assert name not in results
        assert "--thorough" in results["network"].attrs[f"no_{name}"]
    assert "only for comparison are not made" in " ".join(digest(results, width=300))
    ordered = mx.analyze(net, ["b", "a"], sections="ranks")
    assert verdicts.leading_ranking(ordered).name == "multiplex_pagerank"
    assert "no_multiplex_pagerank" not in ordered["network"].attrs
    alone = mx.analyze(net.sel(layer=["a"]), sections="ranks")
    assert verdicts.leading_ranking(alone).name == "aggregate_pagerank"
    assert "about three digits." in " ".join(digest(alone, width=300))


def test_the_solvers_error_is_no_trend():
    steady, tables = nx.barabasi_albert_graph(200, 2, seed=1), {}
    for time in range(12):
        changing = nx.watts_strogatz_graph(2000, 4, time / 12, seed=time)
        tables[time, "a"] = tables[time, "b"] = nx.disjoint_union(steady, changing)
    trends = mx.analyze(mx.read(tables), sections="ranks")["rank_trends"]
    assert (trends.q_value.where(trends.node < 200, drop=True) == 1).all()
    assert np.ptp(trends.score.sel(node=3).values) > 1e-7


def test_louvains_communities_are_called_so(net, monkeypatch, tmp_path):
    monkeypatch.setattr(structure, "SMALL_ARCS", 10)
    results = mx.analyze(net, sections=["communities", "similarity"])
    assert results["communities"].method == results["layer_similarity"].features == "louvain"
    assert "Louvain method, and shuffled 63 times" in results["layer_similarity"].note
    write_report(results, tmp_path / "page.html")
    assert "Leiden method" not in (tmp_path / "page.html").read_text("utf-8")


def test_the_page_explains_no_column_that_it_lacks(net, tmp_path):
    for thorough in (False, True):
        write_report(mx.analyze(net, sections="ranks", thorough=thorough), tmp_path / "page.html")
        assert ("Layers as one" in (tmp_path / "page.html").read_text("utf-8")) == thorough


def test_a_thorough_analysis_equals_the_measures(net):
    net = net.sel(node=net.nodes[:600])
    results = mx.analyze(net, thorough=True, permutations=20)
    for name, expected in {
        "multirank": mx.multirank(net),
        "multiplex_pagerank": mx.multiplex_pagerank(net),
        "aggregate_pagerank": mx.pagerank(net.aggregate("layer")),
        "communities": mx.communities(net, across="layer"),
        "layer_similarity": mx.layer_similarity(net, permutations=20),
    }.items():
        xr.testing.assert_allclose(results[name], expected, rtol=1e-7)


@pytest.mark.parametrize("small_arcs", [1 << 22, 100])
def test_a_rough_search_finds_the_planted_groups(net, monkeypatch, small_arcs):
    monkeypatch.setattr("mxdask.measures.structure.leiden.search.SMALL_ARCS", small_arcs)
    rough, full = rough_communities(net, 0), mx.communities(net)
    assert (abs(rough.modularity - full.modularity) < 0.02).all()
    graph = net.sel(layer=["a"]).to_networkx()["a"]
    graph.remove_nodes_from(list(nx.isolates(graph)))
    labels = rough.community.sel(layer="a").to_series()[list(graph)]
    groups = [set(own.index) for _, own in labels.groupby(labels)]
    expected = nx.community.modularity(graph, groups, weight=None)
    assert rough.modularity.sel(layer="a") == pytest.approx(expected)
