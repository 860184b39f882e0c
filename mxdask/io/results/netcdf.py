"""Results in netCDF-4."""

import json
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import xarray as xr

from mxdask.errors import OptionError
from mxdask.execution.arrays import computed
from mxdask.filesystems import is_local
from mxdask.io.results.datasets import (
    CONTENTS_KEY,
    DECODING,
    FORMAT_VERSION,
    VERSION_KEY,
    check_version,
    upgraded,
)


def require_netcdf() -> None:
    if not all(map(find_spec, ("h5netcdf", "h5py"))):
        raise OptionError(
            "netCDF files (.nc) need the extra 'netcdf': pip install h5netcdf h5py. Results "
            "can be saved as .zarr without it."
        )


def save_netcdf(results: Mapping[str, xr.Dataset], file: Path, *, alone: bool) -> None:
    # netCDF's attributes hold only numbers and text, so the exact parameters are also JSON.
    contents = {
        name: {"group": None if alone else name, "parameters": result.attrs}
        for name, result in results.items()
    }
    for number, (name, result) in enumerate(results.items()):
        attributes = {
            key: value if type(value) in (str, float) or _fits(value) else json.dumps(value)
            for key, value in result.attrs.items()
        }
        encoding = {
            key: {"fletcher32": True}
            for key, variable in result.variables.items()
            if variable.ndim and variable.size and variable.dtype.kind != "O"
        }
        writing = (
            result.drop_attrs(deep=False)
            .assign_attrs(attributes)
            .to_netcdf(
                file,
                "a" if number else "w",
                group=None if alone else name,
                engine="h5netcdf",
                encoding=encoding,
                compute=False,
            )
        )
        computed(writing)
    root = xr.Dataset(attrs={VERSION_KEY: FORMAT_VERSION, CONTENTS_KEY: json.dumps(contents)})
    root.to_netcdf(file, "a", engine="h5netcdf")


def _fits(value: object) -> bool:
    return type(value) is int and abs(value) < 1 << 63


def open_netcdf(system: Any, place: str, path: str) -> dict[str, xr.Dataset]:
    require_netcdf()
    file = place if is_local(system) else system.cat_file(place)
    with xr.open_dataset(file, engine="h5netcdf", decode_cf=False) as root:
        check_version(root.attrs.get(VERSION_KEY), path)
        contents = json.loads(root.attrs[CONTENTS_KEY])
    results = {}
    for name, entry in contents.items():
        with xr.open_dataset(file, engine="h5netcdf", group=entry["group"], **DECODING) as result:
            results[name] = result.load().drop_encoding()
        results[name].attrs = entry["parameters"]
    return {name: upgraded(result, root.attrs[VERSION_KEY]) for name, result in results.items()}
