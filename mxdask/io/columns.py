"""Which column of a table plays which role."""

import re
from collections.abc import Sequence
from typing import Any

from mxdask.checks import listing, unknown
from mxdask.errors import InputError, OptionError
from mxdask.io.edge_table import ROLES, ReadOptions

# The role's own name wins; among its synonyms, two in one table are ambiguous.
_SYNONYMS = {
    "source": ("from", "src", "origin", "sender", "node1", "actor1", "sourceid", "ego", "i", "u"),
    "target": (
        *("to", "dst", "dest", "destination", "receiver", "recipient"),
        *("node2", "actor2", "targetid", "alter", "j", "v"),
    ),
    "layer": ("layerid", "relation", "relationship", "edgetype", "type", "kind"),
    "time": ("date", "timestamp", "datetime", "year", "snapshot", "wave", "t"),
    "weight": ("count", "strength", "w"),
}


def _plain(name: Any) -> str:
    return re.sub(r"[\s_#.-]", "", str(name)).casefold()


def choose_columns(names: Sequence[Any], options: ReadOptions, table: str) -> dict[str, int]:
    """The position of each role's column: as the options say, else by its name."""
    chosen = {
        role: _position(names, wanted, role, table)
        for role in ROLES
        if (wanted := getattr(options, role)) is not None
    }
    for role, position in chosen.items():
        twin = next(other for other in chosen if chosen[other] == position)
        if twin != role:
            raise OptionError(f"{twin} and {role} both name column {names[position]!r}.")
    for role in (role for role in ROLES if role not in chosen):
        free = [i for i in range(len(names)) if i not in chosen.values()]
        found = [i for i in free if _plain(names[i]) == role]
        found = found or [i for i in free if _plain(names[i]) in _SYNONYMS[role]]
        if len(found) > 1:
            rivals = listing([names[i] for i in found])
            raise InputError(f"{table}: {rivals} could each be the {role}. Choose with {role}=.")
        if found:
            chosen[role] = found[0]
        elif role in ("source", "target"):
            raise InputError(
                f"{table} has no {role} column. Name one of {listing(names, 20)} with {role}= "
                f"(--{role})."
            )
    return {role: chosen[role] for role in ROLES if role in chosen}


def describe_columns(names: Sequence[Any], chosen: dict[str, int]) -> str:
    used = ", ".join(f"{role} = {names[position]!r}" for role, position in chosen.items())
    return f"Columns: {used}."


def _position(names: Sequence[Any], wanted: Any, role: str, table: str) -> int:
    found = [i for i, name in enumerate(names) if name == wanted]
    if not found and isinstance(wanted, str):
        found = [i for i, name in enumerate(names) if _plain(name) == _plain(wanted)]
    if len(found) > 1:
        raise InputError(f"{table} has {len(found)} columns called {wanted!r}. Give a position.")
    if found:
        return found[0]
    if str(wanted).isdecimal() and int(wanted) < len(names):
        return int(wanted)
    raise InputError(f"{table}, {role}: {unknown('column', wanted, names)}")
