"""Excel workbooks: the sheet that holds the edges, or one sheet a layer."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import islice
from typing import Any

from mxdask.checks import listing, unknown
from mxdask.errors import InputError, MxdaskError, OptionError
from mxdask.execution.jobs import constant
from mxdask.io import files
from mxdask.io.edge_table import EdgeTable, ReadOptions
from mxdask.io.joining import as_layer, joined
from mxdask.io.tables.records import HEAD_ROWS, Heading, Record, find_heading, gather


def read_excel(path: str, options: ReadOptions) -> EdgeTable:
    name = files.shown(path)
    with _workbook(path) as workbook:
        sheets = {sheet.title: sheet for sheet in workbook.worksheets}
        titles = [str(title) for title in options.sheet or [_only_table(sheets, options, name)]]
        for title in titles:
            if title not in sheets:
                raise OptionError(f"{name}: {unknown('sheet', title, sheets)}")
        tables = {title: _read_sheet(sheets[title], options, name) for title in titles}
    if len(tables) == 1:
        return tables[titles[0]]
    return joined([as_layer(table, title) for title, table in tables.items()], name)


@contextmanager
def _workbook(path: str) -> Iterator[Any]:
    import openpyxl

    with files.open_bytes(path) as stream:
        data = stream.read()
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        files.check_expansion(path, len(data), sum(part.file_size for part in parts))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions.
            opened = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            with closing(opened):
                yield opened
    except MxdaskError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise InputError(
            f"Cannot read {files.shown(path)} as an Excel workbook ({error}). Save it again as "
            ".xlsx without a password, or as CSV."
        ) from error


def _only_table(sheets: dict[str, Any], options: ReadOptions, name: str) -> str:
    tables, failures = [], []
    for title, sheet in sheets.items():
        try:
            _heading(sheet, options, name)
            tables.append(title)
        except InputError as error:
            failures.append(error)
    if len(tables) > 1:
        raise InputError(
            f"{name} has edges in the sheets {listing(tables)}. Choose one with sheet= (--sheet), "
            "or several to make each a layer."
        )
    if not tables:
        raise failures[0]
    return tables[0]


def _sheet_name(sheet: Any, name: str) -> str:
    return f"{name}, sheet {sheet.title!r}"


def _heading(sheet: Any, options: ReadOptions, name: str) -> Heading:
    head = list(islice(_records(sheet), HEAD_ROWS))
    width = max((len(record.cells) for record in head), default=0)
    padded = [Record(line, cells + [""] * (width - len(cells))) for line, cells in head]
    return find_heading(padded, options, _sheet_name(sheet, name))


def _read_sheet(sheet: Any, options: ReadOptions, name: str) -> EdgeTable:
    heading, lines = _heading(sheet, options, name), []

    def data() -> Iterator[Record]:
        for record in islice(_records(sheet), heading.start, None):
            lines.append(record.line)
            yield record

    columns, name = gather(data(), heading.selection, None), _sheet_name(sheet, name)
    rows = heading.selection.rows(columns, partial(_place, name, lines), from_text=True)
    table = heading.selection.edge_table(name, [constant("read-sheet", rows)])
    return replace(table, notes=table.notes + heading.notes)


def _place(name: str, lines: list[int], row: int) -> str:
    return f"{name}, row {lines[row]}"


def _records(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some programs write a wrong size.
    for line, row in enumerate(sheet.iter_rows(), 1):
        cells = [_text(cell) for cell in row]
        if "".join(cells).strip():
            yield Record(line, cells)


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        # A format such as 000 shows a code's leading zeros.
        zeros = cell.number_format if set(cell.number_format) == {"0"} else ""
        return str(int(value)).zfill(len(zeros))
    return "" if value is None else str(value)
