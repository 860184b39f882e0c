"""Runs slurm.py on a one-node SLURM, started here in a network namespace of its own.

    sudo .venv/bin/python deploy/checks/one_node_slurm.py

It needs Debian's slurmctld, slurmd, slurm-client and munge, and touches none of their settings.
"""

import os
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from example import DEPLOY, compare, prepare
from namespaces import ADDRESSES, make_network, on, start

SETTINGS = """
ClusterName=check
SlurmctldHost={host}({address})
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName={host} NodeAddr={address} CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES
"""


def wait_for(answer: str, *command: str) -> None:
    for _ in range(60):
        asked = subprocess.run(on("scheduler", None, *command), capture_output=True, text=True)
        if asked.returncode == 0 and asked.stdout.strip() == answer:
            return
        time.sleep(1)
    sys.exit(f"{command[0]} said {asked.stdout!r} {asked.stderr!r}")


def start_slurm(stack: ExitStack, folder: Path) -> None:
    host = socket.gethostname().partition(".")[0]
    settings = SETTINGS.format(host=host, address=ADDRESSES["scheduler"], folder=folder)
    (folder / "slurm.conf").write_text(settings)
    # Nothing here uses cgroups, but slurmd would look for them unless a version is named.
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    (folder / "spool").mkdir()
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    folder.chmod(0o711)  # munged asks this of its socket's folder.
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(secrets.token_bytes(128))
    files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
    flags = [f"--{flag}={folder}/munge.{suffix}" for flag, suffix in files.items()]
    start(stack, on("scheduler", None, "munged", "--foreground", *flags))
    wait_for("", "munge", "--no-input", flags[0], "--output=credential")
    for daemon in ("slurmctld", "slurmd"):
        start(stack, on("scheduler", None, daemon, "-D"))
    wait_for("idle", "sinfo", "--noheader", "--format=%T")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        os.chdir(name)
        prepare(Path(name))
        subprocess.run([DEPLOY / "make-certificates.sh", "certificates"], check=True)
        make_network(stack)
        start_slurm(stack, Path(name))
        recipe = sys.executable, DEPLOY / "slurm.py", "plan.toml", "--interface", "eth0"
        sizes = "--jobs", "2", "--cores", "1", "--memory", "2GB"
        run = start(stack, on("scheduler", "scheduler", *recipe, *sizes), stderr=subprocess.PIPE)
        assert run.stderr is not None
        for line in run.stderr:
            print(line, end="", flush=True)
            if dashboard := re.search(r"Dashboard: .*:(\d+)/", line):
                listening = subprocess.check_output(on("scheduler", None, "ss", "-Hltn"), text=True)
                assert re.findall(rf"(\S+):{dashboard[1]} ", listening) == ["127.0.0.1"]
                print("ok: the dashboard listens on loopback alone")
        assert run.wait() == 0
        wait_for("", "squeue", "--noheader")
        logs = [path.read_text() for path in Path(name).glob("slurm-*.out")]
        assert [bool("Registered to:" in log and "tcp://" not in log) for log in logs] == [True] * 2
        print("ok: two SLURM jobs joined over TLS, and left the queue when the sweep ended")
        compare(Path(name))


if __name__ == "__main__":
    main()
