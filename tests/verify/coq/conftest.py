import shutil
import subprocess
from pathlib import Path

import pytest

import verify.coq

THEORY = Path(verify.coq.__file__).with_name("theory")


@pytest.fixture
def coq(tmp_path):
    """Compiles a `Source` against the theory, and gives the finished process."""
    if not shutil.which("coqc"):
        pytest.skip("Coq is not installed")

    def compiled(source):
        targets = [str(next(THEORY.rglob(f"{name}.v")).relative_to(THEORY)) + "o" for name in source.modules]
        subprocess.run(["flock", THEORY / "Makefile", "make", "-s", "-C", THEORY, *targets], check=True)
        (tmp_path / "Case.v").write_text(source.text)
        command = ["coqc", "-q", "-noglob", "-R", THEORY, "GdVerify", "Case.v"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)

    return compiled
