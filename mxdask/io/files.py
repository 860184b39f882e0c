"""Finding, opening, unpacking and decoding files, wherever fsspec reaches."""

import glob
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any
from urllib.parse import unquote

from fsspec.compression import compr
from fsspec.utils import get_protocol, infer_compression

from mxdask.checks import listing
from mxdask.errors import InputError, LimitError, MxdaskError
from mxdask.filesystems import is_in_memory, is_local, names_in, shown, system_of

MAX_EXPANSION = 200  # Times the packed size. Real tables pack to a 5th or a 30th.
ALWAYS_UNPACKED = 128 << 20
MAX_UNPACKED = 4 << 30
_BLOCK = 1 << 18
_FAULTS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def compression_of(path: str) -> str | None:
    kind: str | None = infer_compression(shown(path).partition("::")[0])
    return kind


def plain_name(path: str) -> PurePosixPath:
    """The file's name without its folder, or the suffix of its compression."""
    name = PurePosixPath(shown(path).partition("::")[0].replace("\\", "/"))
    return PurePosixPath(name.stem if compression_of(path) else name.name)


def absolute(path: str) -> str:
    """The path as a worker with another working folder needs it."""
    return path if "://" in path else os.path.abspath(os.path.expanduser(path))


@contextmanager
def _reaching(path: str) -> Iterator[tuple[Any, str]]:
    try:
        try:
            system, place = system_of(path)
        except ValueError as error:
            raise InputError(f"Cannot open {shown(path)}: {error}") from None
        yield system, place
    except MxdaskError:
        raise
    except FileNotFoundError:
        raise InputError(
            f"There is no file {shown(path)}. Check the path; on a cluster, the workers must "
            "reach it too."
        ) from None
    except Exception as error:
        # Each remote file system has errors of its own.
        if not isinstance(error, _FAULTS) and not type(error).__module__.startswith(
            ("aiohttp", "botocore")
        ):
            raise
        cause = str(getattr(error, "strerror", None) or getattr(error, "message", error))
        raise InputError(
            f"Cannot read {shown(path)}: {cause.replace(path, shown(path)).rstrip('.')}. "
            "Check that it is a whole file of its kind, and that you may read it."
        ) from None


class Member(str):
    """The path of a file that a folder or a glob stands for."""

    input: str
    is_in_folder: bool
    folder_columns: dict[str, str]  # Folders such as year=2020/, below the part that was named.


def input_of(path: str) -> str:
    return path.input if isinstance(path, Member) else path


def is_remote_pattern(path: str) -> bool:
    """Whether it is best taken for a pattern first, as asking for the very name costs listings."""
    return "*" in path and "://" in path


def matches(path: str) -> list[str] | None:
    """The matches of a pattern; None if the path is none, or is also the name of something."""
    if not glob.has_magic(path) or is_on_web(path) or "::" in path:
        return None
    with _reaching(path) as (system, place):
        folder, _, pattern = place.rpartition("/")
        if glob.has_magic(folder) or "**" in pattern:
            found = None if system.exists(place) else system.glob(place)
        else:  # One listing, where fsspec's glob takes three.
            names = names_in(system, folder)
            matching = [f"{folder}/{name}" for name in names if fnmatchcase(name, pattern)]
            found = None if pattern in names else matching
        if found == []:
            raise InputError(f"No file matches {path}. Check the pattern.")
        return found and _members(path, system, re.split(r"/[^/]*[*?[]", place)[0], found, False)


def expand(path: str) -> list[str]:
    """The files that a path names: itself, or a folder's Parquet files, or its only file."""
    if is_on_web(path) or "::" in path:
        return [path]
    with _reaching(path) as (system, place):
        if system.isfile(place) or not system.isdir(place):  # On S3, only the second is a listing.
            return [path]
        found = _dataset_files(path, system, place)
        is_parquet = len(found) > 1 or system.cat_file(found[0], 0, 4) == b"PAR1"
        return _members(path, system, place, found, is_parquet)


def _dataset_files(path: str, system: Any, place: str) -> list[str]:
    import pyarrow.dataset

    if system.exists(f"{place}/_delta_log") or system.exists(f"{place}/.hoodie"):
        raise InputError(
            f"{shown(path)} is a Delta or Hudi table, whose files also hold deleted rows. Pass its "
            "current rows as an Arrow table, such as DeltaTable(path).to_pyarrow_table()."
        )
    # With a schema given, no file is opened.
    found: list[str] = pyarrow.dataset.dataset(place, pyarrow.schema([]), filesystem=system).files
    if not found:
        raise InputError(f"{shown(path)} is a folder, and holds no store or Parquet files.")
    return found


