"""Many runs, in any number of arrays, as one argument of a kernel and without a copy.

``RunViews`` keep those arrays alive, and a kernel's arguments live until it returns. So what
``keys_of`` and ``weights_of`` give is good anywhere in a kernel, but must not be its result.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numba import types

from mxdask.arrays import Array, Floats, Ints
from mxdask.kernels.compiler.intrinsics import compiles
from mxdask.kernels.compiler.numba_internals import borrowed_array, first_item

_KEYS, _WEIGHTS = range(2)


class RunViews(NamedTuple):
    """Made by ``view_runs`` or ``view_arrays``, in the task that uses them."""

    sizes: Ints  # By run.
    addresses: Ints  # For this module alone. Its ``base`` is the ``_Owners``.

    def __reduce__(self) -> NoReturn:
        raise TypeError("RunViews cannot leave their process. Make them in the task.")


class _Owners:
    """The arrays that hold the runs. To NumPy, it is their addresses by [run, keys or weights]."""

    def __init__(
        self, columns: Sequence[Sequence[Array | None]], array_of: Ints, starts: Ints
    ) -> None:
        self.columns, self.array_of, self.starts = columns, array_of, starts
        self.addresses = np.zeros((len(starts), 2), np.int64)
        for column, arrays in enumerate(columns):
            bases = np.array([0 if a is None else a.ctypes.data for a in arrays], np.int64)[
                array_of
            ]
            self.addresses[:, column] = np.where(bases, bases + 8 * starts, 0)
        self.__array_interface__ = self.addresses.__array_interface__


def view_runs(
    keys: Sequence[Ints],
    array_of: Ints,
    starts: Ints,
    stops: Ints,
    weights: Sequence[Floats | None] = (),
) -> RunViews:
    """Run r is ``keys[array_of[r]][starts[r]:stops[r]]``, and the same part of any weights."""
    columns = (
        [np.ascontiguousarray(each, np.int64) for each in keys],
        [each if each is None else np.ascontiguousarray(each, np.float64) for each in weights],
    )
    owners = _Owners(columns if weights else columns[:1], array_of, starts)
    return RunViews(np.subtract(stops, starts, dtype=np.int64), np.asarray(owners))


def view_arrays(runs: Sequence[Ints]) -> RunViews:
    """Each array of keys as a run."""
    sizes = np.array([len(run) for run in runs], np.int64)
    return view_runs(runs, np.arange(len(runs)), np.zeros_like(sizes), sizes)


def keys_of(views: RunViews, run: int) -> Ints:
    """A run's keys."""
    return _part(views, run, _KEYS)


def weights_of(views: RunViews, run: int) -> Floats:
    """A run's weights; empty if all are 1."""
    return _part(views, run, _WEIGHTS) if views.addresses[run, _WEIGHTS] else np.empty(0)


def _part(views: RunViews, run: int, column: int) -> Array:
    owners: Any = views.addresses.base
    whole: Array = owners.columns[column][owners.array_of[run]]
    return whole[owners.starts[run] :][: views.sizes[run]]


def _compiled_part(views: Any, column: int, dtype: Any) -> Any:
    kind = types.Array(dtype, 1, "C")

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        def item(field: int, index: Any) -> Any:
            array = builder.extract_value(arguments[0], field)
            return builder.load(
                builder.gep(first_item(context, builder, views[field], array), [index])
            )

        run, number = arguments[1], arguments[1].type
        size, address = item(0, run), item(1, builder.add(builder.add(run, run), number(column)))
        if column == _WEIGHTS:
            size = builder.select(builder.icmp_unsigned("!=", address, number(0)), size, number(0))
        data = builder.inttoptr(address, context.get_value_type(dtype).as_pointer())
        return borrowed_array(context, builder, kind, data, size)

    return kind(views, types.int64), emit


compiles(keys_of)(lambda views, run: _compiled_part(views, _KEYS, types.int64))
compiles(weights_of)(lambda views, run: _compiled_part(views, _WEIGHTS, types.float64))
