"""Checks on arguments, and the parts of messages, worded the same way everywhere."""

import difflib
import math
import operator
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from numbers import Integral, Real
from typing import Any

from mxdask.errors import LimitError, MxdaskError, OptionError, StoreError

MAX_PERMUTATIONS = 1_000_000


@contextmanager
def blaming(*options: str) -> Iterator[None]:
    """Put an error down to these options, for code that is given their values without names."""
    try:
        yield
    except MxdaskError as error:
        error.options = options
        raise


def whole_number(name: str, value: Any, *, least: int, limit: float = math.inf) -> int:
    """Values below ``least`` make no sense; those past ``limit`` are more than mxdask takes."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(
            f"{name} must be a whole number of at least {least}, not {value!r}.", name
        )
    if int(value) > limit:
        raise LimitError(f"{name} may be {limit:,} at most, not {value:,}.", name)
    return int(value)


def finite_number(
    name: str,
    value: Any,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    below: float | None = None,
) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise OptionError(f"{name} must be a finite number, not {value!r}.", name)
    bounds = [
        ("at least", operator.ge, least),
        ("above", operator.gt, above),
        ("at most", operator.le, most),
        ("below", operator.lt, below),
    ]
    if not all(bound is None or holds(float(value), bound) for _, holds, bound in bounds):
        rule = " and ".join(f"{word} {bound:,}" for word, _, bound in bounds if bound is not None)
        raise OptionError(f"{name} must be {rule}, not {value}.", name)
    return float(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{name} must be one of {listing(choices)}, not {value!r}.", name)
    return value


def path_text(name: str, value: Any) -> str:
    """A path or URL as text. An empty one, as an unset variable gives, would mean this folder."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not text:
        given = repr(text) if isinstance(text, str | None) else f"this {type(text).__name__}"
        raise OptionError(f"{name} must name a file or a folder, not {given}.", name)
    return text


def as_list(value: Any) -> list[Any]:
    """A collection as a list, and a lone value (text included) as a list of one."""
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [value]
    plain = value.values.tolist() if getattr(value, "ndim", 1) == 0 else list(value)  # type: ignore[attr-defined]
    return plain if isinstance(plain, list) else [plain]


class LabelFinder:
    """Finds labels as given or as text, which is how flags and plans give numbers."""

    def __init__(self, kind: str, known: Sequence[Any]) -> None:
        self._kind, self._known = kind, known
        self._by_text = {str(label): position for position, label in enumerate(known)}

    def position(self, label: Any) -> int:
        if str(label) not in self._by_text:
            raise OptionError(unknown(self._kind, label, self._known))
        return self._by_text[str(label)]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(labels: Collection[Any], most: int = 8) -> str:
    """The first few labels, quoted, and how many more there are."""
    shown = ", ".join(repr(x) if isinstance(x, str) else str(x) for x in islice(labels, most))
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


def unknown(kind: str, label: Any, known: Collection[Any]) -> str:
    """The message for a name that is not among the known ones."""
    by_spelling = {str(name).casefold(): name for name in islice(known, 10_000)}
    close = difflib.get_close_matches(str(label).casefold(), by_spelling, n=1)
    hint = f" Did you mean {by_spelling[close[0]]!r}?" if close else ""
    return f"There is no {kind} {label!r}.{hint} Choose from {listing(known, 20)}."


def check_format(name: str, version: int, newest: int) -> None:
    """Refuse what a later release stored."""
    if version > newest:
        raise StoreError(
            f"{name} has the newer format {version}, and this mxdask reads up to {newest}. "
            "Upgrade mxdask."
        )
