"""Two processes write to one new path at once, many times. One must win, and keep its output.

python -m benchmarks.races --races 5000
"""

import multiprocessing
import sys
import tempfile
from pathlib import Path

import click

from mxdask.errors import OutputError
from mxdask.publishing import new_files, new_folder

_NAMES = ("first", "second", "marker")


def _write(folder: Path, number: int, writer: int) -> None:
    """By turns a folder, as Zarr is; several files, as CSV is; and one file."""
    if number % 3:
        with new_files(*map(str, _files(folder, number)), overwrite=False) as drafts:
            for draft in drafts:
                draft.write_text(str(writer))
        return
    with new_folder(str(folder / str(number)), _NAMES[-1], overwrite=False) as (_, draft):
        for name in _NAMES:
            Path(draft, name).write_text(str(writer))


def _files(folder: Path, number: int) -> list[Path]:
    return [folder / str(number) / name for name in (_NAMES[-1:] if number % 3 == 2 else _NAMES)]


def _compete(folder: Path, races: int, writer: int, start, wins) -> None:
    for number in range(races):
        start.wait(60)
        try:
            _write(folder, number, writer)
            wins[2 * number + writer] = 1
        except OutputError as error:
            if "exists" not in str(error):
                raise


def race(folder: str, races: int) -> int:
    """How many races did not end with one winner, and all of that winner's files in place."""
    context, root = multiprocessing.get_context("fork"), Path(folder)
    start, wins = context.Barrier(2), context.RawArray("b", 2 * races)
    writers = [context.Process(target=_compete, args=(root, races, n, start, wins)) for n in (0, 1)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    lost = 0
    for number in range(races):
        winners = {str(writer) for writer in (0, 1) if wins[2 * number + writer]}
        found = {file.exists() and file.read_text() for file in _files(root, number)}
        lost += len(winners) != 1 or found != winners
    return lost


@click.command(help=__doc__)
@click.option("--races", default=5000)
def main(races: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        lost, left = race(folder, races), len(list(Path(folder).rglob(".*")))
    click.echo(f"{races:,} races: {lost} lost, {left} hidden files or folders left")
    sys.exit(bool(lost or left))


if __name__ == "__main__":
    main()
