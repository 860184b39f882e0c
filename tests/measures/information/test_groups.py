from itertools import permutations, product

import numpy as np
import pytest

import mxdask as mx
from tests.reference import information_twins
from tests.reference.dense import Dense
from tests.support.tables import random_table


def assert_equals_the_twin():
    table = random_table(9, layers=5, rows=400)
    dense, bits, normalized = Dense(table, ["L1"]), {}, {}
    for u, v in permutations(dense.layers, 2):
        steps = [
            information_twins.information(dense.samples([(t - 1, u), (t, v), (t - 1, v)]))
            for t in (1, 2)
        ]
        bits[u, v] = sum(step["bits"] for step in steps)
        normalized[u, v] = bits[u, v] / sum(step["left"] for step in steps)
    distance = {(u, v): 1 - (normalized[u, v] + normalized[v, u]) / 2 for u, v in bits}
    found = mx.influence_groups(mx.read(table, directed=["L1"]))
    for groups, height in information_twins.average_linkage(distance, dense.layers):
        k = len(groups)
        cut = found.cut(k)
        assert {frozenset(members.index) for _, members in cut.groupby(cut)} == groups
        assert [0, *found.linkage[:, 2]][5 - k] == pytest.approx(height)
        crossing = sum(bits[p] for a, b in permutations(groups, 2) for p in product(a, b))
        assert found.crossing_share[k] == pytest.approx(crossing / sum(bits.values()))


def test_equals_the_twin(chunking):
    assert_equals_the_twin()


def test_equals_the_twin_on_a_cluster(client):
    assert_equals_the_twin()


def test_finds_planted_groups():
    couplings = [("a", "c"), ("c", "e"), ("e", "a"), ("b", "d")]
    net = mx.generate(nodes=300, layers=list("abcde"), snapshots=4, couplings=couplings)
    for given in (net, mx.iinf(net, pooled=True), mx.iinf(net, compute=False).sel(time=3)):
        groups = mx.influence_groups(given)
        assert groups.cut(2).tolist() == [0, 1, 0, 1, 0]
        assert groups.crossing_share[2] < 0.1


def test_layers_that_never_change_are_all_far_apart():
    edges = {(t, layer): [(0, end)] for t in (0, 1) for layer, end in (("a", 1), ("b", 2))}
    groups = mx.influence_groups(mx.read(edges))
    np.testing.assert_array_equal(groups.distances, [[0, 1], [1, 0]])
    assert groups.crossing_share.isna().all()


def test_refuses_other_results():
    net = mx.read(random_table(0))
    with pytest.raises(mx.InputError, match="pooled=True"):
        mx.influence_groups(mx.iinf(net))
    with pytest.raises(mx.InputError, match="result of iinf"):
        mx.influence_groups(mx.mutual_information(net))
    with pytest.raises(mx.InputError, match="same layers"):
        mx.influence_groups(mx.iinf(net, pooled=True).isel(source_layer=[0, 1]))
