"""A store's folder, on any fsspec file system, and the one atomic step that publishes a write.

A write is named after the version that it is to become, and only one write can be published as that
version. So no lock is needed, and once a version exists, the other writes for it can be deleted.
"""

import os
import re
import uuid
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from mxdask.checks import path_text
from mxdask.errors import InputError, StoreError
from mxdask.filesystems import (
    as_os_errors,
    create,
    is_local,
    names_in,
    remove,
    shown,
    system_of,
    uncached,
)

MANIFESTS, TABLES, EDGES = "mx-manifests", "mx-tables", "mx-edges"
PARTS = (MANIFESTS, TABLES, EDGES)
_WRITE = re.compile(r"([0-9]{8})-[0-9a-f]{16}")


def new_write(version: int) -> str:
    return f"{version:08}-{uuid.uuid4().hex[-16:]}"


def version_of(write: str) -> int:
    return int(write.partition("-")[0])


def write_of(file: str) -> str:
    """The write that made a file, which is named from the store's root."""
    return file.split("/")[1]


def manifest_file(version: int) -> str:
    return f"{MANIFESTS}/{version:08}/manifest.json"


@dataclass(frozen=True)
class Folder:
    """Files are named from the store's root. It travels to the workers inside tasks."""

    system: Any
    root: str

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> "Folder":
        path = path_text("path", path)
        if path.startswith(("http://", "https://")):
            raise InputError("A store cannot be on a web server. Give a folder or an s3:// URL.")
        try:
            system, root = system_of(path)
        except ValueError as error:
            raise InputError(f"A store cannot be at {shown(path)}: {error}") from None
        # A cache is of use only for a store elsewhere.
        return cls(uncached(system) if is_local(uncached(system)) else system, root.rstrip("/"))

    def __str__(self) -> str:
        return self.root if self.is_local else str(self.system.unstrip_protocol(self.root))

    @property
    def is_local(self) -> bool:
        return is_local(self.system)

    def is_same(self, other: "Folder") -> bool:
        if self.is_local and other.is_local:
            return os.path.realpath(self.root) == os.path.realpath(other.root)
        return str(self) == str(other)

    def path(self, name: str) -> str:
        return f"{self.root}/{name}".rstrip("/")

    @as_os_errors()
    def names(self, inside: str = "") -> list[str]:
        """What a folder holds right now; nothing, if it is not there."""
        return names_in(uncached(self.system), self.path(inside))

    def latest(self) -> int:
        """The number of the current version, or 0."""
        return max((int(name) for name in self.names(MANIFESTS) if name.isdecimal()), default=0)

    @as_os_errors()
    def read(self, name: str) -> bytes:
        return bytes(self.system.cat_file(self.path(name)))

    def open(self, name: str) -> Any:
        if self.is_local:
            return pa.OSFile(self.path(name))  # Read without the GIL.
        return self.system.open(self.path(name), cache_type="none")

    def make(self, name: str) -> None:
        """The client makes the folders, so that no task can bring back a discarded write."""
        if self.is_local:
            os.makedirs(self.path(name), exist_ok=True)

    @as_os_errors()
    def write(self, name: str, content: Any) -> None:
        path = self.path(name)
        if not self.is_local:
            uncached(self.system).pipe_file(path, bytes(content))
            return
        with open(path, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    @as_os_errors()
    def publish(self, version: int, write: str, manifest: bytes) -> None:
        """Make a write the given version, whole or not at all. Fails if that version exists."""
        final = self.path(manifest_file(version))
        if not self.is_local:
            create(uncached(self.system), final, manifest)
            return
        # Renaming a folder, unlike a file, never replaces a full one, and needs no hard links.
        staged = f"{TABLES}/{write}/staged"
        self.make(staged)
        self.write(f"{staged}/manifest.json", manifest)
        self.make(MANIFESTS)
        self._sync(staged, f"{TABLES}/{write}", f"{EDGES}/{write}", TABLES, EDGES, "")
        os.rename(self.path(staged), os.path.dirname(final))
        self._sync(MANIFESTS)

    def published(self, version: int, manifest: bytes) -> bool | None:
        """Whether a ``publish`` that failed took effect after all; None if it still might."""
        try:
            return self.read(manifest_file(version)) == manifest
        except OSError as error:
            return False if self.is_local and isinstance(error, FileNotFoundError) else None

    def _sync(self, *folders: str) -> None:
        for name in folders:
            with suppress(OSError):  # Not every system can flush a folder.
                descriptor = os.open(self.path(name), os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    def remove(self, name: str) -> None:
        # What stays is harmless, and the next write tries again.
        with suppress(OSError), as_os_errors():
            remove(uncached(self.system), self.path(name))

    def discard(self, write: str, made_root: bool) -> None:
        """Remove a write that can no longer be published, and a store that never came to be."""
        for part in (TABLES, EDGES):
            self.remove(f"{part}/{write}")
        if self.is_local and not self.latest():
            for name in (*PARTS, "") if made_root else PARTS:
                with suppress(OSError):
                    os.rmdir(self.path(name))

    def writes(self, up_to: int) -> list[str]:
        """The folders of the writes for this version and earlier ones, published or not."""
        found = [(part, _WRITE.fullmatch(n)) for part in (TABLES, EDGES) for n in self.names(part)]
        return [f"{part}/{name[0]}" for part, name in found if name and int(name[1]) <= up_to]

    def damaged(self, name: str, cause: object) -> StoreError:
        if isinstance(cause, FileNotFoundError):
            return StoreError(
                f"The store {self} has no file {name}. If it has changed since it was opened, and "
                "its old versions were removed, read it again. Otherwise the file is lost, or out "
                "of a worker's reach."
            )
        return StoreError(
            f"The store {self} is damaged or unreadable at {name}: {str(cause).strip(' .')}. "
            "Restore the file from a copy, or ingest the data again with --overwrite."
        )


def is_store(path: str | os.PathLike[str]) -> bool:
    """Whether the path is a store's folder, even one whose first write never finished."""
    try:
        folder = Folder.at(path)  # On S3, listing a file would list all the files beside it.
        return not folder.system.isfile(folder.root) and not set(PARTS).isdisjoint(folder.names())
    except Exception:  # Whoever reads the path next will say what is wrong with it.
        return False
