"""Tables of nodes or layers, which give the ids in an edge list their labels and attributes."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Ints
from mxdask.checks import listing
from mxdask.errors import InputError, LimitError
from mxdask.filesystems import shown
from mxdask.io.files import read_text
from mxdask.io.formats.lines import FENCE, Places, mask
from mxdask.io.ingest.labels import TEXT, tidied
from mxdask.io.ingest.numbers import PADDED, WHOLE, has_cell, readings_of
from mxdask.io.sources.dialects import Dialect
from mxdask.io.sources.sheets import Record
from mxdask.network.labels import all_match

MAX_UNLISTED_NODES = 2_000_000
_TITLE_LINES = 20
_NUMBER = r"^[-+]?(0|[1-9]\d{0,17}|\d+\.\d*|\.\d+)([eE][-+]?\d+)?$"  # 007 is a code.
_NO_CODE = r"^[-+]?(0|0?[.,].*|[^\PN0].{0,20})$"


@dataclass(frozen=True)
class IdTable:
    path: str
    ids: pa.Array
    labels: pa.Array
    attributes: pd.DataFrame | None = None  # By label.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        places: Places,
        ids: pa.Array,
        names: pa.Array,
        attributes: dict[str, pd.Series] | None = None,
    ) -> "IdTable":
        """An entry with no name is called by its id. Those that share a name get the id added."""
        if _counted_from(ids) is None and len(ids.unique()) < len(ids):
            row = int(ids.to_pandas().duplicated().argmax())
            raise InputError(
                f"{places(row)}: {ids[row].as_py()!r} is listed twice. Keep one of the two."
            )
        labels, notes = pc.if_else(mask(pc.not_equal(names, "")), names, ids), []
        if len(labels.unique()) < len(labels):
            labels, shared = _told_apart(labels, ids)
            notes = [f"Shared names, told apart by adding the id: {listing(shared)}."]
        frame = pd.DataFrame(attributes).set_axis(labels.to_pandas()) if attributes else None
        return cls(places.path, ids, labels, frame, notes)

    @cached_property
    def _first_id(self) -> int | None:
        return _counted_from(self.ids)

    def positions_of(self, ids: pa.Array) -> pa.Array:
        """Null for an id that is not listed."""
        if self._first_id is not None and (numbers := _integers(ids)) is not None:
            rows = numbers - self._first_id
            is_unlisted = rows.view(np.uint64) >= len(self.ids)  # As is a negative one.
            return pa.array(rows.astype(np.int32), mask=is_unlisted if is_unlisted.any() else None)
        ids = ids.cast(TEXT)
        positions = pc.index_in(ids, self.ids)
        if positions.null_count:
            return pc.coalesce(
                positions, pc.index_in(in_plain_digits(ids), in_plain_digits(self.ids))
            )
        return positions

    def labels_of(self, ids: pa.Array, locate: Callable[[int], str]) -> pa.DictionaryArray:
        """The labels as positions in the list, so that no row's text is copied or hashed."""
        positions = self.positions_of(ids)
        if positions.null_count:
            row = int(mask(positions.is_null()).argmax())
            raise InputError(
                f"{locate(row)}: {str(ids[row].as_py())!r} is not among the ids listed in "
                f"{self.path}. Add it there, or mend this line."
            )
        if isinstance(positions, pa.ChunkedArray):
            positions = positions.combine_chunks()
        return pa.DictionaryArray.from_arrays(positions, self.labels, safe=False)


def numbered(places: Places, names: Sequence[object]) -> IdTable:
    """Nodes whose ids count from 1."""
    ids = pa.array(np.arange(1, len(names) + 1)).cast(TEXT)
    return IdTable.of(places, ids, tidied(pa.array(map(str, names), TEXT)))


def check_unlisted(place: str, declared: int, listed: int) -> None:
    if declared - listed > MAX_UNLISTED_NODES:
        raise LimitError(
            f"{place}: {declared:,} nodes are declared and {listed:,} listed; at most "
            f"{MAX_UNLISTED_NODES:,} may go unlisted. Is the number mistyped?"
        )


