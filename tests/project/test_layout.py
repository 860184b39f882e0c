"""Tests share code through fixtures, ``tests/support`` and ``tests/reference`` alone."""

import re
from pathlib import Path

TESTS = Path(__file__).parents[1]


def imports(folder, pattern):
    """The import lines that match. Read as text, so that scripts for subprocesses count too."""
    return [
        f"{file.relative_to(TESTS)}: {line}"
        for file in folder.rglob("*.py")
        for line in file.read_text(encoding="utf-8").splitlines()
        if re.match(rf"\s*(from|import) ({pattern})", line)
    ]


def test_no_module_imports_a_test_or_a_conftest():
    assert imports(TESTS, r"\.|tests\b(?!\.support|\.reference)") == []


def test_the_twins_share_no_code_with_the_package():
    assert imports(TESTS / "reference", r"mxdask|tests\.support") == []
