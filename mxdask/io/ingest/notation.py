"""How one input is written. It is settled once, and every partition is read by it."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from mxdask.errors import InputError

IN_MEMORY = "a table in memory"
_TEXT_OPTIONS = ("separator", "quoted", "encoding")
# The options that each format has no use for.
UNFIT_OPTIONS = {
    "text": ("sheet",),
    "a workbook": _TEXT_OPTIONS,
    "Parquet": (*_TEXT_OPTIONS, "sheet", "header"),
    "Stata": (*_TEXT_OPTIONS, "sheet", "header"),
    "JSON lines": ("separator", "quoted", "sheet", "header"),
    IN_MEMORY: (*_TEXT_OPTIONS, "sheet", "header", "layer_per_file"),
}


class Notation(NamedTuple):
    """The reader fills in what a file's start shows, and ``settling`` what its cells do."""

    name: str = ""  # Of the input. The files of one folder or glob are one input.
    format: str = ""
    separator: str = ""
    quoted: bool = True
    encoding: str = ""
    days_from_1904: bool = False  # As some workbooks count them.
    decimal: str | None = None
    day_first: bool | None = None
    time_format: str | None = None

    def sentences(self) -> list[str]:
        order = "day before month" if self.day_first else "month before day"
        parts = [
            self.format,
            self.encoding,
            self.separator and f"separator {self.separator!r}",
            not self.quoted and "quotes kept",
            self.decimal and f"decimal mark {self.decimal!r}",
            self.day_first is not None and order,
            self.time_format not in (None, "dates", "numbers") and f"times as {self.time_format}",
        ]
        known = [part for part in parts if isinstance(part, str) and part]
        return [f"Read as: {', '.join(known)}."] if known else []


UNSTATED = Notation()


class Strength(IntEnum):
    USUAL = 0  # The cell can be read two ways, and one is assumed unless another cell tells.
    DOUBTFUL = 1  # It can be read two ways, so another cell or the user must tell.
    DECISIVE = 2


class Clue(NamedTuple):
    """What one cell says about a convention, such as the decimal mark."""

    strength: Strength
    choice: Any
    text: str
    place: Callable[[], str]
    question: str = ""  # Of a doubtful cell: its readings, and the option to give.

    def decided(self) -> Any:
        """The choice, when no stronger clue is to come."""
        if self.strength == Strength.DOUBTFUL:
            raise InputError(f"{self.place()}: {self.text!r} {self.question}")
        return self.choice


def strongest(*clues: Clue | None) -> Clue | None:
    """Of equally strong clues, the first."""
    return max(filter(None, clues), key=lambda clue: clue.strength, default=None)
