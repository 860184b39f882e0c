import pytest

import mxdask as mx
from tests.support.forecasts import before, read, series


@pytest.fixture(scope="package")
def table():
    return series(0)


@pytest.fixture(scope="package")
def net(table):
    return read(table)


@pytest.fixture(scope="package")
def model(net):
    """Fitted before time 5."""
    return mx.fit_forecast(before(net, 5))


@pytest.fixture(scope="package")
def tested(net):
    return mx.backtest(net, start=5)
