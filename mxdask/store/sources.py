"""Knowing the files and stores that a store's rows came from, when they are given again.

Old rows that share their snapshots with new ones show in no digest of the edges.
"""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import fsspec

from mxdask.checks import listing
from mxdask.errors import InputError
from mxdask.network.layout import PART
from mxdask.store.contents import Contents
from mxdask.store.repeats import CURE

_END_BYTES = 1 << 14


def file_marks(path: str, reading: Iterable[Any]) -> list[str]:
    """One mark for the file as it is, and one by which it is known after it has grown."""
    system, place = fsspec.url_to_fs(path)
    size = system.size(place)
    if not size:
        return []
    ends, reading = _ends(path, size), list(reading)
    origin = _hash(repr([place, *reading]).encode())
    return [_hash(repr([place, size, *reading]).encode() + ends), f"{origin}/{size}/{_hash(ends)}"]


def store_marks(contents: Contents) -> list[str]:
    """The marks of all that a store was made from. Its own writes count as parts, so that new
    layers or snapshots derived from it may be added to it."""
    writes = (PART + write for write in sorted(contents.edge_writes))
    return list(dict.fromkeys([*contents.signatures, *writes]))


def refuse_known(files: Mapping[str, str], old: Contents, shares_cells: bool) -> None:
    """A part of a source is news only if it meets the store in no layer of any snapshot."""
    marks = store_marks(old)
    if shares_cells:
        files = {mark.removeprefix(PART): name for mark, name in files.items()}
        marks = [mark.removeprefix(PART) for mark in marks]
    whole = [mark for mark in marks if not mark.startswith(PART)]
    known = {files[mark] for mark in files.keys() & whole} | _grown(files, whole)
    if known:
        raise InputError(
            f"Cannot append: the store already has rows of {listing(sorted(known))}, and they "
            f"would count twice. {CURE}"
        )


def _grown(files: Mapping[str, str], marks: list[str]) -> set[str]:
    """The files that begin with all that they held when they were last read."""
    latest = {origin: rest for origin, *rest in (mark.split("/") for mark in marks) if rest}
    grown = set()
    for mark, path in files.items():
        if earlier := latest.get(mark.partition("/")[0]):
            with suppress(OSError):  # A store passes on the marks of files that it does not have.
                if _hash(_ends(path, int(earlier[0]))) == earlier[1]:
                    grown.add(path)
    return grown


def _ends(path: str, size: int) -> bytes:
    """Both ends of a file's first ``size`` bytes."""
    system, place = fsspec.url_to_fs(path)
    starts = sorted({0, max(size - _END_BYTES, 0)})
    spans = ({"start": at, "end": min(at + _END_BYTES, size)} for at in starts)
    return b"".join(system.cat_file(place, **span) for span in spans)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
