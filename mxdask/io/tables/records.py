"""Rows of text cells, from a text file or a sheet: where the table starts, and its columns."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from mxdask.checks import listing
from mxdask.errors import InputError
from mxdask.io.columns import Selection, choose_columns, select
from mxdask.io.edge_table import ROLES, ReadOptions
from mxdask.network.summary import counted

HEAD_ROWS = 100
_BATCH = 1 << 16
COMMENT = re.compile(r"[#%]+(\s|$)")


class Record(NamedTuple):
    """A row that is not blank."""

    line: int  # Its first, from 1.
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


@dataclass(frozen=True)
class Heading:
    selection: Selection
    start: int  # How many records come before the data.
    has_header: bool
    notes: list[str]


def find_heading(head: Sequence[Record], options: ReadOptions, name: str) -> Heading:
    """The columns, from a table's first records."""
    if not head:
        raise InputError(f"{name} has no rows. Give at least one edge.")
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
    names = _names(head[first]) if has_header else list(map(str, range(len(head[first].cells))))
    if not has_header and options.source is None and options.target is None:
        raise InputError(
            f"{name} is read without a header, so give the columns' positions from 0, as in "
            "source=0, target=1 (--source 0 --target 1)."
        )
    notes = [f"Skipped above the table: {counted(first, 'row')}."] if first else []
    return Heading(select(names, options, name), first + has_header, has_header, notes)


def _names(record: Record) -> list[str]:
    return [" ".join(cell.split()) for cell in record.cells]


def _first_of_table(head: Sequence[Record]) -> int:
    """Past the comments, and the titles that stand alone in their rows."""
    widest = max(record.filled for record in head)
    for number, record in enumerate(head):
        is_title = (
            record.filled == 1 and widest > 2 and bool(re.search(r"\w \w|^```", record.cells[0]))
        )
        if not (is_title or COMMENT.match(record.cells[0])):
            return number
    return 0


def _is_commented_header(comment: Record, below: Record) -> bool:
    if not COMMENT.match(comment.cells[0]) or comment.filled != below.filled:
        return False
    try:
        choose_columns(_names(below), ReadOptions(), "")
    except InputError:
        return True
    return False


def _has_header(table: Sequence[Record], options: ReadOptions, name: str) -> bool:
    """Times and weights hold digits, and their columns' names do not."""
    roles = choose_columns(_names(table[0]), options, name)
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
    widest = max(head, key=lambda record: (record.filled, -record.line))
    for number, record in enumerate(head):
        try:
            choose_columns(_names(record), options, name)
        except InputError:
            continue
        above = (row for row in head[:number] if not COMMENT.match(row.cells[0]))
        if options.header or all(row.filled < record.filled for row in above):
            return number
        raise InputError(
            f"{name}, line {record.line} looks like the header, but the rows above it look like "
            "data. To skip them, pass header=True (--header); to keep them, header=False."
        )
    # The row that is most like a header gives the most useful message.
    plain = [record for record in head if not COMMENT.match(record.cells[0])] or [widest]
    usual = plain[len(plain) // 2].filled
    return head.index(next(record for record in plain if record.filled >= usual))


def gather(
    records: Iterable[Record], selection: Selection, place: Callable[[int], str] | None
) -> dict[int, pa.ChunkedArray]:
    """The needed columns. With ``place``, which words a line, a ragged row is refused."""
    width = len(selection.names)
    least = max(at for at, name in enumerate(selection.names) if name or not at) + 1
    least = max(least, selection.positions[-1] + 1)
    chunks: dict[int, list[pa.Array]] = {position: [] for position in selection.positions}
    records = iter(records)
    while batch := list(islice(records, _BATCH)):
        for line, cells in batch:
            if place and len(cells) != width and (len(cells) < least or any(cells[width:])):
                raise InputError(
                    f"{place(line)} has {counted(len(cells), 'cell')} ({listing(cells, 6)[:200]}), "
                    f"and the table has {counted(width, 'column')}. Mend the row; a cell that "
                    "holds the separator needs quotes."
                )
        for at, column in chunks.items():
            values = [cells[at] if at < len(cells) else "" for _, cells in batch]
            column.append(pa.array(values, pa.string()))
    return {at: pa.chunked_array(column, pa.string()) for at, column in chunks.items()}
