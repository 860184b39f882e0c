import io
from itertools import permutations

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import false_discovery_control

import mxdask as mx
from tests.reference import timing_twins as twin
from tests.support.commands import run

NODES = 14


def ties(seed, times=9, nodes=NODES):
    """Three layers of unlike density, with loops and weights. B copies some of A a step later."""
    rng = np.random.default_rng(seed)
    densities = np.array([0.25, 0.1, 0.04])[:, None, None, None]
    cube = rng.random((3, times, nodes, nodes)) < densities * rng.uniform(0.3, 1.7, nodes)
    cube[1, 1:] |= cube[0, :-1] & (rng.random(cube[0, 1:].shape) < 0.5)
    layer, time, source, target = np.nonzero(cube)
    columns = {"source": source, "target": target, "layer": np.array([*"ABC"])[layer], "time": time}
    return pd.DataFrame({**columns, "weight": rng.integers(1, 5, len(time))})


def read(table, directed=()):
    return mx.read(table, directed=list(directed) or False, nodes=range(NODES))


def assert_as_twin(table, directed, lags, weighted):
    result = mx.lead_lag(read(table, directed), lags=lags, weighted=weighted)
    cube = twin.cube_of(table, NODES, directed)
    for place, lag in enumerate(lags):
        for u, v in permutations(range(3), 2):
            arcs_per_tie = 1 if "ABC"[u] in directed else 2
            expected = twin.estimate(cube[u], cube[v], lag, weighted, arcs_per_tie)
            backward = twin.estimate(cube[u, ::-1], cube[v, ::-1], lag, weighted)
            for name, value in (expected | {"reversed_lift": backward["lift"]}).items():
                found = result[name].values[place, u, v]
                assert found == pytest.approx(value, 1e-6, 1e-9, nan_ok=True), (name, lag, u, v)
            changed = np.diff(cube[u] if weighted else cube[u] > 0, axis=0)[:-lag]
            assert result.changes[place, u, v] == np.count_nonzero(changed) // arcs_per_tie
    return result


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("directed", ["", "ABC", "B"])
def test_it_equals_the_twin(directed, weighted):
    result = assert_as_twin(ties(len(directed)), directed, [1, 3], weighted)
    tested = result.p_value.notnull().values
    assert tested.sum() >= 6
    corrected = false_discovery_control(result.p_value.values[tested])
    np.testing.assert_allclose(result.q_value.values[tested], corrected)
    is_clear = (result.q_value <= 0.05) & (result.effect_low > result.floor)
    assert (result.significant == is_clear).all()


@pytest.mark.parametrize("times", [3, 4])
def test_the_shortest_series_equal_the_twin(times):
    assert_as_twin(ties(times, times), "A", [1], weighted=False)


def test_a_long_series_with_a_long_lag_and_empty_snapshots_equals_the_twin():
    table = ties(5, times=90, nodes=6)
    table = table[~table.time.isin([40, 41]) & ((table.layer != "A") | (table.time != 7))]
    net = mx.read(table, period=1, nodes=range(NODES))
    cube = twin.cube_of(table, NODES, "")
    for lag in (1, 21, 70):
        found = mx.lead_lag(net, lags=lag).lift_error.values[0, 0, 1]
        assert found == pytest.approx(twin.estimate(cube[0], cube[1], lag, False)["lift_error"])


@pytest.mark.parametrize("weighted", [False, True])
def test_chunks_change_nothing(request, weighted):
    expected = mx.lead_lag(read(ties(0), "B"), lags=[1, 2], weighted=weighted)
    request.getfixturevalue("tiny_chunks")
    found = mx.lead_lag(read(ties(0), "B"), lags=[1, 2], weighted=weighted)
    xr.testing.assert_allclose(found, expected, rtol=1e-8)


def test_tiles_change_nothing():
    net = mx.generate(nodes=400, edges=200_000, snapshots=5, couplings=[(0, 1)], directed=True)
    with dask.config.set({"mxdask.least-task-edges": 10**6}):
        many_tiles = mx.lead_lag(net)
    with dask.config.set({"mxdask.task-edges": 30_000}):
        xr.testing.assert_allclose(mx.lead_lag(net), many_tiles, rtol=1e-8)


def test_a_cluster_gives_the_same(request):
    expected = mx.lead_lag(read(ties(1)))
    request.getfixturevalue("client")
    with dask.config.set({"mxdask.task-edges": 400, "mxdask.block-edges": 200}):
        xr.testing.assert_allclose(mx.lead_lag(read(ties(1))), expected, rtol=1e-8)


