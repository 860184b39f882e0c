"""Parquet files, a few row groups to a partition."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mxdask.errors import InputError
from mxdask.execution.jobs import inline
from mxdask.execution.settings import setting
from mxdask.io import files
from mxdask.io.columns import Selection, select
from mxdask.io.edge_table import EdgeTable, ReadOptions, Rows
from mxdask.io.frames import frame_rows
from mxdask.network.sharding import consecutive_groups


@contextmanager
def _opened(path: str) -> Iterator[pq.ParquetFile]:
    with files.open_bytes(path) as stream:
        try:
            yield pq.ParquetFile(stream if stream.seekable() else pa.BufferReader(stream.read()))
        except pa.ArrowException as error:
            raise InputError(
                f"{files.shown(path)} is not a whole Parquet file: {error} Write it again."
            ) from None


def read_parquet(path: str, options: ReadOptions) -> EdgeTable:
    name = files.shown(path)
    with _opened(path) as file:
        stored = file.schema_arrow.names
        sizes = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
    # Folders such as year=2020/ stand for columns that the files leave out.
    folders = dict(unquote(part).split("=", 1) for part in name.split("/")[:-1] if "=" in part)
    folders = {column: value for column, value in folders.items() if column not in stored}
    selection = select([*stored, *folders], options, name)
    size, starts = setting("partition-rows"), np.cumsum([0, *sizes]).tolist()
    partitions = []
    for groups in consecutive_groups(np.array(sizes), size) if sizes else [range(0)]:
        first, rows = starts[groups.start], starts[groups.stop] - starts[groups.start]
        # A huge row group is shared out. Each task passes over the rows before its own.
        for skipped in range(0, max(rows, 1), size if rows > 2 * size else max(rows, 1)):
            count = min(size, rows - skipped) if rows > 2 * size else rows
            span = _Span(list(groups), skipped, count, first + skipped)
            partitions.append(inline(_rows, files.absolute(path), name, span, selection, folders))
    table = selection.edge_table(name, partitions)
    table.size = sum(sizes)
    return table


class _Span(NamedTuple):
    groups: list[int]
    skipped: int
    rows: int
    first: int  # In the whole file.


def _rows(path: str, name: str, span: _Span, selection: Selection, folders: dict[str, str]) -> Rows:
    wanted = [selection.names[position] for position in selection.positions]
    stored = [column for column in wanted if column not in folders]
    with _opened(path) as file:
        parts, passed = [file.schema_arrow.empty_table().select(stored)], 0
        for batch in file.iter_batches(row_groups=span.groups, columns=stored, use_threads=False):
            start, stop = max(span.skipped - passed, 0), span.skipped + span.rows - passed
            if start < len(batch):
                parts.append(pa.table(batch[start:stop]).select(stored))
            passed += len(batch)
            if stop <= len(batch):
                break
    table = pa.concat_tables(parts[1:] or parts)
    for column in wanted[len(stored) :]:
        value = None if folders[column] == "__HIVE_DEFAULT_PARTITION__" else folders[column]
        table = table.append_column(column, pa.repeat(pa.scalar(value, pa.string()), len(table)))
    return frame_rows(table, selection, name, span.first)
