"""Fitting, predicting and saving."""

import json

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import mxdask as mx
from tests.support.forecasts import before, read, series
from tests.support.settings import TINY_CHUNKS

KEY = ["layer", "source", "target"]
ASKED = [("L2", "n003"), ("L1", "n020"), ("L0", "n000")]


def forecasts(model, net):
    found = [
        model.predict(net, top=40, **how) for how in ({}, {"sources": ASKED}, {"targets": ASKED})
    ]
    return pd.concat(found, ignore_index=True)


def test_each_layer_gets_its_likeliest_ties(model, net):
    everything, best = model.predict(net, top=10**9), model.predict(net, top=5)
    assert best.columns.tolist() == [*KEY, "probability"]
    assert_frame_equal(best, everything.groupby("layer").head(5).reset_index(drop=True))
    assert everything.groupby("layer").probability.is_monotonic_decreasing.all()
    assert everything.probability.between(0, 1, inclusive="neither").all()
    assert not everything.duplicated(KEY).any()
    assert (everything.source != everything.target).all()
    assert everything.query("layer == 'L1'").eval("source < target").all()
    assert best.attrs["after"] == "6"


def test_a_tie_has_one_probability_however_it_is_asked_for(model, net):
    everything = model.predict(net, top=10**9).set_index(KEY).probability
    for end in ("source", "target"):
        found = model.predict(net, top=12, **{f"{end}s": ASKED})
        assert found[["layer", end]].values.tolist() == [list(q) for q in ASKED for _ in range(12)]
        for layer, *ends, probability in found.values:
            assert probability == everything[layer, *(sorted(ends) if layer == "L1" else ends)]


def test_repeated_and_empty_queries(model, net):
    once = model.predict(net, sources=ASKED)
    assert_frame_equal(model.predict(net, sources=iter(ASKED * 2)), once)
    assert_frame_equal(model.predict(net, sources=pd.DataFrame(ASKED)), once)
    assert_frame_equal(model.predict(net, sources=[]), once[:0])
    both = pd.concat([once, model.predict(net, targets=ASKED)]).drop_duplicates(ignore_index=True)
    assert_frame_equal(model.predict(net, sources=ASKED, targets=ASKED), both)


def test_batches_change_nothing(model, net, monkeypatch):
    expected = forecasts(model, net)
    monkeypatch.setattr("mxdask.measures.forecast.predicting.AT_ONCE", 100)
    monkeypatch.setattr("mxdask.measures.forecast.trees._SCORED_AT_ONCE", 37)
    assert_frame_equal(forecasts(model, net), expected, check_exact=True)


def test_a_hub_keeps_its_likeliest_partners(model, monkeypatch):
    leaves = [f"leaf{i:03}" for i in range(300)]
    rows = [("hub", leaf, "L0", 0) for leaf in leaves]
    rows += [("hub", leaves[200], "L0", t) for t in (1, 2)] + [
        ("a", "b", k, 2) for k in ("L1", "L2")
    ]
    net = read(pd.DataFrame(rows, columns=["source", "target", "layer", "time"]))
    monkeypatch.setattr("mxdask.measures.forecast.predicting.MOST_PARTNERS", 5)
    assert model.predict(net, sources=[("L0", "hub")], top=1).target.item() == leaves[200]
    assert len(model.predict(net, sources=[("L0", "hub")], top=300)) == 300


def test_a_later_network_may_order_its_layers_otherwise(model, net):
    assert_frame_equal(forecasts(model, net.sel(layer=["L2", "L0", "L1"])), forecasts(model, net))


def test_a_node_with_no_past_gets_the_busiest_first(model, table):
    fans = pd.DataFrame(
        {"source": [f"n{i:03}" for i in range(30)], "target": "star", "layer": "L0"}
    )
    extra = [fans.assign(time=time) for time in range(7)] + [fans[:1].assign(source="new", time=7)]
    later = before(read(pd.concat([table, *extra]).fillna({"weight": 1})), 7)
    found = model.predict(later, sources=[("L0", "new")])
    assert found.target[0] == "star"
    assert found.probability.nunique() > 20


def test_a_layer_with_no_past_and_a_network_with_no_ties(model, table):
    net = before(read(table.query("layer != 'L2' or time == 6")), 6)
    assert set(model.predict(net).layer) == {"L0", "L1"}
    assert 0 < model.predict(net, sources=[("L2", "n000")]).probability.max() < 0.05
    assert forecasts(model, read(table.assign(source=table.target))).empty


def test_new_ties_come_from_shared_neighbours():
    """Each snapshot starts paths a - b - c among new nodes, and closes the last one's."""
    rows = []
    for time in range(6):
        for a in range(300 * time, 300 * time + 300, 3):
            rows += [(a, a + 1, time), (a + 1, a + 2, time), (a, a + 2, time + 1)]
    net = before(mx.read(pd.DataFrame(rows, columns=["source", "target", "time"])), 6)
    best = mx.fit_forecast(net).predict(net, top=50)
    assert (best.source >= 1500).all()
    assert (best.target == best.source + 2).all()
    assert best.probability.min() > 0.8


def test_nothing_leaks(model, net, table):
    """Every row from time 5 on changes, with new nodes that sort first and last."""
    other = series(9, nodes=60).query("time >= 5")
    other = other.assign(source=other.source.str.replace("n01", "a01"), weight=7)
    changed = before(read(pd.concat([table.query("time < 5"), other])), 5)
    assert len(changed.nodes) > len(net.nodes) + 20
    assert mx.fit_forecast(changed) == model
    assert_frame_equal(
        forecasts(model, changed), forecasts(model, before(net, 5)), check_exact=True
    )