def _members(path: str, system: Any, root: str, places: list[str], is_folder: bool) -> list[str]:
    members: list[str] = []
    for place in sorted(places):
        member = Member(system.unstrip_protocol(place) if "://" in path else place)
        folders = [part.split("=", 1) for part in place.removeprefix(root).split("/")[:-1]]
        member.folder_columns = {unquote(own[0]): unquote(own[1]) for own in folders if own[1:]}
        member.input, member.is_in_folder = shown(path), is_folder
        members.append(member)
    return members


def size_of(path: str) -> int | None:
    """The bytes stored, if the file system tells."""
    with _reaching(path) as (system, place):
        size: int | None = system.size(place)
        return size


def stamp_of(path: str) -> list[Any]:
    """What changes when a file is written again. A web server is not asked."""
    if is_on_web(path):
        return []
    with _reaching(path) as (system, place):
        about = system.info(os.path.realpath(place) if is_local(system) else place)
        return [about.get(name) for name in ("size", "mtime", "ETag", "etag")]


def check_expansion(path: str, packed: int | None, unpacked: int) -> None:
    limit = min(max(MAX_EXPANSION * (packed or 0), ALWAYS_UNPACKED), MAX_UNPACKED)
    if unpacked > limit:
        raise LimitError(
            f"{shown(path)} unpacks to more than {limit >> 20:,} MiB, the limit for an archive of "
            "its size. If it is sound, unpack it first, or split it into several files."
        )


class _Counted(io.RawIOBase):
    """A stream that only goes forward. With ``check``, it tells how many bytes it has given."""

    def __init__(self, stream: IO[bytes], check: Callable[[int], None] | None = None) -> None:
        self._stream, self._check, self._given = stream, check, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), _BLOCK))
        self._given += len(data)
        if self._check is not None:
            self._check(self._given)
        buffer[: len(data)] = data
        return len(data)


def _only_member(stream: IO[bytes], path: str) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    names = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise InputError(
            f"{shown(path)} holds {listing(names) or 'nothing'}. Name one file, as "
            f"zip://NAME::{shown(path)}."
        )
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # A password, or an unknown method.
        raise InputError(f"Cannot unpack {shown(path)}: {error}. Unpack it first.") from None


@contextmanager
def open_bytes(path: str) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked if its suffix says so. Only plain files can seek."""
    with _reaching(path) as (system, place), ExitStack() as stack:
        # A web server need not serve ranges, so its files are streamed.
        streamed = {"block_size": 0} if is_on_web(path) else {}
        stream = stack.enter_context(system.open(place, "rb", **streamed))
        if is_in_memory(path):  # There all readers would share one position.
            stream = io.BytesIO(system.cat_file(place))
        kind = compression_of(path)
        if streamed:
            stream = io.BufferedReader(_Counted(stream), _BLOCK)
        if kind == "zip":
            whole = stream if stream.seekable() else io.BytesIO(stream.read())
            stream = stack.enter_context(_only_member(whole, path))
        elif kind:
            stream = stack.enter_context(compr[kind](stream, mode="rb"))
        if kind or "::" in path:
            check = partial(check_expansion, path, size_of(path.rpartition("::")[2]))
            stream = io.BufferedReader(_Counted(stream, check), _BLOCK)
        yield stream


def read_bytes(path: str) -> bytes:
    with open_bytes(path) as stream:
        return stream.read()


def skip(stream: IO[bytes], count: int) -> None:
    """Pass over bytes at the start of a stream."""
    if stream.seekable():
        stream.seek(count)
        return
    while block := stream.read(min(count, _BLOCK)):
        count -= len(block)


def is_on_web(path: str) -> bool:
    return get_protocol(path) in ("http", "https")


def line_count(data: bytes) -> int:
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")


def strictly_decoded(data: bytes, encoding: str, place: Callable[[int], str]) -> str:
    """The text, without a byte-order mark. ``place`` names a line in an error."""
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode(encoding, "replace")
        raise InputError(
            f"{place(line_count(before.encode()) + 1)} is not in {encoding}. Name the file's "
            "encoding, as in encoding='cp1252' (--encoding).",
            "encoding",
        ) from None


def decoded(data: bytes, encoding: str | None, name: str) -> tuple[str, str]:
    """The text and its encoding: as given, else by its byte-order mark, UTF-8 or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    if encoding or not data:
        encoding = encoding or "utf-8"
        return strictly_decoded(data, encoding, lambda line: f"{name}, line {line}"), encoding
    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return found.unicode_markup or "", found.original_encoding or "utf-8"


def read_text(path: str, encoding: str | None = None) -> str:
    """A whole file as text, with its line ends as they are."""
    return text_and_encoding(path, encoding)[0]


def text_and_encoding(path: str, encoding: str | None) -> tuple[str, str]:
    return decoded(read_bytes(path), encoding, shown(path))
