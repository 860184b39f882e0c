"""CSV, TSV and their kin. A large file is cut at rows into segments, which Arrow parses."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from mxdask.errors import InputError, LimitError
from mxdask.execution.settings import setting
from mxdask.execution.tasks import inline
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.ingest.columns import Selection
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.factorizing import may_hold
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.byte_ranges import WINDOW, ByteRange, file_ranges, share_count, stream_ranges
from mxdask.io.sources.dialects import Dialect, dialects_for
from mxdask.io.sources.sheets import (
    HEAD_ROWS,
    Heading,
    Record,
    find_heading,
    gather,
    is_footer,
    least_width,
)

_HEAD_BYTES = 1 << 20
_FOOTER_BYTES = 1 << 12
_BYTES_A_ROW = 32
_USUAL_PACKING = 5
_ROW_END = re.compile(rb"\n|\r(?=[^\n])")
_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class _File:
    path: str
    name: str
    encoding: str
    dialect: Dialect
    selection: Selection
    lines_above: int  # Before the data.
    header: bytes  # The line as it is written, or nothing.

    @property
    def can_cut(self) -> bool:
        """Whether a line ends in the byte that it does in UTF-8."""
        return "\n".encode(self.encoding) == b"\n"


class _Segment(NamedTuple):
    data: bytearray  # Whole rows, in UTF-8.
    place: Callable[[int], str]  # From a line of the segment to its place, for messages.
    is_last: bool


def read_delimited(path: str, options: ReadOptions) -> EdgeTable:
    name = shown(path)
    with files.open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
        can_seek = stream.seekable()
    is_whole = len(head) < _HEAD_BYTES
    text, encoding = files.decoded(head if is_whole else _whole_lines(head), options.encoding)
    text = text.removeprefix("\ufeff")
    if "\0" in text[:64].partition("\n")[0]:
        raise InputError(
            f"{name} is not a table in text. If it is compressed, Parquet or Excel, give it its "
            "suffix; if it is text, name its encoding with encoding= (--encoding)."
        )
    dialect, records, heading = _understand(text, is_whole, options, name)
    data = records[heading.start :]
    lines_above = data[0].line - 1 if data else len(_LINE_END.findall(text)) + 1
    encoding = options.encoding or encoding
    header = b""
    if heading.header:
        line = heading.header.line
        header = _LINE_END.split(text, maxsplit=line)[line - 1].encode()
    size = len(head) if is_whole else files.size_of(path) or 0
    if files.compression_of(path) and not is_whole:
        size *= _USUAL_PACKING
    file = _File(
        files.absolute(path), name, encoding, dialect, heading.selection, lines_above, header
    )
    count = share_count(size, setting("partition-rows") * _BYTES_A_ROW) if file.can_cut else 1
    # The first segment holds whatever is above the data.
    above = max((end.end() for end in islice(_LINE_END.finditer(text), lines_above)), default=0)
    ranges = (
        file_ranges(size, count, 4 * above + 4)
        if can_seek or is_whole
        else stream_ranges(file.path, count)
    )
    table = heading.edge_table(name, [inline(_rows, file, byte_range) for byte_range in ranges])
    table.size = size // _BYTES_A_ROW
    if not (options.encoding or encoding.startswith("utf")):
        table.notes.append(f"Not UTF-8, so read as {encoding}. For another, pass encoding.")
    return table


def _whole_lines(head: bytes) -> bytes:
    """A file's start, cut where it splits no character."""
    if b"\0" in head[:64]:
        return head[: max(head.rfind(b"\n"), 0) & -2 or None]
    return head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1 or None]


def _understand(
    text: str, is_whole: bool, options: ReadOptions, name: str
) -> tuple[Dialect, list[Record], Heading]:
    """The dialect under which the columns are found, the first records, and the heading."""
    failures = []
    for dialect in dialects_for(text, options, is_whole):
        try:
            records = _head(dialect.records(text, partial(_line, name, 0)), is_whole)
            if dialect.separator == " ":  # A leading # or % is not a column.
                records = [_with_comment_sign_joined(record) for record in records]
            return dialect, records, find_heading(records, options, name)
        except InputError as error:
            failures.append(error)
            if options.header is False or str(options.source).isdecimal():
                break  # Only names can tell that another separator is right.
    raise failures[0]


def _with_comment_sign_joined(record: Record) -> Record:
    line, cells = record
    return Record(line, [" ".join(cells[:2]), *cells[2:]]) if cells[0] in ("#", "%") else record


def _head(records: Iterator[Record], is_whole: bool) -> list[Record]:
    head: list[Record] = []
    try:
        head.extend(islice(records, HEAD_ROWS))
    except InputError:
        if is_whole or len(head) < 2:  # Else the sample may just end inside quotes.
            raise
    return head


def _line(name: str, above: int, line: int) -> str:
    return f"{name}, line {above + line}"


def _row_start(window: bytes, file: _File) -> int:
    """Where a row starts, in the bytes after a cut. The segments on both sides ask, and agree.

    A line break may be inside quotes, so whole rows must follow it. Should that mislead, the
    segment before ends inside quotes and is refused.
    """
    cell, separator = (
        file.dialect.cell_pattern(inner_quotes=False),
        re.escape(file.dialect.separator),
    )
    first = _ROW_END.search(window)
    if first is None and len(window) == WINDOW:
        raise LimitError(f"{file.name} has a row of over {WINDOW >> 20} MiB. Is it a table?")
    # Rows may also be blank or end in empty cells. It takes many of any width to show as much.
    for more_cells, count in ((f"{{{len(file.selection.names) - 1}}}", 3), ("*", 100)):
        row = rf"{cell}(?:{separator}{cell}){more_cells}[\r\n]++"
        rows = re.compile(rf"(?:{row}){{{count}}}|(?:{row})*\Z".encode())
        for end in islice(_ROW_END.finditer(window), 1000):
            if rows.match(window, end.end()):
                return end.end()
    return first.end() if first else len(window)


