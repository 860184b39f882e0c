"""Which of a network's influences survive a fair test.

Pairs of layers are chosen on some transitions and tested on others: the strongest of many
uncoupled pairs nearly always passes a test on the data that chose it.
"""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from mxdask.analysis.influence_wording import LEVEL
from mxdask.arrays import Array, Floats, Ints
from mxdask.errors import InputError
from mxdask.execution.settings import setting
from mxdask.measures.information.estimands import influence_estimand
from mxdask.measures.information.explanation import PARTS, explain_influence
from mxdask.measures.information.iinf import iinf
from mxdask.measures.information.nulls.options import default_draws, size_limit
from mxdask.measures.information.nulls.rewiring import PROPOSALS_PER_EDGE
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.reblocking import edge_counts
from mxdask.network.timeline import time_text

MOST_PAIRS = 20
# In a larger family, the default draws cannot carry one finding through the correction.
LARGEST_FAMILY = 499
# The most swaps proposed, were no test to stop early. It is the same on any scheduler.
MOST_PROPOSALS = 2_000_000_000
# With fewer transitions, no shift test reaches p = 0.05.
LEAST_SHIFTS = 21
_LONGEST_STRETCH = 200
_MOST_SHIFTED_EDGES = 1e9

_OPTIONS = ("lag", "history", "condition_on", "universe", "within")
_VALUES = ("iinf", "sign", "observed", "expected")
_TESTS = ("null_expected", "null_mean", "null_std", "null_p_value", "null_q_value", "draws")
_CHANGES = ("formed", "kept", "lost")


class _Plan(NamedTuple):
    name: str
    choosing: Ints  # The transitions that rank the pairs.
    shifts: int  # How many of the last transitions the shift test gets.


class _Choice(NamedTuple):
    pairs: Ints  # Rows of source and target, as positions in the network.
    too_large: Ints
    family: int  # How many tests to correct for.


def check_influence(net: Multiplex, influence: xr.Dataset, *, seed: int = 0) -> xr.Dataset:
    """Test the likeliest pairs of ``influence`` on the last full transition, along ``pair``.

    ``significant`` marks those that beat the degree null after correction. Given 21 transitions,
    these also get the shift test. The attribute ``plan`` is "all" (the pairs are few enough to
    test), "held out" (pairs were chosen on earlier transitions), "single" (there were none,
    so untested pairs count as p = 1) or "none" (no transition is full).
    """
    if influence.attrs.get("measure") != "iinf" or "time" not in influence.dims:
        raise InputError("Expected a result of iinf with a time dimension, not a pooled one.")
    options = {name: influence.attrs.get(name) for name in _OPTIONS}
    full = influence.isel(time=np.flatnonzero(~influence.partial.to_numpy()))
    if not full.sizes["time"]:
        return _no_checks(net).assign_attrs(measure="influence_checks", plan="none")
    last = _stretch(net, full.time[-1:], options)
    tested, candidates, edges = _candidates(last, influence, options)
    plan, family = _plan(full.sizes["time"], len(candidates)), None
    if plan.name == "single":
        candidates = candidates[:LARGEST_FAMILY]
        family = tested if tested <= LARGEST_FAMILY else len(candidates)
    strength = _strength(net, full.isel(time=plan.choosing))[tuple(candidates.T)]
    choice = _choose(candidates[np.argsort(-strength, kind="stable")], edges, family)
    checks = _degree_test(last, choice, seed, options)
    passed, shifts = np.flatnonzero(checks.significant), plan.shifts
    if shifts and len(passed):
        affordable = int(np.sqrt(_MOST_SHIFTED_EDGES / edges[choice.pairs[passed, 0]].sum()))
        shifts = min(shifts, max(affordable, LEAST_SHIFTS))
        series = _stretch(net, full.time[-shifts:], options)
        shifted = _tested(series, choice.pairs[passed], null="shift", pooled=True, **options)
        checks.shift_p_value[passed] = shifted.null_p_value.to_numpy()
        checks.shift_q_value[passed] = shifted.null_q_value.to_numpy()
    return checks.assign_attrs(
        measure="influence_checks",
        plan=plan.name,
        time=time_text(full.time.values[-1]),
        period=influence.attrs.get("period", ""),
        chosen_on=len(plan.choosing) if plan.name == "held out" else 0,
        shifts=shifts,
        layer_pairs=tested,
        gamma_fires=int((full.gamma_q_value.isel(time=-1) <= LEVEL).sum().compute()),
        tests=choice.family,
        permutations=default_draws(choice.family),
        seed=seed,
        nodes=len(net.nodes),
        too_large=[str(label) for label in net.layers[np.unique(choice.too_large[:, 0])]],
        left_out=len(choice.too_large),
    )


