"""Runs the commands of compose.yaml on three hosts, which are network namespaces made here.

    sudo .venv/bin/python deploy/checks/namespaces.py

It needs Linux, iproute2 and openssl. The namespaces have no route to any other network.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import yaml
from example import DEPLOY, compare, prepare

ADDRESSES = {"scheduler": "10.77.0.1", "worker1": "10.77.0.2", "worker2": "10.77.0.3"}
SCHEDULER = f"tls://{ADDRESSES['scheduler']}:8786"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]

JOINED = """
import sys, distributed
with distributed.Client(sys.argv[1], timeout=120) as client:
    client.wait_for_workers(2, timeout=120)
    print([worker["host"] for worker in client.scheduler_info()["workers"].values()])
"""
TASKS_LOST = """
import sys, distributed
with distributed.Client(sys.argv[1]) as client:
    gone = [event for _, event in client.get_events("all") if event["action"] == "remove-worker"]
    print([len(event["processing-tasks"]) + len(event["lost-computed-tasks"]) for event in gone])
"""
# Dask will not even try without a certificate, so the scheduler's own answer needs plain ssl.
GREETED = """
import socket, ssl, sys
host, authority, *certificate = sys.argv[1:]
context = ssl.create_default_context(cafile=authority)
context.check_hostname = False
if certificate:
    context.load_cert_chain(*certificate)
try:
    with context.wrap_socket(socket.create_connection((host, 8786), timeout=30)) as connection:
        print(bool(connection.recv(1)))
except (ssl.SSLError, ConnectionResetError):
    print(False)
"""


def namespace(host: str) -> str:
    return f"mxdask-{os.getpid()}-{host}"


def ip(host: str, command: str) -> None:
    subprocess.run(["ip", "-n", namespace(host), *command.split()], check=True)


def make_network(stack: ExitStack) -> None:
    for host in ADDRESSES:
        subprocess.run(["ip", "netns", "add", namespace(host)], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", namespace(host)], check=True)
        ip(host, "link set lo up")
        if host == "scheduler":
            ip(host, "link add eth0 type bridge")
            ip(host, "link set eth0 address 02:00:00:00:00:01")  # Or it would follow a port's.
        else:
            ip("scheduler", f"link add {host} type veth peer name eth0 netns {namespace(host)}")
            ip("scheduler", f"link set {host} master eth0 up")
        ip(host, f"address add {ADDRESSES[host]}/24 dev eth0")
        ip(host, "link set eth0 up")


def on(host: str, role: str | None, *command: Any) -> list[Any]:
    tls = [DEPLOY / "with-tls.sh", f"certificates/{role}"] if role else []
    return ["ip", "netns", "exec", namespace(host), *tls, *command]


def service(name: str) -> list[str]:
    """A service's command, with the address that Compose would find for the name `scheduler`."""
    address, command = ADDRESSES["scheduler"], SERVICES[name]["command"]
    command = command.replace("scheduler:", f"{address}:")
    return shlex.split(command.replace("--host scheduler", f"--host {address}"))


def start(stack: ExitStack, command: list[Any], **streams: Any) -> subprocess.Popen[str]:
    process = stack.enter_context(
        subprocess.Popen(command, text=True, start_new_session=True, **streams)
    )
    stack.callback(subprocess.run, ["kill", "-KILL", "--", f"-{process.pid}"], capture_output=True)
    return process


def ask(role: str | None, script: str, *arguments: Any) -> Any:
    command = on("scheduler", role, sys.executable, "-c", script, *arguments)
    return yaml.safe_load(subprocess.check_output(command))


def check_refusals() -> None:
    def greeted(*certificate: str) -> Any:
        trusted = "certificates/client/ca.pem"
        return ask(None, GREETED, ADDRESSES["scheduler"], trusted, *certificate)

    assert greeted("certificates/client/cert.pem", "certificates/client/key.pem")
    assert not greeted()
    assert not greeted("others/client/cert.pem", "others/client/key.pem")
    bare = subprocess.run(on("scheduler", None, *service("sweep")), capture_output=True, text=True)
    assert bare.returncode == 2, bare.stderr
    print("ok: no certificate, or another cluster's, is refused. The command says:", bare.stderr)


def check_sweep_with_a_cut(stack: ExitStack) -> None:
    sweep = start(stack, on("scheduler", "client", *service("sweep")), stderr=subprocess.PIPE)
    assert sweep.stderr is not None
    for line in sweep.stderr:
        print(line, end="", flush=True)
        if "[5/18]" in line:
            ip("scheduler", "link set worker2 down")
            print("-- worker2's link is cut", flush=True)
    assert sweep.wait() == 0
    (lost,) = ask("client", TASKS_LOST, SCHEDULER)
    assert lost, "The worker that was cut off held no work."
    print(f"ok: the sweep finished, though worker2 took {lost} tasks with it")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.chdir(folder)
        prepare(Path(folder))
        for name in ("certificates", "others"):
            subprocess.run([DEPLOY / "make-certificates.sh", name], check=True)
        make_network(stack)
        for host in ADDRESSES:
            role, log = host.rstrip("12"), stack.enter_context(open(f"{host}.log", "w"))
            start(stack, on(host, role, *service(role)), stderr=log)
        try:
            print("Workers:", *ask("client", JOINED, SCHEDULER))
            check_refusals()
            check_sweep_with_a_cut(stack)
        except Exception:
            print("The end of the scheduler's log:", Path("scheduler.log").read_text()[-3000:])
            raise
        compare(Path(folder))


if __name__ == "__main__":
    main()
