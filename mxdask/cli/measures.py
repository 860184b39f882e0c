"""The commands that compute one measure and print it as a tidy table."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import click
import xarray as xr

from mxdask.checks import counted, listing
from mxdask.cli.cluster import on_cluster
from mxdask.cli.options import aggregates, flags_of, reads_network
from mxdask.cli.output import emit, result_file
from mxdask.errors import LimitError, OptionError
from mxdask.measures.registry import MEASURES
from mxdask.measures.structure.clustering import cluster_layers
from mxdask.measures.structure.reducibility import NO_GROUP
from mxdask.multiplex import Multiplex

_LAYERS_NAMED = 10


@click.command()
@on_cluster
@reads_network
def info(net: Multiplex) -> None:
    """Describe a network: its nodes, layers and snapshots, and how it was read."""
    click.echo(net)


def _command(
    name: str, measure: str, run: Callable[..., xr.Dataset] | None = None
) -> click.Command:
    """A command with the options and description of a measure. ``run`` replaces the call to it."""
    documented = MEASURES[measure].function
    described = run if run is not None and run.__doc__ else documented
    description = re.split(r"\n\n(?:Args:|>>>)", inspect.getdoc(described) or "")[0]
    can_be_lazy = "compute" in inspect.signature(documented).parameters

    @click.command(name, help=description.replace("``", ""))
    @result_file
    @on_cluster
    @reads_network
    @aggregates
    @flags_of(documented)
    def command(net: Multiplex, output: str | None, overwrite: bool, **options: Any) -> None:
        try:
            result = (run or documented)(net, **options)
        except LimitError as limit:
            if not can_be_lazy:
                raise
            try:
                result = documented(net, compute=False, **options)  # It is written piece by piece.
            except OptionError:  # These options allow no lazy result, so the limit stands.
                raise limit from None
        emit(result, output, overwrite)

    return command


def _ranks(net: Multiplex, **options: Any) -> xr.Dataset:
    """PageRank in each layer; or, with --order, --kind, --beta or --gamma, Multiplex PageRank."""
    chained = options.keys() & {"order", "kind", "beta", "gamma"}
    return MEASURES["multiplex_pagerank" if chained else "pagerank"].function(net, **options)


def _similarity(net: Multiplex, **options: Any) -> xr.Dataset:
    result = MEASURES["layer_similarity"].function(net, **options)
    if "time" not in result.dims:
        click.echo(cluster_layers(result), err=True)
    return result


def _reducibility(net: Multiplex, distances: bool = False, **options: Any) -> xr.Dataset:
    result = MEASURES["reducibility"].function(net, **options)
    if "time" not in result.dims and (count := int(result.group.max()) + 1):
        best, groups = result.sel(groups=count), result.group.to_series()
        quality = f"quality {best.quality:.4f} ± {best.quality_error:.4f}"
        click.echo(f"The best cut has {counted(count, 'group')}, with {quality}.", err=True)
        for number, own in groups.groupby(groups):
            if number != NO_GROUP and len(own) > 1:
                click.echo(f"Group {number} merges {listing(own.index.tolist())}.", err=True)
    return result[["distance", "distance_error"]] if distances else result


def _multirank(net: Multiplex, **options: Any) -> xr.Dataset:
    result = MEASURES["multirank"].function(net, **options)
    if "time" not in result.dims:  # The table of scores has no room for them.
        shares = result.influence.to_series().nlargest(_LAYERS_NAMED)
        named = ", ".join(f"{layer} {share:.1%}" for layer, share in shares.items())
        click.echo(f"The layers with most influence: {named}.", err=True)
    return result


class _Measures(click.Group):
    """Any measure, by its Python name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MEASURES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        run = _multirank if cmd_name == "multirank" else None
        return _command(cmd_name, cmd_name, run) if cmd_name in MEASURES else None


iinf = _command("iinf", "iinf")
mi = _command("mi", "mutual_information")
changes = _command("changes", "change_points")
pagerank = _command("pagerank", "multiplex_pagerank", _ranks)
similarity = _command("similarity", "layer_similarity", _similarity)
reducibility = click.option(
    "--distances", is_flag=True, help="Give the distances between layers, in place of the cuts."
)(_command("reducibility", "reducibility", _reducibility))
measure = _Measures("measure", help=_Measures.__doc__)
