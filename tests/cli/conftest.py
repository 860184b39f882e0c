"""A file for the commands to read."""

import pytest

from tests.support.commands import TABLE


@pytest.fixture
def edges(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("edges.csv", index=False)
    return "edges.csv"
