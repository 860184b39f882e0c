"""``mxdask sweep``."""

import logging
import sys
from pathlib import Path

import click
import pandas as pd
from dask.utils import parse_timedelta

from mxdask.checks import counted
from mxdask.cli.cluster import on_cluster
from mxdask.cli.output import table_stream
from mxdask.io.results import write_csv
from mxdask.sweeps.output import SweepRunningError
from mxdask.sweeps.plan import read_plan
from mxdask.sweeps.running import log, sweep
from mxdask.sweeps.status import status as status_of
from mxdask.sweeps.survey import survey


class _AlreadyRunning(click.ClickException):
    exit_code = 75  # EX_TEMPFAIL: try again later.


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # The bar swaps sys.stderr while it is drawn, so that lines appear above it.
        print(self.format(record), file=sys.stderr, flush=True)


def _seconds(text: str) -> float:
    try:
        return float(parse_timedelta(text))
    except (ValueError, KeyError, IndexError):
        raise ValueError(f"give a time such as 26h, not {text!r}") from None


@click.command("sweep")
@click.argument("plan", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Check the plan, and list what is and is not done.")
@click.option("--status", is_flag=True, help="Show how far the latest run is, and fail if stale.")
@click.option(
    "--max-age",
    type=_seconds,
    metavar="TIME",
    help="With --status: results older than this, such as 26h, are stale.",
)
@on_cluster
def command(plan: Path, dry_run: bool, status: bool, max_age: float | None) -> None:
    """Run the grids of a PLAN, a TOML file. Jobs done for the data as it is now are not repeated.

    \b
        data = "people.mx"
        output = "out"
        [[run]]
        name = "ranks"
        measure = "multiplex_pagerank"
        order = ["trust", "talk"]
        grid = { damping = [0.5, 0.85], kind = ["additive", "combined"] }

    Exit 1 says that some job failed, or with --status that the results are stale; 2 that the plan,
    the data or the cluster is at fault; and 75 that another run is at work.
    """
    if dry_run and status:
        raise click.UsageError("Give --dry-run or --status, not both.")
    if max_age is not None and not status:
        raise click.UsageError("--max-age goes with --status.")
    if status:
        sentence, table, is_stale = status_of(read_plan(plan), max_age)
        click.echo(sentence, err=True)
        write_csv(table, table_stream())
        sys.exit(int(is_stale))
    elif dry_run:
        _list_jobs(plan)
    else:
        _run(plan)


def _list_jobs(path: Path) -> None:
    plan = read_plan(path)
    found = survey(plan)
    table = pd.DataFrame(
        {"job": str(each), "state": "to do" if found.keys[each.name] in found.to_do else "done"}
        for each in plan.jobs
    )
    write_csv(table, table_stream())
    done = int((table["state"] == "done").sum())
    click.echo(
        f"{counted(len(table), 'job')}: {done:,} done, {len(table) - done:,} to do", err=True
    )


def _run(plan: Path) -> None:
    lines, on_terminal = _Lines(), sys.stderr.isatty()
    if not on_terminal:
        lines.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    log.setLevel(logging.WARNING if on_terminal else logging.INFO)  # A terminal has the bar.
    log.addHandler(lines)
    try:
        summary = sweep(plan)
        log.warning("%s", summary)
    except SweepRunningError as error:
        raise _AlreadyRunning(str(error)) from None
    finally:
        log.removeHandler(lines)
    if summary.failed:
        sys.exit(1)
