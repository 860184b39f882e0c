"""A table of papers, and which of its columns hold authors, references, ids and years."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from mxdask.checks import listing, unknown
from mxdask.errors import InputError
from mxdask.io import files
from mxdask.io.columns import plain
from mxdask.io.frames import row_place
from mxdask.io.tables.dialects import SEPARATORS, Dialect
from mxdask.io.tables.records import HEAD_ROWS
from mxdask.network.summary import counted

_USUAL_NAMES = {
    "authors": r"authors?|author(full)?names.*",
    "references": r".*references|refs|cites|referencedworks",
    "paper": r"doi|id|paper(id)?|key",
    "year": r"(publication)?year",
}


class Papers(NamedTuple):
    name: str
    frame: pd.DataFrame
    place: Callable[[int], str]


def _candidates(names: Sequence[Any], role: str, wanted: str | None) -> list[int]:
    pattern = _USUAL_NAMES[role] if wanted is None else re.escape(plain(wanted))
    return [at for at, name in enumerate(names) if re.fullmatch(pattern, plain(name))]


def paper_columns(
    names: Sequence[Any], wanted: dict[str, str | None], table: str
) -> dict[str, int]:
    chosen = {}
    for role, name in wanted.items():
        found = _candidates(names, role, name)
        if len(found) > 1:
            rivals = listing([names[position] for position in found])
            raise InputError(f"{table}: {rivals} could each give the {role}. Choose with {role}=.")
        if not found and name is not None:
            raise InputError(f"{table}, {role}: {unknown('column', name, names)}")
        if not found:
            raise InputError(
                f"{table} has no {role} column. Name one of {listing(names, 20)} with {role}=."
            )
        chosen[role] = found[0]
    return chosen


def read_papers(data: Any, wanted: dict[str, str | None]) -> Papers:
    if isinstance(data, pd.DataFrame | pa.Table):
        frame = data if isinstance(data, pd.DataFrame) else data.to_pandas()
        return Papers("The table", frame, partial(row_place, "The table", 0))
    if not isinstance(data, str | os.PathLike):
        raise InputError(
            f"Cannot read papers from a {type(data).__name__}. Give a path or a table."
        )
    path = os.fspath(data)
    name = files.shown(path)
    if files.plain_name(path).suffix.lower() != ".parquet":
        return _from_text(files.read_text(path), name, wanted)
    with files.open_bytes(path) as stream:
        try:
            frame = pd.read_parquet(pa.BufferReader(stream.read()))
        except pa.ArrowException as error:
            raise InputError(f"{name} is not a whole Parquet file: {error}") from None
    return Papers(name, frame, partial(row_place, name, 0))


def _from_text(text: str, name: str, wanted: dict[str, str | None]) -> Papers:
    """Lists in cells mislead a guess at the separator, so it is the one that shows the columns."""
    head = re.split(r"\r\n|\r|\n", text, maxsplit=HEAD_ROWS)[:HEAD_ROWS]

    def columns_shown(reading: tuple[int, str]) -> tuple[int, int]:
        cells = [cell.strip(' "') for cell in head[reading[0]].split(reading[1])]
        return sum(bool(_candidates(cells, *column)) for column in wanted.items()), -reading[0]

    readings = [(above, mark) for above in range(len(head)) for mark in SEPARATORS.strip(" ")]
    above, separator = max(readings, key=columns_shown)
    text = re.split(r"\r\n|\r|\n", text, maxsplit=above)[-1] if above else text
    dialect = Dialect(separator, separator != "\t" or Dialect("\t").is_regular(text.encode()))
    records = list(dialect.records(text, lambda line: f"{name}, line {above + line}"))
    if not records:
        raise InputError(f"{name} has no rows. Give at least one paper.")
    (_, header), *rows = records
    paper_columns(header, wanted, name)
    least = max(at for at, cell in enumerate(header) if cell) + 1
    for line, cells in rows:
        if len(cells) < least or any(cells[len(header) :]):
            raise InputError(
                f"{name}, line {above + line} has {counted(len(cells), 'cell')}, and the header "
                f"has {len(header)}. Mend it; a cell that holds {separator!r} needs quotes."
            )
    frame = pd.DataFrame([row.cells[:least] for row in rows], columns=header[:least], dtype=object)
    return Papers(name, frame, lambda row: f"{name}, line {above + rows[row].line}")
