"""Tables in other shapes and containers, and the published ones."""

import datetime
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mxdask as mx
from mxdask.cli.values import series_file_or_text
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


def test_features_on_the_command_line_need_no_header(tmp_path):
    expected = {"007": "x", "b": "y"}
    for text in (
        "007,x\nb,y\n",
        "Clubs\nclub;node\nx;007\ny;b\n",
        "node,Remarks,club\n007,new,x\nb,,y\n",
        "note,node\nx,007\ny,b\n",
    ):
        assert series_file_or_text(str(saved(tmp_path, text))).to_dict() == expected
    path = workbook(tmp_path / "a.xlsx", clubs=[["node", "club"], *expected.items()])
    assert series_file_or_text(str(path)).to_dict() == expected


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


@pytest.mark.parametrize("group", [25, 1000])
def test_parquet_is_read_in_any_row_groups(tmp_path, chunking, group):
    rng = np.random.default_rng(2)
    table = pd.DataFrame(rng.integers(9, size=(300, 4)), columns=["w", "dst", "layer", "src"])
    expected = added_up(table[["src", "dst", "layer", "w"]].itertuples(index=False))
    table.to_parquet(path := tmp_path / "a.parquet", row_group_size=group)
    assert edges(mx.read(path)) == expected
    table.to_parquet(tmp_path / "folders", partition_cols=["layer"])
    assert edges(mx.read(tmp_path / "folders")) == expected
    table.assign(w=np.where(table.index == 222, -1, 1)).to_parquet(path, row_group_size=group)
    assert "a.parquet, row 222" in refusal(path)
    table[:0].to_parquet(path)
    assert "no rows" in refusal(path)
    assert "not a whole Parquet" in refusal(saved(tmp_path, path.read_bytes()[:-9], "b.parquet"))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["About this workbook"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["B4"].number_format = "000"
    book.save(path)
    return path


def test_excel(tmp_path):
    day = datetime.date(2020, 3, 4)
    rows = [["Contacts"], [], [None, "From", "To", "Date", "Weight"], [None, 7, 8.0, day, 1.234]]
    path = workbook(tmp_path / "a.xlsx", talk=rows)
    assert edges(mx.read(path)) == {("007", "8", "edges", "2020-03-04"): 1.234}
    workbook(path, talk=rows, work=[*rows, [], [None, "a", "b", day, "#DIV/0!"]])
    assert "sheet=" in refusal(path)
    assert "sheet 'work', row 6" in refusal(path, sheet="work")
    both = mx.read(path, sheet=["work", "talk"], missing=["#DIV/0!"])
    assert both.layers.tolist() == ["work", "talk"]
    assert "as a workbook" in refusal(saved(tmp_path, path.read_bytes()[:900], "b.xlsx"))


def spreadsheet(path, rows):
    if path.suffix == ".xls":
        sheet = (book := pytest.importorskip("xlwt").Workbook()).add_sheet("ties")
        for (row, column), value in np.ndenumerate(np.array(rows, object)):
            sheet.write(row, column, value)
        book.save(path)
    else:
        pytest.importorskip("odf")
        pd.DataFrame(rows).to_excel(path, header=False, index=False)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_each_kind_of_workbook(tmp_path, suffix):
    rows = [[None] * 4, [None, "u", "v", "w"], [None, "-", "-", "kg"], [None, 7, "Zoë", 1.5]]
    path = spreadsheet(tmp_path / f"a.{suffix}", [*rows, [None, "Total", None, 1.5]])
    for net in (mx.read(path), mx.read(path, source=1, target=2, weight=3)):
        assert edges(net) == {("7", "Zoë", "edges"): 1.5}
        assert "below the table: 1" in repr(net)
    assert "row 5" in refusal(spreadsheet(path, [*rows, [None, "a", "b", "many"]]))
    assert "as a workbook" in refusal(saved(tmp_path, path.read_bytes()[:900], f"b.{suffix}"))


def rewritten(path, change):
    """The workbook, with a change to the part that holds LABEL."""
    with (
        zipfile.ZipFile(path) as old,
        zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, change(part) if b"LABEL" in part else part)
    return saved(path.parent, buffer.getvalue(), f"changed{path.suffix}")


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook_expands_neither_entities_nor_too_far(tmp_path, monkeypatch, suffix):
    def with_entity(part):
        body = re.sub(rb"^<\?xml.*?>", b"", part).replace(b"LABEL", b"&e;")
        return b'<!DOCTYPE x [<!ENTITY e "b">]>' + body

    path = spreadsheet(tmp_path / f"a.{suffix}", [["from", "to"], ["a", "LABEL"]])
    assert "entity" in refusal(rewritten(path, with_entity)).replace(str(tmp_path), "")
    monkeypatch.setattr("mxdask.io.files.ALWAYS_UNPACKED", 1 << 20)
    assert "unpacks to more" in refusal(rewritten(path, lambda part: part + b" " * 10**7))


def test_icews_sample(shared):
    folder = shared / "icews-2005-2015"
    columns = {"source": 0, "layer": 1, "target": 2, "time": 3}
    net = mx.read(folder / "icews_*.txt", **columns, period="year")
    assert (len(net.nodes), len(net.layers), len(net.times)) == (6613, 224, 11)
    assert net.to_pandas().weight.sum() == 92_367
    assert 'Nicholas "Nick" Xenophon' in net.nodes


def test_icews_raw_by_country_and_cameo_root(shared):
    path = shared / "icews-raw" / "events.2018.sample.tab"
    columns = {"source": "Source Country", "target": "Target Country", "layer": "CAMEO Code"}
    assert "'NA'" in refusal(path, **columns)
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()[1:]]
    assert len(rows) == 3705
    expected = added_up((r[4], r[10], r[6][:2], 1) for r in rows if "NA" not in (r[4], r[10]))
    assert edges(mx.read(path, **columns, missing=["NA"], layer_prefix=2)) == expected


def test_icews_countries(shared):
    path = shared / "icews-countries" / "icews_countries.csv.gz"
    net = mx.read(path, layer_columns=["verb*", "matl*"], directed=True)
    assert (len(net.nodes), len(net.layers), net.times[0], net.times[-1]) == (152, 4, 2002, 2014)
    into = mx.iinf(net.sel(time=[2012, 2013])).iinf.sel(time=2013).to_pandas()
    assert into.loc["verbCoop", "matlCoop"] == pytest.approx(0.035273601, abs=1e-9)
    assert into.loc["matlCoop", "verbCoop"] == pytest.approx(0.018631020, abs=1e-9)


def test_alliances(shared):
    path = shared / "alliances" / "atop_alliance.csv"
    net = mx.read(path, source="ccode1", target="ccode2", layer_columns=["atop_*"], directed=True)
    assert (len(net.nodes), net.times[0], net.times[-1]) == (207, 1815, 2018)
    assert net.summary.layers.edges.to_dict() == pd.read_csv(path).iloc[:, 3:].sum().to_dict()


def test_us_airports(shared):
    path = shared / "us-airports" / "usairports_edges.csv"
    net = mx.read(path, layer="carrier", weight="passengers", directed=True)
    table = pd.read_csv(path, keep_default_na=False)[["origin", "dest", "Carrier", "Passengers"]]
    assert len(net.layers) == 118
    assert edges(net) == added_up(table.itertuples(index=False), directed=True)
