"""Which column of a table plays which role."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from mxdask.checks import listing, unknown
from mxdask.errors import InputError, OptionError
from mxdask.execution.tasks import Task
from mxdask.io.ingest.edge_table import ROLES, EdgeTable, RawPartition
from mxdask.io.ingest.notation import UNFIT_OPTIONS, UNSTATED, Notation
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.ingest.where import Condition, parse_condition

# The role's own name wins; among its synonyms, two in one table are ambiguous.
_SYNONYMS = {
    "source": (
        *("from", "src", "origin", "sender", "node1", "actor1", "sourceid", "ego", "i", "u"),
        *("nodefrom", "fromactor"),
    ),
    "target": (
        *("to", "dst", "dest", "destination", "receiver", "recipient"),
        *("node2", "actor2", "targetid", "alter", "j", "v", "nodeto", "toactor"),
    ),
    "layer": (
        *("layerid", "relation", "relationship", "edgetype", "type", "kind"),
        *("layerfrom", "fromlayer", "sourcelayer"),
    ),
    "time": ("date", "timestamp", "datetime", "year", "snapshot", "wave", "t"),
    "weight": ("count", "strength", "w"),
}
DIRECTED_COLUMN = "mxdask_directed"  # In the tables that mxdask writes.
_NEEDS = {"end": "time", "target_layer": "layer"}
_ENDS = (("from", "to"), ("source", "target"), ("src", "dst"), ("1", "2"))


def plain(name: Any) -> str:
    return re.sub(r"[\s_#%.-]", "", str(name)).casefold()


@dataclass(frozen=True)
class Selection:
    """All that is decided about one table. Columns go by position."""

    names: Sequence[Any]
    roles: dict[str, int]
    layers: dict[str, int]  # With one column a layer.
    condition: Condition | None
    positions: list[int]  # Every column that is needed, in order.
    floats: Sequence[str] = ()  # The roles whose labels are written as 7.0 for 7.
    notation: Notation = UNSTATED

    @property
    def ends(self) -> list[int]:
        return [self.roles["source"], self.roles["target"]]

    def rows(
        self,
        columns: Mapping[int, pa.ChunkedArray],
        locate: Callable[[int], str],
        *,
        from_text: bool = False,
    ) -> RawPartition:
        """One partition, from its needed columns."""
        needed = self.roles | (self.condition.columns if self.condition else {})
        wide = pa.table({name: columns[at] for name, at in self.layers.items()})
        return RawPartition(
            pa.table({name: columns[at] for name, at in needed.items()}),
            locate,
            from_text=from_text,
            padded=from_text or self.notation.format in ("JSON lines", "Stata"),
            notation=self.notation,
            condition=self.condition,
            layer_weights=wide if self.layers else None,
            floats=self.floats,
        )

    def edge_table(self, name: str, partitions: list[Task], on_cluster: bool = False) -> EdgeTable:
        notes = [describe_columns(self.names, self.roles)]
        unused = [name for at, name in enumerate(self.names) if at not in self.positions and name]
        if len(unused) > 1 and not (self.layers or {"layer", "weight"} & set(self.roles)):
            cures = "If one names the layers, pass layer; if each is a layer, layer_columns."
            notes.append(f"Not used: {listing(unused)}. {cures}")
        # The parts of one table, and a store's batches, need not all state their directions.
        named = {
            role: str(self.names[at]) for role, at in self.roles.items() if role != "direction"
        }
        roles = [*named, *(["layer", "weight"] if self.layers else [])]
        unfit = [*UNFIT_OPTIONS.get(self.notation.format, ())]
        if not (self.condition or {"time", "weight"} & set(roles)):
            unfit.append("decimal")
        return EdgeTable(
            name,
            partitions,
            on_cluster,
            layers=list(self.layers),
            notes=notes,
            roles=roles,
            columns=self.names,
            unfit=frozenset(unfit),
            role_columns={**named},
        )


def describe_columns(names: Sequence[Any], chosen: dict[str, int]) -> str:
    used = ", ".join(f"{role} = {names[position]!r}" for role, position in chosen.items())
    return f"Columns: {used}."


def place_among(locate: Callable[[int], str], kept: Any, row: int) -> str:
    """The place of a row among the kept ones, which are marked by packed bits."""
    return locate(int(np.flatnonzero(np.unpackbits(kept))[row]))


def meeting_condition(rows: RawPartition, options: ReadOptions) -> RawPartition:
    """The rows that ``where`` keeps."""
    if rows.condition is None or not len(rows.table):
        return rows
    holds, wide = rows.condition.holds(rows.table, options, rows.locate), rows.layer_weights
    return replace(
        rows,
        table=rows.table.drop_columns(list(rows.condition.columns)).filter(holds),
        layer_weights=None if wide is None else wide.filter(holds),
        locate=partial(place_among, rows.locate, np.packbits(holds)),
        condition=None,
        filtered=int((~holds).sum()),
    )


def select(
    names: Sequence[Any], options: ReadOptions, table: str, notation: Notation = UNSTATED
) -> Selection:
    layers = _layer_columns(names, options, table)
    roles = choose_columns(names, options, table, list(layers.values()))
    layers = {name: at for name, at in layers.items() if at not in roles.values()}
    if options.layer_columns and "direction" in roles:
        raise OptionError("With layer_columns, give directed and not direction.", "direction")
    if options.layer_columns and not layers:
        raise OptionError(
            f"{table}: layer_columns names only columns that have another role.", "layer_columns"
        )
    condition = None
    if options.where is not None:
        position_of = partial(_position, names, role="where", table=table)
        condition = parse_condition(options.where, position_of)
    compared = condition.columns.values() if condition else ()
    positions = sorted({*roles.values(), *layers.values(), *compared})
    return Selection(names, roles, layers, condition, positions, notation=notation)


def choose_columns(
    names: Sequence[Any], options: ReadOptions, table: str, layers: Sequence[int] = ()
) -> dict[str, int]:
    """The position of each role's column: as the options say, else by its name."""
    chosen = {
        role: _position(names, wanted, role, table)
        for role in ROLES
        if (wanted := getattr(options, role)) not in (None, "")
    }
    for role, position in chosen.items():
        twin = next(other for other in chosen if chosen[other] == position)
        if twin != role:
            raise OptionError(
                f"{twin} and {role} both name column {names[position]!r}.", twin, role
            )
    needed = ("source", "target", *(_NEEDS[role] for role in chosen if role in _NEEDS))
    spellings = [plain(name) for name in names]
    for role, synonyms in _SYNONYMS.items():
        is_unwanted = getattr(options, role) == "" or (layers and role in ("layer", "weight"))
        if role in chosen or (is_unwanted and role not in needed):
            continue
        if role == "time" and "end" in chosen:
            synonyms = (*synonyms, "start", "startdate", "starttime", "startyear", "begin", "onset")
        free = [i for i in range(len(names)) if i not in chosen.values()]
        found = [i for i in free if spellings[i] == role]
        found = found or [i for i in free if spellings[i] in synonyms]
        if len(found) > 1:
            rivals = listing([names[i] for i in found])
            raise InputError(
                f"{table}: {rivals} could each be the {role}. Choose with {role}= (--{role})."
            )
        if found:
            chosen[role] = found[0]
        elif role in needed:
            raise InputError(
                f"{table} has no {role} column. Name one of {listing(names, 20)} with {role}= "
                f"(--{role}), or give its position from 0."
            )
    if options.direction is None and plain(DIRECTED_COLUMN) in spellings and not layers:
        chosen["direction"] = spellings.index(plain(DIRECTED_COLUMN))
    if "layer" in chosen and options.target_layer is None:
        other_end = _at_other_end(spellings[chosen["layer"]])
        for at in set(range(len(names))) - set(chosen.values()):
            if spellings[at] in other_end:
                chosen["target_layer"] = at
    return {role: chosen[role] for role in ROLES if role in chosen}


