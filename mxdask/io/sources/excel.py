"""Workbooks: the sheet that holds the edges, or one sheet a layer."""

import io
import re
import sys
import warnings
import zipfile
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import date
from functools import cache, partial
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from mxdask.checks import listing, unknown
from mxdask.errors import InputError, MxdaskError, OptionError
from mxdask.execution.tasks import constant
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.notation import Notation
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.joining import as_layer, joined
from mxdask.io.sources.sheets import Body, Heading, Record, Sheet, find_heading, gather_sheet

Found = TypeVar("Found")

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TRAITS = [
    ("zeros", "xl/styles.xml", rb'formatCode="00+"'),  # A format such as 000 pads numbers.
    ("1904", "xl/workbook.xml", rb'date1904="(1|true)"'),
    ("1904", "content.xml", rb'null-date [^>]*"1904-'),
    ("merges", "content.xml", rb'number-rows-spanned="(?!1")'),
]
_XLS_FROM_1904 = b"\x22\0\x02\0\x01\0\x0e\0\x02\0"  # The record, and the start of the next one.
_SPAN = re.compile(rb'dimension ref="\w+?:([A-Z]+)(\d+)"')
_NUMBER = re.compile(r"[\d.]+")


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
    notation = Notation(sheet.name, "a workbook", days_from_1904=sheet.days_from_1904)
    chosen = replace(heading.selection, notation=notation)
    header = heading.header.cells if heading.header else None
    body = gather_sheet(sheet, heading.start, chosen.names, chosen.positions, chosen.ends, header)
    rows = chosen.rows(_unmerged(sheet, body), body.place, from_text=True)
    partitions = [constant("sheet", replace(rows, footer=body.footer))]
    return replace(heading, selection=chosen).edge_table(sheet.name, partitions)


def _unmerged(sheet: Sheet, body: Body) -> dict[int, pa.ChunkedArray]:
    """A merged cell's value stands in each of its rows, and a number in each of its columns too."""
    gaps = [row for column in body.columns.values() if (row := pc.index(column, "").as_py()) >= 0]
    if not gaps or (merged := sheet.merged()) == []:
        return body.columns
    if merged is None:
        raise InputError(
            f"{body.place(min(gaps))} has a cell that is empty or merged, and the two cannot "
            "be told apart here. Unmerge the cells, or copy the table into a new .xlsx file."
        )
    columns = {at: column.to_pylist() for at, column in body.columns.items()}
    for (top, left), (bottom, right) in merged:
        first, stop = bisect_left(body.lines, top + 1), bisect_left(body.lines, bottom + 2)
        if left in columns and body.lines[first : first + 1] == [top + 1]:
            value = columns[left][first]
            for at in columns.keys() & range(
                left, (right if _NUMBER.fullmatch(value) else left) + 1
            ):
                columns[at][first:stop] = [value] * (stop - first)
    return {at: pa.chunked_array([cells], pa.string()) for at, cells in columns.items()}


def sheets_of(path: str) -> dict[str, Sheet]:
    """A workbook's sheets by title. Each is parsed when it is first looked at."""
    from python_calamine import MergedCellsNotSupported, load_workbook

    data = files.read_bytes(path)
    with _explained(path):
        traits = _traits(data, path)
        book = load_workbook(io.BytesIO(data))
    parsed = cache(partial(book.get_sheet_by_name, load_merged_cells=False))

    def records(title: str) -> Iterator[Record]:
        with _explained(path):
            is_plain = not traits & {"zeros", "sparse"}
            rows = _rows(parsed(title)) if is_plain else _rows_as_shown(data, title)
            for line, cells in enumerate(rows, 1):
                if "".join(cells).strip():
                    yield Record(line, cells)

    def merged(title: str) -> Any:
        if "sparse" in traits:
            return None if "merges" in traits else []
        with _explained(path), suppress(MergedCellsNotSupported):
            return book.get_sheet_by_name(title, load_merged_cells=True).merged_cell_ranges
        return None if "merges" in traits else []

    return {
        title: Sheet(
            f"{shown(path)}, sheet {title!r}",
            "row",
            partial(records, title),
            partial(merged, title),
            "1904" in traits,
        )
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


def _traits(data: bytes, path: str) -> set[str]:
    """Apply the limit on archives, and find out what calamine does not tell."""
    if not data.startswith(b"PK"):
        return {"1904"} if _XLS_FROM_1904 in data else set()
    archive, unpacked, traits = zipfile.ZipFile(io.BytesIO(data)), 0, set()
    for part in archive.infolist():
        part.file_size = sys.maxsize  # calamine is not bound by the stated size either.
        with archive.open(part) as member:
            span, before = None, unpacked
            while block := member.read(1 << 20):
                span = span if unpacked > before else _SPAN.search(block)
                unpacked += len(block)
                files.check_expansion(path, len(data), unpacked)
        # calamine holds even the empty cells up to a stray one, and openpyxl does not.
        if span and int(span[2]) * (int(span[1], 36) - 9) > max(unpacked - before, 1 << 20):
            traits |= {"sparse", "merges"} if b"mergeCell " in archive.read(part) else {"sparse"}
    for trait, name, pattern in _TRAITS:
        if name in archive.namelist() and re.search(pattern, archive.read(name)):
            traits.add(trait)
    return traits


def _rows(sheet: Any) -> Iterator[list[str]]:
    if sheet.start is not None:
        margin = [""] * sheet.start[1]
        for row in sheet.iter_rows(preserve_errors=True):
            yield margin + [value if type(value) is str else _text(value) for value in row]


def _rows_as_shown(data: bytes, title: str) -> Iterator[list[str]]:
    """With the leading zeros of codes such as 042. Only openpyxl tells a cell's format."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    with closing(book):
        for sheet in (sheet for sheet in book.worksheets if sheet.title == title):
            width = min(sheet.max_column or 0, 100)
            sheet.reset_dimensions()  # Some programs state them wrongly.
            for row in sheet.iter_rows():
                cells = [_text(cell.value, cell.number_format or "") for cell in row]
                width = max(width, len(cells))
                yield cells and cells + [""] * (width - len(cells))


def _text(value: Any, number_format: str = "") -> str:
    if type(value) in (int, float) and value % 1 == 0:
        return str(int(value)).zfill(0 if number_format.strip("0") else len(number_format))
    if isinstance(value, date):
        return value.isoformat()
    return "" if value is None else str(getattr(value, "value", value))  # An error has a value.
