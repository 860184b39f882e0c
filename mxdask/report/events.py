"""The page's data on time: the ties of each snapshot, shocks, change points, and IINF's series."""

import math
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.io.results import tidy
from mxdask.measures.selection import latest_whole
from mxdask.plot import selection
from mxdask.report.parts import Contents, Part, column, links_column, number_column, rounded, table

_ROLES = ["source_layer", "target_layer"]
_KINDS = {
    "spike": "far more",
    "dip": "far less",
    "system rise": "more from then on",
    "system fall": "less from then on",
}
# A long series gives up layers, down to the fewest, before it gives up its early snapshots.
_MOST_LAYERS, _FEWEST_LAYERS = 20, 6
_MOST_VALUES, _MOST_TIMES, _MOST_EVENTS = 200_000, 5_000, 5_000


def add_events(page: Contents, significant: pd.DataFrame) -> set[tuple[int, int]]:
    """Returns the pairs of layers whose history the page holds."""
    results, network = page.results, page.results["network"]
    shocks, changes = _rows(results.get("shocks")), _rows(results.get("change_points"))
    if network.sizes.get("time", 1) > 1:
        recent, note = _recent(network, page.most(_MOST_TIMES))
        edges = recent.edges.sum("layer").values.tolist()
        marks = {"shocks": _counts(recent, shocks), "changes": _counts(recent, changes)}
        page.figures["timeline"] = {**_times(recent), **marks, "edges": edges, "note": note}
    histories: set[tuple[int, int]] = set()
    if "iinf" in results:
        page.figures["steps"] = _steps(page, significant, shocks, changes)
        histories = {tuple(each["pair"]) for each in page.figures["steps"]["series"]}
    if len(shocks):
        page.tables["shocks"] = _shocks_table(page, shocks, histories)
    if len(changes):
        page.tables["changes"] = _changes_table(page, changes)
    return histories


def _rows(events: xr.Dataset | None) -> pd.DataFrame:
    if events is None or not events.score.size:
        return pd.DataFrame(columns=["time", "kind", *_ROLES])
    return tidy(events)


def _recent(result: xr.Dataset, most: int) -> tuple[xr.Dataset, str]:
    total = result.time.size
    note = f"Only the last {most:,} of {total:,} snapshots are here." if total > most else ""
    return result.isel(time=slice(-most, None)), note


def _times(result: xr.Dataset) -> Part:
    return {"times": selection.time_names(result), "partial": selection.partial_times(result)}


def _counts(result: xr.Dataset, events: pd.DataFrame) -> list[int]:
    """The events at each of the result's times."""
    places = result.get_index("time").get_indexer(events.time)
    return list(np.bincount(places[places >= 0], minlength=result.time.size).tolist())


def _time_column(page: Contents, events: pd.DataFrame) -> Part:
    times = xr.Dataset(coords={"time": events.time.to_numpy()}, attrs=page.results["network"].attrs)
    return column("Time", "time", selection.time_names(times))


