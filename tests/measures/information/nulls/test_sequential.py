"""Pooling, narrower samples, and tests against the nulls."""

import math
from dataclasses import replace
from itertools import permutations, product

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import mxdask as mx
from tests.reference import information_twins, null_twins
from tests.reference.dense import Dense
from tests.support.nulls import CROWDED, DIRECTIONS, TABLE, at
from tests.support.tables import random_table

SCOPES = [{}, {"universe": "active"}, {"within": "L0"}, {"universe": "active", "within": "L1"}]


def twin_steps(dense, measure, u, v, scope, shift=0):
    """Each step's samples."""
    times, steps = dense.times[measure is mx.iinf :], []
    for step, time in enumerate(times):
        now = time - (measure is mx.iinf)
        cells = [(now - step + (step - shift) % len(times), u), (time, v), (now, v)]
        active = {now, time} if "universe" in scope else ()
        within = (now, scope["within"]) if "within" in scope else None
        found = information_twins.labelled_samples(dense, cells[: 2 + (now < time)], active, within)
        steps.append(list(found.values()))
    return steps


def assert_equals_twin(cell, twin, shape):
    assert cell[cell.measure].item() == pytest.approx(twin["bits"], abs=1e-12)
    assert (cell.samples, cell.observed) == (twin["samples"], twin["observed"])
    assert cell.expected.item() == pytest.approx(twin["expected"], abs=1e-9)
    assert cell.sign == np.sign(round(twin["observed"] - twin["expected"], 9))
    tail = stats.gamma.sf(twin["bits"] * twin["samples"] * math.log(2), shape)
    assert cell.p_value.item() == pytest.approx(tail, rel=1e-6)
    if "normalized" in cell and twin["left"] > 1e-9:
        assert cell.normalized.item() == pytest.approx(twin["bits"] / twin["left"], abs=1e-10)


@pytest.mark.parametrize("measure", [mx.iinf, mx.mutual_information])
@pytest.mark.parametrize("directed", DIRECTIONS)
@pytest.mark.parametrize("scope", SCOPES, ids=str)
def test_each_step_and_their_pool_equal_their_twins(measure, directed, scope, chunking):
    dense, net = Dense(TABLE, directed), mx.read(TABLE, directed=directed)
    each, pooled = measure(net, **scope), measure(net, pooled=True, **scope)
    assert "time" not in pooled.coords
    shape = 1 if measure is mx.iinf else 0.5
    for u, v in permutations(dense.layers, 2):
        steps = twin_steps(dense, measure, u, v, scope)
        for step, samples in enumerate(steps):
            assert_equals_twin(
                at(each, u, v).isel(time=step), information_twins.information(samples), shape
            )
        assert_equals_twin(at(pooled, u, v), information_twins.pooled(steps), shape * len(steps))
    if "universe" in scope:
        assert (each.samples < measure(net).samples).any()


@pytest.mark.parametrize("options", [{"pooled": True}, SCOPES[3]], ids=str)
def test_these_options_can_be_lazy(options):
    net = mx.read(TABLE)
    lazy = mx.iinf(net, compute=False, **options)
    assert lazy.iinf.chunks is not None
    xr.testing.assert_identical(lazy.compute(), mx.iinf(net, **options))


def test_a_step_with_no_samples_has_no_information():
    net = mx.read({(0, "a"): [(0, 1)], (0, "b"): [(0, 1)], (1, "b"): [(2, 3)]})
    cell = at(mx.iinf(net, universe="active", null="degree"), "a", "b").squeeze()
    assert (cell.samples, cell.iinf, cell.p_value, cell.null_p_value) == (0, 0, 1, 1)


@pytest.mark.parametrize("measure", [mx.iinf, mx.mutual_information])
@pytest.mark.parametrize("directed", DIRECTIONS)
@pytest.mark.parametrize("scope", SCOPES[:3], ids=str)
def test_shifts_equal_their_twin(measure, directed, scope, chunking):
    dense, net = Dense(CROWDED, directed), mx.read(CROWDED, directed=directed)
    result = measure(net, null="shift", pooled=True, keep_draws=True, **scope)
    for u, v in [("L1", "L2")] + [("L0", "L2")] * ("within" not in scope):
        cell = at(result, u, v)
        shifts = [
            information_twins.pooled(twin_steps(dense, measure, u, v, scope, shift))
            for shift in range(result.steps)
        ]
        bits = np.array([twin["bits"] for twin in shifts])
        assert cell.null_draws.values == pytest.approx(bits[1:], abs=1e-12)
        assert cell.null_p_value == (bits >= bits[0] - 1e-12).mean()
        assert cell.null_expected == pytest.approx(np.mean([t["observed"] for t in shifts[1:]]))


