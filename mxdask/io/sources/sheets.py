"""Sheets of text cells, from a workbook or a text file: their header, data and footer."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from mxdask.checks import counted, listing
from mxdask.errors import InputError, NoRowsError
from mxdask.execution.tasks import Task
from mxdask.io.ingest.columns import Selection, choose_columns, select
from mxdask.io.ingest.edge_table import ROLES, EdgeTable
from mxdask.io.ingest.labels import TEXT, as_whole_numbers
from mxdask.io.ingest.options import ReadOptions

HEAD_ROWS = 100
_BATCH = 256  # Holding more rows at once sets off the garbage collector, which triples the time.
COMMENT = re.compile(r"[#%]+(\s|$)")
_TITLE = re.compile(r"\w \w|^```")
_FOOTNOTE = re.compile(rf"{COMMENT.pattern}|```|(?:notes?|sources?) ?:", re.IGNORECASE)
TOTAL = re.compile(r"(?:grand )?(?:total[se]?|sum(?:me|ma)?|gesamt|合计|合計):?", re.IGNORECASE)
_NUMBER = re.compile(r"\W*\d[\d\W]*(?:[eE][-+]?\d+)?")


class Record(NamedTuple):
    """A row that is not blank."""

    line: int  # Its first, from 1.
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def names(self) -> list[str]:
        return [" ".join(cell.split()) for cell in self.cells]


class Sheet(NamedTuple):
    """A workbook's sheet, or a whole text under one dialect."""

    name: str
    unit: str  # "row" or "line".
    records: Callable[[], Iterator[Record]]
    # The first and last row and column of merged cells, from 0; None if there may be any.
    merged: Callable[[], list[tuple[tuple[int, int], tuple[int, int]]] | None] = list
    days_from_1904: bool = False

    def head(self) -> list[Record]:
        return list(islice(self.records(), HEAD_ROWS))


@dataclass(frozen=True)
class Heading:
    selection: Selection
    start: int  # How many records come before the data.
    header: Record | None
    notes: list[str]

    def edge_table(self, name: str, partitions: list[Task]) -> EdgeTable:
        table = self.selection.edge_table(name, partitions)
        return replace(table, notes=table.notes + self.notes)


def find_heading(head: Sequence[Record], options: ReadOptions, name: str) -> Heading:
    """The columns, from a table's first records."""
    if not head:
        raise NoRowsError(f"{name} has no rows. Give at least one edge.")
    given = [*(getattr(options, role) for role in ROLES), *(options.layer_columns or ())]
    positions_alone = None not in (options.source, options.target) and all(
        str(column).isdecimal() for column in given if column not in (None, "")
    )
    if options.header is False or positions_alone:
        first = _first_of_table(head)
        has_header = options.header
        if has_header is None:
            has_header = _has_header(head[first:], options, name)
        elif has_header and first and _is_commented_header(*head[first - 1 : first + 1]):
            first -= 1
    else:
        first, has_header = _header_by_names(head, options, name), True
    names = head[first].names if has_header else list(map(str, range(len(head[first].cells))))
    if not has_header and options.source is None and options.target is None:
        raise InputError(
            f"{name} is read without a header, so give the columns' positions from 0, as in "
            "source=0, target=1 (--source 0 --target 1).",
            "header",
        )
    selection = select(names, options, name)
    labels = [at for role, at in selection.roles.items() if role in ("source", "target", "layer")]
    start, notes = data_start(head, first, has_header, labels)
    if floats := _written_as_floats(head[start:], selection):
        selection = replace(selection, floats=floats)
        notes.append("Labels such as 7.0 are read as whole numbers.")
    return Heading(selection, start, head[first] if has_header else None, notes)


def data_start(
    head: Sequence[Record], first: int, has_header: bool, labels: Collection[int]
) -> tuple[int, list[str]]:
    """How many records come before the data of a table that starts at ``first``, and notes."""
    notes = [f"Skipped above the table: {counted(first, 'row')}."] if first else []
    start = first + has_header
    if has_header and start < len(head) and is_units(head[start].cells, labels):
        return start + 1, [*notes, "Skipped below the header: 1 row of units."]
    return start, notes


def _written_as_floats(head: Sequence[Record], selection: Selection) -> list[str]:
    """The roles whose labels are whole numbers, if a program wrote a column of them as floats."""
    rows = [cells for _, cells in head if len(cells) > selection.positions[-1]]

    def spelling(role: str) -> str:
        cells = [row[selection.roles[role]].strip() for row in rows]
        written = [cell for cell in cells if re.search(r"\d", cell)]
        wholes = as_whole_numbers(pa.array(written, TEXT)).to_pylist()
        if written and all(map(str.__ne__, written, wholes)):
            return "floats"
        return "integers" if all(cell.lstrip("-").isdecimal() for cell in written) else "text"

    floats: list[str] = []
    for roles in (("source", "target"), ("layer",)):
        spellings = {spelling(role) for role in roles if role in selection.roles}
        if spellings - {"integers"} == {"floats"}:
            floats += roles
    return floats


def _first_of_table(head: Sequence[Record]) -> int:
    """Past the comments, and the titles that stand alone in their rows."""
    widest = max(record.filled for record in head)
    for number, record in enumerate(head):
        if not ((widest > 2 and is_title(record.cells)) or COMMENT.match(record.cells[0])):
            return number
    return 0


def _is_commented_header(comment: Record, below: Record) -> bool:
    if not COMMENT.match(comment.cells[0]) or comment.filled != below.filled:
        return False
    try:
        choose_columns(below.names, ReadOptions(), "")
    except InputError:
        return True
    return False


