"""``mx.Store``: a store's log, and the changes that bring no new data."""

import os
from collections.abc import Callable
from typing import Any

import pandas as pd

from mxdask.checks import finite_number
from mxdask.errors import InputError, OptionError, OutputError
from mxdask.store import format_1
from mxdask.store.compacting import compacted
from mxdask.store.contents import Contents, read_contents
from mxdask.store.folder import Folder, is_store, version_of
from mxdask.store.manifest import read_manifest
from mxdask.store.reading_rules import options_of
from mxdask.store.removing import batch_named, without_batch, without_snapshots_before
from mxdask.store.tables import Draft
from mxdask.store.versions import ATTEMPTS, Change, Version, commit

_COUNTS = ["rows", "edges", "new_nodes", "new_layers"]
_LOG = ["when", "action", "batch", "in_store", *_COUNTS, "first", "last", "source", "detail"]


class Store:
    """A store's history and upkeep. ``Multiplex.save`` writes a store, and ``mx.read`` opens one.

    Each change is all or nothing, and networks that are open keep the data that they had.

    Args:
        path: The store's folder or URL.

    >>> import mxdask as mx, tempfile
    >>> with tempfile.TemporaryDirectory() as path:
    ...     mx.read({(1, "talk"): [("a", "b")]}).save(path, batch="monday")
    ...     mx.read({(2, "talk"): [("b", "typo")]}).save(path, append=True, batch="tuesday")
    ...     mx.Store(path).undo()
    ...     mx.Store(path).log()[["action", "batch", "in_store"]]
             action    batch  in_store
    version
    1        append   monday      True
    2        append  tuesday     False
    3          undo  tuesday     False
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._folder = Folder.at(path)
        if not is_store(path) or not self._folder.latest():
            raise InputError(f"There is no store at {self._folder}. Check the path.")

    def __repr__(self) -> str:
        return f"Store({str(self._folder)!r})"

    @property
    def read_options(self) -> dict[str, Any]:
        """The options of ``mx.read`` with which to read the next batch."""
        return options_of(self._contents(self._folder.latest()))

    def log(self) -> pd.DataFrame:
        """Every change, oldest first. ``in_store`` marks those whose batch the store has now."""
        latest = self._folder.latest()
        versions = pd.RangeIndex(1, latest + 1, name="version")
        entries = [read_manifest(self._folder, version)["change"] for version in versions]
        contents = self._contents(latest)
        present = {*contents.runs["batch"], *(batch.id for batch in contents.batches)}
        log = pd.DataFrame(entries, versions, _LOG).astype(dict.fromkeys(_COUNTS, "Int64"))
        return log.assign(when=pd.to_datetime(log["when"]), in_store=versions.isin(present))

    def undo(self) -> None:
        """Take back the last append, replacement, drop or overwrite; and next, the one before."""
        # If another writer gets in first, its change is not the one that was meant.
        self._commit(_undone, attempts=1)

    def drop(self, *, before: Any = None, batch: str | None = None) -> None:
        """Remove some rows, and the nodes and layers that only they brought.

        Args:
            before: Remove the snapshots before this time, which must not be inside one.
            batch: Remove the batch of this name.
        """
        if (before is None) == (batch is None):
            raise OptionError("Give either before (--before) or batch (--batch).")

        def change(draft: Draft, current: Version) -> Change | None:
            old = current.contents
            if batch is not None:
                contents = without_batch(draft, old, batch_named(old, batch))
                return Change(contents, {"action": "drop", "batch": batch})
            rest = without_snapshots_before(draft, old, before)
            return Change(rest, {"action": "drop", "detail": f"before {before}"}) if rest else None

        self._commit(change)

    def compact(self, *, keep_days: float | None = None) -> None:
        """Merge what many appends wrote, so that it is quicker to read, and remove old versions.

        Args:
            keep_days: Keep the versions that were current within this many days, in place of the
                usual 7. With 0, networks that are open may fail, and a drop cannot be undone.
        """
        keep = (
            None if keep_days is None else 86_400 * finite_number("keep_days", keep_days, least=0)
        )

        def change(draft: Draft, current: Version) -> Change:
            contents = compacted(draft, current.contents) or current.contents
            return Change(contents, {"action": "compact"}, same_as=current)

        self._commit(change, keep_seconds=keep)

    def _contents(self, version: int) -> Contents:
        manifest = read_manifest(self._folder, version)
        if manifest["format"] == 1:
            return format_1.without_batches(self._folder, manifest)
        return read_contents(self._folder, manifest)

    def _commit(
        self,
        change: Callable[[Draft, Version], Change | None],
        keep_seconds: float | None = None,
        attempts: int = ATTEMPTS,
    ) -> None:
        def of_existing(draft: Draft, current: Version | None) -> Change | None:
            if current is None:
                raise InputError(f"The store {self._folder} is gone.")
            return change(draft, current)

        commit(self._folder, of_existing, keep_seconds=keep_seconds, attempts=attempts)


def _undone(draft: Draft, current: Version) -> Change:
    made = version_of(current.manifest["state"])
    last = read_manifest(draft.folder, made)["change"]
    if not current.manifest["previous"]:
        raise OutputError(f"There is nothing to undo: the store {draft.folder} began like this.")
    earlier = Version(draft, current.manifest["previous"])
    entry = {"action": "undo", "batch": last.get("batch"), "detail": f"{last['action']} {made}"}
    if earlier.own_files <= current.retired.keys():
        return Change(earlier.contents, entry, same_as=earlier)
    # That version's files are gone, but an append has lost nothing.
    contents = current.contents
    if last["action"] == "append" and contents.batches[-1].id == made and contents.batches[:-1]:
        return Change(without_batch(draft, contents, contents.batches[-1]), entry, same_as=earlier)
    raise OutputError(
        f"Cannot undo the {last['action']} of version {made}: the version before it has been "
        "removed. Ingest that data again."
    )
