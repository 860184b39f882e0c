"""Plans: their grids, their results, and their mistakes."""

import asyncio
import json
from contextlib import ExitStack

import dask
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import mxdask as mx
from mxdask.cli import main
from mxdask.measures.registry import MEASURES
from mxdask.sweeps import output, status, summaries
from mxdask.sweeps.plan import read_plan
from tests.support.sweeps import assert_as_called, assert_grid_as_called, edges, write_plan

RANKS = """name = "ranks"
measure = "multiplex_pagerank"
order = ["trust", "talk"]
grid = { damping = [0.5, 0.85], kind = ["additive", "combined"] }"""
GRID = {"damping": [0.5, 0.85], "kind": ["additive", "combined"]}


@pytest.fixture
def people(tmp_path):
    mx.read(edges([0]).drop(columns="time"), directed=["trust"]).save(tmp_path / "people.mx")
    return mx.read(tmp_path / "people.mx")


def test_the_grid_becomes_lazy_dimensions(tmp_path, people, chunking):
    summary = mx.sweep(write_plan(tmp_path, RANKS))
    assert (summary.state, summary.jobs, summary.computed) == ("finished", 4, 4)
    ranks = mx.open_results(tmp_path / "out")["ranks"]
    assert ranks.score.dims == ("damping", "kind", "layer", "node")
    assert ranks.score.chunks is not None
    assert ranks.layer.values.tolist() == ["trust", "talk"]
    assert ranks.beta.sel(damping=0.5).values.tolist() == [0, 1]
    assert ranks.attrs["format_version"] == 1
    assert json.loads(ranks.attrs["provenance"])["sources"][0]["data"] == "people.mx"
    assert_grid_as_called(ranks, people, "multiplex_pagerank", GRID, order=["trust", "talk"])


def test_on_a_cluster(tmp_path, people, client):
    mx.read(edges(range(5))).save(tmp_path / "years.mx")
    influence = 'measure = "iinf"\ndata = "years.mx"\ngrid.lag = [1, 2]'
    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    assert mx.sweep(write_plan(tmp_path, RANKS, influence)).computed == 6
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before + 6
    results = mx.open_results(tmp_path / "out")
    order = ["trust", "talk"]
    assert_grid_as_called(results["ranks"], people, "multiplex_pagerank", GRID, order=order)
    assert_grid_as_called(results["iinf"], mx.read(tmp_path / "years.mx"), "iinf", {"lag": [1, 2]})


@pytest.mark.parametrize("measure", sorted(MEASURES.keys() - {"feature_relevance"}))
def test_every_measure_can_be_swept_and_saved(tmp_path, measure):
    mx.read(edges(range(8 if measure in ("change_points", "backtest") else 3))).save(
        tmp_path / "people.mx"
    )
    net = mx.read(tmp_path / "people.mx")
    options = {"seeds": net.nodes[:2].tolist()} if measure == "random_walk" else {}
    run = {"measure": measure, **options}
    summary = mx.sweep({"data": f"{tmp_path}/people.mx", "output": tmp_path / "out", "run": [run]})
    assert summary.failed == []
    results = mx.open_results(tmp_path / "out")
    assert_as_called(results[measure], MEASURES[measure].function(net, **options))
    mx.save_results(results, tmp_path / "copy.zarr")


def test_a_node_attribute_is_part_of_the_data(tmp_path):
    plan = write_plan(
        tmp_path,
        'measure = "feature_relevance"\nfeature = "team"\npermutations = 20',
        top='data = "people.mpx"\noutput = "out"',
    )
    for teams in ("xxxyyy", "xyxyxy"):
        actors = "\n".join(f"{name},{team}" for name, team in zip("abcdef", teams, strict=True))
        ties = "\n".join(f"{a},{b},work" for a, b in ["ab", "bc", "ac", "de", "ef", "cd"])
        text = f"#ACTOR ATTRIBUTES\nteam,STRING\n#ACTORS\n{actors}\n#EDGES\n{ties}\n"
        (tmp_path / "people.mpx").write_text(text)
        assert mx.sweep(plan).computed == 1
        direct = mx.feature_relevance(mx.read(tmp_path / "people.mpx"), "team", permutations=20)
        assert_as_called(mx.open_results(tmp_path / "out")["feature_relevance"], direct)


