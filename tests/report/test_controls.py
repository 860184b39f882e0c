"""The page by finger, by keyboard, after Back, and on paper."""

import re

import networkx as nx
import numpy as np
import pytest
import xarray as xr

import mxdask as mx
from tests.support.browser import PHONE, column, opened, told
from tests.support.pages import LAYERS, SHOCK, plain
from tests.support.waiting import soon

YEAR, SOURCE, TARGET = SHOCK
IS_STILL = "new Promise(done => setTimeout(was => done(was === scrollY), 300, scrollY))"


def chosen_pair(page):
    return plain(page.text_content("#pair-name"))


def cell(page, results, source, target):
    layers = results["iinf"].source_layer.values.tolist()
    place = layers.index(source) * len(layers) + layers.index(target)
    return page.locator(f'#steps-figure [data-mark="{place}"]')


@pytest.mark.parametrize("distance", [40, 200])
def test_a_quick_swipe_over_a_matrix_scrolls_and_a_tap_chooses(browser, report, results, distance):
    with opened(browser, report, **PHONE) as page:
        other = cell(page, results, LAYERS[1], LAYERS[0])
        other.evaluate("cell => cell.scrollIntoView({block: 'center'})")
        box, pair, top = other.bounding_box(), chosen_pair(page), page.evaluate("scrollY")
        send, x, y = page.context.new_cdp_session(page).send, box["x"] + 9, box["y"] + 9
        for kind, moved in (
            ("touchStart", 0),
            ("touchMove", distance / 2),
            ("touchMove", distance),
        ):
            send(
                "Input.dispatchTouchEvent",
                {"type": kind, "touchPoints": [{"x": x, "y": y - moved}]},
            )
        send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        assert soon(lambda: page.evaluate("scrollY") > top)
        # A tap would only stop the page from gliding on.
        assert soon(lambda: page.evaluate(IS_STILL))
        assert chosen_pair(page) == pair
        assert page.text_content("#steps-figure .tip") == ""
        other.tap()
        assert chosen_pair(page) == f"{LAYERS[1]} → {LAYERS[0]}"


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_a_shock_s_history_opens_at_its_pair_and_year(browser, report, device):
    with opened(browser, report, **device) as page:
        page.locator("#time").fill("0")
        page.select_option("#source", label=LAYERS[0])
        page.locator("#shocks-table >> text=history").first.click()
        assert chosen_pair(page) == f"{SOURCE} → {TARGET}"
        assert page.evaluate("document.activeElement.id") == "pair-name"
        assert page.text_content("#history-figure .now") == str(YEAR)
        assert page.inner_text("#time-name").startswith(str(YEAR))
        for part in ("#pair-name", "#history-figure svg"):
            box = page.locator(part).bounding_box()
            assert 0 <= box["y"] <= page.viewport_size["height"] - box["height"]


@pytest.mark.parametrize("leave", ["away", "reload", "anchor"])
def test_controls_and_figures_agree_after_back(page, report, results, leave):
    page.locator("#time").fill("2")
    cell(page, results, LAYERS[2], LAYERS[1]).click()
    page.click("#ranks-table th >> text=Spread")
    page.fill("#ranks-table input", "n11")
    nodes = column(page, "ranks", "Node")
    if leave == "reload":
        page.reload()
    elif leave == "anchor":
        page.click("nav a >> nth=0")
        page.locator("#time").fill("5")
        page.go_back()
    else:
        (other := report.with_name("other.html")).write_text(
            "<!DOCTYPE html><link rel=icon href=data:,>"
        )
        page.goto(other.as_uri())
        page.go_back()
    assert (page.input_value("#time"), page.inner_text("#time-name")) == ("2", "2003")
    assert page.text_content("#history-figure .now") == "2003"
    assert "2003" in page.text_content("#steps-figure b")
    assert page.locator("#history option:checked").all_text_contents() == [LAYERS[2], LAYERS[1]]
    assert chosen_pair(page) == f"{LAYERS[2]} → {LAYERS[1]}"
    assert page.input_value("#ranks-table input") == "n11"
    assert column(page, "ranks", "Node") == nodes


def test_tables_print_whole(page, results):
    count = "name => document.querySelectorAll(`#${name}-table tbody tr`).length"
    page.evaluate(f"""addEventListener("beforeprint", () => {{
        window.printed = ["tests", "ranks"].map({count});
        window.folded = document.querySelectorAll("details:not([open])").length;
    }})""")
    assert page.pdf().startswith(b"%PDF")
    tested = int(results["lead_lag"].p_value.count())
    assert page.evaluate("[printed, folded]") == [[tested, 200], 0]
    assert tested > 15
    assert page.locator("#ranks #ranks-table tbody tr").count() == 10


def test_the_ranks_follow_the_sorted_column(page, results):
    scores = results["aggregate_pagerank"].score.squeeze().to_series().sort_values(ascending=False)
    leaders = results["multirank"].score.to_series().nlargest(10).index.tolist()
    assert column(page, "ranks", "Node") == leaders != scores.index[:10].tolist()
    page.click("#ranks-table th >> text=Layers as one")
    assert column(page, "ranks", "Node") == scores.index[:10].tolist()
    assert column(page, "ranks", "Rank by layers as one") == [str(n) for n in range(1, 11)]
    page.click('#ranks-table th >> text="Layers as one (%)"')
    assert column(page, "ranks", "Rank by layers as one") == [str(200 - n) for n in range(10)]
    page.fill("#ranks-table input", "Łukasz")
    assert column(page, "ranks", "Rank by layers as one") == [
        str(scores.index.get_loc("Łukasz") + 1)
    ]


