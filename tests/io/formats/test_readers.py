"""The readers of the field's formats, on small files written here."""

import gzip
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import networkx as nx
import numpy as np
import pytest

import mxdask as mx


def edges(net):
    """Each edge's weight, by (source, target, layer[, time])."""
    return {tuple(row[:-1]): row[-1] for row in net.to_pandas().itertuples(index=False)}


@pytest.fixture
def read(tmp_path):
    """Writes the files, and reads the first."""

    def written_and_read(files, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return mx.read(tmp_path / next(iter(files)), **options)

    return written_and_read


MPX = """-- a comment
#TYPE
multiplex
#LAYERS
talk,UNDIRECTED
likes,DIRECTED
mutual,DIRECTED
#ACTOR ATTRIBUTES
age, NUMERIC
role,STRING
#EDGE ATTRIBUTES
likes,rank,NUMERIC
#ACTORS
ann,31,NA
alone,NA,boss
#EDGES
ann,bob,talk
bob,ann,talk
bob,ann,likes,3
ann,bob,likes,2
cy,ann,likes,1
bob,cy,mutual
cy,bob,mutual
"""
COMUNE = {
    "x_multiplex.edges": "1 1 2 0.5\n2 3 1 2\n1 2 1 1\n",
    "x_layers.txt": "layerID layerLabel\n2 work\n1 talk\n3 unused\n",
    "x_nodes.txt": 'nodeID nodeLabel nodeLat\n1 Ann 1.5\n2 "Bo Li" NA\n3 Ann 2\n4 007 -3\n',
}
PAJEK = (
    '*Vertices 4\n1 "Ann A" 0.1 0.2\n2 "O&#39;Neil"\n3 cy\n'
    "*Arcs\n1 2 2\n2 1 2.0\n3 3\n*Edges\n4 1\n"
)
INFOMAP = (
    '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Multilayer\n1 1 1 2 3\n2 2 2 1\n1 1 2 3 1\n1 1 2 1 1\n'
    "*Intra\n2 2 2 4\n*Inter\n2 2 1 0.5\n"
)
GRAPHML = """<?xml version="1.0"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="k" for="edge" attr.name="relation" attr.type="string"><default>talk</default></key>
<key id="w" for="edge" attr.name="weight" attr.type="double"/>
<key id="n" for="node" attr.name="name" attr.type="string"/>
<key id="a" for="node" attr.name="age" attr.type="int"/>
<graph edgedefault="undirected">
<node id="n0"><data key="n">A &amp; B</data><data key="a">3</data></node>
<node id="n1"><data key="n">Twin</data></node>
<node id="n2"><data key="n">Twin</data></node>
<edge source="n1" target="n0"><data key="w">2.5</data></edge>
<edge source="n2" target="n1" directed="true"><data key="k">likes</data></edge>
</graph>
</graphml>
"""
NETZSCHLEUDER = {
    "calls_edges.csv": "# source, target, duration\n0,1,30\n1,0,-1\n",
    "calls_nodes.csv": '# index, id, female, _pos\n0,10,0,"array([1, 2])"\n'
    '1,30,1,"array([3, 4])"\n',
    "sms_edges.csv": "# source, target\n0,1\n",
    "sms_nodes.csv": "# index, id\n0,30\n1,20\n",
}
MUXVIZ = {
    "x_config.txt": "data/X/one.edges;First;data/X/layout.txt\n"
    "data/X/two.edges;;data/X/layout.txt\n",
    "one.edges": "1 2 4\n",
    "two.edges": "3 2\n",
    "layout.txt": "nodeX nodeID nodeLabel\n0.5 1 a\n1 2 b\n2 3 c\n3 4 Big D\n",
}
SAMPLES = {
    "mpx": {"x.mpx": MPX},
    "comune": COMUNE,
    "pajek": {"x.net": PAJEK},
    "infomap": {"x.net": INFOMAP},
    "graphml": {"x.graphml": GRAPHML},
    "netzschleuder": NETZSCHLEUDER,
    "muxviz": MUXVIZ,
}


def test_mpx_edges_are_a_set_and_a_symmetric_layer_is_undirected(read):
    net = read({"x.mpx": MPX})
    assert net.directed.to_dict() == {"talk": False, "likes": True, "mutual": False}
    likes = {("ann", "bob", "likes"): 1, ("bob", "ann", "likes"): 1, ("cy", "ann", "likes"): 1}
    assert edges(net) == {("ann", "bob", "talk"): 1, **likes, ("bob", "cy", "mutual"): 1}
    assert net.node_attributes.loc["ann"].tolist() == [31, "NA"]
    assert np.isnan(net.node_attributes.age["alone"])


def test_mpx_weights_come_from_the_named_attribute(read):
    weights = edges(read({"x.mpx": MPX}, weight="Rank"))
    assert [weights["bob", "ann", "likes"], weights["ann", "bob", "talk"]] == [3, 1]
    with pytest.raises(mx.InputError, match=r"line 24: .* another weight"):
        read({"x.mpx": MPX + "cy,ann,likes,5\n"}, weight="rank")


def test_directed_overrides_the_format(read):
    everything = edges(read({"x.mpx": MPX}, directed=True))
    assert len(everything) == 7
    assert set(everything.values()) == {1}
    nothing = edges(read({"x.mpx": MPX}, directed=False))
    assert len(nothing) == 4
    assert set(nothing.values()) == {1}
    assert list(edges(read({"bare.mpx": "b,a,x\nb,a,x\n"}, directed=True))) == [("b", "a", "x")]


def test_multilayer_mpx_counts_links_between_layers(read):
    text = "#TYPE\nmultilayer\n#LAYERS\nx,x,DIRECTED\nx,y,UNDIRECTED\n#EDGES\nb,x,a,x\na,x,c,y\n"
    net = read({"x.mpx": text})
    assert edges(net) == {("b", "a", "x"): 1}
    assert net.nodes.tolist() == ["a", "b", "c"]
    assert "are left out: 1." in repr(net)


def test_comune_keeps_namesakes_isolated_nodes_and_the_order_of_layers(read):
    net = read(COMUNE)
    assert net.nodes.tolist() == ["007", "Ann (1)", "Ann (3)", "Bo Li"]
    assert net.layers.tolist() == ["work", "talk", "unused"]
    assert edges(net) == {("Ann (1)", "Bo Li", "talk"): 1.5, ("Ann (1)", "Ann (3)", "work"): 2}
    np.testing.assert_equal(net.node_attributes.nodeLat.to_numpy(), [-3, 1.5, 2, np.nan])


def test_ids_as_r_and_numpy_write_them(read):
    files = {"x.edges": "1 1e+05 2.0 1\n", "x_nodes.txt": "nodeID nodeLabel\n2 a\n100000 b\n"}
    assert edges(read(files)) == {("a", "b", 1): 1}


def test_an_added_id_never_makes_another_nodes_name(read):
    net = read({"x.net": '*Vertices 3\n1 "a"\n2 "a"\n3 "a (1)"\n*Edges\n1 2\n'})
    assert net.nodes.tolist() == ["a (1)", "a (1) (1)", "a (2)"]


@pytest.mark.parametrize(
    ("name", "text", "options", "expected"),
    [
        ("x.edges", "7 1 2 3\n", {}, {(1, 2, 7): 3}),
        ("x.edges", "layer from to weight\n7,1,2,3\n", {}, {(1, 2, 7): 3}),
        ("x_multiplex.edges", "7 1 2\n", {}, {(1, 2, 7): 1}),
        ("x.edges", "7 007 2 3\n", {}, {("007", "2", 7): 3}),
        ("x.edges", "7\t1\t2\t0.5\r\n7\t1\t3\t2\r\n", {}, {(1, 2, 7): 0.5, (1, 3, 7): 2}),
        ("x.edges", "1.50 2\n", {}, {("1.50", "2", "x"): 1}),
        ("x.edges", f"{'9' * 20} 2\n", {}, {("2", "9" * 20, "x"): 1}),
        ("x.edges", "1 2 1.234\n", {"decimal": ","}, {(1, 2, "x"): 1234}),
        ("x.edges", '"Ann Lee" "Bo" 2\n', {}, {("Ann Lee", "Bo", "x"): 2}),
        ("x.edges", "```text\n7 1 2 3\n```\n", {}, {(1, 2, 7): 3}),
        ("x.edges", "% plain\n7 1 2\n", {}, {(1, 7, "x"): 2}),
        ("x.edges", "1 7 2 7 3\n1 7 2 8 9\n", {}, {(1, 2, 7): 3}),
        ("x.edges", "1 2 7 3\n", {"source": 0, "target": 1, "layer": 2}, {(1, 2, 7): 1}),
    ],
)
def test_columns_of_a_lone_edge_list(read, name, text, options, expected):
    assert edges(read({name: text}, **options)) == expected


def test_muxviz_finds_its_files_beside_the_configuration(read):
    net = read(MUXVIZ)
    assert edges(net) == {("a", "b", "First"): 4, ("b", "c", "two"): 1}
    assert net.node_attributes.nodeX["Big D"] == 3


@pytest.mark.parametrize(("title", "mark"), [("My layers\n\n", ";"), ("sep=,\n", ","), ("", "\t")])
def test_a_configuration_as_a_spreadsheet_saves_it(read, title, mark):
    saved = title + MUXVIZ["x_config.txt"].replace("\n", ";a note\n").replace(";", mark)
    assert edges(read(MUXVIZ | {"x_config.txt": saved})) == edges(read(MUXVIZ))


def test_a_node_list_as_a_spreadsheet_saves_it(read):
    listed = "Node ID;Node Label;lat;size\n;;deg;\n1; a ;1,5;1,234\n2;b;\uff12;7\nTotal;;3,5;\n"
    net = read({"x.edges": "1 1 2 1\n", "x_nodes.txt": listed})
    assert net.node_attributes.to_dict("list") == {"lat": [1.5, 2], "size": ["1,234", "7"]}
    assert net.nodes.tolist() == ["a", "b"]
    assert "x_nodes.txt, line 5" in repr(net)


def test_ids_need_not_count_up(read):
    files = {"x.edges": "1 5 9 1\n", "x_nodes.txt": "nodeID nodeLabel\n9 a\n2 b\n5 c\n"}
    assert edges(read(files)) == {("a", "c", 1): 1}


@pytest.mark.parametrize(
    "files",
    [
        {"x.mpx": "Zoe\u0308,b,x\n"},
        {"x.edges": "Zoe\u0308 b\n"},
        {"x.edges": "1 2\n", "x_nodes.txt": "nodeID nodeLabel\n1 Zoe\u0308\n2 b\n"},
        {"x.net": '*Vertices 2\n1 "Zoe\u0308"\n2 b\n*Edges\n1 2\n'},
        {"x.graphml": GRAPHML.replace("A &amp; B", "Zoe\u0308")},
    ],
)
def test_accents_are_composed(read, files):
    assert "Zo\u00eb" in read(files).nodes


def test_muxviz_extended_list_by_label(read):
    files = {
        "config.txt": "all.edges;layers.txt;nodes.txt\n",
        "all.edges": "a 1 b 1 2\na 1 a 2 1\nb 1 c 2 1\n",
        "layers.txt": "layerID layerLabel\n1 bus\n2 rail\n",
        "nodes.txt": "nodeLabel\na\nb\nc\n",
    }
    net = read(files)
    assert edges(net) == {("a", "b", "bus"): 2}
    assert "are left out: 1." in repr(net)
    assert "a multiplex implies: 1." in repr(net)


def test_a_configuration_reads_nothing_outside_its_folder(read, tmp_path):
    for written in ("../other.edges", tmp_path / "other.edges"):
        with pytest.raises(mx.InputError, match="line 1: cannot find"):
            read({"inner/config.txt": f"{written};x\n", "other.edges": "1 2\n"})


def test_pajek_under_any_name(read):
    net = read({"trust.txt": PAJEK})
    assert not net.directed["trust"]
    pairs = {("Ann A", "O'Neil"): 2, ("4", "Ann A"): 1, ("cy", "cy"): 1}
    assert edges(net) == {(*pair, "trust"): weight for pair, weight in pairs.items()}


def test_pajek_edges_run_both_ways_beside_one_way_arcs(read):
    net = read({"x.net": "*Vertices 3\n*Arcs\n1 2 2\n2 1 3\n*Edges\n2 3\n"})
    assert edges(net) == {(1, 2, "x"): 2, (2, 1, "x"): 3, (2, 3, "x"): 1, (3, 2, "x"): 1}


def test_symmetry_is_seen_through_decimal_commas(read):
    assert edges(read({"x.net": "*Arcs\n1 2 0,5\n2 1 0,50\n"})) == {(1, 2, "x"): 0.5}


def test_pajek_relations_lists_and_matrices(read):
    text = (
        '*Vertices 3\n*Arcslist :1 "a"\n3 1 2\n*Matrix :2 "b"\n0 0 0\n0 0 4\n0 0 0\n*Arcs :1\n1 2\n'
    )
    expected = {(3, 1, "a"): 1, (3, 2, "a"): 1, (1, 2, "a"): 1, (2, 3, "b"): 4}
    assert edges(read({"x.net": text})) == expected


def test_a_symmetric_file_keeps_both_arcs_where_its_layer_is_directed(tmp_path):
    (tmp_path / "a.net").write_text("*Arcs\n1 2\n2 1\n")
    (tmp_path / "b.net").write_text("*Arcs\n2 1\n")
    assert len(edges(mx.read({"x": tmp_path / "a.net"}, directed=["x"]))) == 2
    net = mx.read({(1, "x"): tmp_path / "a.net", (2, "x"): tmp_path / "b.net"})
    assert set(edges(net)) == {(1, 2, "x", 1), (2, 1, "x", 1), (2, 1, "x", 2)}


def test_infomap_links_between_layers_are_counted_and_left_out(read):
    net = read({"x.net": INFOMAP})
    assert edges(net) == {("a", "b", 1): 3, ("a", "b", 2): 1, ("b", "b", 2): 4}
    assert "are left out: 1." in repr(net)
    assert "a multiplex implies: 2." in repr(net)


def test_graphml_defaults_directions_and_names(read):
    net = read({"x.graphml": GRAPHML})
    assert edges(net) == {
        ("A & B", "Twin (n1)", "talk"): 2.5,
        ("Twin (n2)", "Twin (n1)", "likes"): 1,
    }
    assert net.directed.to_dict() == {"likes": True, "talk": False}
    assert net.node_attributes.age["A & B"] == 3


def test_graphml_from_networkx_with_times(tmp_path):
    graph = nx.MultiDiGraph()
    graph.add_edge("a", "b", layer=1, year=2000, weight=2)
    graph.add_edge("b", "a", layer=1, year=2001, weight=2.0)
    nx.write_graphml(graph, tmp_path / "x.graphml")
    assert edges(mx.read(tmp_path / "x.graphml")) == {
        ("a", "b", 1, 2000): 2,
        ("b", "a", 1, 2001): 2,
    }


@pytest.mark.parametrize(
    "declaration",
    ['[<!ENTITY x "text">]', '[<!ENTITY x SYSTEM "secret.txt">]', 'SYSTEM "secret.txt"'],
)
def test_xml_entities_are_not_expanded(read, declaration):
    text = GRAPHML.replace("<graphml", f"<!DOCTYPE graphml {declaration}><graphml")
    with pytest.raises(mx.InputError, match="entity 'x' is not expanded"):
        read({"x.graphml": text.replace("Twin", "&x;"), "secret.txt": '<!ENTITY x "text">'})


def test_netzschleuder_layers_are_joined_by_id(read, tmp_path):
    assert read(NETZSCHLEUDER).node_attributes.female.to_dict() == {10: 0, 30: 1}
    assert edges(mx.read(tmp_path / "*.csv")) == {(10, 30, "calls"): 2, (20, 30, "sms"): 1}


def test_netzschleuder_saved_again_is_still_read_by_id(read):
    saved = {"calls_edges.csv": "My calls\n\ntarget;source\n1;0\n"}
    assert edges(read(NETZSCHLEUDER | saved, directed=True)) == {(10, 30, "calls"): 1}


def test_netzschleuder_row_numbers_never_join_layers(read, tmp_path):
    read(NETZSCHLEUDER | {name: "# index\n0\n1\n" for name in NETZSCHLEUDER if "nodes" in name})
    assert len(mx.read(tmp_path / "*_edges.csv").nodes) == 4
    (tmp_path / "sms_nodes.csv").unlink()
    with pytest.raises(mx.InputError, match=r"sms_nodes\.csv, which is not beside it"):
        mx.read(tmp_path / "sms_edges.csv")


def test_files_beside_a_url_are_found(read, tmp_path):
    expected = edges(read(COMUNE))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            net = mx.read(f"http://127.0.0.1:{server.server_port}/x_multiplex.edges")
        finally:
            server.shutdown()
    assert edges(net) == expected


def test_archives_as_they_are_downloaded(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "comune.zip", "w") as archive:
        for name, text in COMUNE.items():
            archive.writestr(f"Dataset/{name}", text)
    with zipfile.ZipFile(tmp_path / "calls.csv.zip", "w") as archive:
        for name in ("edges.csv", "nodes.csv"):
            archive.writestr(name, NETZSCHLEUDER[f"calls_{name}"])
    packed = read({f"{name}.gz": gzip.compress(text.encode()) for name, text in COMUNE.items()})
    assert edges(mx.read(tmp_path / "comune.zip")) == edges(packed) == edges(read(COMUNE))
    assert edges(mx.read(tmp_path / "calls.csv.zip")) == {(10, 30, "calls"): 2}


@pytest.mark.parametrize("sample", SAMPLES)
def test_line_ends_blank_lines_and_encodings_change_nothing(read, sample, chunking):
    files = SAMPLES[sample]
    expected = edges(read(files))
    for end, encoding in (("\r\n\r\n", "utf-8-sig"), ("\r", "utf-8"), (" \n", "utf-16")):
        changed = {name: text.replace("\n", end).encode(encoding) for name, text in files.items()}
        assert edges(read(changed)) == expected


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"x.mpx": "#EDGES\n\na,b\n"}, "line 3: expected actor,actor,layer"),
        ({"x.mpx": "#EDGES\na,b,x,y\n"}, "line 2: .* declared attributes"),
        ({"x.mpx": "#EGDES\na,b,x\n"}, "line 1: expected one of the headings"),
        ({"x.mpx": MPX.replace("31", "old")}, "line 14: expected a number"),
        ({"x.mpx": "a,b,x\n,b,x\n"}, "line 2: the source is empty"),
        (COMUNE | {"x_multiplex.edges": "1 1 2 1\n1 1 9 1\n"}, "line 2: '9' is not among"),
        (COMUNE | {"x_multiplex.edges": "1 1 2 1\n\n1 0 2 1\n"}, "line 3: '0' is not among"),
        (MUXVIZ | {"x_config.txt": "layout.txt;First;one.edges\n"}, "line 1: expected the order"),
        (COMUNE | {"x_nodes.txt": "nodeID nodeLabel\n1 a\n1 b\n"}, "line 3: '1' is listed twice"),
        ({"x.edges": "1 1 2 1\n1 1 2 1\n1 1\n"}, "line 3: expected layer source target"),
        ({"x.edges": "# a\n1 1 2 -1\n"}, "line 2: the weight '-1'"),
        ({"x.net": "*Vertices 2\n*Arcs\n1 3\n"}, "line 3: '3' is not among"),
        ({"x.net": '*Vertices 2\n1 "a\n*Arcs\n1 2\n'}, "line 2: expected a vertex"),
        ({"x.net": "*Vertices 99999999999\n"}, "line 1: .* mistyped"),
        ({"x.net": "*Vertices 2\n*States\n1 1\n"}, "line 2: expected one network"),
        ({"x.graphml": GRAPHML.replace("2.5", "much")}, "line 11: 'much' is not of type double"),
        ({"x.graphml": GRAPHML.replace('target="n1"', 'target="n9"')}, "line 12: 'n9' is not"),
        ({"x.graphml": GRAPHML.replace("</graph>", "")}, "line 14: this is not sound XML"),
    ],
)
def test_an_error_names_its_line(read, files, message):
    with pytest.raises(mx.MxdaskError, match=message):
        read(files)


def test_an_option_that_cannot_apply_is_refused(read):
    with pytest.raises(mx.OptionError, match="Leave out time="):
        read({"x.net": PAJEK}, time="year")


def mangled(data, random):
    at = random.integers(len(data) + 1)
    insert = random.choice([b"", b"\n", b'"', b",", b" ", b"*", b"#", b"\xff", b"\0", b"9", b"<"])
    cut = random.choice([0, 1, 1, 4, 20, len(data)])
    return data[:at] + (insert or b"\0" * random.integers(2)) + data[at + cut :]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_mangled_file_is_read_or_refused_with_its_name(read, tmp_path, sample):
    random, refusals = np.random.default_rng(0), []
    for _ in range(60):
        files = {name: text.encode() for name, text in SAMPLES[sample].items()}
        name = random.choice(list(files))
        try:
            read(files | {name: mangled(files[name], random)})
        except mx.MxdaskError as error:
            refusals.append(str(error))
    assert all(str(tmp_path) in refusal for refusal in refusals)
    assert sum(", line " in refusal for refusal in refusals) > 0.7 * len(refusals) > 0
