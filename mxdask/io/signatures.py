"""Marks by which a store knows a file that it was given before, among new ones."""

from collections.abc import Sequence

from mxdask.io import files
from mxdask.io.options import ReadOptions
from mxdask.store.sources import file_marks

# A file read with other values of these gives other edges.
_DECISIVE = ("source", "target", "layer", "time", "weight", "layer_columns", "where", "sheet")


def signatures(paths: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """Each file's name, under hashes of its place, its size, its two ends and how it is read."""
    reading = [getattr(options, name) for name in _DECISIVE]
    # The others would have to be fetched again.
    at_hand = [path for path in paths if not files.is_on_web(path) and "::" not in path]
    return {mark: path for path in at_hand for mark in file_marks(path, reading)}
