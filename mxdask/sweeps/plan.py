"""Reading a plan, and spelling out its grids as jobs. Every mistake names its key."""

import datetime
import itertools
import math
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from mxdask.checks import listing, path_text, unknown
from mxdask.errors import LimitError, OptionError
from mxdask.filesystems import locate, shown
from mxdask.io.files import read_text
from mxdask.io.reading import read
from mxdask.measures.registry import MEASURES
from mxdask.sweeps.option_types import REQUIRED, Option, options_of
from mxdask.sweeps.tokens import token

MAX_JOBS = 100_000

_TIME = str | float | datetime.date | datetime.datetime | None
_SELECTION = {
    "data": Option(str | Sequence[str] | Mapping[str, str], REQUIRED),
    "only": Option(Sequence[Any] | None, None),
    "from": Option(_TIME, None),
    "to": Option(_TIME, None),
    "last": Option(int | None, None),
    "aggregate": Option(Literal["time", "layer"] | None, None),
}


@dataclass(frozen=True)
class Job:
    """One point of a run's grid: a measure, its options, and its input."""

    run: str
    labels: dict[str, Any]  # Its place in the grid.
    measure: str
    options: dict[str, Any]  # The measure's.
    input: dict[str, Any]  # The data, how to read it, and which part of it.
    origins: dict[str, str]  # Where the plan gives each option, for messages.

    def __str__(self) -> str:
        return " ".join([self.run, *(f"{name}={label}" for name, label in self.labels.items())])

    @property
    def all_options(self) -> dict[str, Any]:
        """The measure's options, with the defaults of those that the plan leaves out."""
        known = options_of(MEASURES[self.measure].function)
        return {name: self.options.get(name, option.default) for name, option in known.items()}

    @cached_property
    def call(self) -> str:
        later, options = MEASURES[self.measure].later_options, self.all_options
        stated = [name for name in options if name not in later or options[name] is not None]
        return token(self.measure, {name: options[name] for name in stated})

    @cached_property
    def input_name(self) -> str:
        return token(self.input)

    @cached_property
    def name(self) -> str:
        """A token for the job as the plan states it, which stays the same when the data grows."""
        return token(self.input_name, self.call)


@dataclass(frozen=True)
class Run:
    name: str
    measure: str
    grid: dict[str, list[Any]]  # Each axis's labels.
    jobs: list[Job]  # The last axis varies fastest.


@dataclass(frozen=True)
class Plan:
    folder: Path
    output: Path
    runs: list[Run]

    @property
    def jobs(self) -> list[Job]:
        return [job for run in self.runs for job in run.jobs]


def read_plan(plan: str | os.PathLike[str] | Mapping[str, Any]) -> Plan:
    folder, table = _table_of(plan)
    input_options = _SELECTION | options_of(read)
    _check_keys(table, ["output", "run", *input_options], "The plan")
    output = _output_in(folder, table)
    entries = table.get("run")
    if (
        not entries
        or not isinstance(entries, list)
        or not all(isinstance(e, dict) for e in entries)
    ):
        raise OptionError("run: the plan needs at least one [[run]] table, in double brackets.")
    shared = {n: o.checked(n, table[n]) for n, o in input_options.items() if n in table}
    runs: list[Run] = []
    for number, entry in enumerate(entries, 1):
        room = MAX_JOBS - sum(len(run.jobs) for run in runs)
        run = _read_run(entry, number, shared, input_options, room)
        if any(run.name == earlier.name for earlier in runs):
            raise OptionError(f"run[{number}].name: two runs are called {run.name!r}. Rename one.")
        runs.append(run)
    return Plan(folder, output, runs)


def output_of(plan: str | os.PathLike[str] | Mapping[str, Any]) -> Path:
    return _output_in(*_table_of(plan))


def _output_in(folder: Path, table: Mapping[str, Any]) -> Path:
    output = table.get("output")
    if not isinstance(output, str | os.PathLike) or not output or "://" in str(output):
        raise OptionError(
            'output must name a folder on this machine or a mounted disk, as in output = "out".'
        )
    path = folder / Path(output).expanduser()
    locate(str(path))  # Refuses a path that would read as a URL.
    return path


