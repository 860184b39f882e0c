"""Tables that hold no edges, such as papers or a group for each layer, read whole as text."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import pandas as pd
import pyarrow as pa

from mxdask.checks import counted, listing
from mxdask.errors import InputError
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.ingest.columns import plain
from mxdask.io.ingest.labels import TEXT, doubts_about, tidied
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.dialects import first_fit
from mxdask.io.sources.excel import WORKBOOK_SUFFIXES, only_sheet, sheets_of
from mxdask.io.sources.sheets import COMMENT, Sheet, data_start, gather_sheet, likeliest_header

# From a row's cells and the table's name, each role's position; InputError if it is no header.
Chooser: TypeAlias = Callable[[list[str], str], dict[str, int]]
_REMARKS = ("note", "notes", "remark", "remarks", "comment", "comments")


class AuxiliaryTable(NamedTuple):
    name: str
    names: list[str]  # The header.
    chosen: dict[str, int]
    columns: dict[str, list[str]]  # By role.
    place: Callable[[int], str]  # Of a row, in words.
    notes: list[str]  # What was skipped.


def read_auxiliary_table(path: str, choose: Chooser) -> AuxiliaryTable:
    """The table in a text file or a workbook that has the columns that ``choose`` looks for."""
    sheet, header = _find(path, choose)
    head = sheet.head()
    names = head[header].names
    chosen = choose(names, sheet.name)
    positions = sorted(chosen.values())
    start, notes = data_start(head, header, True, positions)
    body = gather_sheet(sheet, start, names, positions, positions)
    if body.footer:
        notes.append(f"Skipped below the table: {counted(body.footer, 'row')}.")
    columns = {role: body.columns[at].to_pylist() for role, at in chosen.items()}
    return AuxiliaryTable(sheet.name, names, chosen, columns, body.place, notes)


def _find(path: str, choose: Chooser) -> tuple[Sheet, int]:
    name, header = shown(path), partial(_header, choose=choose)
    if files.plain_name(path).suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = sheets_of(path)
        title, found = only_sheet(sheets, header, name, "Keep one of them.")
        return sheets[title], found
    return first_fit(files.read_text(path), name, header, ReadOptions())[1:]


def _header(sheet: Sheet, choose: Chooser) -> int:
    head = sheet.head()
    if not head:
        raise InputError(f"{sheet.name} has no rows.")
    failures = []
    for number, record in enumerate(head):
        try:
            choose(record.names, sheet.name)
            return number
        except InputError as error:
            failures.append(error)
    raise failures[likeliest_header(head)]


def read_lookup(path: str, roles: Sequence[str]) -> tuple[pd.Series, list[str]]:
    """The last role's column, indexed by the others, and notes on what was skipped.

    A header is optional. One that does not name the roles is kept as an entry, whose key will match
    nothing, as it cannot be told from a first row of data.
    """
    table = read_auxiliary_table(path, partial(_lookup_columns, roles=roles))
    is_named = bool(_named(table.names, roles))
    first = {role: [] if is_named else [table.names[at]] for role, at in table.chosen.items()}
    cells = {role: tidied(pa.array(first[role] + table.columns[role], TEXT)) for role in roles}
    frame = pa.table(cells).to_pandas().drop_duplicates()
    *keys, value = roles
    faulty = (frame == "").any(axis=1) | frame.duplicated(keys)
    if faulty.any():
        raise InputError(
            f"{table.place(int(faulty.idxmax()) - (not is_named))}: each row must give a "
            f"{' and a '.join(keys)}, and its one {value}."
        )
    for doubt in doubts_about(f"{value}s in {table.name}", cells[value].unique()):
        warnings.warn(doubt, stacklevel=2)
    name = table.names[table.chosen[value]] if is_named else files.plain_name(path).stem
    notes = [f"{table.name}: {note}" for note in table.notes]
    return frame.set_index(keys)[value].rename(name), notes


def _named(names: list[str], roles: Sequence[str]) -> dict[str, int]:
    """The roles' positions, if this is a header that names them. A lone value has any name."""
    positions = {plain(name): at for at, name in enumerate(names) if name}
    others = [name for name in positions if name not in roles]
    others = [name for name in others if name not in _REMARKS] or others
    if len(others) == 1:
        positions.setdefault("value", positions[others[0]])
    return {role: positions[role] for role in roles} if set(roles) <= set(positions) else {}


def _lookup_columns(names: list[str], table: str, roles: Sequence[str]) -> dict[str, int]:
    filled = [at for at, name in enumerate(names) if name]
    if named := _named(names, roles):
        return named
    if len(filled) == len(roles) and not COMMENT.match(names[0]):
        return dict(zip(roles, filled, strict=True))
    raise InputError(
        f"{table} has the columns {listing(names)}. Keep just {len(roles)}, or name those to use "
        f"{listing(roles)}."
    )
