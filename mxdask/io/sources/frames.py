"""pandas, Dask and Arrow tables."""

from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from mxdask.execution.settings import edges_per_task, setting
from mxdask.execution.tasks import inline, partitions_of
from mxdask.io.ingest.columns import Selection, select
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.labels import is_plain, label_array
from mxdask.io.ingest.notation import IN_MEMORY, Notation
from mxdask.io.ingest.options import ReadOptions


def row_place(table: str, first: int, row: int) -> str:
    return f"{table}, row {first + row} (from 0)"


def read_frame(
    frame: Any, options: ReadOptions, name: str = "The table", kind: str = IN_MEMORY
) -> EdgeTable:
    """A table in this process's memory."""
    is_arrow = isinstance(frame, pa.Table)
    names = frame.column_names if is_arrow else frame.columns.tolist()
    selection = select(names, options, name, Notation(name, kind))
    needed = frame.select(selection.positions) if is_arrow else frame.iloc[:, selection.positions]
    parts = needed if is_arrow else needed.iloc
    size = min(setting("partition-rows"), edges_per_task(2 * len(frame)))  # One for each thread.
    partitions = [
        inline(frame_rows, parts[start : start + size], selection, name, start)
        for start in range(0, max(len(frame), 1), size)
    ]
    table = selection.edge_table(name, partitions)
    if (at := selection.roles.get("layer")) is not None:
        table.layers = layer_order(frame.column(at) if is_arrow else frame.iloc[:0, at])
    return table


def layer_order(column: pd.Series | pa.ChunkedArray) -> list[Any]:
    """The categories of an ordered categorical, else nothing."""
    if isinstance(column, pd.Series):
        return column.cat.categories.tolist() if getattr(column.dtype, "ordered", False) else []
    if not (getattr(column.type, "ordered", False) and column.num_chunks):
        return []
    return list(column.unify_dictionaries().chunks[0].dictionary.to_pylist())


def read_dask_frame(frame: Any, options: ReadOptions, name: str = "The table") -> EdgeTable:
    names = frame.columns.tolist()
    selection = select(names, options, name, Notation(name, IN_MEMORY))
    needed = frame[[names[position] for position in selection.positions]]
    partitions = [
        inline(frame_rows, partition, selection, f"{name}, partition {number}", 0)
        for number, partition in enumerate(partitions_of(needed))
    ]
    table = selection.edge_table(name, partitions, on_cluster=True)
    layers = frame[names[selection.roles["layer"]]] if "layer" in selection.roles else None
    if layers is not None and getattr(layers.dtype, "ordered", False):
        table.layers = layer_order(layers.partitions[0].compute())  # Dask may not know them.
    return table


def frame_rows(needed: Any, selection: Selection, name: str, first: int) -> RawPartition:
    """A partition, from a table of just the needed columns."""
    if isinstance(needed, pa.Table):
        columns = needed.columns
    else:
        weight = selection.roles.get("weight")
        columns = [
            _column(needed.iloc[:, number], is_weight=position == weight)
            for number, position in enumerate(selection.positions)
        ]
    by_position = dict(zip(selection.positions, map(_plainly_typed, columns), strict=True))
    return selection.rows(by_position, partial(row_place, name, first))


def _column(values: pd.Series, is_weight: bool) -> pa.ChunkedArray:
    if is_weight and values.dtype in ("f4", "f8"):
        return pa.chunked_array([values.to_numpy()])  # NaN stays NaN, and is refused.
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.start_time
    return pa.chunked_array([label_array(values)])


def _plainly_typed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if getattr(column.type, "extension_name", "") == "pandas.period":
        return _column(column.to_pandas(), is_weight=False)
    if not is_plain(column.type):
        with suppress(pa.ArrowException):  # Some writers of Parquet leave text as bytes.
            if not isinstance(column.type, pa.BaseExtensionType):
                return column.cast(pa.large_string())
        return pa.chunked_array([label_array(column.to_pylist())])
    return column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column