def _segments(file: _File, byte_range: ByteRange) -> Iterator[_Segment]:
    return (_segment(file, *part) for part in byte_range.parts(file.path, file.can_cut))


def _segment(file: _File, start: int, stop: int | None, data: bytearray) -> _Segment:
    skipped = _row_start(bytes(data[:WINDOW]), file) if start else 0
    if stop is not None:
        del data[stop - start + _row_start(bytes(data[stop - start :]), file) :]
    del data[:skipped]
    first = start + skipped
    if not data.isascii() or not file.can_cut or "2022" in file.encoding:
        try:
            data = bytearray(data.decode(file.encoding), "utf-8")
        except UnicodeError as error:
            before = data[: getattr(error, "start", 0)].decode(file.encoding, "replace")
            line = _lines_before(file, first) + len(_LINE_END.findall(before)) + 1
            raise InputError(
                f"{file.name}, line {line} is not in {file.encoding}. Name the file's encoding, "
                "as in encoding='cp1252' (--encoding)."
            ) from None
    if not start:
        above = re.match(
            rb"(?:\xef\xbb\xbf)?(?:[^\r\n]*(?:\r\n?|\n|\Z)){%d}" % file.lines_above, data
        )
        del data[: above.end() if above else 0]
    return _Segment(data, partial(_line_in_segment, file, first), stop is None)


def _lines_before(file: _File, offset: int) -> int:
    lines, last = 0, b""
    with files.open_bytes(file.path) as stream:
        while offset > 0 and (block := stream.read(min(offset, 1 << 24))):
            lines += block.count(b"\n") + block.count(b"\r") - (last + block).count(b"\r\n")
            offset, last = offset - len(block), block[-1:]
    return lines


def _line_in_segment(file: _File, first: int, line: int) -> str:
    return _line(file.name, _lines_before(file, first) if first else file.lines_above, line)


def _place(file: _File, byte_range: ByteRange, row: int) -> str:
    """Only an error needs a row's line, so the segment is read again to find it."""
    rows = (
        (place, record.line)
        for data, place, _ in _segments(file, byte_range)
        for record in file.dialect.records(data.decode(), place)
    )
    place, line = next(islice(rows, row, None))
    return place(line)


def _rows(file: _File, byte_range: ByteRange) -> RawPartition:
    parts = [_columns(file, segment) for segment in _segments(file, byte_range)]
    columns = {at: _end_to_end([own[at] for own, _ in parts]) for at in parts[0][0]}
    semicolons = file.dialect.separator == ";"
    locate = partial(_place, file, byte_range._replace(frames=None))
    rows = file.selection.rows(columns, locate, from_text=True, semicolons=semicolons)
    return replace(rows, footer=parts[-1][1])


def _end_to_end(parts: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    return pa.chunked_array(
        [c for part in parts for c in part.cast(pa.string()).chunks], pa.string()
    )


def _columns(file: _File, segment: _Segment) -> tuple[dict[int, pa.ChunkedArray], int]:
    """The needed columns by position, and the number of rows in the footer."""
    (data, place, is_last), selection = segment, file.selection
    footer = _cut_footer(data, file) if is_last else 0
    table = _regular_table(data, file)
    # One quick look at a column rules out both a second header and rows of bare separators.
    if table is None or may_hold(table.column(0), [_first_name(file)]):
        _refuse_second_header(data, file.header, place)
        if table is None or _has_blank_row(table):
            records = file.dialect.records(data.decode(), place)
            return gather(records, selection.names, selection.positions, place), footer
    return dict(zip(selection.positions, table.columns, strict=True)), footer


def _first_name(file: _File) -> str:
    """The header's cell in the first column that is read."""
    header = _regular_table(bytearray(file.header), file) if file.header else None
    return "" if header is None else str(header.column(0)[0])


def _cut_footer(data: bytearray, file: _File) -> int:
    """Remove the totals and notes at the end of the file, and say how many rows they were."""
    selection, rows = file.selection, 0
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
        del data[-len(line) :]
        rows += len(records)
    return rows


def _refuse_second_header(data: bytearray, header: bytes, place: Callable[[int], str]) -> None:
    """Files that were joined end to end keep their headers, which would pass for edges."""
    at = data.find(header) if len(header) > len("i,j") else -1
    while at >= 0:
        before, after = data[max(at - 1, 0) : at], data[at + len(header) : at + len(header) + 1]
        if before in b"\r\n" and after in b"\r\n":
            line = len(_LINE_END.findall(data[:at].decode())) + 1
            raise InputError(
                f"{place(line)} repeats the header. Remove it, or give the parts as a list."
            )
        at = data.find(header, at + 1)


def _regular_table(data: bytearray, file: _File) -> pa.Table | None:
    names = list(map(str, range(len(file.selection.names))))
    return file.dialect.regular_table(data, names, [names[at] for at in file.selection.positions])


def _has_blank_row(table: pa.Table) -> bool:
    for number in range(table.num_columns):
        column = table.column(number)
        blank = pc.or_(pc.equal(pc.binary_length(column), 0), pc.ascii_is_space(column))
        if not pc.any(blank).as_py():
            return False
        table = table.filter(blank)
    return True
