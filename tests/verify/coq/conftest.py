import shutil
import subprocess

import pytest
from filelock import FileLock

from verify.coq.project import THEORY
from verify.prover.kernel.intervals import precision


def build(*targets):
    """The library is built where it lies, so that all tests and later runs share the work."""
    if not shutil.which("coqc"):
        pytest.skip("Coq is not installed")
    with FileLock(THEORY / ".tests.cache"):
        subprocess.run(["make", "-s", "-C", THEORY, *targets], check=True)


@pytest.fixture(autouse=True)
def _working_precision():
    with precision():
        yield


@pytest.fixture
def coq(tmp_path):
    """Compiles a `Source` against the library, and gives the finished process."""
    build(".depends")

    def compiled(source):
        build(*(f"{next(THEORY.rglob(f'{name}.v')).relative_to(THEORY)}o" for name in source.modules))
        (tmp_path / "Case.v").write_text(source.text)
        command = ["coqc", "-q", "-noglob", "-R", THEORY, "GdVerify", "Case.v"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)

    return compiled


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty folder in the place of the user's cache."""
    monkeypatch.setattr("verify.coq.building.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache" / "coq"


@pytest.fixture
def out(tmp_path, cache):
    """A folder for a project, with the library built in the cache."""
    build("library")
    shutil.copytree(THEORY, cache, ignore=shutil.ignore_patterns(".*"))
    return tmp_path / "project"
