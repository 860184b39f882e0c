"""Values from a separate, plain implementation of the methods, on public data."""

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
    result = mx.feature_relevance(aarhus, "group", permutations=5000)
    entropies = result.entropy.sel(layer=["lunch", "work", "leisure"]).values
    assert entropies == pytest.approx([34.131913561, 35.915704860, 42.742944664], abs=1e-9)
    assert result.theta.sel(layer=["lunch", "work"]).values == pytest.approx([5.0, 2.5], abs=0.2)


@pytest.mark.parametrize("seed", range(8))
def test_aarhus_dendrogram_is_the_papers(aarhus, seed):
    result = mx.layer_similarity(aarhus, seed=seed)
    first, *_, last = mx.cluster_layers(result).joins
    assert sorted(first[0] + first[1]) == ["leisure", "work"]
    assert ["facebook"] in last[:2]
    assert not result.reliable.sel(layer_a="facebook").any()


def test_aarhus_facebook_has_communities_once_degrees_are_binned(aarhus):
    facebook = aarhus.sel(layer="facebook")
    for degree_classes, theta in (("exact", -0.1), ("log2", 4.7)):
        result = mx.layer_similarity(facebook, permutations=5000, degree_classes=degree_classes)
        assert result.theta.item() == pytest.approx(theta, abs=0.3)
