import math
from itertools import product

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from benchmarks import steady
from tests.reference import information_twins
from tests.reference.dense import Dense
from tests.support.tables import random_table

SAMPLES = 44_850


def result_of(strengths):
    """An iinf result with these values of s, as [time, source, target]."""
    times, layers, _ = strengths.shape
    bits = strengths**2 * (1 - np.eye(layers)) / (2 * SAMPLES * math.log(2))
    names = {"time": range(times), "source_layer": range(layers), "target_layer": range(layers)}
    bits = xr.DataArray(bits, names)
    ties = xr.full_like(bits, 9, int)
    return xr.Dataset(
        {
            "iinf": bits,
            "samples": SAMPLES,
            "sign": ties // 9,
            "observed": ties,
            "expected": ties / 2,
        }
    )


def noise(times=16, layers=6, seed=0):
    return np.random.default_rng(seed).rayleigh(size=(times, layers, layers))


def airlines(seed, mergers=()):
    return mx.generate(nodes=300, layers=15, snapshots=17, mergers=mergers, seed=seed)


def assert_scores_equal_the_twin(compute):
    table = random_table(8, times=10, rows=700)
    dense = Dense(table, ["L1"])
    result = mx.iinf(mx.read(table, directed=["L1"]), compute=compute)
    events = mx.shocks(result, threshold=0.7, min_ties=0)
    expected = {}
    for u, v in product(dense.layers, repeat=2):
        steps = [
            information_twins.information(dense.samples([(t - 1, u), (t, v), (t - 1, v)]))
            for t in range(1, 10)
        ]
        evidence = [(abs(s["bits"]), s["samples"], s["observed"] - s["expected"]) for s in steps]
        scores = information_twins.shock_scores(*zip(*evidence, strict=True))
        expected |= {(t, u, v): score for t, score in enumerate(scores, 1) if abs(score) > 0.7}
    pairs = events.dropna().set_index(["time", "source_layer", "target_layer"])
    assert pairs.score.to_dict() == pytest.approx(expected)
    assert set(zip(pairs.kind, pairs.score > 0, strict=True)) == {("spike", True), ("dip", False)}
    assert events.score.abs().is_monotonic_decreasing


@pytest.mark.parametrize("compute", [True, False])
def test_scores_equal_the_twin(chunking, compute):
    assert_scores_equal_the_twin(compute)


def test_scores_equal_the_twin_on_a_cluster(client, tiny_chunks):
    assert_scores_equal_the_twin(compute=False)


def test_a_lazy_result_is_counted_once(tiny_chunks, monkeypatch):
    from mxdask.measures.information import contingency

    calls, count_states = [], contingency.count_states
    monkeypatch.setattr(contingency, "count_states", lambda *a: calls.append(1) or count_states(*a))
    lazy = mx.iinf(mx.read(random_table(8, times=10)), compute=False)
    lazy.compute()
    once = len(calls)
    mx.shocks(lazy)
    assert len(calls) == 2 * once > 0


@pytest.mark.parametrize("seed", range(5))
def test_a_merger_ranks_first_and_no_merger_raises_no_alarm(seed):
    first = mx.shocks(mx.iinf(airlines(seed, [(3, 7, 9)]))).loc[1]
    assert first[["time", "kind", "source_layer", "target_layer"]].tolist() == [9, "spike", 3, 7]
    assert first.iinf > 100 * first.usual_iinf
    quiet = mx.shocks(mx.iinf(airlines(seed)))
    assert quiet.empty
    assert quiet.columns.tolist() == first.index.tolist()


def test_a_fall_and_a_later_rise_of_all_pairs_are_found_once_each(chunking):
    strengths = noise(times=40)
    strengths[:4] += 3
    strengths[25:] += 2
    result = result_of(strengths)
    shifts = mx.shocks(result).query("source_layer.isna()")
    assert shifts[["time", "kind"]].values.tolist() == [[4, "system fall"], [25, "system rise"]]
    bits = result.iinf.values.reshape(40, -1)
    assert shifts.score.tolist() == pytest.approx(
        [information_twins.shift_score(bits, SAMPLES, cut) for cut in (4, 25)]
    )
    means = [bits[span].sum(axis=1).mean() / 30 for span in (slice(4, 12), slice(4))]
    assert [shifts.iinf.iloc[0], shifts.usual_iinf.iloc[0]] == pytest.approx(means)


def test_a_trend_or_one_pair_is_no_system_shift():
    assert mx.shocks(result_of(noise() + 3 * np.arange(16)[:, None, None])).empty
    strengths = noise(layers=10)
    strengths[11:, 0, 1] += 500
    assert mx.shocks(result_of(strengths)).kind.tolist() == ["spike"] * 5