def test_the_keyboard_reaches_every_value(page, results):
    for figure in page.locator("figure").all():
        drawing = figure.locator("svg")
        drawing.press("End")
        assert figure.locator(".tip").text_content()
        assert drawing.get_attribute("tabindex") == "0"
    page.locator("#time").press("Home")
    page.keyboard.press("ArrowRight")
    values = [float(x) for x in re.findall(r": (\S+) bits", " ".join(told(page, "steps")))]
    bits = results["iinf"].iinf.sel(time=2002).to_numpy()
    np.testing.assert_allclose(values, bits[~np.eye(len(bits), dtype=bool)], rtol=0.006)

    for key in ("Home", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    target, source = results["iinf"].source_layer.values[:2]
    assert chosen_pair(page) == f"{source} → {target}"
    assert page.evaluate("document.activeElement.closest('figure').id") == "steps-figure"
    series = results["iinf"].iinf.sel(source_layer=source, target_layer=target)
    np.testing.assert_allclose(
        [float(x.split()[1]) for x in told(page, "history")], series, rtol=0.006
    )


def test_the_pointer_tells_what_the_keyboard_does(page, results):
    cell(page, results, SOURCE, TARGET).hover()
    text = page.text_content("#steps-figure .tip")
    assert text.endswith("a sudden change")
    assert text in told(page, "steps")


def test_pairs_are_chosen_from_two_short_sorted_menus(page_of):
    names = [f"layer {n}" for n in range(12)]
    net = mx.generate(nodes=50, edges=4000, layers=names[::-1], snapshots=3)
    with page_of(mx.analyze(net, similarity_layers=2, permutations=2)) as page:
        assert page.locator("#source option").all_text_contents() == names
        page.locator("#source").press("End")
        assert page.locator("#target option").all_text_contents() == names[:-1]
        page.locator("#target").press("Home")
        assert chosen_pair(page) == "layer 11 → layer 0"


def test_search_ignores_order_case_and_accents(page):
    for typed, found in {
        "Iran Islamic": ["Iran, Islamic Republic Of"],
        " republic IRAN": ["Iran, Islamic Republic Of"],
        "lukasz": ["Łukasz"],
        "zoe ТОРГ": ["Zoë; торг"],
        "Iran nobody": [],
    }.items():
        page.fill("#ranks-table input", typed)
        assert column(page, "ranks", "Node") == found


def check_joins_are_apart(page, layers):
    paths = [each.get_attribute("d") for each in page.locator("#tree-figure .join").all()]
    levels = sorted(float(re.search(r"H([\d.]+)V", path)[1]) for path in paths)
    assert len(levels) == layers - 1
    assert np.diff(levels).min() >= 5
    assert page.locator("#tree-figure svg").bounding_box()["height"] >= 20 * layers


def test_the_joins_of_many_unrelated_layers_are_apart(page_of):
    layers = {}
    for seed in range(25):
        order = np.random.default_rng(seed).permutation(60).tolist()
        layers[f"airline {seed}"] = [
            (order[a], order[b]) for a, b in nx.ring_of_cliques(6, 10).edges
        ]
    with page_of(mx.analyze(mx.read(layers), permutations=10), **PHONE) as page:
        check_joins_are_apart(page, 25)


def test_the_joins_of_the_european_airlines_are_apart(page_of, shared):
    results = mx.analyze(mx.read(shared / "eu-air" / "EUAirTransportation_multiplex.edges"))
    with page_of(results) as page:
        check_joins_are_apart(page, results["layer_similarity"].reliable.values.trace())


def test_the_table_has_all_shocks_and_their_years_are_marked(page_of, results):
    shocks = results["shocks"].isel(rank=[0] * 108).assign_coords(rank=np.arange(108) + 1)
    shocks["time"] = shocks.time.copy(data=[2003, 2010, 2010] * 36)
    with page_of(results | {"shocks": shocks}) as page:
        assert "strongest of 108" in page.inner_text("#shocks .findings")
        page.click("#shocks-table .more")
        assert page.locator("#shocks-table tbody tr >> text=history").count() == 108
        changes = results["change_points"].time.values.tolist()
        years = page.locator("#notable button").all_text_contents()
        assert years == sorted({"2003", "2010", *map(str, changes)})
        page.click("#notable >> text=2010")
        assert page.inner_text("#time-name") == "2010: 72 sudden changes"
        assert page.locator("#timeline-figure circle").count() == 2


def test_numbers_are_rounded_once_and_times_sort_as_numbers(page_of, results):
    similarity = results["layer_similarity"]
    apart = xr.where(similarity.layer_a == similarity.layer_b, 1, -12.3449)
    similarity = similarity.assign(similarity=apart, similarity_error=apart * 0 + 0.13499)
    shocks = results["shocks"].isel(rank=[0] * 4)
    shocks["time"] = shocks.time.copy(data=[0.5, 0.25, -2, -10])
    shocks["score"] = shocks.score.copy(data=[123456.7, 999.7, 5.1499999, 6])
    with page_of(results | {"layer_similarity": similarity, "shocks": shocks}) as page:
        assert "similarity -12.34 ± 0.13" in told(page, "similarity-answer")[0]
        assert column(page, "shocks", "Surprise") == ["123,457", "1,000", "5.1", "6.0"]
        page.click("#shocks-table th >> text=Time")
        assert column(page, "shocks", "Time") == ["-10", "-2", "0.25", "0.5"]
