"""Saving a network as a new store, as a batch of one, or in place of one."""

import os

from mxdask.errors import OptionError, OutputError
from mxdask.filesystems import LOST_AND_FOUND
from mxdask.network.layout import Layout
from mxdask.store.appending import Outcome, Request, appended, created
from mxdask.store.delivery import delivery_of
from mxdask.store.folder import PARTS, Folder
from mxdask.store.tables import Draft
from mxdask.store.versions import Change, Version, commit, unwritten


def check_destination(path: str | os.PathLike[str], append: bool, overwrite: bool) -> int:
    """Refuse a write that would replace something unasked. Returns the current version, or 0."""
    if append and overwrite:
        raise OptionError("Choose append or overwrite, not both.")
    folder = Folder.at(path)
    try:
        names, version = folder.names(), folder.latest()
        is_file = not names and folder.system.isfile(folder.root)
    except OSError as error:
        raise unwritten(folder, error) from error
    others = [name for name in names if name[0] != "." and name != LOST_AND_FOUND]
    if is_file or (others and set(PARTS).isdisjoint(names)):
        raise OutputError(f"{folder} exists and is not a store. Choose a new or an empty folder.")
    if version and not (append or overwrite):
        raise _exists(folder)
    return version


def _exists(folder: Folder) -> OutputError:
    return OutputError(
        f"The store {folder} exists. Pass append=True (--append) to add to it, or "
        "overwrite=True (--overwrite) to replace it."
    )


def write_store(
    layout: Layout, path: str | os.PathLike[str], append: bool, overwrite: bool, request: Request
) -> Outcome:
    if request.batch is not None and not (isinstance(request.batch, str) and request.batch):
        raise OptionError(f"batch must be a name, not {request.batch!r}.", "batch")
    check_destination(path, append or request.replace, overwrite)
    folder, delivery = Folder.at(path), delivery_of(layout)
    outcomes: list[Outcome] = []

    def change(draft: Draft, current: Version | None) -> Change | None:
        if current and (append or request.replace):
            outcomes.append(appended(draft, current.contents, delivery, request))
        elif current and not overwrite:
            raise _exists(folder)
        else:
            if current:
                _check_up_to_date(layout, current)
            outcomes.append(created(draft, delivery, request))
            outcomes[-1].change["action"] = "overwrite" if current else "append"
        contents, entry, _ = outcomes[-1]
        return Change(contents, entry) if contents else None

    commit(folder, change)
    return outcomes[-1]


def _check_up_to_date(layout: Layout, current: Version) -> None:
    """Rewriting a store from itself must not take back a change made since it was opened."""
    folder = current.draft.folder
    for path, state in (layout.origin.stores if layout.origin else {}).items():
        if folder.is_same(Folder.at(path)) and state != current.manifest["state"]:
            raise OutputError(
                f"The store {folder} has changed since this network was read from it, and "
                "overwriting would lose the change. Read it again."
            )
