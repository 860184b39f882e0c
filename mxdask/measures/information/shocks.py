"""Events in a series of influence: one pair's spikes and dips, and shifts of the whole system."""

import math
from contextlib import nullcontext
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.checks import finite_number, whole_number
from mxdask.errors import InputError
from mxdask.execution.arrays import chunks_of
from mxdask.execution.scheduler import compute, in_process
from mxdask.execution.settings import setting
from mxdask.execution.tasks import task
from mxdask.measures.information.alarms import MAD_TO_DEVIATION, WHOLE_SYSTEM, ranked_events
from mxdask.measures.selection import only_along

LEAST_TRANSITIONS = 8
_DIMENSIONS = "time", "source_layer", "target_layer"
_EVIDENCE = "iinf", "samples", "sign", "observed", "expected"
# A shift compares up to _REACH transitions on each side of a cut, and no fewer than _LEAST_SIDE.
_REACH, _LEAST_SIDE = 8, 3
_MAJORITY = 2 / 3
# The least spread, as a share of the median. The strength s grows with a period's length: by 3%
# between most months, and by 10% after February. In a large network that alone would raise alarms.
_LEAST_SPREAD, _LEAST_SPREAD_IF_SHORT = 0.02, 0.05
_FEBRUARY = 2


class _Series(NamedTuple):
    """Some pairs of layers over a span of time."""

    pairs: Ints  # source × number of targets + target, rising.
    evidence: list[Array]  # The variables of _EVIDENCE, by [pair, time].


class _Totals(NamedTuple):
    """Sums over pairs of layers, from which system-wide shifts follow."""

    pairs: int  # Those with any influence at any time.
    strength: Floats  # By transition.
    bits: Floats
    rising: Ints  # By cut.
    falling: Ints


def shocks(result: xr.Dataset, *, threshold: float = 5.0, min_ties: int = 5) -> pd.DataFrame:
    """The events in an ``iinf`` result, strongest first. An empty table means no alarm.

    With s = √(2M · ln 2 · IINF), a pair of layers scores (s − median) / spread over its own
    series: a ``"spike"`` or a ``"dip"``. The spread is 1.4826 · MAD, but no less than chance gives
    in a network of this size, nor than periods of unequal length give. A ``"system rise"`` or
    ``"system fall"`` is a lasting step in the mean of s that most pairs share; it names no layers.
    Periods that are partial or still open are left out, and at least 8 transitions must remain.

    The columns are time (the later snapshot of the transition), kind, source_layer, target_layer,
    score, iinf, usual_iinf (the pair's median), and the sign and the observed and expected ties
    from ``iinf``. For a system rise or fall, time is the first transition at the new level, iinf
    and usual_iinf are the pairs' means after and before, and the last three are missing.

    Args:
        result: What ``iinf`` returned, computed or lazy.
        threshold: The size of score that raises an alarm.
        min_ties: The ties in both layers, observed or expected, that a spike needs, and that a dip
            needs as its usual number. In sparse layers a single coincidence can score above 5.

    >>> import mxdask as mx, networkx as nx
    >>> layers = {(year, name): nx.gnm_random_graph(60, 150, seed=2 * year + (name == "b"))
    ...           for year in range(2000, 2012) for name in "ab"}
    >>> layers[2008, "b"] = layers[2007, "a"]
    >>> mx.shocks(mx.iinf(mx.read(layers))).iloc[:, :4]
          time   kind source_layer target_layer
    rank
    1     2008  spike            a            b
    """
    finite_number("threshold", threshold, least=0)
    whole_number("min_ties", min_ties, least=0)
    series = _full_transitions(result)
    events, totals = zip(*_scan_by_source(series, threshold, min_ties), strict=True)
    shifts = _shifts(_Totals._make(map(sum, zip(*totals, strict=True))), threshold)
    return _ranked(pd.concat([*events, shifts], ignore_index=True), series)


def _full_transitions(result: xr.Dataset) -> xr.Dataset:
    if not isinstance(result, xr.Dataset) or not {*_EVIDENCE} <= result.keys():
        raise InputError(
            "shocks needs the whole Dataset that iinf returns: mx.shocks(mx.iinf(net))."
        )
    if "time" not in result.iinf.dims:
        raise InputError("shocks needs IINF over time. Do not pool it or select one time.")
    series = only_along(result[list(_EVIDENCE)], _DIMENSIONS)
    series = series.isel(time=_as_slice(np.flatnonzero(judged_times(series))))
    full = series.sizes["time"]
    if full < LEAST_TRANSITIONS:
        partial = result.sizes["time"] - full
        aside = f", leaving out {partial} with a partial or open period" if partial else ""
        raise InputError(
            f"shocks needs at least {LEAST_TRANSITIONS} transitions to know what is usual, and "
            f"this result has {full}{aside}. Use a shorter period or a longer span."
        )
    return series


