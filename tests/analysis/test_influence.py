"""What ``analyze`` says about influence, on networks whose couplings are known."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from mxdask.analysis import influence
from mxdask.analysis.influence_wording import describe_influence
from mxdask.analysis.verdicts import influence_test

NODES = 60
PAIRS = np.transpose(np.triu_indices(NODES, 1))
HUBS = np.minimum(1.2 / (PAIRS + 1).prod(axis=1) ** 0.5, 0.8)
LASTING = 0.5 * (np.random.default_rng(0).random(len(PAIRS)) < 0.4)


def table(layers, snapshots, copies=(), chances=HUBS):
    """Layers that share their chances. In the snapshots ``copies``, L1 copies a third of L0."""
    rng = np.random.default_rng(layers + snapshots)
    chances = np.reshape(chances, (-1, 1, len(PAIRS)))
    present = rng.random((snapshots, layers, len(PAIRS))) < chances
    for time in copies:
        present[time, 1] |= present[time - 1, 0] & (rng.random(len(PAIRS)) < 1 / 3)
    times, layer, pair = np.nonzero(present)
    names = {"layer": [f"L{i}" for i in layer], "time": times}
    return pd.DataFrame(PAIRS[pair], columns=["source", "target"]).assign(**names)


def analyzed(net):
    results = mx.analyze(net, similarity_layers=2, permutations=2)
    text = " ".join(finding.text for finding in describe_influence(results))
    return results[influence_test(results)], text


def passed(test):
    rows = test.to_dataframe().reset_index().query("significant")
    return list(zip(rows.source_layer, rows.target_layer, strict=True))


def test_a_coupling_leads_and_is_given_with_its_interval():
    net = mx.read(table(4, 13, copies=range(1, 13)))
    test, text = analyzed(net)
    xr.testing.assert_identical(test, mx.lead_lag(net))
    assert passed(test) == [("L0", "L1")]
    pair = test.sel(lag=1, source_layer="L0", target_layer="L1")
    effect, low, high = (
        f"{100 * pair[x].item():.0f}" for x in ("effect", "effect_low", "effect_high")
    )
    assert text.startswith(
        "“L0” leads “L1”: where a tie forms in the first, one is likelier in the second a snapshot "
        "later. “L0” leads “L1”. Where a tie of “L0” had just formed, the two nodes had a tie of "
        f"“L1” a snapshot later {effect} percentage points more often (likely {low} to {high}) "
        "than where one had just ended."
    )
    assert "these alone" not in text
    assert "these alone" in analyzed(net.sel(time=slice(0, 5)))[1]


def test_lasting_affinities_are_no_finding():
    test, text = analyzed(mx.read(table(3, 13, chances=LASTING)))
    assert not passed(test)
    assert re.match(
        r"No layer was found to predict another.* by [\d.]+ percentage points at most", text
    )
    assert "too few" not in text


def test_a_hidden_driver_moves_layers_together():
    flips = np.random.default_rng(1).random((60, len(PAIRS))) < 0.15
    test, text = analyzed(mx.read(table(2, 60, chances=0.1 + 0.6 * (flips.cumsum(axis=0) % 2))))
    assert len(passed(test)) == 2
    assert "“L0” moves together with “L1”" in text
    assert " leads " not in text


def test_too_few_changes_are_not_called_no_effect():
    rows = table(2, 13, chances=LASTING)
    still = pd.concat([rows[rows.time == 0].assign(time=time) for time in range(13)])
    assert analyzed(mx.read(still))[1].startswith("The data has too few changes")
    mixed = pd.concat([rows, still[still.layer == "L0"].assign(layer="still")])
    assert (
        "For 4 of the 6 pairs of layers (each way counts as one), there are too few"
        in analyzed(mx.read(mixed))[1]
    )


def test_two_snapshots_show_only_shared_ties_and_the_untested_pairs_count():
    checks, text = analyzed(mx.read(table(6, 2, copies=[1])))
    assert (checks.tests, checks.sizes["pair"]) == (30, 20)
    assert passed(checks) == [("L0", "L1")]
    assert checks.null_q_value.min() == pytest.approx(30 / 601)
    assert f"“L0” shares ties with “L1”: {checks.observed.values[0]} of its" in text
    assert text.startswith("One step in time cannot show which layer leads, but “L0” shares")
    assert "no layer's ties clearly turn up in another" in analyzed(mx.read(table(6, 2)))[1]


def test_with_two_snapshots_a_huge_family_is_narrowed_by_size(monkeypatch):
    monkeypatch.setattr(influence, "LARGEST_FAMILY", 6)
    rows = table(5, 2, copies=[1])
    checks, text = analyzed(mx.read(rows[(rows.layer < "L3") | (rows.index % 4 == 0)]))
    assert {*checks.source_layer.values, *checks.target_layer.values} == {"L0", "L1", "L2"}
    assert "over 6 tests" in text


def test_partial_periods_are_left_out():
    rows = table(2, 3, copies=[2])
    days = np.where(rows.time < 2, rows.index % 365, rows.index % 30)
    dates = pd.to_datetime((2001 + rows.time).astype(str)) + pd.to_timedelta(days, "D")
    net = mx.read(rows.assign(time=dates), period="year")
    checks, _ = analyzed(net)
    assert checks.time == "2002-01-01"
    assert not passed(checks)
    later = mx.analyze(net.sel(time=["2002", "2003"]), permutations=2)
    assert "every transition has a partial period" in later["network"].no_lead_lag


def test_layers_too_large_to_rewire_are_named(monkeypatch):
    rows = table(3, 2, copies=[1])
    net = mx.read(rows[(rows.layer == "L0") | (rows.index % 5 == 0)])
    monkeypatch.setattr(influence, "MOST_PROPOSALS", 199 * 10 * 50)
    checks, text = analyzed(net)
    assert "L0" in checks.too_large
    assert "L0" not in checks.source_layer.values
    assert "Left untested, as it would take too long" in text
    monkeypatch.setattr(influence, "MOST_PROPOSALS", 1)
    assert analyzed(net)[1].startswith("Left untested, as it would take too long: 6 pairs")


def test_empty_layers_leave_nothing_to_test():
    net = mx.read({(0, "a"): [(0, 1)], (1, "b"): [(0, 1)]})
    assert analyzed(net)[1].startswith("Nothing could be tested")
