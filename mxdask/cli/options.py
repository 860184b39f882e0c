"""Flags made from functions' signatures and docstrings, so that each option is described once."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, reduce, wraps
from typing import Any, Literal, TypeAlias

import click
import docstring_parser
import pandas as pd
import xarray as xr

import mxdask
from mxdask.cli import values
from mxdask.io.reading import read
from mxdask.multiplex import Multiplex
from mxdask.sweeps.inputs import selected
from mxdask.sweeps.option_types import REQUIRED, kinds_of, options_of

Command: TypeAlias = Callable[..., Any]

# Where a flag cannot follow from the parameter's name and type alone.
_EMPTY_LISTS = {"missing": "Take no text as missing, so that NA and NULL are labels."}


def flags_of(
    function: Callable[..., Any], skip: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Give a command a flag for each parameter after the function's data.

    The command is passed only the options that the user gave, so the function's defaults apply.
    """
    flags = _flags(function, skip)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_given(*arguments: Any, **parsed: Any) -> Any:
            given = _take(flags, parsed)
            return command(*arguments, **parsed, **given)

        return with_options(with_given, [flag.option for flag in flags])

    return decorate


def reads_network(command: Command) -> Command:
    """Give a command DATA and the flags of ``mx.read``, and pass it the network as ``net``."""

    @wraps(command)
    def with_network(read: Callable[..., Multiplex], given: dict[str, Any], **parsed: Any) -> Any:
        return command(net=read(**given), **parsed)

    return reads_network_later(with_network)


def reads_network_later(command: Command) -> Command:
    """The same, but pass it the options ``given``, and ``read``, which reads DATA with any."""
    flags = _flags(read)

    @click.argument("data", nargs=-1, required=True)
    @click.option("--only", multiple=True, metavar="LAYER", help="Keep only these layers.")
    @click.option(
        "--only-node", multiple=True, metavar="NODE", help="Keep the network among these nodes."
    )
    @click.option("--from", "start", metavar="TIME", help="Leave out earlier snapshots.")
    @click.option("--to", "stop", metavar="TIME", help="Leave out later snapshots.")
    @wraps(command)
    def with_reader(
        data: tuple[str, ...],
        only: tuple[str, ...],
        only_node: tuple[str, ...],
        start: Any,
        stop: Any,
        **parsed: Any,
    ) -> Any:
        def read_data(**options: Any) -> Multiplex:
            net = read(values.data_argument(data), **options)
            net = selected(net, list(only) or None, start, stop)
            return net.sel(node=list(only_node)) if only_node else net

        given = _take(flags, parsed)
        return command(read=read_data, given=given, **parsed)

    return with_options(with_reader, [flag.option for flag in flags])


def aggregates(command: Command) -> Command:
    """Give a command that is passed ``net`` the flag ``--aggregate``."""

    @click.option(
        "--aggregate",
        type=click.Choice(["time", "layer"]),
        multiple=True,
        help="First add up all snapshots, or all layers.",
    )
    @wraps(command)
    def with_aggregate(net: Multiplex, aggregate: tuple[str, ...], **parsed: Any) -> Any:
        return command(net=reduce(Multiplex.aggregate, aggregate, net), **parsed)

    return with_aggregate


class _Flag:
    """A flag that sets ``parameter`` to ``finish(value)``, if it is given."""

    def __init__(
        self, parameter: str, spelling: str, finish: Callable[[Any], Any] | None = None, **how: Any
    ) -> None:
        self.parameter, self.finish = parameter, finish or (lambda value: value)
        self.word = spelling.split("/")[0]
        self.name = "flag_" + self.word.lstrip("-").replace("-", "_")
        # Not left to click, as either of two flags may give the value.
        self.is_required = how.pop("required", False)
        how["help"] += "  [required]" * self.is_required
        self.option = click.option(spelling, self.name, default=None, **how)


def with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    """Apply ``click.option`` decorators so that the help lists them in the given order."""
    for option in reversed(options):
        command = option(command)
    return command


def _take(flags: list[_Flag], parsed: dict[str, Any]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for flag in flags:
        value = parsed.pop(flag.name)
        if value is not None and value != ():
            if flag.parameter in given:
                raise click.UsageError(f"{flag.word} contradicts another flag.")
            given[flag.parameter] = flag.finish(value)
    for flag in flags:
        if flag.is_required and flag.parameter not in given:
            raise click.UsageError(f"Missing option '{flag.word}'.")
    return given


@cache
def _meanings(function: Callable[..., Any]) -> dict[str, str]:
    """The text under ``Args:`` by parameter. "As in ``other``." stands for that function's."""
    meanings = {}
    for entry in docstring_parser.google.parse(inspect.getdoc(function) or "").params:
        text = " ".join((entry.description or "").split())
        other = re.fullmatch(r"As in ``(\w+)``\.", text)
        shared = _meanings(getattr(mxdask, other[1])) if other else {}
        meanings[entry.arg_name] = shared[entry.arg_name] if other else text.replace("``", "")
    return meanings


def _flags(function: Callable[..., Any], skip: Collection[str] = ()) -> list[_Flag]:
    flags = []
    for name, (hint, default) in options_of(function).items():
        if name not in skip:
            text = _meanings(function).get(name, "")
            if isinstance(default, str | int | float) and not isinstance(default, bool):
                text += f"  [default: {default}]"
            flags += _flags_for(name, hint, text, required=default is REQUIRED)
    return flags


def _flags_for(name: str, hint: Any, text: str, required: bool) -> list[_Flag]:
    members, word = kinds_of(hint), name.replace("_", "-")
    how: dict[str, Any] = {"help": text, "required": required}
    if bool in members:
        flags = [_Flag(name, f"--{word}/--no-{word}", **how)]
        if Sequence in members:
            some = f"As --{word}, for this layer alone. Repeat it for more."
            flags.append(_Flag(name, f"--{word}-layer", list, multiple=True, help=some))
        return flags
    if xr.DataArray in members:
        how["help"] += " A text table or workbook with columns layer, node and the value."
        return [_Flag(name, f"--{word}", values.features_file, metavar="FILE", **how)]
    if pd.Series in members:
        how["help"] += " Or a text table or workbook with columns node and the value."
        return [_Flag(name, f"--{word}", values.series_file_or_text, metavar="VALUE", **how)]
    if Sequence not in members:
        return [_Flag(name, f"--{word}", type=_scalar_type(members), **how)]
    item = kinds_of(members[Sequence][0])
    how.update(multiple=True, help=f"{text} Repeat the flag for a list.", type=_scalar_type(item))
    if tuple in item:
        how["nargs"] = len(item[tuple])
    lone = len(members) > 1  # A lone value is allowed too, and may mean something else.
    flags = [_Flag(name, f"--{word}", lambda v: v[0] if lone and len(v) == 1 else list(v), **how)]
    if Mapping in members:
        about = "Or a file: a node on each line, or a table with the columns node, weight and set."
        flags.append(_Flag(name, f"--{word}-file", values.seeds_file, metavar="FILE", help=about))
    if name in _EMPTY_LISTS:
        flags.append(
            _Flag(name, f"--no-{word}", lambda _: [], is_flag=True, help=_EMPTY_LISTS[name])
        )
    return flags


def _scalar_type(members: dict[Any, Any]) -> click.ParamType[Any]:
    if Literal in members:
        return click.Choice(members[Literal], case_sensitive=False)
    number = click.FLOAT if float in members else click.INT if int in members else None
    if number is not None and str in members:
        return values.NumberOrText(number)
    return number or click.STRING