def _at_other_end(name: str) -> set[str]:
    """For the plain name of a column of one end's layers, those that the other end's may have."""
    swaps = [swap for ends in _ENDS for swap in (ends, ends[::-1])]
    return {name.replace(one, other, 1) for one, other in swaps if "layer" in name} - {name}


def _layer_columns(names: Sequence[Any], options: ReadOptions, table: str) -> dict[str, int]:
    layers: dict[int, str] = {}
    for wanted in options.layer_columns or ():
        pattern = str(wanted).casefold()
        matches = [i for i, name in enumerate(names) if fnmatchcase(str(name).casefold(), pattern)]
        if "*" in pattern and matches:
            layers |= {at: str(names[at]) for at in matches if str(names[at])}
        else:  # The layer is spelled as the user has it, however the header does.
            at = _position(names, wanted, "layer_columns", table)
            layers[at] = str(wanted if plain(wanted) == plain(names[at]) else names[at])
    if len(set(layers.values())) < len(layers):
        raise InputError(f"{table} has two layer columns of one name. Rename one.")
    return {name: at for at, name in layers.items()}


def _position(names: Sequence[Any], wanted: Any, role: str, table: str) -> int:
    found = [i for i, name in enumerate(names) if name == wanted]
    if not found and isinstance(wanted, str):
        found = [i for i, name in enumerate(names) if plain(name) == plain(wanted)]
    if len(found) > 1:
        raise InputError(f"{table} has {len(found)} columns called {wanted!r}. Give a position.")
    if found:
        return found[0]
    if str(wanted).isdecimal() and int(wanted) < len(names):
        return int(wanted)
    raise InputError(f"{table}, {role}: {unknown('column', wanted, names)}", role)