def test_layer_orders_as_an_axis(tmp_path, people):
    orders = [["trust", "talk"], ["work", "trust"], ["talk", "work", "talk"]]
    mx.sweep(write_plan(tmp_path, f'measure = "multiplex_pagerank"\ngrid.order = {orders}'))
    scores = mx.open_results(tmp_path / "out")["multiplex_pagerank"].score
    assert scores.layer.values.tolist() == ["trust", "talk", "work", "talk"]
    for order, places in zip(orders, [[0, 1], [2, 0], [1, 2, 3]], strict=True):
        own = scores.sel(order=",".join(order)).values
        np.testing.assert_allclose(own[places], mx.multiplex_pagerank(people, order).score)
        assert np.isnan(np.delete(own, places, axis=0)).all()


@pytest.mark.parametrize("data", ["days.csv", "days.mx"])
def test_periods_as_an_axis(tmp_path, data):
    table = edges(pd.date_range("2020-02-10", "2021-05-20", freq="9D"), rows=15)
    table.to_csv(tmp_path / "days.csv", index=False)
    mx.read(table, period="day").save(tmp_path / "days.mx")
    run = f'measure = "iinf"\ndata = "{data}"\ngrid.period = ["month", "quarter"]'
    mx.sweep(write_plan(tmp_path, run))
    swept = mx.open_results(tmp_path / "out")["iinf"]
    assert swept.indexes["time"].is_monotonic_increasing
    for period in ("month", "quarter"):
        assert_as_called(swept.sel(period=period), mx.iinf(mx.read(table, period=period)))
    assert swept.iinf.sel(period="quarter", time="2020-05-01").isnull().all()


def test_data_sets_with_other_nodes_and_dimensions(tmp_path, people):
    run = 'measure = "pagerank"\ngrid.data = { big = "people.mx", tiny = "tiny.csv" }'
    (tmp_path / "tiny.csv").write_text("source,target,layer,time\nx,007,talk,1\n007,é,gift,2\n")
    mx.sweep(write_plan(tmp_path, run, top='output = "out"'))
    swept = mx.open_results(tmp_path / "out")["pagerank"]
    assert swept.nodes.values.tolist() == [30, 3]
    tiny = mx.pagerank(mx.read(tmp_path / "tiny.csv")).score
    own = swept.score.sel(data="tiny").dropna("node", how="all").dropna("layer", how="all")
    assert own.node.values.tolist() == ["007", "x", "é"]
    np.testing.assert_allclose(own.sel(layer=tiny.layer), tiny)
    big = swept.score.sel(data="big", time=2, layer=people.layers).dropna("node")
    np.testing.assert_allclose(big, mx.pagerank(people).score)


