"""What the tests of influence found, and what they leave open, in sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.analysis.wording import Finding, amount, in_words, quoted, when
from mxdask.checks import counted
from mxdask.measures.information.timing.inference import LEAST_STEPS, LEVEL
from mxdask.network.timeline import CALENDAR

LEADS, TOGETHER, SHARE = "leads", "moves together", "shares ties"
_DETAILED = 3
# With a larger error, a lift of a half would be missed more often than not.
_USEFUL_ERROR = 0.2


def influence_test(results: Mapping[str, xr.Dataset]) -> str:
    """The name of the result that the findings on influence rest on."""
    return "influence_checks" if "influence_checks" in results else "lead_lag"


def significant_pairs(test: xr.Dataset) -> pd.DataFrame:
    """A row for each finding, firmest first, with its ``verdict`` and ``q_value``."""
    if "pair" in test.dims:
        rows = test.isel(pair=test.significant.to_numpy().astype(bool)).to_dataframe()
        rows = rows.assign(
            verdict=SHARE, q_value=rows.get("null_q_value"), strength=rows.get("iinf")
        )
    else:
        matrix = test.isel(lag=0, drop=True)
        sides = zip(matrix.significant.dims, np.nonzero(matrix.significant.values), strict=True)
        rows = matrix.isel({role: xr.Variable("pair", side) for role, side in sides}).to_dataframe()
        rows = rows.assign(verdict=np.where(rows.leads, LEADS, TOGETHER), strength=rows.lift)
    return rows.sort_values(["verdict", "q_value", "strength"], ascending=[True, True, False])


def describe_influence(results: Mapping[str, xr.Dataset]) -> list[Finding]:
    test = results[influence_test(results)].compute()
    return _shared_ties(test) if "pair" in test.dims else _timing(test)


def _arrows(rows: pd.DataFrame) -> str:
    pairs = zip(rows.source_layer, rows.target_layer, strict=True)
    return in_words([f"{quoted(source)} → {quoted(target)}" for source, target in pairs])


def _timing(test: xr.Dataset) -> list[Finding]:
    rows, found = significant_pairs(test), []
    for verdict, rest in ((LEADS, "Also leading"), (TOGETHER, "Also moving together")):
        own = rows[rows.verdict == verdict]
        found += [_effect(row, test.attrs.get("period")) for row in own[:_DETAILED].itertuples()]
        if len(own) > _DETAILED:
            found.append(Finding(f"{rest}: {_arrows(own[_DETAILED:])}."))
    pairs = test.sizes["source_layer"] * (test.sizes["target_layer"] - 1)
    tested = test.p_value.notnull()
    telling = test.significant | tested & (test.lift_error <= _USEFUL_ERROR)
    unclear = pairs - int(telling.sum())
    if unclear == pairs:
        text = (
            "The data has too few changes to show whether any layer leads another. That takes "
            "many pairs of nodes in which one layer's tie changes, and then the other's."
        )
        return [Finding(text)]
    if not found:
        found.append(_nothing(test, telling))
    if unclear:
        text = f"For {unclear:,} of the {pairs:,} ordered pairs of layers, there are too few"
        found.append(Finding(f"{text} changes to show an effect, so one may have been missed."))
    return [*found, _method(test, int(tested.sum()), len(rows))]


def _points(share: float) -> str:
    return f"{100 * share:.0f}" if abs(share) >= 0.095 else f"{100 * share:.2g}"


def _effect(row: Any, period: Any) -> Finding:
    source, target = quoted(row.source_layer), quoted(row.target_layer)
    step = period if period in CALENDAR else "snapshot"
    evidence = (
        f"Where a tie of {source} had just formed, the pair had a tie of {target} "
        f"{'an' if step == 'hour' else 'a'} {step} later {_points(row.effect)} points more often "
        f"({_points(row.effect_low)} to {_points(row.effect_high)}) than where one had just ended."
    )
    if row.leads:
        return Finding(f"{source} leads {target}. {evidence}")
    return Finding(
        f"{source} moves together with {target}. {evidence} That is not clearly more than with "
        "time reversed, so each may drive the other, or something else both."
    )


def _nothing(test: xr.Dataset, telling: xr.DataArray) -> Finding:
    most = test.effect_high.where(telling).max().item()
    return Finding(
        "No layer was found to lead another, or to move together with it. Where there are enough "
        "changes to tell, a tie that has just formed makes another layer's likelier by "
        f"{_points(max(most, 0))} points at most."
    )


def _method(test: xr.Dataset, tested: int, passed: int) -> Finding:
    text = (
        f"Tested over {test.attrs['snapshots']:,} snapshots, at a lag of one: "
        f"{counted(tested, 'ordered pair')} of layers. {passed or 'None'} passed at a false "
        f"discovery rate of {LEVEL:.0%}."
    )
    if passed:
        text += " Shared hubs and lasting affinities are ruled out, but leading is not causing."
    if passed and test.attrs["snapshots"] - 2 < LEAST_STEPS:
        text += " With so few snapshots, the findings are about these alone, and may not last."
    return Finding(text)


def _shared_ties(checks: xr.Dataset) -> list[Finding]:
    about, found = checks.attrs, []
    if checks.sizes["pair"]:
        rows, during = significant_pairs(checks), when(about["time"], about["period"])
        found = [_overlap(row, during) for row in rows[:_DETAILED].itertuples()]
        if len(rows) > _DETAILED:
            found.append(Finding(f"Also sharing ties: {_arrows(rows[_DETAILED:])}."))
        if not found:
            found.append(Finding("No layers were found to share more ties than their hubs give."))
        text = (
            "One transition cannot tell whether a layer leads another: lead and lag takes three "
            f"whole snapshots. Tested instead, against rewirings that keep the degrees: "
            f"{checks.sizes['pair']:,} of {counted(about['layer_pairs'], 'ordered pair')} of "
            f"layers. {len(rows) or 'None'} passed at a false discovery rate of {LEVEL:.0%} over "
            f"{counted(about['tests'], 'test')}."
        )
        found.append(Finding(text))
    if about.get("left_out"):
        text = (
            f"Left untested, as rewiring would take too long: {counted(about['left_out'], 'pair')} "
            f"of layers, from {in_words([*map(quoted, about['too_large'])])}. To test one, run "
            "mxdask iinf with --null degree and --pairs."
        )
        found.append(Finding(text, weak=True))
    return found or [Finding("No influence could be tested: too few layers have ties to compare.")]


def _overlap(row: Any, during: str) -> Finding:
    source, target = quoted(row.source_layer), quoted(row.target_layer)
    return Finding(
        f"{source} shares ties with {target}: {row.observed:,} of its earlier ties were ties of "
        f"{target} in {during}, against {amount(row.null_expected)} expected of a layer with the "
        f"same degrees (q = {row.q_value:.2g})."
    )
