"""The options that reshape a table: filters, layer columns, intervals, groups and thresholds."""

import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from tests.support.commands import run
from tests.support.reading import added_up, edges, refusal, saved

EVENTS = """from,to,Event Code,size,date,note
a,b,040,1,2020-01-05,
a,c,042,2.5,2020-02-05,it's
b,c,190,NA,2021-03-05,x = y
d,d,1121,-4,2021-04-05, padded
"""


@pytest.mark.parametrize("container", ["file", "frame"])
@pytest.mark.parametrize(
    ("where", "codes"),
    [
        ("size > 1", ["042"]),
        ("-5 < size <= 1", ["040", "1121"]),
        ("size != 1", ["042", "1121", "190"]),
        ("`event code` IN ('040', '190') AND NOT size = 1", ["190"]),
        ("`Event Code` not in [40, 42] and from <> 'd'", ["190"]),
        ('from == to or note == "it\'s"', ["042", "1121"]),
        ("note in ['x = y', 'padded', '']", ["040", "1121", "190"]),
        ("date >= '2021' or date == '2020-01-05'", ["040", "1121", "190"]),
        ("`Event Code` > '200'", ["1121"]),
        ("size < `Event Code` and 0 < size", ["040", "042"]),
        ("date >= '2020-02-05' and date < '2021-04'", ["042", "190"]),
    ],
)
def test_where_keeps_the_rows_that_meet_it(tmp_path, container, where, codes):
    data = saved(tmp_path, EVENTS)
    if container == "frame":
        data = pd.read_csv(data, dtype={"Event Code": str, "to": "category"}, parse_dates=["date"])
    net = mx.read(data, layer="Event Code", where=where)
    assert sorted(map(str, net.layers)) == codes
    assert f"left out by where: {4 - len(codes)}" in repr(net)


def test_where_does_not_round_long_ids():
    table = pd.DataFrame({"u": [1, 2], "v": 3, "id": [2**60, 2**60 + 1]})
    assert mx.read(table, where=f"id == {2**60}").nodes.tolist() == [1, 3]


def test_where_is_never_run(tmp_path):
    path, mark = saved(tmp_path, EVENTS), tmp_path / "mark"
    for text in (f"open({str(mark)!r}, 'w') == 1", "size.real > 0", "size", "(" * 900, "1 == 1"):
        assert "Cannot read where" in refusal(path, where=text)
    assert not mark.exists()
    assert "Did you mean 'size'" in refusal(path, where="sise > 1")
    assert "line 3" in refusal(path, where="note > 1")
    assert "meet the condition" in refusal(path, where="size > 9")
    assert "line 5" in refusal(path, where="date > '2021-04-01'", weight="size")


def test_one_column_a_layer(tmp_path, chunking):
    text = "i,j,year,is_war,is_pact,km\na,b,2000,0,2,9\nb,c,2000,yes,,9\nd,e,2002,0,NA,9\n"
    path = saved(tmp_path, text)
    net = mx.read(path, layer_columns=["is_*"], missing=["NA"])
    assert edges(net) == {("a", "b", "is_pact", "2000"): 2, ("b", "c", "is_war", "2000"): 1}
    assert net.layers.tolist() == ["is_war", "is_pact"]
    assert (len(net.nodes), net.times.tolist()) == (5, [2000, 2002])
    assert "line 4" in refusal(path, layer_columns=["is_pact"])
    assert "layer_columns" in repr(mx.read(path))


@pytest.mark.parametrize("period", [None, 1, 5])
def test_an_interval_is_in_every_snapshot_that_it_spans(chunking, period):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(9, size=(150, 3)) * [1, 1, 3], columns=["u", "v", "start"])
    table["stop"] = (table.start + rng.integers(4, size=150) * 3).where(rng.random(150) < 0.8)
    net = mx.read(table, end="stop", period=period)
    length = period or 1
    assert net.times.tolist() == list(range(0, int(table.stop.max()) + 1, period or 3))
    rows = [
        (u, v, "edges", str(time), 1)
        for u, v, start, stop in table.itertuples(index=False)
        for time in net.times
        if start < time + length and not stop < time
    ]
    assert edges(net) == added_up(rows)


def test_intervals_of_dates_and_their_faults(tmp_path, monkeypatch):
    text = "u,v,Start date,End\na,b,1999-12-31,2001-01-01\nb,c,2001-06-01,\n"
    path = saved(tmp_path, text)
    assert [key[3][:4] for key in edges(mx.read(path, end="end", period="year"))] == [
        *("1999", "2000", "2001", "2001")
    ]
    monkeypatch.setattr("mxdask.io.ingest.shuffle.MAX_SPREAD", 100)
    assert "mistyped end" in refusal(path, end="end", period="day")
    backward = saved(tmp_path, text + "a,c,2001-06-01,2001-05-01\n")
    assert "line 4: the interval ends before" in refusal(backward, end="end", period="year")


