"""``mx.sweep``: run the jobs of a plan that are not done yet."""

import logging
import os
import time
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from mxdask.errors import ClusterError, MxdaskError
from mxdask.execution.cancelling import check_wanted
from mxdask.execution.progress import Bar
from mxdask.execution.scheduler import active_client, side_by_side, thread_count
from mxdask.execution.settings import setting
from mxdask.multiplex import Multiplex
from mxdask.sweeps import output
from mxdask.sweeps.increments import Increments
from mxdask.sweeps.inputs import SharedInput, data_stamps, edge_count
from mxdask.sweeps.plan import Job, Plan, output_of, read_plan
from mxdask.sweeps.summaries import ShockLog, SweepSummary, now
from mxdask.sweeps.survey import Survey, by_input, survey

log = logging.getLogger("mxdask.sweep")

_MOST_AT_ONCE = 32
_SECONDS_BETWEEN_SUMMARIES = 1


class _Outcome(NamedTuple):
    key: str
    seconds: float
    error: str | None


def sweep(plan: str | os.PathLike[str] | Mapping[str, Any]) -> SweepSummary:
    """Run measures over the grids of a plan, and save the results for ``mx.open_results``.

    The whole plan is checked first. Jobs that are done for the data as it is now are not run
    again, so a sweep may be interrupted, or repeated after an append. A job that fails does not
    stop the others: it is logged to ``mxdask.sweep``, and listed in the summary's ``failed``.
    A ``ClusterError`` ends the run.

    Args:
        plan: A TOML file, whose paths are relative to it; or a dict of the same form.

    >>> import mxdask as mx, tempfile
    >>> folder = tempfile.mkdtemp()
    >>> mx.read({"talk": [("a", "b"), ("b", "c")]}).save(f"{folder}/people.mx")
    >>> run = {"name": "ranks", "measure": "pagerank", "grid": {"damping": [0.5, 0.85]}}
    >>> print(mx.sweep({"data": f"{folder}/people.mx", "output": f"{folder}/out", "run": [run]}))
    2 jobs: 2 computed, 0 already done, 0 failed
    >>> mx.open_results(f"{folder}/out")["ranks"].score.dims
    ('damping', 'layer', 'node')
    """
    folder = output_of(plan)
    # A misspelt plan makes no folder. If there is one, its summary must record the mistake.
    checked = None if folder.exists() else read_plan(plan)
    with output.claimed(folder):
        summary = SweepSummary()
        summary.publish(folder)
        try:
            shock_log = _run(checked or read_plan(plan), summary)
            summary.state = "failed" if summary.failed else "finished"
        except BaseException as error:
            summary.state, summary.error = "stopped", _described(error)
            raise
        finally:
            summary.ended = now()
            summary.publish(folder)
        shock_log.mark_reported()
    return summary


def _run(plan: Plan, summary: SweepSummary) -> ShockLog:
    stamps = data_stamps(plan)  # Before the data is read, so that no later change is missed.
    shock_log, found = ShockLog(plan.output), survey(plan)
    latest = output.latest_results(plan.output)
    contents = {name: content.whole for name, content in found.contents.items()}
    output.publish_index(plan, found.keys, contents, latest, stamps)
    summary.jobs = len(plan.jobs)
    summary.reused = summary.jobs - sum(map(len, found.to_do.values()))
    log.info("%d jobs, %d of them already done", summary.jobs, summary.reused)
    with closing(_outcomes(plan, found, latest, summary)) as outcomes:
        _record(outcomes, plan, found, summary)
    output.clear_replaced(plan)
    summary.new_shocks = shock_log.new(plan, found.keys)
    return shock_log


def _record(outcomes: Iterable[_Outcome], plan: Plan, found: Survey, summary: SweepSummary) -> None:
    # No bar is needed where each job is logged.
    bar = Bar("Sweep" if found.to_do and not log.isEnabledFor(logging.INFO) else None)
    published = 0.0
    for key, seconds, error in outcomes:
        for job in found.to_do[key]:
            if error is None:
                summary.computed += 1
            else:
                summary.failed.append({"run": job.run, "setting": job.labels, "error": error})
            over = summary.reused + summary.computed + len(summary.failed)
            bar.update(over, summary.jobs, f"{over:,}/{summary.jobs:,}")
            if error is None:
                log.info("[%d/%d] done %s in %.2f s", over, summary.jobs, job, seconds)
            else:
                log.error("[%d/%d] FAILED %s: %s", over, summary.jobs, job, error)
        if time.monotonic() > published + _SECONDS_BETWEEN_SUMMARIES:
            summary.publish(plan.output)
            published = time.monotonic()


def _outcomes(
    plan: Plan, found: Survey, latest: Mapping[str, str], summary: SweepSummary
) -> Generator[_Outcome, None, None]:
    """One input at a time, so that only one is held in memory."""
    for name, jobs in by_input(same[0] for same in found.to_do.values()).items():
        try:
            net = found.reader.again(jobs[0].input, found.contents[name])
        except ClusterError:
            raise
        except MxdaskError as error:
            yield from (_Outcome(found.keys[job.name], 0, _described(error)) for job in jobs)
            continue
        shared = SharedInput(name, net, found.contents[name], len(jobs))
        increments = Increments(plan.output, shared)
        attempt = partial(_attempt, increments, found.keys, latest)
        first, *others = sorted(jobs, key=_first_layer)
        # The first job goes alone, and prepares what the others share.
        with closing(increments):
            yield from side_by_side(attempt, [first], 1)
            yield from side_by_side(attempt, others, _width(net))
        summary.steps_counted += sum(increments.steps_counted)


def _first_layer(job: Job) -> str:
    """Chains that start alike go one after another, and share their first layer's ranks."""
    return str([job.options.get(name) for name in ("order", "weighted", "tol", "damping")])


def _attempt(
    increments: Increments, keys: Mapping[str, str], latest: Mapping[str, str], job: Job
) -> _Outcome:
    start, error = time.monotonic(), None
    try:
        increments.run(job, keys[job.name], latest.get(job.name))
    except ClusterError:  # It would meet every other job too.
        raise
    except BaseException as cause:  # Such as a cancellation, which is no Exception.
        error = _described(cause)
        if not isinstance(cause, MxdaskError):
            check_wanted()
            thread_count()  # This raises ClusterError if the real cause is a lost scheduler.
            log.exception("%s met an unexpected error", job)
    return _Outcome(keys[job.name], time.monotonic() - start, error)


def _width(net: Multiplex) -> int:
    """How many jobs to have under way: enough to fill the cluster, and few if they are large."""
    threads, (snapshots, layers) = thread_count(), net.layout.shape
    result = snapshots * layers * max(8 * len(net.nodes), 64 * layers)
    return max(
        min(
            threads if active_client() is None else 2 * threads,
            threads * setting("task-edges") // (2 * edge_count(net) + 1),
            setting("result-size") // (2 * result),
            _MOST_AT_ONCE,
        ),
        1,
    )


def _described(error: BaseException) -> str:
    return str(error) if isinstance(error, MxdaskError) else repr(error)
