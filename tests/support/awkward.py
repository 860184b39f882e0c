"""A network whose labels mean something to HTML, to formulas or to templates."""

import networkx as nx

import mxdask as mx

LONG = "Express intent to engage in diplomatic cooperation (policy)."
LABELS = ["</script><b>x", "$a_b$", "{{x}}", "_%{y} &amp; торг", LONG]
SOURCE, TARGET = LABELS[:2]
SHOCK_YEAR = 2008


def awkward_network():
    """Layers and the hubs share the labels. In one year, TARGET copies SOURCE's year before."""
    layers = {}
    for year in range(2000, 2012):
        for number, label in enumerate(LABELS):
            graph = nx.planted_partition_graph(5, 16, 0.05, 0.002, seed=10 * year + number)
            graph.add_edges_from((16 * hub, 16 * hub + 1 + k) for hub in range(5) for k in range(9))
            names = [LABELS[node // 16] if node % 16 == 0 else f"n{node}" for node in graph]
            layers[year, label] = [(names[a], names[b]) for a, b in graph.edges]
    layers[SHOCK_YEAR, TARGET] = layers[SHOCK_YEAR - 1, SOURCE]
    return mx.read(layers)
