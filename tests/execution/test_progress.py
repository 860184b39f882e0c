"""The progress display in a log, on a terminal and in a notebook."""

import os
import re
import subprocess
import sys

import pytest

import mxdask as mx

SCRIPT = """
import time
import mxdask as mx
from mxdask.execution.tasks import task
from mxdask.execution.scheduler import compute

with mx.progress():
    compute([task("nap", time.sleep, 0)], "Quick")
    compute([task("nap", time.sleep, 0.3 * (1 + i)) for i in range(2)], "Slow [b]")
    print("result")
"""


def test_a_log_gets_one_plain_line_for_a_run_of_steps(capsys):
    net = mx.generate(snapshots=2)
    with mx.progress():
        for _ in range(5):
            mx.iinf(net)
    printed = capsys.readouterr()
    assert re.fullmatch(r"Counting pairs: \d+\.\d s\n", printed.err)
    assert not printed.out


def test_a_terminal_gets_bars_and_keeps_only_slow_steps():
    screen, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    subprocess.run(
        [sys.executable, "-c", SCRIPT],
        stdout=terminal,
        stderr=terminal,
        env=environment,
        check=True,
    )
    shown = ""
    while "result" not in shown:
        shown += os.read(screen, 1 << 16).decode(errors="replace")
    os.close(screen), os.close(terminal)
    assert "━" in shown
    assert "Quick:" not in shown
    assert re.search(r"Slow \[b\]: \d+\.\d s\r\nresult", shown)


def test_a_notebook_gets_one_output_that_is_updated():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SCRIPT)])
    bars, text = nbclient.execute(notebook).cells[0].outputs
    assert re.search(r"100%.* Slow \[b\]", bars.data["text/plain"])
    assert "Quick" not in bars.data["text/plain"]
    assert text.text == "result\n"
