"""``mxdask ingest``: read data once, into a store."""

from collections.abc import Callable
from typing import Any

import click

from mxdask.checks import counted
from mxdask.cli.cluster import on_cluster
from mxdask.cli.options import reads_network_later
from mxdask.errors import InputError, NoRowsError, OptionError
from mxdask.multiplex import Multiplex
from mxdask.publishing import check_writable
from mxdask.store import Request, Store, check_destination, write_store
from mxdask.store.contents import Contents

_OF_A_FORMAT = {"separator", "quoted", "encoding", "header", "sheet", "decimal", "day_first"}


@click.command("ingest")
@reads_network_later
@click.option("-o", "--output", required=True, metavar="STORE", help="The store's folder or URL.")
@click.option("--append", is_flag=True, help="Add to the store, or start it if there is none.")
@click.option("--batch", metavar="NAME", help="Name the batch, in place of its file's name.")
@click.option("--replace", is_flag=True, help="Swap the store's batch of that name for this one.")
@click.option("--allow-repeats", is_flag=True, help="Add rows even if they repeat earlier ones.")
@click.option("--allow-gap", is_flag=True, help="Add times even if they lie far from the rest.")
@click.option("--overwrite", is_flag=True, help="Replace the store.")
@on_cluster
def command(
    read: Callable[..., Multiplex],
    given: dict[str, Any],
    output: str,
    append: bool,
    overwrite: bool,
    **request: Any,
) -> None:
    """Read DATA once into a store, which every command opens quickly.

    The write is all or nothing. An append is read as the store's last batch was, so it needs no
    flags, and data that the store already has is not added again.
    """
    append = append or request["replace"]
    # Refuse before the data is read, which may take hours.
    is_later = check_destination(output, append, overwrite) and append
    check_writable(output)
    remembered = _remembered(Store(output), given) if is_later else {}
    if given.get("where") == "":  # The way to say that there is no condition.
        del given["where"]
    try:
        net = _read(read, remembered, given)
    except NoRowsError as error:
        if not append or request["replace"]:
            raise
        click.echo(f"{str(error).partition('. ')[0]}. Nothing was added.", err=True)
        return
    contents, entry, warning = write_store(
        net.layout, output, append, overwrite, Request(**request)
    )
    if warning:
        click.echo(f"Warning: {warning}", err=True)
    if contents is None:
        if "where" in remembered and entry["is_first"]:  # Leaving the flag out may ask for more.
            raise InputError(
                f"The store has the rows of this data that meet where={remembered['where']!r}, "
                "and takes no others. To have all, ingest it again with --overwrite."
            )
        return
    click.echo(net)
    if append:  # Counting all of the store's edges could take longer than the append did.
        click.echo(_report(contents, entry))


def _read(
    read: Callable[..., Multiplex], remembered: dict[str, Any], given: dict[str, Any]
) -> Multiplex:
    """Leaves out what is remembered of another format, such as a separator for Parquet."""
    try:
        return read(**remembered, **given)
    except OptionError as error:
        unfit = set(error.options) & remembered.keys() & _OF_A_FORMAT
        if not unfit:
            raise
    return _read(read, {name: remembered[name] for name in remembered.keys() - unfit}, given)


def _report(contents: Contents, entry: dict[str, Any]) -> str:
    verb = "Replaced" if entry["action"] == "replace" else "Added"
    brought = {
        "row": entry["rows"],
        "new node": entry["new_nodes"],
        "new layer": entry["new_layers"],
    }
    sizes = {"node": contents.nodes.total, "layer": len(contents.axes.layer_ids)}
    if contents.axes.timeline.is_series:
        sizes["snapshot"] = len(contents.axes.timeline)
    new, now = (
        ", ".join(counted(n, noun) for noun, n in each.items()) for each in (brought, sizes)
    )
    return f"{verb} batch {entry['batch']!r}: {new}.\nThe store now has {now}."


def _remembered(store: Store, given: dict[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in store.read_options.items() if name not in given}
    if options:
        shown = ", ".join(f"{name}={value!r}" for name, value in options.items())
        click.echo(f"Read as before: {shown}.", err=True)
    return options
