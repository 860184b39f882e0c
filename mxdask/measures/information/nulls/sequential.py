"""p-values from a null's draws, which are asked for in rounds until each verdict is settled."""

from typing import Any

import numpy as np

from mxdask.arrays import Array, Floats, Ints
from mxdask.measures.information.estimands import Estimand
from mxdask.measures.information.nulls.options import NullTest
from mxdask.measures.information.nulls.sampling import NullSampler
from mxdask.measures.information.nulls.shifts import shifted_values
from mxdask.measures.information.significance import benjamini_hochberg
from mxdask.measures.results import Variable
from mxdask.network.layout import Layout

HITS_TO_STOP = 10
# Values closer than this differ only by rounding, and a tie is a hit.
_TIE = 1e-11
_FIRST_ROUND = 16
_VALUES_PER_ROUND = 1 << 24

NULL_VARIABLES = {
    "null_mean": Variable("mean of the null's draws", "bits"),
    "null_std": Variable("standard deviation of the null's draws", "bits"),
    "null_expected": Variable("pairs in both layers, on average over the null's draws", "pairs"),
    "null_p_value": Variable("p-value against the null"),
    "null_q_value": Variable("Benjamini-Hochberg q-value over the snapshot's tests of the null"),
    "draws": Variable("draws made; 0 where the pair was not tested", dtype=np.int64),
    "null_draws": Variable("the value of each draw", "bits"),
}


class _Tally:
    """Each test's draws so far, taken in order up to the one that stops it."""

    def __init__(self, observed: Floats, test: NullTest) -> None:
        self.observed = observed
        self.stop = HITS_TO_STOP if test.stop_early and test.null != "shift" else np.inf
        self.hits, self.draws = np.zeros((2, len(observed)), np.int64)
        self.first, self.sums, self.squares, self.in_both = np.zeros((4, len(observed)))
        self.kept = np.full((len(observed), test.draws), np.nan) if test.keep_draws else None

    def add(self, tests: Ints, start: int, bits: Floats, in_both: Floats) -> None:
        is_hit = bits >= self.observed[tests, None] * (1 - _TIE)
        used = self.hits[tests, None] + is_hit.cumsum(axis=1) - is_hit < self.stop
        used &= ~np.isnan(bits)  # A shift that is left out.
        if start == 0:
            self.first[tests] = np.nan_to_num(bits[:, 0])
        # Measured from the first draw, a small spread is not lost to rounding.
        deviations = np.where(used, bits - self.first[tests, None], 0)
        self.hits[tests] += (is_hit & used).sum(axis=1)
        self.draws[tests] += used.sum(axis=1)
        self.sums[tests] += deviations.sum(axis=1)
        self.squares[tests] += (deviations**2).sum(axis=1)
        self.in_both[tests] += (in_both * used).sum(axis=1)
        if self.kept is not None:
            self.kept[tests, start : start + bits.shape[1]] = np.where(used, bits, np.nan)

    def values(self) -> dict[str, Array]:
        hits, draws = self.hits, self.draws
        spread = np.maximum(self.squares - self.sums**2 / draws, 0)
        values = {
            "null_mean": self.first + self.sums / draws,
            "null_std": np.sqrt(spread / np.where(draws > 1, draws - 1, np.nan)),
            "null_expected": self.in_both / draws,
            "null_p_value": np.where(hits < self.stop, (1 + hits) / (1 + draws), hits / draws),
            "draws": draws,
        }
        return values if self.kept is None else values | {"null_draws": self.kept}


def null_variables(
    layout: Layout, estimand: Estimand, test: NullTest, bits: Floats, dimensions: tuple[str, str]
) -> dict[str, tuple[Any, ...]]:
    """Dataset variables that test ``bits[step, source, target]``. Pairs not tested have NaN."""
    wanted = np.broadcast_to(test.wanted, bits.shape)
    numbers = np.flatnonzero(wanted)
    tally = _Tally(bits[wanted], test)
    if test.null == "shift":
        tally.add(np.arange(len(numbers)), 0, *shifted_values(layout, estimand, test.wanted))
    else:
        room = _VALUES_PER_ROUND * len(bits) // len(estimand.comparison.sources)
        _draw_until_settled(NullSampler(layout, estimand, test), numbers, tally, test, room)
    arrays = {}
    for name, values in tally.values().items():
        arrays[name] = np.full(bits.shape + values.shape[1:], 0 if name == "draws" else np.nan)
        arrays[name][wanted] = values
    arrays["null_expected"] = arrays["null_expected"] / estimand.comparison.repeats(layout)
    arrays["null_q_value"] = benjamini_hochberg(arrays["null_p_value"], test.wanted)
    if estimand.symmetric:
        for array in arrays.values():
            array.swapaxes(1, 2)[wanted] = array[wanted]
    return {
        name: (("time", *dimensions, "draw")[: arrays[name].ndim], arrays[name], variable.attrs)
        for name, variable in NULL_VARIABLES.items()
        if name in arrays
    }


def _draw_until_settled(
    draw: NullSampler, numbers: Ints, tally: _Tally, test: NullTest, room: int
) -> None:
    """A round has about ``room`` values at most. Its length changes nothing but the time taken."""
    start, unsettled = 0, np.arange(len(numbers))
    while len(unsettled) and start < test.draws:
        length = max(start, _FIRST_ROUND) if test.stop_early else test.draws
        length = min(length, max(room // len(unsettled), HITS_TO_STOP))
        draws = range(start, min(start + length, test.draws))
        tally.add(unsettled, start, *draw(numbers[unsettled], draws))
        start, unsettled = draws.stop, np.flatnonzero(tally.hits < tally.stop)
