"""``mxdask sweep``."""

import logging
import sys
from pathlib import Path

import click
import pandas as pd

from mxdask.checks import counted
from mxdask.cli.cluster import on_cluster
from mxdask.io.results import write_csv
from mxdask.sweeps import summaries
from mxdask.sweeps.output import SweepRunningError
from mxdask.sweeps.plan import output_of, read_plan
from mxdask.sweeps.running import log, sweep
from mxdask.sweeps.survey import survey


class _AlreadyRunning(click.ClickException):
    exit_code = 75  # EX_TEMPFAIL: try again later.


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # The bar swaps sys.stderr while it is drawn, so that lines appear above it.
        print(self.format(record), file=sys.stderr, flush=True)


@click.command("sweep")
@click.argument("plan", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Check the plan, and list what is and is not done.")
@click.option("--status", is_flag=True, help="Show how far the latest run is. Reads no data.")
@on_cluster
def command(plan: Path, dry_run: bool, status: bool) -> None:
    """Run the grids of a PLAN, a TOML file. Jobs done for the data as it is now are not repeated.

    \b
        data = "people.mx"
        output = "out"
        [[run]]
        name = "ranks"
        measure = "multiplex_pagerank"
        order = ["trust", "talk"]
        grid = { damping = [0.5, 0.85], kind = ["additive", "combined"] }

    Exit 1 says that some job failed, 2 that the plan or data has a mistake, and 75 that another
    run is at work.
    """
    if dry_run and status:
        raise click.UsageError("Give --dry-run or --status, not both.")
    if status:
        sentence, table = summaries.status(output_of(plan))
        click.echo(sentence, err=True)
        write_csv(table, sys.stdout)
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
    write_csv(table, sys.stdout)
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
