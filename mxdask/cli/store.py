"""``mxdask store``: a store's log and upkeep."""

import click
import pandas as pd

from mxdask.cli.cluster import on_cluster
from mxdask.cli.output import table_stream
from mxdask.io.text_output import write_csv
from mxdask.store import Store

_STORE = click.argument("store")


@click.group("store")
def command() -> None:
    """Show a store's log, take back a change, drop old data, or compact it."""


@command.command()
@_STORE
def log(store: str) -> None:
    """Print every change to STORE as CSV, oldest first."""
    write_csv(Store(store).log().reset_index().astype("string").fillna(""), table_stream())


@command.command()
@on_cluster
@_STORE
def undo(store: str) -> None:
    """Take back the last append, replacement, drop or overwrite."""
    opened = Store(store)
    opened.undo()
    last = opened.log().iloc[-1]
    action, version = last["detail"].split()
    batch = "" if pd.isna(last["batch"]) else f", batch {last['batch']!r}"
    click.echo(f"Took back the {action} of version {version}{batch}.", err=True)


@command.command()
@on_cluster
@_STORE
@click.option("--before", metavar="TIME", help="Remove the snapshots before this time.")
@click.option("--batch", metavar="NAME", help="Remove this batch.")
def drop(store: str, before: str | None, batch: str | None) -> None:
    """Remove rows from STORE, and the nodes and layers that only they brought."""
    Store(store).drop(before=before, batch=batch)


@command.command()
@on_cluster
@_STORE
@click.option(
    "--keep-days",
    type=float,
    metavar="DAYS",
    help="Keep the versions that were current within this many days. With 0, commands that are "
    "reading the store may fail, and a drop cannot be undone.  [default: 7]",
)
def compact(store: str, keep_days: float | None) -> None:
    """Merge what many appends wrote, and remove old versions."""
    Store(store).compact(keep_days=keep_days)
