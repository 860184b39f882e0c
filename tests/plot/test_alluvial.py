"""The alluvial diagram of communities."""

import networkx as nx
import pytest
from matplotlib.figure import Figure

import mxdask as mx


def cliques(*groups):
    return nx.compose_all(nx.complete_graph(group) for group in groups)


def drawn(result, **options):
    """Each column's bars as heights by colour, and the ribbons as (column, height)."""
    ax = mx.plot.communities(result, ax=Figure().subplots(), **options)
    bars = [{} for _ in ax.get_xticks()]
    for bar in ax.patches:
        bars[round(bar.get_center()[0])][bar.get_facecolor()] = round(bar.get_height())
    corners = (path.vertices for path in ax.collections[0].get_paths())
    return bars, sorted((int(each[0, 0]), round(each[-2, 1] - each[0, 1])) for each in corners)


@pytest.fixture(scope="module")
def history():
    """One community splits, and its larger part then merges with a newcomer's."""
    years = {
        1: cliques(range(10), range(10, 15)),
        2: cliques(range(3), range(3, 10), range(10, 15)),
        3: cliques(range(3), range(3, 17)),
    }
    return mx.read({(year, layer): graph for year, graph in years.items() for layer in "ab"})


def test_bars_and_ribbons_count_nodes_and_colours_follow_the_overlap(history):
    bars, ribbons = drawn(mx.communities(history).sel(layer="a"))
    assert ribbons == [(0, 3), (0, 5), (0, 7), (1, 3), (1, 5), (1, 7)]
    by_colour = {tuple(column.get(colour, 0) for column in bars) for colour in bars[1]}
    assert by_colour == {(10, 7, 14), (5, 5, 0), (0, 3, 3)}


def test_small_communities_share_a_bar(history):
    bars, _ = drawn(mx.communities(history).sel(layer="a"), top=1)
    assert [sorted(column.values()) for column in bars] == [[5, 10], [7, 8], [3, 14]]


def test_layers_are_pooled_only_if_they_share_their_labels(history):
    bars, _ = drawn(mx.communities(history, across="layer"))
    assert sorted(bars[0].values()) == [10, 20]
    with pytest.raises(mx.InputError, match="Choose one layer"):
        drawn(mx.communities(history))


def test_other_results_and_no_edges_are_refused(history):
    with pytest.raises(mx.InputError, match=r"mx\.communities"):
        drawn(mx.degrees(history))
    with pytest.raises(mx.InputError, match="No node has an edge"):
        drawn(mx.communities(mx.read({"a": [(0, 0)]})))
