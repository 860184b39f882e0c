"""``--status`` fails when results are stale, and an interrupted run leaves its folder alone."""

import json
import threading

import pytest

import mxdask as mx
from mxdask.sweeps import increments, output, summaries
from tests.support.commands import run
from tests.support.stores import files_of
from tests.support.sweeps import edges, write_plan

DEGREES = 'measure = "degrees"'


def stale(plan, *flags):
    return run("sweep", plan, "--status", *flags, status=1).stderr


@pytest.mark.parametrize("data", ["people.mx", "*.csv"])
def test_results_are_stale_once_the_data_or_the_plan_changes(tmp_path, data):
    def deliver(time):
        edges([time], seed=time).to_csv(tmp_path / f"{time}.csv", index=False)
        mx.read(tmp_path / f"{time}.csv").save(tmp_path / "people.mx", append=True)

    top = f'data = "{data}"\noutput = "out"'
    plan = write_plan(tmp_path, DEGREES, top=top)
    deliver(0)
    assert "No sweep has run" in stale(plan)
    mx.sweep(plan)
    run("sweep", plan, "--status")
    deliver(1)
    assert "the data has changed" in stale(plan)
    mx.sweep(plan)
    run("sweep", plan, "--status")
    next(tmp_path.glob("out/jobs/*.npz")).unlink()
    assert "have been lost" in stale(plan)
    assert "the plan has changed" in stale(write_plan(tmp_path, 'measure = "iinf"', top=top))


def test_results_are_stale_after_a_failure_or_a_stalled_night(tmp_path):
    mx.read(edges([0])).save(tmp_path / "people.mx")
    plan, out = write_plan(tmp_path, DEGREES), tmp_path / "out"
    mx.sweep(plan)
    run("sweep", plan, "--status", "--max-age", "26h")
    for file in (out / "summary.json", *out.glob("summaries/*")):
        old = {"started": "2020-01-01T02:00:00.000+00:00"}
        file.write_text(json.dumps(json.loads(file.read_text()) | old))
    assert "since 2020-01-01" in stale(plan, "--max-age", "26h")
    with output.claimed(out):
        summaries.SweepSummary().publish(out)
        run("sweep", plan, "--status")
        assert "Running since" in stale(plan, "--max-age", "26h")
    assert "was killed" in stale(plan)
    mx.sweep(write_plan(tmp_path, 'measure = "iinf"'))
    assert "The last run failed" in stale(plan)
    assert "such as 26h" in run("sweep", plan, "--status", "--max-age", "old", status=2).stderr


def test_a_job_that_outlasts_ctrl_c_writes_nothing(tmp_path, monkeypatch):
    mx.read(edges([0])).save(tmp_path / "people.mx")
    plan = write_plan(tmp_path, 'measure = "pagerank"\ngrid.damping = [0.3, 0.4, 0.5]')
    real, (held, released, ended) = increments.Increments._save, (threading.Event() for _ in "abc")
    calls = iter(["first", "slow", "quick"])

    def save(*arguments):
        call = next(calls)
        if call != "slow":
            return real(*arguments)
        held.set()
        released.wait(60)
        try:
            return real(*arguments)
        finally:
            ended.set()

    def interrupt(*_):
        if held.is_set():
            raise KeyboardInterrupt

    monkeypatch.setattr(increments.Increments, "_save", save)
    monkeypatch.setattr("mxdask.sweeps.running._width", lambda _: 2)
    monkeypatch.setattr("mxdask.sweeps.running.log.info", interrupt)
    with pytest.raises(KeyboardInterrupt):
        mx.sweep(plan)
    before = files_of(tmp_path / "out")
    released.set()
    assert ended.wait(60)
    assert files_of(tmp_path / "out") == before
