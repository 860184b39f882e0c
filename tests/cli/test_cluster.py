"""Commands that start or join a cluster, and runs that have none."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from click.testing import CliRunner

from mxdask.cli import main
from mxdask.execution.scheduler import active_client
from tests.support.waiting import soon

# A shell's background job ignores Ctrl-C, and so would any process that it starts.
SCRIPT = """
import signal
from mxdask.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


def test_ctrl_c_leaves_no_process_and_no_output_and_all_was_on_loopback(tmp_path):
    flags = "generate --nodes 100000 --edges 400000000 --workers 2 --memory-limit 2GB -o net.mx"
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT, *flags.split()],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as command:
        try:
            assert soon(lambda: any(tmp_path.rglob("*.parquet")), 180)
            family = [psutil.Process(command.pid), *psutil.Process(command.pid).children(True)]
            sockets = [each for process in family for each in process.net_connections()]
            os.killpg(command.pid, signal.SIGINT)
            errors = command.communicate(timeout=60)[1]
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(command.pid, signal.SIGKILL)  # Its workers too.
            raise
    assert errors.startswith("Dashboard: http://127.0.0.1:")
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert command.returncode != 0
    assert "Traceback" not in errors
    assert soon(lambda: not any(map(is_alive, family)))
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_command_joins_a_scheduler_and_writes_its_report(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("mxdask.execution.clusters._CONNECT_SECONDS", 60)
    report, address = tmp_path / "report.html", cluster.scheduler_address
    flags = ["-o", tmp_path / "net.mx", "--scheduler", address, "--performance-report", report]
    result = CliRunner().invoke(main, ["generate", *map(str, flags)])
    assert result.exit_code == 0, result.output
    assert f"Dashboard: {cluster.dashboard_link}" in result.stderr
    assert "Dask Performance Report" in report.read_text()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--scheduler tcp://127.0.0.1:{port}", "No Dask scheduler can be reached"),
        ("--scheduler tcp://127.0.0.1:{port} --workers 2", "not both"),
        ("--scheduler nonsense://127.0.0.1:{port}", "No Dask scheduler can be reached"),
        ("--scheduler tls://127.0.0.1:{port}", "needs a client certificate"),
        ("--memory-limit 2GB", "--workers"),
        ("--workers 1 --memory-limit 2", "such as 2GB"),
        ("--workers 1 --memory-limit plenty", "such as 2GB"),
        ("--performance-report report.html", "--workers or --scheduler"),
        ("--workers 1 --performance-report absent/report.html", "no folder"),
    ],
)
def test_bad_cluster_flags_are_refused(tmp_path, monkeypatch, flags, words):
    monkeypatch.setattr("mxdask.execution.clusters._CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        given = flags.format(port=unused.getsockname()[1]).split()
        result = CliRunner().invoke(main, ["generate", "-o", str(tmp_path / "net.mx"), *given])
    assert result.exit_code == 2, result.output
    assert words in result.stderr
    assert active_client() is None


def test_without_a_cluster_distributed_is_never_imported(tmp_path):
    script = "import sys; from mxdask.cli import main; main(standalone_mode=False); "
    script += "sys.exit('distributed' in sys.modules)"
    words = [sys.executable, "-c", script, "generate", "-o", tmp_path / "n.mx"]
    subprocess.run(words, check=True, timeout=200)
