"""The options in a function's signature, for flags and plans, and checks of a plan's values."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import NoneType, UnionType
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
        if value is False and self.default is None and bool not in kinds_of(self.hint):
            return None
        if not (_fits(value, self.hint) or (value is None and NoneType in get_args(self.hint))):
            raise OptionError(f"{key} must be {_described(self.hint)}, not {value!r}.")
        return value


@cache
def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """The parameters but the data, which comes first, and ``compute``."""
    hints, parameters = (
        get_type_hints(function),
        list(inspect.signature(function).parameters.values()),
    )
    if parameters[0].kind is not inspect.Parameter.KEYWORD_ONLY:
        del parameters[0]
    return {p.name: Option(hints[p.name], p.default) for p in parameters if p.name != "compute"}


def kinds_of(hint: Any) -> dict[Any, tuple[Any, ...]]:
    """A union's members but None, with their arguments: ``list[int]`` is ``{Sequence: (int,)}``."""
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    origins = {member: get_origin(member) or member for member in members if member is not NoneType}
    return {Sequence if kind is list else kind: get_args(m) for m, kind in origins.items()}


def _fits(value: Any, hint: Any) -> bool:
    return any(_is_kind(value, *kind) for kind in kinds_of(hint).items())


def _is_kind(value: Any, kind: Any, inner: tuple[Any, ...]) -> bool:
    if kind is Literal:
        return value in inner
    if kind is Sequence:
        return isinstance(value, list) and all(_fits(item, inner[0]) for item in value)
    if kind is tuple:
        return isinstance(value, list) and len(value) == len(inner)
    if kind is Mapping:
        return isinstance(value, dict) and all(_fits(item, inner[1]) for item in value.values())
    return kind is Any or type(value) is kind or (kind is float and type(value) is int)


def _described(hint: Any) -> str:
    words = []
    for kind, inner in kinds_of(hint).items():
        if kind is Literal:
            words.append(f"one of {listing(inner)}")
        elif kind is Sequence:
            words.append("a list" if inner[0] is Any else f"a list (each {_described(inner[0])})")
        elif kind is tuple:
            words.append(f"a list of {len(inner)}")
        elif kind is Mapping:
            words.append("a table")
        elif kind in _WORDS:
            words.append(_WORDS[kind])
    return " or ".join(words) or "left out, as only Python can give it"
