import networkx as nx
import pytest

import mxdask as mx
from mxdask.analysis import pipeline
from mxdask.analysis.findings import findings
from mxdask.analysis.short_tables import short_tables
from mxdask.report import write_report
from tests.support.pages import data_of
from tests.support.tables import random_table

ODDITIES = {
    "one node": {(1, "a"): [(0, 0)], (2, "b"): [(0, 0)]},
    "two nodes": {(1, "a"): [(0, 1)], (2, "b"): [(1, 0)]},
    "one layer": {(1, "a"): [(0, 1), (1, 2)], (2, "a"): [(0, 2)]},
    "no edges": {(1, "a"): nx.empty_graph(4), (2, "b"): []},
    "empty and complete": {
        (t, n): g for t in (1, 2) for n, g in (("a", []), ("b", nx.complete_graph(5)))
    },
    "an empty period": {(t, name): [(0, t), (1, 2)] for t in (1, 3, 4) for name in "ab"},
}


def said(results):
    return {s.topic: " ".join(finding.text for finding in s.findings) for s in findings(results)}


@pytest.mark.parametrize("layers", ODDITIES.values(), ids=ODDITIES)
def test_legal_oddities_work_throughout(layers, tmp_path):
    net = mx.read(layers, period=1)
    assert mx.pagerank(net).score.sum("node").values == pytest.approx(1)
    assert (mx.iinf(net).iinf >= 0).all()
    pairs = len(net.nodes) * (len(net.nodes) - 1) // 2
    assert (mx.pair_states(net).pairs.sum("state") == pairs).all()
    assert mx.layer_similarity(net, permutations=3).entropy.notnull().all()
    results = mx.analyze(net)
    assert set(results) <= set(pipeline.RESULT_NAMES)
    assert all(text and "nan" not in text.split() for text in said(results).values())
    mx.save_results(results, tmp_path / "results.zarr")
    assert said(mx.open_results(tmp_path)) == said(results)
    assert dict(short_tables(results)).keys() >= results.keys()
    write_report(results, tmp_path / "report.html")


@pytest.mark.parametrize("section", pipeline.SECTIONS)
def test_a_section_alone_does_only_its_own_work(section, everything, monkeypatch, tmp_path):
    net, whole = everything
    work = {
        "overlap": ["mutual_information"],
        "influence": ["iinf", "lead_lag"],
        "changes": ["change_points_dataset"],
        "ranks": ["multirank", "pagerank", "multiplex_pagerank", "rank_trends"],
        "communities": ["communities"],
        "similarity": ["sampled_similarity"],
    }
    for name in (name for other in work.keys() - {section} for name in work[other]):
        monkeypatch.setattr(pipeline, name, lambda *_, **__: pytest.fail("It was not asked for."))
    results = mx.analyze(net, sections=[section], permutations=5)
    own = whole.keys() & pipeline.SECTIONS[section]
    assert own
    assert results.keys() - {"network", "finding_ties", "node_ties"} == own
    assert all(results[name].identical(whole[name]) for name in own)
    assert dict(short_tables(results)).keys() >= own
    write_report(results, tmp_path / "report.html")


@pytest.fixture(scope="module")
def everything():
    net = mx.read(random_table(0, times=12, rows=900))
    return net, mx.analyze(net, permutations=5)


@pytest.mark.parametrize(
    "options", [{"sections": []}, {"sections": ["rank"]}, {"sections": "overlap", "damping": 2}]
)
def test_bad_options_are_refused_whatever_the_sections(everything, options):
    with pytest.raises(mx.OptionError, match=[*options][-1]):
        mx.analyze(everything[0], **options)


def test_a_static_network_says_why_it_has_no_influence():
    results = mx.analyze(mx.read(random_table(0, times=0)))
    assert "iinf" not in results
    assert "two snapshots" in said(results)["influence"]


def test_many_layers_are_cut_down_and_the_cut_is_told(monkeypatch):
    monkeypatch.setattr(pipeline, "_MOST_VALUES", 300)
    net = mx.read(random_table(0, layers=40, rows=2000))
    results = mx.analyze(net, permutations=5)
    edges = net.summary.layers.edges
    kept = results["iinf"].source_layer.values
    assert len(kept) == 10
    assert edges[kept].min() >= edges.drop(kept).max()
    text = said(results)
    assert "10 largest of the 40 layers" in results["iinf"].note
    assert "17 largest of the 40 layers" in text["influence"]  # Lead and lag has no times to hold.
    assert "30 largest of the 40 layers" in text["similarity"]
    assert "--similarity-layers" in text["similarity"]
    assert (
        mx.analyze(net, similarity_layers=40, permutations=5)["layer_similarity"].sizes["layer_a"]
        == 40
    )


def test_a_change_point_is_told_saved_and_on_the_page(tmp_path):
    layers = {(year, "talk"): nx.path_graph(100) for year in range(2000, 2010)}
    for year in range(2000, 2010):
        layers[year, "work"] = [(node, node + 2 + (year >= 2006)) for node in range(90)]
    mx.save_results(mx.analyze(mx.read(layers), permutations=2), tmp_path / "results.zarr")
    results = mx.open_results(tmp_path)
    assert "2006, the ties of “work” turned over: 0.0% lasted" in said(results)["changes"]
    write_report(results, tmp_path / "report.html")
    data = data_of(tmp_path / "report.html")
    time, layer, *_ = (own["values"][0] for own in data["tables"]["changes"]["columns"])
    assert (time, data["layers"][layer]) == ("2006", "work")


def test_findings_give_the_shared_edges():
    ring = [(i, (i + 1) % 10) for i in range(10)]
    text = said(mx.analyze(mx.read({"a": ring, "b": ring[:9]})))["overlap"]
    assert "share 9 ties, where unrelated layers would share 2." in text


@pytest.mark.parametrize(("common", "weak"), [(3, True), (40, False)])
def test_an_overlap_near_chance_is_weak_and_none_passes_for_tested(common, weak):
    ring = [(node, node + 1) for node in range(60)]
    other = ring[:common] + [(node, node + 7) for node in range(common, 54)]
    sections = findings(mx.analyze(mx.read({"a": ring, "b": other}), permutations=5))
    found, caution = next(each for each in sections if each.topic == "overlap").findings
    assert "--null degree" in caution.text
    assert (found.weak, "may be chance" in found.text) == (weak, weak)
