"""Fingerprints of the files and stores that a store was made from, so that none is added twice.

Digests miss such a repeat when the old rows come again with new rows of the same snapshots.
"""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from mxdask.checks import listing
from mxdask.errors import InputError
from mxdask.filesystems import system_of
from mxdask.network.layout import PART
from mxdask.store.manifest import Contents
from mxdask.store.repeats import CURE

_END_BYTES = 1 << 14


def file_fingerprints(path: str, reading: Iterable[Any]) -> list[str]:
    """One for the file as it is, and one by which it is known after it has grown."""
    system, place = system_of(path)
    size = system.size(place)
    if not size:
        return []
    ends, reading = _ends(path, size), list(reading)
    origin = _hash(repr([place, *reading]).encode())
    return [_hash(repr([place, size, *reading]).encode() + ends), f"{origin}/{size}/{_hash(ends)}"]


def store_fingerprints(contents: Contents) -> list[str]:
    """Those of all that a store was made from, and of its own writes.

    The writes count as parts, so that new layers or snapshots derived from a store can be added.
    """
    writes = (PART + write for write in sorted(contents.edge_writes))
    return list(dict.fromkeys([*contents.fingerprints, *writes]))


def refuse_known(files: Mapping[str, str], old: Contents, shares_cells: bool) -> None:
    """Refuse a file that the store has rows of. A part of one passes if it fills only new cells."""
    stored = store_fingerprints(old)
    if shares_cells:
        files = {each.removeprefix(PART): name for each, name in files.items()}
        stored = [each.removeprefix(PART) for each in stored]
    whole = [each for each in stored if not each.startswith(PART)]
    known = {files[each] for each in files.keys() & whole} | _grown(files, whole)
    if known:
        raise InputError(
            f"Cannot append: the store already has rows of {listing(sorted(known))}, and they "
            f"would count twice. {CURE}"
        )


def _grown(files: Mapping[str, str], stored: list[str]) -> set[str]:
    """The files that begin with all that they held when they were last read."""
    latest = {origin: rest for origin, *rest in (each.split("/") for each in stored) if rest}
    grown = set()
    for each, path in files.items():
        if earlier := latest.get(each.partition("/")[0]):
            with suppress(OSError):  # A store also lists files that are no longer there.
                if _hash(_ends(path, int(earlier[0]))) == earlier[1]:
                    grown.add(path)
    return grown


def _ends(path: str, size: int) -> bytes:
    """Both ends of a file's first ``size`` bytes."""
    system, place = system_of(path)
    starts = sorted({0, max(size - _END_BYTES, 0)})
    spans = ({"start": at, "end": min(at + _END_BYTES, size)} for at in starts)
    return b"".join(system.cat_file(place, **span) for span in spans)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
