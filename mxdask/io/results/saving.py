"""Saving and opening results: the format follows from the name."""

import os
import posixpath
import re
from collections.abc import Mapping
from typing import TypeAlias

import pandas as pd
import xarray as xr

from mxdask.checks import listing, path_text
from mxdask.errors import InputError, MxdaskError, OptionError, StoreError
from mxdask.filesystems import as_os_errors, locate, shown
from mxdask.io.results import netcdf, tables
from mxdask.io.results.datasets import storable
from mxdask.publishing import check_files, check_folder, new_files, standing

Result: TypeAlias = xr.Dataset | pd.DataFrame

SUFFIXES = (".zarr", ".nc", ".csv", ".parquet", ".json")


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _files(path: str) -> list[str]:
    return [tables.description_of(path), path] if _suffix(path) == ".csv" else [path]


def check_destination(path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Raise now what ``save_results`` would raise about the place, before any work is done."""
    path = path_text("path", path).rstrip("/")
    if _suffix(path) not in SUFFIXES:
        raise OptionError(f"Cannot tell the format of {path}. End it with {listing(SUFFIXES)}.")
    if _suffix(path) == ".nc":
        netcdf.require_netcdf()
    if _suffix(path) == ".zarr":
        check_folder(path, "zarr.json", overwrite=overwrite)
    else:
        check_files(*_files(path), overwrite=overwrite)


def save_results(
    results: Result | Mapping[str, Result],
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> None:
    """Save results with their parameters. The file appears whole or not at all.

    Args:
        results: A measure's result, or a dict of them by name. A lazy result is written piece by
            piece, so it may be larger than memory. A DataFrame gets the dimension ``row``.
        path: A path or URL that ends in .zarr, .nc or .json; or, for one result, in .csv or
            .parquet. A CSV file's parameters go beside it, in NAME.csv.json.
        overwrite: Whether to replace what is there.

    >>> import mxdask as mx, tempfile
    >>> net = mx.read({"talk": [("a", "b"), ("b", "c")], "work": [("a", "b")]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mx.save_results({"ranks": mx.pagerank(net)}, f"{folder}/results.zarr")
    ...     mx.open_results(folder)["ranks"].damping
    0.85
    """
    path = path_text("path", path).rstrip("/")
    suffix, alone = _suffix(path), isinstance(results, Result)
    check_destination(path, overwrite=overwrite)
    named = _named(results)
    if suffix == ".zarr":
        from mxdask.io.results.zarr_groups import save_zarr

        return save_zarr(named, path, alone=alone, overwrite=overwrite)
    if suffix in (".csv", ".parquet") and len(named) > 1:
        raise OptionError(
            f"{path} can hold one result, not {len(named)}. Give each a file, or use .zarr."
        )
    with new_files(*_files(path), overwrite=overwrite) as drafts:
        if suffix == ".nc":
            netcdf.save_netcdf(named, drafts[0], alone=alone)
        elif suffix == ".json":
            tables.save_json(named, drafts[0], alone=alone)
        elif suffix == ".csv":
            tables.save_csv(*named.popitem(), *drafts)
        else:
            tables.save_parquet(*named.popitem(), *drafts)
    return None


def _named(results: Result | Mapping[str, Result]) -> dict[str, xr.Dataset]:
    if isinstance(results, Result):
        return {str(results.attrs.get("measure", "result")): storable(results)}
    if not isinstance(results, Mapping) or not results:
        raise InputError("Give a measure's result, or a dict with at least one.")
    for name, result in results.items():
        if not isinstance(result, Result):
            raise InputError(f"{name!r} is a {type(result).__name__}, not a measure's result.")
        if not isinstance(name, str) or not re.fullmatch(r"(?!__|zarr\.json)\w[\w .=+-]*", name):
            raise OptionError(f"{name!r} cannot name a result. Use letters, digits, _ and -.")
    return {str(name): storable(result) for name, result in results.items()}


def open_saved(path: str) -> dict[str, xr.Dataset]:
    """What ``save_results`` wrote at this path, or in its ``results.zarr``."""
    system, place = locate(path)
    readers = {
        ".nc": netcdf.open_netcdf,
        ".csv": tables.open_csv,
        ".parquet": tables.open_parquet,
        ".json": tables.open_json,
    }
    try:
        with as_os_errors():
            if _suffix(path) in readers and not system.isdir(place):
                read, found = readers[_suffix(path)], standing(system, place)
            else:
                from mxdask.io.results.zarr_groups import open_zarr

                folders = (place, f"{place}/results.zarr")
                whole = (standing(system, folder, "zarr.json") for folder in folders)
                read, found = open_zarr, next(filter(None, whole), None)
            if found is None and not system.exists(place):
                raise InputError(f"There is nothing at {shown(path)}. Check the name.")
            return read(system, found or place, shown(path))
    except MxdaskError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise StoreError(
            f"{shown(path)} is damaged or unreadable ({type(error).__name__}: {error}). Restore "
            "it, or compute it again."
        ) from error
