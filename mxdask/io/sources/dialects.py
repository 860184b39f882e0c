"""How a text file writes its cells. DuckDB finds the separator, and ``csv`` splits the rows."""

import csv
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mxdask.errors import InputError
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.sheets import COMMENT, Record

SEPARATORS = ",\t;| "
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_SAMPLE_LINES = 200


class Dialect(NamedTuple):
    separator: str
    quoted: bool = True

    def cell_pattern(self, inner_quotes: bool = True) -> str:
        """A cell that every reader takes the same way: wholly in quotes, or not opened by one."""
        ends = rf"\x{ord(self.separator):02x}\r\n"
        if not self.quoted:
            return rf"[^{ends}]*"
        padding = "" if self.separator == " " else " *"
        barred = ends if inner_quotes else ends + '"'
        return rf'(?:"(?:[^"]|"")*"|{padding}(?:[^" {ends}][^{barred}]*)?)'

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
                pyarrow.csv.ReadOptions(use_threads=False, column_names=names),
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
        csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))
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


def dialects_for(text: str, options: ReadOptions, is_whole: bool = True) -> Iterator[Dialect]:
    """The ways to read a text, or its start, the likeliest first."""
    for separator in options.separator or dict.fromkeys(_likeliest_separator(text) + SEPARATORS):
        quoted = options.quoted is not False
        if separator == "\t" and options.quoted is None:
            # Many programs write tabs between cells and leave quotes as they are.
            closed = [text, *([] if is_whole else [text + '"'])]
            quoted = any(Dialect(separator).is_regular(each.encode()) for each in closed)
        yield Dialect(separator, quoted)


@cache
def _database() -> Any:
    import duckdb

    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def _likeliest_separator(text: str) -> str:
    import duckdb

    lines = [line for line in re.split(r"[\r\n]+", text[: 1 << 16]) if line.strip()]
    rows = [line for line in lines if not COMMENT.match(line)] or lines
    with tempfile.TemporaryDirectory() as folder, _database().cursor() as database:
        sample = Path(folder, "sample.csv")
        sample.write_text("\n".join(rows[:_SAMPLE_LINES]) + "\n", "utf-8", "replace", newline="")
        try:
            separator, columns = database.execute(
                "SELECT Delimiter, len(Columns) FROM "
                "sniff_csv(?, all_varchar = true, ignore_errors = true, null_padding = true)",
                [str(sample)],
            ).fetchone()
        except duckdb.Error:
            return ","
    return str(separator) if columns > 1 else " "  # DuckDB does not try spaces.
