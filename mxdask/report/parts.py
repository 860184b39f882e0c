"""What the page's data is made of: numbered labels, columns and tables."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from mxdask.analysis.verdicts import Results
from mxdask.analysis.wording import Subject
from mxdask.arrays import Array

Part = dict[str, Any]  # As JSON, for the page's script.
Kind = Literal["layer", "node", "community", "text", "time", "number", "links"]

_LONGEST_LABEL, _FEWEST = 300, 2


class Labels:
    """Each label is in the page once, and goes by its number elsewhere."""

    def __init__(self) -> None:
        self.numbers: dict[Any, int] = {}

    def number(self, labels: Iterable[Any]) -> list[int]:
        return [self.numbers.setdefault(label, len(self.numbers)) for label in labels]

    def texts(self) -> list[str]:
        return [clipped(str(label), _LONGEST_LABEL) for label in self.numbers]


@dataclass
class Contents:
    """The page's data as it is gathered. ``room`` scales every limit, to make the page fit."""

    results: Results
    room: float
    nodes: Labels = field(default_factory=Labels)
    layers: Labels = field(default_factory=Labels)
    evidence: dict[Subject, int] = field(default_factory=dict)  # The findings that have ties.
    tables: dict[str, Part] = field(default_factory=dict)
    figures: dict[str, Part] = field(default_factory=dict)

    def most(self, limit: int) -> int:
        return max(int(limit * self.room), _FEWEST)

    def layer_numbers(self, labels: Iterable[Any]) -> list[int]:
        """Layers are matched as text, which is how a saved table of events holds them."""
        return self.layers.number(map(str, labels))

    def layer_column(self, name: str, labels: Iterable[Any]) -> Part:
        return column(name, "layer", self.layer_numbers(labels))

    def ties_behind(self, topic: str, *sides: Iterable[Any]) -> list[int | None]:
        """The number of each finding's ties, given the columns of layers and perhaps of times."""
        return [self.evidence.get(Subject.of(topic, *row)) for row in zip(*sides, strict=True)]


def records(**columns: list[Any]) -> list[Part]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "…"


def rounded(values: Array, digits: int = 12) -> list[Any]:
    """Numbers for JSON, with None for NaN.

    To save room, ask for exactly the digits that the page shows: with a few more, its own rounding
    would be the second, and could change the last digit.
    """

    def shortest(value: float) -> float | None:
        if value % 1 == 0 and abs(value) < 10**digits:
            return int(value)
        return float(f"{value:.{digits}g}") if math.isfinite(value) else None

    return list(map(shortest, values.tolist()))


def column(name: str, kind: Kind, values: list[Any]) -> Part:
    return {"name": name, "kind": kind, "values": values}


def number_column(name: str, values: Any, decimals: int = 0) -> Part:
    """With no ``decimals``, the page shows three digits."""
    array = np.asarray(values)
    digits = 7 if array.dtype == np.float32 else 12
    listed = array.tolist() if array.dtype.kind in "iu" else rounded(array, digits)
    return column(name, "number", listed) | {"decimals": decimals}


def links_column(**targets: list[Any]) -> list[Part]:
    """A column of the rows' links by kind (ties, history or compare), if there are any."""
    links = [{k: to for k, to in row.items() if to is not None} for row in records(**targets)]
    return [column("See", "links", links)] if any(links) else []


def table(title: str, columns: list[Part], total: int, which: str) -> Part:
    """``total`` is the number of rows in the results, and ``which`` says how these were chosen."""
    shown = len(columns[0]["values"])
    note = f"The page holds the {shown:,} {which} of {total:,}; the saved results hold all."
    return {"title": title, "columns": columns, "note": note * (shown < total)}
