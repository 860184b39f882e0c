"""A result as a tidy table in CSV, Parquet or JSON, with a description that gives it back."""

import json
import os
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xarray as xr

from mxdask.errors import StoreError
from mxdask.execution.arrays import computed
from mxdask.execution.settings import setting
from mxdask.io.ingest.labels import TEXT
from mxdask.io.results import datasets
from mxdask.io.results.datasets import FORMAT_VERSION, VERSION_KEY, check_version
from mxdask.io.text_output import time_texts, unescaped, write_csv


def description_of(file: str) -> str:
    """CSV has no room for parameters, so they go in a file beside it, or beside a link's target."""
    is_bare_link = os.path.islink(file) and not os.path.lexists(f"{file}.json")
    return f"{os.path.realpath(file) if is_bare_link else file}.json"


def _described(name: str, result: xr.Dataset) -> dict[str, Any]:
    variables = {
        key: {"dims": v.dims, "dtype": v.dtype.str, "attrs": v.attrs}
        for key, v in result.variables.items()
    }
    return {
        VERSION_KEY: FORMAT_VERSION,
        "name": name,
        "parameters": result.attrs,
        "sizes": {key: result.sizes[key] for key in datasets.dimensions_of(result)},
        "coordinates": list(result.coords),
        "variables": variables,
    }


def _tables(result: xr.Dataset) -> Iterator[pd.DataFrame]:
    """The tidy table, a part at a time."""
    dimensions = datasets.dimensions_of(result)
    numbered = {key: np.arange(result.sizes[key]) for key in dimensions if key not in result}
    for part in _parts(result.assign_coords(numbered), dimensions):
        yield datasets.table_of(part, dimensions)


def _parts(result: xr.Dataset, dimensions: list[Hashable]) -> Iterator[xr.Dataset]:
    size, most = datasets.table_bytes(result), 8 * setting("task-counts")
    splittable = [name for name in dimensions if result.sizes[name] > 1]
    if size <= 2 * most or not splittable:
        yield result
        return
    for _, piece in datasets.chunk_runs(result, splittable[0], size, most):
        yield from _parts(computed(piece), dimensions)


def stream_csv(result: xr.Dataset, stream: TextIO) -> None:
    """Write a result's tidy table a part at a time, so that a lazy one need not fit in memory."""
    # Times become text first, so that every part writes them the same way.
    times = {
        key: (v.dims, time_texts(pd.Series(v.values.ravel())).to_numpy(object).reshape(v.shape))
        for key, v in result.coords.items()
        if v.dtype.kind == "M"
    }
    for number, table in enumerate(_tables(result.assign_coords(times))):
        write_csv(table, stream, header=number == 0)


def save_csv(name: str, result: xr.Dataset, description: Path, file: Path) -> None:
    description.write_text(json.dumps(_described(name, result), indent=1) + "\n")
    with file.open("w", encoding="utf-8", newline="") as stream:
        stream_csv(result, stream)


def save_parquet(name: str, result: xr.Dataset, file: Path) -> None:
    import pyarrow.parquet as pq

    tables = (pa.Table.from_pandas(table, preserve_index=False) for table in _tables(result))
    first = next(tables)
    schema = first.schema.with_metadata({"mxdask": json.dumps(_described(name, result))})
    with pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def save_json(results: Mapping[str, xr.Dataset], file: Path, *, alone: bool) -> None:
    """An object with the description and ``rows``; for several results, a list of those."""
    with file.open("w", encoding="utf-8") as stream:
        stream.write("" if alone else "[")
        for number, (name, result) in enumerate(results.items()):
            head = json.dumps(_described(name, result)).removesuffix("}")
            stream.write(f'{"," if number else ""}{head}, "rows": [')
            rows = (row for table in _tables(result) for row in _records(table))
            for count, row in enumerate(rows):
                stream.write(f"{',' if count else ''}\n{json.dumps(row, ensure_ascii=False)}")
            stream.write("\n]}")
        stream.write("\n" if alone else "]\n")


def _records(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Strict JSON has no NaN or infinity: they become null and text."""
    columns = []
    for _, column in table.items():
        column = time_texts(column)
        values = column.to_numpy(object, copy=True)
        if column.dtype.kind == "f":
            values[np.isinf(column)] = column[np.isinf(column)].map(str)
        values[column.isna()] = None
        columns.append(values.tolist())
    names = table.columns.tolist()
    return (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def open_csv(system: Any, place: str, path: str) -> dict[str, xr.Dataset]:
    from pyarrow import csv

    if not system.exists(description_of(place)):
        raise StoreError(
            f"{path} is a result only with {path}.json beside it. If mxdask saved "
            "it, put that file back. If it holds edges, use mx.read or mxdask analyze."
        )
    about = json.loads(system.cat_file(description_of(place)))
    check_version(about.get(VERSION_KEY), path)
    names = list(dict.fromkeys([*about["sizes"], *about["coordinates"], *about["variables"]]))
    if system.cat_file(place, start=-1) != b"\n":
        raise ValueError("its last row is cut short")
    with system.open(place) as stream:
        table = csv.read_csv(
            stream,
            csv.ReadOptions(column_names=names, skip_rows_after_names=1),
            csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=len(names) > 1),
            csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
        )
    columns = {}
    for name, variable in about["variables"].items():
        texts, dtype = table[name], np.dtype(variable["dtype"])
        if dtype.kind == "O":
            columns[name] = unescaped(texts)
        else:
            columns[name] = pc.if_else(pc.equal(texts, ""), None, texts)
            if dtype.kind in "biuf":
                columns[name] = columns[name].cast(pa.from_numpy_dtype(dtype))
    return _restored(about, columns, path)


def open_parquet(system: Any, place: str, path: str) -> dict[str, xr.Dataset]:
    import pyarrow.parquet as pq

    with system.open(place) as stream:
        table = pq.ParquetFile(stream, page_checksum_verification=True).read()
    about = json.loads((table.schema.metadata or {}).get(b"mxdask", "{}"))
    return _restored(about, table, path)


def open_json(system: Any, place: str, path: str) -> dict[str, xr.Dataset]:
    document = json.loads(system.cat_file(place))
    results: dict[str, xr.Dataset] = {}
    for about in document if isinstance(document, list) else [document]:
        check_version(about.get(VERSION_KEY), path)
        columns = {name: [row[name] for row in about["rows"]] for name in about["variables"]}
        results |= _restored(about, columns, path)
    return results


def _restored(about: dict[str, Any], columns: Any, path: str) -> dict[str, xr.Dataset]:
    check_version(about.get(VERSION_KEY), path)
    sizes, variables = about["sizes"], {}
    for name, variable in about["variables"].items():
        values = np.asarray(columns[name]).astype(variable["dtype"])
        full: Any = xr.Variable(list(sizes), values.reshape(list(sizes.values())))
        repeated = [key for key in sizes if key not in variable["dims"]]
        if all(sizes[key] for key in repeated):  # Else there is no row to hold it.
            own = full.isel(dict.fromkeys(repeated, 0)).transpose(*variable["dims"])
            if name in about["coordinates"] and not full.broadcast_equals(own):
                raise StoreError(
                    f"The rows of {path} were changed or reordered after it was saved. Read it "
                    "with pandas."
                )
            variables[name] = xr.Variable(own.dims, own.values.copy(), variable["attrs"])
    coordinates = {name: variables.pop(name) for name in about["coordinates"] if name in variables}
    result = xr.Dataset(variables, coordinates, about["parameters"])
    return {about["name"]: datasets.upgraded(result, about[VERSION_KEY])}
