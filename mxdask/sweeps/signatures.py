"""Checking a plan's values against the signature of the function that will get them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from mxdask.checks import listing
from mxdask.errors import OptionError

REQUIRED = inspect.Parameter.empty
_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


class Option(NamedTuple):
    hint: Any
    default: Any

    def checked(self, key: str, value: Any) -> Any:
        """The value to pass. TOML has no None, so ``false`` stands for it where it can."""
        if value is False and self.default is None and bool not in _kinds(self.hint):
            return None
        if not _fits(value, self.hint):
            raise OptionError(f"{key} must be {_described(self.hint)}, not {value!r}.")
        return value


@cache
def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """The parameters after the first, which is the data."""
    hints = get_type_hints(function)
    _, *parameters = inspect.signature(function).parameters.values()
    return {p.name: Option(hints[p.name], p.default) for p in parameters if p.name != "compute"}


def _kinds(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _fits(value: Any, hint: Any) -> bool:
    origin, inner = get_origin(hint), get_args(hint)
    if len(_kinds(hint)) > 1:
        return any(_fits(value, kind) for kind in inner)
    if origin is Literal:
        return value in inner
    if origin is Sequence:
        return isinstance(value, list) and all(_fits(item, inner[0]) for item in value)
    if origin is tuple:
        return isinstance(value, list) and len(value) == len(inner)
    if origin is Mapping:
        return isinstance(value, dict) and all(_fits(item, inner[1]) for item in value.values())
    return hint is Any or type(value) is hint or (hint is float and type(value) is int)


def _described(hint: Any) -> str:
    words = []
    for kind in _kinds(hint):
        origin = get_origin(kind)
        if origin is Literal:
            words.append(f"one of {listing(get_args(kind))}")
        elif origin is Sequence:
            item = get_args(kind)[0]
            words.append("a list" if item is Any else f"a list (each {_described(item)})")
        elif origin is tuple:
            words.append(f"a list of {len(get_args(kind))}")
        elif origin is Mapping:
            words.append("a table")
        elif kind in _WORDS:
            words.append(_WORDS[kind])
    return " or ".join(words) or "left out, as only Python can give it"
