import os

import pytest

import mxdask as mx
from mxdask.report import write_report
from tests.support.browser import chromium, find_chromium, opened
from tests.support.firefox import find_firefox, firefox
from tests.support.pages import LAYERS, eventful_table


def _need(program, name):
    if not program:
        refuse = pytest.fail if os.environ.get("MXDASK_REQUIRE_BROWSER") == "1" else pytest.skip
        refuse(f"{name} is not on PATH")


@pytest.fixture(scope="module")
def browser():
    _need(find_chromium(), "Chromium")
    with chromium() as running:
        yield running


@pytest.fixture
def firefox_tab(tmp_path):
    _need(find_firefox(), "Firefox")
    with firefox(tmp_path) as tab:
        yield tab


@pytest.fixture(scope="package")
def table():
    return eventful_table()


@pytest.fixture(scope="package")
def results(table):
    return mx.analyze(mx.read(table), permutations=30)


@pytest.fixture(scope="package")
def report(results, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(results, path, title=LAYERS[0])
    return path


@pytest.fixture
def page(browser, report):
    with opened(browser, report) as shown:
        yield shown


@pytest.fixture
def page_of(browser, tmp_path):
    """Opens the page for other results."""

    def open_page(results, ties=True, **device):
        write_report(results, tmp_path / "other.html", ties=ties)
        return opened(browser, tmp_path / "other.html", **device)

    return open_page
