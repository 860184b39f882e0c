"""The field's file formats, one small reader each."""

from mxdask.io.formats.choosing import reader_for
from mxdask.io.formats.companions import without_companions

__all__ = ["reader_for", "without_companions"]
