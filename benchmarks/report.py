"""How long the report for the ICEWS sample takes to write and to open.

python -m benchmarks.report FOLDER_WITH_THE_ICEWS_FILES
"""

import sys
import tempfile
import time
from pathlib import Path

import mxdask as mx
from mxdask.report import write_report
from tests.support.browser import chromium, opened


def main(folder: str) -> None:
    columns = {"source": 0, "layer": 1, "target": 2, "time": 3}
    net = mx.read(f"{folder}/icews_*.txt", **columns, header=False, period="year")
    results = mx.analyze(net)
    leader = results["multirank"].score.idxmax().item()
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        path = Path(scratch, "report.html")
        # Each is timed once and cold, as a user meets it.
        start = time.perf_counter()
        write_report(results, path)
        written = time.perf_counter()
        with opened(browser, path) as page:
            drawn = time.perf_counter()
            assert page.inner_text("#ranks-table td.node") == leader
        print("| Report | Size | To write | To open and draw |\n|---|---|---|---|")
        print(
            f"| ICEWS by year, {len(net.layers)} layers | {path.stat().st_size / 1e6:.1f} MB "
            f"| {written - start:.2g} s | {drawn - written:.2g} s |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
