"""Labels of nodes and layers. They stay as written; plain integers throughout become integers."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Ints
from mxdask.checks import listing
from mxdask.io.ingest.factorizing import FEW, LabelIndex, factorized
from mxdask.network.labels import TEXT as TEXT
from mxdask.network.labels import all_match
from mxdask.network.labels import as_index as as_index
from mxdask.network.labels import settled as settled

_SLIPS = r"\.0*$|[\s'‘’\x22“”]"  # A final point, spaces, and quotes of any shape.
# From 1E+11 on, a spreadsheet has dropped digits, and the label should show it.
_FLOAT = r"^-?((0|[1-9][0-9]{0,14})\.0+|[0-9](\.[0-9]+)?[eE]\+(0[0-9]|10))$"
_GROUPED_DIGITS = r"^([0-9]+|[1-9][0-9]{0,2}([.,'’ ][0-9]{3})+)$"


def label_array(values: Iterable[Any]) -> pa.Array:
    """Python values as labels. Anything but numbers and text is taken as its ``str``."""
    values = values if isinstance(values, np.ndarray | pd.Index | pd.Series) else list(values)
    try:
        array = pa.array(values, from_pandas=True)
        if is_plain(array.type) and not _are_mixed_times(values, array):
            return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array(map(label_text, values), TEXT)


def _are_mixed_times(values: Any, array: pa.Array) -> bool:
    """Arrow goes by the first object, and would drop the zones or the hours of later ones."""
    if not pa.types.is_temporal(array.type) or getattr(values, "dtype", object) != object:  # noqa: E721
        return False
    return len({(type(value), getattr(value, "tzinfo", None) is None) for value in values}) > 1


def is_plain(kind: pa.DataType) -> bool:
    """Whether Arrow can compare values of this type, and write them as text."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    is_bytes = "binary" in str(kind)
    return not (pa.types.is_nested(kind) or is_bytes or isinstance(kind, pa.BaseExtensionType))


def label_text(value: Any) -> str | None:
    """Spelled as it is among its own kind, so that a label does not depend on its neighbours."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return None if pd.isna(value) is True else str(value)


def normalised(labels: pa.Array) -> pa.Array:
    """Labels as 64-bit integers or as text. Whole floats become integers: pandas stores
    integers as floats when some are missing."""
    if pa.types.is_dictionary(labels.type):
        labels = labels.dictionary_decode()
    if pa.types.is_integer(labels.type) or pa.types.is_floating(labels.type):
        try:
            return labels.cast(pa.int64())
        except pa.ArrowInvalid:
            pass
    if pa.types.is_decimal(labels.type):  # Databases export ids so, and Arrow writes 0 as 0E-10.
        return pc.replace_substring_regex(labels.cast(TEXT), r"^(?:(0)E-\d+|(.*)\.0+)$", r"\1\2")
    return labels.cast(TEXT)


def as_texts(values: Iterable[Any]) -> pa.Array:
    """Python values as labels in text, so 7.0 is "7". None and NaN are null."""
    return normalised(label_array(values)).cast(TEXT)


def is_text(values: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(values.type) or pa.types.is_large_string(values.type))


def tidied(labels: pa.Array) -> pa.Array:
    """Text without the spaces around it, and with accents composed, as most systems write them."""
    labels = pc.utf8_trim_whitespace(labels)
    foreign = pc.invert(pc.string_is_ascii(labels)).fill_null(False)
    if not foreign.true_count:
        return labels
    texts = pc.replace_substring(labels.filter(foreign), "\N{NO-BREAK SPACE}", " ").to_pylist()
    composed = [unicodedata.normalize("NFC", text) for text in texts]
    return pc.replace_with_mask(labels, foreign, pa.array(composed, labels.type))


def as_whole_numbers(labels: pa.Array) -> pa.Array:
    """Text with 7.0 and 7.000e+00, as pandas and NumPy write them, spelled 7."""
    is_float = pc.match_substring_regex(labels, _FLOAT)
    numbers = pc.if_else(is_float, labels, "0.5").cast(pa.float64())
    wholes = numbers.cast(pa.int64(), safe=False)
    return pc.if_else(pc.equal(numbers, pc.floor(numbers)), wholes.cast(labels.type), labels)


def doubts_about(kind: str, labels: pa.Array) -> list[str]:
    """Sentences on labels that are kept as written, and may not be meant so."""
    if not is_text(labels) or not 1 < len(labels) <= FEW:
        return []
    if pair := _lookalikes(labels):
        return [
            f"Some {kind} differ only in how they are typed, and are kept apart: {listing(pair)}. "
            "If they are one, spell them alike."
        ]
    if all_match(labels, _GROUPED_DIGITS):
        marked = labels.filter(pc.invert(pc.ascii_is_decimal(labels)))
        if len(marked):
            return [
                f"The {kind} are kept as text, as some have a mark between thousands: "
                f"{marked[0].as_py()!r}. If they are numbers, save them without it."
            ]
    return []


def _lookalikes(labels: pa.Array) -> list[str]:
    """Two labels that may be one typed two ways, if there are any: Bob and BOB., or 2 and 2.0."""
    folded = pc.utf8_lower(pc.utf8_normalize(labels, "NFKD"))
    keys = pd.Series(pc.replace_substring_regex(folded, _SLIPS, "").to_pandas())
    return next(
        (labels.filter(pa.array(keys == key)).to_pylist()[:2] for key in keys[keys.duplicated()]),
        [],
    )


def union(parts: Sequence[pa.Array]) -> pa.Array:
    """The distinct labels of several normalised arrays."""
    parts = [part for part in parts if len(part)] or [pa.array([], pa.int64())]
    if len({part.type for part in parts}) > 1:
        parts = [part.cast(TEXT) for part in parts]
    return parts[0] if not len(parts[0]) else factorized(pa.chunked_array(parts))[0]


def positions_in(known: pa.Array, labels: pa.Array) -> Ints:
    """Where each label is among the settled ones, which include it."""
    return LabelIndex(known).positions(labels)
