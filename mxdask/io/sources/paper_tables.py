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
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.ingest.columns import describe_columns, plain
from mxdask.io.sources.auxiliary_tables import read_auxiliary_table
from mxdask.io.sources.frames import row_place
from mxdask.io.sources.parquet import opened_parquet

_USUAL_NAMES = {
    "authors": r"authors?|author(full)?names.*",
    "references": r".*references|refs|cites|referencedworks",
    "paper": r"doi|id|paper(id)?|key",
    "year": r"(publication)?year",
}


class Papers(NamedTuple):
    name: str
    columns: dict[str, list[Any]]  # By role.
    place: Callable[[int], str]
    headings: dict[str, Any]  # The columns' own names.
    notes: list[str]


def _candidates(names: Sequence[Any], role: str, wanted: str | None) -> list[int]:
    pattern = _USUAL_NAMES[role] if wanted is None else re.escape(plain(wanted))
    return [at for at, name in enumerate(names) if re.fullmatch(pattern, plain(name))]


def _paper_columns(
    names: Sequence[Any], table: str, wanted: dict[str, str | None]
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
    """``wanted`` has each role that is needed, with its column's name if the user gave one."""
    choose = partial(_paper_columns, wanted=wanted)
    is_path = isinstance(data, str | os.PathLike)
    if is_path and files.plain_name(os.fspath(data)).suffix.lower() != ".parquet":
        table = read_auxiliary_table(os.fspath(data), choose)
        name, names, chosen = table.name, table.names, table.chosen
        columns, place, notes = table.columns, table.place, table.notes
    else:
        name = shown(os.fspath(data)) if is_path else "The table"
        frame = _parquet(os.fspath(data)) if is_path else _as_frame(data)
        names = frame.columns.tolist()
        chosen = choose(names, name)
        columns = {role: frame.iloc[:, position].tolist() for role, position in chosen.items()}
        place, notes = partial(row_place, name, 0), []
    headings = {role: names[position] for role, position in chosen.items()}
    return Papers(name, columns, place, headings, [describe_columns(names, chosen), *notes])


def _as_frame(data: Any) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame | pa.Table):
        kind = type(data).__name__
        raise InputError(f"Cannot read papers from a {kind}. Give a path or a table.")
    return data if isinstance(data, pd.DataFrame) else pd.DataFrame(data.to_pandas())


def _parquet(path: str) -> pd.DataFrame:
    with opened_parquet(path) as file:
        return pd.DataFrame(file.read().to_pandas())
