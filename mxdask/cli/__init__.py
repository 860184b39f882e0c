"""The command line: arguments in, tables out. Tables go to stdout, and all else to stderr."""

import atexit
import gc
import io
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from mxdask.cli.stopping import stopping_on_signals
from mxdask.errors import MxdaskError
from mxdask.version import __version__

# Each command's module and summary. A module is imported only when its command is used.
COMMANDS = {
    "analyze": ("analyze", "The main job: influence, ranks and layer similarity, with a report."),
    "info": ("measures", "Describe a network."),
    "iinf": ("measures", "Which layer predicts which."),
    "mi": ("measures", "Mutual information between layers."),
    "changes": ("measures", "When ties turned over beyond their usual rate."),
    "pagerank": ("measures", "PageRank in each layer, or Multiplex PageRank along --order."),
    "similarity": ("measures", "Which layers are organised alike."),
    "reducibility": ("measures", "Which layers can be merged."),
    "forecast": ("forecast", "Which ties come next, and how far to trust that."),
    "measure": ("measures", "Any measure, by its Python name."),
    "report": ("report", "Write the page for saved results."),
    "ingest": ("ingest", "Read data into a store, or append to one."),
    "store": ("store", "A store's log, undo, drop and compact."),
    "convert": ("convert", "Write a network in another format."),
    "generate": ("generate", "Make a network with planted structure."),
    "sweep": ("sweep", "Run the grids of a plan, resuming where it stopped."),
}


class _BadInput(click.ClickException):
    exit_code = 2


def _imported(name: str) -> Any:
    """Modules last as long as the command, so the garbage collector need never search them."""
    if name not in sys.modules and gc.isenabled():
        gc.disable()
        try:
            import_module(name)
        finally:
            gc.freeze()
            gc.enable()
        atexit.register(gc.freeze)  # Nor those that the command imports later, as Python ends.
    return import_module(name)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        home = COMMANDS[cmd_name][0]
        module = _imported(f"mxdask.cli.{home}")
        command: click.Command = getattr(module, "command" if home == cmd_name else cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a label's letters.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with stopping_on_signals(), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: click.echo(
                    f"Warning: {message}", err=True
                )
                return super().invoke(ctx)
        except MxdaskError as error:
            raise _BadInput(str(error)) from error


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def main() -> None:
    """Multiplex networks: which layer predicts which, who matters, which layers are alike."""
