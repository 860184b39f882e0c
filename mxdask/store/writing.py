"""Saving a network as the next version of a store, all or nothing."""

import os
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from mxdask.errors import MxdaskError, OptionError, OutputError
from mxdask.filesystems import LOST_AND_FOUND
from mxdask.network.layout import Layout
from mxdask.store.edge_files import EdgeFile
from mxdask.store.edge_writing import write_edges
from mxdask.store.fingerprints import refuse_known
from mxdask.store.folder import PARTS, Folder, new_write
from mxdask.store.labels import first_labels, merged_labels, same_labels
from mxdask.store.manifest import Contents, read_contents, write_tables
from mxdask.store.repeats import batch_of, is_repeat

_ATTEMPTS = 20


def check_destination(path: str | os.PathLike[str], append: bool, overwrite: bool) -> int:
    """Refuse a write that would replace something unasked. Returns the current version, or 0."""
    if append and overwrite:
        raise OptionError("Choose append or overwrite, not both.")
    folder = Folder.at(path)
    try:
        names, version = folder.names(), folder.latest()
        is_file = not names and folder.system.isfile(folder.root)
    except OSError as error:
        raise _unwritten(folder, error) from error
    others = [name for name in names if name[0] != "." and name != LOST_AND_FOUND]
    if is_file or (others and set(PARTS).isdisjoint(names)):
        raise OutputError(f"{folder} exists and is not a store. Choose a new or an empty folder.")
    if version and not (append or overwrite):
        raise OutputError(
            f"The store {folder} exists. Pass append=True (--append) to add to it, or "
            "overwrite=True (--overwrite) to replace it."
        )
    return version


def write_store(
    layout: Layout, path: str | os.PathLike[str], append: bool = False, overwrite: bool = False
) -> bool:
    """Returns False if the store had these edges already, so that they were not added."""
    folder = Folder.at(path)
    for _ in range(_ATTEMPTS):
        current = check_destination(path, append, overwrite)
        write = new_write(current + 1)
        try:
            return _attempt(folder, write, current, layout, append)
        except (OSError, MxdaskError) as error:
            # A writer that got there first has removed this one's files: start from its version.
            if check_destination(path, append, overwrite) == current:
                if isinstance(error, OSError):
                    raise _unwritten(folder, error) from error
                raise
    raise OutputError(f"Other writers changed the store {folder} {_ATTEMPTS} times. Try later.")


def _unwritten(folder: Folder, error: OSError) -> OutputError:
    cause, cure = str(error.strerror or error).rstrip("."), "Mend that, and write again"
    if isinstance(error, FileNotFoundError):
        cure = "It must be on a file system or in a bucket that this process and all workers share"
    return OutputError(
        f"Cannot write the store {folder}: {cause}. What it held is unharmed. {cure}."
    )


def _check_up_to_date(layout: Layout, folder: Folder, current: int) -> None:
    """Rewriting a store from itself must not undo an append made since it was opened."""
    last = layout.chunks[-1].source if layout.chunks else None
    if isinstance(last, EdgeFile) and folder.is_same(last.folder):
        files = read_contents(folder, current).chunks["file"].to_pylist()
        if files[-1:] != [last.name]:
            raise OutputError(
                f"The store {folder} has changed since this network was read from it, and "
                "overwriting would lose the change. Read it again."
            )


def _attempt(folder: Folder, write: str, current: int, layout: Layout, append: bool) -> bool:
    version, publishing = current + 1, False
    try:
        if current and not append:
            _check_up_to_date(layout, folder, current)
        old = read_contents(folder, current) if append and current else None
        contents, repeat = _with_edges(folder, write, version, old, layout)
        if old is not None and contents.chunks is old.chunks:
            folder.discard(write)
            if same_labels(old.labels, contents.labels):
                return not repeat
        manifest = write_tables(folder, write, contents)
        publishing = True
        folder.publish(version, write, manifest)
    except BaseException:
        # A publish that failed may still have taken effect, and its files must then stay.
        published = publishing and folder.published(version, manifest)
        if published is False:
            folder.discard(write)
        raise
    folder.tidy(version, write, contents.edge_writes)
    return not repeat


def _with_edges(
    folder: Folder, write: str, version: int, old: Contents | None, layout: Layout
) -> tuple[Contents, bool]:
    """Write the edges. Returns the new contents, and whether the edges were left out as repeats."""
    labels, ids = first_labels(layout) if old is None else merged_labels(old.labels, layout)
    chunks, runs = write_edges(folder, write, layout, ids)
    batch = batch_of(layout, runs, ids.times, version)
    cells = runs["cell"].to_numpy()
    times, layers = layout.times_of(cells), layout.layers_of(cells)
    runs = runs.assign(time=ids.times[times], layer=ids.layers[layers])
    runs = runs[["chunk", "run", "time", "layer", "edges", "loops", "digest"]]
    if old is None:
        return Contents(labels, chunks, runs, batch, list(layout.files)), False
    if batch.empty or is_repeat(batch, old.batches, labels):
        return replace(old, labels=labels), not batch.empty
    cells = runs[["time", "layer"]].drop_duplicates()
    refuse_known(layout.files, old, not cells.merge(old.runs).empty)
    runs = pd.concat([old.runs, runs.assign(chunk=runs["chunk"] + len(old.chunks))])
    chunks = pa.concat_tables([old.chunks, chunks])
    batches = pd.concat([old.batches, batch])
    return Contents(labels, chunks, runs, batches, [*old.fingerprints, *layout.files]), False