def _told_apart(labels: pa.Array, ids: pa.Array) -> tuple[pa.Array, list[str]]:
    """The labels made distinct, and those that were shared."""
    is_shared = labels.to_pandas().duplicated(keep=False).to_numpy()
    shared, taken, renamed = labels.filter(is_shared).to_pylist(), set(labels.to_pylist()), []
    for label, own in zip(shared, ids.filter(is_shared).to_pylist(), strict=True):
        while label in taken:
            label += f" ({own})"
        taken.add(label)
        renamed.append(label)
    distinct = pc.replace_with_mask(labels, is_shared, pa.array(renamed, TEXT))
    return distinct, list(dict.fromkeys(shared))


def _integers(ids: pa.Array) -> Ints | None:
    try:
        ids[:1].cast(pa.int64())  # A cast that fails in every row is slow.
        numbers: Ints | None = None if ids.null_count else ids.cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return numbers


def _counted_from(ids: pa.Array) -> int | None:
    """The first id, if the ids count up from it, as nearly all do."""
    numbers = _integers(ids)
    if numbers is None or not len(numbers) or (np.diff(numbers) != 1).any():
        return None
    return int(numbers[0])


def in_plain_digits(ids: pa.Array) -> pa.Array:
    """Whole numbers in plain digits. R writes the id 100000 as 1e+05, and NumPy 3 as 3.0."""
    ids = pc.utf8_trim_whitespace(pc.utf8_normalize(ids, "NFKC"))
    is_float = pc.match_substring_regex(ids, r"^\d{1,15}(\.\d+)?([eE]\+?0?\d)?$")
    values = pc.if_else(is_float, ids, None).cast(pa.float64())
    is_whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(values, 2.0**53))
    return pc.coalesce(pc.if_else(is_whole, values, None).cast(pa.int64()).cast(TEXT), ids)


@dataclass
class TextTable:
    """Columns of text by name, with "" in an empty cell."""

    columns: dict[str, pa.Array]
    places: Places
    notes: list[str] = field(default_factory=list)

    def tidied(self, ids: str | None) -> "TextTable":
        """Without stray spaces, and without a row of units or totals around numbered rows."""
        columns = {name: tidied(column) for name, column in self.columns.items()}
        if ids is None:
            return TextTable(columns, self.places)
        is_entry = mask(pc.match_substring_regex(columns[ids], r"^\pN"))
        if is_entry.all() or is_entry.sum() < 2 or not is_entry[1:-1].all():
            return TextTable(columns, self.places)
        notes = [
            f"Skipped, as it has no id: {self.places(at)}."
            for at in np.flatnonzero(~is_entry).tolist()
        ]
        kept = {name: column.filter(is_entry) for name, column in columns.items()}
        return TextTable(kept, self.places.take(is_entry), notes)


