"""What import-linter cannot see: when an import happens."""

import subprocess
import sys


def loaded_by(code):
    command = [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_the_front_door_loads_nothing_until_a_name_is_used():
    packages = ("verify", "bounds", "simulations", "sympy", "numpy")
    assert [name for name in loaded_by("import verify") if name.startswith(packages)] == ["verify"]


def test_the_prove_command_does_not_wait_for_the_report():
    loaded = loaded_by("from verify.cli import execute; execute(['prove', 'x <= x + 1'])")
    assert "verify.results.result" in loaded and "verify.report" not in loaded
