"""Node tables, names and selections of nodes, on their way into a store."""

import pandas as pd
import pyarrow as pa
import pytest

import mxdask as mx
from tests.support.stores import appended, assert_same_network, files_of

PEOPLE = pd.DataFrame({"id": [1, 2, 3, 4], "name": ["Ann", "Bo", "Ann", "Di"], "team": [*"xyzx"]})


def ties(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "time"])


@pytest.mark.parametrize("values", [["x", "y"], [0.5, 1.5], [True, False]])
def test_an_attribute_called_id(values, tmp_path):
    table = pd.DataFrame({"node": [1, 2], "id": values})
    net = appended(tmp_path, [ties((1, 2, 0))], node_table=table)
    assert net.node_attributes["id"].tolist() == values


def test_a_node_table_in_memory_is_not_remembered(tmp_path):
    appended(tmp_path, [ties((1, 2, 0))], node_table=pa.table(PEOPLE))
    assert mx.Store(tmp_path).read_options == {}