def test_a_coincidence_in_sparse_layers_is_no_alarm():
    edges = {(t, "a"): [(t, 50)] for t in range(10)} | {(5, "b"): [(4, 50)]}
    result = mx.iinf(mx.read(edges, nodes=range(5000)))
    assert mx.shocks(result, threshold=1.5, min_ties=0).observed.tolist() == [1]
    assert mx.shocks(result, threshold=1.5).empty
    assert mx.shocks(result, min_ties=0).empty


def test_takes_the_number_of_samples_at_each_time():
    result = mx.iinf(airlines(0, [(3, 7, 9)]).sel(layer=[3, 5, 7]), within=5)
    pair = result.sel(source_layer=3, target_layer=7)
    assert len(set(pair.samples.values)) > 1
    scores = information_twins.shock_scores(
        pair.iinf.values, pair.samples.values, (pair.observed - pair.expected).values
    )
    assert mx.shocks(result).score[1] == pytest.approx(max(scores))


def test_partial_periods_are_left_out():
    strengths = noise(times=10)
    strengths[9, 0, 1] = 50
    result = result_of(strengths)
    assert mx.shocks(result).time.tolist() == [9]
    assert mx.shocks(result.assign_coords(partial=result.time == 9)).empty
    with pytest.raises(mx.InputError, match=r"at least 8 transitions.* has 7, leaving out 3"):
        mx.shocks(result.assign_coords(partial=result.time > 6))


def test_a_period_is_judged_once_it_is_closed():
    days = pd.date_range("2022-01-01", "2022-12-31")
    table = steady.events(np.random.default_rng(0), "uniform", 500, days, daily=30, layers=2)
    copies = table.query("layer == 0 and time.dt.month == 11").assign(layer=1, time=days[-31])
    table = pd.concat([table, copies])
    running = mx.iinf(mx.read(table[table.time <= "2022-12-30"], period="month"))
    assert (running.partial.sum(), running.open.values.tolist()) == (0, [False] * 10 + [True])
    assert mx.shocks(running).empty
    for result in (running.drop_vars("open"), mx.iinf(mx.read(table, period="month"))):
        assert mx.shocks(result).time.tolist() == [days[-31]]


def test_a_short_month_is_no_shock_in_a_large_network():
    months = pd.date_range("2022-01-01", periods=24, freq="MS")
    days = months.days_in_month.to_numpy()
    # Where close ties fill a layer, a shorter month before leaves more to predict.
    strengths = noise(23, 3) + 3000 * (days[:-1, None, None] / 30) ** -1.5
    result = result_of(strengths).assign_coords(time=months[1:])
    assert mx.shocks(result).empty
    result.iinf[5, 0, 1] *= 1.5
    assert mx.shocks(result).time.tolist() == [months[6]]


def test_chance_moves_sparse_layers_further():
    """Ties in both layers, among 10⁶ nodes: a calm run of a Poisson count, and one high draw."""
    observed = np.array([20, 21, 19, 20, 20, 40, 21, 19, 20, 20])[:, None, None]
    result = result_of(np.sqrt(2 * observed * 12) * np.ones((10, 2, 2)))
    result = result.assign(observed=result.observed * 0 + observed, expected=result.expected * 0)
    assert mx.shocks(result.assign(iinf=result.iinf * SAMPLES / 5e11, samples=5e11)).empty


def test_takes_selections_and_dates():
    strengths = noise()
    strengths[5, 2, 1] = 50
    result = result_of(strengths).assign_coords(time=pd.date_range("2000", periods=16, freq="YS"))
    for selected in (
        result.sel(source_layer=2, target_layer=1),
        result.sel(target_layer=[4, 1]).expand_dims(lag=[1]),
    ):
        (event,) = mx.shocks(selected).itertuples()
        assert (event.time.year, event.source_layer, event.target_layer) == (2005, 2, 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda result: result.iinf, "whole Dataset"),
        (lambda result: result.isel(time=0), "over time"),
        (lambda result: result.where(result.time > 1), "with gaps"),
        (lambda result: result.expand_dims(lag=[1, 2]), "Choose one lag"),
    ],
)
def test_refuses_other_results(change, message):
    with pytest.raises(mx.InputError, match=message):
        mx.shocks(change(result_of(noise())))


def test_sparse_event_data_gives_a_short_table(shared):
    files = sorted((shared / "icews-2005-2015").glob("icews_*.txt"))
    net = mx.read(files, source=0, layer=1, target=2, time=3, period="year")
    with dask.config.set({"mxdask.task-counts": 1 << 17}):
        events = mx.shocks(mx.iinf(net, compute=False), threshold=3.5)
    result = mx.iinf(net)
    pd.testing.assert_frame_equal(events, mx.shocks(result, threshold=3.5))
    assert 0 < len(events) < 50 < len(mx.shocks(result, threshold=1.5))
