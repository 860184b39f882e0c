"""``mxdask analyze``: the main job, from data to a folder of results and printed findings."""

import posixpath
import re
import shlex
import sys
from functools import partial
from typing import Any

import click

from mxdask.analysis.pipeline import RESULT_NAMES, Results, analyze
from mxdask.cli.cluster import on_cluster
from mxdask.cli.options import flags_of, reads_network
from mxdask.cli.output import destination
from mxdask.cli.report import print_findings
from mxdask.io.results import save_results
from mxdask.multiplex import Multiplex
from mxdask.publishing import check_folder, local_stand_in, new_folder
from mxdask.report import write_report

_STORE, _PAGE, _INFLUENCES = "results.zarr", "report.html", "multirank_influence"
_EARLIER_RESULTS = ["layer_similarity_log2"]  # In folders that earlier versions wrote.
_OWN_FILES = {_STORE, _PAGE} | {
    name + end
    for name in (*RESULT_NAMES, _INFLUENCES, *_EARLIER_RESULTS)
    for end in (".csv", ".csv.json")
}
# Only an earlier analysis is ever replaced.
_FOLDER: dict[str, Any] = {"marker": f"{_STORE}/zarr.json", "known": _OWN_FILES}


@click.command("analyze")
@destination(
    partial(check_folder, **_FOLDER), metavar="FOLDER", required=True, help="A new or empty folder."
)
@on_cluster
@reads_network
@flags_of(analyze)
def command(net: Multiplex, output: str, overwrite: bool, **options: Any) -> None:
    """The main job: influence per snapshot, then ranks and layer similarity over all times.

    Prints the findings, and writes results.zarr, a CSV file for each measure, and report.html.
    """
    results = analyze(net, **options)
    first_input = _without_secrets(click.get_current_context().params["data"][0])
    results["network"].attrs.update(
        title=posixpath.basename(first_input.rstrip("/")),
        command=shlex.join(map(_without_secrets, ["mxdask", *sys.argv[1:]])),
    )
    with (
        new_folder(output, overwrite=overwrite, **_FOLDER) as draft,
        local_stand_in(*draft) as folder,
    ):
        save_results(results, folder / _STORE)
        for name, table in _tables(results).items():
            save_results(table, folder / f"{name}.csv")
        write_report(results, folder / _PAGE)
    print_findings(results)
    click.echo(f"\nResults are in {output}. Open {posixpath.join(output, _PAGE)}.", err=True)


def _tables(results: Results) -> Results:
    """MultiRank's influences are by layer, and so do not fit in the table of its scores."""
    if "multirank" not in results:
        return results
    ranks = results["multirank"]
    return results | {"multirank": ranks.drop_dims("layer"), _INFLUENCES: ranks[["influence"]]}


def _without_secrets(word: str) -> str:
    """Reports get passed on, so URLs lose their passwords and queries."""
    return re.sub(r"(\w+://)(?:[^/]*@)?([^?]*).*", r"\1\2", word)
