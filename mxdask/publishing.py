"""The one way in which output takes its place: whole or not at all, and at no other file's cost.

A writer fills a draft in a hidden folder, and then takes its turn to put the files in place. A
folder's draft lies inside that folder, because its parent may be out of reach: it may be a mount
point, a bucket, or the only prefix that the user's keys allow.

Several files cannot change at once, so one of them, the *marker*, is the first to go and the last
to come. While it is absent, a copy of the old files stands in for them: readers find it through
``standing``, and if the writer is killed, the next one puts it back.
"""

import errno
import json
import os
import posixpath
import random
import shutil
import tempfile
import time
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path
from typing import Any

from mxdask import filesystems as fs
from mxdask.errors import OutputError
from mxdask.writers import has_ended, new_writer

_DRAFTS, _PREVIOUS = ".partial-", ".previous-"
_INSIDE = "contents"  # The suffix of those names for a folder. For a file, it is the file's name.
_INCOMING = ".incoming"  # Kept beside the old files, it lists the new ones.
_TURN = "turn-"
# How long a writer that cannot be seen, being on another machine, may keep a draft and a turn.
_DRAFT_SECONDS, _TURN_SECONDS = 7 * 24 * 3600, 6 * 3600
_WAIT_SECONDS, _ATTEMPTS = 600, 20


def check_files(*paths: str, overwrite: bool) -> None:
    """Raise if these files may not or cannot be written. The last is the one the user named."""
    with _explained(paths[-1]), _of_files(paths, overwrite).checked():
        pass


@contextmanager
def new_files(*paths: str, overwrite: bool) -> Iterator[list[Path]]:
    """Local files to write, which become ``paths`` if the block ends well."""
    with _explained(paths[-1]):
        destination = _of_files(paths, overwrite)
        with destination.draft() as draft, local_stand_in(destination.system, draft) as folder:
            yield [folder / name for name in destination.places]


def check_folder(path: str, marker: str, *, overwrite: bool, known: Collection[str] = ()) -> None:
    """Raise if this folder may not or cannot be written."""
    with _explained(path), _of_folder(path, marker, overwrite, known).checked():
        pass


def check_writable(path: str) -> None:
    """Raise if nothing can be written in this folder, whatever it holds."""
    with _explained(path):
        destination = _of_folder(path, "", False, ())
        with destination.tidied(), destination.turn():
            pass


@contextmanager
def new_folder(
    path: str, marker: str, *, overwrite: bool, known: Collection[str] = ()
) -> Iterator[tuple[Any, str]]:
    """A file system and a folder on it to fill, whose contents go to ``path`` if all ends well.

    A folder is replaced only if it has the file ``marker``, and no names but the ``known``, if any.
    """
    with _explained(path):
        destination = _of_folder(path, marker, overwrite, known)
        with destination.draft() as draft:
            yield destination.system, draft


@contextmanager
def local_stand_in(system: Any, draft: str) -> Iterator[Path]:
    """A local folder to fill in place of a draft: itself, or one that is then uploaded."""
    if fs.is_local(system):
        yield Path(draft)
        return
    with tempfile.TemporaryDirectory(prefix="mxdask-") as folder:
        yield Path(folder)

        def upload(name: str) -> None:
            fs.make_folder(system, posixpath.dirname(f"{draft}/{name}"))
            system.put_file(f"{folder}/{name}", f"{draft}/{name}")

        fs.for_each(system, upload, fs.files_in(*fs.locate(folder)))


def standing(system: Any, place: str, marker: str = "") -> str | None:
    """Where a file can be read, or a folder with this marker, even if a writer stopped halfway."""
    real, inside = _real(system, place), _PREVIOUS + _INSIDE
    folder, name = posixpath.split(real)
    copies = [f"{real}/{inside}" if marker else f"{folder}/{_PREVIOUS}{_tag(name)}/{name}"]
    copies += [f"{folder}/{inside}/{name}"] if folder else []
    if fs.kind_of(system, f"{place}/{marker}".rstrip("/")):
        return place
    with suppress(PermissionError):  # Keys may be limited to the place itself.
        return next((c for c in copies if fs.kind_of(system, f"{c}/{marker}".rstrip("/"))), None)
    return None


def is_housekeeping(name: str) -> bool:
    """Whether this name in a folder is no part of its contents."""
    return name in (_DRAFTS + _INSIDE, _PREVIOUS + _INSIDE, _INCOMING, fs.LOST_AND_FOUND)


