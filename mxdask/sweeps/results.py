"""A sweep's jobs, joined into one lazy Dataset for each run of the plan.

Jobs need not have the same labels (other periods, layer orders or data sets), dimensions or
variables. Each dimension gets the union of the labels, with NaN where a job has no value.
"""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from dask.base import tokenize
from dask.task_spec import Task

from mxdask.arrays import Array, Ints
from mxdask.sweeps.files import INDEX, as_json, is_whole, job_path, opened_job, read_record


class _SavedJob(NamedTuple):
    path: Path
    header: dict[str, Any]
    labels: dict[str, pd.Index]  # By dimension.


class _Axis(NamedTuple):
    labels: pd.Index
    places: dict[int, Ints]  # Of each job's own labels; none if all jobs have the same.


def is_sweep(path: str | os.PathLike[str]) -> bool:
    return Path(path, INDEX).expanduser().is_file()


def open_sweep(path: str | os.PathLike[str]) -> dict[str, xr.Dataset]:
    folder = Path(path).expanduser().resolve()
    index = read_record(folder / INDEX)
    results = {name: _open_run(folder, run, index) for name, run in index["runs"].items()}
    for name, result in results.items():
        if missing := np.count_nonzero(~result["finished"]):
            warnings.warn(
                f"{missing} of the {result['finished'].size} jobs of {name!r} have failed or not "
                "run yet, and are NaN. The coordinate `finished` says which.",
                stacklevel=3,
            )
    return results


def _open_run(folder: Path, run: Mapping[str, Any], index: Any) -> xr.Dataset:
    paths = [job_path(folder, key) for key in run["jobs"]]
    jobs = _read_jobs(paths)
    dimensions = dict.fromkeys(dimension for job in jobs.values() for dimension in job.labels)
    axes = {dimension: _axis(dimension, jobs) for dimension in dimensions}
    described = {n: v for job in jobs.values() for n, v in job.header["variables"].items()}
    taken = {*axes, *(n for n, v in described.items() if v["dims"] or not v["coordinate"])}
    grid = {f"grid_{n}" if n in taken else n: labels for n, labels in run["grid"].items()}
    shape = tuple(map(len, grid.values()))

    data: dict[str, Any] = {}
    coordinates: dict[str, Any] = {n: _labels(labels) for n, labels in grid.items()}
    coordinates |= {n: axis.labels.to_numpy() for n, axis in axes.items() if n in described}
    for variable, about in described.items():
        if variable not in coordinates:
            own, values = _joined(variable, jobs, axes, shape)
            place = coordinates if about["coordinate"] else data
            place[variable] = xr.Variable((*grid, *own), values, about["attrs"])
            if about["coordinate"]:
                place[variable] = _narrowed(place[variable], list(grid), sorted(jobs))
    for flag, where_lacking in (("partial", True), ("open", False)):
        if flag in coordinates:  # A time that a job lacks is left out as a partial one is.
            coordinates[flag] = coordinates[flag].fillna(where_lacking).astype(bool)

    attrs, varying = _parameters(jobs, len(paths))
    for key in sorted(varying.keys() - data.keys() - coordinates.keys()):
        coordinates[key] = list(grid), varying[key].reshape(shape)
    coordinates["finished"] = list(grid), np.isin(range(len(paths)), list(jobs)).reshape(shape)
    attrs = {key: value for key, value in attrs.items() if key not in grid}
    attrs |= {"format_version": index["format_version"], "provenance": as_json(run["provenance"])}
    return xr.Dataset(data, coordinates, {"measure": run["measure"], **attrs})


