"""muxViz's configurations."""

import pytest

import mxdask as mx
from tests.support.formats import MUXVIZ
from tests.support.reading import edges, saved


def test_muxviz_finds_its_files_beside_the_configuration(read):
    net = read(MUXVIZ)
    assert edges(net) == {("a", "b", "First"): 4, ("b", "c", "two"): 1}
    assert net.node_attributes.nodeX["Big D"] == 3


@pytest.mark.parametrize(("title", "mark"), [("My layers\n\n", ";"), ("sep=,\n", ","), ("", "\t")])
def test_a_configuration_as_a_spreadsheet_saves_it(read, title, mark):
    again = title + MUXVIZ["x_config.txt"].replace("\n", ";a note\n").replace(";", mark)
    assert edges(read(MUXVIZ | {"x_config.txt": again})) == edges(read(MUXVIZ))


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


def test_a_muxviz_configuration_under_any_name(tmp_path):
    saved(tmp_path, "1 2 4\n", "bus.txt")
    path = saved(tmp_path, "data/town/bus.txt;Bus;\n", "town_list.txt")
    assert edges(mx.read(path)) == {(1, 2, "Bus"): 4}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (MUXVIZ | {"x_config.txt": "layout.txt;First;one.edges\n"}, "line 1: expected the order"),
    ],
)
def test_an_error_names_its_line(read, files, message):
    with pytest.raises(mx.MxdaskError, match=message):
        read(files)
