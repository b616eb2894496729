import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

EACH_ONE_FIRST = """
import importlib, pkgutil, sys, verify

for name in [module.name for module in pkgutil.walk_packages(verify.__path__, "verify.")]:
    for loaded in [loaded for loaded in sys.modules if loaded.partition(".")[0] == "verify"]:
        del sys.modules[loaded]
    importlib.import_module(name)
"""


def test_any_module_can_be_the_first_that_is_imported():
    subprocess.run([sys.executable, "-c", EACH_ONE_FIRST], check=True)


@pytest.mark.parametrize(("package", "above"), [("bounds", {"simulations", "verify"}), ("simulations", {"verify"})])
def test_imports_run_one_way(package, above):
    nodes = [node for path in (ROOT / package).rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert "bounds.errors" in imported
    assert {name.partition(".")[0] for name in imported} & above == set()
