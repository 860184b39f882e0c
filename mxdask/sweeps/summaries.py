"""What a run tells a monitor: its summary, and the shocks that are new."""

import datetime
import os
import socket
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from mxdask.checks import counted
from mxdask.errors import InputError, StoreError
from mxdask.measures.information.shocks import shocks
from mxdask.sweeps.files import job_path, opened_job, read_record, write_record
from mxdask.sweeps.output import SHOCKS_SEEN, SUMMARIES, SUMMARY
from mxdask.sweeps.plan import Plan

_EVENT = "time", "kind", "source_layer", "target_layer"


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")


@dataclass
class SweepSummary:
    """What one run of a sweep did. ``summary.json`` in the output folder has the same fields."""

    state: str = "running"  # Then "finished", "failed" (some jobs did) or "stopped" (see `error`).
    started: str = field(default_factory=now)
    ended: str | None = None
    host: str = field(default_factory=socket.gethostname)
    pid: int = field(default_factory=os.getpid)
    jobs: int = 0
    reused: int = 0
    computed: int = 0
    steps_counted: int = 0  # Snapshots, or transitions, whose pairs of nodes were counted.
    failed: list[dict[str, Any]] = field(default_factory=list)
    new_shocks: list[dict[str, Any]] = field(default_factory=list)
    error: str | None = None

    def __str__(self) -> str:
        shocks = f", {counted(len(self.new_shocks), 'new shock')}" if self.new_shocks else ""
        return (
            f"{counted(self.jobs, 'job')}: {self.computed:,} computed, "
            f"{self.reused:,} already done, {len(self.failed):,} failed{shocks}"
        )

    def publish(self, folder: Path) -> None:
        record = asdict(self)
        if self.ended:
            name = self.started.removesuffix("+00:00").replace(":", "")
            write_record(folder / SUMMARIES / f"{name}Z.json", record)
        write_record(folder / SUMMARY, record)


class ShockLog:
    """The shocks that summaries have reported, so that each is new only once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen: dict[str, Any] = read_record(folder / SHOCKS_SEEN).get("settings", {})
        self._changed = False

    def new(self, plan: Plan, keys: Mapping[str, str]) -> list[dict[str, Any]]:
        found = []
        for job in plan.jobs:
            key, seen = keys[job.name], self._seen.get(job.name, {"key": "", "events": []})
            if job.measure != "iinf" or seen["key"] == key:
                continue
            try:
                with opened_job(job_path(self._folder, key)) as file:
                    events = shocks(file.dataset()).to_dict("records")
            except StoreError:  # The job failed.
                continue
            except InputError:  # The series is pooled, or still too short.
                events = []
            names = {tuple(str(event[part]) for part in _EVENT): event for event in events}
            known = set(map(tuple, seen["events"]))
            for name in (name for name in names if name not in known):
                event = {k: None if pd.isna(v) else v for k, v in names[name].items()}
                found.append({"run": job.run, "setting": job.labels, **event})
            self._seen[job.name] = {"key": key, "events": sorted(known | names.keys())}
            self._changed = True
        return found

    def mark_reported(self) -> None:
        if self._changed:
            write_record(self._folder / SHOCKS_SEEN, {"settings": self._seen})
