"""A network with all that troubles a ranking: mixed directions, dead ends, self-loops, an empty
layer and a node with no edge."""

import numpy as np

import mxdask as mx
from tests.reference.dense import Dense
from tests.support.tables import random_table

_ALL = random_table(11, nodes=26, layers=4, times=2, rows=230)
TABLE = _ALL[(_ALL.layer != "L3") | (_ALL.time == 0)]
OPTIONS = {"directed": ["L0", "L2"], "nodes": ["alone"]}
DENSE = Dense(TABLE, **OPTIONS)


def network():
    return mx.read(TABLE, **OPTIONS)


def matrices(time, weighted=True):
    layers = [DENSE.weights[time, layer] for layer in DENSE.layers]
    return layers if weighted else [1.0 * (weights > 0) for weights in layers]


def by_node(weights):
    return np.array([weights.get(node, 0.0) for node in DENSE.nodes])


def assert_close(found, exact, distance=1e-9):
    assert np.abs(np.asarray(found) - exact).sum() <= distance + 1e-13
