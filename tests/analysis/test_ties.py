"""The saved ties, against sets of pairs worked out from the table of edges."""

from collections import Counter, defaultdict

import networkx as nx
import pytest

import mxdask as mx
from mxdask.analysis import neighbours, ties


@pytest.fixture(scope="module")
def coupled():
    net = mx.generate(layers=["a", "b", "c"], nodes=120, snapshots=6, couplings=[("a", "b", 0.5)])
    table = net.to_pandas()
    table["weight"] = 1 + (table.source * 7 + table.target * 3) % 4
    return table, mx.analyze(mx.read(table), permutations=20)


def pairs_by_cell(table, both_ways=()):
    cells = defaultdict(set)
    for row in table.itertuples():
        cells[row.layer, row.time].add((row.source, row.target))
        if row.layer in both_ways:
            cells[row.layer, row.time].add((row.target, row.source))
    return cells


def rows_of(found, topic, first, second):
    rows = found.to_dataframe()
    return rows[(rows.topic == topic) & (rows.first_layer == first) & (rows.second_layer == second)]


def places_in(results):
    scores = results["multirank"].score.to_series().astype("float32")
    return {
        node: i for i, node in enumerate(scores.sort_values(ascending=False, kind="stable").index)
    }


@pytest.mark.parametrize("directed", [False, ["a"]])
def test_the_ties_behind_a_lead(coupled, chunking, directed):
    table, results = coupled
    net = mx.read(table, directed=directed)
    found = rows_of(ties.finding_ties(net, net.aggregate("time"), results), "influence", "a", "b")
    cells, times = pairs_by_cell(table, "b" if directed else ""), sorted(set(table.time))
    occasions, latest = Counter(), {}
    for before, now, after in zip(times, times[1:], times[2:], strict=False):
        for pair in (cells["a", now] - cells["a", before]) & cells["b", after]:
            occasions[pair] += 1
            latest[pair] = str(after)
    place = places_in(results)
    order = sorted(occasions, key=lambda p: (-occasions[p], *sorted(map(place.get, p))[::-1]))
    assert len(order) > ties.MOST_PAIRS
    assert set(found.pairs) == {len(order)}
    assert list(zip(found.source, found.target, found.occasions, found.latest, strict=True)) == [
        (*pair, occasions[pair], latest[pair]) for pair in order[: ties.MOST_PAIRS]
    ]


def test_the_ties_behind_a_shock_a_turnover_and_an_overlap():
    layers = {}
    for year in range(2000, 2012):
        layers[year, "talk"] = nx.gnm_random_graph(150, 90, seed=year).edges
        layers[year, "work"] = [(node, node + 2 + (year >= 2006)) for node in range(90)]
        layers[year, "meet"] = nx.gnm_random_graph(150, 90, seed=year + 50).edges
    layers[2009, "meet"] = layers[2008, "talk"]
    layers[2011, "meet"] = list(layers[2011, "talk"])[:40]
    net = mx.read({cell: list(edges) for cell, edges in layers.items()})
    found, cells = mx.analyze(net, permutations=5)["finding_ties"], pairs_by_cell(net.to_pandas())
    for finding, time, expected in (
        (("shocks", "talk", "meet"), "2009", cells["talk", 2008]),
        (("changes", "work", "work"), "2006", cells["work", 2005]),
        (("overlap", "talk", "meet"), "", cells["meet", 2011]),
    ):
        rows = rows_of(found, *finding)
        rows = rows[rows.finding_time == time]
        assert set(zip(rows.source, rows.target, strict=True)) == expected


def test_the_ties_behind_a_turnover_of_the_whole_network():
    layers = {
        (year, layer): [(node, node + step + 10 * (year >= 2006)) for node in range(40)]
        for year in range(2000, 2012)
        for layer, step in (("talk", 1), ("work", 2))
    }
    found = rows_of(mx.analyze(mx.read(layers), permutations=2)["finding_ties"], "changes", "", "")
    ended = {*layers[2005, "talk"], *layers[2005, "work"]}
    assert set(zip(found.source, found.target, strict=True)) == ended


def test_a_small_network_keeps_all_its_ties(coupled):
    table, results = coupled
    kept = results["node_ties"].to_dataframe().set_index(["layer", "source", "target"]).weight
    assert results["node_ties"].complete
    assert kept.to_dict() == table.groupby(["layer", "source", "target"]).weight.sum().to_dict()


def test_a_large_network_keeps_its_leaders_heaviest_ties(coupled, chunking, monkeypatch):
    for name, value in {"MOST_TIES": 50, "LEADERS": 10, "CORE_NODES": 8, "CORE_LAYERS": 1}.items():
        monkeypatch.setattr(neighbours, name, value)
    table, results = coupled
    kept = neighbours.node_ties(mx.read(table).aggregate("time"), results).to_dataframe()
    weights = table.groupby(["layer", "source", "target"]).weight.sum().to_dict()
    place, largest = places_in(results), Counter(tie[0] for tie in weights).most_common(1)[0][0]
    expected = {tie for tie in weights if tie[0] == largest and max(map(place.get, tie[1:])) < 8}
    for node in list(place)[:10]:
        own = [tie for tie in weights if node in tie[1:]]
        own.sort(key=lambda tie: (-weights[tie], place[tie[1]] + place[tie[2]], tie[0]))
        expected.update(own[:5])
    assert set(zip(kept.layer, kept.source, kept.target, strict=True)) == expected


def test_ties_can_be_left_out():
    results = mx.analyze(mx.read({"a": [(0, 1), (1, 2)], "b": [(0, 1)]}), ties=False)
    assert not {"finding_ties", "node_ties"} & set(results)
