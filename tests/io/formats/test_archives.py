"""Files as the field's archives and programs have them."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from tests.support.reading import edges, refusal, saved

PEOPLE = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n'
GEXF = """<gexf xmlns="http://gexf.net/1.3"><graph defaultedgetype="directed">
<attributes class="node"><attribute id="0" title="age" type="integer"/></attributes>
<nodes><node id="7" label="a"><attvalues><attvalue for="0" value="30"/></attvalues></node>
<node id="8" label="b"/><node id="9" label="c"/></nodes><edges>{}</edges></graph></gexf>"""
GML = """graph [ directed 1 node [ id 0 label "a" ] node [ id 1 label "b" age 3 ]
edge [ source 1 target 0 kind "x" weight 2 ] edge [ source 1 target 0 kind "y" ] ]"""
HEXADECIMAL = """<graphml><key id="w" for="edge" attr.name="weight" attr.type="float"/><graph>
<node id="a"/><node id="b"/><edge source="a" target="b"><data key="w">0x1.4p+1</data></edge>
</graph></graphml>"""
ARCS = {("a", "b", "x"): 2, ("a", "c", "x"): 1, ("c", "b", "x"): 1}
NUMBERED = {(1, 2, "x"): 2, (1, 3, "x"): 1, (3, 2, "x"): 1}
SAMPLES = {
    "x.csv": (",a,b,c\na,0,2,1\nb,0,0,0\nc,0,1,0\n", ARCS),
    "x.tsv": ("My ties\n\tc\ta\tb\na\t1\t\t2\nb\t\t\t\nc\t\t\t1\n", ARCS),
    "x.txt": ('"a" "b" "c"\n"a" 0 2 1\n"b" 0 0 0\n"c" 0 1 0\n', ARCS),
    "above/x.csv": ("a;b;c\n0;2,0;1\n0;0;0\n0;1;0\n", ARCS),
    "ids/x.txt": ("\t\t4\t5\t9\n4\ta\t0\t2\t1\n5\tb\t0\t0\t0\n9\tc\t0\t1\t0\n", ARCS),
    "r/x.csv": ('"","V1","V2","V3"\n"1",0,2,1\n"2",0,0,0\n"3",0,1,0\n', NUMBERED),
    "letters/x.csv": (",i,j\ni,0,0\nj,3,0\n", {("j", "i", "x"): 3}),
    "floats/x.txt": ("0. 1. 2.\n1. 0. 0.\n2. 0. 0.\n", {(1, 2, "x"): 1, (1, 3, "x"): 2}),
    "right/x.csv": ("c,b,a,\n1,2,0,a\n0,0,0,b\n0,1,0,c\n", ARCS),
    "remarks/x.csv": (",a,b,c,Remarks\na,0,2,1,new\nb,0,0,0,\nc,0,1,0,seen\n", ARCS),
    "sums/x.csv": (",a,b,c\n,-,-,-\na,0,2,1\nb,0,0,0\nc,0,1,0\nTotal,0,3,1\n", ARCS),
    "groups/x.csv": ("Who,Whom,,,\n,a,b,c,Total\na,0,2,1,3\nb,0,0,0,0\nc,0,1,0,1\n", ARCS),
    "x.dat": (" 0 2 1\n 0 0 0\n 0 1 0\n", NUMBERED),
    "x.mtx": (
        "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 2\n1 3 1\n3 2 1",
        NUMBERED,
    ),
    "half/x.mtx": (
        "%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1",
        {(1, 2, "x"): 1},
    ),
    "x.dl": ("dl n=3\nlabels:\na,b,c\ndata:\n0 2 1 0\n0 0\n0 1 0\n", ARCS),
    "embedded/x.dl": ("DL N=3 labels embedded\ndata:\na b c\na 0 2 1\nb 0 0 0\nc 0 1 0\n", ARCS),
    "list/x.txt": ("dl n=3 format=edgelist1\nlabels embedded:\ndata:\na b 2\na c\nc b\n", ARCS),
    "nodes/x.dl": ("dl n = 3, format = nodelist1\ndata:\n1 2 2 3\n2\n3 2\n", NUMBERED),
    "levels/x.dat": (
        "DL\nN=3 NM=2\nFORMAT = LOWERHALF DIAGONAL ABSENT\n"
        "LEVEL LABELS:\nq\np\nDATA:\n4\n0 0\n0\n0 5",
        {(1, 2, "q"): 4, (2, 3, "p"): 5},
    ),
    "x.gml": (GML, {("b", "a", "x"): 2, ("b", "a", "y"): 1}),
    "x.gexf": (
        GEXF.format(
            '<edge source="7" target="8" weight="2"/>'
            '<edge source="9" target="8" type="undirected"/>'
        ),
        {("a", "b", "x"): 2, ("b", "c", "x"): 1, ("c", "b", "x"): 1},
    ),
    "timed/x.gexf": (
        GEXF.format(
            '<edge source="7" target="8"><attvalues><attvalue for="weight" value="2" start="1" '
            'endopen="2"/><attvalue for="weight" value="5" start="2" end="3"/></attvalues></edge>'
            '<edge source="9" target="8"><spells><spell end="1"/><spell start="3"/></spells></edge>'
        ),
        {
            ("a", "b", "x", "1"): 2,
            ("a", "b", "x", "2"): 5,
            ("a", "b", "x", "3"): 5,
            ("c", "b", "x", "1"): 1,
            ("c", "b", "x", "3"): 1,
        },
    ),
    "x.jsonl": (
        '{"from": "2020-01-31", "to": "b", "kind": "x"}\n',
        {("2020-01-31", "b", "x"): 1},
    ),
    "x.graphml": (HEXADECIMAL, {("a", "b", "x"): 2.5}),
    "x.mpx": (
        "#LAYERS\nx,LOOPS,DIRECTED\ny,NO LOOPS\n#EDGES\nb,a,x\nb,a,y\n",
        {("b", "a", "x"): 1, ("a", "b", "y"): 1},
    ),
    "x.pajek": (PEOPLE + '*Arcs\n1 2 2 c "Red"\n1 3 c Blue\n3 2 l "[see 4]"\n', ARCS),
    "comments/x.net": (
        "*Vertices 3 # all\n1 a # first\n2 b\n3 c\n*Arcs # one way\n1 2 2 # twice\n1 3 #x\n3 2\n",
        ARCS,
    ),
    "infomap/x.net": ("*Intra\n7 1 2 # no weight\n7 2 3 4 # one\n", {(1, 2, 7): 1, (2, 3, 7): 4}),
    "modes/x.net": ("*Vertices 3 1\n*Matrix\n2 1\n", {(1, 2, "x"): 2, (1, 3, "x"): 1}),
    "timed/x.net": (
        PEOPLE
        + '*Arcs :1 "x"\n*Arcs :2 "y"\n*Arcs\n1: 1 2 5 [ 1 ]\n2: 2 3 [2-3]\n2: 3 1 1 [1,3-*]',
        {
            ("a", "b", "x", "1"): 5,
            ("b", "c", "y", "2"): 1,
            ("b", "c", "y", "3"): 1,
            ("c", "a", "y", "1"): 1,
            ("c", "a", "y", "3"): 1,
        },
    ),
    "tags/x.edges": ("# tags\n#a #b\n#b c\n", {("#a", "#b", "x"): 1, ("#b", "c", "x"): 1}),
    "named/x.edges": ("% source target weight time\n1 2 3 4\n", {(1, 2, "x", "4"): 3}),
    "words/x.edges": ("source target\na b\n", {("a", "b", "x"): 1}),
    "extended/x.txt": ("1 7 2 7 3\n2 7 3 7 1\n1 7 3 8 1\n\n", {(1, 2, 7): 3, (2, 3, 7): 1}),
}


def written(folder, name, text):
    return saved(folder, text, name.rpartition("/")[2])


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_opens_with_no_option(tmp_path, name):
    text, expected = SAMPLES[name]
    assert edges(mx.read(written(tmp_path, name, text))) == expected
    windows = text.replace("\n", "\r\n").encode("utf-8-sig")
    assert edges(mx.read(written(tmp_path, name, windows))) == expected


@pytest.mark.parametrize("name", ["x.mtx", "x.dl", "x.gml", "timed/x.gexf", "timed/x.net", "x.csv"])
def test_a_file_that_lost_a_piece_is_read_or_refused(tmp_path, name):
    text, refusals = SAMPLES[name][0], []
    for at in np.random.default_rng(0).integers(len(text), size=12):
        try:
            mx.read(written(tmp_path, name, text[:at] + text[at + 3 :]))
        except mx.MxdaskError as error:
            refusals.append(str(error))
    assert refusals


MAIL = "1 2 1 1000000000\n2 3 1 1000086400\n2 3 1 1000172800\n"
FORUM = "1,2,1100000000\n2,3,1100086400\n1,2,1100172800\n"


@pytest.mark.parametrize(
    ("name", "text", "options", "cause"),
    [
        ("x.edges", MAIL, {}, "source=0, target=1, weight=2, time=3"),
        ("x.edges", "1 2 1 1\n2 3 1 2\n3 4 1 3\n", {}, "source=0, target=1, weight=2, time=3"),
        ("x.edges", FORUM, {}, "source=0, target=1, time=2"),
        ("x.txt", "1 2 1\n2 3 1\n3 1 1\n", {}, "If it is an adjacency matrix"),
        ("x.csv", ",p,q\na,0,1\nb,1,1\n", {}, "If it is an adjacency matrix"),
        ("x.csv", ",a,Total\na,1,1\nTotal,1,1\n", {}, "line 3: remove the row and the column"),
        ("x.csv", ",a,b\na,0,1\nb,-1,0\n", {}, "line 3: the weight '-1'"),
        ("x.csv", ",a,b,c\na,0,1,0\nb,1,0,0\nd,0,0,0\n", {}, "see 'c', 'd'"),
        ("x.csv", ";a;b\na;0;1.200\nb;3.500;0\n", {}, "Give the decimal mark"),
        ("x.csv", "0,1,n/a\n0,0,1\n1,0,0\n", {}, "missing=['n/a']"),
        ("x.csv", ",Sum,a,b\na,0,0,0\nb,4,0,0\nSum,0,0,0\n", {}, "line 4: remove the row"),
        ("x.dl", "", {}, "is empty"),
        ("x.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 0\n", {}, "2 by 3"),
        ("x.dl", "dl n=2\ndata:\n0 1 1\n", {}, "has 3 values"),
        ("x.net", "*Arcs\n1 2 [3-x]\n", {}, "line 2: expected times"),
        ("x.net", "*Arcs\n1 2 [1-999999999]\n", {}, "mistyped"),
        ("x.net", '*Vertices 1\n1 "Łódź"'.encode("cp1250"), {"encoding": "utf-8"}, "2 is not in"),
        ("x.gexf", '<!DOCTYPE gexf [<!ENTITY x "y">]><gexf/>', {}, "entity 'x' is not expanded"),
        ("x.graphml", HEXADECIMAL, {"separator": ";"}, "Leave out separator="),
        ("x.jsonl", '{"u": 1, "v": 2}\n{"u": "a", "v": 2}\n', {}, "keep its type"),
        ("x.dta", "no data", {}, "as Stata's data"),
    ],
)
def test_what_cannot_be_told_is_refused(tmp_path, name, text, options, cause):
    assert cause in refusal(saved(tmp_path, text, name), **options)


def test_the_positions_that_a_refusal_names_open_the_file(tmp_path):
    net = mx.read(saved(tmp_path, FORUM, "x.edges"), source=0, target=1, time=2, period="year")
    assert edges(net.aggregate("time")) == {(1, 2, "x"): 2, (2, 3, "x"): 1}


def test_an_option_on_text_may_be_for_another_input(tmp_path):
    files = {"x": saved(tmp_path, HEXADECIMAL, "x.graphml"), "y": saved(tmp_path, "u:v\nb:c\n")}
    assert edges(mx.read(files, separator=":")) == {("a", "b", "x"): 2.5, ("b", "c", "y"): 1}


def test_a_multigraphs_attributes_give_its_layers():
    graph = nx.MultiDiGraph([(2, 1, {"kind": "x", "count": 3}), (2, 1, {"kind": "y"})])
    assert edges(mx.read(graph, layer="kind")) == {(2, 1, "x"): 3, (2, 1, "y"): 1}
    assert mx.read({"g": graph}, layer="kind").layers.tolist() == ["g/x", "g/y"]
    assert edges(mx.read({"g": graph}, weight="count")) == {(2, 1, "g"): 4}
    for data in (graph, {"g": graph}):
        assert "Did you mean 'count'" in refusal(data, weight="cuont")


def test_a_matrix_in_a_frame_or_a_workbook(tmp_path):
    table = pd.read_csv(io.StringIO(SAMPLES["x.csv"][0]))
    frame = table.set_index(table.columns[0]).rename_axis(None)[["c", "a", "b"]]
    assert edges(mx.read({"x": frame})) == edges(mx.read({"x": table})) == ARCS
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        frame.to_excel(book, sheet_name="x", startrow=1, startcol=2)
        frame.T.to_excel(book, sheet_name="y")
    assert edges(mx.read(tmp_path / "book.xlsx", sheet="x")) == ARCS
    assert edges(mx.read(tmp_path / "book.xlsx", sheet=["x", "y"]))["b", "a", "y"] == 2
    assert "Choose one with sheet=" in refusal(tmp_path / "book.xlsx")


def test_statas_value_labels_are_the_labels(tmp_path):
    table = pd.DataFrame({"ego": [1], "alter": [2], "kind": pd.Categorical(["x"]), "year": [2020]})
    table.to_stata(tmp_path / "x.dta", write_index=False)
    assert edges(mx.read(tmp_path / "x.dta")) == {(1, 2, "x", "2020"): 1}


def test_joining_keeps_attributes_the_order_of_layers_and_years():
    people = pd.DataFrame({"id": [1, 2], "age": [30, 40], "boss": [True, False]})
    years = mx.read({(2020, "z"): [(1, 2)], (2022, "y"): [(2, 1)]}, node_table=people)
    rows = pd.DataFrame({"u": [1], "v": 2, "layer": "x", "date": "2021-05-06"})
    dates = mx.read(rows, period="year")
    for options in ({}, {"period": "year"}):
        net = mx.read([years, dates], **options)
        assert net.layers.tolist() == ["z", "y", "x"]
        assert net.node_attributes.equals(years.node_attributes)
        assert [edge[2:] for edge in edges(net)] == [
            *(("z", "2020-01-01"), ("x", "2021-01-01"), ("y", "2022-01-01"))
        ]
    net = mx.read({"rows": rows, "net": years}, period="year")
    assert net.layers.tolist() == ["rows/x", "net/z", "net/y"]
    assert net.node_attributes.equals(years.node_attributes)
