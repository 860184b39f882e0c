"""Parquet files, a few row groups to a partition."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mxdask.errors import InputError
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, inline, task
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.ingest.columns import Selection, select
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.frames import frame_rows
from mxdask.network.sharding import consecutive_groups

_FRAME_ROWS = 1 << 16
_Part: TypeAlias = tuple[pa.Table, int]  # Rows, and the number of the first.
_Frames: TypeAlias = list[tuple[bytes, int]]  # The same, packed.


@contextmanager
def _opened(path: str) -> Iterator[pq.ParquetFile]:
    with files.open_bytes(path) as stream:
        try:
            source = stream if stream.seekable() else pa.BufferReader(stream.read())
            yield pq.ParquetFile(source)
        except pa.ArrowException as error:
            raise InputError(
                f"{shown(path)} is not a whole Parquet file: {error} Write it again."
            ) from None


def read_parquet(path: str, options: ReadOptions) -> EdgeTable:
    name = shown(path)
    with _opened(path) as file:
        stored = file.schema_arrow.names
        sizes = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
    # Folders such as year=2020/ stand for columns that the files leave out.
    folders = dict(unquote(part).split("=", 1) for part in name.split("/")[:-1] if "=" in part)
    folders = {column: value for column, value in folders.items() if column not in stored}
    selection = select([*stored, *folders], options, name)
    wanted = [selection.names[position] for position in selection.positions]
    columns = [column for column in wanted if column not in folders]
    parts = _parts(files.absolute(path), columns, sizes)
    partitions = [inline(_rows, part, name, selection, folders) for part in parts]
    return replace(selection.edge_table(name, partitions), size=sum(sizes))


def _parts(path: str, columns: list[str], sizes: list[int]) -> Iterator[Task]:
    """Tasks that each give some rows, and the number of the first."""
    size, starts = setting("partition-rows"), np.cumsum([0, *sizes]).tolist()
    for groups in consecutive_groups(np.array(sizes), size) if sizes else [range(0)]:
        first, rows = starts[groups.start], starts[groups.stop] - starts[groups.start]
        if rows <= 2 * size:
            yield inline(_row_groups, path, list(groups), columns, first)
            continue
        # A row group has no random access, so one task passes over a huge one and packs it anew.
        frames = task("unpack", _frames, path, list(groups), columns, min(size, _FRAME_ROWS), first)
        count = -(-rows // size)
        for number in range(count):
            yield inline(_unpacked, task("share-out", _share, frames, number, count))


def _row_groups(path: str, groups: list[int], columns: list[str], first: int) -> _Part:
    with _opened(path) as file:
        return file.read_row_groups(groups, columns, use_threads=False), first


def _frames(path: str, groups: list[int], columns: list[str], rows: int, first: int) -> _Frames:
    frames, packing = [], pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with _opened(path) as file:
        for batch in file.iter_batches(rows, groups, columns, use_threads=False):
            with pa.ipc.new_stream(frame := io.BytesIO(), batch.schema, options=packing) as writer:
                writer.write(batch)
            frames.append((frame.getvalue(), first))
            first += len(batch)
    return frames


def _share(frames: _Frames, number: int, count: int) -> _Frames:
    return frames[len(frames) * number // count : len(frames) * (number + 1) // count]


def _unpacked(frames: _Frames) -> _Part:
    return pa.concat_tables(pa.ipc.open_stream(data).read_all() for data, _ in frames), frames[0][1]


def _rows(part: _Part, name: str, selection: Selection, folders: dict[str, str]) -> RawPartition:
    table, first = part
    for column, value in folders.items():
        text = pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string())
        table = table.append_column(column, pa.repeat(text, len(table)))
    wanted = [selection.names[position] for position in selection.positions]
    return frame_rows(table.select(wanted), selection, name, first)
