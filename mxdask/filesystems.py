"""The file system of a path or URL."""

from typing import Any

import fsspec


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
