"""The benchmark must run and compare like with like. No test looks at how long anything takes."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

FOLDER = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def speed(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    module = importlib.import_module("speed")
    steps = dict.fromkeys(["engine", "autograd", "bare products", "bare products, transposed"], 5)
    monkeypatch.setitem(module.WORKLOADS, "wide", module.Workload(1, 4, 9, 3, steps, ((("autograd",), 1e9),)))
    return module


def test_a_missed_target_is_printed_as_missed(speed):
    result = CliRunner().invoke(speed.main, ["wide", "--repeats", "1"], catch_exceptions=False)
    (row,) = (line for line in result.output.splitlines() if line.startswith("| 1 run: n = 4, d = 9, m = 3, T = 5 |"))
    assert "autograd" in row and row.endswith("**missed** |")


def test_a_rival_that_computes_something_else_is_refused(speed, monkeypatch):
    honest = speed.RIVALS["autograd"]
    monkeypatch.setitem(speed.RIVALS, "autograd", lambda problems, w_star, device: honest(problems, -w_star, device))
    with pytest.raises(AssertionError, match="autograd computes otherwise"):
        CliRunner().invoke(speed.main, ["wide"], catch_exceptions=False)


def test_the_meter_reports_the_command_and_not_its_caller():
    command = [sys.executable, "-c", "data = b'x' * 60_000_000; raise SystemExit(3)"]
    meter = subprocess.run([sys.executable, FOLDER / "meter.py", *command], capture_output=True, text=True)
    assert meter.returncode == 3
    assert 60 < float(meter.stdout.split()[1]) < 100
