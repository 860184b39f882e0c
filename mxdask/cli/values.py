"""Values that take more than one conversion to get from the command line."""

import re
from pathlib import Path
from typing import Any

import click
import pandas as pd
import pyarrow as pa
import xarray as xr

from mxdask.checks import listing
from mxdask.errors import InputError
from mxdask.io.files import plain_name, read_text
from mxdask.io.ingest.columns import plain
from mxdask.io.ingest.numbers import parse_numbers
from mxdask.io.sources.auxiliary_tables import read_auxiliary_table, read_lookup
from mxdask.io.sources.excel import WORKBOOK_SUFFIXES
from mxdask.io.sources.parquet import PARQUET_SUFFIXES

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOK_SUFFIXES)
_SEEDS_HEADER = re.compile(r'(?i)^"?node"? *[,;|\t]|[,;|\t] *"?node"? *($|[,;|\t])')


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


def seeds_file(path: str) -> Any:
    """A node on each line; or a table with the column node, and weight or set or both."""
    if plain_name(path).suffix.lower() not in (*WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES):
        lines = [line.strip() for line in read_text(path).splitlines() if line.strip()]
        if not any(_SEEDS_HEADER.search(line) for line in lines):
            return [line.strip('"') for line in lines if plain(line) != "node"]
    table = read_auxiliary_table(path, _seed_columns)
    seeds = table.columns.fillna("").astype(str).apply(lambda column: column.str.strip())
    weights = pa.chunked_array([list(seeds.get("weight", ["1"] * len(seeds)))], pa.string())
    seeds["weight"] = parse_numbers(weights, table.place, empty=1, decimal=None)
    if (unread := seeds.weight.isna().to_numpy()).any():
        raise InputError(f"{table.place(int(unread.argmax()))}: the weight is no number.")
    if "set" not in seeds:
        return seeds.groupby("node").weight.sum().to_dict()
    sets = seeds.groupby("set", sort=False)
    return {name: own.groupby("node").weight.sum().to_dict() for name, own in sets}


def _seed_columns(names: list[str], table: str) -> dict[str, int]:
    found = {plain(name): at for at, name in enumerate(names)}
    if "node" not in found:
        raise InputError(f"{table} has the columns {listing(names)}. Call the seeds' column node.")
    return {role: found[role] for role in ("node", "weight", "set") if role in found}
