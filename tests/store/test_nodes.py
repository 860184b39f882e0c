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


def test_namesakes_in_different_batches_stay_apart(tmp_path):
    parts = [ties((1, 2, 0)), ties((3, 2, 1)), ties((1, 3, 2), (4, 9, 2))]
    options = {"node_table": PEOPLE, "node_name": "name"}
    net = appended(tmp_path, parts, **options)
    assert net.nodes.tolist() == ["9", "Ann (1)", "Ann (3)", "Bo", "Di"]
    assert net.to_pandas().equals(mx.read(pd.concat(parts), **options).to_pandas())


@pytest.mark.parametrize("step", [1, -1])
def test_a_name_that_becomes_shared_splits_no_node(step, tmp_path):
    first, second = [PEOPLE[:2], PEOPLE][::step]
    net = appended(tmp_path, [ties((1, 2, 0))], node_table=first, node_name="name")
    before, stored = files_of(tmp_path), net.nodes[0]
    with pytest.raises(mx.InputError, match=r"node 1 is 'Ann.* call it 'Ann"):
        appended(tmp_path, [ties((1, 2, 1))], node_table=second, node_name="name")
    assert files_of(tmp_path) == before
    mended = PEOPLE.assign(name=[stored, "Bo", "Ann B", "Di"])
    net = appended(tmp_path, [ties((1, 2, 1))], node_table=mended, node_name="name")
    assert net.nodes.tolist() == [stored, "Bo"]


@pytest.mark.parametrize("is_rewritten", [False, True])
@pytest.mark.parametrize("name", [None, "name"])
def test_a_node_table_keeps_no_node_through_a_drop(name, is_rewritten, tmp_path):
    rows = ties((1, 4, 0), (2, 3, 1))
    options = {"node_table": PEOPLE, "node_name": name, "nodes": [4]}
    net = appended(tmp_path, [rows], **options)
    if is_rewritten:
        net.save(tmp_path, overwrite=True)
    mx.Store(tmp_path).drop(before=1)
    assert len(mx.read(tmp_path).nodes) == 3
    assert_same_network(mx.read(tmp_path), mx.read(rows[1:], **options))


@pytest.mark.filterwarnings("error")
def test_selected_nodes_are_appended_day_by_day(tmp_path):
    def among(nodes, *days):
        rows = [(a, b, f"2024-01-0{day}") for day in days for a in range(9) for b in range(a)]
        return mx.read(ties(*rows), period="month").sel(node=list(nodes))

    for day in (1, 2, 3):
        among(range(5), day).save(tmp_path, append=True)
    assert_same_network(mx.read(tmp_path), among(range(5), 1, 2, 3))
    for again in (among(range(5), 3, 4), among(range(9), 2), among(range(3, 7), 1)):
        with pytest.raises(mx.InputError, match="count twice"):
            again.save(tmp_path, append=True)
    among(range(5, 9), 1, 2).save(tmp_path, append=True)
    assert mx.read(tmp_path).to_pandas().weight.sum() == 3 * 10 + 2 * 6