def clear_drafts(folder: Path, name: str | None = None) -> None:
    """Delete the drafts of one file, or of all. The caller must be sure that none is in use."""
    for draft in folder.glob(f"{_DRAFTS}{name}-*" if name else f"{_DRAFTS}*"):
        shutil.rmtree(draft)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        with fs.as_os_errors():
            yield
    except OSError as error:
        raise OutputError(f"Cannot write {fs.shown(path)}: {fs.cause_of(error)}.") from error


def _real(system: Any, place: str) -> str:
    return Path(os.path.realpath(place)).as_posix() if fs.is_local(system) else place


def _tag(name: str) -> str:
    return f"{name[:40]}-{zlib.crc32(os.fsencode(name)):08x}"


def _located(path: str) -> tuple[Any, str]:
    if path.rpartition("::")[2].startswith(("http://", "https://")):
        raise OSError("it is on a web server. Give a local path or an s3:// URL")
    system, place = fs.locate(path)
    return system, _real(system, place)


def _of_files(paths: Sequence[str], overwrite: bool) -> "_Destination":
    system, main = _located(paths[-1])
    folder, _, name = main.rpartition("/")
    places = {os.path.basename(path): _located(path)[1] for path in paths[:-1]} | {name: main}
    return _Destination(fs.shown(paths[-1]), system, folder, _tag(name), name, overwrite, places)


def _of_folder(path: str, marker: str, overwrite: bool, known: Collection[str]) -> "_Destination":
    system, folder = _located(path)
    if system.isfile(folder):
        raise OutputError(f"{fs.shown(path)} is a file. Give a new or empty folder.")
    return _Destination(fs.shown(path), system, folder, _INSIDE, marker, overwrite, known=known)


