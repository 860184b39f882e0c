import io
import math
from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib import font_manager
from matplotlib import pyplot as plt
from scipy import stats
from scipy.cluster.hierarchy import leaves_list

import mxdask as mx
from tests.support.awkward import LABELS, LONG, SHOCK_YEAR, SOURCE, TARGET, awkward_network

PAIR = {"source_layer": SOURCE, "target_layer": TARGET}


@pytest.fixture(scope="module")
def net():
    return awkward_network()


@pytest.fixture(scope="module")
def influence(net):
    return mx.iinf(net)


@pytest.fixture(scope="module")
def ranks(net):
    return mx.pagerank(net.aggregate("time"))


@pytest.fixture(scope="module")
def similarity(net):
    return mx.layer_similarity(net.aggregate("time"), permutations=30, degree_classes="none")


@pytest.fixture(scope="module")
def communities(net):
    return mx.communities(net, across=["time", "layer"])


def written(figure):
    """The lines of text in the saved figure. A formula would be saved letter by letter."""
    saved = io.BytesIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(saved, format="svg")
    texts = ElementTree.fromstring(saved.getvalue()).findall(".//{*}text")
    return "\n".join(text.text or "" for text in texts)


def assert_legible(figure):
    figure.draw_without_rendering()
    ink, paper = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
    assert paper.contains(*ink.min), "cut off at the left or bottom"
    assert paper.contains(*ink.max), "cut off at the right or top"
    for ax in figure.axes:
        for labels in (ax.get_xticklabels(), ax.get_yticklabels(), ax.texts):
            shown = [label for label in labels if label.get_text() and label.get_visible()]
            boxes = [mpl.text.Text.get_window_extent(label).padded(-1) for label in shown]
            assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def two(ranks):
    return {label: ranks.score.sel(layer=label) for label in (SOURCE, TARGET)}


def both_histories(influence):
    ax = mx.plot.pair_history(influence, SOURCE, TARGET, both_ways=True)
    return mx.plot.pair_history(influence, LABELS[3], LONG, ax=ax)


@pytest.mark.parametrize(
    ("data", "draw", "labels"),
    [
        ("influence", mx.plot.heatmap, LABELS),
        ("influence", lambda r: mx.plot.heatmaps_over_time(r.isel(time=[0, 1, 2])), LABELS),
        ("influence", both_histories, [*LABELS[:2], *LABELS[3:]]),
        ("influence", lambda r: mx.plot.influence_spread(r, TARGET), [TARGET]),
        ("influence", lambda r: mx.plot.sweep(r.iinf[:, 0], "time"), LABELS),
        ("influence", lambda r: mx.plot.sweep(r.iinf[0, 0], "target_layer"), LABELS),
        ("similarity", mx.plot.dissimilarity, LABELS),
        ("similarity", mx.plot.layer_network, LABELS),
        (
            "similarity",
            lambda r: mx.plot.null_distribution(r.isel(layer_a=0, layer_b=1)),
            LABELS[:2],
        ),
        ("communities", lambda r: mx.plot.communities(r, along="layer"), LABELS),
        ("ranks", mx.plot.score_distribution, LABELS),
        ("ranks", lambda r: mx.plot.score_comparison(two(r)), LABELS),
        ("ranks", mx.plot.top_nodes, LABELS),
    ],
)
def test_labels_appear_as_written_and_fit(request, data, draw, labels):
    figure = draw(request.getfixturevalue(data)).figure
    text = written(figure)
    assert [label for label in labels if label not in text] == []
    assert_legible(figure)


def test_influence_runs_from_column_to_row_and_the_papers_mask_is_there_on_request(influence):
    level = influence.gamma_p_value.sel(time=SHOCK_YEAR).quantile(0.4).item()
    ax = mx.plot.heatmap(influence, time=SHOCK_YEAR, layers=LABELS, level=level)
    assert "significant" not in written(ax.figure)
    cells = ax.images[0].get_array()
    snapshot = influence.sel(time=SHOCK_YEAR, source_layer=LABELS, target_layer=LABELS)
    assert cells[1, 0] == snapshot.iinf.sel(PAIR) == cells.max()
    assert (cells.mask == (snapshot.gamma_p_value > level).values.T).all()
    assert len(LABELS) < cells.mask.sum() < cells.size
    assert isinstance(ax.images[0].norm, mpl.colors.LogNorm)


