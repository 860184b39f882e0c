"""Tables as the field's programs write them: Gephi's, statnet's, and lists of nodes."""

import io

import pandas as pd
import pytest

import mxdask as mx
from mxdask.sweeps.tokens import content_of
from tests.support.reading import edges, refusal, saved

GEPHI = "Source,Target,Type,Id,Weight\na,b,Directed,0,1\nb,a,Directed,1,2\nc,b,Directed,2,1\n"
TWO_LAYERS = (
    "layer_from,node_from,layer_to,node_to,weight\n"
    "bus,a,bus,b,2\nrail,a,rail,c,1\nbus,a,rail,a,1\nbus,b,rail,d,1\n"
)
SPELLS = "onset,terminus,tail,head\n1,2,p,q\n2,4,q,r\n3,Inf,p,r\n2,2,s,t\n"
STATNET = {"source": "tail", "target": "head", "end": "terminus"}


@pytest.fixture(params=["text", "frame"])
def given(request, tmp_path):
    if request.param == "text":
        return lambda text: saved(tmp_path, text)
    return lambda text: pd.read_csv(io.StringIO(text))


def test_gephis_type_is_the_direction(given):
    arcs = {("a", "b", "edges"): 1, ("b", "a", "edges"): 2, ("c", "b", "edges"): 1}
    assert edges(mx.read(given(GEPHI))) == arcs
    both = {("c", "d", "edges"): 5, ("d", "c", "edges"): 5, ("d", "d", "edges"): 1}
    assert edges(mx.read(given(GEPHI + "d,c,Undirected,3,5\nd,d,Undirected,4,1\n"))) == arcs | both
    assert mx.read(given(GEPHI.replace("Dir", "Undir"))).directed.to_dict() == {"edges": False}
    assert mx.read(given(GEPHI), layer="Id").directed.all()
    assert mx.read(given(GEPHI), direction="").layers.tolist() == ["Directed"]
    assert mx.read(given(GEPHI.replace("Directed", "talk"))).layers.tolist() == ["talk"]
    assert "not 'Maybe'" in refusal(given(GEPHI + "d,c,Maybe,3,5\n"))


@pytest.mark.parametrize(
    "options", [{}, {"source": "node_from", "target": "node_to", "layer": "layer_from"}]
)
def test_links_between_layers_are_no_edges(given, options):
    net = mx.read(given(TWO_LAYERS), **options)
    assert edges(net) == {("a", "b", "bus"): 2, ("a", "c", "rail"): 1}
    assert net.nodes.tolist() == ["a", "b", "c", "d"]
    assert "are left out: 1." in repr(net)
    assert "a multiplex implies: 1." in repr(net)
    assert "layer is empty" in refusal(given(TWO_LAYERS + "bus,a,,b,1\n"))


@pytest.mark.parametrize("period", [None, 1, 1.0 + 1e-12])
def test_intervals_that_leave_out_their_end(given, period):
    def spans(**options):
        table = mx.read(given(SPELLS), **STATNET, **options).to_pandas()
        table = table.assign(time=table.time.round())[table.time < 3.5]
        return table.groupby(table.source + table.target).time.agg(list).to_dict()

    assert spans(period=period) == {"pq": [1, 2], "qr": [2, 3], "pr": [3], "st": [2]}
    assert spans(period=period, end_included=False) == {
        "pq": [1],
        "qr": [2, 3],
        "pr": [3],
        "st": [2],
    }


def test_an_end_that_is_left_out_still_reaches_into_its_period(given):
    text = "from,to,start,end\na,b,2019-05-01,2021-01-01\nb,c,2019-05-01,2020-01-02\n"
    net = mx.read(given(text), end="end", end_included=False, period="year")
    assert net.times.year.tolist() == [2019, 2020]
    assert len(edges(net)) == 4
    assert "needs end=" in refusal(given(text), end_included=False)


STATES = "code,name,size\n365,Russia,17.1\n2,USA,9.8\n20,Canada,\n999,Atlantis,0\n"
PACTS = {"pact": [(365, 2, 3), (2, 20), (7, 20)]}


def test_a_node_table_brings_attributes_and_adds_no_nodes(given):
    net = mx.read(PACTS, node_table=given(STATES))
    assert net.nodes.tolist() == [2, 7, 20, 365]
    assert net.node_attributes["size"].dropna().to_dict() == {2: 9.8, 365: 17.1}
    assert "does not list: 1." in repr(net)
    assert "name no node, and are left out: 1." in repr(net)
    again = mx.read(PACTS, node_table=net.node_attributes)
    assert again.node_attributes.equals(net.node_attributes)


