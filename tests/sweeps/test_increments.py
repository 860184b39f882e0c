"""Sweeping again: only what changed is computed, and nothing stale is served."""

import functools
import json
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from benchmarks import steady
from mxdask.measures.centrality import chains
from mxdask.measures.information import contingency
from mxdask.measures.registry import MEASURES
from mxdask.network.operator import cache
from mxdask.sweeps import output, running
from tests.support.sweeps import assert_as_called, assert_grid_as_called, edges, write_plan

INFLUENCE = 'measure = "iinf"\ngrid.lag = [1, 2]'


@pytest.fixture
def store(tmp_path):
    return tmp_path / "people.mx"


@pytest.fixture
def counted(monkeypatch):
    """The edges that reach the counting kernel."""
    sizes, kernel = [], contingency.count_states

    def counting(views, *rest):
        sizes.append(views.sizes.sum())
        return kernel(views, *rest)

    monkeypatch.setattr(contingency, "count_states", counting)
    return sizes


@pytest.fixture
def solved(monkeypatch):
    """The layers whose PageRank is solved."""
    calls, fill = [], chains._fill

    def counting(ranks, *rest):
        calls.extend(ranks.iterations.flat)
        fill(ranks, *rest)

    monkeypatch.setattr(chains, "_fill", counting)
    return calls


def test_one_snapshot_after_a_hundred_costs_under_a_tenth(tmp_path, store, counted):
    mx.read(edges(range(100), nodes=range(10, 40))).save(store)
    plan = write_plan(tmp_path, INFLUENCE, 'measure = "mutual_information"')
    assert mx.sweep(plan).steps_counted == 99 + 98 + 100
    first, old = sum(counted), mx.open_results(tmp_path / "out")["iinf"].compute()

    counted.clear()
    assert (mx.sweep(plan).reused, counted) == (3, [])

    mx.read(edges([100], nodes=range(50), seed=1)).save(store, append=True)
    assert mx.sweep(plan).steps_counted == 3
    assert 0 < sum(counted) < first / 10
    results, net = mx.open_results(tmp_path / "out"), mx.read(store)
    assert_grid_as_called(results["iinf"], net, "iinf", {"lag": [1, 2]})
    assert_as_called(results["mutual_information"], mx.mutual_information(net))
    # The new nodes changed N, and so the values of old snapshots.
    early = {"lag": 1, "time": 5, "source_layer": "talk", "target_layer": "work"}
    assert results["iinf"].iinf.sel(early).compute() != old.iinf.sel(early)
    assert len(list((tmp_path / "out" / "jobs").iterdir())) == 3