def read_text_table(path: str, encoding: str | None, start: str, usual: str) -> TextTable:
    """A table, from the first line that matches ``start``, if one near the top does.

    That line's separator is the file's, or else ``usual`` is. With no header, the columns are
    "id" and "label". A label in the last column may hold spaces without quotes.
    """
    text = io.StringIO(read_text(path, encoding), newline="")
    top = [text.readline() for _ in range(_TITLE_LINES)]
    above = next((at for at, line in enumerate(top) if re.search(start, line, re.I)), 0)
    above = next((at for at, line in enumerate(top) if at >= above and line.strip()), above)
    unquoted = re.sub(r'"[^"]*"', "x", top[above]).strip()
    separator = next((mark for mark in "\t,;" if mark in unquoted), usual)
    text.seek(sum(map(len, top[:above])))
    header, body = ["id", "label"], text.read()
    if not re.match(r"\W*\d+\b", top[above]):
        first = re.match(r'(?:[^"\r\n]+|"[^"]*"|")*+(?:\r\n?|\n|$)', body)  # Quotes may run on.
        assert first is not None
        _, header = next(_rows(first[0], separator, shown(path), above), (0, []))
        body, above = body[first.end() :], above + 1
        if not header:
            raise InputError(f"{shown(path)} is empty. Restore it, or remove it.")
    if len(set(header)) < len(header):
        raise InputError(f"{shown(path)}, line {above}: two columns have one name. Rename one.")
    if (columns := _regular_columns(body, separator, header)) is not None:
        return TextTable(
            columns, Places(shown(path), above + 1 + np.arange(len(columns[header[0]])))
        )
    rows, last = dict(_rows(body, separator, shown(path), above)), len(header) - 1
    for line, row in rows.items():
        if separator == " " and header[last].casefold().endswith("label"):
            row[last:] = [" ".join(row[last:])] if row[last:] else []
        if len(row) > len(header):
            raise InputError(
                f"{shown(path)}, line {line}: expected {len(header)} fields ({listing(header)}), "
                f"not {len(row)}. Put quotes around a value that holds the separator."
            )
    columns = {
        name: pa.array([row[at] if at < len(row) else "" for row in rows.values()], TEXT)
        for at, name in enumerate(header)
    }
    return TextTable(columns, Places(shown(path), np.array(list(rows), np.int64)))


def _regular_columns(body: str, separator: str, header: list[str]) -> dict[str, pa.Array] | None:
    """The columns, if each line is one full row and Arrow splits it as ``csv`` would."""
    data = body.rstrip("\r\n").encode() + b"\n"
    if (separator != "\t" and b"\t" in data) or b"```" in data:
        return None
    table = Dialect(separator).regular_table(data, header, header)
    if table is None or len(table) != data.count(b"\n"):
        return None
    columns = {name: table[name].cast(TEXT).combine_chunks() for name in header}
    # Between spaces, an empty cell is just a second space.
    needed = header if separator == " " else header[:1]
    is_full = all(pc.min(pc.binary_length(columns[name])).as_py() for name in needed)
    return columns if is_full else None


def _rows(text: str, separator: str, name: str, above: int) -> Iterator[Record]:
    """The rows that hold something, without the empty cells at their ends."""
    if separator == " " and '"' not in text:
        text = text.replace("\t", " ")
    text = re.sub(r'(?<=[^\s",;]") +(?=[\r\n])', "", text)  # Spaces after a line's last quote.
    for line, row in Dialect(separator).records(text, lambda line: f"{name}, line {above + line}"):
        while not row[-1]:
            row.pop()
        if len(row) > 1 or not FENCE.fullmatch(row[0]):
            yield Record(above + line, row)


def typed(texts: pa.Array, exact: bool = False) -> pd.Series:
    """A column of numbers as numbers, where "NA" is missing; in any other, only "" is.

    Unless ``exact``, numbers may be written as weights are. If that leaves doubt, they stay text.
    """
    present = with_nulls(texts, ["", "NA", "nan", "NaN"])
    cells = pa.chunked_array([present])
    may_be_grouped = not exact and has_cell(cells, PADDED) and has_cell(cells, WHOLE)
    if all_match(present, _NUMBER) and not may_be_grouped:
        return numbers(present)
    if not exact and all_match(present, _NO_CODE):
        fitting = [own for own in readings_of(present, 0).values() if not np.isnan(own).any()]
        if fitting and np.array_equal(fitting[0], fitting[-1]) and abs(fitting[0]).max() < 2**53:
            return pd.Series(fitting[0]).mask(mask(present.is_null()))
    return pd.Series(with_nulls(texts, [""]).to_pandas())


def with_nulls(texts: pa.Array, absent: list[str]) -> pa.Array:
    return pc.if_else(pc.is_in(texts, pa.array(absent, TEXT)), None, texts)


def numbers(texts: pa.Array) -> pd.Series:
    """Integers if all are written so and none is absent; else floats."""
    is_whole = all_match(texts, r"^-?\d{1,18}$") and not texts.null_count
    values: pd.Series = texts.cast(pa.int64() if is_whole else pa.float64()).to_pandas()
    return values
