"""Output takes its place whole, wherever that is, and at no other file's cost."""

import errno
import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import dask.array
import fsspec
import numpy as np
import pytest
import xarray as xr

import mxdask as mx
from mxdask import filesystems, publishing, writers
from mxdask.io.results import check_destination
from mxdask.store.folder import Folder
from tests.support.commands import run
from tests.support.s3 import intercept, outside


def result(value):
    return xr.Dataset({"x": ("i", [value])}, attrs={"value": value})


def value_at(path):
    opened = mx.open_results(path)["result"]
    assert opened.x.values.tolist() == [opened.value]
    return opened.value


def hidden(folder):
    return [path.name for path in Path(folder).rglob(".*")]


def test_a_name_is_no_pattern(bucket):
    net = mx.read({"talk": [("a", "b")]})
    for value, name in enumerate(["run1", "run[1]", "run*"]):
        mx.save_results(result(value), f"{bucket}/{name}.zarr")
    mx.save_results(result(7), f"{bucket}/run[1].zarr", overwrite=True)
    found = [value_at(f"{bucket}/{name}.zarr") for name in ("run1", "run[1]", "run*")]
    assert found == [0, 7, 2]

    net.save(f"{bucket}/net[1].mx")
    ours = outside().find(f"{bucket}/net[1].mx/mx-edges")
    others = [name.replace("[1]", "1") for name in ours]
    outside().pipe(dict.fromkeys(others, b"another store's"))
    Folder.at(f"{bucket}/net[1].mx").remove("mx-edges")
    assert [outside().exists(name) for name in (*ours, *others)] == [False, True]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_of_two_racing_writers_one_wins_and_keeps_its_result(tmp_path, request):
    script = "import sys; from benchmarks.races import race; print(race(sys.argv[1], 200))"
    command = [sys.executable, "-c", script, tmp_path]
    lost = subprocess.check_output(command, cwd=request.config.rootpath, text=True, timeout=200)
    assert lost == "0\n"
    assert not hidden(tmp_path)


@pytest.mark.parametrize("suffix", [".zarr", ".csv", ".json"])
def test_a_writer_that_is_overtaken_leaves_the_winner_alone(tmp_path, suffix):
    path = tmp_path / f"x{suffix}"

    def rival():
        mx.save_results(result(1), path)
        return np.array([2])

    late = dask.array.from_delayed(dask.delayed(rival)(), (1,), int)
    with pytest.raises(mx.OutputError, match="exists"):
        mx.save_results(xr.Dataset({"x": ("i", late)}), path)
    assert value_at(path) == 1
    assert not hidden(tmp_path)


@pytest.mark.parametrize("suffix", [".zarr", ".csv", ".parquet"])
def test_a_link_stays_and_its_target_is_written(tmp_path, suffix):
    link, target = tmp_path / f"link{suffix}", tmp_path / "far" / f"real{suffix}"
    (target if suffix == ".zarr" else target.parent).mkdir(parents=True)
    link.symlink_to(target)
    for value in (1, 2):
        mx.save_results(result(value), link, overwrite=value == 2)
        assert link.is_symlink()
        assert value_at(link) == value_at(target) == value
    assert not hidden(tmp_path)


def test_a_link_inside_a_replaced_folder_is_not_followed(tmp_path):
    mx.save_results(result(1), tmp_path / "x.zarr")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis.tex").touch()
    (tmp_path / "x.zarr" / "mine").symlink_to(tmp_path / "mine")
    mx.save_results(result(2), tmp_path / "x.zarr", overwrite=True)
    assert (tmp_path / "mine" / "thesis.tex").exists()


MOUNTED = """
import subprocess, pytest, xarray as xr, mxdask as mx, mxdask.store
from mxdask.io.results import check_destination
from pathlib import Path

for name in ("disk.zarr", "locked"):
    Path(name).mkdir()
for name in ("host.txt", "file.csv"):
    Path(name).touch()
for words in ("-t tmpfs none disk.zarr", "-t tmpfs -o ro none locked", "--bind host.txt file.csv"):
    subprocess.run(["mount", *words.split()], check=True)
Path("disk.zarr/lost+found").mkdir()
for path in ("disk.zarr", "file.csv"):
    for value in (1, 2):
        mx.save_results(xr.Dataset({"x": ("i", [value])}), path, overwrite=True)
        assert mx.open_results(path)["result"].x.values.tolist() == [value]
assert Path("disk.zarr/lost+found").exists()
Path("store/lost+found").mkdir(parents=True)
assert not mxdask.store.check_destination("store", False, False)
for path in ("locked/x.csv", "locked/x.zarr"):
    with pytest.raises(mx.OutputError, match="Read-only"):
        check_destination(path)
"""


