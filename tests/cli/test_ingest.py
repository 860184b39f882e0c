"""``mxdask ingest`` and ``mxdask store``."""

import io
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import mxdask as mx
from mxdask.cli import main
from tests.support.stores import PARTS, assert_same_network, events
from tests.support.tables import TABLE


def test_a_store_is_made_replaced_and_added_to(tmp_path):
    store = str(tmp_path / "store")
    for number, part in enumerate(PARTS):
        part.to_csv(tmp_path / f"{number}.csv", index=False)

    def ingest(number, *flags):
        data = str(tmp_path / f"{number}.csv")
        return CliRunner().invoke(main, ["ingest", data, "-o", store, "--directed", *flags])

    assert ingest(2).exit_code == 0
    assert "exists" in ingest("not even read").stderr
    assert ingest(0, "--overwrite").exit_code == ingest(1, "--append").exit_code == 0
    assert "already has" in ingest(1, "--append").stderr
    at_once = mx.read(TABLE, directed=True)
    assert ingest(2, "--append").stdout.endswith("now has 25 nodes, 3 layers, 3 snapshots.\n")
    assert_same_network(mx.read(store), at_once)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, *words, status=0):
        result = CliRunner().invoke(main, [*line.split(), *words], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


def night(day, **columns):
    rows = events(day, 100, f"2024-01-{day:02}").assign(**columns)
    rows.set_axis(["who", "whom", *rows.columns[2:]], axis=1).to_csv(f"{day}.csv", index=False)
    return rows


def test_nights_need_no_flags_and_can_be_taken_back(run):
    nights = [night(1, layer=["talk", "work"] * 50), night(2, layer="work"), night(3, layer="talk")]

    def holds(*parts):
        at_once = mx.read(pd.concat(parts), period="day", directed=["talk"])
        assert_same_network(mx.read("s.mx"), at_once)

    run("ingest 1.csv -o s.mx --source who --target whom --period day --directed-layer talk")
    assert "Read as before: source='who'" in run("ingest 2.csv -o s.mx --append").stderr
    assert (
        "Added batch 'third': 100 rows" in run("ingest 3.csv -o s.mx --append --batch third").stdout
    )
    holds(*nights)
    night(2, layer="work", weight=2)
    assert "weight column is absent" in run("ingest 2.csv -o s.mx --append", status=2).stderr
    corrected = night(2, layer="play")
    assert "--replace" in run("ingest 2.csv -o s.mx --append", status=2).stderr
    run("ingest 2.csv -o s.mx --append --replace")
    run("store compact s.mx")
    holds(nights[0], corrected, nights[2])
    assert "replace of version 4, batch '2.csv'" in run("store undo s.mx").stderr
    run("store drop s.mx --batch 1.csv")
    holds(*nights[1:])
    run("store drop s.mx --before 2024-01-03")
    holds(nights[2])
    log = pd.read_csv(io.StringIO(run("store log s.mx").stdout))
    assert log[log.in_store].batch.tolist() == ["third"]
    assert "no store" in run("store log elsewhere.mx", status=2).stderr


def test_a_remembered_condition_leaves_no_rows_out_in_silence(run):
    for day in (1, 2):
        night(day, rank=[0, 1] * 50)
    run("ingest 1.csv -o s.mx --source who --target whom --period day --where rank>0")
    assert "takes no others" in run("ingest 1.csv -o s.mx --append", status=2).stderr
    for _ in range(2):
        assert "where='rank>0'" in run("ingest 2.csv -o s.mx --append").stderr
    assert mx.read("s.mx").to_pandas().weight.sum() == 100


@pytest.mark.parametrize("text", ["who,whom,time\n", ""])
def test_a_night_with_no_rows_adds_nothing_and_says_so(run, text):
    rows = [night(1), night(3)]
    Path("2.csv").write_text(text)
    run("ingest 1.csv -o s.mx --source who --target whom --period day")
    assert "2.csv has no rows. Nothing was added." in run("ingest 2.csv -o s.mx --append").stderr
    assert len(mx.Store("s.mx").log()) == 1
    said = run("ingest [23].csv -o s.mx --append").stdout
    assert text or "Skipped, as it is empty" in said
    assert_same_network(mx.read("s.mx"), mx.read(pd.concat(rows), period="day"))


def test_what_the_first_file_settled_holds_for_later_ones(run):
    Path("1.csv").write_text("source|target|time\na|b|31/01/2024\n")
    Path("2.csv").write_text("source|target|time\na|b|01/02/2024\n")
    events(0, 1, "2024-03-01").to_parquet("3.parquet")
    run("ingest 1.csv -o s.mx --period month --separator |")
    run("ingest 2.csv -o s.mx --append")
    run("ingest 3.parquet -o s.mx --append")
    assert mx.read("s.mx").to_pandas().time.dt.month.tolist() == [1, 2, 3]