def test_avoidance_is_marked():
    pairs = list(combinations(range(12), 2))
    net = mx.read({"a": pairs[::2], "b": pairs[1::2], "c": pairs[::2]})
    ax = mx.plot.heatmap(mx.mutual_information(net))
    marked = {tuple(point) for point in ax.collections[0].get_offsets().tolist()}
    assert marked == {(0, 1), (1, 0), (1, 2), (2, 1)}


def test_many_layers_give_the_strongest_and_say_so():
    names = [f"{LONG} {number}" for number in range(60)]
    net = mx.generate(nodes=300, layers=names, snapshots=2, couplings=[(names[57], names[41], 1)])
    figure = mx.plot.heatmap(mx.iinf(net), level=1).figure
    assert all(part in written(figure) for part in (names[57], names[41], "30 of 60 layers"))
    assert "2 of 60 layers" in written(mx.plot.heatmap(mx.iinf(net), level=1e-50).figure)
    assert_legible(figure)


def test_a_result_with_no_test_shows_every_value_and_claims_nothing(influence):
    ax = mx.plot.heatmap(influence, time=SHOCK_YEAR, layers=LABELS)
    bits = influence.iinf.sel(time=SHOCK_YEAR, source_layer=LABELS, target_layer=LABELS)
    np.testing.assert_array_equal(ax.images[0].get_array().filled(0), bits.T)
    history = mx.plot.pair_history(influence, SOURCE, TARGET)
    assert [line.get_gid() for line in history.lines] == ["pair", "shock"]
    for figure in (ax.figure, history.figure, mx.plot.heatmaps_over_time(influence)):
        assert "significan" not in written(figure)


def coloured_and_crossed(ax):
    """Each as a set of (source, target) positions."""
    crosses = [each.get_offsets() for each in ax.collections if each.get_gid() == "untested"]
    coloured = np.argwhere(~np.ma.getmaskarray(ax.images[0].get_array()).T)
    return [set(map(tuple, cells.tolist())) for cells in (coloured, *crosses)]


def test_a_heatmap_uses_the_null_and_crosses_untested_pairs():
    net = mx.generate(nodes=300, edges=9000, layers=3, snapshots=2, couplings=[(0, 1, 0.3)])
    result = mx.iinf(net, null="degree", pairs=[(0, 1), (2, 1), (1, 0)])
    passed = set(map(tuple, np.argwhere(result.null_q_value.values[0] <= 0.05).tolist()))
    assert {(0, 1)} <= passed < {(0, 1), (2, 1), (1, 0)}
    assert coloured_and_crossed(mx.plot.heatmap(result)) == [passed, {(0, 2), (1, 2), (2, 0)}]
    (papers,) = coloured_and_crossed(mx.plot.heatmap(result, test="gamma_p_value"))
    assert papers == set(map(tuple, np.argwhere(result.gamma_p_value.values[0] <= 0.001).tolist()))
    assert papers != passed
    assert "Nothing is significant" in written(mx.plot.heatmap(result, level=1e-9).figure)


def test_a_heatmap_of_lifts_uses_their_verdicts():
    labels = {"lag": [1, 2], "source_layer": list("abc"), "target_layer": list("abc")}
    lift = xr.DataArray(np.arange(1.0, 19).reshape(2, 3, 3), labels)
    verdicts = {"significant": lift.isin([2, 16]), "p_value": (lift * 0).where(lift != 3)}
    result = xr.Dataset({"lift": lift, **verdicts})
    assert coloured_and_crossed(mx.plot.heatmap(result)) == [{(0, 1)}, {(0, 2)}]
    ax = mx.plot.heatmap(result, lag=2)
    assert (coloured_and_crossed(ax), ax.get_title()) == ([{(2, 0)}], "Lift at lag 2")
    with pytest.raises(mx.OptionError, match="no lag 3"):
        mx.plot.heatmap(result, lag=3)


