import io

import dask
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from benchmarks import steady
from mxdask.measures.information.contingency import lagged_overlaps
from tests.reference import turnover_twins
from tests.support.commands import run
from tests.support.tables import random_table


def relabelled(table, rows, seed=0):
    names = np.random.default_rng(seed).permutation(max(table.source.max(), table.target.max()) + 1)
    ends = {end: np.where(rows, names[table[end]], table[end]) for end in ("source", "target")}
    return table.assign(**ends)


def lasting(times, seed=0):
    """Three layers of unequal size that draw on lasting ties, with self-loops and empty cells."""
    rng, rows = np.random.default_rng(seed), 260 * times
    ends = rng.integers(60, size=(2, 200))[:, rng.integers(200, size=rows)]
    layer, time = rng.choice(list("aaabbc"), rows), rng.integers(times, size=rows)
    table = pd.DataFrame({"source": ends[0], "target": ends[1], "layer": layer, "time": time})
    return table.query("not (layer == 'c' and time in (0, 6))")


def rows_of(changes):
    return changes[["time", "layer"]].values.tolist()


@pytest.mark.parametrize("directed", [[], ["L1"]])
def test_overlaps_equal_their_twin(directed, chunking):
    table = random_table(1, times=9, rows=700).query("not (layer == 'L2' and time == 4)")
    expected = [
        [[len(ties[t] & ties[t - lag]) * (t >= lag) for t in range(9)] for lag in range(4)]
        for ties in turnover_twins.tie_sets(table, directed).values()
    ]
    overlaps = lagged_overlaps(mx.read(table, directed=directed).layout, 3)
    assert overlaps.transpose(2, 0, 1).tolist() == expected


def test_overlaps_in_many_sparse_layers():
    """These are counted by following edges, not with bitsets."""
    time, layer = np.divmod(np.arange(8 * 2000), 2000)
    lasting = pd.DataFrame({"source": layer, "target": -1, "layer": layer, "time": time})
    net = mx.read(pd.concat([lasting, lasting.assign(target=-2 - time)]))
    expected = [[2] * 8, *([0] * lag + [1] * (8 - lag) for lag in (1, 2, 3))]
    assert (lagged_overlaps(net.layout, 3) == np.array(expected)[:, :, None]).all()


@pytest.mark.parametrize("times", [8, 17, 45])
def test_change_points_equal_their_twin(times):
    table = lasting(times)
    table = relabelled(table, table.time >= 4)
    series = turnover_twins.tie_sets(table, ["b"])
    series[None] = [{(a, tie) for a in "abc" for tie in series[a][t]} for t in range(times)]
    found = {
        (time, layer): values
        for layer, ties in series.items()
        for time, values in turnover_twins.change_points(ties, threshold=0.1).items()
    }
    found[4, None] = max(found[4, layer][0] for layer in series), *found[4, None][1:]
    expected = {place: pytest.approx(values) for place, values in found.items()}
    changes = mx.change_points(mx.read(table, directed=["b"]), threshold=0.1)
    assert {(time, layer): tuple(rest) for time, layer, *rest in changes.values} == expected
    assert rows_of(changes)[0] == [4, None]
    assert changes.score.is_monotonic_decreasing


def test_a_cluster_and_chunking_change_nothing(client):
    table = lasting(12)
    table = relabelled(table, table.time >= 5)
    with dask.config.set(scheduler="sync"):
        expected = mx.change_points(mx.read(table, directed=["b"]))
    with dask.config.set({"mxdask.task-edges": 400, "mxdask.block-edges": 200}):
        pd.testing.assert_frame_equal(mx.change_points(mx.read(table, directed=["b"])), expected)
    assert len(expected)


def graphs(changed, layers="abc", times=16):
    """Lasting layers. ``changed`` gives the times at which each is drawn afresh."""
    return mx.read(
        {
            (time, layer): nx.gnm_random_graph(
                100, 300, seed=10 * ord(layer) + sum(time >= t for t in changed.get(layer, ()))
            )
            for time in range(times)
            for layer in layers
        }
    )


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({}, set()),
        ({"b": [1]}, {(1, "b")}),
        ({"b": [15]}, {(15, "b")}),
        ({"b": [5, 11]}, {(5, "b"), (11, "b")}),
        ({"a": [7], "b": [7]}, {(7, "a"), (7, "b"), (7, None)}),
    ],
)
def test_each_change_is_found_once_and_one_layer_is_not_the_system(changed, expected):
    assert set(map(tuple, rows_of(mx.change_points(graphs(changed))))) == expected


