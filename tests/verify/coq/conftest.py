import shutil
import subprocess

import pytest
from filelock import FileLock

from verify.coq.project import THEORY


def build(*targets):
    """The library is built where it lies, so that all tests and later runs share the work."""
    if not shutil.which("coqc"):
        pytest.skip("Coq is not installed")
    with FileLock(THEORY / ".tests.cache"):
        subprocess.run(["make", "-s", "-C", THEORY, *targets], check=True)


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


@pytest.fixture
def out(tmp_path):
    """A folder for a project, in which the library has been built."""
    build(*(f"{path.relative_to(THEORY)}o" for path in THEORY.rglob("*.v")))
    return shutil.copytree(THEORY, tmp_path / "coq", ignore=shutil.ignore_patterns(".*"))
