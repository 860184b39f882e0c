"""Values that take more than one conversion to get from the command line."""

from pathlib import Path
from typing import Any

import click
import pandas as pd
import xarray as xr

from mxdask.io.files import plain_name
from mxdask.io.sources.auxiliary_tables import read_lookup
from mxdask.io.sources.excel import WORKBOOK_SUFFIXES

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOK_SUFFIXES)


class NumberOrText(click.ParamType[Any]):
    name = "value"

    def __init__(self, number: click.ParamType[Any]) -> None:
        self._number = number

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._number.convert(value, param, ctx)
        except click.BadParameter:
            return value


def data_argument(words: tuple[str, ...]) -> Any:
    """One path, a list of them, or a dict if each is written LAYER=PATH."""
    named = [word.partition("=") for word in words]
    if all(
        equals and "/" not in name and not Path(name + equals + path).exists()
        for name, equals, path in named
    ):
        if len({name for name, _, _ in named}) < len(named):
            raise click.UsageError("Give each LAYER=PATH a different layer.")
        return {name: path for name, _, path in named}
    return words[0] if len(words) == 1 else list(words)


def _lookup_table(path: str, *keys: str) -> pd.Series:
    values, notes = read_lookup(path, (*keys, "value"))
    for note in notes:
        click.echo(note, err=True)
    return values


def series_file_or_text(word: str) -> pd.Series | str:
    is_file = plain_name(word).suffix.lower() in _TABLE_SUFFIXES
    return _lookup_table(word, "node") if is_file else word


def features_file(path: str) -> xr.DataArray:
    labels = _lookup_table(path, "layer", "node")
    # As Arrow text, each node's column would be an array of its own.
    return xr.DataArray(labels.astype(object).unstack(), name=labels.name)
