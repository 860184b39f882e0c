"""Which of a network's influences survive a fair test.

Pairs of layers are chosen on some transitions and tested on others: the strongest of many
uncoupled pairs nearly always passes a test on the data that chose it.
"""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from mxdask.analysis.influence_wording import LEVEL, describe_influence
from mxdask.arrays import Array, Floats, Ints
from mxdask.errors import InputError
from mxdask.execution.settings import setting
from mxdask.measures.explanation import PARTS, explain_influence
from mxdask.measures.information import iinf
from mxdask.measures.null_models import default_draws
from mxdask.measures.questions import influence_question
from mxdask.measures.redrawing import PROPOSALS_PER_EDGE
from mxdask.network.multiplex import Multiplex, layout_of
from mxdask.network.reblocking import edge_counts
from mxdask.network.timeline import time_text

__all__ = ["check_influence", "describe_influence"]

MOST_PAIRS = 20
# In a larger family, the default draws cannot carry one finding through the correction.
LARGEST_FAMILY = 499
# The most swaps proposed, were no test to stop early. It is the same on any scheduler.
MOST_PROPOSALS = 2_000_000_000
# With fewer transitions, no shift test reaches p = 0.05.
LEAST_SHIFTS = 20
_LONGEST_STRETCH = 200
_MOST_SHIFTED_EDGES = 1e9

_OPTIONS = ("lag", "history", "condition_on", "universe", "within")
_COPIED = ("iinf", "sign", "observed", "expected", "null_expected", "null_mean", "null_std")
_COPIED_TESTS = ("null_p_value", "null_q_value", "draws")
_CHANGES = ("formed", "kept", "lost")


class _Choice(NamedTuple):
    pairs: Ints  # Rows of source and target, as positions in the network.
    too_large: Ints
    family: int  # How many tests to correct for.


def check_influence(net: Multiplex, influence: xr.Dataset, *, seed: int = 0) -> xr.Dataset:
    """Test the likeliest pairs of ``influence`` on the last full transition, along ``pair``.

    ``significant`` marks those that beat the degree null after correction. Given 20 transitions,
    these also get the shift test. The attribute ``plan`` is "all" (every pair was a candidate for
    the test), "held out" (pairs were chosen on earlier transitions), "single" (there were none,
    so untested pairs count as p = 1) or "none" (no transition is full).
    """
    if influence.attrs.get("measure") != "iinf" or "time" not in influence.dims:
        raise InputError("Expected a result of iinf with a time dimension, not a pooled one.")
    options = {name: influence.attrs.get(name) for name in _OPTIONS}
    full = influence.isel(time=np.flatnonzero(~influence.partial.to_numpy()))
    steps = full.sizes["time"]
    if not steps:
        return (
            xr.Dataset(coords=_pair_labels(net, np.empty((0, 2), np.int64)))
            .assign(significant=("pair", np.zeros(0, bool)))
            .assign_attrs(measure="influence_checks", plan="none")
        )
    last = _stretch(net, full.time[-1:], options)
    tested, candidates, edges = _candidates(last, influence, options)
    if len(candidates) <= MOST_PAIRS and steps > 1:
        plan, shifted = "all", steps
    else:
        plan, shifted = "held out" if steps > 1 else "single", max(LEAST_SHIFTS, steps // 2)
    family = None
    if plan == "single":
        candidates = candidates[:LARGEST_FAMILY]
        family = tested if tested <= LARGEST_FAMILY else len(candidates)
    shifted = min(shifted, _LONGEST_STRETCH) if steps >= LEAST_SHIFTS else 0
    # The shift test's transitions choose nothing, unless there is no other.
    stop = max(steps - (shifted if plan == "held out" and shifted else 1), 1)
    choosing = full.isel(time=slice(max(stop - _LONGEST_STRETCH, 0), stop))
    strength = _strength(net, choosing)[tuple(candidates.T)]
    ranked = candidates[np.argsort(-strength, kind="stable")]
    choice = _choose(ranked, edges, family)
    checks = _degree_test(last, choice, seed, options)
    passed = np.flatnonzero(checks.significant)
    if shifted and len(passed):
        affordable = int(np.sqrt(_MOST_SHIFTED_EDGES / edges[choice.pairs[passed, 0]].sum()))
        shifted = min(shifted, max(affordable, LEAST_SHIFTS))
        series = _stretch(net, full.time[-shifted:], options)
        shifts = _tested(series, choice.pairs[passed], null="shift", pooled=True, **options)
        checks.shift_p_value[passed] = shifts.null_p_value.to_numpy()
        checks.shift_q_value[passed] = shifts.null_q_value.to_numpy()
    return checks.assign_attrs(
        measure="influence_checks",
        plan=plan,
        time=time_text(full.time.values[-1]),
        transitions=steps,
        chosen_on=choosing.sizes["time"] if plan == "held out" else 0,
        shifts=shifted,
        layer_pairs=tested,
        gamma_fires=int((full.q_value.isel(time=-1) <= LEVEL).sum().compute()),
        tests=choice.family,
        permutations=default_draws(choice.family),
        seed=seed,
        too_large=[str(label) for label in net.layers[np.unique(choice.too_large[:, 0])]],
        left_out=len(choice.too_large),
    )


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
    (sources, targets), _, tested, *_ = influence_question(layout, **options)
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
    strength[_positions(net, influence)] = -influence.log10_p.sum("time").to_numpy()
    return strength


def _choose(ranked: Ints, edges: Ints, family: int | None) -> _Choice:
    """The first pairs that can be afforded. Without a ``family``, they are the family."""
    chosen: list[Ints] = []
    too_large, total = [], 0
    for pair in ranked:
        if len(chosen) == MOST_PAIRS:
            break
        draws, size = default_draws(family or len(chosen) + 1), edges[pair[0]]
        proposals = draws * PROPOSALS_PER_EDGE * (total + size)
        if proposals > MOST_PROPOSALS or edges[pair].max() > setting("ensemble-edges"):
            too_large.append(pair)
        else:
            chosen.append(pair)
            total += size
    rows = (np.array(each, np.int64).reshape(-1, 2) for each in (chosen, too_large))
    return _Choice(next(rows), next(rows), family or len(chosen))


def _pair_labels(net: Multiplex, pairs: Ints) -> dict[str, tuple[str, Array]]:
    sources, targets = net.layers.to_numpy()[pairs.T]
    return {"source_layer": ("pair", sources), "target_layer": ("pair", targets)}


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
        return xr.Dataset({"significant": ("pair", np.zeros(0, bool))}, _pair_labels(last, pairs))
    draws = default_draws(choice.family)
    result = _tested(last, pairs, null="degree", permutations=draws, seed=seed, **options)
    checks = result[[*_COPIED, *_COPIED_TESTS]].drop_attrs(deep=False)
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
    return checks.assign_attrs(nodes=len(last.nodes))
