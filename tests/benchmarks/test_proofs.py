"""The benchmark of derivations must run. No test looks at how long anything takes."""

import importlib
from pathlib import Path

import pytest
from click.testing import CliRunner


@pytest.mark.slow
def test_a_missed_target_is_printed_as_missed(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    proofs = importlib.import_module("proofs")
    monkeypatch.setattr(proofs, "DERIVING", 1e9)
    monkeypatch.setattr(proofs, "REPLAYING", 0)
    output = CliRunner().invoke(proofs.main, ["--only", "lem-C.1/order"], catch_exceptions=False).output
    deriving, replaying = output.splitlines()[2:]
    assert deriving.endswith(": met |") and replaying.endswith("**missed** |")