CHANGES = {
    "a new snapshot": edges([4], seed=1),
    "an earlier snapshot": edges([-1], seed=1),
    "late rows": edges([1], seed=1, rows=9),
    "new nodes": edges([4], nodes=range(-5, 35), seed=1),
    "a new layer": edges([4], seed=1).replace("work", "gift"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_after_an_append_results_are_as_called(tmp_path, store, change):
    mx.read(edges(range(4)), directed=["trust"]).save(store)
    options = {"layer_similarity": {"permutations": 10}, "random_walk": {"seeds": [1, 2]}}
    names = [name for name in MEASURES if MEASURES[name].keeps and name != "feature_relevance"]
    runs = [{"measure": name, **options.get(name, {})} for name in names]
    given = {"history": 2, "condition_on": ["talk"], "null": "degree", "permutations": 9}
    runs.append({"name": "tested", "measure": "iinf", **given})
    runs.append({"name": "active", "measure": "iinf", "universe": "active"})
    runs.append({"name": "pooled", "measure": "iinf", "pooled": True})
    plan = {"data": str(store), "output": tmp_path / "out", "run": runs}
    mx.sweep(plan)
    mx.read(CHANGES[change], directed=["trust"]).save(store, append=True)
    assert mx.sweep(plan).computed == len(runs)
    results, net = mx.open_results(tmp_path / "out"), mx.read(store)
    for name in names:
        assert_as_called(results[name], getattr(mx, name)(net, **options.get(name, {})))
    assert_as_called(results["tested"], mx.iinf(net, **given))
    assert_as_called(results["active"], mx.iinf(net, universe="active"))
    assert_as_called(results["pooled"], mx.iinf(net, pooled=True))


def test_the_shift_null_after_an_append_is_as_called(tmp_path, store):
    options = {"null": "shift", "pooled": True}
    plan = {"data": str(store), "output": tmp_path / "out", "run": [{"measure": "iinf", **options}]}
    mx.read(edges(range(22))).save(store)
    mx.sweep(plan)
    mx.read(edges([22], nodes=range(-5, 35), seed=1)).save(store, append=True)
    mx.sweep(plan)
    assert_as_called(mx.open_results(tmp_path / "out")["iinf"], mx.iinf(mx.read(store), **options))


def test_old_steps_are_not_drawn_again(tmp_path, store, monkeypatch):
    mx.read(edges(range(12)), period=1).save(store)
    options = {"null": "relabel", "permutations": 9, "lag": 2}
    plan = {"data": str(store), "output": tmp_path / "out", "run": [{"measure": "iinf", **options}]}
    mx.sweep(plan)
    mx.read(edges([0, 12], seed=1, rows=40), period=1).save(store, append=True)
    seen = []

    @functools.wraps(mx.iinf)
    def noting(net, **options):
        seen.append(net.times.tolist())
        return mx.iinf(net, **options)

    monkeypatch.setitem(MEASURES, "iinf", MEASURES["iinf"]._replace(function=noting))
    mx.sweep(plan)
    assert seen == [[0, 1, 2], [10, 11, 12]]
    assert_as_called(mx.open_results(tmp_path / "out")["iinf"], mx.iinf(mx.read(store), **options))


def test_ranks_of_old_snapshots_hold_until_the_nodes_change(tmp_path, store, solved):
    mx.read(edges(range(10))).save(store)
    plan = write_plan(
        tmp_path, 'measure = "pagerank"', 'name = "early"\nmeasure = "pagerank"\nto = 1'
    )
    for appended, expected in [
        (None, 30 + 6),
        (edges([10], seed=1), 3),
        (edges([11], nodes=range(40), seed=2), 36 + 6),
    ]:
        if appended is not None:
            mx.read(appended).save(store, append=True)
        solved.clear()
        mx.sweep(plan)
        assert len(solved) == expected


def test_a_period_stops_being_partial(tmp_path, store):
    mx.read(edges(pd.date_range("2020-01-01", "2020-02-10"), rows=9), period="month").save(store)
    plan = write_plan(tmp_path, 'measure = "pagerank"')
    mx.sweep(plan)
    assert mx.open_results(tmp_path / "out")["pagerank"].partial.values.tolist() == [False, True]
    march = edges(pd.date_range("2020-03-01", "2020-03-31"), rows=9, seed=1)
    mx.read(march, period="month").save(store, append=True)
    mx.sweep(plan)
    assert_as_called(mx.open_results(tmp_path / "out")["pagerank"], mx.pagerank(mx.read(store)))


def test_results_follow_content_and_not_names(tmp_path):
    table, top = edges(range(3)), 'data = "{}"\noutput = "out"'
    table.to_csv(tmp_path / "a.csv", index=False)
    plan = write_plan(tmp_path, 'measure = "pagerank"', top=top.format("a.csv"))
    mx.sweep(plan)
    table[::-1].to_csv(tmp_path / "b.csv", index=False)
    write_plan(tmp_path, 'measure = "pagerank"\ndamping = 0.85', top=top.format("b.csv"))
    assert mx.sweep(plan).reused == 1
    table.loc[7, "weight"] += 1
    table.to_csv(tmp_path / "b.csv", index=False)
    assert mx.sweep(plan).computed == 1
    assert_as_called(mx.open_results(tmp_path / "out")["pagerank"], mx.pagerank(mx.read(table)))


def test_a_new_version_of_a_measure_redoes_everything(tmp_path, store, monkeypatch, solved):
    mx.read(edges(range(3))).save(store)
    plan = write_plan(tmp_path, 'measure = "pagerank"', 'measure = "iinf"')
    mx.sweep(plan)
    for name in ("pagerank", "iinf"):
        monkeypatch.setitem(MEASURES, name, MEASURES[name]._replace(version=99))
    assert mx.sweep(plan).steps_counted == 2
    assert len(solved) == 2 * 9


def test_a_failed_job_is_retried_and_its_old_result_is_not_served(tmp_path, store, monkeypatch):
    mx.read(edges(range(3))).save(store)
    plan = write_plan(tmp_path, 'measure = "pagerank"\ngrid.damping = [0.5, 0.6, 0.7]')
    mx.sweep(plan)
    mx.read(edges([3], seed=1)).save(store, append=True)
    solve = chains._fill

    def failing(ranks, attempt, nodes, batch):
        if batch.steps[0, 0, 0] == 0.6:  # The damping.
            raise MemoryError
        solve(ranks, attempt, nodes, batch)

    with monkeypatch.context() as patch:
        patch.setattr(chains, "_fill", failing)
        summary = mx.sweep(plan)
    assert (summary.state, summary.computed) == ("failed", 2)
    failure = {"run": "pagerank", "setting": {"damping": 0.6}, "error": "MemoryError()"}
    assert summary.failed == [failure]
    with pytest.warns(UserWarning, match="1 of the 3 jobs"):
        ranks = mx.open_results(tmp_path / "out")["pagerank"]
    assert ranks.finished.values.tolist() == [True, False, True]
    assert ranks.score.sel(damping=0.6).isnull().all()
    assert mx.sweep(plan).computed == 1
    ranks = mx.open_results(tmp_path / "out")["pagerank"]
    assert_grid_as_called(ranks, mx.read(store), "pagerank", {"damping": [0.5, 0.6, 0.7]})


def test_settings_that_leave_the_plan_keep_their_results(tmp_path, store):
    mx.read(edges(range(4))).save(store)
    mx.sweep(write_plan(tmp_path, INFLUENCE))
    mx.sweep(write_plan(tmp_path, 'measure = "pagerank"'))
    assert list(mx.open_results(tmp_path / "out")) == ["pagerank"]
    assert mx.sweep(write_plan(tmp_path, INFLUENCE)).reused == 2


def test_damage_is_noticed(tmp_path, store):
    mx.read(edges(range(4))).save(store)
    plan, out = write_plan(tmp_path, 'measure = "iinf"'), tmp_path / "out"
    mx.sweep(plan)
    (job,), (counts,) = (out / "jobs").iterdir(), (out / "counts").iterdir()
    values = mx.open_results(out)["iinf"].iinf.values
    whole = job.read_bytes()
    job.write_bytes(whole.replace(values.tobytes(), (values + 1).tobytes()))
    with pytest.raises(mx.StoreError, match="damaged"):
        mx.open_results(out)["iinf"].compute()

    job.write_bytes(whole[: len(whole) // 2])
    counts.write_bytes(counts.read_bytes()[:-50])
    assert mx.sweep(plan).steps_counted == 3
    np.testing.assert_array_equal(mx.open_results(out)["iinf"].iinf, values)

    moved = shutil.move(out, tmp_path / "moved")
    np.testing.assert_array_equal(mx.open_results(moved)["iinf"].iinf, values)
    index = moved / "sweep.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"format_version": 2}))
    with pytest.raises(mx.StoreError, match="Upgrade"):
        mx.open_results(moved)


def test_a_shock_is_new_once(tmp_path, store):
    def year(number):
        return {
            (number, name): nx.gnm_random_graph(60, 150, seed=2 * number + (name == "b"))
            for name in "ab"
        }

    plan = write_plan(tmp_path, 'measure = "iinf"\ngrid.lag = [1, 2]')
    mx.read({key: graph for n in range(2000, 2012) for key, graph in year(n).items()}).save(store)
    assert mx.sweep(plan).new_shocks == []
    mx.read(year(2012) | {(2012, "b"): year(2011)[2011, "a"]}).save(store, append=True)
    mx.sweep(plan)
    (shock,) = json.loads((tmp_path / "out" / "summary.json").read_text())["new_shocks"]
    assert (shock["setting"], shock["time"], shock["kind"]) == ({"lag": 1}, 2012, "spike")
    assert (shock["source_layer"], shock["target_layer"]) == ("a", "b")
    assert mx.sweep(plan).new_shocks == []
    swept = mx.open_results(tmp_path / "out")["iinf"]
    assert [len(mx.shocks(swept.sel(lag=lag))) for lag in (1, 2)] == [1, 0]
    mx.read(year(2013)).save(store, append=True)
    assert mx.sweep(plan).new_shocks == []


@pytest.mark.parametrize("options", [{}, {"universe": "active"}], ids=["counts", "snapshots"])
def test_a_shock_in_an_open_month_is_new_once_the_month_closes(tmp_path, store, options):
    days = pd.date_range("2022-01-01", "2023-01-02")
    table = steady.events(np.random.default_rng(0), "uniform", 200, days, daily=30, layers=2)
    copies = table.query("layer == 0 and time.dt.month == 11").assign(layer=1, time=days[334])
    plan = {"data": str(store), "output": tmp_path / "out", "run": [{"measure": "iinf", **options}]}
    mx.read(pd.concat([table[table.time <= "2022-12-29"], copies]), period="month").save(store)
    assert mx.sweep(plan).new_shocks == []
    for day, times in ((days[-2], [days[334]]), (days[-1], [])):  # December gains no edge.
        mx.read(table[table.time == day], period="month").save(store, append=True)
        assert [shock["time"] for shock in mx.sweep(plan).new_shocks] == times


def test_a_grid_shares_sorted_rows_and_first_ranks(
    tmp_path, store, tiny_chunks, solved, monkeypatch
):
    mx.read(edges([0], rows=400).drop(columns="time")).save(store)
    built, build = [], cache.spread_operator
    monkeypatch.setattr(cache, "spread_operator", lambda *a: built.append(build(*a)) or built[-1])
    monkeypatch.setattr("mxdask.sweeps.running._MOST_AT_ONCE", 1)
    run = 'measure = "multiplex_pagerank"\norder = ["trust", "talk"]\n'
    run += 'grid = { kind = ["additive", "multiplicative", "combined"], damping = [0.5, 0.85] }'
    mx.sweep(write_plan(tmp_path, run))
    assert (len(built), len(solved)) == (2, 2 + 6)


def test_a_file_that_changes_during_a_run_is_not_filed_under_its_old_key(
    tmp_path, tiny_chunks, monkeypatch
):
    for seed, name in enumerate("ab"):
        edges([0], seed=seed).to_csv(tmp_path / f"{name}.csv", index=False)
    run, publish = 'measure = "pagerank"\ngrid.data = ["a.csv", "b.csv"]', output.publish_index

    def then_change(*given):
        publish(*given)
        edges([0], seed=9).to_csv(tmp_path / "a.csv", index=False)

    monkeypatch.setattr(output, "publish_index", then_change)
    summary = mx.sweep(write_plan(tmp_path, run, top='output = "out"'))
    assert summary.computed == 1
    assert "changed during the sweep" in summary.failed[0]["error"]


def test_communities_coupled_over_time_are_found_afresh_after_an_append(tmp_path, store):
    mx.read(edges(range(3))).save(store)
    options = {"apart": [], "layers": "layer", "years": "time", "both": ["time", "layer"]}
    runs = [{"measure": "communities", "name": name, "across": a} for name, a in options.items()]
    plan = {"data": str(store), "output": str(tmp_path / "out"), "run": runs}
    mx.sweep(plan)
    mx.read(edges([3], seed=1)).save(store, append=True)
    mx.sweep(plan)
    for name, across in options.items():
        direct = mx.communities(mx.read(store), across=across)
        assert_as_called(mx.open_results(tmp_path / "out")[name], direct)


def test_the_last_periods_follow_the_store(tmp_path, store):
    mx.read(edges(range(5))).save(store)
    plan = write_plan(tmp_path, 'measure = "iinf"\nlast = 3')
    for times in ([3, 4], [4, 5]):
        mx.sweep(plan)
        found = mx.open_results(tmp_path / "out")["iinf"].iinf
        expected = mx.iinf(mx.read(store).sel(time=slice(times[0] - 1, None))).iinf
        np.testing.assert_allclose(found, expected)
        assert found.time.size == 2
        mx.read(edges([times[1] + 1])).save(store, append=True)


@pytest.mark.parametrize("rewrite", [False, True])
def test_a_sweep_finishes_while_its_store_changes(tmp_path, store, monkeypatch, rewrite):
    for time in range(4):
        mx.read(edges([time])).save(store, append=True)
    expected, real = mx.iinf(mx.read(store)).iinf, running.survey

    def survey(plan):
        found = real(plan)
        mx.read(store).save(store, overwrite=True) if rewrite else mx.Store(store).compact()
        mx.Store(store).drop(before=1)
        return found

    monkeypatch.setattr(running, "survey", survey)
    mx.sweep(write_plan(tmp_path, 'measure = "iinf"'))
    np.testing.assert_allclose(mx.open_results(tmp_path / "out")["iinf"].iinf, expected)
