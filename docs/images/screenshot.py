"""Takes report.png, the page's first screen, for the ICEWS14 events of Garcia-Duran et al. 2018.

PYTHONPATH=. python docs/images/screenshot.py FOLDER_WITH_THE_ICEWS14_FILES
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

import mxdask as mx
from mxdask.report import write_report
from tests.support.browser import chromium, opened


def table(name: str, *columns: str) -> pd.DataFrame:
    return pd.read_csv(Path(sys.argv[1], f"{name}.txt"), sep="\t", names=columns, quoting=3)


def names_in(name: str) -> pd.Series:
    return table(name, "label", "id").set_index("id").label.str.replace("_", " ")


rows = pd.concat(table(part, "source", "layer", "target", "time") for part in ("train", "valid"))
actors, kinds = names_in("entity2id"), names_in("relation2id")
rows = rows[rows.layer.isin(rows.layer.value_counts().index[:20])].assign(
    source=lambda own: own.source.map(actors),
    target=lambda own: own.target.map(actors),
    layer=lambda own: own.layer.map(kinds),
    time=lambda own: pd.Timestamp("2013-12-31") + pd.to_timedelta(own.time, "D"),
)
events = mx.read(rows, period="week", directed=True)
with tempfile.TemporaryDirectory() as folder, chromium() as browser:
    path = Path(folder, "report.html")
    write_report(mx.analyze(events), path, title="Twenty kinds of political event in 2014")
    with opened(browser, path, width=1200) as page:
        height = int(page.locator("nav").bounding_box()["y"])
        page.set_viewport_size({"width": 1200, "height": height})
        page.screenshot(path=Path(__file__).with_name("report.png"))
