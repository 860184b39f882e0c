"""Pajek's networks and projects, and Infomap's files."""

import pytest

import mxdask as mx
from tests.support.formats import INFOMAP, PAJEK
from tests.support.reading import edges, saved

PEOPLE = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n'


def test_an_added_id_never_makes_another_nodes_name(read):
    net = read({"x.net": '*Vertices 3\n1 "a"\n2 "a"\n3 "a (1)"\n*Edges\n1 2\n'})
    assert net.nodes.tolist() == ["a (1)", "a (1) (1)", "a (2)"]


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
    assert set(edges(net)) == {(1, 2, "x", "1"), (2, 1, "x", "1"), (2, 1, "x", "2")}


def test_infomap_links_between_layers_are_counted_and_left_out(read):
    net = read({"x.net": INFOMAP})
    assert edges(net) == {("a", "b", 1): 3, ("a", "b", 2): 1, ("b", "b", 2): 4}
    assert "are left out: 1." in repr(net)
    assert "a multiplex implies: 2." in repr(net)


def test_an_option_that_cannot_apply_is_refused(read):
    with pytest.raises(mx.OptionError, match="Leave out time="):
        read({"x.net": PAJEK}, time="year")


def test_a_pajek_project(tmp_path):
    text = (
        f'*Network C:\\data\\firm.net\n{PEOPLE}*Arcs :1 "asks"\n1 2\n*Arcs :2 "pays"\n2 3\n'
        "*Partition team.clu\n*Vertices 3\n1\n1\n2\n*Cluster some\n1\n"
        "*Vector age\n*Vertices 3\n30.500\n999999998\n52.000\n"
    )
    net = mx.read(saved(tmp_path, text, "x.paj"))
    assert edges(net) == {("a", "b", "asks"): 1, ("b", "c", "pays"): 1}
    assert net.node_attributes.fillna(0).to_dict("list") == {
        "team": [1, 1, 2],
        "age": [30.5, 0, 52],
    }
    assert "Not read: the cluster 'some'." in repr(net)
    text += '*Network chat\n*Vertices 2\n1 "c"\n2 "a"\n*Edges\n1 2 [4-5]\n'
    net = mx.read(saved(tmp_path, text, "x.paj"))
    assert net.summary.layers.edges.to_dict() == {"firm/asks": 2, "firm/pays": 2, "chat": 2}
    assert edges(mx.read(tmp_path / "x.paj", time=""))["a", "c", "chat"] == 1


def test_a_files_own_layers_stay_apart_under_a_key(tmp_path):
    path = saved(tmp_path, "*Intra\n7 1 2\n8 1 2\n", "x.net")
    assert mx.read({"k": path}).layers.tolist() == ["k/7", "k/8"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"x.net": "*Vertices 2\n*Arcs\n1 3\n"}, "line 3: '3' is not among"),
        ({"x.net": '*Vertices 2\n1 "a\n*Arcs\n1 2\n'}, "line 2: expected a vertex"),
        ({"x.net": "*Vertices 99999999999\n"}, "line 1: .* mistyped"),
        ({"x.net": "*Vertices 2\n*States\n1 1\n"}, "line 2: expected one network"),
    ],
)
def test_an_error_names_its_line(read, files, message):
    with pytest.raises(mx.MxdaskError, match=message):
        read(files)
