"""GraphML files."""

import networkx as nx
import pytest

import mxdask as mx
from tests.support.formats import GRAPHML
from tests.support.reading import edges, saved

YED = """<graphml xmlns:y="y"><key for="node" id="d" yfiles.type="nodegraphics"/>
<graph edgedefault="directed"><edge source="n0" target="n1"/>
<node id="n0"><data key="d"> <y:ShapeNode><y:NodeLabel>{}</y:NodeLabel></y:ShapeNode></data></node>
<node id="n1"><data key="d"><y:ShapeNode><y:NodeLabel>{}<y:LabelModel/></y:NodeLabel></y:ShapeNode>
</data></node></graph></graphml>"""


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
        ("a", "b", 1, "2000"): 2,
        ("b", "a", 1, "2001"): 2,
    }


@pytest.mark.parametrize(
    "declaration",
    ['[<!ENTITY x "text">]', '[<!ENTITY x SYSTEM "secret.txt">]', 'SYSTEM "secret.txt"'],
)
def test_xml_entities_are_not_expanded(read, declaration):
    text = GRAPHML.replace("<graphml", f"<!DOCTYPE graphml {declaration}><graphml")
    with pytest.raises(mx.InputError, match="entity 'x' is not expanded"):
        read({"x.graphml": text.replace("Twin", "&x;"), "secret.txt": '<!ENTITY x "text">'})


def test_yeds_labels_join_its_files(tmp_path):
    saved(tmp_path, YED.format("a", "b"), "x.graphml")
    saved(tmp_path, YED.format("c", "a"), "y.graphml")
    assert edges(mx.read(tmp_path / "*.graphml")) == {("a", "b", "x"): 1, ("c", "a", "y"): 1}


def test_graphml_as_uunet_exports_it(tmp_path, uunet_data):
    multinet, path = pytest.importorskip("uunet.multinet"), uunet_data / "aucs.mpx"
    multinet.write(multinet.read(str(path)), str(tmp_path / "x.graphml"), format="graphml")
    found = edges(mx.read(tmp_path / "x.graphml"))
    assert (len(found), found) == (620, edges(mx.read(path)))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"x.graphml": GRAPHML.replace("2.5", "much")}, "line 11: 'much' is not of type double"),
        ({"x.graphml": GRAPHML.replace('target="n1"', 'target="n9"')}, "line 12: 'n9' is not"),
        ({"x.graphml": GRAPHML.replace("</graph>", "")}, "line 14: this is not sound XML"),
    ],
)
def test_an_error_names_its_line(read, files, message):
    with pytest.raises(mx.MxdaskError, match=message):
        read(files)
