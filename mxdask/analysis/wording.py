"""The parts that findings are made of."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Finding(NamedTuple):
    text: str
    weak: bool = False  # If so, the text says why.


class Section(NamedTuple):
    topic: str  # network, influence, shocks, changes, overlap, ranks, communities or similarity.
    title: str
    findings: list[Finding]


def quoted(label: Any) -> str:
    return f"“{label}”"


def in_words(items: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def amount(value: float) -> str:
    """An expected count."""
    if 0 < value < 0.01:
        return "under 0.01"
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def when(time: str, period: Any) -> str:
    """A snapshot, as it reads after "in"."""
    if period in ("year", "month"):
        return time[: 4 if period == "year" else 7]
    return (
        f"the {period} from {time}" if period in ("quarter", "week", "hour") else f"snapshot {time}"
    )
