"""``mxdask forecast``."""

import io

import pandas as pd
import pytest

import mxdask as mx
from tests.support.commands import run
from tests.support.forecasts import read, series

TABLE = series(0).replace("n000", "=SUM(A1)")
DATA = "ties.csv", "--directed-layer=L0", "--directed-layer=L2"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("ties.csv", index=False)


def test_the_folder_holds_what_python_gives(tmp_path):
    printed = " ".join(run("forecast", *DATA, "--backtest-from=5", "-o", "out").stdout.split())
    net, saved = read(TABLE), mx.open_results("out")
    model, tested = mx.fit_forecast(net), mx.backtest(net, start=5)
    assert mx.open_forecast("out/model.json") == model
    assert saved["backtest"].equals(tested)
    ties = model.predict(net)
    written = pd.read_csv("out/forecast.csv")
    pd.testing.assert_frame_equal(written, ties.replace("=SUM(A1)", "'=SUM(A1)"), check_dtype=False)
    skill = pd.read_csv("out/skill.csv", index_col=["time", "layer", "forecaster"])
    assert skill.mrr.to_dict() == pytest.approx(tested.mrr.to_series().to_dict())
    assert pd.read_csv("out/calibration.csv").happened.sum() == pytest.approx(tested.happened.sum())
    assert f"after snapshot 6 “{ties.source[ties.probability.idxmax()]}”" in printed
    assert "was {:.3f}, against {:.3f}".format(*tested.overall_mrr.values) in printed
    assert "exists" in run("forecast", *DATA, "-o", "out", status=2).stderr
    run("forecast", *DATA, "--no-backtest", "-o", "out", "--overwrite")
    assert not (tmp_path / "out" / "skill.csv").exists()


def test_three_snapshots_give_an_untested_forecast():
    result = run("forecast", *DATA, "--to=2", "--top=2")
    assert len(pd.read_csv(io.StringIO(result.stdout))) == 6
    assert "The forecast is untested. A backtest needs" in result.stderr


def test_errors():
    assert "at least three snapshots" in run("forecast", *DATA, "--to=1", status=2).stderr
    assert (
        "--backtest-from must be a time from 0 to 6"
        in run("forecast", *DATA, "--backtest-from=9", status=2).stderr
    )


def test_the_backtest_is_a_measure():
    table = pd.read_csv(io.StringIO(run("measure", "backtest", *DATA, "--start=5").stdout))
    assert set(table.time) == {5, 6}


def test_one_layer_by_year_with_labels_that_hold_terminal_codes():
    table = TABLE[TABLE.layer == "L0"].assign(time=lambda rows: (2000 + rows.time).astype(str))
    table[["source", "target"]] = "\u202e" + table[["source", "target"]]
    table.to_csv("ties.csv", index=False)
    said = run("forecast", "ties.csv", "--period=year", "-o", "out").stdout
    assert "The likeliest ties after 2006\n" in said
    assert "\u202e" not in said
    assert "own past" not in said