def _parameters(
    jobs: Mapping[int, _SavedJob], count: int
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The attributes that all jobs share, and by job those that differ, as N may."""
    stated = {number: job.header["attrs"] for number, job in jobs.items()}
    shared, varying = {}, {}
    for key in dict.fromkeys(key for each in stated.values() for key in each):
        values = [stated.get(number, {}).get(key) for number in range(count)]
        if len({as_json(values[number]) for number in jobs}) == 1:
            shared[key] = values[min(jobs)]
        elif not any(isinstance(value, list | dict) for value in values):
            varying[key] = _labels(values)
    return shared, varying


def _labels(values: Sequence[Any]) -> Array:
    return np.asarray(pd.Index(values))


def _read_jobs(paths: Sequence[Path]) -> dict[int, _SavedJob]:
    jobs, seen = {}, dict[str, pd.Index]()
    for number, path in enumerate(paths):
        if not is_whole(path):
            continue
        labels = {}
        with opened_job(path) as file:
            variables = file.header["variables"]
            sizes = {
                d: n for v in variables.values() for d, n in zip(v["dims"], v["shape"], strict=True)
            }
            for dimension, size in sizes.items():
                own = pd.Index(file.values(dimension) if dimension in variables else range(size))
                # Jobs mostly share their labels, which are then held once.
                if dimension not in seen or not own.equals(seen[dimension]):
                    seen[dimension] = own
                labels[dimension] = seen[dimension]
        jobs[number] = _SavedJob(path, file.header, labels)
    return jobs


def _axis(dimension: str, jobs: Mapping[int, _SavedJob]) -> _Axis:
    own = {number: job.labels[dimension] for number, job in jobs.items() if dimension in job.labels}
    distinct = {id(labels): labels for labels in own.values()}
    first, *others = distinct.values()
    if not others:
        return _Axis(first, {})
    # A chain may pass through a layer twice, so a label goes with its count so far.
    counted = {
        key: pd.MultiIndex.from_arrays([labels, labels.to_series().groupby(level=0).cumcount()])
        for key, labels in distinct.items()
    }
    union = counted[id(first)].append([counted[id(labels)] for labels in others]).unique()
    if all(
        each.dtype == first.dtype and each.is_monotonic_increasing for each in distinct.values()
    ):
        union = union.sort_values()
    places = {key: union.get_indexer(labels) for key, labels in counted.items()}
    return _Axis(union.get_level_values(0), {n: places[id(labels)] for n, labels in own.items()})


def _joined(
    name: str, jobs: Mapping[int, _SavedJob], axes: Mapping[str, _Axis], grid: tuple[int, ...]
) -> tuple[list[str], Any]:
    """A variable's own dimensions, and a Dask array with a chunk for each job."""
    import dask.array

    having = {
        n: job.header["variables"][name]
        for n, job in jobs.items()
        if name in job.header["variables"]
    }
    widest_first = sorted((about["dims"] for about in having.values()), key=len, reverse=True)
    sizes = {d: len(axes[d].labels) for dimensions in widest_first for d in dimensions}
    dtypes = {np.dtype(about["dtype"]) for about in having.values()}
    dtype = np.result_type(*dtypes) if len({d.kind for d in dtypes}) == 1 else np.dtype(object)
    gaps = len(having) < np.prod(grid) or any(
        size < sizes[d]
        for v in having.values()
        for d, size in zip(v["dims"], v["shape"], strict=True)
    )
    if gaps and dtype.kind not in "fM":
        dtype = np.dtype(float if dtype.kind in "biu" else object)
    token = f"{name}-{tokenize([(number, str(jobs[number].path)) for number in jobs], grid)}"
    graph = {}
    for number, position in enumerate(np.ndindex(grid)):
        key = (token, *position, *(0,) * len(sizes))
        path = jobs[number].path if number in having else None
        places = {d: axes[d].places[number] for d in sizes if number in axes[d].places}
        graph[key] = Task(key, _chunk, path, name, sizes, places, dtype, len(grid))
    chunks = (*((1,) * size for size in grid), *((size,) for size in sizes.values()))
    return list(sizes), dask.array.Array(graph, token, chunks, dtype)


def _chunk(
    path: Path | None,
    name: str,
    sizes: Mapping[str, int],
    places: Mapping[str, Ints],
    dtype: Any,
    grid_dimensions: int,
) -> Array:
    shape = tuple(sizes.values())
    chunk = np.full(shape, None if dtype.kind in "fMO" else 0, dtype)
    if path is not None:
        with opened_job(path) as file:
            own: Any = xr.Variable(file.header["variables"][name]["dims"], file.values(name))
        where: Any = ...
        if moved := {d: places[d] for d in places if d in own.dims}:
            where = np.ix_(*(moved.get(d, np.arange(size)) for d, size in sizes.items()))
        chunk[where] = own.set_dims(list(sizes)).values
    return chunk.reshape((1,) * grid_dimensions + shape)


def _narrowed(coordinate: xr.Variable, grid: list[str], finished: list[int]) -> xr.Variable:
    """A coordinate, loaded, and without the grid's dimensions if every job has the same."""
    coordinate = coordinate.compute(scheduler="sync")
    own = coordinate.dims[len(grid) :]
    by_job = coordinate.values.reshape(-1, *coordinate.shape[len(grid) :])[finished]
    if not (by_job == by_job[0]).all():
        return coordinate
    return xr.Variable(own, by_job[0], coordinate.attrs)
