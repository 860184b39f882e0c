"""The file that is written: its size, its place, and the results that it can be made from."""

import numpy as np
import pytest
import xarray as xr
from click.testing import CliRunner

import mxdask as mx
from mxdask.cli import main
from mxdask.report import write_report
from tests.support.pages import data_of


def text_of(results, folder):
    write_report(results, folder / "report.html")
    return (folder / "report.html").read_text("utf-8")


def test_shared_ties_in_a_partial_period_are_called_so(results, tmp_path):
    overlap = results["mutual_information"]
    overlap = overlap.assign_coords(partial=xr.ones_like(overlap.partial))
    assert "2011 (partial)" in text_of(results | {"mutual_information": overlap}, tmp_path)


def test_one_selected_snapshot_has_a_report(tmp_path):
    net = mx.read({(year, layer): [(0, 1), (1, 2), (3, 4)] for year in (1, 2) for layer in "ab"})
    write_report(mx.analyze(net.sel(time=2), permutations=10), tmp_path / "report.html")
    assert data_of(tmp_path / "report.html")["figures"]["overlap"]["time"] == "2"


def test_a_file_s_name_is_no_title(results, tmp_path):
    named = results | {"network": results["network"].assign_attrs(title="events.csv")}
    assert "<h1>A network with 5 kinds of tie, from 2000 to 2011</h1>" in text_of(named, tmp_path)


def test_the_worst_case_is_under_15_mb_and_says_what_it_left_out(results, tmp_path):
    rng = np.random.default_rng(0)

    def names(count):
        return np.array([f"{n}{'<' * 400}" for n in range(count)], object)  # 6 bytes for each "<".

    def grown(result, **sizes):
        places = {name: np.arange(size) % result.sizes[name] for name, size in sizes.items()}
        labels = {name: np.arange(n) if name == "time" else names(n) for name, n in sizes.items()}
        return result.isel(places).assign_coords(labels)

    influence = grown(results["iinf"], time=1000, source_layer=30, target_layer=30)
    noise = xr.DataArray(rng.random(influence.iinf.shape), dims=influence.iinf.dims)
    ends = {end: ("tie", rng.choice(names(30_000), 40_000)) for end in ("source", "target")}
    ties = ends | {
        "layer": ("tie", rng.choice(names(30), 40_000)),
        "weight": ("tie", rng.random(40_000)),
    }
    large = {
        "network": grown(results["network"], time=6000, layer=1500).assign_attrs(nodes=30_000),
        "iinf": influence.assign(iinf=noise / 1e12, observed=influence.observed + 10**9),
        "aggregate_pagerank": grown(results["aggregate_pagerank"], node=30_000),
        "pagerank": grown(results["pagerank"], node=30_000, layer=5),
        "node_ties": xr.Dataset(ties, attrs={"complete": 1}),
    }
    text = text_of(large, tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 15e6
    for note in ("nodes of 30,000", "layers of 1,500", "of 6,000 snapshots", "of the saved ties"):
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
    assert set(data["tables"]["shocks"]["columns"][-1]["values"][0]) == {"ties", "history"}

    assert CliRunner().invoke(main, ["report", str(tmp_path / name), "--no-ties"]).exit_code == 0
    data = data_of(tmp_path / "report.html")
    assert (data["ties"], data["evidence"], data["figures"].get("network")) == (None, [], None)


def test_results_as_version_0_1_0_saved_them_give_a_page(tmp_path):
    net = mx.generate(nodes=200, layers=[*"abc"], snapshots=2, couplings=[("a", "b", 0.3)])
    results = mx.analyze(net, permutations=10)
    then = ["network", "mutual_information", "iinf", "influence_checks", "layer_similarity"]
    then += ["multiplex_pagerank", "pagerank", "aggregate_pagerank"]
    del (
        results["multiplex_pagerank"].attrs["given_order"],
        results["layer_similarity"].attrs["method"],
    )
    text = text_of({name: results[name] for name in then}, tmp_path)
    for words in ("shares ties with", "with all layers taken as one", "an older method"):
        assert words in text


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


@pytest.mark.parametrize("path", [None, ""])
def test_no_path_is_refused(results, path):
    with pytest.raises(mx.OptionError, match="path"):
        write_report(results, path)
