"""``mxdask report``: the page for saved results."""

import posixpath

import click

from mxdask.report import write_report
from mxdask.results import open_results


@click.command("report")
@click.argument("results")
@click.option("-o", "--output", metavar="FILE", help="By default, report.html with the results.")
@click.option("--title", help="The page's heading.")
def command(results: str, output: str | None, title: str | None) -> None:
    """Write the page for RESULTS: the folder that mxdask analyze wrote, or its results.zarr.

    The page is one file that works offline. It replaces an earlier report, and no other file.
    """
    opened, results = open_results(results), results.rstrip("/")
    is_saved_file = results.lower().endswith((".zarr", ".nc", ".json"))
    folder = posixpath.dirname(results) if is_saved_file else results
    output = output or posixpath.join(folder, "report.html")
    write_report(opened, output, title=title)
    click.echo(output)
