"""How far a sweep is, and whether its results are stale. No edges are read for this."""

import datetime
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from mxdask.sweeps.files import INDEX, is_whole, job_path, read_record
from mxdask.sweeps.inputs import data_stamps
from mxdask.sweeps.output import SUMMARIES, SUMMARY, is_claimed
from mxdask.sweeps.plan import Plan


class Status(NamedTuple):
    sentence: str
    table: pd.DataFrame  # The jobs of each run of the plan.
    is_stale: bool


def status(plan: Plan, max_age: float | None = None) -> Status:
    """With ``max_age``, results are stale unless a run that finished began within those seconds."""
    folder = plan.output
    running = is_claimed(folder)
    last, index = read_record(folder / SUMMARY), read_record(folder / INDEX)
    table = _jobs(folder, index, last)
    if not last:
        return Status(f"No sweep has run in {folder} yet.", table, True)
    if last["state"] != "running":
        sentence = f"The last run {last['state']} at {last['ended']}. {last['error'] or ''}".strip()
        if last["state"] != "finished":
            return Status(sentence, table, True)
        fault = _change(plan, index, table) or _too_old(last["started"], max_age)
    elif running or is_claimed(folder):  # It may have ended, or begun, while its files were read.
        sentence = f"Running since {last['started']}, as process {last['pid']} on {last['host']}."
        fault = _too_old(_last_fresh(folder) or last["started"], max_age)
    else:
        sentence = f"The run started at {last['started']} was killed. Sweep again to resume."
        return Status(sentence, table, True)
    return Status(f"{sentence} Stale: {fault}" if fault else sentence, table, bool(fault))


def _jobs(folder: Path, index: Mapping[str, Any], last: Mapping[str, Any]) -> pd.DataFrame:
    failed = [failure["run"] for failure in last.get("failed", [])]
    rows = []
    for name, run in index.get("runs", {}).items():
        done = sum(is_whole(job_path(folder, key)) for key in run["jobs"])
        rows.append((name, run["measure"], len(run["jobs"]), done, failed.count(name)))
    return pd.DataFrame(rows, columns=["run", "measure", "jobs", "done", "failed"])


def _change(plan: Plan, index: Mapping[str, Any], table: pd.DataFrame) -> str | None:
    """What would give the next run work to do."""
    swept = {name: run["settings"] for name, run in index.get("runs", {}).items()}
    if swept != {run.name: [job.name for job in run.jobs] for run in plan.runs}:
        return "the plan has changed since."
    if (table["done"] < table["jobs"]).any():
        return "some results have been lost since."
    if "stamps" in index and index["stamps"] != data_stamps(plan):
        return "the data has changed since."
    return None


def _last_fresh(folder: Path) -> str | None:
    """When the last run that finished began."""
    records = map(read_record, sorted((folder / SUMMARIES).glob("*.json"), reverse=True))
    return next((each["started"] for each in records if each["state"] == "finished"), None)


def _too_old(started: str, max_age: float | None) -> str | None:
    age = datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(started)
    if max_age is None or age.total_seconds() <= max_age:
        return None
    return f"no run has brought the results up to date since {started}."
