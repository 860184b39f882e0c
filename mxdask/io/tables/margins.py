"""Rows around a table's data that are no part of it. None could be read as an edge."""

import re
from collections.abc import Collection, Sequence

COMMENT = re.compile(r"[#%]+(\s|$)")
_TITLE = re.compile(r"\w \w|^```")
_FOOTNOTE = re.compile(rf"{COMMENT.pattern}|```|(?:notes?|sources?) ?:", re.IGNORECASE)
_TOTAL = re.compile(r"(?:grand )?(?:total[se]?|sum(?:me|ma)?|gesamt|合计|合計):?", re.IGNORECASE)
_NUMBER = re.compile(r"\W*\d[\d\W]*(?:[eE][-+]?\d+)?")


def _filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]


def _at(cells: Sequence[str], positions: Collection[int]) -> list[str]:
    return [cells[at].strip() if at < len(cells) else "" for at in positions]


def is_title(cells: Sequence[str]) -> bool:
    return len(_filled(cells)) == 1 and bool(_TITLE.search(cells[0]))


def is_units(cells: Sequence[str], labels: Collection[int]) -> bool:
    """Whether the row under a header has at most dashes where labels belong, and no number."""
    is_unlabelled = not "".join(_at(cells, labels)).strip("-–—")
    return is_unlabelled and not any(map(_NUMBER.fullmatch, _filled(cells)))


def is_footer(cells: Sequence[str], needed: Collection[int], width: int) -> bool:
    """Whether a last row holds totals or a note. One with all the needed cells is data."""
    if len(cells) >= width and all(_at(cells, needed)):
        return False
    first, *others = _filled(cells)
    is_total = _TOTAL.fullmatch(first) and all(map(_NUMBER.fullmatch, others))
    return bool(is_total or _FOOTNOTE.match(first))
