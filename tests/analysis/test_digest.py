"""The findings as a terminal shows them."""

import re

import pytest

import mxdask as mx
from mxdask.analysis.digest import digest
from tests.support.pages import eventful_table


@pytest.fixture(scope="module")
def results():
    table = eventful_table()
    table["layer"] = "a long name\n\x1b[2J" * 20 + table.layer
    return mx.analyze(mx.read(table), permutations=5)


@pytest.mark.parametrize("width", [60, 100])
def test_even_with_all_kinds_of_gap_the_findings_fit_a_screen(results, width):
    notes = {name: f"{name} covers {'very ' * 40}little. Give --more." for name in results}
    crowded = {name: own.assign_attrs(note=notes[name]) for name, own in results.items()}
    crowded["network"].attrs["facts"] = ["A fact about reading."] * 30
    lines = digest(crowded, width)
    assert len(lines) <= 22
    assert max(map(len, lines)) <= width
    assert all(line.isprintable() for line in lines)
    headings = [line for line in lines if line[0] != " "]
    assert headings[:3] == ["Which layer predicts which", "Who matters", "Which layers are alike"]
    assert "Left out" in headings


def test_the_findings_are_plain():
    layers = {"talk": [("a", "b"), ("b", "c")], "work": [("a", "b")], "rest": [("c", "d")]}
    text = " ".join(digest(mx.analyze(mx.read(layers), similarity_layers=2)))
    assert "“b” matters most across the layers" in text
    assert "This covers the 2 largest of the 3 layers." in text
    assert not re.search(r"--\w|Rank|IINF|bits|_", text)
