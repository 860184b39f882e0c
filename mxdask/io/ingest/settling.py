"""Settling each input's decimal mark, order of day and month, and form of times.

The first cell that can be read only one way decides, wherever it is. So that the input need not be
passed over twice, a partition is first read by its own such cells. It is read again if it had none,
or if an earlier partition shows otherwise.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from mxdask.errors import InputError, LimitError
from mxdask.execution.scheduler import compute, persist
from mxdask.execution.tasks import Task, inline, task
from mxdask.io.ingest.columns import meeting_condition
from mxdask.io.ingest.edge_table import RawPartition
from mxdask.io.ingest.notation import Clue, Notation, Strength, strongest
from mxdask.io.ingest.numbers import decimal_clue
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.ingest.partitions import ParsedPartition, parse
from mxdask.io.ingest.times import date_order_clue, is_pattern, time_form_clue

Clues: TypeAlias = dict[str, Clue]  # By the name of the option that would settle the matter.


class _Attempt(NamedTuple):
    notation: Notation
    clues: Clues  # Those that it went by.
    time_form: Clue | None
    has_failed: bool = False


def parsed_partitions(
    partitions: list[Task], options: ReadOptions
) -> tuple[list[Task], list[str], dict[str, Any]]:
    """The parsed partitions, which stay where they were made; notes on how they were read; and
    the options that were settled, if all inputs agree."""
    parts: dict[int, Task] = {}
    attempts: dict[int, _Attempt] = {}

    def read(clues: Mapping[int, Clues | None]) -> None:
        tasks = [task("parse-rows", _attempt, partitions[n], options, clues[n]) for n in clues]
        try:
            held = persist(tasks, "Reading")
        except MemoryError:
            raise LimitError(
                "The memory ran out while the rows were read. Allow more, lower the setting "
                "mxdask.partition-rows, or read on a cluster."
            ) from None
        found = compute([task("collect-clues", itemgetter(1), each) for each in held])
        for number, each, attempt in zip(clues, held, found, strict=True):
            parts[number], attempts[number] = inline(itemgetter(0), each), attempt

    read(dict.fromkeys(range(len(partitions))))
    settled: dict[Notation, Clues] = {attempt.notation: {} for attempt in attempts.values()}
    for attempt in attempts.values():
        for name, clue in attempt.clues.items():
            known = settled[attempt.notation]
            known[name] = strongest(known.get(name), clue) or clue
    given = {name: getattr(options, name) for name in ("decimal", "day_first", "time_format")}
    choices = {
        notation: given | {name: clue.decided() for name, clue in clues.items()}
        for notation, clues in settled.items()
    }
    if again := {
        number: settled[notation]
        for number, (notation, clues, _, has_failed) in attempts.items()
        if has_failed or any(clue.choice != choices[notation][name] for name, clue in clues.items())
    }:
        read(again)
    for notation, form in _time_forms(attempts.values()).items():
        choices[notation]["time_format"] = form
    notes = [note for own, chosen in choices.items() for note in own._replace(**chosen).sentences()]
    notes += [
        f"Numbers such as {clue.text} are taken as fractions. For thousands, pass decimal=','."
        for clues in settled.values()
        for clue in clues.values()
        if clue.strength == Strength.USUAL
    ]
    return list(parts.values()), list(dict.fromkeys(notes)), _agreed(settled.values())


def _agreed(by_input: Iterable[Clues]) -> dict[str, Any]:
    choices: dict[str, set[Any]] = {}
    for clues in by_input:
        for name, clue in clues.items():
            choices.setdefault(name, set()).add(clue.choice)
    return {name: own.pop() for name, own in choices.items() if len(own) == 1}


def _time_forms(attempts: Iterable[_Attempt]) -> dict[Notation, str]:
    firsts: dict[Notation, Clue] = {}
    for notation, _, clue, _ in attempts:
        if clue and (first := firsts.setdefault(notation, clue)).choice != clue.choice:
            raise InputError(
                f"{clue.place()}: the time {clue.text!r} is not written like {first.text!r} in "
                f"{first.place()}. Write all times one way, or give time_format= (--time-format).",
                "time_format",
            )
    return {notation: clue.choice for notation, clue in firsts.items()}


def _attempt(
    rows: RawPartition, options: ReadOptions, settled: Clues | None
) -> tuple[ParsedPartition | None, _Attempt]:
    clues = _clues(rows, options) if settled is None else settled
    options = replace(options, **{name: clue.choice for name, clue in clues.items()})
    try:
        form = time_form_clue(rows, options) if rows.notation.days_from_1904 else None
        if form and form.choice == "excel":
            options = replace(options, time_format="excel-1904")
        rows = meeting_condition(rows, options)
        return parse(rows, options), _Attempt(rows.notation, clues, time_form_clue(rows, options))
    except InputError as error:
        if clues and settled is None:  # Its own clues may be what is wrong.
            return None, _Attempt(rows.notation, clues, None, has_failed=True)
        for clue in filter(None, map(clues.get, error.options)):
            reason = f"It was settled by {clue.text!r} in {clue.place()}."
            raise InputError(f"{error} {reason}", *error.options) from None
        raise


def _clues(rows: RawPartition, options: ReadOptions) -> Clues:
    table, wide, locate = rows.table, rows.layer_weights, rows.locate
    names = [] if is_pattern(options.time_format) else ["time", "end"]
    names += sorted(rows.condition.numbers_or_dates) if rows.condition else []
    columns = [table[name] for name in names if name in table.column_names]
    found = {}
    if options.day_first is None:
        found["day_first"] = strongest(*(date_order_clue(column, locate) for column in columns))
    if options.decimal is None:
        columns += [table["weight"]] if "weight" in table.column_names else []
        columns += [] if wide is None else wide.columns
        semicolons = rows.notation.separator == ";"
        found["decimal"] = strongest(*(decimal_clue(own, locate, semicolons) for own in columns))
    return {name: clue for name, clue in found.items() if clue}
