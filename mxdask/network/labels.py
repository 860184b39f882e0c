"""Labels of nodes and layers in Arrow: 64-bit integers if all are plain integers, else text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array, Ints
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


def all_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(texts, pattern)).as_py())


def settled(labels: pa.Array) -> pa.Array:
    """The labels as integers, if all are written plainly as such."""
    if labels.type != TEXT or not len(labels):
        return labels
    if not all_match(labels[:100], _PLAIN_INTEGER):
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
        text_hashes(*bytes_of(texts), hashes)
    return hashes


def bytes_of(texts: pa.Array) -> tuple[Array, Ints]:
    """Views of Arrow's bytes, and of where each text starts and the last one ends."""
    _, ends, data = texts.buffers()
    kind = np.dtype(np.int64 if texts.type == TEXT else np.int32)
    offsets = np.frombuffer(ends, kind, texts.offset + len(texts) + 1)[texts.offset :]
    return unwritable(np.frombuffer(data or b"", np.uint8)), unwritable(offsets)


def unwritable(view: Array) -> Array:
    """One type of array, and so one compiled kernel, whatever Arrow allows."""
    view.flags.writeable = False
    return view
