"""Installs mxdask as a user would, outside the checkout, and runs the main job.

    python benchmarks/installing.py [PYTHON ...]

Each interpreter (by default this one) gets the last commit twice, from a wheel and from a git URL,
with the newest dependencies that it allows. Only the standard library is needed here.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
ANALYZE = "analyze events.csv --source actor --target recipient --layer kind --period year -o"
RESULTS = [
    "report.html",
    "results.zarr",
    "iinf.csv",
    "multiplex_pagerank.csv",
    "layer_similarity.csv",
]
# So that nothing comes from the checkout, and the first run has to compile.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "NUMBA_CACHE_DIR")}


def run(*command: str | Path, folder: Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Failed: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done


def write_events(file: Path) -> None:
    """Four years in which half of the work repeats the talk of the year before."""
    rng, talk, rows = random.Random(0), [], [("actor", "recipient", "kind", "date")]
    for year in range(2020, 2024):
        fresh = [[rng.sample(range(60), 2) for _ in range(200)] for _ in range(3)]
        layers = {"talk": fresh[0], "trust": fresh[1], "work": talk[:100] + fresh[2][:100]}
        talk = layers["talk"]
        for kind, ties in layers.items():
            rows += [
                (f"p{a}", f"p{b}", kind, f"{year}-{rng.randint(1, 12):02}-01") for a, b in ties
            ]
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)


def install(python: str, origin: str, folder: Path) -> Path:
    """The new environment's folder of programs."""
    run(python, "-m", "venv", "env", folder=folder)
    programs, target = folder / "env" / "bin", f"git+{CHECKOUT.as_uri()}"
    if origin == "wheel":
        run(programs / "pip", "wheel", "--no-deps", target, folder=folder)
        target = str(next(folder.glob("mxdask-*.whl")))
    run(programs / "pip", "install", target, folder=folder)
    return programs


def analyze(programs: Path, folder: Path, output: str, compiles: bool) -> float:
    start = time.perf_counter()
    done = run(programs / "mxdask", *ANALYZE.split(), output, folder=folder)
    seconds = time.perf_counter() - start
    faults = [f"no {name}" for name in RESULTS if not (folder / output / name).exists()]
    if "“talk” leads “work”" not in done.stdout:
        faults.append("the planted influence was not found")
    if done.stderr.count("Compiling") != compiles or "Warning" in done.stderr:
        faults.append("standard error is not as expected")
    if faults:
        sys.exit(f"The {output} run: {'; '.join(faults)}.\n{done.stdout}{done.stderr}")
    return seconds


def main(pythons: list[str]) -> None:
    print("| Python | From | First `analyze` | Second |\n|---|---|---|---|", flush=True)
    for python in pythons:
        for origin in ("wheel", "git URL"):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                programs = install(python, origin, folder)
                write_events(folder / "events.csv")
                first = analyze(programs, folder, "first", compiles=True)
                second = analyze(programs, folder, "second", compiles=False)
                version = run(programs / "python", "-V", folder=folder).stdout.split()[1]
                print(f"| {version} | {origin} | {first:.1f} s | {second:.1f} s |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [sys.executable])
