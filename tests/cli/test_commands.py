"""What all commands have in common: help, warnings and errors."""

import re
import subprocess
import sys

import pytest

from mxdask.cli import COMMANDS
from mxdask.measures.registry import MEASURES
from tests.support.commands import TABLE, run


@pytest.mark.parametrize("command", [*COMMANDS, *(f"measure {name}" for name in MEASURES)])
def test_every_command_has_help(command):
    text = run(*command.split(), "--help").stdout
    flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
    assert len(flags) == len(set(flags)) > 0  # A measure's option may not hide one of the reader's.
    assert not re.search(r"As in \w+\.|None singleton", text)


def test_the_list_of_commands_imports_nothing_slow():
    script = (
        "import sys, mxdask.cli as c; c.main(['-h'], standalone_mode=False); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60).split()
    assert "analyze" in modules
    assert not {"numpy", "dask", "pandas", "numba"} & set(modules)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("info --source nobody", "nobody"),
        ("pagerank --order L9", "L9"),
        ("pagerank --damping 1", "damping"),
        ("iinf --from 2", "snapshots"),
        ("mi --period fortnight", "period"),
        ("mi -o out.xyz", "out.xyz"),
        ("mi -o edges.csv", "--overwrite"),
    ],
)
def test_bad_input_is_a_message_and_status_2(edges, words, named):
    result = run(*words.split(), edges, status=2)
    assert named in result.stderr
    assert not result.stdout


def test_the_installed_command_runs_on_worker_processes(edges):
    words = [sys.executable, "-m", "mxdask", "iinf", edges, "--workers", "2"]
    done = subprocess.run(words, capture_output=True, text=True, check=True, timeout=200)
    assert done.stdout == run("iinf", edges).stdout
    assert "127.0.0.1" in done.stderr


def test_a_warning_is_one_plain_line(edges):
    TABLE.replace({"source": {"n1": "N1"}}).to_csv(edges, index=False)
    (line,) = [line for line in run("mi", edges).stderr.splitlines() if "'N1', 'n1'" in line]
    assert line.startswith("Warning: Some nodes differ only in how they are typed")
