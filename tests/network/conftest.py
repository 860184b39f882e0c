"""One network, as it is after a read and after an append."""

import pytest

import mxdask as mx
from tests.support.views import DIRECTED, TABLE


@pytest.fixture(params=["read", "appended"])
def net(request, chunking, tmp_path):
    if request.param == "read":
        return mx.read(TABLE, directed=DIRECTED)
    early = (TABLE.source > "n2") & (TABLE.target > "n2")
    for part in (TABLE[early], TABLE[~early]):
        mx.read(part, directed=DIRECTED).save(tmp_path, append=True)
    return mx.read(tmp_path)
