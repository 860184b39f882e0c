"""What is shipped, and what it says that it needs."""

import tarfile
import tomllib
import zipfile
from pathlib import Path

import yaml
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

import mxdask as mx

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
FOR_DEVELOPERS = {"bench", "dev", "docs"}


def requirements(extras):
    lines = PROJECT["dependencies"] + [line for extra in extras for line in EXTRAS[extra]]
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


def pins(file):
    lines = (ROOT / file).read_text(encoding="utf-8").splitlines()
    pairs = [line.split("==") for line in lines if not line.startswith("#")]
    return {name: Version(version) for name, version in pairs}


def test_the_oldest_constraints_are_the_declared_lower_bounds():
    needed, oldest = requirements(EXTRAS.keys() - FOR_DEVELOPERS), pins("constraints-oldest.txt")
    bounds = {
        name: Version(str(each.specifier).removeprefix(">=")) for name, each in needed.items()
    }
    assert {name: oldest.get(name) for name in needed} == bounds


def test_the_constraints_pin_every_requirement():
    needed, pinned = requirements(EXTRAS), pins("constraints.txt")
    assert needed.keys() - pinned.keys() == {"mxdask"}
    assert all(pinned[name] in needed[name].specifier for name in needed.keys() - {"mxdask"})


def test_the_wheel_holds_the_package_and_nothing_else(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    patterns = ["**/*.py", "**/*.pyi", "report/assets/*"]
    sources = [file for pattern in patterns for file in (ROOT / "mxdask").glob(pattern)]
    assert shipped == {"mxdask/py.typed", *(file.relative_to(ROOT).as_posix() for file in sources)}


def test_the_sdist_holds_no_keys_data_or_results(tmp_path):
    project = ["pyproject.toml", "README.md", "Makefile", "mxdask/version.py", "deploy/with-tls.sh"]
    private = ["deploy/certificates/key.pem", "deploy/data/a.csv", "deploy/.env", "out/report.html"]
    for name in project + private:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes((ROOT / name).read_bytes() if name in project else b"")
    [sdist] = SdistBuilder(str(tmp_path)).build()
    with tarfile.open(sdist) as archive:
        assert {name.split("/", 1)[1] for name in archive.getnames()} == {*project, "PKG-INFO"}


def test_the_citation_is_of_this_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == mx.__version__
