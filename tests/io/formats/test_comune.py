"""CoMuNe's three files, and lone lists of edges."""

import numpy as np
import pytest

import mxdask as mx
from tests.support.formats import COMUNE
from tests.support.reading import edges


def test_comune_keeps_namesakes_isolated_nodes_and_the_order_of_layers(read):
    net = read(COMUNE)
    assert net.nodes.tolist() == ["007", "Ann (1)", "Ann (3)", "Bo Li"]
    assert net.layers.tolist() == ["work", "talk", "unused"]
    assert edges(net) == {("Ann (1)", "Bo Li", "talk"): 1.5, ("Ann (1)", "Ann (3)", "work"): 2}
    np.testing.assert_equal(net.node_attributes.nodeLat.to_numpy(), [-3, 1.5, 2, np.nan])


def test_ids_as_r_and_numpy_write_them(read):
    files = {"x.edges": "1 1e+05 2.0 1\n", "x_nodes.txt": "nodeID nodeLabel\n2 a\n100000 b\n"}
    assert edges(read(files)) == {("a", "b", 1): 1}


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
    ("files", "message"),
    [
        (COMUNE | {"x_multiplex.edges": "1 1 2 1\n1 1 9 1\n"}, "line 2: '9' is not among"),
        (COMUNE | {"x_multiplex.edges": "1 1 2 1\n\n1 0 2 1\n"}, "line 3: '0' is not among"),
        (COMUNE | {"x_nodes.txt": "nodeID nodeLabel\n1 a\n1 b\n"}, "line 3: '1' is listed twice"),
        ({"x.edges": "1 1 2 1\n1 1 2 1\n1 1\n"}, "line 3: expected layer source target"),
        ({"x.edges": "# a\n1 1 2 -1\n"}, "line 2: the weight '-1'"),
    ],
)
def test_an_error_names_its_line(read, files, message):
    with pytest.raises(mx.MxdaskError, match=message):
        read(files)
