"""A time column as numbers, or as dates on the clock of the chosen time zone."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Array
from mxdask.errors import InputError
from mxdask.io.edge_table import ReadOptions


def parse_times(values: pa.Array, options: ReadOptions, locate: Callable[[int], str]) -> Array:
    """Distinct time values as int64, float64 or datetime64[us]. ``locate`` places a value."""
    parsed = values.to_pandas(date_as_object=False)
    if pd.api.types.is_string_dtype(parsed):
        numbers = pd.to_numeric(parsed, errors="coerce")
        if numbers.notna().iloc[0]:
            parsed = numbers
        else:
            zoned = parsed.str.contains(r":\d\d(?:\.\d+)?\s*(?:Z|[+-]\d\d:?\d\d)$").any()
            parsed = pd.to_datetime(parsed, format="ISO8601", errors="coerce", utc=zoned)
    if isinstance(parsed.dtype, pd.DatetimeTZDtype):
        parsed = parsed.dt.tz_convert(options.timezone).dt.tz_localize(None)
    times: Array = parsed.to_numpy()
    unreadable = ~np.isfinite(times) if times.dtype.kind in "iufM" else np.ones(len(times), bool)
    if unreadable.any():
        first = int(unreadable.argmax())
        raise InputError(
            f"{locate(first)}: cannot read {values[first].as_py()!r} as a time. "
            "Write a number, or a date such as 2013-04-23."
        )
    if times.dtype.kind == "M":
        return times.astype("M8[us]")
    return times.astype(np.int64 if (times == np.floor(times)).all() else np.float64)
