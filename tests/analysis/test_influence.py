"""What ``analyze`` says about influence, on networks whose couplings are known."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from mxdask.analysis import influence
from mxdask.analysis.influence import check_influence
from mxdask.analysis.influence_wording import describe_influence

NODES = 60
PAIRS = np.transpose(np.triu_indices(NODES, 1))
HUBS = np.minimum(1.2 / (PAIRS + 1).prod(axis=1) ** 0.5, 0.8)


def table(layers, snapshots, copies=(), chances=HUBS):
    """Layers that share their chances. In the snapshots ``copies``, L1 copies a third of L0."""
    rng = np.random.default_rng(layers + snapshots)
    present = rng.random((snapshots, layers, len(PAIRS))) < chances
    for time in copies:
        present[time, 1] |= present[time - 1, 0] & (rng.random(len(PAIRS)) < 1 / 3)
    times, layer, pair = np.nonzero(present)
    names = {"layer": [f"L{i}" for i in layer], "time": times}
    return pd.DataFrame(PAIRS[pair], columns=["source", "target"]).assign(**names)


def checked(net, **options):
    checks = check_influence(net, mx.iinf(net, **options), seed=0)
    return checks, " ".join(finding.text for finding in describe_influence(checks))


def passed(checks):
    rows = checks.to_dataframe().query("significant")
    return list(zip(rows.source_layer, rows.target_layer, strict=True))


def test_a_coupling_is_found_with_its_counts_and_its_limits():
    net = mx.read(table(6, 4, copies=[1, 2, 3]))
    checks, text = checked(net)
    assert (checks.plan, checks.chosen_on, checks.tests) == ("held out", 2, 20)
    assert passed(checks) == [("L0", "L1")]
    row = checks.isel(pair=int(checks.significant.argmax("pair")))
    alone = mx.iinf(net, null="degree", pairs=[("L0", "L1")], permutations=400)
    alone = alone.sel(source_layer="L0", target_layer="L1", time=3)
    assert row.null_expected.item() == pytest.approx(alone.null_expected.item())
    assert row.formed_in_source + row.kept_in_source == row.observed == alone.observed
    assert f"“L0” helps to predict “L1” in snapshot 3: {row.observed.item()} of" in text
    assert f"against {row.null_expected.item():.0f} expected" in text
    assert "Shared hubs are ruled out. Not ruled out" in text
    xr.testing.assert_identical(checked(net, compute=False)[0], checks)


def test_shared_hubs_fire_the_gamma_test_and_nothing_else():
    checks, text = checked(mx.read(table(6, 4)))
    assert checks.gamma_fires > 10
    assert not passed(checks)
    assert text.startswith("No layer was found to predict another")


def test_the_last_transition_does_not_choose_the_pairs():
    same = table(6, 4)
    changed = pd.concat(
        [same, same.query("time == 2 and layer == 'L0'").assign(time=3, layer="L1")]
    )
    chosen = [checked(mx.read(each))[0].coords.to_dataset() for each in (same, changed)]
    xr.testing.assert_equal(*chosen)


def test_with_one_transition_the_untested_pairs_count():
    checks, text = checked(mx.read(table(6, 2, copies=[1])))
    assert (checks.plan, checks.tests, checks.sizes["pair"]) == ("single", 30, 20)
    assert passed(checks) == [("L0", "L1")]
    assert checks.null_q_value.min() == pytest.approx(30 / 601)
    assert "the rest count as failed" in text


def test_with_one_transition_a_huge_family_is_narrowed_by_size(monkeypatch):
    monkeypatch.setattr(influence, "LARGEST_FAMILY", 6)
    rows = table(5, 2, copies=[1])
    checks, text = checked(mx.read(rows[(rows.layer < "L3") | (rows.index % 4 == 0)]))
    assert {*checks.source_layer.values, *checks.target_layer.values} == {"L0", "L1", "L2"}
    assert "over the 6 pairs with the most ties" in text


def test_the_shift_test_tells_a_coupling_from_a_lasting_affinity():
    checks, text = checked(mx.read(table(2, 22, copies=range(1, 22))))
    assert checks.shift_q_value.min() == 0.05
    assert "and so are lasting affinities" in text
    lasting = 0.5 * (np.random.default_rng(0).random(len(PAIRS)) < 0.2)
    checks, text = checked(mx.read(table(2, 22, chances=lasting)))
    assert len(passed(checks)) == 2
    assert "the timing did not stand out" in text
    assert all(finding.weak for finding in describe_influence(checks)[:2])
    assert checked(mx.read(table(2, 21, copies=range(1, 21))))[0].shift_p_value.count() == 0


def test_the_shift_tests_transitions_do_not_choose_the_pairs():
    checks, _ = checked(mx.read(table(6, 25, copies=range(1, 25))))
    assert (checks.chosen_on, checks.shifts) == (3, 21)


def test_partial_periods_are_left_out():
    rows = table(2, 4, copies=[3])
    days = np.where(rows.time < 3, rows.index % 365, rows.index % 30)
    dates = pd.to_datetime((2001 + rows.time).astype(str)) + pd.to_timedelta(days, "D")
    net = mx.read(rows.assign(time=dates), period="year")
    checks, text = checked(net)
    assert not passed(checks)
    assert "in 2003 beyond" in text
    assert "every transition has a partial period" in checked(net.sel(time=["2003", "2004"]))[1]


def test_layers_too_large_to_rewire_are_named(monkeypatch):
    rows = table(3, 3, copies=[1, 2])
    net = mx.read(rows[(rows.layer == "L0") | (rows.index % 5 == 0)])
    monkeypatch.setattr(influence, "MOST_PROPOSALS", 199 * 10 * 50)
    checks, text = checked(net)
    assert "L0" in checks.too_large
    assert "L0" not in checks.source_layer.values
    assert "Left untested, as rewiring would take too long" in text
    monkeypatch.setattr(influence, "MOST_PROPOSALS", 1)
    assert checked(net)[1].startswith("Left untested, as rewiring would take too long: 6 pairs")


def test_empty_layers_leave_nothing_to_test():
    net = mx.read({(0, "a"): [(0, 1)], (1, "b"): [(0, 1)]})
    assert checked(net)[1].startswith("No influence could be tested")
