"""Figures and tables as files, in which labels stay text."""

import csv
import io

import numpy as np
from defusedxml import ElementTree
from matplotlib.image import imread

from tests.support.browser import downloaded
from tests.support.pages import LAYERS, NODES, plain

SHAPES = {"svg", "g", "rect", "text", "line", "circle", "path", "polygon", "polyline"}


def rows_of(page, host):
    text = downloaded(page, host.locator(".downloads button")).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline="")))


def test_every_figure_is_an_svg_file_of_shapes_and_text(page):
    texts = set()
    assert page.locator("figure").count() >= 10
    for figure in page.locator("figure").all():
        parts = list(ElementTree.fromstring(downloaded(page, figure.locator("text=SVG"))).iter())
        assert {part.tag.removeprefix("{http://www.w3.org/2000/svg}") for part in parts} <= SHAPES
        assert not [
            name for part in parts for name in part.attrib if name.startswith(("on", "href"))
        ]
        own = [plain(part.text) for part in parts if part.text]
        assert plain(figure.locator("b").text_content()).startswith(own[0])
        texts.update(own)
    assert texts >= {*LAYERS, *(node.replace("\x07", "\ufffd") for node in NODES[:2] + NODES[5:6])}


def test_a_figure_is_a_png_file(page):
    for name in ("ranks-answer", "network"):
        image = imread(io.BytesIO(downloaded(page, page.locator(f"#{name}-figure >> text=PNG"))))
        assert image.shape[1] > 1000
        assert (image[0, 0] == 1).all()
        assert 0.02 < (image[..., 0] < 0.6).mean() < 0.5


def test_every_table_is_a_csv_file_with_no_formula(page):
    hosts = page.locator("main .table").all()
    assert len(hosts) >= 7
    tables = [rows_of(page, host) for host in hosts]
    for opener in ("#influence-answer [data-ties]", "#ranks-answer [data-node]"):
        page.locator(opener).first.click()
        tables += [rows_of(page, host) for host in page.locator("#details .table").all()]
        page.go_back()
    cells = {cell for rows in tables for row in rows for cell in row}
    for cell in cells:
        if cell.startswith(("=", "+", "-", "@")):
            float(cell)
    assert cells >= {"'" * (label[0] in "=@") + label for label in LAYERS + NODES}


def test_a_csv_file_has_all_rows_of_the_search_in_full_precision(page, results):
    header, *rows = rows_of(page, page.locator("#ranks-table"))
    scores = results["multirank"].score.to_series().sort_values(ascending=False)
    assert header[:3] == ["Rank", "Node", "Score (%)"]
    assert [row[1].removeprefix("'") for row in rows] == scores.index.tolist()
    np.testing.assert_allclose([float(row[2]) for row in rows], 100 * scores, rtol=1e-6)
    page.fill("#ranks-table input", "n1")
    assert (
        len(rows_of(page, page.locator("#ranks-table"))) - 1
        == scores.index.str.contains("n1").sum()
    )
