"""Which cells of a heatmap a test leaves blank, and what may be claimed of the rest."""

from typing import NamedTuple

import xarray as xr

from mxdask.checks import one_of
from mxdask.errors import OptionError
from mxdask.plot.selection import checked_level

_FALSE_DISCOVERY_RATE, _PAPERS_LEVEL = 0.05, 0.001
_SYMBOLS = {
    "null_q_value": "null q",
    "null_p_value": "null p",
    "gamma_q_value": "gamma q",
    "gamma_p_value": "gamma p",
    "q_value": "q",
    "p_value": "p",
}


class Mask(NamedTuple):
    shown: xr.DataArray
    untested: xr.DataArray
    note: str
    if_empty: str = "No value to show"


def mask_of(result: xr.Dataset, test: str | None, level: float | None) -> Mask:
    """By default, the result's own calibrated test. Without one, nothing is masked or claimed."""
    nowhere = xr.DataArray(False)
    if test is None and "significant" in result:
        if level is not None:
            raise OptionError('This result has its own verdicts. Give level with test="q_value".')
        test = "significant"
    elif test is None and "null_q_value" in result:
        test = "null_q_value"
    elif test is None and level is not None:
        test = "gamma_p_value"
    if test is None:
        return Mask(~nowhere, nowhere, "Blank: zero. The values are not tested against chance.")
    one_of("test", test, [name for name in ("significant", *_SYMBOLS) if name in result])
    if test == "significant":
        untested = result.p_value.isnull() if "p_value" in result else nowhere
        note = "Blank: not significant."
        return Mask(result.significant == 1, untested, note, "Nothing is significant")
    if test.startswith("gamma"):
        level = checked_level(_PAPERS_LEVEL if level is None else level)
        note = f"Blank: zero, or {_SYMBOLS[test]} > {level:g}. Shared hubs alone pass that test."
        return Mask(result[test] <= level, nowhere, note)
    level = checked_level(_FALSE_DISCOVERY_RATE if level is None else level)
    note = f"Blank: zero, or not significant at {_SYMBOLS[test]} ≤ {level:g}."
    return Mask(result[test] <= level, result[test].isnull(), note, "Nothing is significant")
