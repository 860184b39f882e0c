"""CSV, TSV and their kin. A large file is cut at rows into segments, which Arrow parses.

There is a cut in each block of the file, whatever the size of the partitions.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice, pairwise
from math import inf
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from mxdask.errors import InputError, LimitError
from mxdask.execution.scheduler import shares_memory, thread_count
from mxdask.execution.settings import setting
from mxdask.execution.tasks import inline
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.ingest.columns import Selection
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.notation import Notation
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.dialects import MAX_ROW, Dialect, first_fit
from mxdask.io.sources.packing import shared_out
from mxdask.io.sources.sheets import find_heading, gather, is_footer, least_width

BLOCK = 1 << 20
_FOOTER_BYTES = 1 << 12
_BYTES_A_ROW = 32
_USUAL_PACKING = 5
# Fewer threads share the rows of so many partitions, as each partition has to number its labels.
_LEAST_AT_ONCE = 4


@dataclass(frozen=True)
class _File:
    path: str
    name: str
    dialect: Dialect
    selection: Selection
    lines_above: int  # Before the data.
    header: list[str] | None
    block: int  # In bytes, or -1 if the encoding allows no cuts.


class _Segment(NamedTuple):
    """Whole rows."""

    offset: int  # In the file.
    data: bytes
    is_last: bool


def read_delimited(path: str, options: ReadOptions) -> EdgeTable:
    name = shown(path)
    with files.open_bytes(path) as stream:
        head, can_seek = stream.read(BLOCK), stream.seekable()
    is_whole = len(head) < BLOCK
    text, encoding = files.decoded(head if is_whole else _whole_lines(head), options.encoding, name)
    if "\0" in text[:64].partition("\n")[0]:
        raise InputError(
            f"{name} is not a table in text. If it is compressed, Parquet or Excel, give it its "
            "suffix; if it is text, name its encoding with encoding= (--encoding)."
        )
    dialect, sheet, heading = first_fit(
        text, name, lambda sheet: find_heading(sheet.head(), options, name), options, is_whole
    )
    lines_above = 0
    if heading.start:
        last = sheet.head()[heading.start - 1]
        lines_above = last.line + files.line_count(",".join(last.cells).encode())
    notation = Notation(files.input_of(path), "text", *dialect, encoding)
    heading = replace(heading, selection=replace(heading.selection, notation=notation))
    can_cut = b"\n".decode(encoding, "replace") == "\n" and "2022" not in encoding
    header = heading.header.cells if heading.header else None
    block = BLOCK if can_cut else -1
    file = _File(files.absolute(path), name, dialect, heading.selection, lines_above, header, block)
    size = len(head) if is_whole else files.size_of(path) or 0
    if files.compression_of(path) and not is_whole:
        size *= _USUAL_PACKING
    parts = _partition_count(size, has_intervals="end" in heading.selection.roles) if can_cut else 1
    if can_seek or parts == 1:
        firsts = [size // BLOCK * number // parts for number in range(parts)]
        shares = [inline(_segments, file, *ends) for ends in pairwise([*firsts, inf])]
    else:
        shares = shared_out(partial(_segments, file, 0), parts)
    table = heading.edge_table(name, [inline(_rows, file, share) for share in shares])
    table.size = size // _BYTES_A_ROW
    if not (options.encoding or encoding.startswith("utf")):
        table.notes.append(f"Not UTF-8, so read as {encoding}. For another, pass encoding.")
    return table


def _whole_lines(head: bytes) -> bytes:
    """A file's start, cut where it splits no character."""
    if b"\0" in head[:64]:
        return head[: max(head.rfind(b"\n"), 0) & -2 or None]
    return head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1 or None]


