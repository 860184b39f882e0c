"""Where compiled kernels are kept between runs."""

import hashlib
import inspect
import os
import re
import stat
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

_KERNELS = Path(__file__).parents[1]
_KERNEL_IMPORTS = re.compile(r"^from mxdask\.kernels([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def cache_folder_for(function: Callable[..., Any]) -> Path | None:
    """Where numba is to keep this kernel, if there is a safe place for it."""
    folder, source = _cache_folder(), Path(function.__code__.co_filename)
    if folder is None or not source.is_file():
        return None
    place = folder / f"numba-{_digest(source)}"
    return place if _is_writable(place) else None


def awaits_compiling(kernel: Callable[..., Any]) -> bool:
    """Whether a kernel was never compiled here, and would be kept if it were."""
    folder = cache_folder_for(inspect.unwrap(kernel))
    if folder is None or numba.config.DISABLE_JIT:
        return False
    return not any(folder.rglob(f"*.{kernel.__name__}-*.nbi"))


@cache
def _digest(source: Path) -> str:
    """Of a file and all that it imports from here. numba would miss a change in the latter."""
    text = source.read_text(encoding="utf-8")
    modules = {
        f"{package}.{name}".strip(".")  # An imported name may itself be a module.
        for package, names in _KERNEL_IMPORTS.findall(text)
        for name in ["", *re.findall(r"\w+", names)]
    }
    files = [_KERNELS / f"{module.replace('.', '/')}.py" for module in sorted(modules)]
    imported = [_digest(file) for file in files if file.is_file() and file != source]
    return hashlib.sha256("".join([text, *imported]).encode()).hexdigest()[:12]


@cache
def _cache_folder() -> Path | None:
    """The user's choice, or beside Python's own bytecode, or else a folder of the user's alone."""
    for trusted in (numba.config.CACHE_DIR, _KERNELS / "__pycache__"):
        if trusted and _is_writable(Path(trusted)):
            return Path(trusted)
    if sys.platform == "win32":  # There, each user has a temporary folder of their own.
        return Path(tempfile.gettempdir(), "mxdask")
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    with suppress(FileNotFoundError):  # No temporary folder is writable either.
        return _private(Path(caches, "mxdask")) or _private(
            Path(tempfile.gettempdir(), f"mxdask-{os.geteuid()}")
        )
    return None


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o755, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _private(folder: Path) -> Path | None:
    """The folder, if no other user can change or replace what it holds: a cache is run as code."""
    if not folder.is_absolute():
        return None
    try:
        folder = folder.parent.resolve() / folder.name
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        own, above = folder.lstat(), [parent.stat() for parent in folder.parents]
    except OSError:
        return None
    is_closed = stat.S_ISDIR(own.st_mode) and own.st_uid == os.geteuid() and not own.st_mode & 0o077
    stays_in_place = all(
        each.st_uid in (0, os.geteuid())
        and (each.st_mode & stat.S_ISVTX or not each.st_mode & 0o022)
        for each in above
    )
    return folder if is_closed and stays_in_place and _is_writable(folder) else None
