"""``mxdask analyze``: the main job, from data to a folder of results and printed findings."""

import posixpath
import re
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from mxdask.analysis.pipeline import RESULT_NAMES, analyze
from mxdask.analysis.short_tables import INFLUENCES, MOST_ROWS, full_tables, short_tables
from mxdask.analysis.verdicts import Results
from mxdask.checks import counted
from mxdask.cli.cluster import on_cluster
from mxdask.cli.options import flags_of, reads_network
from mxdask.cli.output import destination
from mxdask.cli.report import print_findings
from mxdask.io.results import save_results, write_csv
from mxdask.multiplex import Multiplex
from mxdask.publishing import check_folder, local_stand_in, new_folder
from mxdask.report import write_report

_STORE, _PAGE, _GUIDE = "results.zarr", "report.html", "about-the-tables.txt"
_PREFACE = f"""\
Open {_PAGE} for the findings. The CSV files are extracts of {MOST_ROWS:,} rows at most.
{_STORE} has every value: in Python, mxdask.open_results(FOLDER) opens it.
For every value as CSV, run mxdask analyze with --full-tables."""
_EARLIER_RESULTS = ["layer_similarity_log2"]  # In folders that earlier versions wrote.
_OWN_FILES = {_STORE, _PAGE, _GUIDE} | {
    name + end
    for name in (*RESULT_NAMES, INFLUENCES, *_EARLIER_RESULTS)
    for end in (".csv", ".csv.json")
}
# Only an earlier analysis is ever replaced.
_FOLDER: dict[str, Any] = {"marker": f"{_STORE}/zarr.json", "known": _OWN_FILES}


@click.command("analyze")
@destination(
    partial(check_folder, **_FOLDER), metavar="FOLDER", required=True, help="A new or empty folder."
)
@click.option(
    "--full-tables",
    "full",
    is_flag=True,
    help="Write every value as CSV. By default the files are sorted extracts, for a spreadsheet.",
)
@click.option("--title", help="The page's heading.")
@on_cluster
@reads_network
@flags_of(analyze)
def command(
    net: Multiplex, output: str, overwrite: bool, full: bool, title: str | None, **options: Any
) -> None:
    """The main job: influence per snapshot, then ranks and layer similarity over all times.

    Prints the findings, and writes report.html, results.zarr, and a short CSV file a result.
    """
    results = analyze(net, **options)
    first_input = _without_secrets(click.get_current_context().params["data"][0])
    results["network"].attrs.update(
        title=posixpath.basename(first_input.rstrip("/")),
        command=shlex.join(map(_without_secrets, ["mxdask", *sys.argv[1:]])),
        **({"heading": title} if title else {}),
    )
    with (
        new_folder(output, overwrite=overwrite, **_FOLDER) as draft,
        local_stand_in(*draft) as folder,
    ):
        save_results(results, folder / _STORE)
        if full:
            for name, table in full_tables(results).items():
                save_results(table, folder / f"{name}.csv")
        else:
            _write_short_tables(results, folder)
        write_report(results, folder / _PAGE)
    print_findings(results)
    click.echo(f"\nResults are in {output}. Open {posixpath.join(output, _PAGE)}.", err=True)


def _write_short_tables(results: Results, folder: Path) -> None:
    entries = [_PREFACE]
    for name, table in short_tables(results):
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as stream:
            write_csv(table.rows, stream)
        lines = [f"{name}.csv: {len(table.rows):,} of {counted(table.total, 'row')}. {table.rule}"]
        if name in results and "note" in results[name].attrs:
            lines.append(results[name].attrs["note"])
        lines += [f"{column}: {meaning}" for column, meaning in table.meanings.items()]
        if table.omitted:
            lines.append(f"Columns left out: {', '.join(table.omitted)}")
        entries.append("\n    ".join(lines))
    (folder / _GUIDE).write_text("\n\n".join(entries) + "\n", encoding="utf-8")


def _without_secrets(word: str) -> str:
    """Reports get passed on, so URLs lose their passwords and queries."""
    return re.sub(r"(\w+://)(?:[^/]*@)?([^?]*).*", r"\1\2", word)
