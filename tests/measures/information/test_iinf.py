import math
from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

import mxdask as mx
from tests.reference import information_twins
from tests.reference.dense import Dense
from tests.support.tables import random_table

DIRECTIONS = [[], ["L1"], ["L0", "L1", "L2"]]


def assert_evidence(cell, twin, conditions):
    assert cell.samples == twin["samples"]
    assert cell.observed == twin["observed"]
    assert cell.expected.item() == pytest.approx(twin["expected"], abs=1e-9)
    assert cell.sign == np.sign(round(twin["observed"] - twin["expected"], 9))
    gamma = stats.gamma(2**conditions / 2, scale=1 / (twin["samples"] * math.log(2)))
    assert cell.gamma_p_value.item() == pytest.approx(gamma.sf(twin["bits"]), rel=1e-6)
    assert 10 ** cell.gamma_log10_p.item() == pytest.approx(cell.gamma_p_value.item())


@pytest.mark.parametrize("directed", DIRECTIONS)
@pytest.mark.parametrize("seed", range(2))
def test_mutual_information_equals_its_twin(seed, directed, chunking):
    table = random_table(seed)
    dense, result = (
        Dense(table, directed),
        mx.mutual_information(mx.read(table, directed=directed)),
    )
    for time, a, b in product(dense.times, dense.layers, dense.layers):
        twin = information_twins.information(dense.samples([(time, a), (time, b)]))
        cell = result.sel(time=time, layer_a=a, layer_b=b)
        assert cell.mutual_information.item() == pytest.approx(twin["bits"], abs=1e-12)
        assert_evidence(cell, twin, conditions=0)
    upper = np.triu_indices(3, 1)
    for p, q in zip(result.gamma_p_value.values, result.gamma_q_value.values, strict=True):
        assert q[upper] == pytest.approx(stats.false_discovery_control(p[upper]))
        np.testing.assert_array_equal(q, q.T)


@pytest.mark.parametrize("directed", DIRECTIONS[:2])
@pytest.mark.parametrize("given", [["L1"], ["L3", "L0"]])
def test_conditional_mutual_information_equals_its_twin(directed, given, chunking):
    table = random_table(5, layers=4, times=2, rows=400)
    dense = Dense(table, directed)
    result = mx.mutual_information(mx.read(table, directed=directed), condition_on=given)
    for time, a, b in product(dense.times, dense.layers, dense.layers):
        twin = information_twins.information(dense.samples([(time, x) for x in (a, b, *given)]))
        cell = result.sel(time=time, layer_a=a, layer_b=b)
        assert cell.mutual_information.item() == pytest.approx(twin["bits"], abs=1e-12)
        assert_evidence(cell, twin, len(given))
        assert cell.gamma_q_value.isnull() == (a == b or a in given or b in given)


@pytest.mark.parametrize("directed", DIRECTIONS)
@pytest.mark.parametrize(("lag", "history", "given"), [(1, 1, []), (2, 1, []), (1, 2, ["L1"])])
def test_iinf_equals_its_twin(directed, lag, history, given, chunking):
    table = random_table(lag + history, times=4, rows=400)
    dense = Dense(table, directed)
    result = mx.iinf(
        mx.read(table, directed=directed), lag=lag, history=history, condition_on=given
    )
    assert result.time.values.tolist() == dense.times[max(lag, history) :]
    for time, u, v in product(result.time.values, dense.layers, dense.layers):
        conditions = [(time - 1 - i, v) for i in range(history)] + [(time - 1, w) for w in given]
        twin = information_twins.information(
            dense.samples([(time - lag, u), (time, v), *conditions])
        )
        cell = result.sel(time=time, source_layer=u, target_layer=v)
        assert cell.iinf.item() == pytest.approx(twin["bits"], abs=1e-12)
        assert cell.normalized.item() == pytest.approx(twin["bits"] / twin["left"], abs=1e-11)
        assert cell.entropy_share.item() == pytest.approx(twin["bits"] / twin["whole"], abs=1e-11)
        assert_evidence(cell, twin, len(conditions))


def test_iinf_has_an_exact_zero_diagonal_and_corrects_for_the_other_tests():
    result = mx.iinf(mx.read(random_table(5, layers=4)))
    others = ~np.eye(4, dtype=bool)
    assert (result.iinf.values[:, ~others] == 0).all()
    for p, q in zip(result.gamma_p_value.values, result.gamma_q_value.values, strict=True):
        assert q[others] == pytest.approx(stats.false_discovery_control(p[others]))


def h(p):
    return stats.entropy([p, 1 - p], base=2)


def network(nodes, **cells):
    """Layers named like ``u0``, for layer u at time 0, each a set of pair numbers."""
    pairs = list(combinations(range(nodes), 2))
    layers = {(int(k[1:]), k[0]): [pairs[i] for i in chosen] for k, chosen in cells.items()}
    return mx.read(layers, nodes=range(nodes))


def influence(net):
    return mx.iinf(net).iinf.sel(source_layer="u", target_layer="v").item()


def test_the_papers_figure_1():
    net = network(5, u0=range(5), v0=range(5, 10), w0=[0, 1, 5, 6])
    bits = mx.mutual_information(net).mutual_information.values[0]
    assert bits == pytest.approx(np.array([[1, 1, 0], [1, 1, 0], [0, 0, h(0.4)]]), abs=1e-15)
    states = mx.pair_states(net).probability.isel(time=0).to_series().to_dict()
    assert states == {"000": 0, "010": 0.3, "011": 0.2, "100": 0.3, "101": 0.2}


def test_the_papers_four_scenarios():
    # 16 nodes have 120 pairs, so residues modulo 3, 4 and 5 are exactly independent.
    u, v, other = ({i for i in range(120) if i % m == 0} for m in (3, 4, 5))
    assert influence(network(16, u0=u, v0=v, v1=other)) == 0
    assert influence(network(16, u0=u | v, v0=v, v1=v)) == 0
    assert influence(network(16, u0=u, v0=v, v1=u)) == pytest.approx(h(1 / 3))
    # The paper's H[V(t+1)] for XOR holds only if the source has density ½; else it is H[U(t)].
    assert influence(network(16, u0=u, v0=v, v1=u ^ v)) == pytest.approx(h(1 / 3))
    half = set(range(0, 120, 2))
    assert influence(network(16, u0=half, v0=u, v1=half ^ u)) == pytest.approx(
        h(len(half ^ u) / 120)
    )


def test_the_papers_appendix_g_rewiring():
    total, edges, moved = 190, 40, 7
    before, after = range(edges), range(moved, edges + moved)
    lost = edges / total * h(moved / edges) + (1 - edges / total) * h(moved / (total - edges))
    net = network(20, u0=after, v0=before, v1=after)
    assert influence(net) == pytest.approx(lost)
    shared = mx.mutual_information(net).mutual_information.sel(time=0, layer_a="u", layer_b="v")
    assert shared.item() == pytest.approx(h(edges / total) - lost)


def test_the_papers_appendix_h_merge_as_corrected():
    total, first, second, overlap = 190, 40, 25, 9
    g, other = set(range(first)), set(range(first - overlap, first - overlap + second))
    expected = (1 - first / total) * h((second - overlap) / (total - first))
    assert influence(network(20, u0=other, v0=g, v1=g | other)) == pytest.approx(expected)