def test_selections_and_false_for_none(tmp_path):
    net = mx.read(edges(range(6)))
    net.save(tmp_path / "people.mx")
    run = 'measure = "mutual_information"\nfrom = 1\nto = 4\nonly = ["work", "talk"]\n'
    run += 'aggregate = "time"\ngrid.within = [false, "talk"]'
    mx.sweep(write_plan(tmp_path, run))
    swept = mx.open_results(tmp_path / "out")["mutual_information"]
    part = net.sel(time=slice(1, 4), layer=["work", "talk"]).aggregate("time")
    assert_as_called(swept.sel(within="none"), mx.mutual_information(part))
    assert_as_called(swept.sel(within="talk"), mx.mutual_information(part, within="talk"))


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ('measure = "pagernk"', r"run\[2\].measure: .*Did you mean 'pagerank'"),
        ('name = "x"', r"run\[2\].measure is missing"),
        ('name = "ranks"\nmeasure = "pagerank"', r"run\[2\].name: two runs"),
        ('name = "../x"\nmeasure = "pagerank"', r"run\[2\].name must be"),
        ('measure = "pagerank"\ndampng = 0.5', "run.pagerank: .*'dampng'.*Did you mean 'damping'"),
        ('measure = "pagerank"\ngrid.lag = [1]', "run.pagerank.grid: .*'lag'"),
        ('measure = "pagerank"\ngrid = [1]', "run.pagerank.grid must be a table"),
        ('measure = "pagerank"\ngrid.damping = 0.5', "grid.damping must be a list"),
        ('measure = "pagerank"\ngrid.damping = []', "grid.damping must be a list"),
        ('measure = "pagerank"\ngrid.damping = [0.5, 0.5]', "grid.damping has two values"),
        ('measure = "pagerank"\ngrid.damping = [0.5, "0.6"]', "grid.damping must be a number"),
        ('measure = "pagerank"\ngrid.damping = [0.5, 1.5]', "grid.damping: .*below 1"),
        ('measure = "pagerank"\ntol = 1e-6\ngrid.tol = [1e-3]', "run.pagerank.tol is also"),
        ('measure = "pagerank"\nweighted = "no"', "weighted must be true or false"),
        ('measure = "multiplex_pagerank"\norder = ["talk", "tust"]', r"order: .*'tust'"),
        ('measure = "multiplex_pagerank"\ngrid.kind = ["additive", "x"]', "grid.kind"),
        ('measure = "feature_relevance"', "feature_relevance.feature is missing"),
        ('measure = "iinf"\ncompute = false', "'compute'"),
        ('measure = "pagerank"\nonly = ["tust"]', r"pagerank.only: .*'tust'"),
        ('measure = "pagerank"\naggregate = "node"', "aggregate must be one of"),
        ('measure = "pagerank"\ndata = "nowhere.csv"', r"pagerank.data: .*nowhere"),
        ('measure = "pagerank"\ngrid.period = ["fortnight"]', "grid.period"),
        ('measure = "pagerank"\nfrom = 1\nto = 2', "^run.pagerank.from, run.pagerank.to: "),
        (
            'measure = "pair_states"\nlayers = ["talk", "talk"]\nsteps = 1',
            "^run.pair_states.layers: ",
        ),
        ('measure = "mutual_information"\nwithin = "tust"', "^run.mutual_information.within: "),
        (
            'measure = "mutual_information"\nnull = "degree"\npairs = [["talk", "talk"]]',
            r"^\S+.pairs: ",
        ),
        ('measure = "decompose_influence"\nlag = 0', "^run.decompose_influence.lag: "),
        ('measure = "iinf"\nlag = 1\nhistory = 0', "^run.iinf.history: "),
        ('measure = "communities"\nseed = -1', "^run.communities.seed: "),
        ('measure = "layer_similarity"\npermutations = 1', "^run.layer_similarity.permutations: "),
        ('measure = "feature_relevance"\nfeature = "team"', "^run.feature_relevance.feature: "),
        ("measure = pagerank", "not valid TOML.*line"),
    ],
)
def test_a_mistake_names_its_key_before_any_work(tmp_path, people, run, message):
    with pytest.raises(mx.MxdaskError, match=message):
        mx.sweep(write_plan(tmp_path, RANKS, run))
    assert not list(tmp_path.glob("out/jobs/*"))


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ('data = "people.mx"', "output must name a folder"),
        ('data = "people.mx"\noutput = "s3://bucket/out"', "output must name a folder"),
        ('data = "people.mx"\noutput = "plan.toml"', "output: cannot write"),
        ('data = "people.mx"\noutput = "plan.toml::out"', "reads as a URL"),
        ('output = "out"', "run.ranks.data is missing"),
        ('data = "people.mx"\noutput = "out"\nperoid = "day"', "Did you mean 'period'"),
    ],
)
def test_mistakes_at_the_top(tmp_path, people, top, message):
    with pytest.raises(mx.MxdaskError, match=message):
        mx.sweep(write_plan(tmp_path, RANKS, top=top))


