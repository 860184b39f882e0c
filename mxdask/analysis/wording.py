"""The parts that findings are made of."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from mxdask.network.timeline import CALENDAR, time_text

NOT_ASKED_FOR = "This section was not asked for."


class Subject(NamedTuple):
    """What a finding is about, as the result ``finding_ties`` names it."""

    topic: str
    first_layer: str
    second_layer: str
    finding_time: str = ""

    @classmethod
    def of(cls, topic: str, first: Any, second: Any, time: Any = None) -> "Subject":
        return cls(topic, str(first), str(second), "" if time is None else time_text(time))


class Finding(NamedTuple):
    """A sentence or two. One of the kind "gap" says what was left out, and "method" how to read
    the rest. Only that last kind may use a technical term, or name a flag."""

    text: str
    kind: Literal["finding", "gap", "method"] = "finding"
    weak: bool = False  # If so, the text says why.
    subject: Subject | None = None
    nodes: tuple[Any, ...] = ()  # Those that the text names.


class Section(NamedTuple):
    """The first finding is the answer, in one sentence; or a gap, if there is no answer."""

    topic: str  # network, influence, ranks, similarity, communities, overlap, shocks or changes.
    title: str
    findings: list[Finding]

    def texts(self, kind: str) -> list[str]:
        return [finding.text for finding in self.findings if finding.kind == kind]


def quoted(label: Any) -> str:
    return f"“{label}”"


def in_words(items: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def named(labels: Iterable[Any]) -> str:
    return in_words([quoted(label) for label in labels])


def amount(value: float) -> str:
    """An expected count."""
    if 0 < value < 0.01:
        return "under 0.01"
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def percent(share: float) -> str:
    """With no sign."""
    return f"{100 * share:.0f}" if abs(share) >= 0.095 else f"{100 * share:.2g}"


def when(time: str, period: Any) -> str:
    """A snapshot, as it reads after "in"."""
    if period in ("year", "month"):
        return time[: 4 if period == "year" else 7]
    if period in ("quarter", "week", "hour"):
        return f"the {period} starting {time}"
    is_year = str(period or 1) == "1" and re.fullmatch(r"(1[5-9]|20)\d\d", time)
    return time if is_year or period == "day" else f"snapshot {time}"


def one_step(period: Any) -> str:
    """Such as "a year"."""
    return f"{'an' if period == 'hour' else 'a'} {period if period in CALENDAR else 'snapshot'}"


def gap(reason: str) -> list[Finding]:
    """What was left out and why; and apart from that, the cure, which is for who ran the job."""
    cause, *cure = re.split(r"(?<=\.) (?=[A-Z])", reason, maxsplit=1)
    cause = re.sub(r"^(shocks|change_points) needs", "This needs", cause)
    cause = re.sub(r"transitions( to know.*this) result", r"steps in time\1 network", cause)
    return [Finding(cause, "gap"), *[Finding(reason, "method")] * bool(cure)]