def test_shifts_of_a_few_scattered_pairs_equal_those_of_all():
    net = mx.read(random_table(0, layers=6, times=5, rows=900), directed=["L5"])
    pairs = [(f"L{i}", f"L{(i + 1) % 5}") for i in range(5)]
    some, every = (mx.iinf(net, null="shift", pooled=True, pairs=p) for p in (pairs, None))
    for name in ("null_mean", "null_expected", "null_p_value"):
        xr.testing.assert_allclose(some[name], every[name].where(some.draws > 0))
    assert some.null_mean.count() == 5


@pytest.mark.parametrize("directed", [[], ["u"], ["v"], ["u", "v"]])
@pytest.mark.parametrize("null", ["degree", "relabel"])
def test_draws_take_the_values_of_all_the_layers_that_the_null_allows(null, directed):
    source = [(0, 1), (2, 3), (0, 4), (1, 2), (3, 5)]
    past, future = [(0, 1), (3, 2), (0, 3), (2, 1), (4, 5)], [(0, 1), (0, 4), (5, 3), (2, 4)]

    def arcs(edges, layer):
        return {*edges, *(() if layer in directed else (edge[::-1] for edge in edges))}

    before, after = arcs(past, "v"), arcs(future, "v")
    if null == "relabel":
        layers = [[(p[a], p[b]) for a, b in source] for p in permutations(range(6))]
    else:
        kind = lambda pair: sum(arc in before for arc in arcs([pair], "u"))  # noqa: E731
        layers = null_twins.rewirings(source, "u" in directed, kind)
    values = [
        information_twins.information(
            [(p in u, p in after, p in before) for p in permutations(range(6), 2)]
        )
        for u in (arcs(layer, "u") for layer in layers)
    ]
    net = mx.read({(0, "u"): source, (0, "v"): past, (1, "v"): future}, directed=directed)
    options = {"permutations": 6000, "stop_early": False, "keep_draws": True}
    cell = at(mx.iinf(net, null=null, pairs=[("u", "v")], **options), "u", "v").squeeze()
    bits = np.array([twin["bits"] for twin in values])
    assert abs(cell.null_draws.values[:, None] - bits).min(axis=1).max() < 1e-12
    assert bits.std() > 0
    assert cell.null_mean == pytest.approx(bits.mean(), abs=4 * bits.std() / 6000**0.5)
    in_both = np.mean([twin["observed"] for twin in values]) / (1 if directed else 2)
    assert cell.null_expected == pytest.approx(in_both, rel=0.05)


@pytest.mark.parametrize("measure", [mx.iinf, mx.mutual_information])
@pytest.mark.parametrize("options", [{"null": "degree"}, {"null": "relabel", "pooled": True}])
def test_stopping_early_follows_the_rule(measure, options):
    net = mx.read(CROWDED, directed=["L1"])
    stopped = measure(net, **options)
    full = measure(net, stop_early=False, keep_draws=True, **options)
    tested = stopped.draws.values > 0
    assert (stopped.draws.values[tested] < 199).any()
    for place in map(tuple, np.argwhere(tested)):
        draws = full.null_draws.values[place]
        p, made = null_twins.sequential_p(full[full.measure].values[place], draws)
        assert (stopped.null_p_value.values[place], stopped.draws.values[place]) == (p, made)
        assert stopped.null_mean.values[place] == pytest.approx(draws[:made].mean())
        assert stopped.null_std.values[place] == pytest.approx(draws[:made].std(ddof=1), abs=1e-12)
    family = np.triu(np.ones((3, 3), bool), 1) if "layer_a" in full.dims else ~np.eye(3, dtype=bool)
    p, q = (stopped[n].values[..., family] for n in ("null_p_value", "null_q_value"))
    assert q == pytest.approx(stats.false_discovery_control(p, axis=-1))


def test_a_pooled_draw_is_the_mean_of_the_steps_draws():
    net = mx.read(TABLE, directed=["L1"])
    options = {"null": "degree", "universe": "active", "permutations": 12, "keep_draws": True}
    each, pooled = (mx.iinf(net, pooled=p, stop_early=False, **options) for p in (False, True))
    mean = (each.null_draws * each.samples).sum("time", skipna=False) / each.samples.sum("time")
    xr.testing.assert_allclose(pooled.null_draws, mean)


def test_a_pooled_relabelling_is_one_for_the_whole_series():
    once = TABLE[TABLE.time == 0]
    net = mx.read(pd.concat([once.assign(time=time) for time in range(3)]))
    options = {"null": "relabel", "pooled": True, "keep_draws": True}
    long, short = (mx.mutual_information(n, **options) for n in (net, net.sel(time=[0])))
    xr.testing.assert_allclose(long.null_draws, short.null_draws)


