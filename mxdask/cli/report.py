"""``mxdask report``: the page for saved results."""

import posixpath
import shutil
import sys
import textwrap

import click

from mxdask.analysis.findings import Results, findings
from mxdask.report import write_report
from mxdask.results import open_results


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
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else 10**6
    for number, section in enumerate(findings(results)):
        click.secho(("\n" if number else "") + section.title, bold=True)
        for finding in section.findings:
            text = f"{'Weak: ' if finding.weak else ''}{finding.text}"
            click.echo(textwrap.fill(text, width, initial_indent="- ", subsequent_indent="  "))
