"""Walks from seeds: ``random_walk``, and PageRank's personalization."""

import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from tests.reference import centrality_twins
from tests.support.multixrank_files import configuration
from tests.support.rankings import DENSE, OPTIONS, TABLE, assert_close, by_node, matrices, network

SEEDS = {"n3": 2.0, "n20": 0.5, "alone": 1.0}


@pytest.mark.parametrize(
    ("restart", "delta", "weighted"),
    [(0.7, 0.5, True), (0.2, 0, True), (0.4, 0.9, False), (1, 0.5, True)],
)
def test_it_equals_its_twin(restart, delta, weighted, chunking):
    result = mx.random_walk(network(), SEEDS, restart=restart, delta=delta, weighted=weighted)
    for time in (0, 1):
        exact = centrality_twins.random_walk(
            matrices(time, weighted), by_node(SEEDS), restart, delta
        )
        found = result.sel(time=time)
        assert_close(found.layer_score, exact, found.error_bound.item())
        assert_close(found.score, exact.sum(axis=0))
        assert_close(found.geometric_score, np.maximum(exact, 0).prod(axis=0) ** (1 / 4), 1e-6)


def test_many_sets_are_each_as_if_alone(chunking):
    net = network()
    sets = {f"set {i}": DENSE.nodes[i : i + 3] for i in range(18)} | {"weighed": SEEDS}
    result = mx.random_walk(net, sets)
    assert result.score.dims == ("time", "seed_set", "node")
    for name in ("set 0", "set 17", "weighed"):
        alone = mx.random_walk(net, sets[name])
        assert_close(result.layer_score.sel(seed_set=name), alone.layer_score.values, 4e-9)
    assert mx.random_walk(net, [["n1"], ["n2"]]).seed_set.values.tolist() == [0, 1]


def test_seeds_as_flags_and_series_give_them():
    net = mx.read({"a": [(1, 2), (2, 30)]})
    expected = mx.random_walk(net, [1, 30])
    for seeds in (["1", "30", "1"], pd.Series({30: 2, 1: 2}), np.array([30, 1]), {1, 30}):
        assert mx.random_walk(net, seeds).identical(expected)


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        (["n1", "N2"], "no node 'N2'. Did you mean 'n2'"),
        ([["n1"], ["nobody"]], "no node 'nobody'"),
        ([], "at least one node"),
        ({"n1": -1}, "at least 0"),
        ({"n1": np.nan}, "finite"),
        (["n1", ["n2"]], "mixes"),
    ],
)
def test_bad_seeds(seeds, message):
    with pytest.raises(mx.OptionError, match=message) as refusal:
        mx.random_walk(network(), seeds)
    assert refusal.value.options == ("seeds",)


@pytest.mark.parametrize("seeds", [SEEDS, {"alone": 1}])
def test_personalized_pagerank_equals_its_twin(seeds, chunking):
    result = mx.pagerank(network(), personalization=seeds)
    for (time, layer), weights in DENSE.weights.items():
        exact = centrality_twins.walk_shares(weights, by_node(seeds), 0.85)
        assert_close(result.score.sel(time=time, layer=layer), exact)


def test_a_personalization_biases_the_first_link_of_a_chain(chunking):
    net, layers = network().sel(time=0), matrices(0)
    scores = mx.multiplex_pagerank(net, ["L1", "L0"], personalization=["n3", "n7"]).score.values
    assert_close(
        scores[0], centrality_twins.walk_shares(layers[1], by_node({"n3": 1, "n7": 1}), 0.85)
    )
    assert_close(scores[1], centrality_twins.ranks(layers[0], scores[0], 1, 1))
    with pytest.raises(mx.OptionError, match="no node 'nobody'"):
        mx.pagerank(net, personalization=["nobody"])


def test_it_equals_multixrank(tmp_path):
    multixrank = pytest.importorskip("multixrank")
    table = TABLE[TABLE.time == 0].drop(columns="time")
    # Its walkers go against the arcs.
    turned = table.rename(columns={"source": "target", "target": "source"})
    net, turned = (mx.read(rows, directed=OPTIONS["directed"]) for rows in (table, turned))
    path = configuration(tmp_path, turned, ["n3", "n7"], restart=0.6, delta=0.3)
    theirs = multixrank.Multixrank(config=path, wdir=str(tmp_path)).random_walk_rank()
    theirs = theirs.pivot(index="layer", columns="node", values="score")[net.nodes]
    assert_close(
        mx.random_walk(net, ["n3", "n7"], restart=0.6, delta=0.3).layer_score, theirs.values, 1e-8
    )


def test_seeds_from_a_column_a_result_or_a_generator():
    net, names = network(), ["n3", "n20"]
    expected = mx.random_walk(net, names)
    column = pd.DataFrame({"gene": names}).gene
    weights = expected.seed_weight
    for seeds in (column, iter(names), weights, weights.node[weights > 0]):
        assert mx.random_walk(net, seeds).identical(expected)


def test_a_column_of_numbered_nodes_is_not_taken_for_weights():
    net, table = mx.read({"a": [(0, 1), (1, 2), (2, 3)]}), pd.DataFrame({"account": [3, 1, 2]})
    for column in (table.account, table.account[[True, False, True]], pd.Series([2, 3])):
        with pytest.raises(mx.OptionError, match=r"nodes or weights.*tolist"):
            mx.random_walk(net, column)
        with pytest.raises(mx.OptionError, match="nodes or weights"):
            mx.pagerank(net, personalization=column)
    counted = mx.random_walk(net, table.account.value_counts())
    assert counted.identical(mx.random_walk(net, [1, 2, 3]))
