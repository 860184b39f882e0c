"""Stores of format 1 open whole and take every change."""

import shutil
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import mxdask as mx
from tests.support.stores import appended, assert_same_network, files_of

DATA = Path(__file__).parents[1] / "data"
COLUMNS = ["source", "target", "layer", "time", "weight"]
# What version-1.mx was made from, in two writes.
OPTIONS = {"period": "month", "directed": ["talk"]}
FIRST = pd.DataFrame(
    [("b", "c", "talk", "2020-01-01", 2.5), ("d", "c", "work", "2020-02-03", 1)], columns=COLUMNS
)
SECOND = pd.DataFrame(
    [("c", "a", "talk", "2020-02-20", 1), ("c", "d", "work", "2020-02-21", 3)], columns=COLUMNS
)
THIRD = FIRST.assign(time="2020-04-01", source="0")


def at_once(*parts):
    return mx.read(pd.concat(parts), period="month", directed=["talk"])


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(DATA / "version-1.mx", tmp_path / "old.mx")


def test_it_opens_and_is_left_alone_until_it_changes(store):
    before = files_of(store)
    assert_same_network(mx.read(store), at_once(FIRST, SECOND))
    assert mx.Store(store).read_options == OPTIONS
    assert mx.Store(store).log().in_store.tolist() == [True, True]
    with pytest.warns(UserWarning, match="already"):
        appended(store, [FIRST], **OPTIONS)
    with pytest.raises(mx.InputError, match="count twice"):
        appended(store, [pd.concat([SECOND, THIRD])], **OPTIONS)
    assert files_of(store) == before


def test_it_takes_appends_and_undoes_them_and_its_own(store):
    early = mx.read(store)
    assert_same_network(appended(store, [THIRD], **OPTIONS), at_once(FIRST, SECOND, THIRD))
    mx.Store(store).undo()
    assert_same_network(mx.read(store), at_once(FIRST, SECOND))
    mx.Store(store).undo()
    assert_same_network(mx.read(store), at_once(FIRST))
    assert_same_network(early, at_once(FIRST, SECOND))


def test_it_is_compacted_and_dropped_from(store):
    mx.Store(store).compact(keep_days=0)
    assert_same_network(mx.read(store), at_once(FIRST, SECOND))
    mx.Store(store).drop(before="2020-02")
    assert_same_network(mx.read(store), at_once(FIRST[1:], SECOND))
    mx.Store(store).drop(batch="batch-1")
    assert_same_network(mx.read(store), at_once(SECOND))


def test_a_static_one_with_attributes_and_a_node_without_edges(tmp_path):
    store = shutil.copytree(DATA / "version-1-static.mx", tmp_path / "old.mx")
    graph = nx.path_graph([30, 10, 20])
    graph.add_node(40)
    nx.set_node_attributes(graph, {10: "red", 40: "blue"}, "team")
    written = mx.read({"work": graph, "talk": [(10, 30)]})
    assert_same_network(mx.read(store), written)
    assert appended(store, [{"talk": [("x", 10)]}]).nodes.tolist() == ["10", "20", "30", "40", "x"]
    mx.Store(store).drop(batch="batch-2")
    assert_same_network(mx.read(store), written)
