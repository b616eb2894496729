"""The benchmark of the automatic derivation must run, and must take a claim's written derivation away."""

import importlib
from pathlib import Path

import pytest
from click.testing import CliRunner


@pytest.mark.slow
def test_a_claim_counts_only_if_it_is_found_without_its_derivation(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    automatic = importlib.import_module("automatic")
    arguments = ["--only", "lem-C.1/order", "--only", "fact-A.1/printed", "--only", "lem-A.7"]
    output = CliRunner().invoke(automatic.main, arguments, catch_exceptions=False).output
    assert "| lem-C.1/order | proved |" in output and "| lem-A.7 | not found |" in output
