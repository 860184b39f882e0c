"""How a text file writes its cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mxdask.errors import InputError
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.sheets import COMMENT, HEAD_ROWS, Record, Sheet

Found = TypeVar("Found")

MAX_ROW = 16 << 20
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_QUOTES = re.compile(rb'"+')
_ROW_END = r"(?:\r?\n|\r(?=[^\n]))"


class Dialect(NamedTuple):
    separator: str
    quoted: bool = True

    def cell_pattern(self) -> str:
        """A cell that every reader takes the same way: wholly in quotes, or not opened by one."""
        ends = rf"\x{ord(self.separator):02x}\r\n"
        padding = "" if self.separator == " " else " *"
        return rf'(?:"(?:[^"]|"")*"|{padding}(?:[^" {ends}][^{ends}]*)?)'

    def row_start(self, block: bytes) -> int | None:
        """Where a row starts, in bytes from the middle of a file, which may be inside quotes.

        Quotes within a cell are doubled, so only an odd number of them opens or closes one. With
        text before them they close it, and else with text after them they open it.
        """
        mark, half = rf"\x{ord(self.separator):02x}", len(block) // 2
        if (line := re.search(_ROW_END.encode(), block)) is None:
            return None
        cell, gaps = f"(?> *{self.cell_pattern()})", f"{self.separator}\r\n".encode()
        padding = b" ".strip(gaps)
        start: int | None = line.end()
        for quotes in _QUOTES.finditer(block, line.end()) if self.quoted and b'"' in block else ():
            first, after = quotes.span()
            if first > half:
                break
            if (after - first) % 2 == 0:
                continue
            start, follows_gap = (
                None,
                block[max(first - 80, 0) : first].rstrip(padding)[-1:] in gaps,
            )
            if not follows_gap or block[after : after + 1] not in gaps:
                own = cell if follows_gap else rf"[^{mark}\r\n]*"
                end = re.compile(f"{own}(?:{mark}{cell})*{_ROW_END}".encode()).match(block, first)
                return end.end() if end else None
        return start

    def is_regular(self, data: bytes | bytearray) -> bool:
        if not self.quoted or b'"' not in data:
            return True
        cell = self.cell_pattern()
        pattern = rf"\A{cell}(?:[\x{ord(self.separator):02x}\r\n]{cell})*\z"
        return bool(pc.match_substring_regex(pa.scalar(data, pa.large_binary()), pattern).as_py())

    def regular_table(
        self, data: bytes | bytearray, names: list[str], needed: list[str]
    ) -> pa.Table | None:
        """The needed columns as text, unless the UTF-8 data has ragged rows or odd quotes."""
        if not self.is_regular(data):
            return None
        has_quotes = self.quoted and b'"' in data
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(data),
                # In one block, as Arrow drops the LF of a quoted CRLF that spans two.
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char='"' if has_quotes else False,
                    newlines_in_values=has_quotes,
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    include_columns=needed,
                    column_types=dict.fromkeys(needed, pa.string()),
                ),
            )
        except pa.ArrowInvalid:
            return None

    def records(self, text: str, place: Callable[[int], str]) -> Iterator[Record]:
        """The rows that are not blank. ``place`` names a line in an error."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
        reader = csv.reader(
            (line[0] for line in _LINE.finditer(text)),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = 1
        try:
            for cells in reader:
                if cells and (cells[0].strip() or "".join(cells).strip()):
                    yield Record(line, cells)
                line = reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{place(line)} opens a quote that does not close at the end of a cell. Mend it, "
                "or if quotes are part of the labels, pass quoted=False (--no-quoted)."
            ) from None


def first_fit(
    text: str,
    name: str,
    find: Callable[[Sheet], Found],
    options: ReadOptions,
    is_whole: bool = True,
) -> tuple[Dialect, Sheet, Found]:
    """The likeliest way to read a text, or its start, in which ``find`` succeeds."""
    failures = []
    for dialect in dialects_for(text, options, is_whole):
        sheet = Sheet(name, "line", partial(_records, dialect, text, name, is_whole))
        try:
            return dialect, sheet, find(sheet)
        except InputError as error:
            failures.append(error)
            if options.header is False or str(options.source).isdecimal():
                break  # Only names can tell that another separator is right.
    raise failures[0]


def _records(dialect: Dialect, text: str, name: str, is_whole: bool) -> Iterator[Record]:
    line = 0
    try:
        for line, cells in dialect.records(text, lambda line: f"{name}, line {line}"):
            if dialect.separator == " " and cells[0] in ("#", "%"):  # The sign is not a column.
                cells[:2] = [" ".join(cells[:2])]
            yield Record(line, cells)
    except InputError:
        if is_whole or not line:  # Else the text may just end inside quotes.
            raise


def dialects_for(text: str, options: ReadOptions, is_whole: bool = True) -> Iterator[Dialect]:
    """The ways to read a text, or its start, the likeliest first."""
    lines = re.split(r"[\r\n]+", re.sub(r'"[^"\t]*"', "_", text[: 1 << 16]))
    rows = [line for line in lines if line.strip() and not COMMENT.match(line)] or lines

    def evenness(separator: str) -> tuple[int, int]:
        """In how many rows it occurs its usual number of times, and that number."""
        counts = Counter(row.count(separator) for row in rows[:HEAD_ROWS])
        return max(((n, usual) for usual, n in counts.items() if usual), default=(0, 0))

    # Labels hold spaces, so those come after any other mark that a third of the rows have.
    ranked = sorted("\t;|,", key=evenness, reverse=True)
    likely = [mark for mark in ranked if 3 * evenness(mark)[0] >= len(rows[:HEAD_ROWS])]
    # In a plain grid, a sentence with "from" and "to" must not pass for a header between spaces.
    even_rows, marks = evenness(ranked[0])
    others = [] if marks > 1 and even_rows == len(rows[:HEAD_ROWS]) > 1 else [" ", *ranked]
    for separator in options.separator or dict.fromkeys([*likely, *others]):
        quoted = options.quoted is not False
        if separator == "\t" and options.quoted is None:
            # Many programs write tabs between cells and leave quotes as they are.
            closed = [text, *([] if is_whole else [text + '"'])]
            quoted = any(Dialect(separator).is_regular(each.encode()) for each in closed)
        yield Dialect(separator, quoted)
