"""A file's bytes, cut into a range for each task, which may read a window past its end."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import IO, NamedTuple

import pyarrow as pa

from mxdask.execution.scheduler import thread_count
from mxdask.execution.tasks import Task, task
from mxdask.io import files

WINDOW = 1 << 20
_PART = 8 * WINDOW
_CODEC = "zstd"


class ByteRange(NamedTuple):
    start: int
    stop: int | None  # None at the end of the file.
    frames: list[tuple[bytes, int]] | None = None  # A stream's bytes, packed, and their sizes.

    def parts(self, path: str, can_cut: bool) -> Iterator[tuple[int, int | None, bytearray]]:
        """Each part's start and stop, and its bytes up to a window past the stop.

        A part is small enough to be read into the memory that the one before gave back.
        """
        with self._opened(path) as stream:
            start, window = self.start, stream.read(WINDOW if can_cut else -1)
            while can_cut:
                size = _PART if self.stop is None else min(self.stop - start, _PART)
                data = _followed_by(window, stream, size)
                if self.stop is None and len(data) < size + WINDOW:
                    yield start, None, data
                    return
                window = bytes(memoryview(data)[size:])
                yield start, start + size, data
                if (start := start + size) == self.stop:
                    return
            yield start, None, bytearray(window)

    @contextmanager
    def _opened(self, path: str) -> Iterator[IO[bytes]]:
        if self.frames is not None:
            yield io.BytesIO(b"".join(pa.decompress(*frame, _CODEC) for frame in self.frames))
            return
        with files.open_bytes(path) as stream:
            files.skip(stream, self.start)
            yield stream


def _followed_by(window: bytes, stream: IO[bytes], size: int) -> bytearray:
    # Not ``readinto``, after which a remote file may keep the array from being resized.
    data, filled, block = bytearray(len(window) + size * (len(window) == WINDOW)), 0, window
    while block:
        memoryview(data)[filled : filled + len(block)] = block
        filled += len(block)
        block = stream.read(min(len(data) - filled, WINDOW))
    del data[filled:]
    return data


def share_count(size: int, share: int) -> int:
    """How many shares of about this size there are, if each thread gets equally many."""
    threads = thread_count()
    if size > share * threads:
        return round(size / (share * threads)) * threads
    return max(-(-size // share), min(size // (2 * WINDOW), threads), 1)


def file_ranges(size: int, count: int, least: int) -> list[ByteRange]:
    """Shares of a file with random access. The first has over ``least`` bytes."""
    cuts = [cut for number in range(1, count) if (cut := size * number // count) > least]
    return [
        ByteRange(start, stop) for start, stop in pairwise([0, *cuts, None]) if start is not None
    ]


def stream_ranges(path: str, count: int) -> list[Task]:
    """Shares of an archive or a web page, which one task passes over once.

    It packs each window anew, on its own. So any share can be unpacked alone, and an archive past
    the limit is refused before it fills the memory.
    """
    frames = task("unpack", _frames, path)
    return [task("share-out", _share, frames, number, count) for number in range(count)]


def _frames(path: str) -> list[tuple[bytes, int]]:
    with files.open_bytes(path) as stream:
        windows = iter(lambda: stream.read(WINDOW), b"")
        return [(pa.compress(each, _CODEC, asbytes=True), len(each)) for each in windows]


def _share(frames: list[tuple[bytes, int]], number: int, count: int) -> ByteRange:
    # The first and the last share have a whole window, for what stands above and below the rows.
    cuts = {len(frames) * each // count for each in range(count)} & {*range(1, len(frames) - 1)}
    starts = [0, *sorted(cuts)]
    if number >= len(starts):  # The count was a guess.
        return ByteRange(len(frames) * WINDOW, None, [])
    first = starts[number]
    if number == len(starts) - 1:
        return ByteRange(first * WINDOW, None, frames[first:])
    return ByteRange(
        first * WINDOW, starts[number + 1] * WINDOW, frames[first : starts[number + 1] + 1]
    )
