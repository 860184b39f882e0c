"""What a network says of itself."""

import mxdask as mx
from tests.support.views import DATED


def test_a_single_snapshot_says_which_it_is():
    assert "2020-02-01" in repr(mx.read(DATED, period="month").sel(time="2020-02"))


def test_the_summary_of_many_layers_shows_the_largest():
    net = mx.read({f"L{size}": [(0, i + 1) for i in range(size)] for size in range(1, 16)})
    lines = repr(net).splitlines()
    assert lines[0] == "Multiplex: 16 nodes, 15 layers, 120 edges"
    assert [line.split()[0] for line in lines[1:13]] == [f"L{size}" for size in range(15, 3, -1)]
    assert lines[13] == "  and 3 smaller layers"
    assert len(net.summary.layers) == 15


def test_labels_stay_text_in_the_summary():
    label = "<script>" + "x" * 80
    net = mx.read({label: [("a", "b")], "two\nlines\x1b[2J": [("a", "b")]})
    html = net._repr_html_()
    assert "<script>" not in html
    assert "&lt;script&gt;" + "x" * 80 in html
    assert len(repr(net).splitlines()) == 3
    assert "\x1b" not in repr(net)
