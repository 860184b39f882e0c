"""The page's data on which layer predicts which: the arrows, and the table of tests."""

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.analysis import verdicts
from mxdask.analysis.verdicts import NOT_FOUND, UNCLEAR
from mxdask.analysis.wording import one_step
from mxdask.arrays import top_positions
from mxdask.report.layers import layer_sizes
from mxdask.report.parts import (
    Contents,
    Part,
    column,
    links_column,
    number_column,
    records,
    rounded,
    table,
)

_MOST_TESTS, _MOST_ARROWS, _IDLE_LAYERS = 3_000, 30, 6


def tested_pairs(results: verdicts.Results) -> pd.DataFrame:
    test = results.get(verdicts.influence_test(results))
    if test is None:
        return pd.DataFrame(columns=["source_layer", "target_layer"]).assign(significant=False)
    return verdicts.tested_pairs(test)


def add_influence(page: Contents, tested: pd.DataFrame, histories: set[tuple[int, int]]) -> None:
    network = page.results["network"]
    test = page.results.get(verdicts.influence_test(page.results))
    if network.sizes["layer"] > 1:
        page.figures["arrows"] = _diagram(page, tested, test)
    if len(tested):
        page.tables["tests"] = _table(page, tested, histories)


def _diagram(page: Contents, tested: pd.DataFrame, test: xr.Dataset | None) -> Part:
    """With no arrow to draw, the picture has the largest layers and says that there is none."""
    network, sizes = page.results["network"], layer_sizes(page.results)
    found = tested[tested.significant]
    largest = sizes.index[np.sort(top_positions(sizes.to_numpy(), _IDLE_LAYERS))]
    return {
        "arrows": _arrows(page, found) if len(found) else [],
        "found": len(found),
        "largest": page.layer_numbers(largest),
        "layers": len(sizes),
        "tally": [] if test is None else _tally(tested, test),
        "step": one_step(network.attrs.get("period")) if "time" in network.dims else "",
    }


def _arrows(page: Contents, found: pd.DataFrame) -> list[Part]:
    shown = found.groupby("verdict", sort=False).head(page.most(_MOST_ARROWS))
    return records(
        source=page.layer_numbers(shown.source_layer),
        target=page.layer_numbers(shown.target_layer),
        verdict=shown.verdict.tolist(),
        size=rounded((100 * shown.effect if "effect" in shown else shown.observed).to_numpy()),
        ties=page.ties_behind("influence", shown.source_layer, shown.target_layer),
    )


def _tally(tested: pd.DataFrame, test: xr.Dataset) -> list[tuple[str, int]]:
    """All ordered pairs of layers, by what is known of them."""
    layers = test.sizes.get("source_layer", 0)
    pairs = int(test.attrs.get("layer_pairs", layers * (layers - 1)))
    linked, unlinked = int(tested.significant.sum()), int((tested.verdict == NOT_FOUND).sum())
    rest = "not tested" if "pair" in test.dims else UNCLEAR
    return [("linked", linked), (NOT_FOUND, unlinked), (rest, pairs - linked - unlinked)]


def _table(page: Contents, tested: pd.DataFrame, histories: set[tuple[int, int]]) -> Part:
    rows = tested.head(page.most(_MOST_TESTS))
    ends = [
        page.layer_column("From", rows.source_layer),
        page.layer_column("To", rows.target_layer),
    ]
    if "effect" in rows:
        points = {"Effect": rows.effect, "At least": rows.effect_low, "At most": rows.effect_high}
        evidence = [
            number_column(name, 100 * share.clip(-1, 1), 1) for name, share in points.items()
        ]
    else:
        evidence = [
            number_column("Ties in both", rows.observed),
            number_column("By chance", rows.null_expected, 2),
        ]
    pairs = zip(*(end["values"] for end in ends), strict=True)
    columns = [
        *ends,
        column("Finding", "text", rows.verdict.tolist()),
        *evidence,
        number_column("q", rows.q_value, 3),
        *links_column(
            ties=page.ties_behind("influence", rows.source_layer, rows.target_layer),
            history=[{"pair": pair} if pair in histories else None for pair in pairs],
        ),
    ]
    return table("Every pair of layers that was tested", columns, len(tested), "firmest tests")
