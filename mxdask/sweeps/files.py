"""The files in a sweep's output folder: one for each finished job, and an index of them.

A job's file is a NumPy ``.npz`` with no pickles: a zip, so each array is checksummed and can be
read alone. A Zarr group for each would take longer to save than a small job takes to run.
"""

import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from mxdask.arrays import Array
from mxdask.checks import check_format
from mxdask.errors import StoreError
from mxdask.io.results.datasets import renamed_since_format_1
from mxdask.publishing import new_files

FORMAT = "mxdask sweep"
FORMAT_VERSION = 1
INDEX = "sweep.json"
JOBS = "jobs"


def job_path(folder: Path, key: str) -> Path:
    return folder / JOBS / f"{key}.npz"


def as_json(value: Any, **options: Any) -> str:
    return json.dumps(value, default=_plain, **options)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind != "M":
        return value.tolist()
    return str(value)


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    with new_files(str(path), overwrite=True) as (draft,), draft.open("wb") as file:
        stamped = {"format": FORMAT, "format_version": FORMAT_VERSION, **record}
        file.write(as_json(stamped, indent=1).encode())
        file.flush()
        os.fsync(file.fileno())


def read_record(path: Path) -> dict[str, Any]:
    """What ``write_record`` wrote, or nothing if there is no such file."""
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        name, version = record["format"], int(record["format_version"])
    except FileNotFoundError:
        return {}
    except (KeyError, TypeError, ValueError):
        name, version = None, 0
    if name != FORMAT:
        raise StoreError(f"{path} is damaged, or is not a sweep's. Move it away and sweep again.")
    check_format(str(path), version, FORMAT_VERSION)
    return record


def write_job(path: Path, result: xr.Dataset, notes: Mapping[str, Any]) -> None:
    described = {}
    arrays: list[Array] = []
    for name, variable in result.variables.items():
        values = variable.values
        described[name] = {
            "member": f"arr_{len(arrays)}.npy",
            "dims": variable.dims,
            "shape": values.shape,
            "dtype": values.dtype.str,
            "attrs": variable.attrs,
            "coordinate": name in result.coords,
        }
        # NumPy would pickle labels, or pad each to the length of the longest.
        arrays.append(_bytes_of(values.tolist()) if values.dtype == object else values)
    header = {"format_version": FORMAT_VERSION, "attrs": result.attrs, "variables": described}
    with new_files(str(path), overwrite=True) as (draft,), draft.open("wb") as file:
        np.savez(file, *arrays, header=_bytes_of({**header, **notes}))


def _bytes_of(value: Any) -> Array:
    return np.frombuffer(as_json(value).encode(), np.uint8)


@contextmanager
def opened_job(path: Path) -> Iterator["JobFile"]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield JobFile(archive)
    except FileNotFoundError:
        raise StoreError(f"A later run has replaced {path}. Open the results again.") from None
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
        raise StoreError(f"{path} is damaged ({error}). Delete it and sweep again.") from None


class JobFile:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.header: dict[str, Any] = json.loads(self._member("header.npy").tobytes())
        stored = self.header["variables"]
        names = renamed_since_format_1(stored, self.header["attrs"].get("measure"))
        self.header["variables"] = {names.get(name, name): each for name, each in stored.items()}

    def _member(self, name: str) -> Array:
        with self._archive.open(name) as member:
            return np.lib.format.read_array(member)

    def values(self, name: str) -> Array:
        described = self.header["variables"][name]
        values = self._member(described["member"])
        if np.dtype(described["dtype"]).hasobject:
            return np.array(json.loads(values.tobytes()), object)
        return values

    def dataset(self) -> xr.Dataset:
        data: dict[str, Any] = {}
        coordinates: dict[str, Any] = {}
        for name, described in self.header["variables"].items():
            variable = described["dims"], self.values(name), described["attrs"]
            (coordinates if described["coordinate"] else data)[name] = variable
        return xr.Dataset(data, coordinates, self.header["attrs"])


def is_whole(path: Path) -> bool:
    """Whether a job's file is there, and was not cut short by a crash of the machine."""
    return zipfile.is_zipfile(path)
