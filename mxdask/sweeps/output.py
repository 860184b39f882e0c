"""The output folder: its lock, its index, and clearing away what later results replace."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mxdask.errors import OutputError
from mxdask.measures.registry import MEASURES
from mxdask.publishing import clear_drafts
from mxdask.sweeps.files import (
    INDEX,
    JOBS,
    is_whole,
    job_path,
    read_record,
    write_record,
)
from mxdask.sweeps.plan import Plan, label_of
from mxdask.version import __version__

COUNTS = "counts"
SUMMARIES = "summaries"
SUMMARY = "summary.json"
SHOCKS_SEEN = "sweep-shocks.json"
_LOCK = "sweep.lock"
_FOLDERS = JOBS, COUNTS, SUMMARIES
_TOKEN = "[0-9a-f]" * 32


class SweepRunningError(OutputError):
    """Another run is at work in the same output folder."""


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold the folder. The system frees the lock when the process ends, however it ends."""
    # A status holds the lock for a moment, which must not be taken for another run.
    lock = FileLock(folder / _LOCK, timeout=0.5)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise SweepRunningError(
            f"Another sweep is at work in {folder}, and is left alone. --status shows its progress."
        ) from None
    except OSError as error:
        raise OutputError(f"output: cannot write in {folder}: {error.strerror}.") from None
    try:
        is_new = not read_record(folder / INDEX)
        if is_new:
            _check_free(folder)
        _clear_drafts(folder)
        if is_new:
            write_record(folder / INDEX, {"runs": {}, "latest": {}})
        for name in _FOLDERS:
            (folder / name).mkdir(exist_ok=True)
        yield
    finally:
        lock.release()


def _clear_drafts(folder: Path) -> None:
    """Delete what a killed run was writing. Others may be writing in the folder's top level."""
    for name in (INDEX, SUMMARY, SHOCKS_SEEN):
        clear_drafts(folder, name)
    for name in _FOLDERS:
        clear_drafts(folder / name)


def _check_free(folder: Path) -> None:
    """A folder with no index may still be a sweep's, if the index was lost."""
    if not any(folder.glob(f"{JOBS}/{_TOKEN}.npz")):
        for name in (*_FOLDERS, SUMMARY, "results.zarr"):
            if (folder / name).exists():
                raise OutputError(f"output: {folder} already holds {name}. Name another folder.")


def is_claimed(folder: Path) -> bool:
    if not (folder / _LOCK).exists():
        return False
    try:
        with FileLock(folder / _LOCK, timeout=0):
            return False
    except Timeout:
        return True
    except OSError as error:
        raise OutputError(
            f"Cannot test the lock in {folder}: {error.strerror}. Ask as the user who sweeps, "
            f"or read {SUMMARY}."
        ) from None


def latest_results(folder: Path) -> dict[str, str]:
    """The key of the newest result of each job that this folder has seen, by its name."""
    index = read_record(folder / INDEX)
    latest: dict[str, str] = index["latest"]
    for run in index["runs"].values():
        for name, key in zip(run["settings"], run["jobs"], strict=True):
            if latest.get(name) != key and is_whole(job_path(folder, key)):
                latest[name] = key
    return latest


def publish_index(
    plan: Plan,
    keys: Mapping[str, str],
    contents: Mapping[str, str],
    latest: Mapping[str, str],
    stamps: Mapping[str, str | None],
) -> None:
    """From here on, readers see only the results for today's data and plan."""
    runs: dict[str, Any] = {}
    for run in plan.runs:
        inputs = {job.input_name: job.input for job in run.jobs}
        runs[run.name] = {
            "measure": run.measure,
            "grid": run.grid,
            "settings": [job.name for job in run.jobs],  # Each job's name,
            "jobs": [keys[job.name] for job in run.jobs],  # and its key.
            "provenance": {
                "measure_version": MEASURES[run.measure].version,
                "swept_by": f"mxdask {__version__}",
                "sources": [
                    given | {"data": label_of(given["data"]), "content": contents[name]}
                    for name, given in inputs.items()
                ],
            },
        }
    write_record(plan.output / INDEX, {"runs": runs, "latest": latest, "stamps": stamps})


def clear_replaced(plan: Plan) -> None:
    """Delete results that newer ones replace. Those of jobs that left the plan are kept."""
    folder = plan.output
    index, latest = read_record(folder / INDEX), latest_results(folder)
    if latest != index["latest"]:
        write_record(folder / INDEX, index | {"latest": latest})
    wanted = set(latest.values())
    for path in (folder / JOBS).glob(f"{_TOKEN}.npz"):
        if path.stem not in wanted:
            path.unlink()
    inputs = {job.input_name for job in plan.jobs}
    for path in (folder / COUNTS).glob(f"{_TOKEN}-{_TOKEN}.npz"):
        if path.stem.partition("-")[0] not in inputs:
            path.unlink()
