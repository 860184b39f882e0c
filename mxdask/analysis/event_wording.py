"""Shocks and change points, in sentences."""

from collections.abc import Callable
from typing import Any

from mxdask.analysis.verdicts import Results
from mxdask.analysis.wording import Finding, Subject, amount, gap, quoted, when
from mxdask.network.timeline import time_text

_SHOWN = 3


def describe_shocks(results: Results) -> list[Finding]:
    none = "What one layer said about another's next ties never changed suddenly."
    found = _strongest(results, "shocks", "sudden changes", _shock) or [Finding(none)]
    note = results["iinf"].attrs.get("note") if "iinf" in results else None
    return [*found, *(gap(note) if note else [])]


def describe_change_points(results: Results) -> list[Finding]:
    none = "Ties were never replaced clearly faster than usual."
    return _strongest(results, "change_points", "such times", _change_point) or [Finding(none)]


def _strongest(
    results: Results, name: str, plural: str, describe: Callable[[Any, str], Finding]
) -> list[Finding]:
    events, period = results[name].to_dataframe(), results["network"].attrs.get("period")
    found = [
        describe(event, when(time_text(event.time), period))
        for event in events.head(_SHOWN).itertuples()
    ]
    if len(events) > _SHOWN:
        found.append(Finding(f"These are the {_SHOWN} strongest of {len(events):,} {plural}."))
    return found


def _shock(event: Any, time: str) -> Finding:
    more = "more" if event.kind in ("spike", "system rise") else "less"
    if event.kind.startswith("system"):
        return Finding(f"From {time} on, the layers said {more} about each other's next ties.")
    source, target = quoted(event.source_layer), quoted(event.target_layer)
    text = (
        f"In {time}, the earlier ties of {source} said far {more} than usual about {target}: it "
        f"had {int(event.observed):,} of them, where {amount(event.expected)} were to be expected."
    )
    subject = Subject.of("shocks", event.source_layer, event.target_layer, event.time)
    return Finding(text, subject=subject)


def _change_point(event: Any, time: str) -> Finding:
    whose = quoted(event.layer) if event.layer else "the whole network"
    text = (
        f"In {time}, the ties of {whose} turned over: {event.kept:.1%} lasted, where at least "
        f"{event.usual_kept:.1%} usually do."
    )
    return Finding(text, subject=Subject.of("changes", event.layer, event.layer, event.time))
