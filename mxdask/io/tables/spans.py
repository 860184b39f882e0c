"""A file's bytes, shared out among tasks. Each also gets a window on what follows its share."""

from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

from mxdask.execution.jobs import Job, job
from mxdask.execution.scheduler import thread_count
from mxdask.io import files

WINDOW = 1 << 20
_CODEC = "zstd"


class Span(NamedTuple):
    start: int
    stop: int | None  # None at the end of the file.
    frames: list[tuple[bytes, int]] | None = None  # A stream's bytes, packed, and their sizes.

    def read(self, path: str) -> bytearray:
        """The bytes from start to a window past stop."""
        data = bytearray()
        if self.frames is not None:
            for frame, size in self.frames:
                data += pa.decompress(frame, size, _CODEC)
            return data
        with files.open_bytes(path) as stream:
            files.skip(stream, self.start)
            if self.stop is None:
                while block := stream.read(WINDOW):
                    data += block
            else:
                data = bytearray(self.stop - self.start + WINDOW)
                del data[stream.readinto(data) :]  # type: ignore[attr-defined]
        return data


def share_count(size: int, share: int) -> int:
    """How many shares of about this size there are, if each thread gets equally many."""
    count = max(-(-size // share), 1)
    return count + -count % min(count, thread_count())


def file_spans(size: int, count: int, least: int) -> list[Span]:
    """Shares of a file with random access. The first has over ``least`` bytes."""
    cuts = [cut for number in range(1, count) if (cut := size * number // count) > least]
    return [Span(start, stop) for start, stop in pairwise([0, *cuts, None]) if start is not None]


def stream_spans(path: str, count: int) -> list[Job]:
    """Shares of an archive or a web page, which one task passes over once.

    It packs each window anew, on its own. So any share can be unpacked alone, and an archive past
    the limit is refused before it fills the memory.
    """
    frames = job("unpack", _frames, path)
    return [job("share-out", _share, frames, number, count) for number in range(count)]


def _frames(path: str) -> list[tuple[bytes, int]]:
    with files.open_bytes(path) as stream:
        windows = iter(lambda: stream.read(WINDOW), b"")
        return [(pa.compress(each, _CODEC, asbytes=True), len(each)) for each in windows]


def _share(frames: list[tuple[bytes, int]], number: int, count: int) -> Span:
    # The first and the last share have a whole window, for what stands above and below the rows.
    cuts = {len(frames) * each // count for each in range(count)} & {*range(1, len(frames) - 1)}
    starts = [0, *sorted(cuts)]
    if number >= len(starts):  # The count was a guess.
        return Span(len(frames) * WINDOW, None, [])
    first = starts[number]
    if number == len(starts) - 1:
        return Span(first * WINDOW, None, frames[first:])
    return Span(first * WINDOW, starts[number + 1] * WINDOW, frames[first : starts[number + 1] + 1])
