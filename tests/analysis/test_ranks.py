"""What ``analyze`` says about who matters."""

import numpy as np
import pandas as pd

import mxdask as mx
from mxdask.analysis.rank_wording import describe_ranks
from mxdask.analysis.ranks import rank_trends
from tests.support.rankings import network


def series(seed, rising):
    """Twelve years of the same hubs. Node 40 may draw more ties each year."""
    rng, tables = np.random.default_rng(seed), []
    for year in range(2001, 2013):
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
    first, layers, bridges, *moves = said(results)
    assert first.startswith("By MultiRank")
    assert f"go to {results['multirank'].score.idxmax().item()} (" in first
    assert f"are “{results['multirank'].influence.idxmax().item()}” (" in layers
    assert "bridge the layers most" in bridges
    assert moves
    assert all("may be chance" in move for move in moves)
    ordered = said(mx.analyze(network(), ["L1", "L0"]))
    assert ordered[0].startswith("By combined Multiplex PageRank along “L1” → “L0”")


def test_a_planted_rise_is_named():
    results = mx.analyze(series(0, rising=True))
    assert "2012, the scores that rose most were those of 40 (" in said(results)[3]


def test_steady_data_seldom_has_a_trend():
    trends = [rank_trends(series(seed, rising=False), 0.85) for seed in range(20)]
    assert sum((each.q_value <= 0.05).any().item() for each in trends) <= 2
