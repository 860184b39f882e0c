"""Seeds from a file give what they give in Python."""

import io

import pandas as pd
import pytest

import mxdask as mx
from tests.support.commands import run

TIES = [("New York", "Oslo"), ("Oslo", "Lima"), ("Lima", "Pune"), ("Pune", "Oslo")]


@pytest.fixture
def net(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(TIES, columns=["source", "target"]).assign(layer=["a", "a", "b", "a"])
    table.to_csv("ties.csv", index=False)
    return mx.read(table)


def scores(*words):
    return pd.read_csv(io.StringIO(run(*words).stdout)).score.to_numpy()


@pytest.mark.parametrize(
    ("text", "seeds"),
    [
        ("New York\r\n\r\nLima \r\n", ["New York", "Lima"]),
        ('\ufeffNode\n"Lima"\nNew York', ["New York", "Lima"]),
        ("My seeds\nNode;Weight\nLima;0,5\nNew York;2\n", {"Lima": 0.5, "New York": 2}),
        ("set,node\ny,Lima\nx,Oslo\ny,Pune\n", {"y": ["Lima", "Pune"], "x": ["Oslo"]}),
    ],
)
def test_a_file_of_seeds(net, tmp_path, text, seeds):
    (tmp_path / "seeds.csv").write_bytes(text.encode())
    found = scores("measure", "random_walk", "ties.csv", "--seeds-file", "seeds.csv")
    assert found == pytest.approx(mx.random_walk(net, seeds).score.values.ravel())


def test_a_workbook_personalises_pagerank(net):
    pd.DataFrame({"node": ["Lima", "Oslo"], "weight": [3, 1]}).to_excel("seeds.xlsx", index=False)
    expected = mx.pagerank(net, personalization={"Lima": 3, "Oslo": 1}).score.values.ravel()
    found = scores("pagerank", "ties.csv", "--personalization-file", "seeds.xlsx")
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "cause"), [("gene\nLima\n", "'gene'"), ("node,weight\nLima,1\nOslo,x\n", "line 3")]
)
def test_a_faulty_file_is_refused_with_its_cause(net, tmp_path, text, cause):
    (tmp_path / "seeds.csv").write_text(text)
    words = "measure", "random_walk", "ties.csv"
    assert cause in run(*words, "--seeds-file", "seeds.csv", status=2).stderr
    assert "--seeds" in run(*words, status=2).stderr


def test_multirank_names_the_layers_that_count(net):
    share = mx.multirank(net).influence.sel(layer="a").item()
    assert f"a {share:.1%}, b" in run("measure", "multirank", "ties.csv").stderr