def _table_of(plan: str | os.PathLike[str] | Mapping[str, Any]) -> tuple[Path, Mapping[str, Any]]:
    if isinstance(plan, Mapping):
        return Path.cwd(), plan
    path = Path(path_text("plan", plan)).expanduser().absolute()
    try:
        return path.parent, tomllib.loads(read_text(str(path)))
    except tomllib.TOMLDecodeError as error:
        raise OptionError(f"{plan} is not valid TOML: {error}.") from None


def _check_keys(table: Mapping[str, Any], known: list[str], where: str) -> None:
    for key in table:
        if key not in known:
            raise OptionError(f"{where}: {unknown('key', key, known)}")


def _read_run(
    entry: Mapping[str, Any],
    number: int,
    shared: dict[str, Any],
    input_options: dict[str, Option],
    room: int,
) -> Run:
    measure = entry.get("measure")
    if measure is None:
        raise OptionError(f"run[{number}].measure is missing. Give {listing(MEASURES, 20)}.")
    if not isinstance(measure, str) or measure not in MEASURES:
        raise OptionError(f"run[{number}].measure: {unknown('measure', measure, MEASURES)}")
    name = entry.get("name", measure)
    if not isinstance(name, str) or not re.fullmatch(r"[^./][^/]*", name):
        raise OptionError(f"run[{number}].name must be text with no / or leading dot: {name!r}.")
    where, own = f"run.{name}", options_of(MEASURES[measure].function)
    known = own | {key: option for key, option in input_options.items() if key not in own}
    _check_keys(entry, [*known, "name", "measure", "grid"], where)
    grid = entry.get("grid", {})
    if not isinstance(grid, dict):
        raise OptionError(f"{where}.grid must be a table, as in grid = {{ lag = [1, 2] }}.")
    _check_keys(grid, list(known), f"{where}.grid")

    origins = {key: key for key in shared} | {
        key: f"{where}.{key}" for key in entry if key in known
    }
    origins |= {key: f"{where}.grid.{key}" for key in grid}
    fixed = {key: known[key].checked(origins[key], entry[key]) for key in entry if key in known}
    for key, option in known.items():
        if key in fixed and key in grid:
            raise OptionError(f"{where}.{key} is also in the run's grid. Give it once.")
        inherited = key in shared and key not in own
        if option.default is REQUIRED and not (key in fixed or key in grid or inherited):
            raise OptionError(f"{where}.{key} is missing, and has no default.")
    axes = {key: _axis(origins[key], known[key], values) for key, values in grid.items()}
    if math.prod(map(len, axes.values())) > room:
        raise LimitError(f"{where}.grid takes the plan past {MAX_JOBS:,} jobs. Split the plan.")

    jobs = []
    for point in itertools.product(*axes.values()):
        labels = dict(zip(axes, point, strict=True))
        given = fixed | {key: axes[key][label] for key, label in labels.items()}
        options = {key: value for key, value in given.items() if key in own}
        inputs = shared | {key: value for key, value in given.items() if key not in own}
        jobs.append(Job(name, labels, measure, options, inputs, origins))
    return Run(name, measure, {key: list(axis) for key, axis in axes.items()}, jobs)


def _axis(key: str, option: Option, given: Any) -> dict[Any, Any]:
    """An axis's values by their labels. A table names its values itself."""
    if not isinstance(given, list | dict) or not given:
        raise OptionError(f"{key} must be a list of values to try, not {given!r}.")
    if isinstance(given, dict):
        return {label: option.checked(key, value) for label, value in given.items()}
    values = [option.checked(key, value) for value in given]
    kinds = set(map(type, values))
    labels = values if kinds <= {int, float} or kinds == {bool} else map(label_of, values)
    axis = dict(zip(labels, values, strict=True))
    if len(axis) < len(values):
        raise OptionError(
            f"{key} has two values with one label. Drop the repeat, or name the values in a "
            "table, as in { first = ..., second = ... }."
        )
    return axis


def label_of(value: Any) -> str:
    if isinstance(value, dict) and all(isinstance(each, int | float) for each in value.values()):
        value = [f"{key}={weight}" for key, weight in value.items()]
    if isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return ",".join(map(label_of, parts)) or "none"
    return "none" if value is None else shown(str(value))
