"""Real processes, killed at chosen points."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

import mxdask as mx
from mxdask.cli import main
from tests.support.sweeps import assert_grid_as_called, edges, write_plan

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

SECONDS = 200  # With room to compile on a busy machine.
GRIDS = {"pagerank": {"damping": [0.3, 0.5, 0.7, 0.85]}, "iinf": {"lag": [1, 2, 3]}}
# The command, which signals itself just before the nth file in a folder would take its name.
INTERRUPTED = """
import itertools, os, sys
import dask
from mxdask.cli import main

dask.config.set(num_workers=2)  # How many jobs are under way at the kill depends on it.
plan, folder, nth, number = sys.argv[1:]
seen = itertools.count(1)

def interrupt(event, arguments):
    if event == "os.rename" and os.path.basename(os.path.dirname(arguments[1])) == folder:
        if next(seen) == int(nth):
            os.kill(os.getpid(), int(number))

sys.addaudithook(interrupt)
main(["sweep", plan])
"""


@pytest.fixture
def plan(tmp_path):
    mx.read(edges(range(6))).save(tmp_path / "people.mx")
    runs = [f'measure = "{name}"\ngrid.{k} = {v}' for name in GRIDS for k, v in GRIDS[name].items()]
    return write_plan(tmp_path, *runs)


def interrupted(plan, folder, nth, number):
    return [sys.executable, "-c", INTERRUPTED, *map(str, (plan, folder, nth, int(number)))]


def kill_at(plan, folder, nth):
    ended = subprocess.run(interrupted(plan, folder, nth, signal.SIGKILL), timeout=SECONDS)
    assert ended.returncode == -signal.SIGKILL


def wait_until_stopped(pid):
    """Returns once all of a child's threads have stopped."""
    deadline = time.monotonic() + SECONDS
    while not (change := os.waitpid(pid, os.WUNTRACED | os.WNOHANG))[0]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert os.WIFSTOPPED(change[1])


def job_files(out):
    return {
        path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in out.glob("jobs/*.npz")
    }


def command(plan, *flags):
    return CliRunner().invoke(main, ["sweep", str(plan), *flags])


def assert_resumes(plan, finished):
    out = plan.with_name("out")
    summary = mx.sweep(plan)
    assert (summary.reused, summary.computed) == (len(finished), 7 - len(finished))
    assert finished.items() <= job_files(out).items()
    assert not list(out.rglob(".partial-*"))
    results, net = mx.open_results(out), mx.read(plan.with_name("people.mx"))
    for name, grid in GRIDS.items():
        assert_grid_as_called(results[name], net, name, grid)


@pytest.mark.parametrize(
    ("folder", "nth", "finished"),
    [
        ("out", 3, range(1)),  # The index.
        ("jobs", 3, range(1, 7)),
        ("counts", 2, range(3, 7)),
        ("summaries", 1, range(7, 8)),
    ],
)
def test_a_killed_sweep_resumes(plan, folder, nth, finished):
    kill_at(plan, folder, nth)
    assert "was killed" in command(plan, "--status").stderr
    files = job_files(plan.with_name("out"))
    assert len(files) in finished
    assert_resumes(plan, files)


def test_killed_after_an_append_it_serves_nothing_stale(plan):
    out = plan.with_name("out")
    mx.sweep(plan)
    old = job_files(out)
    mx.read(edges([6], nodes=range(40), seed=1)).save(plan.with_name("people.mx"), append=True)
    kill_at(plan, "jobs", 2)
    files = dict(job_files(out).items() - old.items())
    with pytest.warns(UserWarning, match="not run yet"):
        results = mx.open_results(out)
    assert sum(int(result.finished.sum()) for result in results.values()) == len(files) < 7
    assert_resumes(plan, files)
    assert len(job_files(out)) == 7


def test_a_second_run_leaves_the_first_alone(plan):
    first = subprocess.Popen(interrupted(plan, "jobs", 3, signal.SIGSTOP))
    try:
        wait_until_stopped(first.pid)
        out = plan.with_name("out")
        before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
        second = command(plan)
        assert second.exit_code == 75
        assert "Another sweep is at work" in second.stderr
        assert f"as process {first.pid}" in command(plan, "--status").stderr
        assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
        first.send_signal(signal.SIGCONT)
        assert first.wait(SECONDS) == 0
    finally:
        first.kill(), first.wait()
    assert json.loads((out / "summary.json").read_text())["computed"] == 7
