"""Saving, opening and appending. A store answers as the data read at once does."""

import dask
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import mxdask as mx
from tests.support.answers import answers, assert_same_answers
from tests.support.stores import PARTS, appended, assert_same_network, daily, files_of
from tests.support.tables import TABLE, random_table


def more_answers(net):
    drawn = {"permutations": 9, "seed": 3}
    last = net.sel(time=2)
    return {
        "degree null": mx.iinf(net, null="degree", **drawn),
        "relabelled": mx.mutual_information(last, null="relabel", **drawn),
        "strata": mx.mutual_information(
            last, null="degree", strata=pd.Series(net.nodes.str.len(), net.nodes), **drawn
        ),
        "active": mx.iinf(net, universe="active"),
        "within": mx.mutual_information(net, within="L0"),
        "pooled": mx.iinf(net, pooled=True, null="relabel", **drawn),
        "conditioned": mx.iinf(net, history=2, condition_on=["L2"]),
        "explained": mx.explain_influence(net, "L1", "L0", 2),
        "heavy edges": mx.iinf(mx.read(net, min_weight=1)),
        "beside a table": mx.iinf(mx.read([net, TABLE[:9].assign(layer="new")])),
        "decomposed": mx.decompose_influence(net),
        "correlations": mx.layer_correlations(net),
        "degrees": mx.degrees(net),
    }


@pytest.fixture(scope="module")
def expected():
    net = mx.read(TABLE, directed=["L1"])
    return answers(net) | more_answers(net)


def test_an_appended_store_gives_every_answer(expected, chunking, tmp_path):
    net = appended(tmp_path, PARTS, directed=["L1"])
    assert net.layout.node_positions is not None
    assert_same_answers(answers(net) | more_answers(net), expected)


def test_on_a_cluster(client, tiny_chunks, tmp_path):
    net = appended(tmp_path, PARTS, directed=["L1"])
    at_once = mx.read(TABLE, directed=["L1"])
    assert_same_network(net, at_once)
    xr.testing.assert_allclose(mx.iinf(net), mx.iinf(at_once))


@settings(max_examples=12, phases=[Phase.generate])
@given(
    st.integers(0, 999), st.integers(2, 4), st.booleans(), st.booleans(), st.sampled_from([None, 2])
)
def test_any_split_of_the_rows(tmp_path_factory, seed, count, directed, weighted, period):
    table = random_table(seed, nodes=60, times=4, rows=200, weighted=weighted)
    places = (count * np.random.default_rng(seed).random(len(table)) ** 0.5).astype(int)
    options = {"directed": directed, "period": period}
    with dask.config.set({"mxdask.block-edges": 20 + seed % 90}, scheduler="sync"):
        parts = [part for _, part in table.groupby(places)]
        found = appended(tmp_path_factory.mktemp("split"), parts, **options)
        assert_same_network(found, mx.read(table, **options))


@pytest.mark.parametrize(
    "view",
    [
        lambda net: net,
        lambda net: net.sel(layer=["L2", "L1"], time=[0, 2]),
        lambda net: net.sel(time=1),
        lambda net: net.aggregate("layer").resample(2),
        lambda net: net.aggregate("time").group_layers(lambda layer: layer == "L0"),
    ],
)
def test_saving_a_view_over_its_own_store(view, chunking, tmp_path):
    view(appended(tmp_path, PARTS, directed=["L1"])).save(tmp_path, overwrite=True)
    assert_same_network(mx.read(tmp_path), view(mx.read(TABLE, directed=["L1"])))
    assert mx.read(tmp_path).layout.node_positions is None
    mx.Store(tmp_path).compact(keep_days=0)
    assert len(list((tmp_path / "mx-edges").iterdir())) == 1


@pytest.mark.filterwarnings("ignore:.*may be chance")
@pytest.mark.parametrize("step", [1, -1])
def test_integer_labels_turn_to_text(step, tmp_path):
    numbers = pd.DataFrame({"source": [2, 10], "target": [10, 7], "layer": [9, 10]})
    texts = pd.DataFrame({"source": ["007", "2"], "target": ["7", "10"], "layer": ["x", "9"]})
    net = appended(tmp_path, [numbers, texts][::step])
    assert net.nodes.tolist() == ["007", "10", "2", "7"]
    assert_same_network(net, mx.read(pd.concat([numbers.astype(str), texts])))
    with pytest.warns(UserWarning, match="already"):
        mx.read(numbers).save(tmp_path, append=True)


def test_layers_keep_the_order_that_the_input_gave(tmp_path):
    net = appended(tmp_path, [{"z": [(1, 2)], "m": [(1, 3)]}, {"a": [(1, 2)], "z": [(2, 3)]}])
    assert net.layers.tolist() == ["z", "m", "a"]


def test_partial_periods_follow_the_data(tmp_path):
    spans = [("01-20", "02-10"), ("02-11", "02-11"), ("02-12", "02-29"), ("05-01", "05-09")]
    parts = [daily(f"2020-{first}", f"2020-{last}") for first, last in [*spans, ("01-01", "01-19")]]
    flags = []
    for count, part in enumerate(parts, 1):
        net = appended(tmp_path, [part], period="month")
        assert_same_network(net, mx.read(pd.concat(parts[:count]), period="month"))
        flags.append("".join(map(str, net.to_xarray().partial.values * 1)))
    assert flags == ["11", "11", "10", "10001", "00001"]


@pytest.mark.parametrize("span", [("01-20", "06-30"), ("01-01", "06-09")])
def test_a_network_saved_a_snapshot_at_a_time(span, tmp_path):
    net = mx.read(daily(*(f"2020-{day}" for day in span)), period="month")
    for time in net.times:
        net.sel(time=time).save(tmp_path, append=True)
    assert_same_network(mx.read(tmp_path), net)


def test_node_attributes(tmp_path):
    first, second = nx.Graph([("b", "c")]), nx.Graph([("a", "b")])
    nx.set_node_attributes(first, {"b": {"age": 30, "code": 1}, "c": {"age": 40, "code": "x"}})
    nx.set_node_attributes(second, {"a": {"team": "red"}, "b": {"age": 31}})
    found = appended(tmp_path, [{"talk": first}]).node_attributes
    assert found.to_dict("list") == {"age": [30, 40], "code": ["1", "x"]}
    found = appended(tmp_path, [{"talk": second}, {"work": [("c", "d")]}]).node_attributes
    assert found.stack().dropna().to_dict() == {
        ("a", "team"): "red",
        ("b", "age"): 31,
        ("b", "code"): "1",
        ("c", "age"): 40,
        ("c", "code"): "x",
    }


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"period": "year"}, "period is month in the store and year"),
        ({}, {"period": None}, "period='month'"),
        ({}, {"timezone": "Asia/Tokyo"}, "zone is UTC in the store and Asia/Tokyo"),
        ({}, {"directed": ["L1"]}, "'L1' is undirected in the store and directed"),
        ({"time": 3}, {"period": None}, "a date in the store and a number"),
    ],
)
def test_data_read_another_way_is_refused(change, options, message, tmp_path):
    appended(tmp_path, [daily("2020-01-01", "2020-01-31")], period="month")
    before = files_of(tmp_path)
    later = daily("2020-02-01", "2020-02-20").assign(**change)
    with pytest.raises(mx.InputError, match=message):
        appended(tmp_path, [later], **{"period": "month", **options})
    assert files_of(tmp_path) == before
