"""What import-linter cannot see: when an import happens, and which file holds a verb."""

import inspect
import subprocess
import sys

import pytest

import verify

VERBS = [name for name in verify.__all__ if inspect.isfunction(getattr(verify, name))]

RESULTS_ALONE = """
import importlib, pkgutil, sys, verify.results

for module in pkgutil.iter_modules(verify.results.__path__, "verify.results."):
    importlib.import_module(module.name)
assert "verify.results.report" in sys.modules and "verify.report" not in sys.modules
"""


def test_results_import_the_report_only_when_they_are_shown():
    subprocess.run([sys.executable, "-c", RESULTS_ALONE], check=True)


@pytest.mark.parametrize("verb", VERBS)
def test_a_public_verb_is_in_a_file_of_its_name(verb):
    assert getattr(verify, verb).__module__.rpartition(".")[2] in (verb, f"{verb}s")
