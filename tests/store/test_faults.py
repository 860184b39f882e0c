"""Kills, full disks, rival writers and damage: a store is whole, or says that it is not."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys

import dask
import pandas as pd
import pytest

import mxdask as mx
from mxdask.store import contents, opening
from mxdask.store.folder import Folder
from mxdask.store.manifest import read_manifest
from tests.support.stores import NEW, OLD, appended, assert_same_network, files_of, overtaken_append

# Each line of input starts a writer in a process of its own, forked so that it starts quickly.
WRITERS = """
import itertools, json, os, resource, signal, sys, traceback
import dask, mxdask as mx
from tests.support.stores import NEW

dask.config.set({"mxdask.block-edges": 40}, scheduler="sync")
net = mx.read(NEW)
net.save(sys.argv[1])

def write(store, mode, kill_at=None, room=None, time=None):
    steps = itertools.count()
    def step(event, arguments):
        changes = event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir") or (
            event == "open" and arguments[1] == "w"
        )
        if changes and next(steps) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(step)
    if room is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    (net if time is None else mx.read(NEW.assign(time=time))).save(store, **mode)

for line in sys.stdin:
    children = []
    for order in json.loads(line):
        children.append(os.fork())
        if not children[-1]:
            try:
                write(**order)
            except BaseException as error:
                traceback.print_exc()
                os._exit(2 if isinstance(error, mx.OutputError) else 1)
            os._exit(0)
    print([os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in children], flush=True)
