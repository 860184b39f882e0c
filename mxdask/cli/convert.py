"""``mxdask convert``: a network in another format."""

import click

from mxdask.cli.cluster import on_cluster
from mxdask.cli.options import aggregates, reads_network
from mxdask.cli.output import destination
from mxdask.io.writing import check_target, write
from mxdask.multiplex import Multiplex


@click.command("convert")
@destination(
    check_target,
    required=True,
    metavar="FILE",
    help="The file to write: .edges (CoMuNe), .mpx, .graphml, .csv or .parquet.",
)
@on_cluster
@reads_network
@aggregates
def command(net: Multiplex, output: str, overwrite: bool) -> None:
    """Write a network in the format that the output's name gives.

    \b
    mxdask convert EUAirTransportation_multiplex.edges -o airlines.graphml
    """
    write(net, output, overwrite=overwrite)
    click.echo(net, err=True)