def _plan(steps: int, candidates: int) -> _Plan:
    if steps == 1:
        return _Plan("single", np.arange(1), 0)
    name, shifts, stop = "all" if candidates <= MOST_PAIRS else "held out", 0, steps - 1
    if steps >= LEAST_SHIFTS:
        shifts = min(steps if name == "all" else max(steps // 2, LEAST_SHIFTS), _LONGEST_STRETCH)
        if name == "held out":
            # The shift test's transitions choose nothing, unless there is no other.
            stop = max(steps - shifts, 1)
    return _Plan(name, np.arange(stop)[-_LONGEST_STRETCH:], shifts)


def _stretch(net: Multiplex, times: xr.DataArray, options: dict[str, Any]) -> Multiplex:
    """The snapshots that these transitions draw on."""
    labels = layout_of(net).timeline.labels
    first, last = labels.get_indexer(times.values[[0, -1]])
    return net.sel(
        time=slice(labels[first - max(options["lag"], options["history"])], labels[last])
    )


def _candidates(
    last: Multiplex, influence: xr.Dataset, options: dict[str, Any]
) -> tuple[int, Ints, Ints]:
    """How many pairs are tests; those that could pass, largest first; and each source's edges.

    A test holds the layers' sizes fixed, so going by size is no peek at its outcome.
    """
    layout = last.layout
    estimand = influence_estimand(layout, **options)
    (sources, targets), tested = estimand.comparison, estimand.tested
    cells, counts, loops = edge_counts(layout)
    edges = np.zeros(layout.cells().size, np.int64)
    edges[cells] = counts - loops
    offered = np.zeros_like(tested)
    offered[_positions(last, influence)] = True
    tested = tested & offered
    before, after = edges[sources[0]], edges[targets[0, :, 0]]
    possible = tested & np.outer(before > 1, after > 0)
    order = np.argsort(-np.minimum.outer(before, after)[possible], kind="stable")
    return int(tested.sum()), np.argwhere(possible)[order], before


def _positions(net: Multiplex, influence: xr.Dataset) -> tuple[Array, ...]:
    axes = influence.source_layer, influence.target_layer
    return np.ix_(*(net.layout.layer_positions(axis.values.tolist()) for axis in axes))


def _strength(net: Multiplex, influence: xr.Dataset) -> Floats:
    """By [source, target]: the gamma test's evidence, added over transitions."""
    strength = np.zeros((len(net.layers),) * 2)
    strength[_positions(net, influence)] = -influence.gamma_log10_p.sum("time").to_numpy()
    return strength


def _choose(ranked: Ints, edges: Ints, family: int | None) -> _Choice:
    """The first pairs that can be afforded. Without a ``family``, they are the family."""
    chosen: list[Ints] = []
    too_large, total, largest = [], 0, setting(size_limit("degree"))
    for pair in ranked:
        if len(chosen) == MOST_PAIRS:
            break
        draws, size = default_draws(family or len(chosen) + 1), edges[pair[0]]
        proposals = draws * PROPOSALS_PER_EDGE * (total + size)
        if proposals > MOST_PROPOSALS or edges[pair].max() > largest:
            too_large.append(pair)
        else:
            chosen.append(pair)
            total += size
    rows = (np.array(each, np.int64).reshape(-1, 2) for each in (chosen, too_large))
    return _Choice(next(rows), next(rows), family or len(chosen))


def _no_checks(net: Multiplex) -> xr.Dataset:
    labels = dict.fromkeys(("source_layer", "target_layer"), ("pair", net.layers.to_numpy()[:0]))
    return xr.Dataset({"significant": ("pair", np.zeros(0, bool))}, labels)


def _tested(net: Multiplex, pairs: Ints, **options: Any) -> xr.Dataset:
    """The result of a test, along ``pair``."""
    result = iinf(net, pairs=net.layers.to_numpy()[pairs].tolist(), **options)
    places = {"source_layer": ("pair", pairs[:, 0]), "target_layer": ("pair", pairs[:, 1])}
    result = result.isel({name: xr.Variable(*place) for name, place in places.items()})
    return result.isel(time=0, drop=True, missing_dims="ignore")


def _degree_test(
    last: Multiplex, choice: _Choice, seed: int, options: dict[str, Any]
) -> xr.Dataset:
    pairs = choice.pairs
    if not len(pairs):
        return _no_checks(last)
    draws = default_draws(choice.family)
    result = _tested(last, pairs, null="degree", permutations=draws, seed=seed, **options)
    checks = result[[*_VALUES, *_TESTS]].drop_attrs(deep=False)
    # The pairs of the family that were not tested count as p = 1.
    checks.null_q_value[:] = np.minimum(checks.null_q_value * choice.family / len(pairs), 1)
    checks["significant"] = checks.null_q_value <= LEVEL
    for name in ("shift_p_value", "shift_q_value"):
        checks[name] = "pair", np.full(len(pairs), np.nan)
    tables = [
        explain_influence(last, source, target, max_pairs=0, **options)
        for source, target in last.layers.to_numpy()[pairs].tolist()
    ]
    for name, part in PARTS.items():
        checks[name] = "pair", [table[name].item() for table in tables], part.attrs
    for change in _CHANGES:
        observed, expected = (
            np.array([table[name].sel(change=change) for table in tables])
            for name in ("observed", "expected")
        )
        checks[change] = "pair", observed.sum(axis=1)
        checks[f"{change}_in_source"] = "pair", observed[:, 1]
        checks[f"{change}_expected"] = "pair", expected[:, 1]
    return checks