def test_mount_points(tmp_path):
    """They are mounted in a namespace that ends with the process."""
    private = ["unshare", "--map-root-user", "--mount"]
    trial = [*private, "mount", "-t", "tmpfs", "none", tmp_path]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    subprocess.run([*private, sys.executable, "-c", MOUNTED], cwd=tmp_path, check=True, timeout=200)
    assert (tmp_path / "host.txt").read_text() == "i,x\n0,2\n"
    assert not hidden(tmp_path)


def test_a_disk_with_no_hard_links(tmp_path, monkeypatch):
    def link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", link)
    for value in (1, 2):
        mx.save_results(result(value), tmp_path / "x.csv", overwrite=True)
    assert value_at(tmp_path / "x.csv") == 2


def test_keys_that_are_limited_to_a_prefix(bucket, monkeypatch):
    def refuse_outside(method, arguments):
        if not arguments.get("Key", arguments.get("Prefix", "")).startswith("team/"):
            raise PermissionError("Access Denied")

    intercept(monkeypatch, refuse_outside)
    for value, suffix in itertools.product((1, 2), (".zarr", ".csv")):
        mx.save_results(result(value), f"{bucket}/team/results{suffix}", overwrite=True)
    assert value_at(f"{bucket}/team") == value_at(f"{bucket}/team/results.csv") == 2
    mx.read({"talk": [("a", "b")]}).save(f"{bucket}/team/net.mx")
    assert len(mx.read(f"{bucket}/team/net.mx").nodes) == 2
    with pytest.raises(mx.OutputError, match="Access Denied"):
        check_destination(f"{bucket}/theirs/x.csv")


@pytest.mark.parametrize("cache", ["simplecache", "filecache"])
def test_a_cache_is_passed_by(bucket, tmp_path, monkeypatch, cache):
    monkeypatch.chdir(tmp_path)
    for value in (1, 2):
        mx.save_results(result(value), f"{cache}::{bucket}/x.csv", overwrite=True)
        assert value_at(f"{cache}::{bucket}/x.csv") == value_at(f"{bucket}/x.csv") == value
    mx.read({"talk": [("a", "b")]}).save(f"{cache}::{bucket}/net.mx")
    assert len(mx.read(f"{bucket}/net.mx").nodes) == 2
    assert not list(tmp_path.iterdir())


def test_what_another_process_wrote_since_a_listing_opens(bucket, tmp_path):
    for value, result_file in enumerate([result(0), result(1).assign(more=("i", [5]))]):
        fsspec.filesystem("s3").ls(bucket)
        mx.save_results(result_file, tmp_path / "x.zarr", overwrite=True)
        mx.save_results(result_file, tmp_path / "x.parquet", overwrite=True)
        outside().put(f"{tmp_path}/", bucket, recursive=True)
        assert value_at(f"{bucket}/x.zarr") == value_at(f"{bucket}/x.parquet") == value


class Killed(BaseException):
    pass


def failing_from(monkeypatch, step, *, for_good):
    """Fail that change to the files. If for good, all later ones fail too, as after a kill."""
    steps = itertools.count()

    def guarded(real):
        def change(*arguments, **options):
            number = next(steps)
            if number == step or (for_good and number > step):
                raise Killed
            return real(*arguments, **options)

        return change

    monkeypatch.setattr(publishing, "_transfer", guarded(publishing._transfer))
    monkeypatch.setattr(filesystems, "remove", guarded(filesystems.remove))


@pytest.mark.parametrize("for_good", [False, True])
@pytest.mark.parametrize("old", [None, 1])
@pytest.mark.parametrize("suffix", [".zarr", ".csv"])
def test_a_write_that_stops_at_any_step(tmp_path, suffix, old, for_good):
    seen = []
    for step in itertools.count():
        path = tmp_path / str(step) / f"x{suffix}"
        if old:
            mx.save_results(result(old), path)
        try:
            with pytest.MonkeyPatch.context() as patch:
                failing_from(patch, step, for_good=for_good)
                mx.save_results(result(2), path, overwrite=True)
            break
        except Killed:
            pass
        try:
            seen.append(value_at(path))
        except mx.MxdaskError:
            seen.append(None)
        if seen[-1]:
            with pytest.raises(mx.OutputError, match="exists"):
                check_destination(path)
            assert value_at(path) == seen[-1]
        else:
            check_destination(path)
        assert not hidden(path.parent)
    # The old result, and from one step on, the new one.
    assert seen == [old] * seen.count(old) + [2] * seen.count(2)
    assert seen.count(old) > 3


