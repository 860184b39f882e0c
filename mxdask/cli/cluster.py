"""The flags that choose where a command runs."""

import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from mxdask.cli.options import Command, with_options
from mxdask.errors import OptionError, OutputError
from mxdask.execution.clusters import local_cluster, remote_cluster
from mxdask.execution.progress import progress
from mxdask.publishing import check_files

_OPTIONS = [
    click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."),
    click.option(
        "--workers",
        type=click.IntRange(min=1),
        metavar="N",
        help="Run on this many worker processes, started on this machine.",
    ),
    click.option("--memory-limit", metavar="SIZE", help="Memory for each of those, such as 2GB."),
    click.option(
        "--performance-report",
        type=click.Path(dir_okay=False, writable=True, path_type=Path),
        help="Save the cluster's task stream and profile as this HTML page.",
    ),
]


def on_cluster(command: Command) -> Command:
    """Add the cluster flags to a command's function, and run it there with progress bars.

    Put it above ``reads_network``, so that the reading is done on the cluster too.
    """

    @functools.wraps(command)
    def run(
        *arguments: Any,
        scheduler: str | None,
        workers: int | None,
        memory_limit: str | None,
        performance_report: Path | None,
        **options: Any,
    ) -> Any:
        with _cluster(scheduler, workers, memory_limit, performance_report), progress():
            return command(*arguments, **options)

    return with_options(run, _OPTIONS)


@contextmanager
def _cluster(
    scheduler: str | None, workers: int | None, memory_limit: str | None, report: Path | None
) -> Iterator[None]:
    if scheduler is not None and workers is not None:
        raise OptionError("Give --scheduler to join a cluster or --workers to start one, not both.")
    if memory_limit is not None and workers is None:
        raise OptionError("--memory-limit applies to the workers that --workers N starts.")
    if report is not None and not report.parent.is_dir():
        raise OutputError(f"There is no folder {report.parent} for the performance report.")
    if report is not None:
        check_files(str(report), overwrite=True)
    if workers is not None:
        cluster = local_cluster(workers, memory_limit)
    elif scheduler is not None:
        cluster = remote_cluster(scheduler)
    elif report is not None:
        raise OptionError("--performance-report describes a cluster. Add --workers or --scheduler.")
    else:
        yield
        return
    from distributed import performance_report

    from mxdask.execution.remote import in_contact

    with cluster as client, in_contact(client), ExitStack() as stack:
        if client.dashboard_link:
            click.echo(f"Dashboard: {client.dashboard_link}", err=True)
        if not client.nthreads():
            click.echo("The cluster has no workers yet. Work waits a while for one.", err=True)
        if report is not None:
            stack.enter_context(performance_report(str(report)))
        yield
