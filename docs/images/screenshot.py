"""Takes report.png, the page's first screen, for the ICEWS sample of Garcia-Duran et al. 2018.

PYTHONPATH=. python docs/images/screenshot.py FOLDER_WITH_THE_ICEWS_FILES
"""

import sys
import tempfile
from pathlib import Path

import mxdask as mx
from mxdask.report import write_report
from tests.support.browser import chromium, opened

columns = {"source": 0, "layer": 1, "target": 2, "time": 3}
events = mx.read(Path(sys.argv[1], "icews_*.txt"), **columns, period="year", directed=True)
with tempfile.TemporaryDirectory() as folder, chromium() as browser:
    path = Path(folder, "report.html")
    write_report(mx.analyze(events), path, title="Political events, 2005 to 2015")
    with opened(browser, path, width=1200) as page:
        height = int(page.locator("nav").bounding_box()["y"])
        page.set_viewport_size({"width": 1200, "height": height})
        page.screenshot(path=Path(__file__).with_name("report.png"))
