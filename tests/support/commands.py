"""The command line, run in this process."""

from click.testing import CliRunner

from mxdask.cli import main
from tests.support.tables import random_table

TABLE = random_table(3, nodes=30, rows=500)


def run(*words, status=0):
    result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
