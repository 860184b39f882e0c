from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mxdask as mx
from tests.reference import centrality_twins
from tests.reference.dense import Dense
from tests.support.rankings import network
from tests.support.tables import random_table


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(2, 40), st.sampled_from([1, 4, 1000]))
def test_equals_the_twin_with_and_without_ties(seed, top, values):
    rng = np.random.default_rng(seed)
    scores = {name: pd.Series(rng.integers(values, size=30) - 2) for name in "abc"}
    shuffled = scores | {"b": scores["b"].sample(frac=1, random_state=seed)}
    result = mx.compare_rankings(shuffled, top=top, movers=3)
    tops = {
        name: set(sorted(s.index, key=lambda n, s=s: -s[n])[:top]) for name, s in scores.items()
    }
    ranks = {name: {n: 1 + (s > s[n]).sum() for n in s.index} for name, s in scores.items()}
    union = set().union(*tops.values())
    assert sorted(result.node.values) == sorted(union)
    for a, b in product(scores, repeat=2):
        pair = result.sel(ranking=a, ranking_a=a, ranking_b=b)
        assert pair.tau.item() == pytest.approx(
            centrality_twins.kendall(scores[a].values, scores[b].values, union)
        )
        assert pair.top_overlap == len(tops[a] & tops[b])
        assert pair["rank"].to_series().to_dict() == {n: ranks[a][n] for n in union}
        gains = {n: ranks[b][n] - ranks[a][n] for n in union}
        assert pair.places_gained.values.tolist() == [gains[n] for n in pair.mover.values]
        assert abs(pair.places_gained).values.tolist() == sorted(map(abs, gains.values()))[::-1][:3]


def assert_references_equal_the_twin():
    table = random_table(10)
    dense, net = Dense(table, ["L2"]), mx.read(table, directed=["L2"])
    chain = mx.multiplex_pagerank(net, ["L2", "L0"], damping=0.6, weighted=False).sel(time=1)
    result = mx.compare_rankings(chain, net=net).sel(node=dense.nodes)
    assert result.ranking.values.tolist() == ["combined L0 | L2", "product", "aggregate"]
    first, last = (dense.weights[1, layer] > 0 for layer in ("L2", "L0"))
    x, y, added = (
        centrality_twins.ranks(edges * 1.0, damping=0.6) for edges in (first, last, first | last)
    )
    expected = [centrality_twins.ranks(last * 1.0, x, 1, 1, 0.6), np.sqrt(x * y), added]
    np.testing.assert_allclose(result.score, expected, atol=1e-8)


def test_references_follow_the_chain(chunking):
    assert_references_equal_the_twin()


def test_references_follow_the_chain_on_a_cluster(client):
    assert_references_equal_the_twin()


def test_nodes_in_like_positions_are_tied():
    net = mx.read({"path": nx.path_graph(9), "tree": nx.balanced_tree(2, 3)})
    result = mx.compare_rankings(mx.pagerank(net)).sortby("node")
    assert result["rank"].sel(ranking="tree").values.tolist() == [7, 5, 5, *[1] * 4, *[8] * 8]
    assert result["rank"].sel(ranking="path").values[:9].tolist() == [8, 1, 3, 5, 7, 5, 3, 1, 8]


def test_a_product_of_many_layers_does_not_underflow():
    net = mx.read({layer: [(0, 1), (0, 2), (2, 3)] for layer in range(120)}, nodes=range(5000))
    result = mx.compare_rankings(pd.Series(1, net.nodes, name="flat"), net=net, top=5)
    assert result["rank"].sel(ranking="product", node=range(5)).values.tolist() == [1, 3, 1, 3, 5]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (pd.Series([1, 2], name="b"), "differ in the nodes 2"),
        (pd.Series([1, 2, np.nan], name="b"), "finite number as the score of 2"),
        (pd.Series([1, 2, 3], [0, 1, 1], name="b"), "each once"),
        (pd.Series([1, 2, 3], name="a"), "distinct names"),
        (np.arange(3), "not a ndarray"),
        ({}, "at least two rankings"),
    ],
)
def test_refuses_rankings_that_cannot_be_compared(other, message):
    with pytest.raises(mx.InputError, match=message):
        mx.compare_rankings(pd.Series([3, 2, 1], name="a"), other)


def test_asks_for_one_time():
    net = mx.read(random_table(0))
    with pytest.raises(mx.InputError, match="Choose one time"):
        mx.compare_rankings(mx.pagerank(net))
    with pytest.raises(mx.InputError, match="whichever was ranked"):
        mx.compare_rankings(mx.pagerank(net.aggregate("time")), net=net)


def test_known_values_for_vis_authors(shared):
    papers = shared / "vis-papers" / "ieee_vis_1990-2018.csv"
    net = mx.read_bibliography(papers, authors="AuthorNames-Deduped")
    layers = ["collaboration", "citation"]
    chains = [mx.multiplex_pagerank(net, order) for order in (layers, layers[::-1])]
    result = mx.compare_rankings(*chains, net=net, references=["product"])
    assert result.sizes["node"] == 131
    assert result.node[0] == "John T. Stasko"
    np.testing.assert_allclose(result.tau.sel(ranking_b="product")[:2], [0.822, 0.563], atol=5e-4)


def test_unrelated_rankings_disagree_only_on_the_union_of_their_tops():
    first, second = (pd.Series(np.random.default_rng(seed).random(400)) for seed in (0, 1))
    pair = mx.compare_rankings({"a": first, "b": second}, top=20).sel(ranking_a="a", ranking_b="b")
    signs = [np.sign(np.subtract.outer(each.values, each.values)) for each in (first, second)]
    assert pair.tau_all.item() == pytest.approx((signs[0] * signs[1]).sum() / (400 * 399))
    assert pair.tau < -0.3 < -0.1 < pair.tau_all < 0.1


@pytest.mark.parametrize("measure", [mx.multirank, mx.versatility, mx.functional_pagerank])
def test_references_take_the_options_of_a_ranking_with_no_order(measure):
    net, options = network().sel(time=0), {"damping": 0.5, "weighted": False}
    compared = mx.compare_rankings(measure(net, **options), net=net)
    expected = mx.pagerank(net.aggregate("layer"), **options).score.sel(node=compared.node)
    assert compared.score.sel(ranking="aggregate").values == pytest.approx(expected.values[0])
