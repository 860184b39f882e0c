"""Names for writers, from which another process can tell whether one is still at work."""

import os
import re
import socket
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import psutil

_NAME = re.compile(r"([0-9a-f]{8})-([0-9]+)-([0-9]+)-[0-9a-f]{12}")
_at_work: set[str] = set()


@cache
def _machine() -> str:
    """Containers may share a host name, and yet not see each other's processes."""
    name = socket.gethostname()
    with suppress(OSError):
        name += os.readlink("/proc/self/ns/pid")
    return f"{zlib.crc32(name.encode()):08x}"


@contextmanager
def new_writer() -> Iterator[str]:
    name = f"{_machine()}-{os.getpid()}-{int(time.time())}-{uuid.uuid4().hex[:12]}"
    _at_work.add(name)
    try:
        yield name
    finally:
        _at_work.remove(name)


def has_ended(name: str, most_seconds: float) -> bool:
    """Whether a writer is gone. One that cannot be seen is taken to be, after this long."""
    parts = _NAME.fullmatch(name)
    if parts is None:
        return False
    is_here, process, began = parts[1] == _machine(), int(parts[2]), int(parts[3])
    if is_here and process == os.getpid():
        return name not in _at_work
    return (is_here and not psutil.pid_exists(process)) or time.time() - began > most_seconds
