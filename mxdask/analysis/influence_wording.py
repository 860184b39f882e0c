"""What the tests of influence found, and what they leave open, in sentences."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from mxdask.analysis.wording import Finding, in_words, quoted
from mxdask.network.summary import counted

LEVEL = 0.05
_SHOWN = 5


def describe_influence(checks: xr.Dataset) -> list[Finding]:
    """Findings from ``check_influence``: the pairs that passed, then how they were tested."""
    about = checks.attrs
    if about["plan"] == "none":
        return [Finding("No influence was tested, as every transition has a partial period.")]
    found = []
    if checks.sizes["pair"]:
        rows = checks.to_dataframe().sort_values(["null_p_value", "iinf"], ascending=[True, False])
        passed = rows[rows.significant].to_dict("records")
        found = [_finding(row, about) for row in passed[:_SHOWN]]
        if more := [_arrow(row) for row in passed[_SHOWN:]]:
            found.append(Finding(f"These also beat the rewired layers: {in_words(more)}."))
        found += [_nothing(rows.to_dict("records")[0], about)] if not passed else []
        found.append(Finding(_method(about, len(rows), len(passed))))
    elif not about["left_out"]:
        text = f"No influence could be tested: too few layers have ties going into {about['time']}."
        found.append(Finding(text))
    if about["left_out"]:
        names = in_words([*map(quoted, about["too_large"])])
        text = (
            f"Left untested, as rewiring would take too long: "
            f"{counted(about['left_out'], 'pair')} of layers, from {names}. "
            "To test one, run mxdask iinf with --null degree and --pairs."
        )
        found.append(Finding(text, weak=True))
    return found


def _amount(value: float) -> str:
    if 0 < value < 0.01:
        return "under 0.01"
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def _arrow(row: Mapping[Any, Any]) -> str:
    return f"{quoted(row['source_layer'])} → {quoted(row['target_layer'])}"


def _finding(row: Mapping[Any, Any], about: Mapping[Any, Any]) -> Finding:
    source, target = quoted(row["source_layer"]), quoted(row["target_layer"])
    text = (
        f"{source} helps to predict {target} in {about['time']}: {row['observed']:,} of its "
        f"earlier ties were then ties of {target}, against {_amount(row['null_expected'])} "
        f"expected of a layer with the same degrees (q = {row['null_q_value']:.2g}). "
    )
    verdict, weak = _ruled_out(row, about)
    return Finding(f"{text}{_mechanism(row, source)} {verdict}", weak)


def _mechanism(row: Mapping[Any, Any], source: str) -> str:
    formed = row["from_formed"] >= row["from_kept_or_lost"]
    change, part = ("formed", "from_formed") if formed else ("lost", "from_kept_or_lost")
    copied = "" if row["formed_in_source"] else "No tie was copied. "
    return (
        f"{copied}Ties {'formed' if formed else 'kept or lost'} give {row[part] / row['iinf']:.0%} "
        f"of the value: of {row[change]:,} {change}, {source} had {row[f'{change}_in_source']:,} "
        f"({_amount(row[f'{change}_expected'])} if all pairs were alike)."
    )


def _ruled_out(row: Mapping[Any, Any], about: Mapping[Any, Any]) -> tuple[str, bool]:
    shift = f"shift test over {about['shifts']} transitions, q = {row['shift_q_value']:.2g}"
    if row["shift_q_value"] <= LEVEL:
        return (
            f"Ruled out: shared hubs, and lasting affinities between nodes ({shift}). "
            "Not ruled out: a common trend, or a third layer behind both."
        ), False
    if about["shifts"]:
        return (
            "Ruled out: shared hubs. Not ruled out: a third layer, or lasting affinities between "
            f"nodes, as the timing did not stand out ({shift})."
        ), True
    return (
        "Ruled out: shared hubs. Not ruled out: lasting affinities between nodes, such as shared "
        "communities, or a third layer behind both."
    ), False


def _nothing(closest: Mapping[Any, Any], about: Mapping[Any, Any]) -> Finding:
    return Finding(
        f"No layer was found to predict another in {about['time']} beyond what shared hubs give. "
        f"The closest was {_arrow(closest)}, with {counted(closest['observed'], 'tie')} in common "
        f"against {_amount(closest['null_expected'])} expected (q = {closest['null_q_value']:.2g})."
    )


def _method(about: Mapping[Any, Any], tested: int, passed: int) -> str:
    pairs = f"{tested:,} of {counted(about['layer_pairs'], 'ordered pair')} of layers"
    chosen = {
        "all": "",
        "held out": f", chosen on {counted(about.get('chosen_on', 0), 'earlier transition')}",
        "single": "",
    }[about["plan"]]
    text = (
        f"Tested on the last full transition: {pairs}{chosen}, each against up to "
        f"{about['permutations']:,} rewirings that keep the degrees. {passed:,} passed at a false "
        f"discovery rate of {LEVEL:.0%} over {counted(about['tests'], 'test')}."
    )
    if about["plan"] == "single" and about["tests"] < about["layer_pairs"]:
        text += " Those tests are the pairs with the most ties."
    if about["tests"] > tested:
        text += " With one transition there is no other to choose on, so the rest count as failed."
    if about["gamma_fires"] > passed:
        text += (
            f" The gamma test alone fires for {counted(about['gamma_fires'], 'pair')}, but shared "
            "hubs are enough for that."
        )
    if passed and not about["shifts"]:
        text += " Testing for lasting affinities needs more than 20 full snapshots."
    return text + (" Prediction is not cause." if passed else "")
