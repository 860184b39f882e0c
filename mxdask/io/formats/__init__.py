"""The field's file formats, one small reader each."""

from mxdask.io.formats.links import Reader
from mxdask.io.formats.mpx import read_mpx


def reader_for(path: str) -> Reader | None:
    """The reader of a file's format, or None for a plain table."""
    return read_mpx if path.lower().endswith((".mpx", ".mpx.gz")) else None