"""


@pytest.fixture(scope="module")
def writers(tmp_path_factory, request):
    """Runs writers side by side, and gives their exit codes."""
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    command = [sys.executable, "-B", "-c", WRITERS, tmp_path_factory.mktemp("warm-up")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=request.config.rootpath, text=True, **pipes) as parent:

        def run(*orders):
            print(json.dumps(orders, default=str), file=parent.stdin, flush=True)
            return json.loads(parent.stdout.readline())

        yield run


def rows(net):
    return net.to_pandas().values.tolist()


def leftovers(store):
    """The edge files that neither the store nor a version that it keeps uses."""
    used = {store / chunk.source.name for chunk in mx.read(store).layout.chunks}
    for retired in store.glob("mx-tables/*/retired.json"):
        used |= {store / name for name in json.loads(retired.read_text())}
    return set(store.glob("mx-edges/**/*.parquet")) - used


@pytest.mark.parametrize("mode", ["create", "append", "overwrite"])
def test_a_writer_killed_at_any_step(mode, writers, tmp_path):
    before = None if mode == "create" else rows(mx.read(OLD))
    after = rows(mx.read(pd.concat([OLD, NEW]) if mode == "append" else NEW))
    flags, seen = {} if mode == "create" else {mode: True}, []
    for step in range(0, 200, 4):
        store = tmp_path / str(step)
        if before:
            mx.read(OLD).save(store)
            (left := store / "mx-edges" / f"00000002-{'0' * 16}").mkdir()  # By an earlier kill.
            for name in "abcd":
                (left / f"{name}.parquet").touch()
        (status,) = writers({"store": store, "mode": flags, "kill_at": step})
        if status == 0:
            break
        assert status == -signal.SIGKILL
        try:
            seen.append(rows(mx.read(store)))
        except mx.MxdaskError:
            seen.append(None)
        assert seen[-1] in (before, after)
        if seen[-1] == before:  # Nothing needs cleaning by hand.
            mx.read(NEW).save(store, **flags)
            assert rows(mx.read(store)) == after
            assert not leftovers(store)
    assert status == 0
    assert seen.count(before) >= 4
    assert after in seen or mode == "create"


@pytest.mark.parametrize("mode", ["append", "overwrite"])
def test_a_file_cut_short_by_the_system(mode, writers, tmp_path):
    mx.read(OLD).save(tmp_path)
    before = files_of(tmp_path)
    assert writers({"store": tmp_path, "mode": {mode: True}, "room": 700}) == [2]
    assert files_of(tmp_path) == before


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_at_any_file(fault, tmp_path, monkeypatch):
    store, real, allowed = tmp_path / "store", Folder.write, []
    mx.read(OLD).save(store)
    before, net = files_of(tmp_path), mx.read(NEW)

    def write(folder, name, content):
        real(folder, name, content if allowed else bytes(content)[:50])
        if not allowed:
            raise fault
        allowed.pop()

    monkeypatch.setattr(Folder, "write", write)
    for files in range(13):  # A new store has one of edges, eleven tables and the manifest.
        for path in (store, tmp_path / "fresh"):
            allowed[:] = range(files)
            with pytest.raises((mx.OutputError, KeyboardInterrupt), match=r"No space|^$"):
                net.save(path, append=True)
        assert files_of(tmp_path) == before
        assert list(tmp_path.iterdir()) == [store]


@pytest.mark.filterwarnings("ignore:.*already has")
def test_a_manifest_that_arrived_though_its_writer_saw_an_error(tmp_path, monkeypatch):
    mx.read(OLD).save(tmp_path)
    real = Folder.publish

    def publish(*arguments):
        real(*arguments)
        raise TimeoutError

    monkeypatch.setattr(Folder, "publish", publish)
    assert_same_network(appended(tmp_path, [NEW]), mx.read(pd.concat([OLD, NEW])))


def test_workers_that_cannot_reach_the_store(client):
    with pytest.raises(mx.OutputError, match="all workers share"):
        mx.read(OLD).save("memory://out-of-reach")


def test_writers_at_once(writers, tmp_path):
    orders = [{"store": tmp_path, "mode": {"append": True}, "time": t} for t in (5, 6, 7, 7)]
    assert writers(*orders) == [0, 0, 0, 0]
    everything = pd.concat(NEW.assign(time=time) for time in (5, 6, 7))
    assert_same_network(mx.read(tmp_path), mx.read(everything))
    assert not leftovers(tmp_path)


def test_of_writers_that_create_one_store_only_one_does(writers, tmp_path):
    statuses = writers(*({"store": tmp_path, "mode": {}, "time": time} for time in range(3)))
    assert sorted(statuses) == [0, 2, 2]
    assert_same_network(mx.read(tmp_path), mx.read(NEW.assign(time=statuses.index(0))))


def test_an_overtaken_append_starts_again(tmp_path, monkeypatch):
    overtaken_append(tmp_path, monkeypatch)
    assert not leftovers(tmp_path)


def test_a_reader_overtaken_while_opening(tmp_path, monkeypatch):
    mx.read(OLD).save(tmp_path)
    real = opening.read_contents

    def read_contents(*arguments):
        monkeypatch.undo()
        mx.read(NEW).save(tmp_path, append=True)
        mx.Store(tmp_path).compact(keep_days=0)
        return real(*arguments)

    monkeypatch.setattr(opening, "read_contents", read_contents)
    assert_same_network(mx.read(tmp_path), mx.read(pd.concat([OLD, NEW])))


def test_flipped_bits_in_a_chunk_give_no_wrong_number(tmp_path):
    mx.read(OLD).save(tmp_path)
    (file,) = tmp_path.glob("mx-edges/*/*.parquet")
    net, content, refused = mx.read(tmp_path), file.read_bytes(), 0
    (chunk,) = net.layout.chunks
    everything = net.layout.runs["run"], chunk.low, chunk.high
    whole = chunk.source(*everything)
    for place in range(0, len(content), 3):
        damaged = bytearray(content)
        damaged[place] ^= 1 << place % 8
        file.write_bytes(damaged)
        try:
            block = chunk.source(*everything)
        except mx.StoreError:
            refused += 1
        else:
            assert all(
                (getattr(block, name) == values).all() for name, values in vars(whole).items()
            )
    assert refused > 2 * chunk.edges


def use_every_file(store):
    net, folder = mx.read(store), Folder.at(store)
    mx.iinf(net)
    net.layout.origin.rows()
    contents.read_contents(folder, read_manifest(folder, 1)).batches[0].layers(folder)


@pytest.mark.parametrize("harm", ["remove", "empty", "halve", "swap"])
def test_any_damaged_file_is_named(harm, tmp_path):
    with dask.config.set({"mxdask.block-edges": 40}):
        mx.read(OLD).save(tmp_path)
    files = files_of(tmp_path)
    for file, content in files.items():
        other = next(each for path, each in sorted(files.items()) if path != file)
        file.write_bytes({"halve": content[: len(content) // 2], "swap": other}.get(harm, b""))
        if harm == "remove":
            file.unlink()
        with pytest.raises(mx.StoreError, match=file.name):
            use_every_file(tmp_path)
        file.write_bytes(content)


def test_an_edited_or_newer_manifest(tmp_path):
    net = mx.read(OLD, period=1)
    net.save(tmp_path)
    (file,) = tmp_path.glob("mx-manifests/*/manifest.json")
    text = file.read_text()
    file.write_text(text.replace('"period": 1', '"period": 2'))
    with pytest.raises(mx.StoreError, match="checksum"):
        mx.read(tmp_path)
    file.write_text(text.replace('"format": 2', '"format": 3'))
    for use in (mx.read, lambda path: net.save(path, append=True)):
        with pytest.raises(mx.StoreError, match=r"has the newer format 3.*Upgrade"):
            use(tmp_path)
    shutil.rmtree(tmp_path / "mx-manifests")
    with pytest.raises(mx.StoreError, match="finished"):
        mx.read(tmp_path)


@pytest.mark.parametrize("is_users", [True, False])
def test_a_failed_first_write_removes_only_a_folder_that_it_made(is_users, tmp_path, monkeypatch):
    def fill_disk(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    store = tmp_path / "store"
    if is_users:
        store.mkdir()
    monkeypatch.setattr(Folder, "publish", fill_disk)
    with pytest.raises(mx.OutputError, match="No space"):
        mx.read(NEW).save(store)
    assert list(tmp_path.rglob("*")) == ([store] if is_users else [])


def test_an_error_does_not_show_the_password_in_a_url():
    for use in (mx.Store, mx.read(NEW).save):
        with pytest.raises(mx.InputError, match=r"at nowhere://localhost/a\.mx") as caught:
            use("nowhere://ada:secret@localhost/a.mx")
        assert "secret" not in str(caught.value)
