"""The backtest against scores worked out from ``predict``, on placebos, and on public data."""

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from mxdask.analysis.forecast_wording import helped_layers, other_layers_help
from mxdask.measures.forecast import trials
from tests.reference.forecast_twins import average_precision, reciprocal_rank
from tests.support.forecasts import before, read, series
from tests.support.settings import TINY_CHUNKS

BY_TIME = ["mrr", "average_precision", "ties", "candidates", "expected", "happened"]


def weights_in(net, layer, time):
    edges = net.sel(layer=[layer], time=time).to_pandas().query("source != target")
    return edges.set_index(["source", "target"]).weight.to_dict()


def partners(scores, node, side, directed):
    ends = [side] if directed else [0, 1]
    return {tie[1 - end]: s for tie, s in scores.items() for end in ends if tie[end] == node}


def mean_rank(ties, scores_for, directed):
    return np.mean(
        [
            reciprocal_rank(
                scores_for(tie[side], side),
                tie[1 - side],
                partners(ties, tie[side], side, directed),
            )
            for tie in ties
            for side in range(2)
        ]
    )


@pytest.fixture(scope="module")
def sparse():
    """Large enough that many ties are no candidates."""
    net = read(series(2, nodes=250, times=6, rows=120))
    return net, mx.fit_forecast(before(net, 4)), mx.backtest(net, start=4)


@pytest.mark.parametrize("layer", ["L0", "L1"])
@pytest.mark.parametrize("time", [4, 5])
def test_scores_follow_from_predict(sparse, layer, time):
    net, model, tested = sparse
    past, ties, directed = before(net, time), weights_in(net, layer, time), net.directed[layer]
    found = tested.sel(layer=layer, time=time, forecaster="model")

    def predicted(**options):
        table = model.predict(past, top=10**6, **options)
        return table[table.layer == layer].set_index(["source", "target"]).probability

    asked = [(layer, node) for node in net.nodes]
    by_side = predicted(sources=asked), predicted(targets=asked).swaplevel()
    assert found.ties == len(ties)
    assert found.mrr == pytest.approx(mean_rank(ties, lambda n, s: dict(by_side[s][n]), directed))
    scores = predicted()
    assert 0 < len(ties.keys() - set(scores.index)) < len(ties)
    assert found.average_precision == pytest.approx(average_precision(dict(scores), set(ties)))
    levels = pd.DataFrame(
        {"candidates": 1, "expected": scores, "happened": scores.index.isin(ties)}
    )
    for name, sums in levels.groupby(scores.round(1)).sum().items():
        np.testing.assert_allclose(found[name].to_series().loc[sums.index], sums)
        assert found[name].sum() == pytest.approx(sums.sum())


@pytest.mark.parametrize("layer", ["L0", "L1"])
def test_persistence_repeats_the_last_snapshot(sparse, layer):
    net, _, tested = sparse
    last, ties, directed = weights_in(net, layer, 4), weights_in(net, layer, 5), net.directed[layer]
    found = tested.sel(layer=layer, time=5, forecaster="persistence")
    expected = mean_rank(ties, lambda node, side: partners(last, node, side, directed), directed)
    assert found.mrr == pytest.approx(expected)
    assert found.average_precision == pytest.approx(average_precision(last, set(ties)))
    assert found.happened.sel(probability=1) == len(last.keys() & ties.keys())


def test_the_totals_weigh_every_tie_alike(tested):
    for score in ("mrr", "average_precision"):
        means = tested[score].weighted(tested.ties).mean(["time", "layer"])
        np.testing.assert_allclose(tested[f"overall_{score}"], means)
    gains = tested.mrr.sel(forecaster="model") - tested.mrr.sel(forecaster="own_layer")
    np.testing.assert_allclose(tested.layer_gain, gains.weighted(tested.ties).mean("time"))
    assert tested.gain == pytest.approx(gains.weighted(tested.ties).mean().item())


def test_samples_estimate_the_exact_scores(monkeypatch):
    net = mx.generate(nodes=400, layers=2, snapshots=6, couplings=[(0, 1)], directed=True)
    monkeypatch.setattr(trials, "_LEAST", 10**6)
    exact = mx.backtest(net, start=4)
    monkeypatch.setattr(trials, "_MOST", 9000)
    monkeypatch.setattr(trials, "_MOST_ASKED", 1500)
    monkeypatch.setattr(trials, "AT_ONCE", 100_000)
    sampled = mx.backtest(net, start=4)
    for name in ("overall_mrr", "overall_average_precision"):
        assert (sampled[name] != exact[name]).sel(forecaster="model")
        np.testing.assert_allclose(sampled[name], exact[name], atol=0.02)
    for name in ("expected", "happened"):
        sums = [each[name].sum(["time", "layer", "probability"]) for each in (sampled, exact)]
        np.testing.assert_allclose(*sums, rtol=0.03)


