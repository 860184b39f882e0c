"""Lists of nodes or layers, which give the ids in an edge list their labels and attributes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.checks import listing
from mxdask.errors import InputError
from mxdask.io.files import read_text, shown
from mxdask.io.formats.lines import Places, mask
from mxdask.io.labels import TEXT

_TITLE_LINES = 20
_NUMBER = r"[-+]?(0|[1-9]\d{0,17}|\d+\.\d*|\.\d+)([eE][-+]?\d+)?"  # 007 is a code.


@dataclass(frozen=True)
class Roster:
    path: str
    ids: pa.Array
    labels: pa.Array
    attributes: pd.DataFrame | None = None  # By label.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        places: Places,
        ids: Sequence[str],
        names: Sequence[str | None],
        attributes: pd.DataFrame | None = None,
    ) -> "Roster":
        """An entry with no name is called by its id. Those that share a name get the id added."""
        repeated = pd.Index(ids, dtype=object).duplicated()
        if repeated.any():
            row = int(repeated.argmax())
            raise InputError(f"{places(row)}: {ids[row]!r} is listed twice. Keep one of the two.")
        labels = [name or own for own, name in zip(ids, names, strict=True)]
        taken = Counter(labels)
        shared = [name for name, count in taken.items() if count > 1]
        for row in [row for row, label in enumerate(labels) if taken[label] > 1]:
            while labels[row] in taken:
                labels[row] += f" ({ids[row]})"
            taken[labels[row]] = 1
        notes = [f"Shared names, told apart by adding the id: {listing(shared)}."] if shared else []
        if attributes is not None:
            attributes = attributes.set_axis(labels) if len(attributes.columns) else None
        return cls(places.path, pa.array(ids, TEXT), pa.array(labels, TEXT), attributes, notes)

    def positions_of(self, ids: pa.Array) -> pa.Array:
        """Null for an id that is not listed."""
        positions = pc.index_in(ids, self.ids)
        if positions.null_count:
            return pc.coalesce(positions, pc.index_in(_whole(ids), _whole(self.ids)))
        return positions

    def labels_of(self, ids: pa.Array, locate: Callable[[int], str]) -> pa.Array:
        positions = self.positions_of(ids)
        if positions.null_count:
            row = int(mask(positions.is_null()).argmax())
            raise InputError(
                f"{locate(row)}: {ids[row].as_py()!r} is not among the ids listed in {self.path}. "
                "Add it there, or mend this line."
            )
        return self.labels.take(positions)


def _whole(ids: pa.Array) -> pa.Array:
    """R writes the id 100000 as 1e+05, and NumPy writes 3 as 3.0."""
    is_float = pc.match_substring_regex(ids, r"^\d{1,15}(\.\d+)?([eE]\+?0?\d)?$")
    values = pc.if_else(is_float, ids, None).cast(pa.float64())
    is_whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(values, 2.0**53))
    return pc.coalesce(
        pc.if_else(is_whole, values, None).cast(pa.int64()).cast(TEXT), ids.cast(TEXT)
    )


def read_rows(
    path: str, encoding: str | None, header: str, usual: str
) -> tuple[list[list[str]], Places]:
    """A small table's rows, from the first line that matches ``header``, if one near the top does.

    That line's separator is the file's, or else ``usual`` is. Quotes protect it.
    """
    text = read_text(path, encoding)
    top = re.split(r"\r\n|\r|\n", text, maxsplit=_TITLE_LINES)[:_TITLE_LINES]
    above = next((at for at, line in enumerate(top) if re.search(header, line, re.I)), 0)
    text = re.split(r"\r\n|\r|\n", text, maxsplit=above)[-1] if above else text
    unquoted = re.sub(r'"[^"]*"', "x", next((line for line in top[above:] if line.strip()), ""))
    separator = next((mark for mark in "\t,;" if mark in unquoted.strip()), usual)
    if separator == " " and '"' not in text:
        text = text.replace("\t", " ")
    text = re.sub(r'(?<=[^\s",;]") +(?=[\r\n])', "", text)  # Spaces after a line's last quote.
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    rows, numbers, number = [], [], above + 1
    try:
        for row in reader:
            while row and not row[-1]:
                row.pop()
            if row:
                rows.append(row)
                numbers.append(number)
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{shown(path)}, line {number}: {error}. Check its quotes.") from None
    if not rows:
        raise InputError(f"{shown(path)} is empty. Restore it, or remove it.")
    return rows, Places(shown(path), np.array(numbers, np.int64))


def as_frame(rows: list[list[str]], header: list[str], places: Places) -> pd.DataFrame:
    """Rows as columns of text, with "" where a row stops short."""
    for number, row in enumerate(rows):
        if len(row) > len(header):
            raise InputError(
                f"{places(number)}: expected {len(header)} fields ({listing(header)}), not "
                f"{len(row)}. Put quotes around a value that holds the separator."
            )
    if len(set(header)) < len(header):
        raise InputError(f"{places.path}: two columns have one name. Rename one.")
    padded = [row + [""] * (len(header) - len(row)) for row in rows]
    return pd.DataFrame(padded, columns=header, dtype=object)


def typed(texts: pd.DataFrame) -> pd.DataFrame:
    """Columns of numbers as numbers, where "NA" is a gap; in the others only "" is one."""
    columns = {}
    for name, column in texts.items():
        present = ~column.isin(["", "NA", "nan"])
        if present.any() and column[present].str.fullmatch(_NUMBER).all():
            columns[name] = numbers(column.where(present))
        else:
            columns[name] = column.where(column != "").infer_objects()
    return pd.DataFrame(columns, texts.index)


def numbers(texts: pd.Series) -> pd.Series:
    """Integers if all are; else floats, with every digit, which ``pd.to_numeric`` does not keep."""
    try:
        return texts.astype(np.int64)
    except (ValueError, TypeError, OverflowError):
        return texts.astype(float)
