"""Networks beside their dense twins."""

from functools import partial

import pytest

import mxdask as mx
from tests.reference.dense import Dense
from tests.support.tables import random_table

SPARSE = {"nodes": 90, "rows": 40, "times": 6, "weighted": False}


def read(directed, shape, _):
    table = random_table(3, **shape)
    return mx.read(table, directed=directed), Dense(table, directed)


def appended(folder):
    table = random_table(5)
    first = (table.time == 0) & (table.source > "n3") & (table.target > "n2")
    table = table[first | (table.time > 0)]
    mx.read(table[table.time == 0]).save(folder / "net.mx")
    mx.read(table[table.time > 0]).save(folder / "net.mx", append=True)
    net = mx.read(folder / "net.mx")
    assert net.layout.node_positions is not None
    return net, Dense(table)


def grouped(_):
    table = random_table(6)
    return mx.read(table).group_layers({"L2": "L0"}), Dense(table.replace({"L2": "L0"}))


NETWORKS = {
    "dense": partial(read, [], {}),
    "dense, one layer directed": partial(read, ["L0"], {}),
    "many inactive nodes": partial(read, ["L1"], {"nodes": 40, "rows": 130}),
    "some layers empty at times": partial(read, [], SPARSE),
    "some layers empty at times, directed": partial(read, ["L0", "L1", "L2"], SPARSE),
    "an append brought earlier labels": appended,
    "grouped layers": grouped,
}


@pytest.fixture(params=NETWORKS)
def net_and_dense(request, chunking, tmp_path):
    return NETWORKS[request.param](tmp_path)
