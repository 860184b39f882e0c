"""The types and defaults of the options of ``mx.read``, whose docstring gives their meaning."""

import codecs
import inspect
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from mxdask.checks import as_list, finite_number, one_of, whole_number
from mxdask.errors import OptionError
from mxdask.filesystems import shown
from mxdask.io.files import absolute
from mxdask.network.timeline import Period, checked_period
from mxdask.store.reading_rules import SettledMark

Keywords = ParamSpec("Keywords")
Result = TypeVar("Result")

_NEEDS = {"node_name": "node_table", "end_included": "end"}


@dataclass(kw_only=True)
class ReadOptions:
    source: str | int | None = None
    target: str | int | None = None
    layer: str | int | None = None
    time: str | int | None = None
    weight: str | int | None = None
    period: Period | None = None
    directed: bool | Sequence[Any] | None = None
    nodes: Sequence[Any] | None = None
    node_table: pd.DataFrame | str | None = None
    node_name: str | int | None = None
    header: bool | None = None
    missing: Sequence[str] | None = None
    self_loops: bool = True
    timezone: str = "UTC"
    end: str | int | None = None
    end_included: bool = True
    target_layer: str | int | None = None
    direction: str | int | None = None
    layer_columns: Sequence[str | int] | None = None
    layer_per_file: bool = False
    layer_groups: Mapping[Any, Any] | str | None = None
    layer_prefix: int | None = None
    where: str | None = None
    min_weight: float | None = None
    time_format: str | None = None
    day_first: bool | None = None
    decimal: str | None = None
    separator: str | None = None
    quoted: bool | None = None
    encoding: str | None = None
    sheet: Sequence[str] | None = None

    def __post_init__(self) -> None:
        for name, check in _CHECKS.items():
            if (value := getattr(self, name)) is not None:
                setattr(self, name, check(value))
        flags = ("header", "self_loops", "end_included", "layer_per_file", "day_first", "quoted")
        for name in flags:
            if getattr(self, name) not in (None, True, False):
                raise OptionError(
                    f"{name} must be True or False, not {getattr(self, name)!r}.", name
                )
        if self.layer_columns and (self.layer is not None or self.weight is not None):
            raise OptionError(
                "layer_columns gives the layers and weights. Drop layer and weight.",
                "layer_columns",
            )
        if self.day_first is not None and "%" in str(self.time_format):
            raise OptionError("A pattern gives the order itself. Drop day_first.", "day_first")
        for name, needed in _NEEDS.items():
            if name in self.given() and getattr(self, needed) is None:
                raise OptionError(f"{name} needs {needed}=. Give both, or neither.", name)

    def given(self) -> list[str]:
        """The names of the options that differ from their defaults."""
        return [
            option.name
            for option in fields(self)
            if (value := getattr(self, option.name)) is not None
            and (option.default is None or value != option.default)
        ]

    def decimal_between(self, separator: str) -> str | None:
        """The decimal mark for an input with this separator. A store's may be for another."""
        is_for_other = isinstance(self.decimal, SettledMark) and self.decimal.separator != separator
        return None if is_for_other else self.decimal

    def record(self) -> dict[str, Any]:
        """The given options, in values that JSON can hold. Nodes are data, and are left out."""
        given = {name: getattr(self, name) for name in self.given() if name != "nodes"}
        if not isinstance(self.node_table, str | os.PathLike):
            given.pop("node_table", None)
        if isinstance(groups := self.layer_groups, Mapping | pd.Series):
            given["layer_groups"] = {str(layer): group for layer, group in groups.items()}
        for name in ("layer_groups", "node_table"):
            if isinstance(given.get(name), str | os.PathLike):
                given[name] = shown(absolute(os.fspath(given[name])))
        if isinstance(self.decimal, SettledMark):
            given["decimal_between"] = self.decimal.separator
        return dict(json.loads(json.dumps(given, default=str)))


def _zone(name: Any) -> Any:
    try:
        ZoneInfo(name)
    except (KeyError, OSError, TypeError, ValueError):
        raise OptionError(
            f"timezone must be a name such as 'Europe/Rome', not {name!r}.", "timezone"
        ) from None
    return name


def _encoding(name: Any) -> str:
    try:
        "a".encode(name)
    except (LookupError, TypeError, ValueError):
        raise OptionError(
            f"encoding must be a name such as 'cp1251', not {name!r}.", "encoding"
        ) from None
    return codecs.lookup(name).name


def _separator(text: Any) -> str:
    character = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, str(text))
    if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
        raise OptionError(
            f"separator must be one character, 'tab' or 'space', not {text!r}.", "separator"
        )
    return character


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "period": checked_period,
    "directed": lambda value: bool(value) if _is_flag(value) else as_list(value),
    "nodes": as_list,
    "missing": as_list,
    "timezone": _zone,
    "layer_columns": as_list,
    "layer_prefix": lambda value: whole_number("layer_prefix", value, least=1),
    "min_weight": lambda value: finite_number("min_weight", value),
    "decimal": lambda value: one_of("decimal", value, (".", ",")),
    "separator": _separator,
    "encoding": _encoding,
    "sheet": as_list,
}


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def with_keywords_of(
    options: Callable[Keywords, ReadOptions],
) -> Callable[[Callable[[Any, ReadOptions], Result]], Callable[Concatenate[Any, Keywords], Result]]:
    """Turn a function of data and options into one that takes each option as a keyword."""

    def decorate(function: Callable[[Any, ReadOptions], Result]) -> Any:
        @wraps(function)
        def with_keywords(data: Any, **keywords: Any) -> Result:
            signature.bind(data, **keywords)
            return function(data, ReadOptions(**keywords))

        own = inspect.signature(function)
        parameters = [own.parameters["data"], *inspect.signature(options).parameters.values()]
        signature = own.replace(parameters=parameters)
        with_keywords.__dict__["__signature__"] = signature
        with_keywords.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_keywords

    return decorate
