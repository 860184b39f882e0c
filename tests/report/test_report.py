import json
import os
import re

import networkx as nx
import numpy as np
import pytest
import xarray as xr
from click.testing import CliRunner

import mxdask as mx
from mxdask.analysis.findings import findings
from mxdask.cli import main
from mxdask.report import write_report
from tests.support.awkward import LABELS, SHOCK_YEAR, SOURCE, TARGET, awkward_network
from tests.support.browser import chromium, find_chromium, opened

CELLS = "document.getElementById('influence-chart').data[0].z"
HISTORY = "document.getElementById('history-chart').data[0].y"


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        refuse = pytest.fail if os.environ.get("MXDASK_REQUIRE_BROWSER") == "1" else pytest.skip
        refuse("Chromium is not on PATH")
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def results():
    return mx.analyze(awkward_network(), permutations=30)


@pytest.fixture(scope="module")
def report(results, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(results, path, title=SOURCE)
    return path


@pytest.fixture
def page(browser, report):
    with opened(browser, report) as shown:
        yield shown


def data_of(path):
    return json.loads(re.search('id="data">(.*?)</script>', path.read_text("utf-8")).group(1))


def column(page, table, place):
    return page.locator(f"#{table}-table td:nth-child({place})").all_text_contents()


def test_the_slider_hover_and_click_show_the_result_s_values(page, results):
    influence, layers = results["iinf"], results["iinf"].source_layer.values.tolist()
    assert page.inner_text("#time-name") == "2011"
    page.locator("#time").fill(str(SHOCK_YEAR - 2001))
    assert page.inner_text("#time-name") == str(SHOCK_YEAR)
    snapshot = influence.sel(time=SHOCK_YEAR)
    expected = snapshot.iinf.where(snapshot.iinf > 0).T
    np.testing.assert_allclose(10 ** np.array(page.evaluate(CELLS), float), expected, rtol=0.006)

    cells = page.locator("#influence-chart .nsewdrag")
    side = cells.bounding_box()["width"] / len(layers)
    place = {"x": (layers.index(TARGET) + 0.5) * side, "y": (layers.index(SOURCE) + 0.5) * side}
    series = influence.iinf.sel(source_layer=TARGET, target_layer=SOURCE)
    cells.hover(position=place)
    hover = page.text_content("#influence-chart .hovertext")
    assert hover.startswith(f"from {TARGET}to {SOURCE}IINF")
    assert float(hover.split("IINF")[1].split()[0]) == pytest.approx(
        series.sel(time=SHOCK_YEAR).item(), 0.006
    )
    assert page.inner_text("#pair-name") != f"{TARGET} → {SOURCE}"
    cells.click(position=place)
    assert page.inner_text("#pair-name") == f"{TARGET} → {SOURCE}"
    np.testing.assert_allclose(page.evaluate(HISTORY), series, rtol=0.006)

    first = page.locator("#shocks-table tbody tr").first
    assert first.locator("td").all_text_contents()[:4] == [str(SHOCK_YEAR), "spike", SOURCE, TARGET]
    first.locator("button").click()
    assert page.inner_text("#pair-name") == f"{SOURCE} → {TARGET}"
    assert SHOCK_YEAR - 2001 in page.evaluate("document.getElementById('history-chart').data[1].x")


def test_untested_values_carry_no_verdict(page):
    for chart in ("influence", "history", "overlap"):
        hovers = page.evaluate(f"document.getElementById('{chart}-chart').data[0].hovertext")
        caption = page.get_attribute(f"#{chart}-chart", "aria-label")
        assert "bits" in str(hovers)
        assert not re.search(r"significan|\bp [=&<>≤]", f"{hovers} {caption}")


def test_numbers_are_rounded_once_and_times_sort_as_numbers(browser, results, tmp_path):
    similarity = results["layer_similarity"]
    apart = xr.where(similarity.layer_a == similarity.layer_b, 1, -12.3449)
    similarity = similarity.assign(similarity=apart, similarity_error=apart * 0 + 0.13499)
    times = [-10, -2, 0.25, 0.5]
    shocks = results["shocks"].isel({next(iter(results["shocks"].dims)): [0] * 4})
    shocks["time"] = shocks.time.copy(data=times[::-1])
    shocks["score"] = shocks.score.copy(data=[123456.7, 999.7, 5.1349999, 6])
    changed = {
        "layer_similarity": similarity,
        "iinf": results["iinf"].isel(time=slice(4)).assign_coords(time=times),
        "shocks": shocks,
    }
    write_report(results | changed, tmp_path / "report.html")
    with opened(browser, tmp_path / "report.html") as page:
        hovers = page.evaluate("document.getElementById('similarity-chart').data[0].hovertext")
        assert hovers[0][1].endswith("similarity -12.34 ± 0.13")
        assert column(page, "shocks", 5) == ["123,457", "1,000", "5.13", "6"]
        page.click("#shocks-table th >> text=Time")
        assert column(page, "shocks", 1) == ["-10", "-2", "0.25", "0.5"]


def test_shared_edges_in_a_partial_period_are_called_so(results, tmp_path):
    overlap = results["mutual_information"]
    overlap = overlap.assign_coords(partial=xr.ones_like(overlap.partial))
    write_report(results | {"mutual_information": overlap}, tmp_path / "report.html")
    assert "the snapshot of 2011 (partial)." in (tmp_path / "report.html").read_text("utf-8")


def test_one_selected_snapshot_has_a_report(tmp_path):
    net = mx.read({(year, layer): [(0, 1), (1, 2), (3, 4)] for year in (1, 2) for layer in "ab"})
    write_report(mx.analyze(net.sel(time=2), permutations=10), tmp_path / "report.html")
    assert "the snapshot of 2." in (tmp_path / "report.html").read_text("utf-8")


def test_the_ranking_sorts_and_searches(page, results):
    def leaders(name, ascending=False):
        scores = results[name].score.squeeze().to_series()
        return scores.sort_values(ascending=ascending).index[:5].tolist()

    assert column(page, "ranks", 2)[:5] == leaders("multirank")
    page.click("#ranks-table th >> text=All layers")
    assert column(page, "ranks", 2)[:5] == leaders("aggregate_pagerank")
    page.click("#ranks-table th >> text=All layers")
    assert column(page, "ranks", 2)[:5] == leaders("aggregate_pagerank", ascending=True)
    page.click("#ranks-table .more")
    assert len(column(page, "ranks", 2)) == 60
    for typed, found in (("$A_b", [TARGET]), ("ТОРГ", [LABELS[3]]), ("nobody", [])):
        page.fill("#ranks-table input", typed)
        assert column(page, "ranks", 2) == found


def test_labels_and_findings_appear_as_written(page, results):
    assert page.title() == page.inner_text("h1") == SOURCE
    assert page.locator("main b").count() == 0
    for part in ("#layers-table", "#ranks-table", "#influence figure", "#overlap", "#similarity"):
        text = page.locator(part).first.text_content()
        assert [label for label in LABELS if label not in text] == [], part
    ticks = page.locator("#influence-chart .ytick").all_text_contents()
    assert all(any(tick.startswith(label) for tick in ticks) for label in LABELS[:4])
    found = [finding for section in findings(results)[1:] for finding in section.findings]
    expected = ["Weak " * finding.weak + finding.text for finding in found]
    assert page.locator("#findings li").all_text_contents() == expected


def test_weak_findings_are_marked(tmp_path):
    rings = {"a": nx.ring_of_cliques(4, 6), "b": nx.gnm_random_graph(24, 30, seed=1)}
    results = mx.analyze(mx.read(rings), permutations=30)
    write_report(results, tmp_path / "weak.html")
    weak = sum(finding.weak for section in findings(results) for finding in section.findings)
    assert (tmp_path / "weak.html").read_text("utf-8").count('class="weak"') == weak > 0


def test_it_fits_a_phone_and_prints(browser, report):
    with opened(browser, report, width=360) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert sorted(page.locator("#influence-key li").all_text_contents()) == sorted(LABELS)
        assert page.pdf().startswith(b"%PDF")
        assert page.locator("#influence-chart .main-svg").first.bounding_box()["width"] < 360


def test_sections_that_do_not_apply_say_so(browser, tmp_path):
    write_report(mx.analyze(mx.read({"karate": nx.karate_club_graph()})), tmp_path / "one.html")
    with opened(browser, tmp_path / "one.html") as page:
        assert "two snapshots" in page.inner_text("#influence .absent")
        assert "one layer" in page.inner_text("#similarity .absent")
        assert "time column" in page.inner_text("#changes .absent")
        assert page.locator(".absent").count() == 5
        assert column(page, "ranks", 2)[:2] == ["33", "0"]


def test_a_network_with_nothing_to_find_has_a_report(browser, tmp_path):
    net = mx.read({(1, "a"): [(0, 1)], (1, "b"): [(1, 2)], (2, "a"): []})
    write_report(mx.analyze(net), tmp_path / "bare.html")
    with opened(browser, tmp_path / "bare.html") as page:
        assert "All values are zero" in page.text_content("#influence-chart")


def test_the_worst_case_is_under_15_mb_and_says_what_it_left_out(results, tmp_path):
    rng = np.random.default_rng(0)

    def grown(result, **sizes):
        result = result.isel(
            {name: np.arange(size) % result.sizes[name] for name, size in sizes.items()}
        )
        # JSON takes six bytes for each "<".
        names = {name: [f"{'<' * 99}{n}" for n in range(size)] for name, size in sizes.items()}
        return result.assign_coords(
            {**names, **({"time": np.arange(sizes["time"])} if "time" in sizes else {})}
        )

    influence = grown(results["iinf"], time=1000, source_layer=30, target_layer=30)
    noise = xr.DataArray(rng.random(influence.iinf.shape), dims=influence.iinf.dims)
    influence = influence.assign(
        iinf=noise / 1e12,
        sign=influence.sign * 0 - 1,
        observed=influence.observed + 10**9,
    )
    large = {name: grown(results[name], node=20_000) for name in results if "pagerank" in name}
    large.update(iinf=influence, network=grown(results["network"], time=6000, layer=1500))
    write_report(large, tmp_path / "large.html")
    assert (tmp_path / "large.html").stat().st_size < 15e6
    text = (tmp_path / "large.html").read_text("utf-8")
    for note in (
        "of 30 layers",
        "leading nodes of 20,000",
        "layers of 1,500",
        "of 6,000 snapshots",
    ):
        assert note in text


@pytest.mark.parametrize(("numbered", "name"), [(False, ""), (True, "results.zarr")])
def test_the_command_writes_the_same_page_from_saved_results(results, tmp_path, numbered, name):
    if numbered:
        net = mx.generate(nodes=60, edges=3000, layers=3, snapshots=10, mergers=[(0, 1, 7)])
        results = mx.analyze(net, permutations=10)
    mx.save_results(results, tmp_path / "results.zarr")
    write_report(results, tmp_path / "direct.html")
    outcome = CliRunner().invoke(main, ["report", str(tmp_path / name)])
    assert outcome.exit_code == 0, outcome.output
    data = data_of(tmp_path / "report.html")
    assert data == data_of(tmp_path / "direct.html")
    assert data["tables"]["shocks"]["rows"][0][-1] is not None


def test_only_an_earlier_report_is_replaced(results, tmp_path):
    path = tmp_path / "notes.html"
    path.write_text("my notes")
    with pytest.raises(mx.OutputError, match="not a report"):
        write_report(results, path)
    assert path.read_text() == "my notes"
    for title in ("First", "Second"):
        write_report(results, tmp_path / "report.html", title=title)
    assert "<h1>Second</h1>" in (tmp_path / "report.html").read_text("utf-8")


def test_other_results_are_refused(results, tmp_path):
    mx.save_results(results["pagerank"], tmp_path / "ranks.zarr")
    outcome = CliRunner().invoke(main, ["report", str(tmp_path / "ranks.zarr")])
    assert outcome.exit_code == 2
    assert "needs the results of analyze" in outcome.output


@pytest.mark.parametrize(("snapshots", "verdict"), [(9, "leads"), (2, "shares ties")])
def test_findings_table_and_heatmap_name_the_same_pairs(browser, tmp_path, snapshots, verdict):
    couplings = [("a", "b", 0.3), ("c", "d", 0.3)]
    net = mx.generate(nodes=400, layers=[*"abcd"], snapshots=snapshots, couplings=couplings)
    results = mx.analyze(net, similarity_layers=2, permutations=2)
    write_report(results, tmp_path / "report.html")
    with opened(browser, tmp_path / "report.html") as page:
        pattern = f"“(.)” (?:{verdict}(?: with)?|→) “(.)”"
        said = set(re.findall(pattern, page.inner_text("#findings")))
        listed = set(zip(*(column(page, "verdicts", place) for place in (1, 2)), strict=True))
        cells = page.evaluate("document.getElementById('verdicts-chart').data[0].z")
        layers = page.locator("#verdicts-chart .xtick").all_text_contents()
    coloured = {(layers[x], layers[y]) for y, x in np.argwhere(np.not_equal(cells, None))}
    assert said == listed == coloured >= {("a", "b"), ("c", "d")}
