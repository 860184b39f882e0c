"""Block entropies of many permutations at once."""

import networkx as nx
import numpy as np
import pytest

from mxdask.kernels.compiler.views import view_arrays
from mxdask.kernels.structure import block_entropy
from mxdask.kernels.structure.degree_groups import group_layers
from tests.reference import structure_twins


@pytest.mark.parametrize(
    ("values", "scratch"),
    [(5, 1 << 28), (600, 1 << 28), (70_000, 1 << 28), (5, 2_000_000), (600, 1)],
    ids=["16 bits", "32 bits", "64 bits", "four lanes", "one lane"],
)
@pytest.mark.parametrize("degree_classes", ["exact", "none"])
def test_every_lane_scores_its_own_draw(values, scratch, degree_classes, monkeypatch):
    monkeypatch.setattr(block_entropy, "_MOST_SCRATCH", scratch)
    active, nodes = 300, 70_000 if values != 600 else 700
    graph = nx.ring_of_cliques(active // 6, 6)
    graph.add_edges_from(nx.gnm_random_graph(active // 3, 150, seed=1).edges)
    # Many values, of which a few are common, so that blocks hold several edges.
    feature = np.where(np.arange(nodes) % 8, np.arange(nodes) % 3, np.arange(nodes) % values)
    keys = np.sort([max(edge) << 32 | min(edge) << 1 for edge in graph.edges])
    layers = group_layers(view_arrays([keys]), nodes, degree_classes)
    found = block_entropy.block_entropies(
        layers, feature[None, None], np.array([[11]]), np.arange(35)
    )
    for draw in (0, 1, 18, 34):
        drawn = structure_twins.shuffled(feature, 11, draw) if draw else feature
        twin = structure_twins.sparse_block_entropy(graph.edges, drawn, degree_classes)
        assert found[0, 0, 0, draw] == pytest.approx(twin, rel=1e-12)