@dataclass(frozen=True)
class _Destination:
    """Some files, with the ``places`` that their links lead to; or else all of ``folder``."""

    shown: str
    system: Any
    folder: str
    tag: str
    marker: str
    overwrite: bool
    places: Mapping[str, str] = field(default_factory=dict)
    known: Collection[str] = ()

    @property
    def drafts(self) -> str:
        return f"{self.folder}/{_DRAFTS}{self.tag}"

    @property
    def previous(self) -> str:
        return f"{self.folder}/{_PREVIOUS}{self.tag}"

    def place(self, name: str) -> str:
        return self.places.get(name, f"{self.folder}/{name}")

    @contextmanager
    def checked(self) -> Iterator[list[str]]:
        """Hold the turn. Gives the names to be replaced, or raises if they may not be."""
        with self.tidied(), self.turn():
            self._restore()
            yield self._old_files() if self.places else self._old_contents()

    @contextmanager
    def draft(self) -> Iterator[str]:
        with self.tidied(), new_writer() as writer:
            draft = f"{self.drafts}/{writer}"
            try:
                with self.checked():
                    fs.make_folder(self.system, draft)
                yield draft
                with self.checked() as old:  # Another writer may have come meanwhile.
                    self._publish(draft, old)
            finally:
                self._discard(draft)

    def _old_files(self) -> list[str]:
        kinds = {name: fs.kind_of(self.system, place) for name, place in self.places.items()}
        old = [name for name in kinds if kinds[name]]
        for name in reversed(old):
            shown = self.shown if name == self.marker else f"{name}, beside {self.shown},"
            if kinds[name] != "file":
                raise OutputError(f"{shown} is a folder or a device. Give the name of a file.")
            self._refuse_unasked(shown)
        return old

    def _old_contents(self) -> list[str]:
        old = sorted(filterfalse(is_housekeeping, fs.names_in(self.system, self.folder)))
        foreign = [name for name in old if self.known and name not in self.known]
        if old and (foreign or not self._is_whole()):
            raise OutputError(
                f"{self.shown} holds something else ({(foreign or old)[0]!r}), so it is not "
                "replaced. Give a new or empty folder."
            )
        if old:
            self._refuse_unasked(self.shown)
        return old

    def _refuse_unasked(self, shown: str) -> None:
        if not self.overwrite:
            raise OutputError(
                f"{shown} exists. Choose another name, or pass overwrite=True (--overwrite)."
            )

    def _is_whole(self) -> bool:
        return fs.kind_of(self.system, self.place(self.marker)) == "file"

    def _publish(self, draft: str, old: list[str]) -> None:
        if len(self.places) == 1:
            _transfer(self.system, f"{draft}/{self.marker}", self.place(self.marker), keep=False)
            return
        incoming = fs.names_in(self.system, draft)
        try:
            self._keep(old)
            self.system.pipe_file(f"{self.previous}/{_INCOMING}", json.dumps(incoming).encode())
            self._swap(draft, old, keep=False)
        except BaseException:
            with suppress(OSError), fs.as_os_errors():  # Else the next writer does it.
                self._restore()
            raise
        self._discard(self.previous)

    def _keep(self, old: list[str]) -> None:
        files = old if self.places or not old else fs.files_in(self.system, self.folder)

        def keep(name: str) -> None:
            _transfer(self.system, self.place(name), f"{self.previous}/{name}", keep=True)

        fs.make_folder(self.system, self.previous)
        fs.for_each(self.system, keep, [name for name in files if name.partition("/")[0] in old])

    def _swap(self, origin: str, outgoing: list[str], *, keep: bool) -> None:
        def bring(name: str) -> None:
            _transfer(self.system, f"{origin}/{name}", self.place(name), keep=keep)

        for name in dict.fromkeys([self.marker, *outgoing] if outgoing else []):
            try:
                fs.remove(self.system, self.place(name))
            except OSError as error:
                if error.errno != errno.EBUSY or not fs.is_local(self.system):
                    raise  # A mounted file stays, and is written over.
        files = set(fs.files_in(self.system, origin)) - {_INCOMING}
        fs.for_each(self.system, bring, sorted(files - {self.marker}))
        if self.marker in files:
            bring(self.marker)

    def _restore(self) -> None:
        """Undo the work of a writer that stopped before its marker was in place."""
        if not fs.kind_of(self.system, self.previous):
            return
        if not self._is_whole():
            with suppress(FileNotFoundError, ValueError):  # It stopped before it changed anything.
                incoming = json.loads(self.system.cat_file(f"{self.previous}/{_INCOMING}"))
                kept = set(fs.names_in(self.system, self.previous)) - {_INCOMING}
                self._swap(self.previous, [*incoming, *kept], keep=True)
        fs.remove(self.system, self.previous)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """A lock: a writer makes a flag file, and goes on only if it then sees no other flag."""
        start = time.monotonic()
        while True:
            with new_writer() as writer, ExitStack() as stack:
                stack.callback(self._discard, f"{self.drafts}/{_TURN}{writer}")
                rivals = self._rivals(_TURN + writer)
                if not rivals:
                    yield
                    return
            waited = time.monotonic() - start
            if waited > _WAIT_SECONDS:
                raise OutputError(
                    f"Another process is writing {self.shown}. Try later, or if it was killed, "
                    f"delete {self.drafts}/{rivals[0]}."
                )
            time.sleep(random.uniform(0, min(0.002 + waited, 2)))

    def _rivals(self, flag: str) -> list[str]:
        """Put up a flag, clear away what dead writers left, and give the other flags."""
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                fs.make_folder(self.system, self.drafts)
                self.system.pipe_file(f"{self.drafts}/{flag}", b"")
                break
            except (FileNotFoundError, FileExistsError):  # A rival took the empty folder away.
                if not attempts_left:
                    raise
        rivals = []
        for name in fs.names_in(self.system, self.drafts):
            is_flag = name.startswith(_TURN)
            if has_ended(name.removeprefix(_TURN), _TURN_SECONDS if is_flag else _DRAFT_SECONDS):
                self._discard(f"{self.drafts}/{name}")
            elif is_flag and name != flag:
                rivals.append(name)
        return rivals

    @contextmanager
    def tidied(self) -> Iterator[None]:
        """Leave no empty folder that was made on the way."""
        above = Path(self.drafts).parents if fs.is_local(self.system) else ()
        folders = [self.drafts, *(str(folder) for folder in above if not folder.exists())]
        try:
            yield
        finally:
            for folder in folders:
                fs.remove_if_empty(self.system, folder)

    def _discard(self, place: str) -> None:
        with suppress(OSError), fs.as_os_errors():  # What stays is cleared by the next writer.
            fs.remove(self.system, place)


def _transfer(system: Any, origin: str, goal: str, *, keep: bool) -> None:
    """Give a file another name. Unless ``keep`` is set, it may lose the one that it has."""
    fs.make_folder(system, posixpath.dirname(goal))
    if not fs.is_local(system):
        system.cp_file(origin, goal)
        return
    try:
        (os.link if keep else os.replace)(origin, goal)
    except OSError as error:
        # Some disks have no links. Nor can a rename reach another disk, or a mounted file.
        if not keep and error.errno not in (errno.EXDEV, errno.EBUSY):
            raise
        shutil.copyfile(origin, goal)
