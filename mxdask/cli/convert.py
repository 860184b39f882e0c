"""``mxdask convert``: a network in another format."""

import click

from mxdask.cli.cluster import on_cluster
from mxdask.cli.options import reads_network
from mxdask.cli.output import destination
from mxdask.io.exports import check_target, write
from mxdask.network.multiplex import Multiplex


@click.command("convert")
@destination(
    check_target,
    required=True,
    metavar="FILE",
    help="The file to write: .edges (CoMuNe), .mpx, .graphml, .csv or .parquet.",
)
@on_cluster
@reads_network
@click.option(
    "--aggregate",
    type=click.Choice(["time", "layer"]),
    multiple=True,
    help="Add the weights over this first. CoMuNe and .mpx files have no time.",
)
def command(net: Multiplex, output: str, overwrite: bool, aggregate: tuple[str, ...]) -> None:
    """Write a network in the format that the output's name gives.

    \b
    mxdask convert EUAirTransportation_multiplex.edges -o airlines.graphml
    """
    for over in aggregate:
        net = net.aggregate(over)
    write(net, output, overwrite=overwrite)
    click.echo(net, err=True)
