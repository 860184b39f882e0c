"""pandas, Dask and Arrow tables."""

from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from mxdask.execution.jobs import inline, partitions_of
from mxdask.execution.settings import setting
from mxdask.io.columns import choose_columns, describe_columns
from mxdask.io.edge_table import EdgeTable, ReadOptions, Rows
from mxdask.io.labels import label_array


def row_place(table: str, first: int, row: int) -> str:
    return f"{table}, row {first + row} (from 0)"


def read_frame(frame: Any, options: ReadOptions) -> EdgeTable:
    """A table in this process's memory."""
    names = frame.column_names if isinstance(frame, pa.Table) else frame.columns.tolist()
    chosen = choose_columns(names, options, "The table")
    size = setting("partition-rows")
    parts = frame if isinstance(frame, pa.Table) else frame.iloc
    partitions = [
        inline(_rows, parts[start : start + size], chosen, "The table", start)
        for start in range(0, max(len(frame), 1), size)
    ]
    layers: list[Any] = []
    if isinstance(frame, pd.DataFrame) and "layer" in chosen:
        kind = frame.dtypes.iloc[chosen["layer"]]
        if isinstance(kind, pd.CategoricalDtype) and kind.ordered:
            layers = kind.categories.tolist()
    return EdgeTable(
        "The table", partitions, layers=layers, notes=[describe_columns(names, chosen)]
    )


def read_dask_frame(frame: Any, options: ReadOptions) -> EdgeTable:
    names = frame.columns.tolist()
    chosen = choose_columns(names, options, "The table")
    needed = frame[[names[position] for position in chosen.values()]]
    in_order = {role: position for position, role in enumerate(chosen)}
    partitions = [
        inline(_rows, partition, in_order, f"Partition {number} of the table", 0)
        for number, partition in enumerate(partitions_of(needed))
    ]
    notes = [describe_columns(names, chosen)]
    return EdgeTable("The table", partitions, on_cluster=True, notes=notes)


def _rows(frame: Any, chosen: dict[str, int], name: str, first: int) -> Rows:
    if isinstance(frame, pa.Table):
        columns = {role: frame.column(position) for role, position in chosen.items()}
    else:
        columns = {role: _column(frame.iloc[:, at], role) for role, at in chosen.items()}
    return Rows(pa.table(columns), partial(row_place, name, first))


def _column(values: pd.Series, role: str) -> pa.Array:
    if role == "weight" and values.dtype in ("f4", "f8"):
        return pa.array(values.to_numpy())  # NaN stays NaN, and is refused.
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.start_time
    return label_array(values)
