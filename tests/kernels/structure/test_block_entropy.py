"""Block entropies of many permutations at once."""

import math

import networkx as nx
import numpy as np
import pytest

from mxdask.kernels.compiler.views import view_arrays
from mxdask.kernels.structure.ensembles import scratch
from mxdask.kernels.structure.ensembles.binomials import block_correction, corrections
from mxdask.kernels.structure.ensembles.block_entropy import Pairs, block_entropies
from mxdask.kernels.structure.ensembles.degree_groups import group_layers
from tests.reference import structure_twins


def assert_twins(graph, feature, degree_classes, uniform):
    keys = np.sort([max(edge) << 32 | min(edge) << 1 for edge in graph.edges])
    layers = group_layers(view_arrays([keys]), len(feature), degree_classes)
    pairs = Pairs(np.array([0]), np.array([0]), np.array([11]), uniform)
    found = block_entropies(layers, feature[None].astype(np.int32), pairs, np.arange(35))
    for draw in (0, 1, 18, 34):
        drawn = feature
        if draw and uniform:
            drawn = structure_twins.shuffled(feature, 11, draw)
        elif draw:
            drawn = structure_twins.shuffled_within(feature, graph.edges, degree_classes, 11, draw)
        twin = structure_twins.sparse_block_entropy(graph.edges, drawn, degree_classes)
        assert found[0, draw] == pytest.approx(twin, rel=1e-12)


@pytest.mark.parametrize(
    ("values", "room"),
    [(5, 1 << 28), (600, 1 << 28), (70_000, 1 << 28), (5, 2_000_000), (600, 1)],
    ids=["16 bits", "32 bits", "64 bits", "four lanes", "one lane"],
)
@pytest.mark.parametrize("degree_classes", ["exact", "none"])
@pytest.mark.parametrize("uniform", [True, False])
def test_every_lane_scores_its_own_draw(values, room, degree_classes, uniform, monkeypatch):
    monkeypatch.setattr(scratch, "_MOST_SCRATCH", room)
    active, nodes = 300, 70_000 if values != 600 else 700
    graph = nx.ring_of_cliques(active // 6, 6)
    graph.add_edges_from(nx.gnm_random_graph(active // 3, 150, seed=1).edges)
    # Many values, of which a few are common, so that blocks hold several edges.
    feature = np.where(np.arange(nodes) % 8, np.arange(nodes) % 3, np.arange(nodes) % values)
    assert_twins(graph, feature, degree_classes, uniform)


@pytest.mark.parametrize(
    "values", [3, 30, 200, 900], ids=["in stretches", "in a table", "in bytes", "sifted"]
)
@pytest.mark.parametrize(("uniform", "missing"), [(True, 0.1), (False, 0.1), (False, 0.6)])
def test_large_groups_are_counted(values, uniform, missing):
    graph, rng = nx.gnm_random_graph(3000, 24_000, seed=1), np.random.default_rng(0)
    graph.add_edges_from(nx.complete_graph(70).edges)
    feature = (1 + rng.integers(values, size=3000)) * (rng.random(3000) > missing)
    feature[:70] = 1 + np.arange(70) % 2  # Blocks with more edges than a byte holds.
    feature[rng.random(3000) < 0.2] = 1
    assert_twins(graph, feature, "log2", uniform)


def test_corrections_are_exact_from_empty_blocks_to_full_ones():
    rooms = [2, 63, 64, 65, 1023, 1024, 5000, 10**6, 10**12]
    for room in rooms:
        for edges in {min(e, room) for e in (2, 7, 8, 9, 128, 625, 626, 1023, 1024, 5000)}:
            exact = pytest.approx(
                math.log(math.comb(room, edges)) - edges * math.log(room), abs=2e-12 * edges
            )
            assert block_correction(float(room), 1.0, False, float(edges)) == exact
            assert corrections(np.full(9, float(room)), np.full(9, edges, np.uint32)) / 9 == exact