@pytest.mark.parametrize("directed", [False, True])
def test_a_node_table_names_the_nodes_of_a_store(given, tmp_path, directed):
    mx.read(PACTS, directed=directed).save(tmp_path / "store")
    net = mx.read(tmp_path / "store", node_table=given(STATES), node_name="Name")
    named = [("Russia", "USA", 3), ("USA", "Canada"), ("7", "Canada")]
    expected = mx.read({"pact": named}, directed=directed)
    assert edges(net) == edges(expected)
    assert net.node_attributes.code.to_dict() == {"7": 7, "Canada": 20, "Russia": 365, "USA": 2}
    assert content_of(net.layout).edges == content_of(expected.layout).edges
    net.sel(node=["Russia", "USA"]).save(tmp_path / "two")
    assert edges(mx.read(tmp_path / "two")) == {("Russia", "USA", "pact"): 3}


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("name,rank\nUSA,2\n", {}, "Put the column of nodes first"),
        (STATES + "2,America,1\n", {}, "lists node 2 twice"),
        (STATES, {"node_name": "nane"}, "Did you mean 'name'"),
    ],
)
def test_a_bad_node_table_is_refused(given, text, options, cause):
    assert cause in refusal(PACTS, node_table=given(text), **options)


@pytest.mark.parametrize(
    "text",
    [
        'size,name,code\n"1,200.5",USA,2\n7,Canada,20\n',
        ";code;name;size\n;2;USA;1.200,5\n;20;Canada;7\n",
        "Who,,How,\ncode,name,size,note\n2,USA,1 200.5,\n20,Canada,7,\n",
    ],
)
def test_a_node_table_as_people_lay_it_out(tmp_path, text):
    net = mx.read({"pact": [(2, 20)]}, node_table=saved(tmp_path, text), node_name="name")
    assert net.node_attributes["size"].to_dict() == {"Canada": 7, "USA": 1200.5}
    assert net.node_attributes.code.to_dict() == {"Canada": 20, "USA": 2}


@pytest.mark.parametrize("cells", [("1.200", "35"), ("1,200", "35"), ("007", "1,5"), ("yes", "no")])
def test_an_attribute_that_may_be_no_number_stays_text(tmp_path, cells):
    path = saved(tmp_path, "code;size\n2;{}\n20;{}\n".format(*cells))
    sizes = mx.read({"pact": [(2, 20)]}, node_table=path).node_attributes["size"]
    assert tuple(sizes) == cells


def test_gephis_arcs_lead_to_the_top_pagerank(tmp_path):
    pairs = ("Ada,Bo", "Bo,Ada", "Bo,Cy", "Di,Cy")
    text = "Source,Target,Type\n" + "".join(f"{pair},Directed\n" for pair in pairs)
    net = mx.read(saved(tmp_path, text))
    assert len(edges(net)) == 4
    assert mx.pagerank(net).score.squeeze().to_series().idxmax() == "Cy"


def test_one_arc_makes_edges_run_both_ways_in_every_input(tmp_path, chunking):
    rows = "".join(f"{n},{n + 1},7,Undirected,1\n" for n in range(100))
    gephi = saved(tmp_path, f"Source,Target,Layer,Type,w\n{rows}0,1,x,Undirected,1\n")
    net = mx.read({7: [(200, 201)], "y": [(0, 1)]})
    mx.write(net, export := tmp_path / "export.csv")
    arc = pd.DataFrame({"u": [300], "v": 301, "layer": 7, "type": "Directed", "w": 1})
    expected = {(300, 301, "7"): 1, (0, 1, "x"): 1, (0, 1, "y"): 1}
    for n in (*range(100), 200):
        expected[n, n + 1, "7"] = expected[n + 1, n, "7"] = 1
    for other in (net, export):
        assert edges(mx.read([gephi, other, arc])) == expected
    assert len(edges(mx.read(export, directed=True))) == 4


def test_json_as_lines_or_as_a_list(tmp_path):
    table = pd.DataFrame({"from": [" a", "Zoe\u0308"], "to": "b", "w": [2, 1.5]})
    for lines in (True, False):
        table.to_json(path := tmp_path / "x.json", orient="records", lines=lines)
        assert edges(mx.read(path)) == {("a", "b", "edges"): 2, ("Zoë", "b", "edges"): 1.5}
    assert "Leave out separator=" in refusal(path, separator=";")
    assert "as JSON lines" in refusal(saved(tmp_path, "[1, 2", "x.json"))


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_with_dates_gaps_and_padding(tmp_path, version):
    days = pd.to_datetime(["2020-01-05", "2020-03-01"])
    table = pd.DataFrame({"ego": ["Zoë ", "b"], "alter": "c", "date": days, "w": [2.5, None]})
    path = tmp_path / "x.dta"
    table.to_stata(path, write_index=False, version=version, convert_dates={"date": "td"})
    assert "row 1" in refusal(path)
    assert edges(mx.read(path, where="w > 0")) == {("Zoë", "c", "edges", "2020-01-05"): 2.5}
    assert "Leave out header=" in refusal(path, header=True)
