"""Parquet files, a few row groups to a partition."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mxdask.errors import InputError
from mxdask.execution.settings import setting
from mxdask.execution.tasks import inline
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.ingest.columns import Selection, select
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.notation import Notation
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.frames import frame_rows, layer_order
from mxdask.io.sources.packing import shared_out
from mxdask.network.sharding import consecutive_groups

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
_BATCH_ROWS = 1 << 16


@contextmanager
def opened_parquet(path: str) -> Iterator[pq.ParquetFile]:
    pa.array(pd.PeriodIndex([], freq="D"))  # So that pandas tells Arrow about its periods.
    with files.open_bytes(path) as stream:
        try:
            source = stream if stream.seekable() else pa.BufferReader(stream.read())
            yield pq.ParquetFile(
                source, page_checksum_verification=True, coerce_int96_timestamp_unit="us"
            )
        except pa.ArrowException as error:
            cure = "Write it again."
            if isinstance(path, files.Member) and path.is_in_folder:
                cure = (
                    f"{path.input} is a folder, so all its files are taken as Parquet. Name one, "
                    f"or a glob such as {path.input.rstrip('/')}/*{files.plain_name(path).suffix}."
                )
            raise InputError(f"{shown(path)} is not a whole Parquet file: {error} {cure}") from None


def read_parquet(path: str, options: ReadOptions) -> EdgeTable:
    name, size = shown(path), setting("partition-rows")
    with opened_parquet(path) as file:
        schema = file.schema_arrow
        sizes = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
    folders = path.folder_columns if isinstance(path, files.Member) else {}
    folders = {column: value for column, value in folders.items() if column not in schema.names}
    selection = select(
        [*schema.names, *folders], options, name, Notation(files.input_of(path), "Parquet")
    )
    stored = [schema.names[at] for at in selection.positions if at < len(schema)]
    batches = partial(_batches, files.absolute(path), stored, min(size, _BATCH_ROWS))
    starts, partitions = np.cumsum([0, *sizes]).tolist(), []
    for groups in consecutive_groups(np.array(sizes), size) if sizes else [range(0)]:
        first, rows = starts[groups.start], starts[groups.stop] - starts[groups.start]
        own = partial(batches, groups, first)
        shares = [inline(own)] if rows <= 2 * size else shared_out(own, -(-rows // size))
        partitions += [inline(_rows, share, name, selection, folders) for share in shares]
    table = replace(selection.edge_table(name, partitions), size=sum(sizes))
    at = selection.roles.get("layer", len(schema))
    if at < len(schema) and getattr(schema.types[at], "ordered", False):
        table.layers = layer_order(next(batches(range(len(sizes)), 0))[1][schema.names[at]])
    return table


def _batches(
    path: str, columns: list[str], size: int, groups: range, first: int
) -> Iterator[tuple[int, pa.Table]]:
    """Some rows at a time, and the number of the first."""
    with opened_parquet(path) as file:
        schema = file.schema_arrow.empty_table().select(columns).schema
        if not sum(file.metadata.row_group(group).num_rows for group in groups):
            yield first, schema.empty_table()
            return
        for column in file.schema:  # Spark and Hive write instants so, and name no zone.
            if column.physical_type == "INT96" and column.path in columns:
                instants = pa.field(column.path, pa.timestamp("us", "UTC"))
                schema = schema.set(columns.index(column.path), instants)
        for batch in file.iter_batches(size, list(groups), columns, use_threads=False):
            yield first, pa.table(batch).cast(schema)
            first += len(batch)


def _rows(
    share: Iterable[tuple[int, pa.Table]], name: str, selection: Selection, folders: dict[str, str]
) -> RawPartition:
    firsts, tables = zip(*share, strict=True)
    table = pa.concat_tables(tables)
    for column, value in folders.items():
        text = pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string())
        table = table.append_column(column, pa.repeat(text, len(table)))
    wanted = [selection.names[position] for position in selection.positions]
    return frame_rows(table.select(wanted), selection, name, firsts[0])
