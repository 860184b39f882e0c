"""The commands that print one measure."""

import io

import dask
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from tests.support.commands import TABLE, run


def printed(*words):
    return pd.read_csv(io.StringIO(run(*words).stdout))


@pytest.mark.parametrize(
    ("words", "column", "call"),
    [
        ("iinf --lag 2", "iinf", lambda net: mx.iinf(net, lag=2)),
        ("iinf --condition-on L1", "iinf", lambda net: mx.iinf(net, condition_on=["L1"])),
        ("mi --from 1", "gamma_p_value", lambda net: mx.mutual_information(net.sel(time=[1, 2]))),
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
        ("reducibility --seed 2", "partition", lambda net: mx.reducibility(net, seed=2)),
        ("reducibility --distances", "distance", mx.reducibility),
        ("measure pair_states --steps 2", "pairs", lambda net: mx.pair_states(net, steps=2)),
    ],
)
def test_a_command_prints_what_its_call_returns(edges, words, column, call):
    table = printed(*words.split(), edges, "--directed-layer", "L1")
    expected = call(mx.read(TABLE, directed=["L1"]))[column].values.ravel()
    np.testing.assert_allclose(table[column], expected, rtol=1e-12)


def test_a_result_past_the_limit_is_streamed_unless_it_needs_a_null(edges):
    whole = run("mi", edges).stdout
    with dask.config.set({"mxdask.result-size": 1000}):
        assert run("mi", edges).stdout == whole
    with dask.config.set({"mxdask.result-size": 2000}):
        assert "result-size" in run("mi", edges, "--null", "relabel", status=2).stderr


def test_a_result_of_two_tables_is_whole_only_as_an_array(edges):
    assert "no room for 'distance'" in run("measure", "reducibility", edges).stderr
    assert "no room" not in run("reducibility", edges, "-o", "cuts.zarr").stderr
    assert "distance" in mx.open_results("cuts.zarr")["reducibility"]


def test_reducibility_names_the_layers_that_merge(tmp_path):
    ring, star = [(i, (i + 1) % 9) for i in range(9)], [(0, i) for i in range(1, 9)]
    net = mx.read({"bus": ring, "loop": [(0, 0)], "rail": star, "tram": ring, "tube": ring})
    net.to_pandas().to_csv(tmp_path / "lines.csv", index=False)
    said = run("reducibility", str(tmp_path / "lines.csv")).stderr.splitlines()
    assert [line for line in said if "merges" in line] == ["Group 0 merges 'bus', 'tram', 'tube'."]


def test_a_required_flag_is_asked_for(edges):
    result = run("measure", "feature_relevance", edges, status=2)
    assert "Missing option '--feature'" in result.stderr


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
