"""``mxdask forecast``: the next ties, and how well the same model forecast the past."""

import re
from functools import partial
from typing import Any

import click
import pandas as pd
import xarray as xr

from mxdask.analysis.digest import WIDTH, wrapped
from mxdask.analysis.forecast_wording import forecast_findings
from mxdask.cli.cluster import on_cluster
from mxdask.cli.options import reads_network
from mxdask.cli.output import destination, table_stream
from mxdask.errors import InputError, OptionError
from mxdask.io.results import save_results, tidy, write_csv
from mxdask.measures.forecast.backtest import backtest
from mxdask.measures.forecast.model import ForecastModel, fit_forecast
from mxdask.multiplex import Multiplex
from mxdask.publishing import check_folder, local_stand_in, new_folder

_MOST_LINES = 6  # Of one finding.
_MODEL, _STORE = "model.json", "results.zarr"
_FILES = {_MODEL, _STORE, "forecast.csv", "skill.csv", "calibration.csv"}
_FOLDER: dict[str, Any] = {"marker": _MODEL, "known": _FILES}


@click.command("forecast")
@destination(
    partial(check_folder, **_FOLDER),
    metavar="FOLDER",
    help="A new or empty folder for the tables and the model, in place of CSV on standard output.",
)
@click.option(
    "--top", type=click.IntRange(min=1), default=100, show_default=True, help="Ties for each layer."
)
@click.option(
    "--backtest-from",
    metavar="TIME",
    help="The first time to test on. By default, the last fifth of the snapshots, and 30 at most.",
)
@click.option("--no-backtest", is_flag=True, help="Only forecast, which is quicker.")
@on_cluster
@reads_network
def command(
    net: Multiplex,
    output: str | None,
    overwrite: bool,
    top: int,
    backtest_from: str | None,
    no_backtest: bool,
) -> None:
    """Each layer's likeliest ties in the next snapshot, and how far to trust them.

    With -o it writes forecast.csv and model.json, the backtest's skill.csv and calibration.csv, and
    results.zarr with every value.
    """
    if no_backtest and backtest_from is not None:
        raise click.UsageError("--no-backtest contradicts --backtest-from.")
    tested = "--no-backtest was given." if no_backtest else _tested(net, backtest_from)
    model = fit_forecast(net)
    ties = model.predict(net, top=top)
    if output is None:
        write_csv(ties, table_stream())
    else:
        _write(output, overwrite, model, ties, tested)
    for heading, sentences in forecast_findings(ties, tested, net.directed, model.period).items():
        click.secho(heading, bold=True, err=output is None)
        for sentence in sentences:
            click.echo("\n".join(wrapped(sentence, WIDTH, _MOST_LINES)), err=output is None)
    if output is not None:
        click.echo(f"\nThe tables and the model are in {output}.", err=True)


def _write(
    output: str, overwrite: bool, model: ForecastModel, ties: pd.DataFrame, tested: xr.Dataset | str
) -> None:
    results = {"forecast": ties} | ({} if isinstance(tested, str) else {"backtest": tested})
    with (
        new_folder(output, overwrite=overwrite, **_FOLDER) as draft,
        local_stand_in(*draft) as folder,
    ):
        model.save(folder / _MODEL)
        save_results(results, folder / _STORE)
        for name, table in ({"forecast": ties} | _tables(tested)).items():
            with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as stream:
                write_csv(table, stream)


def _tested(net: Multiplex, start: str | None) -> xr.Dataset | str:
    """The backtest; or, if none was asked for and the data allows none, the reason."""
    try:
        return backtest(net, start=start)
    except OptionError as error:
        raise OptionError(re.sub(r"\bstart(=| (?=must))", "--backtest-from ", str(error))) from None
    except InputError as error:
        if start is not None:
            raise
        return str(error)


def _tables(tested: xr.Dataset | str) -> dict[str, pd.DataFrame]:
    if isinstance(tested, str):
        return {}
    skill = tidy(tested[["ties", "mrr", "average_precision"]].drop_vars("partial"))
    calibration = tidy(tested[["candidates", "expected", "happened"]].sum("time"))
    return {"skill": skill[skill.ties > 0], "calibration": calibration[calibration.candidates > 0]}
