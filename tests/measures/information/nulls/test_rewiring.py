"""The rewiring keeps what it should, is uniform over what it can reach, and mixes."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats

from mxdask.kernels.edges.keys import arc_keys, endpoints
from mxdask.kernels.information.rewiring import draw_streams
from mxdask.measures.information.nulls import rewiring
from mxdask.measures.information.nulls.rewiring import Relabelling, Rewiring
from tests.reference import null_twins

SPARSE = [(0, 1), (0, 2), (0, 3), (1, 2), (3, 4), (4, 5)]
DENSE = [pair for pair in combinations(range(6), 2) if pair not in SPARSE[1:]]
ARCS = [(0, 1), (0, 2), (1, 0), (2, 3), (3, 4), (4, 1)]
GROUPS = np.array([0, 0, 0, 0, 1, 1, 1, 1])
PAST = [(0, 1), (2, 3), (0, 2), (1, 3), (4, 6)]


def keys_of(edges):
    return np.sort(arc_keys(*np.array(edges, np.int64).reshape(-1, 2).T.copy()))


def edges_of(keys):
    return frozenset(zip(*(ends.tolist() for ends in endpoints(keys)), strict=True))


def assert_uniform(drawer, graphs):
    rows, counts = np.unique(
        drawer.draw(draw_streams(1, 0, 300 * len(graphs))), axis=0, return_counts=True
    )
    assert {edges_of(row) for row in rows} == graphs
    assert len(graphs) > 5
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize(
    ("edges", "directed"),
    [
        (SPARSE, False),
        (DENSE, False),
        (ARCS, True),
        ([arc for arc in permutations(range(5), 2) if arc not in ARCS], True),
    ],
    ids=["sparse", "dense", "directed", "dense and directed"],
)
def test_every_rewiring_is_as_likely(edges, directed):
    assert_uniform(Rewiring(keys_of(edges), directed), null_twins.rewirings(edges, directed))


def test_the_twin_reaches_every_graph_with_the_degrees():
    wanted = null_twins.degrees(SPARSE, False)
    graphs = combinations(combinations(range(6), 2), len(SPARSE))
    alike = {frozenset(g) for g in graphs if null_twins.degrees(g, False) == wanted}
    assert null_twins.rewirings(SPARSE, False) == alike


def test_swaps_stay_in_their_state_of_the_conditions():
    edges = [(0, 1), (2, 3), (0, 4), (1, 5), (2, 6), (5, 7)]
    graphs = null_twins.rewirings(edges, False, lambda pair: pair in PAST)
    assert_uniform(Rewiring(keys_of(edges), False, [keys_of(PAST)]), graphs)


def test_swaps_stay_in_their_stratum():
    edges = [(0, 1), (2, 3), (4, 5), (6, 7), (0, 4), (1, 5), (2, 6)]
    graphs = null_twins.rewirings(edges, False, lambda p: GROUPS[p[0]] == GROUPS[p[1]])
    assert_uniform(Rewiring(keys_of(edges), False, groups=GROUPS), graphs)


def test_an_undirected_layer_keeps_its_overlap_with_a_directed_one():
    past = [(0, 1), (3, 2), (2, 0), (1, 3), (0, 3), (3, 0), (1, 2), (2, 1)]
    edges = [(0, 1), (2, 3), (0, 4), (1, 5), (6, 7)]
    graphs = null_twins.rewirings(edges, False, lambda p: (p in past) + (p[::-1] in past))
    assert_uniform(Rewiring(keys_of(edges), False, [keys_of(past)], ordered=True), graphs)


@pytest.mark.parametrize("directed", [False, True])
def test_every_relabelling_of_the_active_nodes_in_their_groups_is_as_likely(directed):
    edges, active = [(0, 1), (1, 4), (4, 5)], np.arange(8) % 4 < 3
    graphs = set()
    for low in permutations([0, 1, 2]):
        for high in permutations([4, 5, 6]):
            names = [*low, 3, *high]
            renamed = [(names[a], names[b]) for a, b in edges]
            graphs.add(frozenset(e if directed else tuple(sorted(e)) for e in renamed))
    assert_uniform(Relabelling(keys_of(edges), directed, active, GROUPS), graphs)


@pytest.mark.parametrize("directed", [False, True])
def test_a_layer_too_large_for_the_cache_keeps_its_degrees_and_overlap(directed):
    rng = np.random.default_rng(0)
    ends = (3000 * rng.random((30_000, 2)) ** 2).astype(int).tolist()
    pairs = list({(a, b) if directed else (min(a, b), max(a, b)) for a, b in ends if a != b})
    edges, past = set(pairs[:20_000]), set(pairs[15_000:])
    rewiring = Rewiring(keys_of(list(edges)), directed, [keys_of(list(past))], directed)
    drawn = edges_of(rewiring.draw(draw_streams(0, 0, 1))[0])
    assert null_twins.degrees(drawn, directed) == null_twins.degrees(edges, directed)
    assert len(drawn & past) == len(edges & past)
    assert all(a != b for a, b in drawn)
    assert len(drawn & (edges - past)) < 0.1 * len(edges)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("centre", "spread"), [(0, 0), (2.2, 0), (4, 0), (0, 1), (2, 1)])
def test_dense_layers_forget_where_they_began(centre, spread, directed, monkeypatch):
    """Densities of 50% to 98%, even or with hubs: ten times the proposals change nothing."""
    rng = np.random.default_rng(1)
    fitness = rng.normal(centre / 2, spread, 40)
    linked = rng.logistic(size=(40, 40)) < fitness[:, None] + fitness
    keys = keys_of(
        np.argwhere(linked & ~np.eye(40, dtype=bool) if directed else np.triu(linked, 1))
    )

    def moved():
        return (~np.isin(Rewiring(keys, directed).draw(draw_streams(2, 0, 60)), keys)).sum(axis=1)

    usual = moved()
    monkeypatch.setattr(rewiring, "PROPOSALS_PER_EDGE", 100)
    longer = moved()
    assert usual.mean() == pytest.approx(longer.mean(), rel=0.04)
    assert Counter(usual)[0] == 0
