"""The edge tables that ``mx.write`` makes, which also say which layers are directed."""

from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa

from mxdask.errors import InputError
from mxdask.execution.jobs import inline, job
from mxdask.execution.scheduler import compute, in_process
from mxdask.io.edge_table import EdgeTable, ReadOptions, Rows
from mxdask.io.labels import TEXT
from mxdask.io.results.spreadsheet import unescaped

DIRECTED_COLUMN = "mxdask_directed"
_TRUTHS = {"true": True, "false": False}


def as_exported(
    table: EdgeTable, read_again: Callable[[ReadOptions], EdgeTable], options: ReadOptions
) -> EdgeTable:
    """The table with its labels exactly as they were, and its layers' order and directions."""
    table = replace(table, partitions=[inline(_as_written, rows) for rows in table.partitions])
    if options.layer not in (None, "layer") or "layer" not in table.columns:
        return table
    two_columns = ReadOptions(
        source="layer",
        target=DIRECTED_COLUMN,
        where=options.where,
        separator=options.separator,
        encoding=options.encoding,
    )
    jobs = [job("list-layers", _directions, rows) for rows in read_again(two_columns).partitions]
    with in_process():
        found = [pair for pairs in compute(jobs) for pair in pairs]
    skipped = ["", *map(str, options.missing or ())]
    layers = {name: is_directed for name, is_directed in found if name not in skipped}
    for name, is_directed in found:
        if layers.get(name, is_directed) != is_directed:
            raise InputError(
                f"{table.name} has layer {name!r} as both directed and not. Mend its column "
                f"{DIRECTED_COLUMN!r}."
            )
    return replace(table, layers=list(layers), directed_layers=list(filter(layers.get, layers)))


def _as_written(rows: Rows) -> Rows:
    table = rows.table
    for position, role in enumerate(table.column_names):
        if rows.from_text and role in ("source", "target", "layer"):
            table = table.set_column(position, role, unescaped(table[role]))
    return replace(rows, table=table, from_text=False, padded=False)


def _directions(rows: Rows) -> list[tuple[str, bool]]:
    """Each layer and whether it is directed, in the order of the rows."""
    table = _as_written(rows).table
    layers, flags = (table[role].cast(TEXT).fill_null("") for role in ("source", "target"))
    distinct = pa.table({"layer": layers, "flag": flags}).to_pandas().drop_duplicates()
    for row, flag in distinct.flag.items():
        if flag.strip().lower() not in _TRUTHS:
            raise InputError(
                f"{rows.locate(row)}: {DIRECTED_COLUMN} is True or False, not {flag!r}."
            )
    return [(name, _TRUTHS[flag.strip().lower()]) for name, flag in distinct.to_numpy()]