def test_the_threshold_applies_after_repeats_and_groups_are_added(chunking):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.integers(9, size=(300, 2)), columns=["u", "v"])
    table["layer"], table["w"] = rng.choice(["040", "042", "190"], 300), rng.integers(3, size=300)
    net = mx.read(table, layer_prefix=2, min_weight=4)
    total = added_up((u, v, code[:2], w) for u, v, code, w in table.itertuples(index=False))
    assert edges(net) == {edge: weight for edge, weight in total.items() if weight >= 4}
    assert "leading zeros" in refusal(table.astype({"layer": int}), layer_prefix=2)


@pytest.mark.parametrize(
    "text",
    [
        "code;root\n040;talk\n042;talk\n",
        "040,talk\n042, talk \n",
        "040 talk\n042 talk\n",
        "Our groups\n\nGroup,Note,Layer,\ntalk,x,040,\ntalk,,042,\nSource: us\n",
    ],
)
def test_layers_are_grouped_by_a_file(tmp_path, text):
    groups = saved(tmp_path, text, "groups.csv")
    net = mx.read(saved(tmp_path, EVENTS), layer=2, layer_groups=groups)
    assert net.layers.tolist() == ["1121", "190", "talk"]
    assert ("Skipped" in repr(net)) == ("Our" in text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("040,a\n042,a\n040,b\n", "line 3"), ("040,a\n042,\n", "line 2"), ("a,b,c\n", "Keep just 2")],
)
def test_a_faulty_file_of_groups(tmp_path, text, cause):
    groups = saved(tmp_path, text, "groups.csv")
    assert cause in refusal(saved(tmp_path, EVENTS), layer=2, layer_groups=groups)


def test_groups_that_look_alike_are_pointed_out(tmp_path):
    groups = saved(tmp_path, "040,talk\n042,Talk\n", "groups.csv")
    with pytest.warns(UserWarning, match="groups.csv differ only in how they are typed"):
        mx.read(saved(tmp_path, EVENTS), layer=2, layer_groups=groups)


def test_tables_of_different_shapes_join_as_layers(tmp_path, chunking):
    trade = saved(tmp_path, "from,to,year,weight\nb,a,2000,5\n")
    pacts = pd.DataFrame({"x": ["a"], "y": "c", "year": 2001, "war": 1, "peace": 0})
    pacts = mx.read(pacts, source="x", target="y", layer_columns=["war", "peace"])
    net = mx.read({"trade": mx.read(trade, directed=True), "pact": pacts})
    assert net.directed.to_dict() == {"trade": True, "pact/war": False, "pact/peace": False}
    assert edges(net) == {("b", "a", "trade", "2000"): 5, ("a", "c", "pact/war", "2001"): 1}
    typed = pd.DataFrame({"u": ["a"], "v": "b", "t": 2000, "layer": "fax"})
    net = mx.read({"trade": trade, "talk": typed}, directed=["trade"])
    assert edges(net) == {("b", "a", "trade", "2000"): 5, ("a", "b", "talk/fax", "2000"): 1}
    assert "times in some parts" in refusal({"trade": trade, "kin": [("a", "b")]})


def test_files_by_time_and_layer(tmp_path):
    path = saved(tmp_path, "u,v\na,b\n")
    net = mx.read({(2, "x"): path, (1, "y"): [("b", "c")]})
    assert edges(net) == {("a", "b", "x", "2"): 1, ("b", "c", "y", "1"): 1}


def test_options_that_cannot_apply_are_refused():
    graphs = {(1, "x"): [("a", "b")], (2, "x"): [("a", "b")]}
    assert "where" in refusal(graphs, where="a > 1")
    assert "directed" in refusal(mx.read(graphs), directed=True)
    assert edges(mx.read(mx.read(graphs), period=10)) == {("a", "b", "x", "0"): 2}
    with pytest.raises(TypeError, match="sorce"):
        mx.read(graphs, sorce=0)


def test_where_comes_before_a_column_of_directions(tmp_path):
    text = "Source,Target,Type,w\na,b,Directed,2\nb,c,Undirected,3\nc,d,Mixed,1\n"
    net = mx.read(saved(tmp_path, text), where="w > 1")
    assert edges(net) == {("a", "b", "edges"): 2, ("b", "c", "edges"): 3, ("c", "b", "edges"): 3}
    assert "line 4" in refusal(saved(tmp_path, text), where="w > 0")


def test_a_flag_selects_nodes(tmp_path):
    path, kept = saved(tmp_path, "u,v\n1,2\n2,3\n3,4\n"), tmp_path / "kept.csv"
    run("convert", path, "--only-node", 2, "--only-node", 3, "-o", kept)
    assert edges(mx.read(kept)) == {(2, 3, "edges"): 1}
    assert "no node '9'" in run("info", path, "--only-node", 9, status=2).stderr
