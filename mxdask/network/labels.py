"""Labels of nodes and layers in Arrow: 64-bit integers if all are plain integers, else text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Ints
from mxdask.kernels.edges.digests import text_hashes

TEXT = pa.large_string()
_PLAIN_INTEGER = r"^(0|-?[1-9][0-9]{0,17})$"
_TOO_LONG = 10**18


def arrow_labels(labels: pd.Index) -> pa.Array:
    if labels.dtype.kind == "i":
        return pa.array(labels.to_numpy(), pa.int64())
    array = pa.array(labels.astype(str), TEXT)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def as_index(labels: pa.Array, name: str) -> pd.Index:
    return pd.Index(labels.to_pandas(), name=name)


def settled(labels: pa.Array) -> pa.Array:
    """The labels as integers, if all are written plainly as such."""
    if labels.type != TEXT or not len(labels):
        return labels
    if not pc.all(pc.match_substring_regex(labels[:100], _PLAIN_INTEGER)).as_py():
        return labels
    try:
        numbers = labels.cast(pa.int64())
    except pa.ArrowInvalid:
        return labels
    # Writing them back is quicker than the pattern.
    least, most = (end.as_py() for end in pc.min_max(numbers).values())
    is_plain = least > -_TOO_LONG and most < _TOO_LONG and numbers.cast(TEXT).equals(labels)
    return numbers if is_plain else labels


def label_hashes(labels: pd.Index | pa.Array) -> Ints:
    """An integer is hashed as its text, which it turns into when it meets text."""
    texts = (arrow_labels(labels) if isinstance(labels, pd.Index) else labels).cast(TEXT)
    hashes = np.empty(len(texts), np.int64)
    if len(texts):
        _, offsets, characters = texts.buffers()
        starts = np.frombuffer(offsets, np.int64)[texts.offset :]
        views = np.frombuffer(characters or b"", np.uint8), starts
        for view in views:  # One type of array, and so one compiled kernel, whatever Arrow allows.
            view.flags.writeable = False
        text_hashes(*views, hashes)
    return hashes
