"""The findings as a terminal shows them."""

import re

import pytest

import mxdask as mx
from mxdask.analysis.digest import digest
from mxdask.analysis.findings import findings
from mxdask.analysis.wording import when
from tests.support.pages import LAYERS, eventful_table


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


def test_the_sections_asked_for_come_first():
    lines = digest(mx.analyze(mx.read(eventful_table()), sections=["overlap", "changes"]))
    headings = [line for line in lines if line[0] != " "]
    assert headings[:2] == ["Which layers share ties", "When ties turned over"]
    assert " ".join(lines).count("not asked for") == 1


def test_names_keep_their_joiners_but_cannot_turn_the_line_around():
    persian, turning = "علی\u200cرضا", "a\u202eb"
    net = mx.read({"talk": [(persian, turning), (persian, "c")]})
    lines = digest(mx.analyze(net, sections="ranks"))
    assert persian in lines[1]
    assert "a\\u202eb" in lines[1]


def test_a_short_series_is_told_in_plain_words():
    table = eventful_table().query("time < 2002")
    results = mx.analyze(mx.read(table), LAYERS[:2], sections=["influence", "ranks"], ties=False)
    text = " ".join(finding.text for own in findings(results) for finding in own.findings)
    assert "snapshot 2001" not in text
    assert "at least 8 steps in time to know what is usual, and this network has 1" in text
    assert "From 2000 to 2001, with all layers and in no order, the score rose" in text


@pytest.mark.parametrize(
    ("time", "period", "text"),
    [
        *[("1990", period, "1990") for period in (None, "", 1, "1", "year")],
        ("1990", 10, "snapshot 1990"),
        ("7", None, "snapshot 7"),
        ("2014-01-06", "week", "the week starting 2014-01-06"),
    ],
)
def test_a_time_is_named_by_its_period(time, period, text):
    assert when(time, period) == text
