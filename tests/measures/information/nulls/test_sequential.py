"""Tests against drawn nulls: what is drawn, and when the drawing stops."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import mxdask as mx
from tests.reference import information_twins, null_twins
from tests.support.nulls import CROWDED, TABLE, at
from tests.support.tables import random_table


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


@pytest.mark.parametrize("measure", [mx.iinf, mx.mutual_information])
@pytest.mark.parametrize("null", ["degree", "relabel", "shift"])
def test_a_lone_layer_has_no_tests(measure, null):
    result = measure(mx.read(random_table(3, layers=1, times=22)), null=null, pooled=True)
    assert (result.tests, result.null_p_value.count()) == (0, 0)


def test_a_network_without_times_has_nulls_too():
    net = mx.read(CROWDED).aggregate("time")
    plain, pooled = (mx.mutual_information(net, null="degree", pooled=p) for p in (False, True))
    assert plain.null_p_value.count() == 6
    xr.testing.assert_allclose(plain, pooled)
