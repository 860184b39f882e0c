"""``mxdask report``: the page for saved results. Also the findings as a terminal shows them."""

import posixpath
import shutil
import sys

import click

from mxdask.analysis.digest import WIDTH, digest
from mxdask.analysis.verdicts import Results
from mxdask.report import write_report
from mxdask.results import open_results

_NARROWEST = 60


@click.command("report")
@click.argument("results")
@click.option("-o", "--output", metavar="FILE", help="By default, report.html with the results.")
@click.option("--title", help="The page's heading.")
@click.option("--ties/--no-ties", default=True, help="Whether the page holds ties of the network.")
def command(results: str, output: str | None, title: str | None, ties: bool) -> None:
    """Write the page for RESULTS: the folder that mxdask analyze wrote, or its results.zarr.

    The page is one file that works offline. It replaces an earlier report, and no other file.
    """
    opened, results = open_results(results), results.rstrip("/")
    is_saved_file = results.lower().endswith((".zarr", ".nc", ".json"))
    folder = posixpath.dirname(results) if is_saved_file else results
    output = output or posixpath.join(folder, "report.html")
    write_report(opened, output, title=title, ties=ties)
    click.echo(output)


def print_findings(results: Results) -> None:
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else WIDTH
    for line in digest(results, min(max(columns, _NARROWEST), WIDTH)):
        click.secho(line, bold=not line.startswith(" "))
