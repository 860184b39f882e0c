"""What ``analyze`` says about who matters."""

from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import mxdask as mx
from mxdask.analysis.rank_wording import describe_ranks
from mxdask.analysis.ranks import LEAST_TO_TEST, kendall_trend, rank_trends
from mxdask.analysis.verdicts import best_first
from tests.support.rankings import network


def series(seed, rising, years=12):
    """The same hubs, year after year. Node 40 may draw more ties each year."""
    rng, tables = np.random.default_rng(seed), []
    for year in range(2001, 2001 + years):
        pull = 1 / np.arange(1, 61)
        pull[40] = 0.05 * (year - 2000) if rising else pull[40]
        ends = rng.choice(60, (2, 1500), p=pull / pull.sum())
        layers = rng.choice(["talk", "work"], 1500, p=[0.7, 0.3])
        tables.append(
            pd.DataFrame({"source": ends[0], "target": ends[1], "layer": layers, "time": year})
        )
    return mx.read(pd.concat(tables))


def said(results):
    return [finding.text for finding in describe_ranks(results)]


def test_multirank_leads_unless_an_order_is_given():
    results = mx.analyze(network())
    first, scores, layers, bridges, *moves = said(results)
    score = results["multirank"].score
    assert first.startswith(f"“{score.idxmax().item()}” matters most across the layers")
    assert f"hold {100 * score.max().item():.2g}%" in scores
    assert f"are “{results['multirank'].influence.idxmax().item()}” (" in layers
    assert "most evenly spread" in bridges
    assert moves
    assert all("may be chance" in move for move in moves)
    ordered = said(mx.analyze(network(), ["L1", "L0"]))
    assert "matters most along “L1” → “L0”" in ordered[0]


def test_the_best_come_first_and_equals_by_position():
    scores = np.random.default_rng(0).choice([0, 1e-40, 1e-9, 0.25, 0.3, 1], 500).astype(np.float32)
    assert best_first(scores).tolist() == sorted(range(500), key=lambda node: -scores[node])


def test_equal_scores_name_no_winner():
    for graph, answer in (
        (nx.cycle_graph(9), "No node matters more than another: all score the same."),
        (nx.path_graph(4), "“1” and “2” share the first place."),
        (nx.complete_bipartite_graph(5, 7), "“0”, “1”, “2” and 2 more share the first place."),
    ):
        assert said(mx.analyze(mx.read({"a": graph})))[0] == answer


def test_a_planted_rise_is_named():
    results = mx.analyze(series(0, rising=True))
    assert "2012, the score rose most for “40” (" in said(results)[4]


def test_a_stretchs_scores_are_the_pagerank_of_its_layers_times_their_influence(chunking):
    table = series(0, rising=True, years=3).to_pandas().query("time < 2003 or source > 5")
    net = mx.read(table, directed=["talk"])
    trends = rank_trends(net, np.array([0.8, 0.2]), damping=0.7)
    for year, own in net.to_pandas().groupby("time"):
        graph = nx.MultiDiGraph()
        for source, target, layer, _, weight in own.itertuples(index=False):
            graph.add_edge(source, target, weight=weight * (0.8 if layer == "talk" else 0.2))
            if layer == "work" and source != target:
                graph.add_edge(target, source, weight=weight * 0.2)
        expected = pd.Series(nx.pagerank(graph, 0.7, tol=1e-12))
        found = trends.score.sel(time=year).to_series()
        np.testing.assert_allclose(found, expected.reindex(found.index, fill_value=0), atol=1e-7)


@pytest.mark.parametrize(
    "values", [[0, 0, 0, 2, 1, 3, 3], [5, 4, 4, 1, 2, 0], [1, 1, 1], [0, 1], [3, 1, 2, 0, 2, 2, 1]]
)
def test_a_trends_p_value_is_its_share_of_all_orders(values):
    def rise(order):
        return sum(np.sign(later - earlier) for earlier, later in combinations(order, 2))

    tau, p_value = kendall_trend(np.array(values, float))
    rises = np.abs([*map(rise, permutations(values))])
    assert p_value == pytest.approx((rises >= abs(rise(values))).mean())
    assert tau == pytest.approx(np.nan_to_num(kendalltau(range(len(values)), values)[0]))


def test_the_longest_trend_agrees_with_scipy():
    values = np.arange(23) + np.random.default_rng(0).normal(0, 3, 23)
    assert kendall_trend(values) == pytest.approx(
        tuple(kendalltau(range(23), values)), rel=1e-9, abs=0
    )


def test_steady_data_seldom_has_a_trend():
    trends = [rank_trends(series(seed, rising=False)) for seed in range(20)]
    assert sum((each.q_value <= 0.05).any().item() for each in trends) <= 2


@pytest.mark.parametrize(("years", "stretches"), [(7, 7), (13, 13), (23, 23), (25, 12)])
def test_a_longer_series_is_never_too_short_to_test(years, stretches):
    trends = rank_trends(series(0, rising=True, years=years))
    assert trends.sizes["time"] == stretches >= LEAST_TO_TEST


def test_countries_rise_and_fall_only_in_the_true_order_of_years(shared):
    table = pd.read_csv(shared / "icews-countries" / "icews_countries.csv.gz")
    years = table.year.unique()

    def moved(order):
        ordered = table.assign(year=table.year.map(dict(zip(years, order, strict=True))))
        columns = {"source": "i", "target": "j", "time": "year"}
        net = mx.read(ordered, **columns, layer_columns=["verbCoop", "verbConf"], directed=True)
        return rank_trends(net).q_value.to_series().loc[lambda q: q <= 0.05].index

    assert "Iraq" in moved(years)
    rng = np.random.default_rng(0)
    assert sum(len(moved(rng.permutation(years))) > 0 for _ in range(20)) <= 3  # One is expected.
