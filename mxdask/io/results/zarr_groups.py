"""Results in Zarr. Every chunk is written and checksummed, so a lost one is never read as zeros."""

import json
from collections.abc import AsyncIterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
import zarr
from zarr.codecs import Crc32cCodec, ZstdCodec
from zarr.storage import FsspecStore, LocalStore, WrapperStore

from mxdask.errors import StoreError
from mxdask.execution.arrays import computed
from mxdask.execution.scheduler import active_client
from mxdask.execution.settings import setting
from mxdask.filesystems import copy_folder, is_in_memory, is_local
from mxdask.io.results.datasets import (
    CONTENTS_KEY,
    DECODING,
    FORMAT_VERSION,
    VERSION_KEY,
    check_version,
    chunk_runs,
    upgraded,
)
from mxdask.publishing import is_housekeeping, new_folder

_ROOT = "zarr.json"
_MANY_LABELS = 10_000


def _store(system: Any, place: str, read_only: bool) -> Any:
    if is_local(system):
        return LocalStore(place, read_only=read_only)
    return FsspecStore.from_mapper(system.get_mapper(place), read_only=read_only)


def save_zarr(
    results: Mapping[str, xr.Dataset], path: str, *, alone: bool, overwrite: bool
) -> None:
    with new_folder(path, _ROOT, overwrite=overwrite) as (system, draft):
        # Tasks write their own chunks, unless they run on workers that may not reach the place: on
        # another machine, a local path is another disk. Going through the client everywhere would
        # keep only as many threads busy as one piece has chunks.
        through_client = (is_local(system) or is_in_memory(path)) and active_client() is not None
        store = _store(system, draft, read_only=False)
        contents: dict[str, Any] = {}
        for name, result in results.items():
            group = "" if alone else name
            known = _written_labels(result, {key: results[key] for key in contents})
            _write(result.drop_vars(known), store, group, through_client)
            for axis, other in known.items():
                copy_folder(system, f"{draft}/{other}/{axis}", f"{draft}/{group}/{axis}")
            contents[name] = {"group": group, "variables": list(result.variables)}
        root = zarr.open_group(store, mode="a", zarr_format=3, use_consolidated=False)
        root.update_attributes({VERSION_KEY: FORMAT_VERSION, CONTENTS_KEY: contents})


def _written_labels(result: xr.Dataset, written: Mapping[str, xr.Dataset]) -> dict[Any, str]:
    """For each long axis, a result with the same labels. Text is quicker copied than encoded."""
    return {
        axis: name
        for axis, labels in result.indexes.items()
        if labels.dtype == object and len(labels) > _MANY_LABELS
        for name, other in written.items()
        if axis in other.indexes
        and other.indexes[axis].equals(labels)
        and other[axis].attrs == result[axis].attrs
    }


def _write(result: xr.Dataset, store: Any, group: str, through_client: bool) -> None:
    for coordinate in result.coords.values():
        coordinate.variable.load()
    lazy = [name for name, variable in result.data_vars.items() if variable.chunks]
    sizes = {key: max(own) for name in lazy for key, own in result[name].chunksizes.items()}
    for name in lazy:  # Zarr's chunks are all of one size.
        variable = result[name].variable
        result[name] = variable.chunk({key: sizes[key] for key in variable.dims})
    along = _common_dimension(result, lazy) if through_client and lazy else None
    if through_client and along is None:
        result = computed(result)
    write = partial(
        xr.Dataset.to_zarr,
        store=store,
        group=group or None,
        zarr_format=3,
        consolidated=False,
        write_empty_chunks=True,
    )
    stored = {"compressors": (ZstdCodec(level=1), Crc32cCodec()), "_FillValue": None}
    encoding = {name: dict(stored) for name in result.variables}
    if not any(variable.chunks for variable in result.data_vars.values()):
        write(result, mode="a", encoding=encoding)
        return
    lazy_writes = write(result, mode="a", encoding=encoding, compute=False)
    if along is None:
        computed(lazy_writes)
    else:
        arrays = xr.Dataset({name: result[name].variable for name in lazy})
        for rows, piece in chunk_runs(arrays, along, arrays.nbytes, 32 * setting("task-counts")):
            write(computed(piece), mode="r+", region={along: rows})


def _common_dimension(result: xr.Dataset, names: list[Any]) -> Any:
    common = [key for key in result[names[0]].dims if all(key in result[n].dims for n in names)]
    return max(common, key=lambda key: len(result[names[0]].chunksizes[key]), default=None)


class _Complete(WrapperStore[Any]):
    """A store in which a missing chunk is an error."""

    async def get(self, key: str, prototype: Any, byte_range: Any = None) -> Any:
        value = await super().get(key, prototype, byte_range)
        if value is None and "c" in key.split("/")[1:] and not key.endswith(_ROOT):
            raise StoreError(f"the chunk {key} is missing")
        return value

    async def list_dir(self, prefix: str) -> AsyncIterator[str]:
        async for name in super().list_dir(prefix):
            if not is_housekeeping(name):  # Zarr would warn of each.
                yield name


class _Checked:
    """An array that explains its failures to read."""

    def __init__(self, variable: xr.Variable, about: str) -> None:
        self.variable, self.about = variable, about
        self.shape, self.ndim, self.dtype = variable.shape, variable.ndim, variable.dtype

    def __getitem__(self, key: Any) -> Any:
        try:
            return self.variable[key].values
        except (StoreError, ValueError, RuntimeError) as error:
            raise StoreError(
                f"{self.about} is damaged ({error}). Restore it, or compute it again."
            ) from error


def open_zarr(system: Any, place: str, path: str) -> dict[str, xr.Dataset]:
    has_root = system.exists(f"{place}/{_ROOT}")
    about = json.loads(system.cat_file(f"{place}/{_ROOT}"))["attributes"] if has_root else {}
    check_version(about.get(VERSION_KEY), path)
    store = _Complete(_store(system, place, read_only=True))
    return {
        name: upgraded(_open(store, path, **entry), about[VERSION_KEY])
        for name, entry in about[CONTENTS_KEY].items()
    }


def _open(store: Any, path: str, group: str, variables: list[str]) -> xr.Dataset:
    import dask.array

    try:
        result = xr.open_zarr(
            store,
            group or None,
            chunks=None,
            consolidated=False,
            zarr_format=3,
            **DECODING,
        )
    except StoreError as error:
        raise ValueError(error) from error
    coordinates: dict[str, Any] = {}
    data: dict[str, Any] = {}
    for name in variables:
        variable = result.variables[name]
        array: Any = _Checked(variable, f"{name!r} in {path}")
        if name in result.coords or variable.dtype.kind in "OT" or not variable.size:
            array = array[...]
            array = array.astype(object) if array.dtype.kind == "T" else array
        else:
            meta = np.empty((0,) * variable.ndim, variable.dtype)
            array = dask.array.from_array(array, variable.encoding["chunks"], name=False, meta=meta)
        (coordinates if name in result.coords else data)[name] = (
            variable.dims,
            array,
            variable.attrs,
        )
    parameters = {
        key: v for key, v in result.attrs.items() if key not in (VERSION_KEY, CONTENTS_KEY)
    }
    return xr.Dataset(data, coordinates, parameters)
