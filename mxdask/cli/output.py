"""Where a command's result goes. The place is checked before any work is done."""

import io
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, TextIO

import click
import xarray as xr

from mxdask.checks import listing
from mxdask.cli.options import Command
from mxdask.io.results import check_destination, save_results, stream_csv
from mxdask.io.results.datasets import tables_in
from mxdask.measures.selection import without_replicas


def destination(check: Callable[..., None], **output_flag: Any) -> Callable[[Command], Command]:
    """Give a command ``--output`` and ``--overwrite``, and have ``check`` pass them first."""

    def decorate(command: Command) -> Command:
        @click.option("-o", "--output", **output_flag)
        @click.option("--overwrite", is_flag=True, help="Replace an earlier output.")
        @wraps(command)
        def checked(output: str | None, overwrite: bool, **options: Any) -> Any:
            if output is not None:
                check(output, overwrite=overwrite)
            return command(output=output, overwrite=overwrite, **options)

        return checked

    return decorate


result_file = destination(
    check_destination,
    metavar="FILE",
    help="Save as .csv, .parquet, .json, .zarr or .nc, in place of CSV on standard output.",
)


def table_stream() -> TextIO:
    """Standard output, in UTF-8 as CSV files are, so that every label stays as it is."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    return sys.stdout


def emit(result: xr.Dataset, output: str | None, overwrite: bool) -> None:
    if not (output or "").lower().rstrip("/").endswith((".zarr", ".nc")):
        result = _first_table(result)
    if output is None:
        stream_csv(result, table_stream())
    else:
        save_results(result, output, overwrite=overwrite)


def _first_table(result: xr.Dataset) -> xr.Dataset:
    kept = next(iter(tables_in(without_replicas(result)).values()), [])
    if not (rest := [name for name in result if name not in kept]):
        return result
    click.echo(f"This table has no room for {listing(rest)}. To get all, save as .zarr.", err=True)
    return result[kept]