def _has_header(table: Sequence[Record], options: ReadOptions, name: str) -> bool:
    """Times and weights hold digits, and their columns' names do not."""
    roles = choose_columns(table[0].names, options, name)
    numeric = [roles[role] for role in ("time", "end", "weight") if role in roles]
    numeric += [int(column) for column in options.layer_columns or ()]
    tops = [cell.strip() for at in numeric for cell in table[0].cells[at : at + 1]]
    if any(re.match(r"[-+.]?\d|[A-Za-z]+\.? \d.*\d{4}", top) for top in tops):
        return False
    below = [cell for row in table[1:] for at in numeric for cell in row.cells[at : at + 1]]
    are_words = all(len(top) and top.upper() not in ("NA", "NULL", "NAN", "N/A") for top in tops)
    if are_words and any(re.search(r"\d", cell) for cell in below):
        return True
    raise InputError(
        f"{name}: is the first row ({listing(table[0].cells)}) a header, or data? Pass "
        "header=True (--header) or header=False (--no-header)."
    )


def _header_by_names(head: Sequence[Record], options: ReadOptions, name: str) -> int:
    """The first record that names the columns, with nothing above it that could be data."""
    for number, record in enumerate(head):
        try:
            choose_columns(record.names, options, name)
        except InputError:
            continue
        above = (row for row in head[:number] if not COMMENT.match(row.cells[0]))
        if options.header or all(row.filled < record.filled for row in above):
            return number
        raise InputError(
            f"{name}, line {record.line} looks like the header, but the rows above it look like "
            "data. To skip them, pass header=True (--header); to keep them, header=False."
        )
    return likeliest_header(head)


def likeliest_header(head: Sequence[Record]) -> int:
    """Where no row has the wanted names, the one that gives the most useful message."""
    plain = [record for record in head if not COMMENT.match(record.cells[0])] or head
    usual = plain[len(plain) // 2].filled
    return head.index(next(record for record in plain if record.filled >= usual))


def least_width(names: Sequence[str], positions: Sequence[int]) -> int:
    """How many cells a row needs. It may lack those of unnamed columns at the end."""
    return max([*positions, *(at for at, name in enumerate(names) if name)]) + 1


def gather(
    records: Iterable[Record],
    names: Sequence[str],
    positions: Sequence[int],
    place: Callable[[int], str],
    header: list[str] | None = None,
) -> dict[int, pa.ChunkedArray]:
    """The columns at these positions. ``place`` names the line of a ragged row or second header."""
    if len("".join(header or ())) <= len("ij"):  # That may well be an edge.
        header = None
    width, least = len(names), least_width(names, positions)
    chunks: dict[int, list[pa.Array]] = {position: [] for position in positions}
    records = iter(records)
    while batch := list(islice(records, _BATCH)):
        for line, cells in batch:
            if len(cells) != width and (len(cells) < least or any(cells[width:])):
                raise InputError(
                    f"{place(line)} has {counted(len(cells), 'cell')} ({listing(cells, 6)[:200]}), "
                    f"and the table has {counted(width, 'column')}. Mend the row; a cell that "
                    "holds the separator needs quotes."
                )
            if cells == header:  # Files that were joined end to end keep their headers.
                raise InputError(
                    f"{place(line)} repeats the header. Remove it, or give the parts as a list."
                )
        for at, column in chunks.items():
            column.append(pa.array([cells[at] for _, cells in batch], pa.string()))
    return {at: pa.chunked_array(column, pa.string()) for at, column in chunks.items()}


class Body(NamedTuple):
    columns: dict[int, pa.ChunkedArray]
    place: Callable[[int], str]  # Of a row, in words.
    footer: int  # How many rows of totals or notes follow.
    lines: list[int]  # Of the rows.


def gather_sheet(
    sheet: Sheet,
    start: int,
    names: Sequence[str],
    positions: Sequence[int],
    needed: Sequence[int],
    header: list[str] | None = None,
) -> Body:
    """The columns from the record ``start`` to the footer, whose rows lack a ``needed`` cell."""
    lines: list[int] = []
    waiting: list[Record] = []  # A footer, unless data follows.
    least, prefix = least_width(names, positions), f"{sheet.name}, {sheet.unit}"

    def data() -> Iterator[Record]:
        for record in islice(sheet.records(), start, None):
            lines.append(record.line)
            waiting.append(record)
            if not is_footer(record.cells, needed, least):
                yield from waiting
                waiting.clear()

    columns = gather(data(), names, positions, lambda line: f"{prefix} {line}", header)
    return Body(
        columns,
        partial(_row_place, prefix, lines),
        len(waiting),
        lines[: len(lines) - len(waiting)],
    )


def _row_place(prefix: str, lines: list[int], row: int) -> str:
    return f"{prefix} {lines[row]}"


def _filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]


def _at(cells: Sequence[str], positions: Collection[int]) -> list[str]:
    return [cells[at].strip() if at < len(cells) else "" for at in positions]


def is_title(cells: Sequence[str]) -> bool:
    return len(_filled(cells)) == 1 and bool(_TITLE.search(cells[0]))


def is_units(cells: Sequence[str], labels: Collection[int]) -> bool:
    """Whether the row under a header has at most dashes where labels belong, and no number."""
    is_unlabelled = not "".join(_at(cells, labels)).strip("-–—")
    return is_unlabelled and not any(map(_NUMBER.fullmatch, _filled(cells)))


def is_footer(cells: Sequence[str], needed: Collection[int], width: int) -> bool:
    """Whether a last row holds totals or a note. One with all the needed cells is data."""
    if len(cells) >= width and all(_at(cells, needed)):
        return False
    first, *others = _filled(cells)
    is_total = TOTAL.fullmatch(first) and all(map(_NUMBER.fullmatch, others))
    return bool(is_total or _FOOTNOTE.match(first))
