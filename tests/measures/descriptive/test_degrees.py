from itertools import product

import numpy as np

import mxdask as mx
from tests.reference import descriptive_twins
from tests.reference.dense import Dense
from tests.support.tables import random_table


def assert_equal_the_twin(net, dense):
    degrees = mx.degrees(net)
    assert degrees.node.values.tolist() == dense.nodes
    assert len(degrees.data_vars) == (6 if dense.directed else 2)
    for time, layer in product(dense.times, dense.layers):
        expected = descriptive_twins.degrees(dense.weights[time, layer], layer in dense.directed)
        for name, values in degrees.sel(time=time, layer=layer).items():
            np.testing.assert_array_equal(values, expected[name], err_msg=name)


def test_equal_the_twin(net_and_dense):
    assert_equal_the_twin(*net_and_dense)


def test_equal_the_twin_on_a_cluster(client, tiny_chunks):
    table = random_table(4)
    assert_equal_the_twin(mx.read(table, directed=["L2"]), Dense(table, ["L2"]))
