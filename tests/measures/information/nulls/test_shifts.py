"""The null that shifts the source in time."""

import dask
import numpy as np
import pytest
import xarray as xr

import mxdask as mx
from tests.reference import information_twins
from tests.reference.dense import Dense
from tests.support.nulls import DIRECTIONS, SCOPES, at, twin_steps
from tests.support.settings import TINY_CHUNKS
from tests.support.tables import random_table

LONG = random_table(4, nodes=8, times=22, rows=1300)


@pytest.mark.parametrize("measure", [mx.iinf, mx.mutual_information])
@pytest.mark.parametrize("directed", DIRECTIONS)
@pytest.mark.parametrize("scope", SCOPES[:3], ids=str)
def test_shifts_equal_their_twin(measure, directed, scope):
    dense, net = Dense(LONG, directed), mx.read(LONG, directed=directed)
    result = measure(net, null="shift", pooled=True, keep_draws=True, **scope)
    # The last shift of a lagged source sets it in the target's own snapshot.
    count = result.steps - (measure is mx.iinf)
    for u, v in [("L1", "L2")] + [("L0", "L2")] * ("within" not in scope):
        cell = at(result, u, v)
        shifts = [
            information_twins.pooled(twin_steps(dense, measure, u, v, scope, shift))
            for shift in range(count)
        ]
        bits = np.array([twin["bits"] for twin in shifts])
        assert cell.draws == cell.null_draws.count() == count - 1
        assert cell.null_draws.values[: count - 1] == pytest.approx(bits[1:], abs=1e-12)
        assert cell.null_p_value == (bits >= bits[0] - 1e-12).mean()
        assert cell.null_mean == pytest.approx(bits[1:].mean())
        assert cell.null_std == pytest.approx(bits[1:].std(ddof=1))
        assert cell.null_expected == pytest.approx(np.mean([t["observed"] for t in shifts[1:]]))


def test_chunking_and_a_cluster_change_no_shift(client):
    options = {"null": "shift", "within": "L0", "pooled": True, "keep_draws": True}
    with dask.config.set(scheduler="sync"):
        expected = mx.iinf(mx.read(LONG, directed=["L1"]), **options)
    with dask.config.set({**TINY_CHUNKS, "mxdask.block-edges": 300, "mxdask.task-edges": 600}):
        found = mx.iinf(mx.read(LONG[::-1], directed=["L1"]), **options)
    xr.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-15)


def co_occurring(lag, copied, snapshots=32):
    """Layer b shows half of a's lasting ties at once, and a share of those from ``lag`` before."""
    rng, pairs = np.random.default_rng(0), np.transpose(np.triu_indices(80, 1))
    a = [rng.random(len(pairs)) < 0.1]
    for _ in range(snapshots + lag):
        a.append(np.where(rng.random(len(pairs)) < 0.6, a[-1], rng.random(len(pairs)) < 0.1))
    layers = {}
    for time in range(lag, snapshots + lag):
        own, now, before = rng.random((3, len(pairs)))
        b = (own < 0.05) | a[time] & (now < 0.5) | a[time - lag] & (before < copied)
        layers |= {(time, "a"): pairs[a[time]].tolist(), (time, "b"): pairs[b].tolist()}
    return mx.read(layers)


def test_a_lagged_effect_is_found_where_the_layers_also_co_occur():
    result = mx.iinf(co_occurring(1, 0.05), null="shift", pooled=True, keep_draws=True)
    cell = at(result, "a", "b")
    assert cell.null_p_value == 1 / (1 + cell.draws) <= 0.05
    left_out = np.flatnonzero(cell.null_draws.isnull())
    assert 1 < len(left_out) < 10
    assert left_out.tolist() == list(range(30 - len(left_out), 30))


@pytest.mark.parametrize(
    ("measure", "options", "least"),
    [(mx.iinf, {}, 22), (mx.iinf, {"lag": 3}, 24), (mx.mutual_information, {}, 20)],
)
def test_the_shortest_series_accepted_can_reach_five_percent(measure, options, least):
    net = co_occurring(options.get("lag", int(measure is mx.iinf)), 0.9, least)
    cell = at(measure(net, null="shift", pooled=True, **options), "a", "b")
    assert (cell.draws, cell.null_p_value) == (19, 0.05)
    with pytest.raises(mx.InputError, match=r"to reach p = 0\.05"):
        measure(net.sel(time=net.times[1:].tolist()), null="shift", pooled=True, **options)


def test_shifts_of_a_few_scattered_pairs_equal_those_of_all():
    net = mx.read(random_table(0, layers=6, times=22, rows=2000), directed=["L5"])
    pairs = [(f"L{i}", f"L{(i + 1) % 5}") for i in range(5)]
    some, every = (mx.iinf(net, null="shift", pooled=True, pairs=p) for p in (pairs, None))
    for name in ("null_mean", "null_expected", "null_p_value"):
        xr.testing.assert_allclose(some[name], every[name].where(some.draws > 0))
    assert some.null_mean.count() == 5