def test_chunks_and_row_order_change_nothing(model, net, table):
    with dask.config.set(TINY_CHUNKS):
        shuffled = read(table.sample(frac=1, random_state=0))
        assert mx.fit_forecast(before(shuffled, 5)) == model
        found = forecasts(model, shuffled)
    assert_frame_equal(found, forecasts(model, net), check_exact=True)


def test_an_appended_store_changes_nothing(model, net, table, tmp_path):
    is_first = (table.time < 2) & (table.source > "n004") & (table.target > "n004")
    read(table[is_first]).save(tmp_path / "net.mx")
    read(table[~is_first]).save(tmp_path / "net.mx", append=True, allow_repeats=True)
    stored = mx.read(tmp_path / "net.mx")
    assert stored.layout.node_positions is not None
    assert mx.fit_forecast(before(stored, 5)) == model
    assert_frame_equal(forecasts(model, stored), forecasts(model, net), check_exact=True)


def test_a_cluster_changes_nothing(model, net, tested, table, cluster):
    expected = forecasts(model, net)
    with cluster.get_client(), dask.config.set({k: 4 * v for k, v in TINY_CHUNKS.items()}):
        spread = read(dd.from_pandas(table, npartitions=3))
        assert mx.fit_forecast(before(spread, 5)) == model
        assert_frame_equal(forecasts(model, spread), expected, check_exact=True)
        assert mx.backtest(spread, start=5).identical(tested)


def test_a_partial_last_period_is_left_out(table):
    days = np.random.default_rng(0).integers(7, size=len(table)) + 7 * table.time
    dated = table.assign(time=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))
    whole, partial = (read(dated[days < stop], period="week") for stop in (42, 44))
    model = mx.fit_forecast(partial)
    assert model == mx.fit_forecast(whole)
    with pytest.warns(UserWarning, match="only part of the last period, 2024-02-12"):
        assert_frame_equal(model.predict(partial), model.predict(whole))
    assert mx.backtest(partial, start="2024-02-05").sizes["time"] == 1
    with pytest.raises(mx.OptionError, match="only a partial period"):
        mx.backtest(partial, start="2024-02-12")
    with pytest.raises(mx.InputError, match="period='week', and this network has period='day'"):
        model.predict(read(dated, period="day"))


@pytest.mark.parametrize("later", [[1, 2], [1], [2], [9]])
def test_the_least_data_gives_a_forecast(later):
    rows = [("a", "b", time) for time in (0, *later)] + [("c", "c", 2)]
    net = mx.read(pd.DataFrame(rows, columns=["source", "target", "time"]), period=1)
    found = mx.fit_forecast(net).predict(net)
    assert found[["source", "target"]].values.tolist() == [["a", "b"]]
    assert 0 < found.probability.item() < 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _, net: mx.fit_forecast(before(net, 2)), "at least three snapshots.*has 2"),
        (lambda _, net: mx.fit_forecast(net.aggregate("time")), "no time dimension"),
        (lambda _, net: mx.fit_forecast(net.sel(node=["n000"])), "ties in at least two"),
        (lambda _, net: mx.fit_forecast(net.to_pandas()), "mx.read"),
        (lambda model, net: model.predict(before(net, 2)), "at least three snapshots"),
        (lambda model, _: model.save(None), "must name a file"),
        (lambda model, net: model.predict(net, top=0), "top must be"),
        (lambda model, net: model.predict(net, sources=[("l1", "n000")]), "Did you mean 'L1'"),
        (lambda model, net: model.predict(net, targets=[("L1", "Zed")]), "no node 'Zed'"),
        (lambda model, net: model.predict(net, sources=("L1", "n000")), "list of pairs"),
        (lambda model, net: model.predict(net, sources=7), "list of pairs"),
        (lambda model, net: model.predict(net.sel(layer=["L0", "L1"])), "lacks.*'L2'"),
        (lambda model, net: model.predict(mx.read(net.to_pandas(), directed=True)), "'L1' are dir"),
        (
            lambda _, net: mx.fit_forecast(net.sel(layer=["L0"])).predict(net),
            "not fitted on the layers 'L1', 'L2'",
        ),
    ],
)
def test_errors_name_their_cause(model, net, call, message):
    with pytest.raises(mx.MxdaskError, match=message):
        call(model, net)


def test_a_saved_model_opens_the_same(model, net, tmp_path, bucket):
    for path in (tmp_path / "model.json", f"{bucket}/model.json"):
        model.save(path)
        assert mx.open_forecast(path) == model
        with pytest.raises(mx.OutputError, match="exists"):
            model.save(path)
        model.save(path, overwrite=True)
    assert_frame_equal(mx.open_forecast(path).predict(net), model.predict(net), check_exact=True)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace("E-1", "E-2", 1), "checksum"),
        (lambda text: text.replace('"model"', '"other"', 1), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"mxdask_forecast_format": 2}), "Upgrade"),
        (lambda _: "[1]", "no forecast model"),
        (lambda _: "\x80\x04", "damaged"),
    ],
)
def test_a_damaged_file_is_refused(model, tmp_path, spoil, message):
    path = tmp_path / "model.json"
    with pytest.raises(mx.InputError, match="nothing at"):
        mx.open_forecast(path)
    model.save(path)
    path.write_text(spoil(path.read_text()), encoding="latin-1")
    with pytest.raises(mx.StoreError, match=message):
        mx.open_forecast(path)
