import io
import re
import subprocess
import sys

import dask
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from mxdask.cli import COMMANDS
from mxdask.measures.registry import MEASURES
from tests.support.commands import run
from tests.support.tables import random_table

TABLE = random_table(3, nodes=30, rows=500)


@pytest.fixture
def edges(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("edges.csv", index=False)
    return "edges.csv"


def printed(*words):
    return pd.read_csv(io.StringIO(run(*words).stdout))


@pytest.mark.parametrize("command", [*COMMANDS, *(f"measure {name}" for name in MEASURES)])
def test_every_command_has_help(command):
    text = run(*command.split(), "--help").stdout
    flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
    assert len(flags) == len(set(flags)) > 0  # A measure's option may not hide one of the reader's.
    assert not re.search(r"As in \w+\.|None singleton", text)


def test_a_result_past_the_limit_is_streamed_unless_it_needs_a_null(edges):
    whole = run("mi", edges).stdout
    with dask.config.set({"mxdask.result-size": 1000}):
        assert run("mi", edges).stdout == whole
    with dask.config.set({"mxdask.result-size": 2000}):
        assert "result-size" in run("mi", edges, "--null", "relabel", status=2).stderr


def test_a_required_flag_is_asked_for(edges):
    result = run("measure", "feature_relevance", edges, status=2)
    assert "Missing option '--feature'" in result.stderr


def test_the_list_of_commands_imports_nothing_slow():
    script = (
        "import sys, mxdask.cli as c; c.main(['-h'], standalone_mode=False); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60).split()
    assert "analyze" in modules
    assert not {"numpy", "dask", "pandas", "numba"} & set(modules)


@pytest.mark.parametrize(
    ("words", "column", "call"),
    [
        ("iinf --lag 2", "iinf", lambda net: mx.iinf(net, lag=2)),
        ("iinf --condition-on L1", "iinf", lambda net: mx.iinf(net, condition_on=["L1"])),
        ("mi --from 1", "p_value", lambda net: mx.mutual_information(net.sel(time=[1, 2]))),
        ("pagerank --no-weighted", "score", lambda net: mx.pagerank(net, weighted=False)),
        (
            "pagerank --order L2 --order L0 --damping 0.5 --damping 0.9 --aggregate time",
            "score",
            lambda net: mx.multiplex_pagerank(
                net.aggregate("time"), ["L2", "L0"], damping=[0.5, 0.9]
            ),
        ),
        (
            "similarity --permutations 9 --seed 4 --only L1 --only L0",
            "null_mean",
            lambda net: mx.layer_similarity(net.sel(layer=["L1", "L0"]), permutations=9, seed=4),
        ),
        ("measure pair_states --steps 2", "pairs", lambda net: mx.pair_states(net, steps=2)),
    ],
)
def test_a_command_prints_what_its_call_returns(edges, words, column, call):
    table = printed(*words.split(), edges, "--directed-layer", "L1")
    expected = call(mx.read(TABLE, directed=["L1"]))[column].values.ravel()
    np.testing.assert_allclose(table[column], expected, rtol=1e-12)


def test_features_come_from_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = TABLE.assign(source=TABLE.source.str[1:], target=TABLE.target.str[1:]).drop(
        columns="time"
    )
    table.to_csv("edges.csv", index=False)
    net = mx.read(table)
    groups = pd.Series(net.nodes % 3, net.nodes, name="group")
    groups.to_csv("groups.csv", sep=";")
    expected = mx.feature_relevance(net, groups).entropy.values
    found = printed("measure", "feature_relevance", "edges.csv", "--feature", "groups.csv")
    np.testing.assert_allclose(found.entropy, expected)
    pd.concat(dict.fromkeys(net.layers, groups), names=["layer"]).to_csv("features.csv")
    found = printed("similarity", "edges.csv", "--features", "features.csv")
    np.testing.assert_allclose(found.entropy[::3], expected)


def test_files_as_named_layers(edges):
    for name in "ab":
        TABLE[["source", "target"]].to_csv(f"{name}.csv", index=False)
    assert "2 layers" in run("info", "x,y=a.csv", "z=b.csv").stdout
    assert set(printed("pagerank", "x,y=a.csv", "z=b.csv", "--order", "x,y").layer) == {"x,y"}


def test_analyze_writes_results_tables_and_findings(edges, tmp_path):
    output = run("analyze", edges, "--order", "L1", "--order", "L0", "-o", "out").stdout
    results, net = mx.open_results("out"), mx.read(TABLE)
    np.testing.assert_array_equal(results["iinf"].iinf, mx.iinf(net).iinf)
    ranks = mx.multiplex_pagerank(net.aggregate("time"), ["L1", "L0"]).score
    np.testing.assert_allclose(
        pd.read_csv("out/multiplex_pagerank.csv").score, ranks.values.ravel()
    )
    assert f"top scores go to {ranks[-1].idxmax().item()} " in output
    assert {path.stem for path in (tmp_path / "out").glob("*.csv")} == set(results)
    assert (tmp_path / "out" / "report.html").stat().st_size > 0


def test_analyze_loses_no_file(edges, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "iinf.csv").write_text("my own")
    assert "iinf.csv" in run("analyze", edges, "-o", "mine", "--overwrite", status=2).stderr
    assert (tmp_path / "mine" / "iinf.csv").read_text() == "my own"

    run("analyze", edges, "-o", "out")
    before = (tmp_path / "out" / "multiplex_pagerank.csv").read_text()
    assert "--overwrite" in run("analyze", edges, "-o", "out", status=2).stderr
    run("analyze", edges, "-o", "out", "--overwrite", "--order", "nope", status=2)
    (tmp_path / "out" / "notes.txt").write_text("my own")
    assert "notes.txt" in run("analyze", edges, "-o", "out", "--overwrite", status=2).stderr
    assert (tmp_path / "out" / "multiplex_pagerank.csv").read_text() == before

    (tmp_path / "out" / "notes.txt").unlink()
    run("analyze", edges, "-o", "out", "--overwrite", "--kind", "additive")
    assert mx.open_results("out")["multiplex_pagerank"].kind == "additive"


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("info --source nobody", "nobody"),
        ("pagerank --order L9", "L9"),
        ("pagerank --damping 1", "damping"),
        ("iinf --from 2", "snapshots"),
        ("mi --period fortnight", "period"),
        ("mi -o out.xyz", "out.xyz"),
        ("mi -o edges.csv", "--overwrite"),
    ],
)
def test_bad_input_is_a_message_and_status_2(edges, words, named):
    result = run(*words.split(), edges, status=2)
    assert named in result.stderr
    assert not result.stdout


def test_the_installed_command_runs_on_worker_processes(edges):
    words = [sys.executable, "-m", "mxdask", "iinf", edges, "--workers", "2"]
    done = subprocess.run(words, capture_output=True, text=True, check=True, timeout=200)
    assert done.stdout == run("iinf", edges).stdout
    assert "127.0.0.1" in done.stderr


def test_a_warning_is_one_plain_line(edges):
    TABLE.replace({"source": {"n1": "N1"}}).to_csv(edges, index=False)
    (line,) = [line for line in run("mi", edges).stderr.splitlines() if "'N1', 'n1'" in line]
    assert line.startswith("Warning: Some nodes differ only in how they are typed")
