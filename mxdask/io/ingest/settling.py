"""Settling each input's decimal mark, order of day and month, and form of times.

The first cell that can be read only one way decides, wherever it is. So that the input need not be
passed over twice, a partition is first read by its own such cells. It is read again if it had none,
or if an earlier partition shows otherwise.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa

from mxdask.errors import InputError, LimitError
from mxdask.execution.scheduler import compute, persist
from mxdask.execution.tasks import Task, inline, task
from mxdask.io.ingest.columns import meeting_condition
from mxdask.io.ingest.edge_table import RawPartition
from mxdask.io.ingest.notation import Clue, Notation, Strength, strongest
from mxdask.io.ingest.numbers import PADDED, WHOLE, decimal_clue, has_cell
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.ingest.partitions import ParsedPartition, parse
from mxdask.io.ingest.times import date_order_clue, is_pattern, time_form_clue
from mxdask.store.reading_rules import SettledMark

Clues: TypeAlias = dict[str, Clue]  # By the name of the option that would settle the matter.


class _Attempt(NamedTuple):
    notation: Notation
    clues: Clues  # Those that it went by.
    signs: set[tuple[str, str]]  # Of thousands: a column's name, and WHOLE or PADDED.
    time_form: Clue | None = None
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
    settled = _settled(attempts.values())
    choices: dict[Notation, dict[str, Any]] = {
        notation: {"day_first": options.day_first, "time_format": options.time_format}
        | {"decimal": options.decimal_between(notation.separator)}
        | {name: clue.decided() for name, clue in clues.items()}
        for notation, clues in settled.items()
    }
    if again := {
        number: settled[notation]
        for number, (notation, clues, *_, has_failed) in attempts.items()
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
    return list(parts.values()), list(dict.fromkeys(notes)), _agreed(choices)


def _settled(attempts: Iterable[_Attempt]) -> dict[Notation, Clues]:
    settled: dict[Notation, Clues] = {}
    signs: dict[Notation, set[tuple[str, str]]] = defaultdict(set)
    for notation, clues, own, *_ in attempts:
        known = settled.setdefault(notation, {})
        known |= {name: strongest(known.get(name), clue) or clue for name, clue in clues.items()}
        signs[notation] |= own
    for notation, own in signs.items():
        if any(sign == PADDED and (column, WHOLE) in own for column, sign in own):
            clue = settled[notation]["decimal"]
            strength = max(clue.strength, Strength.DOUBTFUL)
            settled[notation]["decimal"] = clue._replace(strength=strength)
    return settled


def _agreed(choices: dict[Notation, dict[str, Any]]) -> dict[str, Any]:
    marks = {own["decimal"]: notation.separator for notation, own in choices.items()}
    marks.pop(None, None)
    orders = {own["day_first"] for own in choices.values()} - {None}
    return {
        "decimal": SettledMark.of(*marks.popitem()) if len(marks) == 1 else None,
        "day_first": orders.pop() if len(orders) == 1 else None,
    }


def _time_forms(attempts: Iterable[_Attempt]) -> dict[Notation, str]:
    firsts: dict[Notation, Clue] = {}
    for notation, _, _, clue, _ in attempts:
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
    attempt = _Attempt(rows.notation, clues, _signs(rows, clues, options))
    options = replace(options, decimal=options.decimal_between(rows.notation.separator))
    options = replace(options, **{name: clue.choice for name, clue in clues.items()})
    try:
        form = time_form_clue(rows, options) if rows.notation.days_from_1904 else None
        if form and form.choice == "excel":
            options = replace(options, time_format="excel-1904")
        rows = meeting_condition(rows, options)
        return parse(rows, options), attempt._replace(time_form=time_form_clue(rows, options))
    except InputError as error:
        if clues and settled is None:  # Its own clues may be what is wrong.
            return None, attempt._replace(has_failed=True)
        for clue in filter(None, map(clues.get, error.options)):
            reason = f"It was settled by {clue.text!r} in {clue.place()}."
            raise InputError(f"{error} {reason}", *error.options) from None
        raise


def _clues(rows: RawPartition, options: ReadOptions) -> Clues:
    table, locate, separator = rows.table, rows.locate, rows.notation.separator
    names = [] if is_pattern(options.time_format) else ["time", "end"]
    names += sorted(rows.condition.numbers_or_dates) if rows.condition else []
    columns = [table[name] for name in names if name in table.column_names]
    found = {}
    if options.day_first is None:
        found["day_first"] = strongest(*(date_order_clue(column, locate) for column in columns))
    if options.decimal_between(separator) is None:
        # Semicolons go with decimal commas. So may other files of a store that had those.
        doubts = separator == ";" or (options.decimal == "," != separator)
        columns += _weights(rows).values()
        found["decimal"] = strongest(*(decimal_clue(own, locate, doubts) for own in columns))
    return {name: clue for name, clue in found.items() if clue}


def _weights(rows: RawPartition) -> dict[str, pa.ChunkedArray]:
    if (wide := rows.layer_weights) is not None:
        return dict(zip(wide.column_names, wide.columns, strict=True))
    return {"weight": rows.table["weight"]} if "weight" in rows.table.column_names else {}


def _signs(rows: RawPartition, clues: Clues, options: ReadOptions) -> set[tuple[str, str]]:
    """Only tables show any. The field's formats are written by programs, with no such marks."""
    clue, is_given = clues.get("decimal"), options.decimal_between(rows.notation.separator)
    if is_given or not rows.notation.format or (clue and clue.strength > Strength.USUAL):
        return set()
    columns, signs = _weights(rows).items(), (WHOLE, PADDED) if clue else (WHOLE,)
    return {(name, sign) for name, own in columns for sign in signs if has_cell(own, sign)}