def test_a_lone_layer_is_the_whole_system():
    assert rows_of(mx.change_points(graphs({"a": [9]}, "a"))) == [[9, None]]


def test_sudden_growth_and_the_end_of_a_layer_are_no_turnover():
    layers = {(t, "a"): nx.path_graph(300 if t < 6 else 900) for t in range(14)}
    layers |= {(t, "b"): nx.star_graph(400) for t in range(9)}
    assert mx.change_points(mx.read(layers)).empty


@pytest.mark.parametrize("kind", ["weekly rhythm", "growth"])
@pytest.mark.parametrize(("period", "label"), [("day", "2022-02-08"), ("week", "2022-02-07")])
def test_rhythm_and_growth_give_none_and_hide_none(kind, period, label):
    days = pd.date_range("2022-01-02", "2022-04-02")  # From a Sunday to a Saturday.
    table = steady.events(np.random.default_rng(0), kind, 10**4, days, daily=1_500, layers=2)
    assert mx.change_points(mx.read(table, period=period)).empty
    net = mx.read(relabelled(table, table.time >= "2022-02-08"), period=period)
    assert set(mx.change_points(net).time) == {pd.Timestamp(label)}


def test_a_change_over_an_empty_weekend_is_dated_to_the_monday():
    days = pd.bdate_range("2022-01-03", "2022-02-25")
    table = steady.events(np.random.default_rng(0), "close ties", 10**4, days, 1_000, layers=1)
    net = mx.read(relabelled(table, table.time >= "2022-01-24"), period="day")
    assert mx.change_points(net).time.tolist() == [pd.Timestamp("2022-01-24")]


def test_an_open_period_is_left_out():
    days = pd.date_range("2022-01-01", "2022-12-31")
    table = steady.events(np.random.default_rng(0), "close ties", 1_000, days, daily=100)
    table = relabelled(table, table.time >= "2022-12-01")
    assert mx.change_points(mx.read(table[table.time < "2022-12-31"], period="month")).empty
    assert mx.change_points(mx.read(table, period="month")).time[1] == pd.Timestamp("2022-12-01")


def test_bad_input_names_its_cure():
    with pytest.raises(mx.InputError, match=r"at least 8 snapshots.* has 7\. Use a shorter"):
        mx.change_points(mx.read(lasting(7)))
    with pytest.raises(mx.InputError, match="time column"):
        mx.change_points(mx.read(lasting(7).drop(columns="time")))
    with pytest.raises(mx.InputError, match="jump from 3 to 5"):
        mx.change_points(mx.read(lasting(10), period=1).sel(time=[0, 1, 2, 3, 5, 6, 7, 8, 9]))
    with pytest.raises(mx.OptionError, match="threshold"):
        mx.change_points(mx.read(lasting(8)), threshold=-1)


def test_a_network_with_no_edges_has_none():
    assert mx.change_points(mx.read({(t, "a"): nx.empty_graph(3) for t in range(8)})).empty


def test_the_command_and_a_sweep_give_the_table(tmp_path):
    net, store = graphs({"a": [7], "b": [7]}), tmp_path / "net.mx"
    net.save(store)
    expected = mx.change_points(net).fillna({"layer": ""})
    printed = pd.read_csv(io.StringIO(run("changes", store).stdout), keep_default_na=False)
    assert rows_of(printed) == rows_of(expected)
    assert run("changes", store, "--threshold", "1000").stdout.count("\n") == 1
    plan = [{"measure": "change_points", "grid": {"threshold": [5, 1000]}}]
    mx.sweep({"data": str(store), "output": tmp_path / "out", "run": plan})
    scores = mx.open_results(tmp_path / "out")["change_points"].score
    np.testing.assert_array_equal(scores, [expected.score, expected.score * np.nan])


@pytest.mark.parametrize(("period", "day", "label"), [(1, 102, 102), (7, 101, 98), (7, 200, 203)])
def test_relabelling_real_events_is_the_top_change_point(shared, period, day, label):
    names = ["source", "layer", "target", "time"]
    table = pd.read_csv(shared / "icews14" / "train.txt", sep="\t", names=names)
    assert mx.change_points(mx.read(table, period=period, directed=True)).empty
    net = mx.read(relabelled(table, table.time >= day), period=period, directed=True)
    assert rows_of(mx.change_points(net))[0] == [label, None]
