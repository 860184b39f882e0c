"""What the tests of influence found, and what they leave open, in sentences."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import xarray as xr

from mxdask.analysis.wording import Finding, amount, in_words, quoted, when
from mxdask.checks import counted

LEVEL = 0.05
_DETAILED = 3

_Facts: TypeAlias = Mapping[Any, Any]


def describe_influence(checks: xr.Dataset) -> list[Finding]:
    """Findings from ``check_influence``: the pairs that passed, then how they were tested."""
    about = checks.attrs
    if about["plan"] == "none":
        return [Finding("No influence was tested, as every transition has a partial period.")]
    found = []
    if checks.sizes["pair"]:
        rows = checks.to_dataframe().sort_values(["null_p_value", "iinf"], ascending=[True, False])
        passed = rows[rows.significant].to_dict("records")
        found = _passed(passed, about) if passed else [_nothing(rows.to_dict("records")[0], about)]
        found.append(Finding(_method(about, len(rows), len(passed))))
    elif not about["left_out"]:
        text = (
            f"No influence could be tested: too few layers have ties in and before {_when(about)}."
        )
        found.append(Finding(text))
    if about["left_out"]:
        text = (
            f"Left untested, as rewiring would take too long: {counted(about['left_out'], 'pair')} "
            f"of layers, from {in_words([*map(quoted, about['too_large'])])}. To test one, run "
            "mxdask iinf with --null degree and --pairs."
        )
        found.append(Finding(text, weak=True))
    return found


def _when(about: _Facts) -> str:
    return when(about["time"], about["period"])


def _arrows(rows: list[_Facts]) -> str:
    return in_words([f"{quoted(r['source_layer'])} → {quoted(r['target_layer'])}" for r in rows], 3)


def _passed(rows: list[_Facts], about: _Facts) -> list[Finding]:
    """The firmest pairs in detail. What is ruled out is said once for all that share it."""
    rows = sorted(rows, key=lambda row: not row["shift_q_value"] <= LEVEL)
    by_verdict: dict[Finding, list[_Facts]] = {}
    for row in rows:
        by_verdict.setdefault(_verdict(row, about), []).append(row)
    found = []
    for row in rows[:_DETAILED]:
        verdict = _verdict(row, about)
        if len(rows) == 1:
            return [Finding(f"{_evidence(row, about)} {verdict.text}", verdict.weak)]
        caveat = " It may be a lasting affinity." if verdict.weak else ""
        found.append(Finding(_evidence(row, about) + caveat, verdict.weak))
    if rows[_DETAILED:]:
        found.append(Finding(f"Also beyond shared hubs: {_arrows(rows[_DETAILED:])}."))
    for verdict, own in by_verdict.items():
        whom = "each of these" if len(by_verdict) == 1 else _arrows(own)
        found.append(Finding(f"For {whom}: {verdict.text}", verdict.weak))
    return found


def _evidence(row: _Facts, about: _Facts) -> str:
    source, target = quoted(row["source_layer"]), quoted(row["target_layer"])
    formed = row["from_formed"] >= row["from_kept_or_lost"]
    change, part = ("formed", "from_formed") if formed else ("lost", "from_kept_or_lost")
    return (
        f"{source} helps to predict {target} in {_when(about)}: {row['observed']:,} of its earlier "
        f"ties were then ties of {target}, against {amount(row['null_expected'])} expected of a "
        f"layer with the same degrees (q = {row['null_q_value']:.2g}). "
        f"{'' if row['formed_in_source'] else 'No tie was copied. '}"
        f"Ties {'formed' if formed else 'kept or lost'} give {row[part] / row['iinf']:.0%} of the "
        f"value: of {row[change]:,} {change}, {source} had {row[f'{change}_in_source']:,} "
        f"({amount(row[f'{change}_expected'])} if all pairs were alike)."
    )


def _verdict(row: _Facts, about: _Facts) -> Finding:
    shift = f"the shift test over {about['shifts']} transitions"
    if row["shift_q_value"] <= LEVEL:
        return Finding(
            f"Shared hubs are ruled out, and so are lasting affinities between nodes (by {shift}). "
            "Not ruled out: a common trend, or a third layer behind both."
        )
    text = (
        "Shared hubs are ruled out. Not ruled out: a third layer behind both, or lasting "
        "affinities between nodes"
    )
    if not about["shifts"]:
        return Finding(f"{text}, such as shared communities (to test those takes 22 snapshots).")
    narrowly = ", once corrected for the number of pairs" if row["shift_p_value"] <= LEVEL else ""
    return Finding(f"{text}, as the timing did not stand out in {shift}{narrowly}.", weak=True)


def _nothing(closest: _Facts, about: _Facts) -> Finding:
    return Finding(
        f"No layer was found to predict another in {_when(about)} beyond what shared hubs give. "
        f"The closest was {_arrows([closest])}, with {counted(closest['observed'], 'tie')} in "
        f"common against {amount(closest['null_expected'])} expected "
        f"(q = {closest['null_q_value']:.2g})."
    )


def _method(about: _Facts, tested: int, passed: int) -> str:
    pairs = f"{tested:,} of {counted(about['layer_pairs'], 'ordered pair')} of layers"
    if about["plan"] == "held out":
        pairs += f", chosen on {counted(about['chosen_on'], 'earlier transition')}"
    family = counted(about["tests"], "test")
    if about["plan"] == "single" and about["tests"] < about["layer_pairs"]:
        family = f"the {about['tests']:,} pairs with the most ties"
    text = (
        f"Tested on the last full transition: {pairs}, each against up to "
        f"{about['permutations']:,} rewirings that keep the degrees. {passed or 'None'} passed at "
        f"a false discovery rate of {LEVEL:.0%} over {family}."
    )
    if about["tests"] > tested:
        text += " With one transition there is no other to choose on, so the rest count as failed."
    if about["gamma_fires"] > passed:
        fired = counted(about["gamma_fires"], "pair")
        text += f" The gamma test passes {fired} at that rate, but shared hubs suffice for it."
    return text + (" Prediction is not cause." if passed else "")
