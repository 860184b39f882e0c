"""Lists of nodes or layers, which give the ids in an edge list their labels and attributes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Ints
from mxdask.checks import listing
from mxdask.errors import InputError
from mxdask.io.formats.lines import Places, mask
from mxdask.io.labels import TEXT


@dataclass(frozen=True)
class Roster:
    path: str
    ids: pa.Array
    labels: pa.Array
    attributes: pd.DataFrame | None = None  # By label.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        places: Places,
        ids: pa.Array,
        names: pa.Array,
        attributes: dict[str, pd.Series] | None = None,
    ) -> "Roster":
        """An entry with no name is called by its id. Those that share a name get the id added."""
        if _counted_from(ids) is None and len(ids.unique()) < len(ids):
            row = int(ids.to_pandas().duplicated().argmax())
            raise InputError(
                f"{places(row)}: {ids[row].as_py()!r} is listed twice. Keep one of the two."
            )
        labels, notes = pc.if_else(mask(pc.not_equal(names, "")), names, ids), []
        if len(labels.unique()) < len(labels):
            labels, shared = _told_apart(labels, ids)
            notes = [f"Shared names, told apart by adding the id: {listing(shared)}."]
        frame = pd.DataFrame(attributes).set_axis(labels.to_pandas()) if attributes else None
        return cls(places.path, ids, labels, frame, notes)

    @cached_property
    def _first_id(self) -> int | None:
        return _counted_from(self.ids)

    def positions_of(self, ids: pa.Array) -> pa.Array:
        """Null for an id that is not listed."""
        if self._first_id is not None and (numbers := _integers(ids)) is not None:
            rows = numbers - self._first_id
            is_unlisted = rows.view(np.uint64) >= len(self.ids)  # As is a negative one.
            return pa.array(rows.astype(np.int32), mask=is_unlisted if is_unlisted.any() else None)
        ids = ids.cast(TEXT)
        positions = pc.index_in(ids, self.ids)
        if positions.null_count:
            return pc.coalesce(positions, pc.index_in(whole(ids), whole(self.ids)))
        return positions

    def labels_of(self, ids: pa.Array, locate: Callable[[int], str]) -> pa.DictionaryArray:
        """The labels as positions in the list, so that no row's text is copied or hashed."""
        positions = self.positions_of(ids)
        if positions.null_count:
            row = int(mask(positions.is_null()).argmax())
            raise InputError(
                f"{locate(row)}: {str(ids[row].as_py())!r} is not among the ids listed in "
                f"{self.path}. Add it there, or mend this line."
            )
        if isinstance(positions, pa.ChunkedArray):
            positions = positions.combine_chunks()
        return pa.DictionaryArray.from_arrays(positions, self.labels, safe=False)


def _told_apart(labels: pa.Array, ids: pa.Array) -> tuple[pa.Array, list[str]]:
    """The labels made distinct, and those that were shared."""
    is_shared = labels.to_pandas().duplicated(keep=False).to_numpy()
    shared, taken, renamed = labels.filter(is_shared).to_pylist(), set(labels.to_pylist()), []
    for label, own in zip(shared, ids.filter(is_shared).to_pylist(), strict=True):
        while label in taken:
            label += f" ({own})"
        taken.add(label)
        renamed.append(label)
    distinct = pc.replace_with_mask(labels, is_shared, pa.array(renamed, TEXT))
    return distinct, list(dict.fromkeys(shared))


def _integers(ids: pa.Array) -> Ints | None:
    try:
        ids[:1].cast(pa.int64())  # A cast that fails in every row is slow.
        numbers: Ints | None = None if ids.null_count else ids.cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return numbers


def _counted_from(ids: pa.Array) -> int | None:
    """The first id, if the ids count up from it, as nearly all do."""
    numbers = _integers(ids)
    if numbers is None or not len(numbers) or (np.diff(numbers) != 1).any():
        return None
    return int(numbers[0])


def whole(ids: pa.Array) -> pa.Array:
    """Whole numbers in plain digits. R writes the id 100000 as 1e+05, and NumPy 3 as 3.0."""
    ids = pc.utf8_trim_whitespace(pc.utf8_normalize(ids, "NFKC"))
    is_float = pc.match_substring_regex(ids, r"^\d{1,15}(\.\d+)?([eE]\+?0?\d)?$")
    values = pc.if_else(is_float, ids, None).cast(pa.float64())
    is_whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(values, 2.0**53))
    return pc.coalesce(pc.if_else(is_whole, values, None).cast(pa.int64()).cast(TEXT), ids)
