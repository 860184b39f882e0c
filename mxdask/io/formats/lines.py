"""A text file's lines and fields, split by Arrow, each with its line number for messages."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array, Bools, Ints
from mxdask.errors import InputError
from mxdask.filesystems import shown
from mxdask.io.files import text_and_encoding
from mxdask.io.ingest.labels import TEXT, tidied

FENCE = re.compile(r"```\w*")  # Around text that was copied from Markdown.


def mask(values: pa.Array) -> Bools:
    """Arrow's truth values for NumPy, with null as false."""
    return np.asarray(values.fill_null(False) if values.null_count else values, bool)


@dataclass(frozen=True)
class Places:
    """Where rows came from. Calling it gives a row's place in words."""

    path: str
    numbers: Ints
    unit: str = "line"

    def __call__(self, row: int) -> str:
        return f"{self.path}, {self.unit} {self.numbers[row]}"

    def take(self, rows: Array | slice) -> "Places":
        return replace(self, numbers=self.numbers[rows])


@dataclass(frozen=True)
class Lines:
    """Lines that hold something, without the space around them."""

    texts: pa.Array
    places: Places
    notes: Sequence[str] = ()  # On how the file was read.

    @classmethod
    def read(cls, path: str, encoding: str | None, comments: Sequence[str] = ()) -> "Lines":
        text, found = text_and_encoding(path, encoding)
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        is_guess = not (encoding or found.startswith(("utf", "ascii")))
        notes = [f"Not UTF-8, so read as {found}. For another, pass encoding."] * is_guess
        texts = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([text], TEXT), "\n").flatten())
        lines = cls(texts, Places(shown(path), np.arange(1, len(texts) + 1)), notes)
        # A spreadsheet saves an empty row as its separators.
        filled = mask(pc.not_equal(pc.ascii_ltrim(texts, ",; \t"), ""))
        lines = lines.take(filled).without(comments)
        if len(lines) and FENCE.fullmatch(lines[0]) and FENCE.fullmatch(lines[len(lines) - 1]):
            return lines.take(slice(1, -1))
        return lines

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, row: int) -> str:
        return str(self.texts[row].as_py())

    def take(self, rows: Bools | slice) -> "Lines":
        texts = self.texts[rows] if isinstance(rows, slice) else self.texts.filter(rows)
        return Lines(texts, self.places.take(rows), self.notes)

    def matching(self, pattern: str) -> Bools:
        return mask(pc.match_substring_regex(self.texts, pattern))

    def replaced(self, pattern: str, text: str) -> "Lines":
        return replace(self, texts=pc.replace_substring_regex(self.texts, pattern, text))

    def without(self, comments: Sequence[str]) -> "Lines":
        lines = self
        for start in comments:
            lines = lines.take(~mask(pc.starts_with(lines.texts, start)))
        return lines

    def refuse(self, wrong: Bools, expected: str) -> None:
        """Raise for the first wrong line, if there is one."""
        if wrong.any():
            raise self.error(int(wrong.argmax()), expected)

    def error(self, row: int, expected: str) -> InputError:
        if not len(self):
            return InputError(f"{self.places.path} is empty. Restore it.")
        return InputError(f"{self.places(row)}: expected {expected}, not {self[row][:80]!r}.")

    def sections(self, marker: str) -> Iterator[tuple["Lines", "Lines"]]:
        """Each heading, which starts with the marker, and the lines under it.

        Lines above the first heading come with an empty one.
        """
        starts = [*np.flatnonzero(mask(pc.starts_with(self.texts, marker))), len(self)]
        if starts[0]:
            yield self.take(slice(0)), self.take(slice(starts[0]))
        for start, stop in pairwise(starts):
            yield self.take(slice(start, start + 1)), self.take(slice(start + 1, stop))

    def split(self, separator: str | None = None) -> "Fields":
        """Fields between separators, which quotes protect; by default, between any spaces."""
        if separator is None:
            lists = pc.ascii_split_whitespace(self.texts)
        elif pc.any(pc.match_substring(self.texts, '"')).as_py():
            rows = [self._quoted_fields(row, separator) for row in range(len(self))]
            lists = pa.array(rows, pa.list_(TEXT))
        else:
            lists = pc.split_pattern(self.texts, separator)
        values, counts = lists.flatten(), lists.value_lengths().to_numpy()
        if separator is not None or pc.string_is_ascii(self.texts).false_count:
            values = tidied(values)
        return Fields(self, values, np.cumsum(counts) - counts, counts)

    def _quoted_fields(self, row: int, separator: str) -> list[str]:
        try:
            return next(csv.reader([self[row]], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            raise self.error(row, "a shorter line") from None


@dataclass(frozen=True)
class Fields:
    """Line r has ``counts[r]`` fields, from ``values[starts[r]]`` on."""

    lines: Lines
    values: pa.Array
    starts: Ints
    counts: Ints

    def expect(self, least: int, most: float, form: str) -> "Fields":
        self.lines.refuse((self.counts < least) | (self.counts > most), form)
        return self

    def __getitem__(self, position: int | Ints) -> pa.Array:
        """A field of each line, or null where there is none."""
        absent = (position >= self.counts) | (position < 0)
        return self.values.take(pa.array(self.starts + position, mask=absent))