@pytest.mark.parametrize(("suffix", "last"), [(".zarr", "x.zarr/zarr.json"), (".csv", "x.csv")])
def test_an_overwrite_on_s3_that_loses_its_connection(bucket, suffix, last):
    path, is_cut = f"{bucket}/x{suffix}", []

    def cut(method, arguments):
        if is_cut or (method == "copy_object" and arguments["Key"] == last):
            is_cut.append(True)
            raise ConnectionError("The server is gone")

    mx.save_results(result(1), path)
    with pytest.MonkeyPatch.context() as patch:
        intercept(patch, cut)
        with pytest.raises(mx.OutputError, match="is gone"):
            mx.save_results(result(2), path, overwrite=True)
    for name in outside().find(bucket):
        if "/.partial-" in name:
            outside().rm_file(name)
    assert value_at(path) == 1
    mx.save_results(result(3), path, overwrite=True)
    assert value_at(path) == 3
    assert not [name for name in outside().find(bucket) if "/." in name]


def test_a_store_s_manifest_that_is_sent_twice(bucket, monkeypatch):
    """The first reply is lost, and the server refuses the second request."""
    repeated = []
    intercept(monkeypatch, lambda _, sent: "IfNoneMatch" in sent and not repeated.append(sent))
    mx.read({"talk": [("a", "b")]}).save(bucket)
    assert len(repeated) == 1
    assert len(mx.read(bucket).nodes) == 2


def test_only_the_drafts_of_writers_that_have_ended_are_cleared(tmp_path):
    with writers.new_writer() as alive, subprocess.Popen([sys.executable, "-Sc", ""]) as ended:
        machine, _, began, rest = alive.split("-")
        ended.wait()
        stays = {
            alive: True,
            f"{machine}-{os.getppid()}-{began}-{rest}": True,
            f"{machine}-{ended.pid}-{began}-{rest}": False,
            f"00000000-{ended.pid}-{began}-{rest}": True,  # On another machine,
            f"00000000-{ended.pid}-1000-{rest}": False,  # long ago.
            "notes": True,
        }
        for name in stays:
            (tmp_path / "x.zarr" / ".partial-contents" / name).mkdir(parents=True)
        mx.save_results(result(1), tmp_path / "x.zarr")
    left = os.listdir(tmp_path / "x.zarr" / ".partial-contents")
    assert {name: name in left for name in stays} == stays


def test_a_turn_that_is_never_given_up_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(publishing, "_WAIT_SECONDS", 0.01)
    (tmp_path / "x.zarr" / ".partial-contents").mkdir(parents=True)
    with writers.new_writer() as rival:
        (tmp_path / "x.zarr" / ".partial-contents" / f"turn-{rival}").touch()
        with pytest.raises(mx.OutputError, match=f"Another process.*delete .*turn-{rival}"):
            mx.save_results(result(1), tmp_path / "x.zarr")


@pytest.mark.parametrize("name", ["file/x.csv", "file/x.zarr", "pipe.csv", "{bucket}-absent/x.csv"])
def test_a_place_that_cannot_be_written_is_refused_first(tmp_path, monkeypatch, bucket, name):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    os.mkfifo("pipe.csv")
    failing = dask.array.from_delayed(dask.delayed(lambda: 1 / 0)(), (2,), float)
    with pytest.raises(mx.OutputError):
        mx.save_results(
            xr.Dataset({"x": ("i", failing)}), name.format(bucket=bucket), overwrite=True
        )
    assert sorted(os.listdir()) == ["file", "pipe.csv"]


def test_ingest_refuses_such_a_place_before_it_reads(bucket):
    refused = run("ingest", "absent.csv", "-o", f"{bucket}-absent/net.mx", status=2)
    assert "Cannot write" in refused.stderr


def test_a_check_leaves_nothing(tmp_path):
    for name in ("a/b/x.csv", "a/b/x.zarr"):
        check_destination(tmp_path / name)
    assert not list(tmp_path.iterdir())
