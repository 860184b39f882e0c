"""The manual's Python runs, and its links lead somewhere, and it leaves nothing out."""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

import mxdask as mx
from mxdask import report
from mxdask.cli import COMMANDS

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md")])
PAGES = [page for page in PAGES if not page.parent.name.startswith(".")]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", read(page), re.S | re.M)


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name)
def test_the_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page)), name(page), "exec"), {"__name__": "manual"})


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", read(page))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_the_api_reference_has_every_public_name():
    public = {f"{module.__name__}.{n}" for module in (mx, mx.plot, report) for n in module.__all__}
    listed = re.findall(r"^\.\. auto\w+:: (\S+)", read("docs/api.rst"), re.M)
    assert sorted(listed) == sorted(public - {"mxdask.plot", "mxdask.__version__"})
    assert not [each for each in listed if not resolve_name(each).__doc__]


def test_the_readme_lists_every_page():
    pages = [name(page) for page in ROOT.glob("docs/*.md")]
    assert not [page for page in pages if f"({page})" not in read("README.md")]


def test_the_page_on_the_command_line_has_every_command():
    assert set(COMMANDS) <= set(re.findall(r"`(\w+)", read("docs/cli.md")))
