"""All-or-nothing writes: output is made under another name, and then put in place."""

import os
import posixpath
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mxdask.errors import OptionError, OutputError
from mxdask.filesystems import is_local, system_of
from mxdask.io.files import shown


def locate(path: str) -> tuple[Any, str]:
    """The fsspec file system of a path or URL, and the path there."""
    try:
        system, place = system_of(path)
    except ValueError as error:
        raise OptionError(f"Cannot reach {shown(path)}: {error}") from error
    return system, place.rstrip("/")


def _hidden_beside(place: str) -> str:
    return posixpath.join(posixpath.dirname(place), f".partial-{uuid.uuid4().hex}")


def draft_prefix(place: str) -> str:
    """How the folder of a file's draft is named, so that one left by a kill is known if empty."""
    return f".partial-{posixpath.basename(place)[:40]}-"


def _exists_error(path: str) -> OutputError:
    return OutputError(f"{path} exists. Choose another name, or pass overwrite=True (--overwrite).")


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write {shown(path)}: {error.strerror or error}.") from error


def check_files(*paths: str, overwrite: bool) -> None:
    """Raise if these files may not be written. The last is the one that the user named."""
    for path in reversed(paths):
        with _explained(path):
            system, place = locate(path)
            system.invalidate_cache(place)
            if system.isdir(place):
                raise OutputError(f"{path} is a folder. Give the name of a file.")
            if not overwrite and system.exists(place):
                raise _exists_error(path)


@contextmanager
def new_files(*paths: str, overwrite: bool) -> Iterator[list[Path]]:
    """Local files to write, which become ``paths``, in order, if the block ends well."""
    check_files(*paths, overwrite=overwrite)
    with _explained(paths[-1]):
        system, places = locate(paths[0])[0], [locate(path)[1] for path in paths]
        folder = None
        if is_local(system):  # A rename is atomic only within one file system.
            folder = posixpath.dirname(places[0])
            os.makedirs(folder, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=draft_prefix(places[-1]), dir=folder) as staging:
            drafts = [Path(staging, posixpath.basename(place)) for place in places]
            yield drafts
            check_files(*paths, overwrite=overwrite)  # One may have appeared during the work.
            for draft, place in zip(drafts, places, strict=True):
                (os.replace if is_local(system) else system.put_file)(str(draft), place)


@contextmanager
def new_folder(path: str, marker: str, *, overwrite: bool) -> Iterator[str]:
    """A place on the file system of ``path`` to fill, which becomes ``path`` if all goes well.

    The file ``marker`` shows that a folder is complete, and of a kind that may be replaced.
    """
    with _explained(path):
        system, place = locate(path)
        check_folder(path, marker, overwrite=overwrite)
        draft, old = _hidden_beside(place), _hidden_beside(place)
        try:
            yield draft
            exists = check_folder(path, marker, overwrite=overwrite)
            if exists:
                _move(system, place, old, marker)
            try:
                _move(system, draft, place, marker)
            except BaseException:
                _remove(system, place)
                if exists:
                    _move(system, old, place, marker)
                raise
            _remove(system, old)
        finally:
            _remove(system, draft)


def check_folder(path: str, marker: str, *, overwrite: bool) -> bool:
    """Raise if this folder may not be written; else say whether there is one to replace."""
    with _explained(path):
        system, place = locate(path)
        system.invalidate_cache()
        if not system.exists(place) or (system.isdir(place) and not system.ls(place)):
            return False
        if not overwrite:
            raise _exists_error(path)
        if not system.exists(f"{place}/{marker}"):
            raise OutputError(f"{path} holds something else, so it is not replaced. Move it first.")
        return True


def _move(system: Any, origin: str, goal: str, marker: str) -> None:
    if is_local(system):
        os.replace(origin, goal)
        return
    # An object store cannot rename, so the marker is the last to arrive and the first to go.
    names = [name[len(origin) :] for name in system.find(origin) if name != f"{origin}/{marker}"]
    if names:
        system.copy([origin + name for name in names], [goal + name for name in names])
    system.cp_file(f"{origin}/{marker}", f"{goal}/{marker}")
    system.rm_file(f"{origin}/{marker}")
    _remove(system, origin)


def _remove(system: Any, place: str) -> None:
    with suppress(OSError):
        system.rm(place, recursive=True)