def test_pairs_narrow_the_family_and_the_default_draws_follow_it():
    net = mx.read(random_table(0, layers=5, times=2, rows=500))
    assert mx.iinf(net, null="relabel").permutations == 400
    one = mx.mutual_information(net, null="degree", pairs=[("L3", "L1")])
    assert (one.permutations, one.null_p_value.count()) == (199, 4)
    xr.testing.assert_equal(one.null_q_value, one.null_p_value)
    assert at(one, "L1", "L3").null_mean.equals(
        at(one, "L3", "L1").null_mean.assign_coords(layer_a="L1", layer_b="L3")
    )


def test_strata_may_be_a_node_attribute_or_labelled_as_text():
    net = mx.read(
        CROWDED.assign(**{c: CROWDED[c].str[1:].astype(int) for c in ("source", "target")})
    )
    groups = pd.Series(net.nodes % 2, net.nodes)
    described = mx.Multiplex(replace(net.layout, attributes=groups.to_frame("side")))
    expected = mx.iinf(net, null="degree", strata=groups)
    for strata in ("side", groups.rename(str)[::-1], groups.rename_axis("node").to_xarray()):
        xr.testing.assert_identical(mx.iinf(described, null="degree", strata=strata), expected)
    assert not expected.null_mean.equals(mx.iinf(net, null="degree").null_mean)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"null": "degre"}, "one of"),
        ({"permutations": 99}, "Give null too"),
        ({"null": "shift"}, "pooled=True"),
        ({"null": "shift", "pooled": True, "permutations": 9}, "Leave out permutations"),
        ({"null": "shift", "pooled": True, "lag": 3}, "at least 2 steps"),
        ({"null": "degree", "compute": False}, "lazy"),
        ({"null": "degree", "permutations": 0}, "at least 1"),
        ({"null": "degree", "permutations": 10**7}, "at most"),
        ({"null": "degree", "seed": -1}, "seed"),
        ({"null": "degree", "pairs": ("L0", "L1")}, "list such as"),
        ({"null": "degree", "pairs": [("L0", "L0")]}, "no test"),
        ({"null": "degree", "pairs": [("L0", "L9")]}, "no layer 'L9'"),
        ({"null": "degree", "pairs": []}, "empty"),
        ({"null": "degree", "strata": {"n0": 1}}, "no value for node"),
        ({"null": "degree", "strata": "side"}, "node attribute"),
        ({"null": "degree", "strata": [1, 2]}, "Series or dict"),
        ({"universe": "some"}, "one of"),
        ({"within": ["L0", "L1"]}, "one layer"),
    ],
)
def test_bad_options_name_their_cure(options, message):
    with pytest.raises(mx.MxdaskError, match=message):
        mx.iinf(mx.read(TABLE), **options)


def test_a_layer_past_the_limit_is_refused_before_any_counting():
    net = mx.read(CROWDED)
    limit = {"mxdask.ensemble-edges": int(net.sel(layer="L1").layout.snapshot_edges.max())}
    with dask.config.set(limit):
        assert mx.iinf(net, null="degree", pairs=[("L1", "L2")]).null_p_value.count() == 3
        with dask.config.set(scheduler=lambda *_, **__: pytest.fail("counted")):
            for null, measure in product(["degree", "relabel"], [mx.iinf, mx.mutual_information]):
                with pytest.raises(mx.LimitError, match=r"'L0'.*ensemble-edges"):
                    measure(net, null=null)


@pytest.mark.parametrize("measure", [mx.iinf, mx.mutual_information])
@pytest.mark.parametrize("null", ["degree", "relabel", "shift"])
def test_a_lone_layer_has_no_tests(measure, null):
    result = measure(mx.read(TABLE).sel(layer="L0"), null=null, pooled=True)
    assert (result.tests, result.null_p_value.count()) == (0, 0)


def test_a_network_without_times_has_nulls_too():
    net = mx.read(CROWDED).aggregate("time")
    plain, pooled = (mx.mutual_information(net, null="degree", pooled=p) for p in (False, True))
    assert plain.null_p_value.count() == 6
    xr.testing.assert_allclose(plain, pooled)


def test_rewiring_has_a_lower_limit_than_relabelling():
    net = mx.read(CROWDED)
    with dask.config.set({"mxdask.rewiring-edges": 5}):
        assert mx.iinf(net, null="relabel", permutations=5).null_p_value.count() == 18
        with pytest.raises(mx.LimitError, match="rewiring-edges"):
            mx.iinf(net, null="degree")
