"""The picture of a network, read back from its artists and checked against the table of edges."""

import io
from collections import Counter
from xml.etree import ElementTree

import matplotlib as mpl
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.quiver import Quiver

import mxdask as mx
from mxdask.plot.network_view import view_of
from tests.support.awkward import LABELS, awkward_network

TALK = [("a", "b"), ("b", "c"), ("c", "a"), ("d", "a"), ("d", "d")]
WORK = [("a", "e"), ("e", "d")]


@pytest.fixture(scope="module")
def small():
    people = pd.DataFrame({"node": list("abcde"), "office": ["N", "N", "S", None, "S"]})
    return mx.read({"talk": TALK, "work": WORK}, directed=["talk"], node_table=people)


def artists(ax, kind):
    return [each for each in ax.collections if type(each) is kind]


def nodes_of(ax):
    """By name, each named node's place, colour and area."""
    dots = artists(ax, PathCollection)[-1]
    names = {tuple(text.xy): text.get_text() for text in ax.texts}
    found = zip(
        map(tuple, dots.get_offsets()), dots.get_facecolors(), dots.get_sizes(), strict=True
    )
    return {names[place]: (place, tuple(colour), area) for place, colour, area in found}


def legend_of(figure):
    [legend] = figure.legends
    pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): mpl.colors.to_rgba(dot.get_mfc()) for text, dot in pairs}


def caption(figure):
    return figure.get_supxlabel().replace("\n", " ")


@pytest.mark.parametrize("stacked", [False, True])
def test_panels_share_places_and_arrows_point_at_targets(small, stacked):
    talk, work = mx.plot.network(small, stacked=stacked).axes
    assert (talk.get_subplotspec().get_geometry()[:2] == (2, 1)) == stacked
    assert all(nodes_of(talk)[name][0] == nodes_of(work)[name][0] for name in "ad")
    for ax, expected in ((talk, TALK[:-1]), (work, [("a", "e"), ("d", "e")])):
        name = {place: name for name, (place, *_) in nodes_of(ax).items()}
        lines = artists(ax, LineCollection)[0].get_segments()
        assert sorted((name[tuple(a)], name[tuple(b)]) for a, b in lines) == sorted(expected)
    [heads], lines = artists(talk, Quiver), np.array(talk.collections[0].get_segments())
    ways = lines[:, 1] - lines[:, 0]
    assert np.allclose(np.arctan2(heads.V, heads.U), np.arctan2(ways[:, 1], ways[:, 0]))
    assert not artists(work, Quiver)


def test_colours_match_the_legend_and_areas_the_scores(small):
    scores = {"a": 4, "b": 2, "c": 1, "d": 3, "e": 2, "stranger": 99}
    figure = mx.plot.network(small, color="office", size=scores)
    legend, nodes = legend_of(figure), nodes_of(figure.axes[0])
    assert [nodes[name][1] for name in "abcd"] == [legend[x] for x in ("N", "N", "S", "no value")]
    assert len({legend[x] for x in ("N", "S", "no value")}) == 3
    assert np.allclose([nodes[name][2] / nodes["c"][2] for name in "abcd"], [4, 2, 1, 3])


def test_results_by_layer_and_time_are_read_at_each_panel():
    now = {"talk": nx.barbell_graph(3, 0), "work": nx.star_graph([5, 0, 1])}
    net = mx.read({(1, "talk"): nx.path_graph(6), **{(2, name): g for name, g in now.items()}})
    groups, ranks = mx.communities(net), mx.pagerank(net)
    figure = mx.plot.network(net, color=groups, size=ranks, layers=["work", "talk"])
    ratios = []
    for ax in figure.axes:
        for name, (_, colour, area) in nodes_of(ax).items():
            at = {"time": 2, "layer": ax.get_title(), "node": int(name)}
            assert colour == legend_of(figure)[str(groups.community.sel(at).item())]
            ratios.append(area / ranks.score.sel(at).item())
    assert len(ratios) == 9
    assert np.allclose(ratios, ratios[0])
    assert "At 2, one of 2 snapshots." in caption(figure)
    assert "colours match by chance" in caption(figure)


def test_many_values_share_grey_and_many_numbers_become_ranges():
    net = mx.read({"ring": nx.cycle_graph(20)})
    texts = list(legend_of(mx.plot.network(net, color={n: f"k{max(n, 3):02}" for n in range(20)})))
    assert texts[1:12] == [*(f"k{n:02}" for n in sorted(set(range(3, 13)))), "others"]
    ages = pd.Series(range(20, 40), name="age")
    texts = list(legend_of(mx.plot.network(net, color=ages)))
    assert texts[:6] == ["age", "20 to 23", "24 to 27", "28 to 31", "32 to 35", "36 to 39"]


