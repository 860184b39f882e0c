"""Results made a few snapshots at a time: joined now, or left lazy."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from dask.utils import format_bytes

from mxdask.arrays import Array, joined
from mxdask.errors import LimitError
from mxdask.execution.arrays import dask_array
from mxdask.execution.scheduler import compute, shares_memory
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, inline, task
from mxdask.network.layout import Layout

_MOST_RANKED_CELLS = 10**7


class Variable(NamedTuple):
    long_name: str
    units: str = "1"
    dtype: Any = np.float64

    @property
    def attrs(self) -> dict[str, str]:
        return {"long_name": self.long_name, "units": self.units}


def events_dataset(events: pd.DataFrame) -> xr.Dataset:
    """A ranked table of events in plain types. An event of the whole system has "" for a layer."""
    layers = [name for name in events if name.endswith("layer")]
    texts = {name: events[name].astype("string").fillna("").astype(object) for name in layers}
    return xr.Dataset.from_dataframe(events.assign(**texts)).assign_attrs(events.attrs)


def check_result_size(size: float, cure: str = "Select or aggregate layers or snapshots.") -> None:
    limit = setting("result-size")
    if size > limit:
        raise LimitError(
            f"The result would take {format_bytes(int(size))}, and the limit is "
            f"{format_bytes(limit)} (the Dask setting mxdask.result-size). {cure}"
        )


def check_node_values(layout: Layout, cells: int | None = None, itemsize: int = 8) -> None:
    """The same for a result with a value for each node in some cells; by default, in all."""
    size = float(itemsize) * (cells or math.prod(layout.shape)) * len(layout.nodes)
    check_result_size(size)


def check_ranking_size(layout: Layout, per_snapshot: int = 1) -> None:
    """For a ranking that goes through each snapshot's layers, and gives some values by node."""
    times, layers = layout.shape
    if times * layers > _MOST_RANKED_CELLS:
        raise LimitError(
            f"This would rank through {layers:,} layers in each of {times:,} snapshots, and the "
            f"limit is {_MOST_RANKED_CELLS:,} in all. Group some layers, or use a longer period."
        )
    check_node_values(layout, times * per_snapshot)


def check_series_size(
    variables: Mapping[str, Variable], sizes: Mapping[str, int], times: int, *, lazy: bool
) -> None:
    """The same for a result with a block of values for each time, of which a lazy one holds one."""
    per_value = sum(np.dtype(variable.dtype).itemsize for variable in variables.values())
    per_time = math.prod(sizes.values()) * per_value
    check_result_size(per_time, "Select or group some layers.")
    if not lazy:
        cure = "Use fewer layers or snapshots. In Python, and with no null, compute=False is lazy."
        check_result_size(per_time * times, cure)


def check_layer_pairs(
    layout: Layout, variables: Mapping[str, Variable], times: int, *, lazy: bool
) -> None:
    """The same, where a block has a value for each pair of layers."""
    check_series_size(variables, dict.fromkeys("ab", layout.shape[1]), times, lazy=lazy)


def joined_over_time(
    windows: Sequence[tuple[int, Task]],
    variables: Mapping[str, Variable],
    sizes: Mapping[str, int],
    label: str,
    *,
    lazy: bool,
) -> dict[str, tuple[Any, ...]]:
    """Dataset variables from tasks that each give a dict of arrays for a number of times."""
    lengths, tasks = zip(*windows, strict=True)
    if lazy:
        chunks = (lengths, *((size,) for size in sizes.values()))
        arrays = {
            name: dask_array(name, [inline(itemgetter(name), j) for j in tasks], chunks, v.dtype)
            for name, v in variables.items()
        }
    elif len(tasks) > 1 and shares_memory():
        # Each task copies its own part, so the result is held once and no core idles at the end.
        shape, stops = (sum(lengths), *sizes.values()), np.cumsum(lengths)
        arrays = {name: np.empty(shape, v.dtype) for name, v in variables.items()}
        spans = map(slice, stops - lengths, stops)
        fills = [partial(_fill, arrays, span) for span in spans]
        compute([task("join", *each) for each in zip(fills, tasks, strict=True)], label)
    else:
        parts = compute(tasks, label)
        arrays = {name: joined([part.pop(name) for part in parts]) for name in variables}
    return {name: (("time", *sizes), arrays[name], v.attrs) for name, v in variables.items()}


def _fill(arrays: Mapping[str, Array], span: slice, part: Mapping[str, Array]) -> None:
    for name, array in arrays.items():
        array[span] = part[name]