def test_small_multiples_share_one_scale(influence):
    images = [ax.images[0] for ax in mx.plot.heatmaps_over_time(influence).axes if ax.images]
    assert len(images) == 11
    assert len({image.get_clim() for image in images}) == 1
    assert images[0].get_clim()[1] == influence.iinf.max()


def test_a_partial_period_is_not_the_default_and_is_marked():
    days = pd.date_range("2020-01-01", "2022-03-01")
    rows = pd.DataFrame({"source": days.day, "target": days.month + 40, "time": days})
    result = mx.iinf(mx.read(rows.assign(layer=days.day_of_week % 2), period="year"))
    assert mx.plot.heatmap(result).get_title() == "IINF into 2021"
    assert mx.plot.heatmap(result, time=2022).get_title() == "IINF into 2022 (partial)"
    assert "partial period" in written(mx.plot.pair_history(result, 0, 1).figure)


@pytest.mark.parametrize(("history", "shape"), [(1, 1), (2, 2)])
def test_history_has_its_values_line_and_shock(net, history, shape):
    result = mx.iinf(net, history=history, compute=False)
    values, line, shock = mx.plot.pair_history(result, SOURCE, TARGET, level=0.01).lines
    np.testing.assert_array_equal(values.get_ydata(), result.iinf.sel(PAIR))
    scale = 1 / (math.comb(len(net.nodes), 2) * math.log(2))
    np.testing.assert_allclose(stats.gamma.sf(line.get_ydata(), shape, scale=scale), 0.01)
    assert shock.get_xdata().tolist() == [SHOCK_YEAR]


def test_spread_tells_out_from_in(influence):
    out, into = (p.get_data().values for p in mx.plot.influence_spread(influence, SOURCE).patches)
    assert out.sum() == into.sum() == 11 * 4
    assert (out[-1], into[-1]) == (1, 0)


def test_the_matrix_and_the_network_follow_the_clustering(similarity):
    clustering = mx.cluster_layers(similarity)
    order = [clustering.layers[leaf] for leaf in leaves_list(clustering.linkage)]
    ax = mx.plot.dissimilarity(similarity)
    assert [label.get_text().rsplit("  (")[0] for label in ax.get_yticklabels()] == order
    expected = similarity.distance.sel(layer_a=order, layer_b=order)
    np.testing.assert_allclose(ax.images[0].get_array().filled(0), expected)
    ax = mx.plot.layer_network(similarity)
    named = {text.xy: text.get_text() for text in ax.texts if hasattr(text, "xy")}
    links = {
        frozenset(named[tuple(end)] for end in ends) for ends in ax.collections[0].get_segments()
    }
    assert links == set(map(frozenset, clustering.network.edges))


def test_unreliable_layers_are_starred(aarhus):
    ax = mx.plot.dissimilarity(mx.layer_similarity(aarhus, method="paper"))
    assert {"facebook *", "lunch"} <= {label.get_text() for label in ax.get_yticklabels()}


def test_the_distribution_counts_ties():
    scores = xr.DataArray([0.1, 0.5, 0.1, 0.3], {"node": list("abcd")})
    (line,) = mx.plot.score_distribution({"scores": scores}).lines
    assert line.get_xydata().tolist() == [[0.1, 1], [0.3, 0.5], [0.5, 0.25]]


def test_rankings_are_matched_by_node():
    first = xr.DataArray([0.1, 0.6, 0.3], {"node": list("abc")})
    second = xr.DataArray([0.7, 0.2, 0.1], {"node": list("cab")})
    ax = mx.plot.top_nodes({"first": first, "second": second}, top=2)
    assert [line.get_xdata().tolist() for line in ax.lines] == [[0.6, 0.3], [0.1, 0.7]]
    points = mx.plot.score_comparison({"first": first, "second": second}).lines[0].get_xydata()
    assert sorted(points.tolist()) == [[0.1, 0.2], [0.3, 0.7], [0.6, 0.1]]