def test_the_rule_for_a_large_network(chunking):
    rng = np.random.default_rng(0)
    ends = (200 * rng.random((2, 1500)) ** 2).astype(int)
    columns = {"layer": rng.choice(4, 1500, p=[0.4, 0.05, 0.3, 0.25]), "weight": rng.random(1500)}
    table = pd.DataFrame({"source": ends[0], "target": ends[1], **columns})
    net = mx.read(table, directed=True)
    view = view_of(net, most_layers=3, top=20, edges=5)
    rows = table.query("layer != 1 and source != target")
    rows = rows.groupby(["layer", "source", "target"], as_index=False).weight.sum()
    degree = Counter([*rows.source, *rows.target])
    ranked = sorted(degree, key=lambda node: (-degree[node], node))
    leaders = ranked[:10]
    near = Counter(
        [*rows.source[rows.target.isin(leaders)], *rows.target[rows.source.isin(leaders)]]
    )
    chosen = leaders + sorted(ranked[10:], key=lambda node: -near[node])[:10]
    assert view.nodes.tolist() == [node for node in ranked if node in chosen]
    assert view.degrees.tolist() == [degree[node] for node in view.nodes]
    among = rows[rows.source.isin(chosen) & rows.target.isin(chosen)]
    assert [panel.layer for panel in view.panels] == [0, 2, 3]
    for panel in view.panels:
        own = among[among.layer == panel.layer]
        drawn = set(zip(view.nodes[panel.sources], view.nodes[panel.targets], strict=True))
        assert drawn == set(own.nlargest(5, "weight").set_index(["source", "target"]).index)
        assert panel.left_out == len(own) - 5
    said = " ".join(view.notes)
    assert "The 3 of 4 layers" in said
    assert f"Of {len(degree)} nodes with edges: the 10 with the most edges, and the 10" in said
    assert "the 5 heaviest" in said


def test_the_score_chooses_the_leaders_and_the_caption_says_so():
    figure = mx.plot.network(mx.read({"x": nx.path_graph(50)}), size={10: 1, 30: 2}, top=4)
    assert set(nodes_of(figure.axes[0])) == {"9", "10", "11", "30"}
    assert "Of 50 nodes with edges: the 2 with the highest scores" in caption(figure)


def test_the_layout_is_seeded_and_keeps_groups_apart(client):
    net = mx.read({"x": nx.disjoint_union(nx.barbell_graph(10, 0), nx.path_graph(2))})

    def places(**options):
        view = view_of(net, **options)
        return view.places[view.nodes.argsort()]

    assert np.array_equal(places(), places(scores=np.arange(22.0)))
    assert not np.allclose(places(), places(seed=1))
    gaps = np.linalg.norm(places()[:, None] - places(), axis=2)
    assert 1.5 * gaps[:10, :10].mean() < gaps[:10, 10:20].mean()


def test_labels_stay_text_and_on_the_paper():
    net = awkward_network()
    kinds = pd.Series(np.resize(LABELS, len(net.nodes)), net.nodes, name="$k_1$")
    figure, saved = mx.plot.network(net, color=kinds, time=2003), io.BytesIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(saved, format="svg")
    texts = Counter(x.text for x in ElementTree.fromstring(saved.getvalue()).findall(".//{*}text"))
    assert texts["$k_1$"] == 1
    assert all(texts[label] >= 3 for label in LABELS[:4])  # A title, an entry and a node.
    ink, paper = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
    assert paper.contains(*ink.min)
    assert paper.contains(*ink.max)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"color": "ofice"}, "Did you mean 'office'"),
        ({"color": [1, 2]}, "not a list"),
        ({"size": "office"}, "must hold numbers"),
        ({"size": {"a": -1}}, "not negative"),
        ({"size": {"nobody": 1}}, "some of the nodes"),
        ({"layers": "wrok"}, "Did you mean 'work'"),
        ({"top": 10**6}, "2,000 at most"),
        ({"time": 3}, "time"),
    ],
)
def test_bad_options_are_refused(small, options, message):
    with pytest.raises(mx.MxdaskError, match=message):
        mx.plot.network(small, **options)
    assert not plt.get_fignums()


def test_a_network_with_only_self_loops_is_refused():
    with pytest.raises(mx.InputError, match="nothing to draw"):
        mx.plot.network(mx.read({"x": [(1, 1)]}))
