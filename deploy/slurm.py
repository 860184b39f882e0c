"""Runs a sweep on workers that SLURM starts, and gives them back when it ends.

    deploy/with-tls.sh ~/certificates/scheduler python deploy/slurm.py plan.toml --interface ib0

The partition, account and the like come from Dask's settings, under jobqueue.slurm.
"""

import subprocess
import sys
from pathlib import Path

import click
from dask_jobqueue import SLURMCluster
from distributed import Security


@click.command(help=__doc__)
@click.argument("plan", type=click.Path(exists=True, dir_okay=False))
@click.option("--interface", required=True, help="The network that the nodes share, such as ib0.")
@click.option("--jobs", default=4, help="How many SLURM jobs to ask for; each is one worker.")
@click.option("--cores", default=8, help="Cores for each.")
@click.option("--memory", default="32GB", help="Memory for each.")
@click.option("--walltime", default="04:00:00", help="The time limit of each.")
@click.option("--wait", default="12h", help="How long to wait in the queue for the first.")
def main(
    plan: str, interface: str, jobs: int, cores: int, memory: str, walltime: str, wait: str
) -> None:
    security = Security()
    if not security.require_encryption:
        raise click.UsageError("Start this through with-tls.sh: nodes are shared with other users.")
    mxdask = Path(sys.executable).with_name("mxdask")
    # A mistake in the plan should not wait in the queue.
    if mistake := subprocess.call([mxdask, "sweep", plan, "--dry-run"], stdout=subprocess.DEVNULL):
        sys.exit(mistake)
    with SLURMCluster(
        cores=cores,
        processes=1,
        memory=memory,
        walltime=walltime,
        interface=interface,
        security=security,
        scheduler_options={"dashboard_address": "127.0.0.1:0"},
        worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    ) as cluster:
        cluster.scale(jobs=jobs)
        try:
            cluster.wait_for_workers(1, timeout=wait)
        except TimeoutError:
            raise click.ClickException(
                f"SLURM started no worker in {wait}. See squeue and its logs, or --wait longer."
            ) from None
        status = subprocess.call([mxdask, "sweep", plan, "--scheduler", cluster.scheduler_address])
    sys.exit(status)


if __name__ == "__main__":
    main()
