"""What the tests of influence found, and what they leave open, in sentences."""

from typing import Any

import pandas as pd
import xarray as xr

from mxdask.analysis import verdicts
from mxdask.analysis.verdicts import LEADS, TOGETHER, Results
from mxdask.analysis.wording import (
    Finding,
    Subject,
    amount,
    in_words,
    named,
    one_step,
    percent,
    quoted,
    when,
)
from mxdask.checks import counted
from mxdask.measures.information.timing.inference import LEAST_STEPS, LEVEL

_DETAILED = 3


def describe_influence(results: Results) -> list[Finding]:
    test = results[verdicts.influence_test(results)].compute()
    return _shared_ties(test) if "pair" in test.dims else _timing(test)


def _subject(row: Any) -> Subject:
    return Subject.of("influence", row.source_layer, row.target_layer)


def _rest(opening: str, rows: pd.DataFrame) -> list[Finding]:
    pairs = zip(rows.source_layer[_DETAILED:], rows.target_layer[_DETAILED:], strict=True)
    arrows = [f"{quoted(source)} → {quoted(target)}" for source, target in pairs]
    return [Finding(f"{opening}: {in_words(arrows)}.")] if arrows else []


def _likewise(count: int) -> str:
    others = f"{counted(count - 1, 'more pair')} of layers {'is' if count == 2 else 'are'} linked"
    return f"; {others}" * (count > 1)


def _timing(test: xr.Dataset) -> list[Finding]:
    rows, step = verdicts.significant_pairs(test), one_step(test.attrs.get("period"))
    pairs = test.sizes["source_layer"] * (test.sizes["target_layer"] - 1)
    telling = verdicts.is_telling(test)
    unclear = pairs - int(telling.sum())
    if unclear == pairs:
        takes = (
            "That takes many pairs of nodes whose tie changes in one layer, and then in another."
        )
        text = "The data has too few changes to show whether any layer predicts another."
        return [Finding(text), Finding(takes)]
    found = [_answer(rows, step)] if len(rows) else _nothing(test, telling, unclear > pairs / 2)
    for verdict, rest in ((LEADS, "Also leading"), (TOGETHER, "Also moving together")):
        own = rows[rows.verdict == verdict]
        found += [*(_effect(row, step) for row in own[:_DETAILED].itertuples()), *_rest(rest, own)]
    if unclear:
        text = (
            f"For {unclear:,} of the {pairs:,} pairs of layers (each way counts as one), there are "
            "too few changes to tell, so a link may have been missed."
        )
        found.append(Finding(text))
    return [*found, _method(test, len(rows))]


def _answer(rows: pd.DataFrame, step: str) -> Finding:
    first = next(rows.itertuples())
    source, target = quoted(first.source_layer), quoted(first.target_layer)
    opening = f"{source} leads {target}"
    if first.verdict != LEADS:
        opening = f"No layer clearly comes first, but {source} moves together with {target}"
    text = (
        f"{opening}: where a tie forms in the first, one is likelier in the second {step} later"
        f"{_likewise(len(rows))}."
    )
    return Finding(text, subject=_subject(first))


def _effect(row: Any, step: str) -> Finding:
    source, target = quoted(row.source_layer), quoted(row.target_layer)
    text = (
        f"{source} {'leads' if row.leads else 'moves together with'} {target}. Where a tie of "
        f"{source} had just formed, the two nodes had a tie of {target} {step} later "
        f"{percent(row.effect)} percentage points more often (likely {percent(row.effect_low)} to "
        f"{percent(row.effect_high)}) than where one had just ended."
    )
    if not row.leads:
        text += (
            " That is not clearly more than with time run backwards, so each may drive the other, "
            "or something else both."
        )
    return Finding(text, subject=_subject(row))


def _nothing(test: xr.Dataset, telling: xr.DataArray, is_mostly_unclear: bool) -> list[Finding]:
    most = max(test.effect_high.where(telling).max().item(), 0)
    why = ": a new tie in one is not clearly followed by a tie in another"
    if is_mostly_unclear:
        why = ", but most pairs of layers change too little to tell"
    bound = (
        "Where there are enough changes to tell, a tie in one layer is likelier after a new tie in "
        f"another by {percent(most)} percentage points at most."
    )
    return [Finding(f"No layer was found to predict another{why}."), Finding(bound)]


def _method(test: xr.Dataset, passed: int) -> Finding:
    text = (
        f"Tested over {test.attrs['snapshots']:,} snapshots, one step ahead: "
        f"{counted(int(test.p_value.notnull().sum()), 'pair')} of layers. {passed or 'None'} "
        f"passed. The bar is set so that {LEVEL:.0%} of those that pass, at most, do so by chance."
    )
    if passed:
        text += (
            " Shared busy nodes and lasting affinities are ruled out, but leading is not causing."
        )
    if passed and test.attrs["snapshots"] - 2 < LEAST_STEPS:
        text += " With so few snapshots, the findings are about these alone, and may not last."
    return Finding(text, "method")


def _shared_ties(checks: xr.Dataset) -> list[Finding]:
    about, found = checks.attrs, []
    if checks.sizes["pair"]:
        rows, during = verdicts.significant_pairs(checks), when(about["time"], about.get("period"))
        found = [
            _two_snapshots(rows),
            *(_overlap(r, during) for r in rows[:_DETAILED].itertuples()),
        ]
        text = (
            "To tell whether a layer leads another takes three whole snapshots. Tested instead, "
            "against copies of the earlier layer whose ties were redrawn at random, with each node "
            f"keeping its number: {checks.sizes['pair']:,} of {about['layer_pairs']:,} pairs of "
            f"layers. {len(rows) or 'None'} passed, with the bar set so that {LEVEL:.0%} of those "
            f"that pass, at most, do so by chance, over {counted(about['tests'], 'test')}."
        )
        found += [*_rest("Also sharing ties", rows), Finding(text, "method")]
    if about.get("left_out"):
        text = (
            f"Left untested, as it would take too long: {counted(about['left_out'], 'pair')} "
            f"of layers, from {named(about['too_large'])}."
        )
        cure = "To test a pair that was left out, run mxdask iinf with --null degree and --pairs."
        found += [Finding(text, "gap"), Finding(cure, "method")]
    return found or [Finding("Nothing could be tested: too few layers have ties to compare.")]


def _two_snapshots(rows: pd.DataFrame) -> Finding:
    opening = "One step in time cannot show which layer leads"
    if rows.empty:
        return Finding(f"{opening}, and no layer's ties clearly turn up in another.")
    first = next(rows.itertuples())
    text = (
        f"{opening}, but {quoted(first.source_layer)} shares ties with {quoted(first.target_layer)}"
        f": its earlier ties turn up there more often than by chance{_likewise(len(rows))}."
    )
    return Finding(text, subject=_subject(first))


def _overlap(row: Any, during: str) -> Finding:
    source, target = quoted(row.source_layer), quoted(row.target_layer)
    text = (
        f"{source} shares ties with {target}: {row.observed:,} of its earlier ties were ties of "
        f"{target} in {during}, where chance would give {amount(row.null_expected)}."
    )
    return Finding(text, subject=_subject(row))
