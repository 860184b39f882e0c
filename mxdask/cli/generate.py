"""``mxdask generate``: a network with planted structure, written as a store."""

from typing import Any

import click

from mxdask.cli.cluster import on_cluster
from mxdask.cli.options import flags_of
from mxdask.io.reading import read
from mxdask.synthetic.generating import generate


@click.command("generate")
@click.option("-o", "--output", required=True, metavar="STORE", help="The store to write.")
@click.option("--overwrite", is_flag=True, help="Replace a store that is there.")
@on_cluster
@click.option("--layers", type=int, default=4, show_default=True, help="How many layers.")
@click.option(
    "--coupling",
    "couplings",
    type=(str, str, float, int),
    multiple=True,
    metavar="SOURCE TARGET STRENGTH DELAY",
    help="That share of the target's new edges copy the source's, that many steps late.",
)
@click.option(
    "--merger",
    "mergers",
    type=(str, str, int),
    multiple=True,
    metavar="SOURCE TARGET TIME",
    help="From that time on, the target has the source's edges.",
)
@flags_of(generate, skip=["layers", "couplings", "mergers"])
def command(output: str, overwrite: bool, **options: Any) -> None:
    """Make a network with heavy-tailed degrees, and planted communities, couplings and mergers.

    Nodes, layers and times are numbered from 0.

    \b
    mxdask generate --edges 1000000 --snapshots 5 --coupling 0 1 0.5 1 -o planted.mx
    """
    generate(**options).save(output, overwrite=overwrite)
    click.echo(read(output))