def judged_times(series: xr.Dataset) -> Bools:
    """The transitions that draw on no partial or open period."""
    flags = [series[name].to_numpy() for name in ("partial", "open") if name in series.coords]
    return np.asarray(~np.any([np.zeros(series.sizes["time"], bool), *flags], axis=0))


def _least_spreads(series: xr.Dataset) -> Floats:
    """By transition, the least spread of s as a share of its median, for periods' lengths."""
    shares = np.full(series.sizes["time"], _LEAST_SPREAD)
    settings = {**series.coords, **series.attrs}  # Those that a sweep varies are coordinates.
    if "period" in settings:  # The first may lack a tenth, and not count as partial.
        shares[0] = _LEAST_SPREAD_IF_SHORT
    times = series.get_index("time")
    if isinstance(times, pd.DatetimeIndex) and 28 <= abs(times.diff().days[1:]).min() <= 31:
        reach = max(int(settings.get(name, 1)) for name in ("lag", "history"))
        shares[(times.month - _FEBRUARY) % 12 <= reach] = _LEAST_SPREAD_IF_SHORT
    return shares


def _as_slice(positions: Ints) -> Any:
    """Consecutive positions as a slice, which copies nothing."""
    consecutive = len(positions) and np.ptp(positions) == len(positions) - 1
    return slice(positions[0], positions[-1] + 1) if consecutive else positions


