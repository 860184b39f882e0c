"""Values from a separate, plain implementation of the methods, on public data."""

import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from tests.support.stores import assert_same_network

INTENT, CONSULT = "Express intent to meet or negotiate", "Consult"


def icews(shared, **options):
    files = str(shared / "icews-2005-2015" / "icews_2005-2015_*.txt")
    net = mx.read(files, source=0, layer=1, target=2, time=3, period="year", **options)
    assert (len(net.nodes), len(net.layers), len(net.times)) == (6613, 224, 11)
    return net


def test_icews_undirected(shared):
    net = icews(shared)
    influence = mx.iinf(net).iinf.sel(time="2013-01-01")
    assert influence.loc[INTENT, CONSULT].item() == pytest.approx(6.61428387e-06, rel=2e-9)
    assert influence.loc[CONSULT, INTENT].item() == pytest.approx(8.98272103e-06, rel=2e-9)
    shared_bits = mx.mutual_information(net.sel(time=2013)).mutual_information
    assert shared_bits.loc[INTENT, CONSULT].item() == pytest.approx(2.63208292e-05, rel=2e-9)


def test_icews_directed(shared):
    influence = mx.iinf(icews(shared, directed=True)).iinf.sel(time="2013-01-01")
    assert influence.loc[INTENT, CONSULT].item() == pytest.approx(4.25752507e-06, rel=2e-9)


def test_both_copies_of_aarhus_are_one_network(shared, uunet_data):
    assert_same_network(mx.read(uunet_data / "aucs.mpx"), mx.read(shared / "aarhus" / "aucs.mpx"))


def test_aarhus_mutual_information(aarhus):
    bits = mx.mutual_information(aarhus).mutual_information
    assert bits.loc["lunch", "work"].item() == pytest.approx(0.0942447966, rel=1e-9)


def test_aarhus_research_groups(aarhus):
    assert aarhus.node_attributes.group.nunique(dropna=False) == 11
    result = mx.feature_relevance(aarhus, "group", method="paper", permutations=5000)
    entropies = result.entropy.sel(layer=["lunch", "work", "leisure"]).values
    assert entropies == pytest.approx([34.131913561, 35.915704860, 42.742944664], abs=1e-9)
    assert result.theta.sel(layer=["lunch", "work"]).values == pytest.approx([5.0, 2.5], abs=0.2)


@pytest.mark.parametrize("seed", range(8))
def test_aarhus_dendrogram_is_the_papers(aarhus, seed):
    result = mx.layer_similarity(aarhus, method="paper", seed=seed)
    first, *_, last = mx.cluster_layers(result).joins
    assert sorted(first[0] + first[1]) == ["leisure", "work"]
    assert ["facebook"] in last[:2]
    assert not result.reliable.sel(layer_a="facebook").any()


def test_aarhus_facebook_has_communities_once_degrees_are_binned(aarhus):
    facebook = aarhus.sel(layer="facebook")
    for degree_classes, theta in (("exact", -0.1), ("log2", 4.7)):
        result = mx.layer_similarity(
            facebook, method="paper", permutations=5000, degree_classes=degree_classes
        )
        assert result.theta.item() == pytest.approx(theta, abs=0.3)


def test_the_papers_method_keeps_its_draws(aarhus):
    result = mx.feature_relevance(aarhus, "group", method="paper")
    assert result.theta.values == pytest.approx(
        [0.901085865098, 1.01522058935, 0.0234891495486, 4.86130635939, 2.40094558814], rel=1e-9
    )


def closest(result):
    return set(result.similarity.where(result.layer_a != result.layer_b).to_series().idxmax())


def multiplex(shared, name):
    return mx.read(next((shared / name).glob("*_multiplex.edges")))


def test_default_similarity_on_aarhus(aarhus):
    result = mx.layer_similarity(aarhus)
    assert result.theta.values.diagonal().min() > 6
    assert closest(result) == {"lunch", "work"}
    assert ["facebook"] in mx.cluster_layers(result).joins[-1][:2]


def test_default_similarity_on_dense_layers(shared):
    kinds = ["verbCoop", "matlCoop", "verbConf", "matlConf"]
    file = shared / "icews-countries" / "icews_countries.csv.gz"
    net = mx.read(file, source="i", target="j", time="year", layer_columns=kinds, directed=True)
    result = mx.layer_similarity(net.aggregate("time"))
    assert result.theta.values.diagonal().min() > 25
    assert closest(result) == {"matlConf", "matlCoop"}


def test_no_airlines_are_opposites(shared):
    result = mx.layer_similarity(multiplex(shared, "eu-air"))
    assert -0.3 < result.similarity.min() < 0


@pytest.mark.filterwarnings("ignore:Some nodes differ")
@pytest.mark.parametrize("name", ["arabidopsis", "human-genetic"])
@pytest.mark.parametrize("among_its_own", [True, False])
def test_scrambling_a_layers_labels_leaves_no_similarity(shared, name, among_its_own):
    net = multiplex(shared, name)
    net = net.sel(layer=net.layers[:2].tolist())
    table = net.to_pandas().astype({"source": object, "target": object})
    rows, ends = table.layer == net.layers[1], ["source", "target"]
    nodes = pd.unique(table.loc[rows, ends].to_numpy().ravel()) if among_its_own else net.nodes
    renamed = dict(zip(nodes, np.random.default_rng(0).permutation(nodes), strict=True))
    table.loc[rows, ends] = table.loc[rows, ends].map(renamed.get)
    assert mx.layer_similarity(net).similarity[0, 1] > 0.1
    assert abs(mx.layer_similarity(mx.read(table)).similarity[0, 1]) < 0.03


def assert_reduces(net, groups, quality):
    result = mx.reducibility(net)
    assert len(net.group_layers(result.group).layers) == result.quality.idxmax() == groups
    assert result.quality.max() == pytest.approx(quality, abs=5e-5)


def test_reducibility_of_aarhus(aarhus):
    assert_reduces(aarhus, 2, 0.1577)


def test_reducibility_of_noordin_and_the_airlines(shared):
    layers = "Trust", "Operational", "Communication", "Business_Financial"
    assert_reduces(mx.read({x: shared / "noordin" / f"{x}.txt" for x in layers}), 2, 0.2395)
    assert_reduces(multiplex(shared, "eu-air"), 37, 0.4107)
