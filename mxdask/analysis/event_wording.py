"""Shocks and change points, in sentences."""

from collections.abc import Callable, Mapping
from typing import Any

import xarray as xr

from mxdask.analysis.wording import Finding, amount, quoted, when
from mxdask.checks import counted
from mxdask.network.timeline import time_text

_SHOWN = 3


def describe_shocks(results: Mapping[str, xr.Dataset]) -> list[Finding]:
    return _strongest(results, "shocks", _shock) or [Finding("No influence changed suddenly.")]


def describe_change_points(results: Mapping[str, xr.Dataset]) -> list[Finding]:
    none = "Ties never turned over clearly beyond their usual rate."
    return _strongest(results, "change_points", _change_point) or [Finding(none)]


def _strongest(
    results: Mapping[str, xr.Dataset], name: str, describe: Callable[[Any, str], Finding]
) -> list[Finding]:
    events, period = results[name].to_dataframe(), results["network"].attrs.get("period")
    found = [
        describe(event, when(time_text(event.time), period))
        for event in events.head(_SHOWN).itertuples()
    ]
    if len(events) > _SHOWN:
        more = len(events) - _SHOWN
        found.append(Finding(f"The table of {name.replace('_', ' ')} has {more:,} more."))
    return found


def _shock(event: Any, time: str) -> Finding:
    change = f"from {event.usual_iinf:.2g} to {event.iinf:.2g} bits (score {event.score:.1f})"
    if event.kind.startswith("system"):
        verb = "rose" if event.kind.endswith("rise") else "fell"
        return Finding(f"From {time} on, influence {verb} throughout, {change}.")
    verb = "jumped" if event.kind == "spike" else "dropped"
    return Finding(
        f"In {time}, the influence of {quoted(event.source_layer)} on "
        f"{quoted(event.target_layer)} {verb} {change}, with {counted(int(event.observed), 'tie')} "
        f"in both against {amount(event.expected)} expected."
    )


def _change_point(event: Any, time: str) -> Finding:
    whose = quoted(event.layer) if event.layer else "the whole network"
    return Finding(
        f"In {time}, the ties of {whose} turned over: {event.kept:.1%} lasted, where at least "
        f"{event.usual_kept:.1%} usually do (score {event.score:.1f})."
    )
