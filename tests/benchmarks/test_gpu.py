"""What `make gpu` makes of a difference or a slow step. CI runs the whole script with DEVICE=cpu."""

import importlib
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner

from simulations.engines.batch import Shape, is_tiny
from simulations.engines.stream import STAYED_ON_THE_CPU
from simulations.engines.tensors import TorchEngine


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("gpu")


@pytest.mark.parametrize("is_broken", [False, True])
def test_an_engine_that_takes_wrong_steps_fails_the_comparison(gpu, monkeypatch, is_broken):
    command = "check --data xor --width 2 --eta 1 --steps 20 --only sec-2/two-layer"
    monkeypatch.setattr(gpu, "SMALL", gpu.SMALL._replace(commands=[command]))
    take = TorchEngine.take
    monkeypatch.setattr(TorchEngine, "take", lambda engine, count: (take(engine, count), engine.w.add_(is_broken))[0])
    done = CliRunner().invoke(gpu.main, ["verdicts", "--device", "cpu"], catch_exceptions=False)
    assert (done.exit_code, "| the same |" in done.output) == (int(is_broken), not is_broken)


@pytest.mark.parametrize(
    ("ours", "theirs", "notes", "words"),
    [
        ({"a": "held", "b": "untested"}, {"a": "held", "b": "held"}, set(), "other findings** on b"),
        ({"a": "held"}, {"a": "held", "b": "held"}, set(), "other findings** on b"),
        ({"a": "held"}, {"a": "held"}, {STAYED_ON_THE_CPU}, "stayed on the CPU"),
        ({"a": "untested"}, {"a": "untested"}, set(), "no claim held"),
        ({}, {}, set(), "no claim held"),
    ],
)
def test_a_difference_is_a_fault_and_so_is_a_comparison_of_nothing(gpu, ours, theirs, notes, words):
    assert words in gpu.Outcome(0, ours, notes, 1).fault(gpu.Outcome(0, theirs, set(), 1))


def test_the_experiment_is_large_enough_to_go_to_the_gpu(gpu):
    assert not is_tiny(Shape(runs=1, m=40, n=gpu.IMAGES, d=gpu.IMAGES), steps=20)


@pytest.mark.parametrize(
    ("times", "targets"),
    [
        ({"compiled": 125, "JAX": 150}, "ahead of JAX: met; 1.3× the products (1.25×): met"),
        ({"compiled": 155, "JAX": 150}, "ahead of JAX: **missed**; 1.3× the products (1.55×): **missed**"),
        ({"compiled": 125}, "ahead of JAX: not measured; 1.3× the products (1.25×): met"),
    ],
)
def test_the_targets_are_jax_and_the_quicker_products(gpu, times, targets):
    seconds = {"plain": 300, "bare products": 200, "bare products, transposed": 100, **times}
    assert gpu.cells(seconds, is_large=True)[-1] == targets


def test_without_a_gpu_it_refuses_to_start(gpu, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    done = CliRunner().invoke(gpu.main, [])
    assert done.exit_code == 2 and "needs a GPU" in done.output
