"""Values that take more than one conversion to get from the command line."""

from pathlib import Path
from typing import Any

import click
import pandas as pd
import xarray as xr

from mxdask.errors import InputError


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


def _lookup_table(path: str, columns: int) -> pd.Series:
    """The last of some columns, indexed by the others. The first row names them."""
    try:
        table = pd.read_csv(path, sep=None, engine="python", dtype=str, keep_default_na=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    if table.shape[1] != columns:
        raise InputError(f"{path} has {table.shape[1]} columns, and needs {columns}.")
    return table.set_index(table.columns[:-1].tolist()).iloc[:, 0]


def series_file_or_text(word: str) -> pd.Series | str:
    return _lookup_table(word, 2) if word.lower().endswith(".csv") else word


def features_file(path: str) -> xr.DataArray:
    values = _lookup_table(path, 3).rename_axis(["layer", "node"])
    if values.index.has_duplicates:
        raise InputError(f"{path} lists {values.index[values.index.duplicated()][0]} twice.")
    return xr.DataArray(values.unstack())
