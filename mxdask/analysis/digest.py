"""The findings on one screen of a terminal: the three answers, and then what there is room for."""

import re
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from mxdask.analysis.findings import QUESTIONS, findings
from mxdask.analysis.verdicts import Results
from mxdask.analysis.wording import NOT_ASKED_FOR, Section

WIDTH = 100
_LINES = 22  # Two more say where the results are.
_GAPS, _MORE = "Left out", "More on the page"
_SHORT_TITLES = {
    "influence": "prediction",
    "ranks": "ranking",
    "similarity": "likeness",
    "communities": "groups",
    "overlap": "shared ties",
    "shocks": "sudden changes",
    "changes": "turnover",
}


def digest(results: Results, width: int = WIDTH) -> list[str]:
    """Lines of text. A heading starts at the margin, and all else is indented."""
    sections = {section.topic: section for section in findings(results)}
    network = sections.pop("network")
    answered = [topic for topic, own in sections.items() if own.texts("finding")]
    heads = [x for x in QUESTIONS if _answer(sections[x]) != NOT_ASKED_FOR] or answered
    blocks = {sections[x].title: wrapped(_answer(sections[x]), width, 3) for x in heads}
    blocks[network.title] = wrapped(f"{_answer(network)} A layer is a kind of tie.", width, 2)
    room = _LINES - len(_lines(blocks)) - 1
    blocks[_GAPS] = _fitted(_gaps(sections.values(), heads), width, room)
    blocks[_MORE] = []
    # How the input was read comes first, as a wrong guess there would spoil all the answers.
    facts = [fact for fact in network.texts("method") if not fact.startswith("Snapshots:")]
    others = [sections[topic] for topic in answered if topic not in heads]
    extras = [(network.title, fact) for fact in facts] + [(_MORE, _answer(own)) for own in others]
    for title, text in extras:
        longer = blocks | {title: blocks[title] + wrapped(text, width, 2)}
        if len(_lines(longer)) <= _LINES:
            blocks = longer
    return _lines(blocks)


def _answer(section: Section) -> str:
    return section.findings[0].text


def _is_harmless(letter: str) -> bool:
    """Persian and Indic names are spelt with the two joiners, and many others with fixed spaces."""
    return letter.isprintable() or letter in "\u200c\u200d" or unicodedata.category(letter) == "Zs"


def wrapped(text: str, width: int, most: int) -> list[str]:
    """Indented lines. A label's terminal codes are shown, not obeyed; a long one is shortened."""
    text = "".join(letter if _is_harmless(letter) else repr(letter)[1:-1] for letter in text)
    text = re.sub("(“[^”]{40})[^”]{2,}([^”]{20}”)", r"\1…\2", text)
    return textwrap.wrap(
        text, width, initial_indent="  ", subsequent_indent="    ", max_lines=most, placeholder=" …"
    )


def _gaps(sections: Iterable[Section], heads: list[str]) -> list[str]:
    """Each reason once, after the topics that it concerns. An answer is not repeated."""
    topics = defaultdict(list)
    for section in sections:
        for text in section.texts("gap"):
            if section.topic not in heads or text != _answer(section):
                topics[text].append(_SHORT_TITLES[section.topic])
    return [f"{', '.join(own).capitalize()}: {text}" for text, own in topics.items()]


def _fitted(texts: list[str], width: int, room: int) -> list[str]:
    for most in (3, 2, 1):
        if len(lines := [line for text in texts for line in wrapped(text, width, most)]) <= room:
            return lines
    return [*lines[: room - 1], f"  And {len(lines) - room + 1} more, which the page lists."]


def _lines(blocks: dict[str, list[str]]) -> list[str]:
    return [line for title, lines in blocks.items() if lines for line in (title, *lines)]
