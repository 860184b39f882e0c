"""A signal to stop is obeyed wherever it finds the command."""

import signal
import subprocess
import sys

import pytest

SCRIPT = """
import gc, signal, time
from mxdask import cli

def happen(*_):
    gc.callbacks.clear()
    {event}

class Finalised:
    __del__ = happen

def work(name):
    {place}
    time.sleep({seconds})
    raise SystemExit(0)

signal.signal(signal.SIGINT, signal.default_int_handler)
cli._imported = work
cli.main(["info"])
"""


def run(event, place, seconds):
    script = SCRIPT.format(event=event, place=place, seconds=seconds)
    words = [sys.executable, "-c", script]
    return subprocess.run(words, capture_output=True, text=True, timeout=100, check=False)


@pytest.mark.parametrize("place", ["Finalised()", "gc.callbacks.append(happen); gc.collect()"])
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 1), (signal.SIGTERM, 143)])
def test_a_signal_stops_the_command_where_python_drops_exceptions(place, number, status):
    ended = run(f"signal.raise_signal({int(number)})", place, seconds=5)
    assert ended.returncode == status
    assert "Traceback" not in ended.stderr


def test_another_error_in_a_finaliser_is_only_reported():
    ended = run("1 / 0", "Finalised()", seconds=0.5)
    assert ended.returncode == 0
    assert "ZeroDivisionError" in ended.stderr
