"""The pooled value of mutual information or IINF under circular shifts of the source."""

from collections.abc import Iterator

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import setting
from mxdask.measures.information.alarms import MAD_TO_DEVIATION
from mxdask.measures.information.contingency import Comparison, count_tables
from mxdask.measures.information.estimands import Estimand
from mxdask.measures.information.estimates import pooled_information
from mxdask.network.layout import Layout
from mxdask.network.sharding import consecutive_groups

LEAST_SHIFTS = 19  # With the unshifted series, they allow p = 0.05.
_STANDS_OUT = 5  # In standard deviations.


def shifted_values(layout: Layout, estimand: Estimand, wanted: Bools) -> tuple[Floats, Floats]:
    """The bits, and the count of pairs in both layers, by [wanted pair, shift] from shift 1.

    Each shift of each source is one more source to count, so this is a pooled comparison. The bits
    are NaN for the shifts that are left out.
    """
    (all_sources, all_targets), steps = estimand.comparison, len(estimand.comparison.sources)
    all_ordered = estimand.comparison.any_ordered(layout)
    blocks, tasks = [], []
    for sources, targets, shifts in _blocks(wanted, steps):
        # The unshifted sources come first, as they tell which snapshots a step compares.
        earlier = (np.arange(steps)[:, None] - np.append(0, shifts)) % steps
        cells = all_sources[:, sources][earlier].reshape(steps, -1)
        comparison = Comparison(cells, all_targets[:, targets])
        # As if counted with the other layers, in ordered pairs.
        scale = 1 + (all_ordered and not comparison.any_ordered(layout))
        blocks.append((sources, targets, shifts, scale))
        tasks.append(pooled_information(count_tables(layout, comparison, estimand.scope)))
    test_of = np.cumsum(wanted).reshape(wanted.shape) - 1
    bits, observed = np.empty((2, int(wanted.sum()), steps - 1))
    for block, found in zip(blocks, compute(tasks, "Shifting in time"), strict=True):
        sources, targets, shifts, scale = block
        own = wanted[np.ix_(sources, targets)]
        place = np.ix_(test_of[np.ix_(sources, targets)][own], shifts - 1)
        bits[place] = found.bits.reshape(-1, *own.shape)[1:, own].T
        observed[place] = scale * found.observed.reshape(-1, *own.shape)[1:, own].T
    return _without_own_time(bits, own_time_shift(estimand)), observed


def own_time_shift(estimand: Estimand) -> int | None:
    """The shift that sets a lagged source in the target's own snapshot, if there is one."""
    steps, lag = len(estimand.comparison.sources), estimand.parameters.get("lag", 0)
    return steps - lag if 0 < lag < steps else None


def _without_own_time(bits: Floats, own: int | None) -> Floats:
    """Leave out the shifts that measure how the layers co-occur, which is no sample of chance.

    A source whose ties last carries that into its next snapshots, so those go too, for as long as
    they stand out from the other shifts. Dropping neighbours that do not would make the test fire
    too often, as they resemble the unshifted value and are its closest rivals.
    """
    if own is None:
        return bits
    strength = np.sqrt(bits)
    lower, middle = np.quantile(strength, [0.25, 0.5], axis=1, keepdims=True)
    # Only the lower half gives the spread, as a real effect raises the shifts near the unshifted.
    stands_out = strength > middle + _STANDS_OUT * MAD_TO_DEVIATION * (middle - lower)
    spare = bits.shape[1] - LEAST_SHIFTS
    onwards = np.arange(own - 1, max(own - 1 - spare, -1), -1)
    left_out = np.logical_and.accumulate(stands_out[:, onwards], axis=1)
    left_out[:, 0] = True
    bits[:, onwards] = np.where(left_out, np.nan, bits[:, onwards])
    return bits


def _blocks(wanted: Bools, steps: int) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Sources, targets and shifts to count together."""
    sources, targets = np.flatnonzero(wanted.any(axis=1)), np.flatnonzero(wanted.any(axis=0))
    rectangles = [(sources, targets)]
    if 4 * wanted.sum() < len(sources) * len(targets):
        rectangles = [(np.flatnonzero(wanted[:, target]), np.array([target])) for target in targets]
    for sources, targets in rectangles:
        per_shift = len(sources) * max(len(targets), steps)
        for group in consecutive_groups(np.full(steps - 1, per_shift), setting("task-counts")):
            if len(targets):
                yield sources, targets, np.array(group) + 1
