"""The first run: its one line about compiling, and where it may keep what it compiled."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import mxdask as mx
from mxdask.kernels.compiler import caching

PROBES = {
    "inner": "from mxdask.kernels.compiler.jit import kernel\n@kernel\ndef inner(): return 1\n",
    "outer": "from mxdask.kernels.inner import inner\n"
    "from mxdask.kernels.compiler.jit import kernel\n"
    "@kernel\ndef outer(): return inner() + 10\ndef call(*_): return outer()\n",
}
START = """
import mxdask as mx
from mxdask.execution.tasks import task
from mxdask.execution.scheduler import compute
from mxdask.kernels.outer import call
"""
CALL = START + "print(*compute([task('call', call)]))"
# Root would otherwise write wherever it likes.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)


class Installation:
    """A copy of the package with two quick kernels, and a home and a temporary folder."""

    def __init__(self, root):
        self.site, self.home, self.temporary = root / "site", root / "home", root / "tmp"
        self.kernels = self.site / "mxdask" / "kernels"
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(mx.__file__).parent, self.site / "mxdask", ignore=ignore)
        for name, source in PROBES.items():
            (self.kernels / f"{name}.py").write_text(source)
        self.home.mkdir(), self.temporary.mkdir()

    def run(self, script=CALL, **streams):
        places = {"PYTHONPATH": self.site, "HOME": self.home, "TMPDIR": self.temporary}
        return subprocess.run(
            [*OBEYING_PERMISSIONS, sys.executable, "-c", script],
            env={"PATH": os.environ["PATH"], "TERM": "xterm", "COLUMNS": "200", **places},
            cwd=self.site,
            check=True,
            timeout=120,
            text=True,
            **(streams or {"capture_output": True}),
        )


@pytest.fixture
def installed(tmp_path):
    yield Installation(tmp_path)
    subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)


def lock(*folders):
    subprocess.run(["chmod", "-R", "a-w", *folders], check=True)


def cached(folder):
    return list(folder.rglob("*.nbc"))


def test_a_read_only_installation_with_a_read_only_home_compiles_once(installed):
    lock(installed.site, installed.home)
    first, second = installed.run(), installed.run()
    assert first.stdout == second.stdout == "11\n"
    assert re.fullmatch(r"Compiling .* once .*\n", first.stderr)
    assert second.stderr == ""
    assert not cached(installed.site) + cached(installed.home)
    assert cached(installed.temporary / f"mxdask-{os.geteuid()}")


def test_with_no_safe_folder_it_works_and_says_that_nothing_is_kept(installed):
    lock(installed.site, installed.home)
    open_to_all = installed.temporary / f"mxdask-{os.geteuid()}"
    open_to_all.mkdir(), open_to_all.chmod(0o777)
    run = installed.run()
    assert run.stdout == "11\n"
    assert re.fullmatch(r"Compiling .*NUMBA_CACHE_DIR.*\n", run.stderr)
    assert not list(open_to_all.iterdir())


def test_an_upgrade_of_a_called_kernel_is_not_hidden_by_the_cache(installed):
    lock(installed.site)
    assert installed.run().stdout == "11\n"
    assert cached(installed.home / ".cache" / "mxdask")
    inner = installed.kernels / "inner.py"
    inner.chmod(0o644), inner.write_text(PROBES["inner"].replace("1", "2"))
    assert installed.run().stdout == "12\n"


def test_only_a_folder_that_no_one_else_can_change_is_private(tmp_path):
    assert caching._private(tmp_path / "new") == tmp_path.resolve() / "new"
    (tmp_path / "link").symlink_to(tmp_path / "new")
    assert caching._private(tmp_path / "link") is None
    assert caching._private(Path("~/relative")) is None
    common = tmp_path / "common"
    common.mkdir(), common.chmod(0o777)
    assert caching._private(common / "replaceable") is None
    common.chmod(0o1777)
    assert caching._private(common / "sticky") is not None
    if os.geteuid() == 0:
        os.chown(tmp_path / "new", 12345, -1)
        assert caching._private(tmp_path / "new") is None


def test_workers_are_announced_once_by_their_client(installed):
    script = f"""{START}
from mxdask.execution.clusters import local_cluster
with local_cluster(2):
    print(sum(compute([task("call", call, number) for number in range(8)])))
"""
    run = installed.run(script)
    assert run.stdout == "88\n"
    assert run.stderr.count("Compiling") == 1
    assert cached(installed.kernels)


def read_screen(screen):
    shown = b""
    # Once the other end is closed, Linux gives an error in place of an end of file.
    with open(screen, "rb", buffering=0) as file, suppress(OSError):
        while piece := file.read(1 << 16):
            shown += piece
    return shown.decode()


def test_the_line_goes_above_the_bars(installed):
    screen, terminal = os.openpty()
    script = START + "with mx.progress(): compute([task('call', call)], 'Calling')"
    # A terminal that nobody reads fills up, and stops the program that writes to it.
    with ThreadPoolExecutor(1) as reader:
        reading = reader.submit(read_screen, screen)
        try:
            installed.run(script, stdout=terminal, stderr=terminal)
        finally:
            os.close(terminal)
    shown = reading.result()
    erased_bar_then_line_then_bar = r"━.*\r\x1b\[2KCompiling [^━\n]* runs\.\r\n.*━"
    assert re.search(erased_bar_then_line_then_bar, shown)