def test_an_append_with_new_nodes_gives_the_same(tmp_path):
    table = ties(2)
    first = (table.time < 5) & (table.source > 3) & (table.target > 3)
    mx.read(table[first], directed=["A"]).save(tmp_path / "ties.mx")
    mx.read(table[~first], directed=["A"]).save(tmp_path / "ties.mx", append=True)
    found = mx.lead_lag(mx.read(tmp_path / "ties.mx"), weighted=True)
    xr.testing.assert_allclose(found, mx.lead_lag(read(table, "A"), weighted=True), rtol=1e-8)


def test_partial_periods_are_left_out():
    table = ties(3)
    days = np.random.default_rng(0).integers(0, 7, len(table))
    days = np.where(table.time == 0, 6, np.where(table.time == 8, 0, days))
    dated = table.assign(
        time=pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * table.time + days, "D")
    )
    found = mx.lead_lag(mx.read(dated, period="week"))
    assert found.snapshots == 7
    xr.testing.assert_allclose(found, mx.lead_lag(read(table[table.time.between(1, 7)])))


def test_a_delay_is_found_at_its_lag_and_in_its_direction():
    net = mx.generate(layers=3, snapshots=12, couplings=[(2, 0, 0.3, 3)])
    result = mx.lead_lag(net, lags=[3, 1, 2])
    assert result.lag.values.tolist() == [1, 2, 3]
    assert np.argwhere(result.significant.values).tolist() == [[2, 2, 0]]
    pair = result.sel(lag=3, source_layer=2, target_layer=0)
    assert pair.leads
    assert 0 < pair.effect_low < pair.effect < pair.effect_high


def test_layers_that_never_change_or_meet_give_no_value():
    rows = [(a, a + 1, "still", time) for a in range(9) for time in range(5)]
    rows += [(20, 21 + time, "apart", time) for time in range(5)]
    result = mx.lead_lag(mx.read(pd.DataFrame(rows, columns=["source", "target", "layer", "time"])))
    assert result.effect.isnull().all()
    assert result.q_value.isnull().all()
    assert not result.significant.any()
    assert result.changes.sel(source_layer=["apart", "still"]).values[0, :, 0].tolist() == [6, 0]


def test_the_scale_of_small_weights_does_not_matter():
    table = ties(4)
    small, smaller = (read(table.assign(weight=table.weight * scale)) for scale in (1e-7, 1e-10))
    found = [mx.lead_lag(net, weighted=True).p_value for net in (small, smaller)]
    assert found[0].count() >= 4
    xr.testing.assert_allclose(*found, rtol=1e-4)


def test_refusals():
    net = read(ties(0))
    for lags in ([], [0], [1.5], "one"):
        with pytest.raises(mx.OptionError, match="lags must"):
            mx.lead_lag(net, lags=lags)
    with pytest.raises(mx.InputError, match=r"needs 10 whole snapshots.* has 9.*lower the lags"):
        mx.lead_lag(net, lags=[1, 8])
    with pytest.raises(mx.InputError, match="a time column"):
        mx.lead_lag(net.aggregate("time"))
    with pytest.raises(mx.InputError, match="steps differ in length"):
        mx.lead_lag(mx.read(ties(0), period=1).sel(time=[0, 1, 2, 5]))
    with pytest.raises(mx.LimitError, match="Select or group some layers"):
        mx.lead_lag(mx.generate(nodes=50, layers=5000, snapshots=3))


def test_it_is_a_command_and_can_be_swept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    read(ties(0)).save("ties.mx")
    expected = mx.lead_lag(read(ties(0)), lags=[1, 2])
    printed = run("measure", "lead_lag", "ties.mx", "--lags", "1", "--lags", "2").stdout
    np.testing.assert_allclose(pd.read_csv(io.StringIO(printed)).lift, expected.lift.values.ravel())
    entry = {"measure": "lead_lag", "lags": [1, 2], "grid": {"weighted": [False, True]}}
    assert mx.sweep({"data": "ties.mx", "output": "out", "run": [entry]}).computed == 2
    swept = mx.open_results("out")["lead_lag"].sel(weighted=False)
    np.testing.assert_allclose(swept.lift, expected.lift)
    np.testing.assert_array_equal(swept.leads, expected.leads)
