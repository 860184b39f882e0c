"""The file system of a path or URL, and whether it is this machine's."""

from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem


def system_of(path: str) -> tuple[Any, str]:
    """The fsspec file system, and the path there. ``ValueError`` says why there is none."""
    head, chained, _ = path.removeprefix("file://").partition("::")
    if chained and "://" not in head and head not in fsspec.available_protocols():
        # fsspec would drop all from there on, and so reach another file.
        raise ValueError("the path holds ::, which reads as a URL. Choose another name.")
    try:
        system, place = fsspec.url_to_fs(path)
    except (ImportError, TypeError) as error:
        raise ValueError(error) from None
    return system, place


def is_local(system: Any) -> bool:
    """Whether its paths are this machine's own, which ``os`` and ``open`` take.

    A caching file system sets ``local_file`` too, though its paths are those of the remote one.
    """
    return isinstance(system, LocalFileSystem)


def is_in_memory(path: str) -> bool:
    """Whether it is in this process's memory, where no worker can reach it."""
    return "memory://" in path
