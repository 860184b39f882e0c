"""The parts that findings are made of."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Finding(NamedTuple):
    text: str
    weak: bool = False  # If so, the text says why.


class Section(NamedTuple):
    topic: str  # network, influence, shocks, overlap, ranks or similarity.
    title: str
    findings: list[Finding]


def quoted(label: Any) -> str:
    return f"“{label}”"


def in_words(items: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