def _scan_by_source(
    series: xr.Dataset, threshold: float, min_ties: int
) -> list[tuple[pd.DataFrame, _Totals]]:
    """Scan the pairs of layers, a block of sources at a time.

    A result is chunked by time, and a scan needs all the times of a pair. Only the pairs that have
    any influence or any tie are regrouped, and among many layers they are few.
    """
    times, sources, targets = series.iinf.shape
    rows = max(setting("task-counts") // (times * targets), 1)
    cuts = np.arange(rows, sources, rows) * targets
    spans = (series.iinf.chunks or [[times]])[0]
    given: list[Any] = [series[name].variable for name in _EVIDENCE]
    evidence = [variable.set_dims(dict(series.iinf.sizes)) for variable in given]
    chunks = zip(*(chunks_of(variable.data, spans) for variable in evidence), strict=True)
    by_span = [task("active-pairs", _active_pairs, list(chunk), cuts) for chunk in chunks]
    rules, scans = (targets, _least_spreads(series), threshold, min_ties), []
    for block in range(len(cuts) + 1):
        parts = [task("pick-pairs", itemgetter(block), span) for span in by_span]
        scans.append(task("scan-pairs", _scan, parts, *rules))
    with nullcontext() if series.iinf.chunks else in_process():
        return compute(scans)


def _active_pairs(evidence: list[Array], cuts: Ints) -> list[_Series]:
    """For each range of pairs, the series of those that have any influence or any tie."""
    bits, _, _, observed, _ = evidence
    active = np.flatnonzero(bits.any(axis=0) | observed.any(axis=0))
    by_pair = [np.moveaxis(array, 0, -1) for array in evidence]
    return [
        _Series(pairs, [array[np.divmod(pairs, bits.shape[2])] for array in by_pair])
        for pairs in np.split(active, np.searchsorted(active, cuts))
    ]


def _joined(spans: list[_Series]) -> _Series:
    """Consecutive spans of time as one, with zeros where a pair was not active."""
    pairs = np.unique(np.concatenate([span.pairs for span in spans]))
    stops = np.cumsum([span.evidence[0].shape[1] for span in spans])
    evidence = [np.zeros((len(pairs), stops[-1]), array.dtype) for array in spans[0].evidence]
    for span, stop in zip(spans, stops, strict=True):
        rows = np.searchsorted(pairs, span.pairs)
        for whole, part in zip(evidence, span.evidence, strict=True):
            whole[rows, stop - part.shape[1] : stop] = part
    return _Series(pairs, evidence)


def _windows(transitions: int) -> tuple[Ints, Ints, Ints]:
    cuts = np.arange(_LEAST_SIDE, transitions - _LEAST_SIDE + 1)
    return np.maximum(cuts - _REACH, 0), cuts, np.minimum(cuts + _REACH, transitions)


def _scan(
    spans: list[_Series], targets: int, least_spreads: Floats, threshold: float, min_ties: int
) -> tuple[pd.DataFrame, _Totals]:
    """The alarms and totals of some pairs of layers."""
    pairs, evidence = _joined(spans)
    live = np.flatnonzero(evidence[0].any(axis=1))
    bits, samples, sign, observed, expected = (array[live] for array in evidence)
    if np.isnan(bits.sum()):
        raise InputError(
            'shocks cannot use a result with gaps. Pass it unmasked, or with .dropna("time").'
        )
    strength = np.sqrt(bits * samples * (2 * math.log(2)))
    usual = np.median(strength, axis=1, keepdims=True)
    deviation = strength - usual
    spread = MAD_TO_DEVIATION * np.median(abs(deviation), axis=1, keepdims=True)
    scores = deviation / np.maximum(np.maximum(spread, 1), usual * least_spreads)
    # Chance can only lower a score, so it is worked out for the few pairs that may raise an alarm.
    suspects = np.flatnonzero((abs(scores) > threshold).any(axis=1))
    excess = observed[suspects] - expected[suspects]
    by_chance = deviation[suspects] / _chance(strength[suspects], excess, samples[suspects])
    scores = np.where(abs(by_chance) < abs(scores[suspects]), by_chance, scores[suspects])
    suspect_of, times = np.nonzero(abs(scores) > threshold)
    rows, scores = suspects[suspect_of], scores[suspect_of, times]
    events = pd.DataFrame(
        {
            "time": times,
            "kind": np.where(scores > 0, "spike", "dip"),
            "source_layer": pairs[live[rows]] // targets,
            "target_layer": pairs[live[rows]] % targets,
            "score": scores,
            "iinf": bits[rows, times],
            "usual_iinf": np.median(bits[suspects], axis=1)[suspect_of],
            "sign": sign[rows, times],
            "observed": observed[rows, times],
            "expected": expected[rows, times],
        }
    )
    ties = np.maximum(observed[suspects], expected[suspects])
    at_stake = np.where(
        events.score > 0, ties[suspect_of, times], np.median(ties, axis=1)[suspect_of]
    )
    return events[at_stake >= min_ties], _totals(strength, bits)


def _chance(strength: Floats, excess: Floats, samples: Array) -> Floats:
    """By [pair, time], the standard deviation of s when ties fall independently.

    It is 1 in dense layers. The sparser they are, the more nats each tie in both carries, up to
    ln M, and the further one tie more or less moves s.
    """
    nats = np.minimum(strength**2 / 2 / np.maximum(abs(excess), 1), np.log(np.maximum(samples, 1)))
    return np.asarray(np.sqrt(1 + np.maximum(nats, np.median(nats, axis=1, keepdims=True)) / 2))


def _totals(strength: Floats, bits: Floats) -> _Totals:
    starts, cuts, stops = _windows(bits.shape[1])
    sums = np.pad(strength, ((0, 0), (1, 0))).cumsum(axis=1)
    before = (sums[:, cuts] - sums[:, starts]) / (cuts - starts)
    after = (sums[:, stops] - sums[:, cuts]) / (stops - cuts)
    moved = (after > before).sum(axis=0), (after < before).sum(axis=0)
    return _Totals(len(bits), strength.sum(axis=0), bits.sum(axis=0), *moved)


def _sides(series: Floats) -> tuple[Floats, Floats]:
    """By [cut, transition], the values before and after each cut; NaN past the series' ends."""
    windows = sliding_window_view(np.pad(series, _REACH, constant_values=np.nan), _REACH)
    _, cuts, _ = _windows(len(series))
    return windows[cuts], windows[cuts + _REACH]


def _shifts(totals: _Totals, threshold: float) -> pd.DataFrame:
    """Steps in the mean strength, measured against its spread on either side.

    That is the spread of single transitions, not of their mean, so a steady trend scores below 3.3.
    """
    pairs = max(totals.pairs, 1)
    starts, cuts, stops = _windows(len(totals.bits))
    before, after = _sides(totals.strength / pairs)
    squares = np.nanvar(before, 1) * (cuts - starts) + np.nanvar(after, 1) * (stops - cuts)
    spread = np.sqrt(np.maximum(squares / (stops - starts - 2), 1 / pairs))
    spread = np.maximum(spread, _LEAST_SPREAD * np.nanmean(before, 1))
    score = (np.nanmean(after, 1) - np.nanmean(before, 1)) / spread
    usual, bits = (np.nanmean(side, 1) for side in _sides(totals.bits / pairs))
    steps = pd.DataFrame({"time": cuts, "score": score, "iinf": bits, "usual_iinf": usual})
    size, rises = steps.score.abs(), steps.score > 0
    agreeing = np.where(rises, totals.rising, totals.falling)
    shared = agreeing >= _MAJORITY * (totals.rising + totals.falling)
    sharpest = size == size.rolling(2 * _LEAST_SIDE - 1, min_periods=1, center=True).max()
    steps["kind"] = np.where(rises, "system rise", "system fall")
    found = steps[shared & sharpest & (size > threshold)]
    return found.assign(source_layer=WHOLE_SYSTEM, target_layer=WHOLE_SYSTEM)


def _ranked(events: pd.DataFrame, series: xr.Dataset) -> pd.DataFrame:
    order = np.lexsort([*(events[name] for name in reversed(_DIMENSIONS)), -events.score.abs()])
    layers = {name: series[name].to_numpy().tolist() for name in _DIMENSIONS[1:]}
    table = ranked_events(events.iloc[order], series.time.to_numpy(), layers)
    return table.astype({"sign": "Int8", "observed": "Int64"})
