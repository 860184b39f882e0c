"""Public data sets in the field's formats, against their published counts and known values."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import mxdask as mx
from tests.support.commands import run

AARHUS = ["CS-Aarhus_multiplex.edges", "aucs.mpx", "cs_aarhus.graphml"]


@pytest.mark.parametrize(
    ("path", "nodes", "layers"),
    [
        *((f"aarhus/{name}", 61, 5) for name in AARHUS),
        ("noordin/*.txt", 79, 4),
        ("eu-air/EUAirTransportation_multiplex.edges", 450, 37),
        ("fao-trade/fao_trade_multiplex.edges", 183, 339),
        ("arabidopsis/*", 6980, 7),
        ("monastery/monastery.mpx", 18, 10),
        ("star-wars/StarWars_config.txt", 92, 6),
        *((f"infomap/multilayer{form}.net", 5, 2) for form in ("", "_intra", "_intra_inter")),
    ],
)
def test_counts(shared, path, nodes, layers):
    net = mx.read(shared / path)
    assert (len(net.nodes), len(net.layers)) == (nodes, layers)
    assert net.directed.tolist() == [path.startswith("monastery")] * layers


def test_every_row_of_a_lone_edge_list_is_read(shared):
    path = shared / "human-genetic/homo_genetic_multiplex.edges"
    net, rows = mx.read(path, directed=True), np.loadtxt(path, np.int64)
    assert (len(net.nodes), len(rows)) == (18_222, 170_899)
    table = net.to_pandas()[["layer", "source", "target", "weight"]]
    np.testing.assert_array_equal(table, np.unique(rows, axis=0))


def test_airports_with_no_flights_are_nodes(shared):
    net = mx.read(shared / "eu-air/EUAirTransportation_multiplex.edges")
    assert len(np.unique(net.to_pandas()[["source", "target"]])) == 417
    assert net.node_attributes.loc["EDDF"].tolist() == [8.570555, 50.033333]


def test_the_three_forms_of_aarhus_agree(shared):
    comune, mpx, graphml = (mx.read(shared / "aarhus" / name) for name in AARHUS)
    expected = mx.mutual_information(comune).mutual_information
    assert expected.sel(layer_a="lunch", layer_b="work") == pytest.approx(0.0942447966, abs=1e-10)
    for net in (comune, mpx.sel(layer=comune.layers), graphml):
        assert net.to_pandas().weight.tolist() == [1] * 620
        np.testing.assert_allclose(mx.mutual_information(net).mutual_information, expected, 1e-12)


def test_an_actor_attribute_serves_as_a_feature(shared):
    net = mx.read(shared / "aarhus/aucs.mpx").sel(layer=["lunch", "work", "leisure"])
    entropy = mx.feature_relevance(net, "group", method="paper", permutations=10).entropy
    np.testing.assert_allclose(entropy, [34.131913561, 35.915704860, 42.742944664], atol=1e-8)


@pytest.mark.parametrize(
    ("kind", "score"),
    [("additive", 0.071642005), ("multiplicative", 0.249892126), ("combined", 0.289678718)],
)
def test_noordin(shared, kind, score):
    order = ["Trust", "Communication", "Operational"]
    ranks = mx.multiplex_pagerank(mx.read(shared / "noordin/*.txt"), order, kind=kind)
    top = ranks.score[-1].to_series().nlargest(2)
    assert top.index.tolist() == ["Noordin Mohammed Top", "Azhari Husin"]
    assert top.iloc[0] == pytest.approx(score, abs=5e-9)


def test_copenhagen(shared):
    net = mx.read(shared / "copenhagen/*.csv").aggregate("time")
    assert (len(net.nodes), net.layers.tolist()) == (608, ["calls", "sms"])
    assert net.to_pandas().duplicated(["source", "target"]).sum() == 438
    assert mx.mutual_information(net).mutual_information[0, 1] == pytest.approx(
        0.017578128, abs=1e-9
    )


def test_vis_papers(shared):
    path = shared / "vis-papers/ieee_vis_1990-2018.csv"
    net = mx.read_bibliography(path, authors="AuthorNames-Deduped")
    assert "Papers: 3,090." in repr(net)
    assert (len(net.nodes), *net.summary.layers.edges) == (5398, 15_764, 132_903)
    orders = (["collaboration", "citation"], ["citation", "collaboration"])
    ranks = [mx.multiplex_pagerank(net, order).score[-1].to_series() for order in orders]
    assert ranks[0].idxmax() == "John T. Stasko"
    assert ranks[0].max() == pytest.approx(0.025821302, abs=5e-9)
    both = mx.pagerank(net).score.prod("layer").to_series()
    top = pd.concat([scores.nlargest(100) for scores in (*ranks, both)]).index.unique()
    taus = [kendalltau(scores[top], both[top]).statistic for scores in ranks]
    assert (len(top), *np.round(taus, 3)) == (131, 0.822, 0.563)


@pytest.mark.parametrize(
    "name", ["aucs", "bankwiring", "book", "florentine", "monastery", "tailorshop"]
)
def test_uunets_own_files_have_the_edges_that_it_finds(name):
    multinet = pytest.importorskip("uunet.multinet")
    path = Path(find_spec("uunet").submodule_search_locations[0], "data", f"{name}.mpx")
    theirs = pd.DataFrame(multinet.edges(multinet.read(str(path))))
    expected = {
        (*((a, b) if directed else sorted((a, b))), layer)
        for a, b, layer, directed in theirs[["from_actor", "to_actor", "from_layer", "dir"]].values
    }
    assert set(mx.read(path).to_pandas().iloc[:, :3].itertuples(index=False)) == expected


@pytest.mark.parametrize(
    ("path", "options", "nodes", "edges"),
    [
        ("pajek-projects/HighTech.paj", {}, 21, [190, 102, 20]),
        ("pajek-projects/KnokBur.paj", {}, 10, [49, 22]),
        ("siena-s50/*.dat", {}, 50, [117, 120, 122]),
        ("other-formats/KAPTAIL.DAT", {}, 39, [158, 223, 109, 147]),
        ("other-formats/Ragusa16.mtx", {}, 24, [81]),
        ("other-formats/chilean_TI.txt", {}, 106, [1362]),
        ("other-formats/ia-enron-employees.edges", {"source": 0, "target": 1}, 151, [1612]),
    ],
)
def test_edges_by_layer(shared, path, options, nodes, edges):
    net = mx.read(shared / path, **options)
    assert (len(net.nodes), net.summary.layers.edges.tolist()) == (nodes, edges)


def test_networks_over_time(shared):
    events = mx.read(shared / "keds-balkans/BalkanMonths.zip", directed=True)
    weights = events.to_pandas().weight
    assert (len(events.nodes), len(events.layers), len(events.times)) == (325, 115, 171)
    assert (weights.sum(), len(weights)) == (78_667, 64_271)
    caviar = mx.read(shared / "pajek-projects/caviar.paj")
    assert (len(caviar.nodes), len(caviar.times), caviar.node_attributes.shape[1]) == (110, 11, 3)
    changing = mx.read(shared / "other-formats/dynamicTest2.gexf")
    assert (len(changing.nodes), len(changing.to_pandas())) == (50, 64 * 9)


@pytest.mark.parametrize("options", [{}, {"source": 0, "layer": 1, "target": 2, "weight": 4}])
def test_an_extended_list_under_another_name(shared, options):
    assert len(mx.read(shared / "other-formats/multiedgelist2.txt", **options).to_pandas()) == 705


def test_lists_that_need_their_columns_named(shared):
    path = shared / "other-formats/fb-forum.edges"
    with pytest.raises(mx.InputError, match="source=0, target=1, time=2"):
        mx.read(path)
    posts = mx.read(path, source=0, target=1, time=2, period="month")
    assert posts.to_pandas().weight.sum() == len(path.read_text().split())
    with pytest.raises(mx.InputError, match="source=0, target=1, weight=2, time=3"):
        mx.read(shared / "other-formats/ia-enron-employees.edges")
    files = [shared / "icews14" / name for name in ("train.txt", "valid.txt")]
    events = mx.read(files, source=0, layer=1, target=2, time=3)
    assert events.to_pandas().weight.sum() == 74_845 + 8_514
    # The published counts include the test days, which are kept back.
    listed = (shared / "icews14" / f"{kind}2id.txt" for kind in ("entity", "relation"))
    actors, types = (pd.read_csv(own, sep="\t", header=None, quoting=3)[1] for own in listed)
    assert (len(actors), len(types)) == (7128, 230)
    assert set(events.nodes) <= set(actors)
    assert set(events.layers) <= set(types)


def test_keds_is_analysed_with_no_flag(shared, tmp_path):
    run("analyze", shared / "keds-balkans", "-o", tmp_path / "results")
    assert "325 nodes" in (tmp_path / "results/report.html").read_text("utf-8")
