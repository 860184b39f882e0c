"""multinet's files."""

import numpy as np
import pytest

import mxdask as mx
from tests.support.formats import MPX
from tests.support.reading import edges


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


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"x.mpx": "#EDGES\n\na,b\n"}, "line 3: expected actor,actor,layer"),
        ({"x.mpx": "#EDGES\na,b,x,y\n"}, "line 2: .* declared attributes"),
        ({"x.mpx": "#EGDES\na,b,x\n"}, "line 1: expected one of the headings"),
        ({"x.mpx": MPX.replace("31", "old")}, "line 14: expected a number"),
        ({"x.mpx": "a,b,x\n,b,x\n"}, "line 2: the source is empty"),
    ],
)
def test_an_error_names_its_line(read, files, message):
    with pytest.raises(mx.MxdaskError, match=message):
        read(files)
