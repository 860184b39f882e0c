"""Finding the rows with missing values.

A text such as NA may also be a real label (Namibia's code), so the user must say which it is.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Bools
from mxdask.checks import counted
from mxdask.errors import InputError
from mxdask.io.ingest.dictionary_encoding import Coded, distinct
from mxdask.io.ingest.edge_table import RawPartition
from mxdask.io.ingest.labels import TEXT, normalised
from mxdask.io.ingest.options import ReadOptions

# What programs write for a value that they lack, or could not work out.
NO_VALUE = ("NA", "NULL", "N/A", "n/a", "NaN", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!")


class MissingRows(NamedTuple):
    """Rows with a missing value that the user has not said to skip: the first, and how many."""

    locate: Callable[[int], str]
    row: int
    role: str
    text: str
    rows: int

    def refusal(self) -> InputError:
        place, rows = self.locate(self.row), f"{counted(self.rows, 'row')} in all"
        skip = f"To skip such rows, pass missing=[{self.text!r}] (--missing {self.text!r})"
        if not self.text:
            return InputError(f"{place}: the {self.role} is empty ({rows}). {skip}.")
        return InputError(
            f"{place}: the {self.role} {self.text!r} may be a label or a missing value ({rows}). "
            f"{skip}; to keep the label, pass missing=[] (--no-missing)."
        )


def texts_of(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as trimmed text, which is empty where there is no value."""
    texts = normalised(column.combine_chunks()).cast(TEXT).fill_null("")
    return pa.chunked_array([pc.utf8_trim_whitespace(texts)])


def find_missing(
    rows: RawPartition, nodes: Coded, layers: Coded, options: ReadOptions
) -> tuple[Bools, MissingRows | None]:
    """The rows to leave out, and among them those that the user has not said to skip."""
    count = rows.table.num_rows
    allowed = [str(text) for text in options.missing or ()]
    suspect = ["", *allowed, *(NO_VALUE if rows.from_text and options.missing is None else ())]
    skipped, excused = np.zeros(count, bool), np.zeros(count, bool)
    columns = []
    for roles, (values, codes) in ((("source", "target"), nodes), (("layer",), layers)):
        if values.type != TEXT and not values.null_count and not allowed:
            continue
        texts = values.cast(TEXT).fill_null("")
        if (is_missing := _among(texts, suspect)).any():
            is_allowed = _among(texts, allowed)
            for role, own in zip(roles, np.split(codes, len(roles)), strict=True):
                skipped |= is_missing[own]
                excused |= is_allowed[own]
                columns.append((role, texts, own, is_missing))
    # An empty weight is not missing: it counts as 1.
    for role, words in (("time", allowed), ("weight", [text for text in allowed if text])):
        if words and role in rows.table.column_names:
            values, codes = distinct(rows.table[role])
            excused |= _among(texts_of(pa.chunked_array([values])), words)[codes]
    refused = np.flatnonzero(skipped & ~excused)
    if not len(refused):
        return excused, None
    row = int(refused[0])
    role, text = next(
        (r, t[own[row]].as_py()) for r, t, own, missing in columns if missing[own[row]]
    )
    return skipped | excused, MissingRows(rows.locate, row, role, text, len(refused))


def _among(texts: pa.Array, words: list[str]) -> Bools:
    return np.asarray(pc.is_in(texts, pa.array(words, TEXT)))