def test_a_column_s_bad_value_is_blamed_on_its_key(tmp_path, client):
    (tmp_path / "ties.csv").write_text("source,target,note\na,b,1\nb,c,x\n")
    top = 'data = "ties.csv"\noutput = "out"\nsource = "source"\nweight = "note"'
    on_workers = dask.config.set({"mxdask.partition-rows": 1})
    with on_workers, pytest.raises(mx.InputError, match=r"^weight: "):
        mx.sweep(write_plan(tmp_path, 'measure = "degrees"', top=top))


def test_a_huge_grid_is_refused(tmp_path):
    values = list(range(1, 1001))
    run = f'measure = "iinf"\ngrid = {{ lag = {values}, history = {values}, seed = {values} }}'
    with pytest.raises(mx.LimitError, match="100,000 jobs"):
        mx.sweep(write_plan(tmp_path, run))


def test_other_files_in_the_output_are_safe(tmp_path, people):
    (tmp_path / "summary.json").write_text("mine")
    with pytest.raises(mx.OutputError, match=r"already holds summary\.json"):
        mx.sweep(write_plan(tmp_path, RANKS, top='data = "people.mx"\noutput = "."'))
    assert (tmp_path / "summary.json").read_text() == "mine"


def test_only_the_sweep_s_own_drafts_are_cleared(tmp_path, people):
    plan = write_plan(tmp_path, RANKS)
    mx.sweep(plan)
    prefixes = ".partial-report.html-", ".partial-summary.json-", "jobs/.partial-"
    drafts = [tmp_path / "out" / f"{prefix}a" for prefix in prefixes]
    for draft in drafts:
        draft.mkdir()  # Empty, as when a kill comes before the file is opened.
    mx.sweep(plan)
    assert [draft.exists() for draft in drafts] == [True, False, False]


def test_a_cancelled_job_fails_and_the_sweep_ends(tmp_path, people, monkeypatch):
    def cancelled(*_):
        raise asyncio.CancelledError  # It is no Exception.

    monkeypatch.setattr("mxdask.sweeps.increments.write_job", cancelled)
    summary = mx.sweep(write_plan(tmp_path, RANKS))
    assert [failure["error"] for failure in summary.failed] == ["CancelledError()"] * 4


def test_a_run_that_begins_during_a_status_is_not_called_killed(tmp_path, monkeypatch):
    read, plan = status.read_record, read_plan(write_plan(tmp_path, RANKS))
    with ExitStack() as run:

        def begin_then_read(path):
            if path.name == output.SUMMARY:
                run.enter_context(output.claimed(plan.output))
                summaries.SweepSummary().publish(plan.output)
            return read(path)

        monkeypatch.setattr(status, "read_record", begin_then_read)
        assert status.status(plan).sentence.startswith("Running since")


def test_the_command(tmp_path, people):
    def command(*flags):
        return CliRunner().invoke(main, ["sweep", str(tmp_path / "plan.toml"), *flags])

    write_plan(tmp_path, RANKS)
    assert command("--dry-run").stdout.count("to do") == 4
    assert "No sweep has run" in command("--status").stderr
    assert not (tmp_path / "out").exists()
    ran = command()
    assert ran.exit_code == 0
    assert "done ranks damping=0.5 kind=additive" in ran.stderr
    assert "\x1b" not in ran.output

    write_plan(tmp_path, RANKS.replace("0.85", "0.85, 0.9"), 'measure = "iinf"')
    assert "7 jobs: 4 done, 3 to do" in command("--dry-run").stderr
    ran = command()
    assert ran.exit_code == 1
    assert "FAILED iinf: IINF needs at least 2 snapshots" in ran.stderr
    assert ran.stderr.endswith("7 jobs: 2 computed, 4 already done, 1 failed\n")
    assert "The last run failed" in command("--status").stderr

    write_plan(tmp_path, RANKS.replace("0.85", "85"))
    assert command().exit_code == 2
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["state"] == "stopped"
    assert "run.ranks.grid.damping" in summary["error"]
    assert len(list((tmp_path / "out" / "summaries").iterdir())) == 3
