"""The extracts for a spreadsheet, against the same choice made from the full tables."""

import pandas as pd
import pytest

import mxdask as mx
from mxdask.analysis import short_tables as module
from mxdask.analysis.short_tables import full_tables, short_tables
from mxdask.io.results import tidy


@pytest.fixture(scope="module")
def results():
    net = mx.generate(nodes=300, layers=4, snapshots=9, edges=6000, couplings=[(1, 0)])
    return mx.analyze(net, permutations=20)


@pytest.fixture
def cut(results, monkeypatch):
    monkeypatch.setattr(module, "MOST_ROWS", 20)
    monkeypatch.setattr(module, "_LEAST_PAIRS", 0)
    return {name: table.rows for name, table in short_tables(results)}


def test_every_row_is_one_of_the_full_table(results, cut):
    for name, result in full_tables(results).items():
        full = tidy(result)
        rows = cut[name][[column for column in cut[name] if column in full]]
        assert min(len(full), 1) <= len(rows) <= 20, name
        assert not rows.duplicated().any()
        assert len(rows.merge(full[rows.columns].drop_duplicates())) == len(rows), name


def test_each_layer_lists_its_own_leaders(results, cut):
    full = tidy(results["pagerank"])
    full["rank"] = full.groupby("layer").score.rank(method="min", ascending=False).astype(int)
    expected = full[full["rank"] <= 5].sort_values(["layer", "rank"]).reset_index(drop=True)
    pd.testing.assert_frame_equal(cut["pagerank"], expected[["layer", "rank", "node", "score"]])


def test_the_planted_lead_comes_first(results, cut):
    rows = cut["lead_lag"]
    assert rows.loc[0, ["source_layer", "target_layer", "leads"]].tolist() == [1, 0, True]
    assert len(rows) == results["lead_lag"].significant.sum() < results["lead_lag"].p_value.count()


def test_pairs_come_once_and_nodes_whole(results, cut):
    assert (cut["mutual_information"].layer_a < cut["mutual_information"].layer_b).all()
    leaders = results["multirank"].score.to_series().nlargest(20).index
    assert cut["participation"].node.tolist() == leaders.tolist()
    listed, full = cut["communities"], tidy(results["communities"]).query("community >= 0")
    assert listed.community.is_monotonic_increasing
    assert set(listed.node) == set(leaders[: listed.node.nunique()])
    assert len(listed) == full.node.isin(listed.node).sum()


def test_equal_scores_share_a_rank_and_two_snapshots_name_their_pairs():
    star = [(0, leaf) for leaf in range(1, 4)]
    net = mx.read({(time, layer): star for time in (1, 2) for layer in "ab"})
    tables = dict(short_tables(mx.analyze(net, permutations=2)))
    assert tables["multirank"].rows["rank"].tolist() == [1, 2, 2, 2]
    assert set(tables["influence_checks"].rows.source_layer) == {"a", "b"}
