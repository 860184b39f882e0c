"""Marks by which a store knows a file that it was given before, among new ones."""

import hashlib
from collections.abc import Sequence

import fsspec

from mxdask.io import files
from mxdask.io.options import ReadOptions

_END_BYTES = 1 << 14
# A file read with other values of these gives other edges.
_DECISIVE = ("source", "target", "layer", "time", "weight", "layer_columns", "where", "sheet")


def signatures(paths: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """Each file's name, under a hash of its place, its size, its two ends and how it is read."""
    found = {}
    for path in paths:
        if files.is_on_web(path) or "::" in path:  # These would have to be fetched again.
            continue
        system, place = fsspec.url_to_fs(path)
        size = system.size(place)
        if size:
            facts = [place, size, *(getattr(options, name) for name in _DECISIVE)]
            starts = {0, max(size - _END_BYTES, 0)}
            ends = (system.cat_file(place, at, min(at + _END_BYTES, size)) for at in sorted(starts))
            found[hashlib.sha256(repr(facts).encode() + b"".join(ends)).hexdigest()] = path
    return found
