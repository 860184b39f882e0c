"""What the studies share: their command line, and how they print and draw a finding."""

import argparse
import textwrap
from pathlib import Path


def arguments(description, data, *, optional=False):
    """The path of the data, and the folder for figures."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, nargs="?" if optional else None, help=data)
    parser.add_argument("-o", "--output", type=Path, default=Path("figures"), help="for figures")
    given = parser.parse_args()
    if given.data and not given.data.exists():
        parser.error(f"{given.data} does not exist. --help says where to get the data.")
    return given.data, given.output


def say(label, text):
    print(textwrap.fill(text, 100, initial_indent=f"{label + ':':<10}", subsequent_indent=" " * 10))


def finding(paper, here):
    print()
    say("Paper", paper)
    say("Here", here)


def save(drawing, folder, name, title=None):
    """Write the figure of some axes, or a figure itself."""
    path = folder / f"{name}.png"
    folder.mkdir(parents=True, exist_ok=True)
    if title:
        drawing.figure.suptitle(title)
    drawing.figure.savefig(path, dpi=150)
    print(f"{'Figure:':<10}{path}")