@pytest.mark.parametrize("most", [trials._MOST, 300], ids=["exact", "sampled"])
def test_later_rows_change_no_earlier_score(table, net, monkeypatch, most):
    """They bring new nodes, and a layer that sorts first."""
    monkeypatch.setattr(trials, "_MOST", most)
    other = series(9, nodes=60).query("time == 6")
    other = other.assign(source=other.source.str.replace("n01", "a01")).replace("L1", "A")
    changed = read(pd.concat([table.query("time < 6"), other]))
    found, expected = (mx.backtest(each, start=4)[BY_TIME] for each in (changed, net))
    xr.testing.assert_allclose(
        found.sel(time=[4, 5], layer=net.layers), expected.sel(time=[4, 5]), rtol=1e-12
    )
    assert not found.sel(time=6, layer=net.layers).mrr.equals(expected.sel(time=6).mrr)


def test_the_own_layer_baseline_sees_no_other_layer(table, tested):
    """After the fit, the other layers' ties turn round and get heavier. The candidates stay."""
    is_later = (table.time == 5) & (table.layer != "L0")
    other = table[is_later].rename(columns={"source": "target", "target": "source"})
    found = mx.backtest(read(pd.concat([table[~is_later], other.assign(weight=50)])), start=5)
    same = (found == tested).sel(time=6, layer="L0")
    for score in ("mrr", "average_precision"):
        assert same[score].values.tolist() == [False, True, True]


def test_chunks_change_nothing(table, tested):
    with dask.config.set({name: 3 * size for name, size in TINY_CHUNKS.items()}):
        assert mx.backtest(read(table), start=5).identical(tested)


def test_an_empty_snapshot_has_no_score(table):
    found = mx.backtest(read(table.query("time not in (2, 5)"), period=1), start=5)
    assert found.mrr.isnull().any(["layer", "forecaster"]).values.tolist() == [True, False]
    assert found.expected.sel(time=5).sum() > 0
    np.testing.assert_allclose(
        found.overall_mrr, found.mrr[1].weighted(found.ties[1]).mean("layer")
    )


@pytest.mark.parametrize("directed", [False, True])
def test_only_a_coupled_layer_gains(directed):
    shape = {"nodes": 300, "layers": 3, "snapshots": 6, "turnover": 0.7, "directed": directed}
    alone, coupled = (
        mx.backtest(mx.generate(**shape, couplings=c), start=4) for c in ([], [(1, 0)])
    )
    assert abs(alone.gain) < 0.01  # Its spread over seeds is 0.004.
    assert not other_layers_help(alone)
    assert helped_layers(alone).empty
    assert other_layers_help(coupled)
    assert helped_layers(coupled).index[0] == 0
    assert 2 not in helped_layers(coupled)
    assert alone.expected[:, :, 0].sum() / alone.happened[:, :, 0].sum() == pytest.approx(
        1, abs=0.06
    )
    lasting = alone.sel(forecaster="model", probability=0.3).sum()
    assert lasting.candidates > 2000
    assert lasting.happened / lasting.expected == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (2, "start=2 leaves 2 snapshots"),
        (7, "from 0 to 6, not 7"),
        ("soon", "from 0 to 6"),
        ([5], "a time"),
    ],
)
def test_a_bad_start_is_named(net, start, message):
    with pytest.raises(mx.OptionError, match=message):
        mx.backtest(net, start=start)


def test_by_default_the_last_fifth_is_forecast(net):
    assert mx.backtest(net).time.values.tolist() == [6]
    with pytest.raises(mx.InputError, match="only three"):
        mx.backtest(before(net, 3))


def test_it_can_be_swept(net, tested, tmp_path):
    net.save(tmp_path / "net.mx")
    run = {"measure": "backtest", "grid": {"start": [5, 6]}}
    plan = {"data": str(tmp_path / "net.mx"), "output": str(tmp_path / "out"), "run": [run]}
    assert mx.sweep(plan).computed == 2
    found = mx.open_results(tmp_path / "out")["backtest"].sel(start=5)
    for name in tested:
        np.testing.assert_array_equal(found[name].transpose(*tested[name].dims), tested[name])


def assert_useful(result):
    for scores in (result.overall_mrr, result.overall_average_precision):
        assert scores.idxmax() == "model"
    level = result[["happened", "candidates"]].sel(forecaster="model", probability=0.3).sum()
    assert level.candidates > 100
    assert level.happened / level.candidates == pytest.approx(0.3, abs=0.05)


def test_conflict_between_countries(shared):
    layers = ["verbCoop", "matlCoop", "verbConf", "matlConf"]
    file = shared / "icews-countries" / "icews_countries.csv.gz"
    net = mx.read(file, source="i", target="j", time="year", layer_columns=layers, directed=True)
    result = mx.backtest(net, start=2014)
    assert_useful(result)
    assert result.average_precision.sel(layer="matlConf", forecaster="model") > 0.71


def test_alliances_are_forecast_no_worse_than_by_persistence(shared):
    layers = [f"atop_{kind}" for kind in ("defense", "offense", "neutral", "nonagg", "consul")]
    columns = {"source": "ccode1", "target": "ccode2", "time": "year", "layer_columns": layers}
    net = mx.read(shared / "alliances" / "atop_alliance.csv", **columns, directed=True)
    result = mx.backtest(net, start=2012)
    for scores in (result.overall_mrr, result.overall_average_precision):
        assert scores.sel(forecaster="model") >= scores.sel(forecaster="persistence")
