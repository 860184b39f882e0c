"""The file system of a path or URL, and the operations on it that must behave alike everywhere.

fsspec's ``rm``, ``copy`` and ``put`` read ``[``, ``*`` and ``?`` in a name as a pattern, and would
reach other files. Nothing here does.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import fsspec
from fsspec.implementations.cached import CachingFileSystem
from fsspec.implementations.local import LocalFileSystem

from mxdask.errors import OptionError

LOST_AND_FOUND = "lost+found"  # A newly formatted disk has this folder, but counts as empty.
_REQUESTS_AT_ONCE = 32


def shown(path: str) -> str:
    """A path for messages and notes, which must not hold a URL's password or token."""
    scheme, mark, rest = path.partition("://")
    if not scheme.endswith(("http", "https", "ftp")):
        return re.sub(r"://[^/:]*:[^/]*@", "://", path)
    host, slash, rest = rest.partition("?")[0].partition("/")
    return scheme + mark + host.rpartition("@")[2] + slash + rest


def system_of(path: str) -> tuple[Any, str]:
    """The fsspec file system, and the path there. ``ValueError`` says why there is none."""
    head, chained, _ = path.removeprefix("file://").partition("::")
    if chained and "://" not in head and head not in fsspec.available_protocols():
        # fsspec would drop all from there on, and so reach another file.
        raise ValueError("the path holds ::, which reads as a URL. Choose another name.")
    # s3fs would keep each listing for ever, and miss what other processes write.
    options = {name: {"use_listings_cache": False} for name in re.findall(r"\b(s3a?)://", path)}
    try:
        system, place = fsspec.url_to_fs(path, **options)
    except (ImportError, TypeError) as error:
        raise ValueError(error) from None
    return system, place


def locate(path: str) -> tuple[Any, str]:
    """The same with no cache, which could swallow a write or serve a file that was replaced."""
    try:
        system, place = system_of(path)
    except ValueError as error:
        raise OptionError(f"Cannot reach {shown(path)}: {error}") from error
    return uncached(system), place.rstrip("/") or place


def uncached(system: Any) -> Any:
    return uncached(system.fs) if isinstance(system, CachingFileSystem) else system


def is_local(system: Any) -> bool:
    """Whether its paths are this machine's own, which ``os`` and ``open`` take.

    A caching file system sets ``local_file`` too, though its paths are those of the remote one.
    """
    return isinstance(system, LocalFileSystem)


def is_in_memory(path: str) -> bool:
    """Whether it is in this process's memory, where no worker can reach it."""
    return "memory://" in path


def _is_object_store(system: Any) -> bool:
    """It has no folders to make or remove, and takes many requests at once."""
    return bool(system.async_impl)


@contextmanager
def as_os_errors() -> Iterator[None]:
    """S3's client has errors of its own, for missing keys or a server that does not answer."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith(("aiohttp", "botocore", "aiobotocore")):
            raise OSError(str(error)) from error
        raise


def cause_of(error: OSError) -> str:
    """What went wrong, for the middle of a sentence."""
    return str(error.strerror or error).rstrip(".")


def kind_of(system: Any, place: str) -> str | None:
    """Such as "file", or None if absent. fsspec's ``isfile`` takes any failure for absence."""
    system.invalidate_cache()
    try:
        return str(system.info(os.path.realpath(place) if is_local(system) else place)["type"])
    except (FileNotFoundError, NotADirectoryError):
        return None


def names_in(system: Any, folder: str) -> list[str]:
    """What a folder holds right now; nothing, if it is not there."""
    system.invalidate_cache()
    try:
        if is_local(system):
            return os.listdir(folder or "/")
        paths = [path.rstrip("/") for path in system.ls(folder, detail=False)]
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [path.rpartition("/")[2] for path in paths if path != folder]


def files_in(system: Any, folder: str) -> list[str]:
    """Every file below a folder, named from there."""
    system.invalidate_cache()
    return [path[len(folder) + 1 :] for path in system.find(folder) if not path.endswith("/")]


def make_folder(system: Any, folder: str) -> None:
    if not _is_object_store(system):  # There, fsspec would try to make the bucket.
        system.makedirs(folder, exist_ok=True)


def copy_folder(system: Any, source: str, target: str) -> None:
    """fsspec's own would take brackets in a name for a pattern."""
    for file in system.find(source):
        copy = target + file.rpartition(source)[2]
        make_folder(system, copy.rpartition("/")[0])
        system.pipe_file(copy, system.cat_file(file))


def remove_if_empty(system: Any, folder: str) -> None:
    if not _is_object_store(system):
        with suppress(OSError):
            system.rmdir(folder)


def remove(system: Any, place: str) -> None:
    """Delete a file, or a folder with all in it. A link goes, and its target stays."""
    system.invalidate_cache()
    with suppress(FileNotFoundError):
        if is_local(system):
            is_tree = os.path.isdir(place) and not os.path.islink(place)
            (shutil.rmtree if is_tree else os.remove)(place)
            return
        found = system.find(place, withdirs=not _is_object_store(system), detail=True)
        files = [path for path in found if found[path]["type"] == "file" or path.endswith("/")]
        for_each(system, system.rm_file, files)
        for folder in sorted(found.keys() - set(files), reverse=True):
            remove_if_empty(system, folder)


def create(system: Any, place: str, content: bytes) -> None:
    """Write an object, unless there is one. No other writer may have the same content."""
    try:
        with as_os_errors():
            system.pipe_file(place, content, mode="create")
    except OSError:
        # If a reply is lost, the request is sent again, and is refused because of its own work.
        with suppress(OSError), as_os_errors():
            if system.cat_file(place) == content:
                return
        raise


def for_each(system: Any, request: Callable[[str], object], names: Sequence[str]) -> None:
    """Make a request for each name, side by side where the file system allows."""
    if not _is_object_store(system):
        for name in names:
            request(name)
        return
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        list(pool.map(request, names))