def test_the_null_shows_every_draw_and_the_observed_value(net):
    late = net.sel(time=slice(SHOCK_YEAR - 1, SHOCK_YEAR))
    tested = mx.iinf(
        late, null="degree", pairs=[(SOURCE, TARGET)], permutations=19, keep_draws=True
    )
    ax = mx.plot.null_distribution(tested.sel(PAIR))
    assert ax.patches[0].get_data().values.sum() == 19
    assert ax.lines[0].get_xdata()[0] == tested.iinf.sel(PAIR)
    with pytest.raises(mx.InputError, match="not tested"):
        mx.plot.null_distribution(tested.sel(source_layer=TARGET, target_layer=SOURCE))


def test_a_sweep_keeps_the_highest_lines_in_the_parameter_s_order():
    values = xr.DataArray([[1, 5, 3], [2, 4, 9]], {"damping": [0.9, 0.5], "node": list("abc")})
    ax = mx.plot.sweep(values, "damping", top=2)
    assert [line.get_xydata().tolist() for line in ax.lines] == [
        [[0.5, 9], [0.9, 3]],
        [[0.5, 4], [0.9, 5]],
    ]
    assert "The 2 of 3 lines" in written(ax.figure)


def test_given_axes_are_used(influence, similarity, ranks):
    figure, axes = plt.subplots(1, 3)
    draws = mx.plot.heatmap, mx.plot.dissimilarity, mx.plot.top_nodes
    for draw, result, ax in zip(draws, (influence, similarity, ranks), axes, strict=True):
        assert draw(result, ax=ax) is ax
    assert plt.get_fignums() == [figure.number]


@pytest.mark.filterwarnings("error:Glyph")
def test_a_font_is_found_for_another_script():
    if not any("WenQuanYi" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("matplotlib does not know the font of Debian's fonts-wqy-microhei")
    ax = mx.plot.top_nodes(mx.pagerank(mx.read({"贸易": [("北京", "上海")]})))
    ax.figure.savefig(io.BytesIO(), format="png")
    assert len(ax.get_yticklabels()[0].get_fontfamily()) > 1


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda r: mx.plot.heatmap(r.iinf), "whole result of mx.iinf"),
        (lambda r: mx.plot.heatmap(r, time=1999), "Choose from '2001'"),
        (lambda r: mx.plot.heatmap(r, layers=["{x}}"]), "Did you mean '{{x}}'"),
        (lambda r: mx.plot.heatmap(r, test="null_p_value"), "test must be one of"),
        (lambda r: mx.plot.heatmap(r, level=5), "at most 1"),
        (lambda r: mx.plot.heatmap(r.expand_dims(lag=[1, 2])), "Choose one lag"),
        (lambda r: mx.plot.pair_history(r, "nobody", TARGET), "no layer 'nobody'"),
        (lambda r: mx.plot.pair_history(r.isel(time=0), SOURCE, TARGET), "along time"),
        (mx.plot.dissimilarity, "layer_similarity"),
        (lambda _: mx.plot.dissimilarity(mx.reducibility(mx.read({"a": [(0, 1)]}))), "similarity"),
        (mx.plot.top_nodes, "PageRank result"),
        (mx.plot.null_distribution, "with a null"),
        (lambda r: mx.plot.sweep(r, "time"), "one variable"),
    ],
)
def test_bad_arguments_are_explained_and_leave_no_figure(influence, draw, message):
    with pytest.raises(mx.MxdaskError, match=message):
        draw(influence)
    assert not plt.get_fignums()


def test_numbered_layers_and_times_may_be_given_as_text():
    result = mx.iinf(mx.generate(nodes=60, layers=3, snapshots=4))
    ax = mx.plot.heatmap(result, time="2", layers=["2", "0"])
    assert ax.get_title() == "IINF into 2"
    assert [label.get_text() for label in ax.get_yticklabels()] == ["2", "0"]
    drawn = mx.plot.pair_history(result, "0", "1").get_lines()[0].get_ydata()
    np.testing.assert_array_equal(drawn, result.iinf.sel(source_layer=0, target_layer=1))