def _partition_count(size: int, has_intervals: bool) -> int:
    """Each thread gets equally many partitions, and each partition a block at least."""
    threads = at_once = thread_count()
    if shares_memory() and not has_intervals:  # A row with an interval may make many edges.
        at_once = max(threads, _LEAST_AT_ONCE)
    each = max(round(size / (setting("partition-rows") * _BYTES_A_ROW * at_once)), 1)
    return max(min(each * threads, size // BLOCK), 1)


def _segments(file: _File, first: int, stop: float = inf) -> Iterator[_Segment]:
    """The segments that start in the blocks from ``first`` to before ``stop``."""
    offset, pieces = 0, None if first else list[bytes | memoryview]()
    with files.open_bytes(file.path) as stream:
        files.skip(stream, first * file.block)
        for number in count(first):
            block = stream.read(file.block)
            # What stands above the rows is in the first segment, and what is below in the last.
            is_last = len(block) != file.block
            cut = file.dialect.row_start(block) if number and not is_last else None
            if pieces is not None:
                pieces.append(block[:cut])
                if cut is not None or is_last:
                    yield _Segment(offset, b"".join(pieces), is_last)
                elif len(pieces) * file.block > MAX_ROW:
                    place = _line(file, offset, 1)
                    raise LimitError(
                        f"{place}: a row near here has over {MAX_ROW >> 20} MiB. Is it a table?"
                    )
            if is_last or (number >= stop and (cut is not None or pieces is None)):
                return
            if cut is not None:
                offset, pieces = number * file.block + cut, [memoryview(block)[cut:]]


def _line(file: _File, offset: int, line: int) -> str:
    """The place of a segment's line. Only an error needs it, so the file is read again."""
    last = b""
    with files.open_bytes(file.path) as stream:
        while offset > 0 and (block := stream.read(min(offset, 1 << 24))):
            line += files.line_count(block) - (last + block[:1] == b"\r\n")
            offset, last = offset - len(block), block[-1:]
    return f"{file.name}, line {line}"


def _body(file: _File, segment: _Segment) -> tuple[bytes, Callable[[int], str]]:
    """A segment's rows in UTF-8, and what places its lines."""
    (offset, data, _), encoding = segment, file.selection.notation.encoding
    if not data.isascii() or file.block < 0:
        text = files.strictly_decoded(data, encoding, partial(_line, file, offset))
        # Files that were joined end to end may each start with a byte-order mark.
        data = text.replace("\n\ufeff", "\n").encode()
    above = 0 if offset else file.lines_above
    if above and (lines := re.match(rb"(?:[^\r\n]*(?:\r\n?|\n|\Z)){%d}" % above, data)):
        data = data[lines.end() :]
    return data, lambda line: _line(file, offset, above + line)


def _place(file: _File, offset: int, row: int) -> str:
    """The place of a row, counted from the segment at this offset."""
    bodies = (_body(file, segment) for segment in _segments(file, offset // file.block))
    rows = (
        (place, record.line)
        for data, place in bodies
        for record in file.dialect.records(data.decode(), place)
    )
    place, line = next(islice(rows, row, None))
    return place(line)


def _rows(file: _File, segments: Iterable[_Segment]) -> RawPartition:
    selection, offsets, footer = file.selection, [], 0
    chunks: dict[int, list[pa.Array]] = {at: [] for at in selection.positions}
    for segment in segments:
        offsets.append(segment.offset)
        data, place = _body(file, segment)
        if segment.is_last:
            data, footer = _without_footer(data, file)
        for at, column in _columns(file, data, place).items():
            chunks[at] += column.chunks
    columns = {at: pa.chunked_array(own, pa.string()) for at, own in chunks.items()}
    locate = partial(_place, file, min(offsets, default=0))
    return replace(selection.rows(columns, locate, from_text=True), footer=footer)


def _columns(file: _File, data: bytes, place: Callable[[int], str]) -> dict[int, pa.ChunkedArray]:
    """The needed columns by position. ``csv`` takes the rows that Arrow cannot."""
    names, positions = file.selection.names, file.selection.positions
    table = file.dialect.regular_table(data, [*map(str, range(len(names)))], [*map(str, positions)])
    header = [file.header[at].strip() if file.header else "" for at in positions]
    if table is not None and not _has_blank_row_or(header, table):
        return dict(zip(positions, table.columns, strict=True))
    records = file.dialect.records(data.decode(), place)
    return gather(records, names, positions, place, file.header)


def _has_blank_row_or(row: list[str], table: pa.Table) -> bool:
    first = table.column(0)  # A quick look at it rules out nearly every row.
    table = table.filter(pc.or_(pc.less(first, "!"), pc.starts_with(first, row[0] or " ")))
    for number, cell in enumerate(row):
        if len(table):
            cells = pc.utf8_trim_whitespace(table.column(number))
            table = table.filter(pc.is_in(cells, pa.array(["", cell])))
    return bool(len(table))


def _without_footer(data: bytes, file: _File) -> tuple[bytes, int]:
    """Without the totals and notes at the end of the file, and how many rows those were."""
    selection, end, rows = file.selection, len(data), 0
    least = least_width(selection.names, selection.positions)
    lines = data[-_FOOTER_BYTES:].splitlines(keepends=True)
    for line in reversed(lines[len(data) > _FOOTER_BYTES :]):
        if line.count(b'"') % 2:  # It may end a cell of several lines.
            break
        try:
            records = list(file.dialect.records(line.decode(), str))
        except InputError:
            break
        if not all(is_footer(cells, selection.ends, least) for _, cells in records):
            break
        end, rows = end - len(line), rows + len(records)
    return data[:end], rows
