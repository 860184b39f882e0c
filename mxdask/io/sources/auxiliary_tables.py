"""Tables that hold no edges, such as papers or a group for each layer, read whole."""

import os
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
import pyarrow as pa

from mxdask.checks import counted, listing
from mxdask.errors import InputError
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.ingest.columns import plain
from mxdask.io.ingest.labels import as_texts, doubts_about, tidied
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.dialects import first_fit
from mxdask.io.sources.excel import WORKBOOK_SUFFIXES, only_sheet, sheets_of
from mxdask.io.sources.frames import row_place
from mxdask.io.sources.parquet import PARQUET_SUFFIXES, opened_parquet
from mxdask.io.sources.sheets import (
    COMMENT,
    Record,
    Sheet,
    data_start,
    gather_sheet,
    likeliest_header,
)

# From a row's cells and the table's name, each role's position; InputError if it is no header.
Chooser: TypeAlias = Callable[[list[str], str], dict[str, int]]
_REMARKS = ("note", "notes", "remark", "remarks", "comment", "comments")


class AuxiliaryTable(NamedTuple):
    name: str
    names: list[str]  # The header.
    chosen: dict[str, int]
    columns: pd.DataFrame  # By role.
    place: Callable[[int], str]  # Of a row, in words.
    notes: list[str]  # What was skipped.
    from_text: bool = True  # If so, every cell is text.


def read_auxiliary_table(
    data: Any, choose: Chooser, name: str = "The table", with_index: bool = False
) -> AuxiliaryTable:
    """The columns that ``choose`` looks for, from a file, or from a pandas or Arrow table."""
    if isinstance(data, str | os.PathLike):
        if files.plain_name(path := os.fspath(data)).suffix.lower() not in PARQUET_SUFFIXES:
            return _from_sheet(path, choose)
        with opened_parquet(path) as file:
            data, name = file.read(), shown(path)
    frame = data.to_pandas() if isinstance(data, pa.Table) else data
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{name} cannot be a {type(data).__name__}. Give a path or a table.")
    if with_index and (frame.index.name is not None or frame.index.dtype.kind != "i"):
        frame = frame.reset_index(
            allow_duplicates=True, names=[n or "node" for n in frame.index.names]
        )
    names = list(map(str, frame.columns))
    chosen = choose(names, name)
    columns = frame.iloc[:, list(chosen.values())].set_axis(list(chosen), axis=1)
    return AuxiliaryTable(name, names, chosen, columns, partial(row_place, name, 0), [], False)


def _from_sheet(path: str, choose: Chooser) -> AuxiliaryTable:
    sheet, header = _find(path, choose)
    head = sheet.head()
    names = head[header].names
    chosen = choose(names, sheet.name)
    positions = sorted(chosen.values())
    start, notes = data_start(head, header, True, positions)
    body = gather_sheet(sheet, start, names, positions, positions)
    if body.footer:
        notes.append(f"Skipped below the table: {counted(body.footer, 'row')}.")
    columns = pa.table({role: body.columns[at] for role, at in chosen.items()}).to_pandas()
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
    failures: dict[int, InputError] = {}
    for number, record in enumerate(head):
        try:
            choose(record.names, sheet.name)
        except InputError as error:
            failures[number] = error
    if len(failures) == len(head):
        raise failures[likeliest_header(head)]
    first = min(set(range(len(head))) - set(failures))
    return first + (first + 1 not in failures and _groups_columns(*head[first : first + 2]))


def _groups_columns(record: Record, below: Record | None = None) -> bool:
    """Whether a row has gaps, and the row below has words in them, and no number."""
    if below is None or any(name[:1].isdecimal() for name in below.names):
        return False
    return below.filled > record.filled + 1


def read_lookup(path: str, roles: Sequence[str]) -> tuple[pd.Series, list[str]]:
    """The last role's column, indexed by the others, and notes on what was skipped.

    A header is optional. One that does not name the roles is kept as an entry, whose key will match
    nothing, as it cannot be told from a first row of data.
    """
    table = read_auxiliary_table(path, partial(_lookup_columns, roles=roles))
    is_named = bool(_named(table.names, roles))
    first = {role: [] if is_named else [table.names[at]] for role, at in table.chosen.items()}
    listed = {role: first[role] + table.columns[role].tolist() for role in roles}
    cells = {role: tidied(as_texts(own).fill_null("")) for role, own in listed.items()}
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
