"""Publishing a change as the store's next version, all or nothing, and removing old versions.

A file that a version stops using is *retired*. It stays for the readers that are open, and for
``undo``, until a change finds that it has been retired for long enough.
"""

import os
import posixpath
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

from mxdask.errors import MxdaskError, OutputError, StoreError
from mxdask.execution.settings import setting
from mxdask.filesystems import cause_of
from mxdask.store import format_1
from mxdask.store.contents import Contents, read_contents, write_contents
from mxdask.store.folder import Folder
from mxdask.store.manifest import Manifest, manifest_bytes, read_manifest
from mxdask.store.tables import Draft, File, read_json

ATTEMPTS = 20


@dataclass(frozen=True, eq=False)
class Version:
    """A published version, as the write that follows it sees it."""

    draft: Draft
    number: int

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.draft.folder, self.number)

    @cached_property
    def contents(self) -> Contents:
        if self.manifest["format"] == 1:
            return format_1.upgraded(self.draft, self.manifest)
        return read_contents(self.draft.folder, self.manifest)

    @property
    def own_files(self) -> set[str]:
        """The tables that no other version uses."""
        files = [*self.manifest["tables"].values(), self.manifest["retired"]]
        return {file[0] for file in files if file}

    @cached_property
    def retired(self) -> dict[str, float]:
        """When each file was retired, in seconds from 1970."""
        file = self.manifest["retired"]
        return dict(read_json(self.draft.folder, File(*file))) if file else {}


class Change(NamedTuple):
    contents: Contents
    entry: dict[str, Any]  # For the log.
    # The version that had the same data, if one did. ``undo`` then goes on from there.
    same_as: Version | None = None


def commit(
    folder: Folder,
    change: Callable[[Draft, Version | None], Change | None],
    *,
    keep_seconds: float | None = None,
    attempts: int = ATTEMPTS,
) -> None:
    """Publish what ``change`` makes of the current version. If it is overtaken, it runs again."""
    keep = 3600 * setting("store-keep-hours") if keep_seconds is None else keep_seconds
    for _ in range(attempts):
        draft = None
        try:
            draft = Draft(folder, folder.latest() + 1)
            _attempt(draft, change, keep)
            return
        except (OSError, MxdaskError) as error:
            winner = draft and _published_write(draft)
            if draft and winner == draft.write:  # The publishing step took effect after all.
                return
            # If another writer took this version, the next attempt starts from it.
            if winner is None and isinstance(error, OSError):
                raise unwritten(folder, error) from error
            if winner is None:
                raise
    raise OutputError(f"Another writer changed the store {folder} meanwhile. Try again.")


def _published_write(draft: Draft) -> str | None:
    """The write that has become the draft's version, if one has."""
    with suppress(StoreError):
        return str(read_manifest(draft.folder, draft.version)["write"])
    return None


def unwritten(folder: Folder, error: OSError) -> OutputError:
    cause, cure = cause_of(error), "Mend that, and write again"
    if isinstance(error, FileNotFoundError):
        cure = "It must be on a file system or in a bucket that this process and all workers share"
    return OutputError(
        f"Cannot write the store {folder}: {cause}. What it held is unharmed. {cure}."
    )


def _attempt(
    draft: Draft, change: Callable[[Draft, Version | None], Change | None], keep: float
) -> None:
    folder, manifest = draft.folder, None
    makes_root = folder.is_local and not os.path.exists(folder.root)
    current = Version(draft, draft.version - 1) if draft.version > 1 else None
    try:
        made = change(draft, current)
        if made is None:
            folder.discard(draft.write, makes_root)
            return
        manifest, kept, expired = _prepared(draft, current, made, keep)
        folder.publish(draft.version, draft.write, manifest)
    except BaseException as error:
        # A publish that failed may still have taken effect, and its files must then stay.
        published = manifest is not None and folder.published(draft.version, manifest)
        if published is False:
            folder.discard(draft.write, makes_root)
        if not (published and isinstance(error, OSError)):
            raise
    _tidy(draft, kept, expired)


def _prepared(
    draft: Draft, current: Version | None, change: Change, keep: float
) -> tuple[bytes, set[str], set[str]]:
    """The manifest, the files that must stay, and the retired ones that may now go."""
    now, used = time.time(), change.contents.files
    try:
        retired = current.retired | dict.fromkeys(_files_of(current), now) if current else {}
    except StoreError:
        if change.entry["action"] != "overwrite":  # A damaged store can still be overwritten.
            raise
        retired = {}
    expired = {name for name, since in retired.items() if now - since >= keep} - used
    retired = {
        name: since for name, since in retired.items() if name not in used and name not in expired
    }
    same = change.same_as.manifest if change.same_as else {}
    when = datetime.fromtimestamp(now, UTC).isoformat(timespec="seconds")
    fields = {
        "write": draft.write,
        "change": {"when": when, **change.entry},
        "state": same.get("state", draft.write),  # The write that last changed the data.
        "previous": same.get("previous", draft.version - 1),  # The version before that one.
        **write_contents(draft, change.contents),
        "retired": draft.json("retired", retired) if retired else None,
    }
    own = [*fields["tables"].values(), *filter(None, [fields["retired"]])]
    return manifest_bytes(fields), {*used, *retired, *(file.name for file in own)}, expired


def _files_of(version: Version) -> set[str]:
    if version.manifest["format"] == 1:  # Its tables are all its own.
        return version.own_files | set(format_1.edge_files(version.draft.folder, version.manifest))
    return version.own_files | version.contents.files


def _tidy(draft: Draft, kept: set[str], expired: set[str]) -> None:
    """Remove expired files, and whatever failed or overtaken writers have left."""
    folder, places = draft.folder, set(map(posixpath.dirname, kept))
    for name in (expired | draft.written) - kept:
        if posixpath.dirname(name) in places:
            folder.remove(name)
    with suppress(OSError):  # What stays is harmless, and the next change tries again.
        for place in set(folder.writes(up_to=draft.version)) - places:
            folder.remove(place)
