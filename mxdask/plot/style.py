"""What every plot shares: colours, axes, and text that appears as it was written."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, cast
from unicodedata import east_asian_width

import matplotlib as mpl
from matplotlib import dates, font_manager, ticker
from matplotlib import pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from mxdask.arrays import Array, Floats

# Okabe and Ito's colours, which the colour-blind can tell apart. Markers repeat them for print.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
MARKERS = "o", "s", "D", "^", "v", "P", "X", "*"
GREY = "#595959"
SMALL = 8  # points
_INCHES_PER_LETTER = 0.065


def new_figure(width: float, height: float) -> Figure:
    return plt.figure(figsize=(width, height), layout="constrained")


def axes_for(ax: Axes | None, width: float = 6.4, height: float = 4.2) -> Axes:
    if ax is None:
        ax = new_figure(width, height).subplots()
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def figure_of(ax: Axes) -> Figure:
    return cast(Figure, ax.figure)


def series_style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def text_width(labels: Iterable[str]) -> float:
    """About how many inches the longest label takes in small type."""
    widths = (sum(1 + (east_asian_width(letter) == "W") for letter in label) for label in labels)
    return _INCHES_PER_LETTER * max(widths, default=0)


def joined(labels: Sequence[str], separator: str) -> str:
    """Labels on one line if a figure has room for it, else each on its own."""
    text = separator.join(labels)
    return text if text_width([text]) < 5 else f"{separator.rstrip()}\n".join(labels)


def literal(*texts: str) -> dict[str, Any]:
    """Text properties under which dollar signs make no formula, and every script has a font."""
    families = dict.fromkeys(mpl.rcParams["font.family"])
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    for character in sorted(set("".join(texts))):
        if character.isprintable() and not usual.get_char_index(ord(character)):
            families.update(dict.fromkeys(_family_with(character)))
    return {"parse_math": False, "usetex": False, "fontfamily": list(families)}


@cache
def _family_with(character: str) -> list[str]:
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        # Last Resort has a placeholder box for every character.
        usable = font.style == "normal" and not font.name.startswith("Last Resort")
        if usable and font_manager.get_font(font.fname).get_char_index(ord(character)):
            return [font.name]
    return []


def set_text(ax: Axes, *, title: str = "", x: str = "", y: str = "") -> None:
    if title:
        ax.set_title(title, fontsize=10, **literal(title))
    ax.set_xlabel(x, **literal(x))
    ax.set_ylabel(y, **literal(y))


def label_times(ax: Axes, times: Array) -> None:
    """Short dates along the x axis, or whole numbers if the times are."""
    if times.dtype.kind == "M":
        locator = ax.xaxis.get_major_locator()
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif (times % 1 == 0).all():
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))


def add_note(ax: Axes, *sentences: str) -> None:
    """Small print under the axes, a sentence a line: what is masked, marked or left out."""
    text = "\n".join(filter(None, sentences))
    ax.annotate(
        text,
        (0.5, 0),
        xycoords=("axes fraction", ax.xaxis.label),
        xytext=(0, -6),
        textcoords="offset points",
        ha="center",
        va="top",
        fontsize=SMALL,
        color=GREY,
        **literal(text),
    )


def add_legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """A legend above the axes, where it hides no data."""
    columns = max(1, min(len(labels), int(6.2 / (text_width(labels) + 0.6))))
    legend = ax.legend(
        handles,
        [" "] * len(labels),  # Given here, a label that starts with _ might be dropped.
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize=SMALL,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **literal(label))


def draw_matrix(ax: Axes, values: Floats, **colouring: Any) -> AxesImage:
    ax.spines[:].set(visible=True, color="#b0b0b0")
    # With a fixed aspect, the layout would push long labels off the figure.
    return ax.imshow(values, aspect="auto", interpolation="none", **colouring)


def label_matrix(ax: Axes, names: Sequence[str], *, room: int = 14, size: float = SMALL) -> None:
    """Name the rows and columns. Past ``room`` characters, columns get the rows' numbers."""
    rows = columns = list(names)
    if max(map(len, rows)) > room:
        columns = [str(number + 1) for number in range(len(rows))]
        rows = [f"{row}  ({number})" for row, number in zip(rows, columns, strict=True)]
    upright = max(map(len, columns)) * len(columns) <= 3 * room
    places = range(len(names))
    ax.set_xticks(places, columns, rotation=0 if upright else 90, size=size, **literal(*columns))
    ax.set_yticks(places, rows, size=size, **literal(*rows))
    ax.tick_params(length=2)
