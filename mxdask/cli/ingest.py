"""``mxdask ingest``: read data once, into a store."""

import functools
from typing import Any

import click

from mxdask.checks import counted
from mxdask.cli.cluster import on_cluster
from mxdask.cli.options import Command, reads_network
from mxdask.multiplex import Multiplex
from mxdask.publishing import check_writable
from mxdask.store import check_destination, open_store, write_store


def _checks_destination(command: Command) -> Command:
    """Refuse before the data is read, which may take hours."""

    @functools.wraps(command)
    def checked(**options: Any) -> Any:
        check_destination(options["output"], options["append"], options["overwrite"])
        check_writable(options["output"])
        return command(**options)

    return checked


@click.command("ingest")
@_checks_destination
@on_cluster
@reads_network
@click.option("-o", "--output", required=True, metavar="STORE", help="The store's folder or URL.")
@click.option("--append", is_flag=True, help="Add to the store, or start it if there is none.")
@click.option("--overwrite", is_flag=True, help="Replace the store.")
def command(net: Multiplex, output: str, append: bool, overwrite: bool) -> None:
    """Read DATA once into a store, which every command opens quickly.

    The write is all or nothing. Data that the store already has is not appended again.
    """
    if not write_store(net.layout, output, append, overwrite):
        click.echo(f"{output} already has these edges; none were added.", err=True)
    stored = open_store(output)
    if append:  # Counting all of the store's edges could take longer than the append did.
        sizes = counted(len(stored.nodes), "node"), counted(len(stored.layers), "layer")
        times = f", {counted(stored.shape[0], 'snapshot')}" if stored.timeline.is_series else ""
        click.echo(f"{net}\nThe store now has {', '.join(sizes)}{times}.")
    else:
        click.echo(Multiplex(stored))
