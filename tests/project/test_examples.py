import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import mxdask as mx

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
# By script: its shared data, how many figures it draws, and some of what it must find.
STUDIES = {
    "aarhus": (None, 2, ["leisure and work join first, and facebook last"]),
    "noordin": (
        "noordin",
        1,
        ["Noordin Mohammed Top 0.072 0.250 0.290", "Azhari Husin (combined)"],
    ),
    "citations": (
        "vis-papers/ieee_vis_1990-2018.csv",
        2,
        ["Stand-in", "0.82 and 0.56, on the 131"],
    ),
    "icews_events": ("icews-2005-2015", 3, ["Stand-in", "sources are 01, 04, 03, 05, 02"]),
    "icews_countries": (
        "icews-countries/icews_countries.csv.gz",
        1,
        ["Stand-in", "is 0.0353 bits, and the reverse 0.0186"],
    ),
    "alliances_trade": (
        "alliances/atop_alliance.csv",
        1,
        ["GENERATED", "96 of 96 generated goods, as planted, and 0 goods"],
    ),
    "biogrid": (
        "arabidopsis/arabidopsis_genetic_multiplex.edges",
        1,
        ["Stand-in", "between direct_interaction and physical_association"],
    ),
}


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a script as from the shell, and gives its words and its figures."""
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)

    def running(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return " ".join(capsys.readouterr().out.split()), list(tmp_path.glob("figures/*.png"))

    yield running
    plt.close("all")


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_prints_its_finding_and_draws_its_figures(run, request, name):
    data, figure_count, findings = STUDIES[name]
    fixture = request.getfixturevalue
    words, figures = run(name, fixture("shared") / data if data else fixture("aarhus_file"))
    for finding in findings:
        assert finding in words
    assert words.count("Paper:") == words.count("Here:") > 0
    assert not re.search(r"\bnan\b", words, re.IGNORECASE)
    assert len(figures) == figure_count


def test_genes_are_ranked_from_seeds(run, shared):
    words, figures = run("seed_genes", shared / "arabidopsis/arabidopsis_genetic_multiplex.edges")
    assert 15 < float(re.search(r"([\d.]+) of the top 20 survive", words)[1]) < 20
    assert len(figures) == 1


def test_the_airline_study_finds_what_it_planted(run):
    words, figures = run("airline_mergers")
    for event in ("Stand-in", "B → A in 2006", "D → C in 2009", "F → E in 2011"):
        assert event in words
    assert "Shifts: system fall in 2002." in words
    assert len(figures) == 2


def test_the_airline_study_reads_flight_segments(run, tmp_path):
    net = mx.generate(nodes=200, layers=["AA", "NA", "UA"], snapshots=9, mergers=[("NA", "UA", 5)])
    names = {"source": "ORIGIN", "target": "DEST", "layer": "UNIQUE_CARRIER", "time": "YEAR"}
    flights = net.to_pandas().rename(columns=names).drop(columns="weight").assign(CLASS="F")
    charters = flights.query("YEAR == 2 and UNIQUE_CARRIER == 'UA'")
    charters = charters.assign(YEAR=3, UNIQUE_CARRIER="AA", CLASS="L")
    for year, table in pd.concat([flights, charters]).groupby("YEAR"):
        table.assign(PASSENGERS=9).to_csv(tmp_path / f"{year}.csv", index=False)
    words, _ = run("airline_mergers", tmp_path)
    assert "The strongest spikes: NA → UA in 5." in words
    assert "Stand-in" not in words


def test_every_study_is_tested_and_listed_and_says_where_its_data_is(run, capsys):
    scripts = [p for p in EXAMPLES.glob("*.py") if "from study import" in p.read_text("utf-8")]
    assert {script.stem for script in scripts} == {*STUDIES, "airline_mergers", "seed_genes"}
    for script in scripts:
        assert f"`{script.name}`" in (EXAMPLES / "README.md").read_text("utf-8")
        with pytest.raises(SystemExit, match="2"):
            run(script.stem, "absent.csv")
        assert "--help says where" in capsys.readouterr().err


def test_the_readme_quotes_what_the_demo_prints(uunet_data, tmp_path, capsys):
    runpy.run_path(str(EXAMPLES / "demo.py"))["main"](uunet_data, tmp_path / "pages")
    assert {page.name for page in tmp_path.glob("pages/*")} == {"aarhus.html", "tailor-shop.html"}
    readme = (EXAMPLES.parent / "README.md").read_text(encoding="utf-8")
    quoted = re.search(r"`make demo` installs.*?```text\n(.*?)```", readme, re.DOTALL)[1]
    assert set(quoted.splitlines()) <= set(capsys.readouterr().out.splitlines())