def _steps(
    page: Contents, significant: pd.DataFrame, shocks: pd.DataFrame, changes: pd.DataFrame
) -> Part:
    """A series for each pair of the strongest layers, and for the pairs that findings name."""
    result, values = page.results["iinf"], page.most(_MOST_VALUES)
    result = result.assign_coords({role: result[role].astype(str) for role in _ROLES})
    shocks = shocks[~shocks.kind.astype(str).str.startswith("system")]
    # The two lists take turns, so that neither crowds out the other.
    both = [rows[_ROLES].astype(str).reset_index(drop=True) for rows in (significant, shocks)]
    named = pd.concat(both).sort_index(kind="stable").drop_duplicates()
    named = named[named.isin(result.source_layer.values).all(axis=1)]
    named = named.head(max(values // 2 // result.time.size, _FEWEST_LAYERS))
    count = min(max(math.isqrt(values // 2 // result.time.size), _FEWEST_LAYERS), _MOST_LAYERS)
    times = min(max(values // (count**2 + len(named)), 1), _MOST_TIMES)
    recent, note = _recent(result, times)
    shown = selection.strongest_layers(recent.iinf, selection.INFLUENCE, count)
    cells = [(a, b) for a in shown for b in shown if a != b]
    pairs = list(dict.fromkeys([*cells, *named.itertuples(index=False, name=None)]))
    series = _series(page, recent, pairs)
    places, held = recent.get_index("time").get_indexer(shocks.time).tolist(), []
    for source, target, place in zip(shocks.source_layer, shocks.target_layer, places, strict=True):
        if (own := series.get((str(source), str(target)))) and place >= 0:
            own["shocks"].append(place)
            held.append({"time": place, "pair": own["pair"]})
    latest = latest_whole(selection.partial_times(recent))
    return {
        **_times(recent),
        # The strongest shock, or else the strongest pair at the end.
        "start": held[0] if held else {"time": latest, "pair": next(iter(series.values()))["pair"]},
        "shocks": _counts(recent, _rows(page.results.get("shocks"))),
        "changes": _counts(recent, changes),
        "layers": page.layer_numbers(shown),
        "total": page.results["network"].sizes["layer"],
        "series": list(series.values()),
        "note": note,
    }


def _series(page: Contents, result: xr.Dataset, pairs: list[Any]) -> dict[Any, Part]:
    """The strongest first. Bits are negated where layers avoid each other."""
    wanted = {
        role: xr.DataArray(result.get_index(role).get_indexer(side), dims="pair")
        for role, side in zip(_ROLES, zip(*pairs, strict=True), strict=True)
    }
    found = result[["iinf", "sign", "observed"]].isel(wanted).transpose("pair", "time").compute()
    bits = (found.iinf * np.where(found.sign < 0, -1, 1)).fillna(0).to_numpy()
    observed = found.observed.to_numpy()
    return {
        pairs[row]: {
            "pair": page.layer_numbers(pairs[row]),
            "bits": rounded(bits[row], 3),
            "observed": observed[row].tolist(),
            "shocks": [],
        }
        for row in np.argsort(-abs(bits).sum(axis=1), kind="stable")
    }


def _shocks_table(page: Contents, shocks: pd.DataFrame, histories: set[tuple[int, int]]) -> Part:
    rows = shocks.head(page.most(_MOST_EVENTS))
    is_general, time = rows.kind.str.startswith("system"), _time_column(page, rows)
    ends = [
        page.layer_column(name, rows[role].astype(str).mask(is_general, "(all layers)"))
        for name, role in zip(("From", "To"), _ROLES, strict=True)
    ]
    held = set(page.figures.get("steps", {}).get("times", ()))
    pairs = zip(zip(*(end["values"] for end in ends), strict=True), time["values"], strict=True)
    columns = [
        time,
        *ends,
        column("Said", "text", [_KINDS[kind] for kind in rows.kind]),
        number_column("Ties in both", rows.observed.astype(float)),
        number_column("Expected", rows.expected, 2),
        number_column("Surprise", rows.score.abs(), 1),
        *links_column(
            ties=page.ties_behind("shocks", rows.source_layer, rows.target_layer, rows.time),
            history=[
                {"pair": pair, "time": name} if pair in histories and name in held else None
                for pair, name in pairs
            ],
        ),
    ]
    return table("Sudden changes", columns, len(shocks), "strongest")


def _changes_table(page: Contents, changes: pd.DataFrame) -> Part:
    rows = changes.head(page.most(_MOST_EVENTS))
    columns = [
        _time_column(page, rows),
        page.layer_column("Layer", rows.layer.replace("", "(all layers)")),
        number_column("Lasted (%)", 100 * rows.kept, 1),
        number_column("Usually (%)", 100 * rows.usual_kept, 1),
        number_column("Surprise", rows.score, 1),
        *links_column(ties=page.ties_behind("changes", rows.layer, rows.layer, rows.time)),
    ]
    return table("When ties turned over", columns, len(changes), "strongest")
