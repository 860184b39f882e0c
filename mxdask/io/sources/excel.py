"""Workbooks: the sheet that holds the edges, or one sheet a layer."""

import io
import re
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from functools import cache, partial
from typing import Any, TypeVar

from mxdask.checks import listing, unknown
from mxdask.errors import InputError, MxdaskError, OptionError
from mxdask.execution.tasks import constant
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.joining import as_layer, joined
from mxdask.io.sources.sheets import Heading, Record, Sheet, find_heading, gather_sheet

Found = TypeVar("Found")

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_excel(path: str, options: ReadOptions) -> EdgeTable:
    name, sheets = shown(path), sheets_of(path)

    def heading(sheet: Sheet) -> Heading:
        return find_heading(sheet.head(), options, sheet.name)

    cure = "Choose one with sheet= (--sheet), or several to make each a layer."
    tables = {}
    for title in map(str, options.sheet or [only_sheet(sheets, heading, name, cure)[0]]):
        if title not in sheets:
            raise OptionError(f"{name}: {unknown('sheet', title, sheets)}", "sheet")
        tables[title] = _read_sheet(sheets[title], heading(sheets[title]))
    if len(tables) == 1:
        return tables[title]
    return joined([as_layer(table, title) for title, table in tables.items()], name)


def only_sheet(
    sheets: dict[str, Sheet], find: Callable[[Sheet], Found], name: str, cure: str
) -> tuple[str, Found]:
    """The title of the one sheet in which ``find`` succeeds, and what it found."""
    found, failures = {}, []
    for title, sheet in sheets.items():
        try:
            found[title] = find(sheet)
        except InputError as error:
            failures.append(error)
    if len(found) > 1:
        raise InputError(f"{name} has such a table in the sheets {listing(found)}. {cure}")
    if not found:
        raise failures[0] if failures else InputError(f"{name} has no sheets. Save it again.")
    return found.popitem()


def _read_sheet(sheet: Sheet, heading: Heading) -> EdgeTable:
    selection = heading.selection
    body = gather_sheet(sheet, heading.start, selection.names, selection.positions, selection.ends)
    rows = selection.rows(body.columns, body.place, from_text=True)
    return heading.edge_table(sheet.name, [constant("sheet", replace(rows, footer=body.footer))])


def sheets_of(path: str) -> dict[str, Sheet]:
    """A workbook's sheets by title. Each is parsed when it is first looked at."""
    from python_calamine import load_workbook

    with files.open_bytes(path) as stream:
        data = stream.read()
    with _explained(path):
        shows_zeros = data.startswith(b"PK") and _unpacked_and_shows_zeros(data, path)
        book = load_workbook(io.BytesIO(data))
    parsed = cache(partial(book.get_sheet_by_name, load_merged_cells=False))

    def records(title: str) -> Iterator[Record]:
        with _explained(path):
            rows = _rows_as_shown(data, parsed(title)) if shows_zeros else _rows(parsed(title))
            for line, cells in enumerate(rows, 1):
                if "".join(cells).strip():
                    yield Record(line, cells)

    return {
        title: Sheet(f"{shown(path)}, sheet {title!r}", "row", partial(records, title))
        for title in book.sheet_names
    }


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except (MxdaskError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine is no Exception.
        raise InputError(
            f"Cannot read {shown(path)} as a workbook ({error}). Save it again without a "
            "password or stray cells far from the table, or as CSV."
        ) from error


def _unpacked_and_shows_zeros(data: bytes, path: str) -> bool:
    """Apply the limit on archives, and say whether a format such as 000 pads any numbers."""
    archive, unpacked = zipfile.ZipFile(io.BytesIO(data)), 0
    for part in archive.infolist():
        part.file_size = sys.maxsize  # calamine is not bound by the stated size either.
        with archive.open(part) as member:
            while block := member.read(1 << 20):
                unpacked += len(block)
                files.check_expansion(path, len(data), unpacked)
    styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    return bool(re.search(rb'formatCode="00+"', styles))


def _rows(sheet: Any) -> Iterator[list[str]]:
    if sheet.start is not None:
        margin = [""] * sheet.start[1]
        for row in sheet.iter_rows(preserve_errors=True):
            yield margin + [value if type(value) is str else _text(value) for value in row]


def _rows_as_shown(data: bytes, sheet: Any) -> Iterator[list[str]]:
    """With the leading zeros of codes such as 042. Only openpyxl tells a cell's format."""
    import openpyxl

    if sheet.end is None:
        return
    with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    with closing(book):
        for row in book[sheet.name].iter_rows(1, sheet.end[0] + 1, 1, sheet.end[1] + 1):
            yield [_text(cell.value, cell.number_format or "") for cell in row]


def _text(value: Any, number_format: str = "") -> str:
    if type(value) in (int, float) and value % 1 == 0:
        return str(int(value)).zfill(0 if number_format.strip("0") else len(number_format))
    if isinstance(value, date):
        return value.isoformat()
    return "" if value is None else str(getattr(value, "value", value))  # An error has a value.
