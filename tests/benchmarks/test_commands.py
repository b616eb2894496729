"""The benchmark of whole commands must run. No test looks at how long anything takes."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

ROOT = Path(__file__).parents[2]


@pytest.fixture
def commands(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("commands")


def rows(commands, *arguments):
    options = [*map(str, arguments), "--repeats", "1", "--fraction", "0.002"]
    return CliRunner().invoke(commands.main, options, catch_exceptions=False).output.splitlines()[2:]


@pytest.mark.slow
def test_a_checkout_is_not_a_hundred_times_as_fast_as_itself_and_has_its_own_verdicts(commands, monkeypatch):
    monkeypatch.setattr(commands, "MOST_SLOWDOWN", 0.01)
    speed, verdicts = rows(commands, "check", "--before", ROOT)
    assert speed.endswith("0.01×: **missed** |") and verdicts.endswith("none: met |")


@pytest.mark.slow
def test_a_false_claim_is_refuted_and_too_few_probes_are_a_miss(commands, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (16, 32, 32, 3), dtype=np.uint8)
    labels = np.arange(16) % 2
    np.savez(tmp_path / "images.npz", x_train=pixels, y_train=labels, x_test=pixels, y_test=labels)
    *_, probes, false = rows(commands, "paper-size", "false-claim", "--images", tmp_path / "images.npz")
    assert probes.endswith("20: **missed** |") and false.endswith("refuted: met |")
