"""What the formats of results share: a version, plain parameters, and tidy tables."""

import math
from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from dask.utils import format_bytes

from mxdask.checks import check_format
from mxdask.errors import InputError, LimitError, OutputError, StoreError
from mxdask.execution.arrays import computed
from mxdask.execution.settings import setting

FORMAT_VERSION = 2
VERSION_KEY = "mxdask_format"
CONTENTS_KEY = "mxdask_results"  # In netCDF and Zarr: the results that the file holds.
# Times come back in microseconds, as in a network. xarray's nanoseconds reach only 1677 to 2262.
DECODING: dict[str, Any] = {
    "decode_times": xr.coders.CFDatetimeCoder(time_unit="us"),
    "decode_timedelta": False,
}

_GAMMA_TEST = "p_value", "log10_p", "q_value"  # As format 1 named its variables.
_GAMMA_TESTED = {"iinf", "mutual_information", "explain_influence"}


def check_version(version: Any, path: str) -> None:
    if not isinstance(version, int | np.integer):
        raise StoreError(f"{path} holds no mxdask results, or their writing did not finish.")
    check_format(path, int(version), FORMAT_VERSION)


def renamed_since_format_1(variables: Collection[Hashable], measure: Any) -> dict[str, str]:
    """Today's names for a result's variables. A user's own table keeps its ``p_value``."""
    if _GAMMA_TESTED.isdisjoint([str(measure), *variables]):
        return {}
    return {
        name: f"gamma_{name}"
        for name in _GAMMA_TEST
        if name in variables and f"gamma_{name}" not in variables
    }


def upgraded(result: xr.Dataset, version: int) -> xr.Dataset:
    """A result that was stored in this version of the format, as it would be stored today."""
    if version == 1:
        return result.rename(renamed_since_format_1(result.data_vars, result.attrs.get("measure")))
    return result


def plain(value: Any) -> Any:
    """A value in the types of strict JSON."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "mM":
        return value.astype(str).tolist()
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        return plain(value.tolist())
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    is_finite = isinstance(value, float) and math.isfinite(value)
    return value if is_finite or value is None or isinstance(value, str | int) else str(value)


def storable(result: xr.Dataset | pd.DataFrame) -> xr.Dataset:
    """The result with plain attributes and NumPy types, and free of any earlier encoding."""
    if isinstance(result, pd.DataFrame):
        table = result.reset_index(drop=not any(result.index.names))
        columns = {str(name): ("row", _in_numpy(column.array)) for name, column in table.items()}
        result = xr.Dataset(columns, attrs=result.attrs)
    result = result.drop_encoding()
    for name, variable in list(result.variables.items()):
        if not isinstance(variable.dtype, np.dtype):
            variable = result[name] = xr.Variable(
                variable.dims, _in_numpy(pd.array(variable.data)), variable.attrs
            )
        is_text = variable.dtype == object and _kind_of(variable.values) == "string"
        if variable.dtype.kind in "OUT" and not is_text:
            result[name] = xr.Variable(variable.dims, _one_type(variable.values), variable.attrs)
    for holder in (result, *result.variables.values()):
        holder.attrs = plain(holder.attrs)
    return result


def _in_numpy(values: Any) -> Any:
    """A pandas array's missing values become NaN among numbers."""
    if values.dtype.kind in "biuf" and values.isna().any():
        return values.to_numpy(float, na_value=np.nan)
    return np.asarray(values)


def _kind_of(values: Any) -> str:
    return str(pd.api.types.infer_dtype(values.ravel(), skipna=False))


def _one_type(values: Any) -> Any:
    kind = _kind_of(values)
    if kind in ("integer", "floating", "boolean") and values.size:
        return np.array(values.tolist())
    texts = values.astype(object)
    return texts if kind == "string" else np.vectorize(_text, otypes=[object])(texts)


def _text(value: Any) -> str:
    return "" if pd.isna(value) is True else str(value)


def tables_in(result: xr.Dataset) -> dict[tuple[Hashable, ...], list[Hashable]]:
    """A result's variables, by the dimensions of the table that each belongs in."""
    tables: dict[tuple[Hashable, ...], list[Hashable]] = {}
    for name, variable in sorted(result.data_vars.items(), key=lambda item: -item[1].ndim):
        own = next((dims for dims in tables if set(variable.dims) <= set(dims)), variable.dims)
        tables.setdefault(own, []).append(name)
    return tables


def dimensions_of(result: xr.Dataset) -> list[Hashable]:
    """Those of a result's table, in the order of the variable that has them all."""
    tables = tables_in(result)
    if len(tables) > 1:  # Its rows would pair values that have nothing to do with each other.
        choices = " or ".join(f"result[{names}]" for names in tables.values())
        raise OutputError(
            f"This result holds several tables. Select one, as {choices}; or save it as .zarr."
        )
    return list(dict.fromkeys([*next(iter(tables), ()), *result.dims]))


def tidy(result: xr.Dataset) -> pd.DataFrame:
    """A result as a table: a row for each combination of labels, a column for each variable.

    >>> import xarray as xr
    >>> tidy(xr.Dataset({"score": ("node", [0.75, 0.25])}, {"node": ["a", "b"]}))
      node  score
    0    a   0.75
    1    b   0.25
    """
    if not isinstance(result, xr.Dataset):
        raise InputError(f"Expected a measure's result, not a {type(result).__name__}.")
    if (size := table_bytes(result)) > setting("result-size"):
        raise LimitError(
            f"The table would take {format_bytes(size)} (the Dask setting mxdask.result-size). "
            "Select a part, or write it to a file, which goes piece by piece."
        )
    return table_of(result, dimensions_of(result))


def table_bytes(result: xr.Dataset) -> int:
    return 8 * len(result.variables) * math.prod(result.sizes.values())


def table_of(result: xr.Dataset, dimensions: list[Hashable]) -> pd.DataFrame:
    result, sizes = computed(result), {name: result.sizes[name] for name in dimensions}
    columns = {}
    for name in dict.fromkeys([*dimensions, *result.coords, *result.data_vars]):
        variable = result[name].variable
        values = variable.values.ravel()
        if values.dtype.kind in "OUT":  # Converting each label once is far quicker.
            codes = xr.Variable(variable.dims, np.arange(values.size).reshape(variable.shape))
            columns[name] = pd.Series(values).array.take(_spread(codes, sizes).ravel())
        else:
            columns[name] = _spread(variable, sizes).flatten()
    return pd.DataFrame(columns, copy=False)


def _spread(variable: Any, sizes: Mapping[Any, int]) -> Any:
    """A variable's values, repeated along the dimensions that it lacks."""
    return variable.set_dims(sizes).values


def chunk_runs(
    result: xr.Dataset, dimension: Hashable, size: float, most: float
) -> Iterator[tuple[slice, xr.Dataset]]:
    """Runs of whole chunks along a dimension, each about ``most`` out of ``size`` in all."""
    length = result.sizes[dimension]
    step = max(int(length * most / max(size, 1)), 1)
    chunks = [
        v.chunksizes[dimension] for v in result.variables.values() if dimension in v.chunksizes
    ]
    ends = np.cumsum(chunks[0]) if chunks else np.arange(1, length + 1)
    start = 0
    while True:
        stop = (
            int(ends[min(int(np.searchsorted(ends, start + step)), len(ends) - 1)]) if length else 0
        )
        yield slice(start, stop), result.isel({dimension: slice(start, stop)})
        if stop == length:
            return
        start = stop
