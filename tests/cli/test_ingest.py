"""``mxdask ingest``."""

from click.testing import CliRunner

import mxdask as mx
from mxdask.cli.ingest import command
from tests.support.stores import PARTS, assert_same_network
from tests.support.tables import TABLE


def test_a_store_is_made_replaced_and_added_to(tmp_path):
    store = str(tmp_path / "store")
    for number, part in enumerate(PARTS):
        part.to_csv(tmp_path / f"{number}.csv", index=False)

    def ingest(number, *flags):
        data = str(tmp_path / f"{number}.csv")
        return CliRunner().invoke(command, [data, "-o", store, "--directed", *flags])

    assert ingest(2).exit_code == 0
    assert "exists" in str(ingest("not even read").exception)
    assert ingest(0, "--overwrite").exit_code == ingest(1, "--append").exit_code == 0
    assert "already has" in ingest(1, "--append").stderr
    at_once = mx.read(TABLE, directed=True)
    assert ingest(2, "--append").stdout.endswith("now has 25 nodes, 3 layers, 3 snapshots.\n")
    assert_same_network(mx.read(store), at_once)
