import subprocess
import sys

import pytest
import torch

from bounds.errors import InputError
from simulations.engines import ENGINES, choose, plan
from simulations.engines.batch import NUMBA, NUMPY, Stepper
from simulations.engines.stream import STAYED_ON_THE_CPU


@pytest.mark.parametrize(
    ("shape", "steps", "expected"),
    [
        ({"n": 4, "d": 2, "m": 20}, 3000, "numpy"),
        ({"n": 4, "d": 2, "m": 20}, 10**6, "numba"),
        ({"n": 16, "d": 4, "m": 8, "stepsizes": [1] * 256}, 2000, "numba"),
        ({"n": 200, "d": 3072, "m": 40}, 1000, "gram"),
        ({"n": 200, "d": 3072, "m": 40}, 2, "numpy"),
        ({"n": 300, "d": 400, "m": 40}, 10**4, "numba"),
    ],
)
def test_the_choice_follows_the_problem(sweep, shape, steps, expected):
    assert choose(sweep(**shape).problems, steps) == expected


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_can_be_forced(sweep, engine):
    assert choose(sweep().problems, 1, "cpu", engine) == engine


PAPER = {"n": 6000, "d": 3072, "m": 40}
GPU, COMPILED = Stepper("torch", "cuda"), Stepper("torch", "cuda", is_compiled=True)


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize(
    ("shape", "steps", "engine", "expected"),
    [
        ({"n": 4, "d": 2, "m": 20}, 0, "auto", NUMPY),
        ({"n": 4, "d": 2, "m": 20}, 10**9, "auto", NUMBA),
        ({"n": 4, "d": 3072, "m": 20}, 1000, "auto", NUMPY),  # Its Gram form is tiny.
        ({"n": 4, "d": 2, "m": 20}, 1000, "torch", GPU),
        ({"n": 4, "d": 2, "m": 20}, 1000, "gram", GPU),
        ({"n": 4, "d": 2, "m": 20}, 10**6, "torch", COMPILED),
        ({"n": 357, "d": 64, "m": 20, "stepsizes": [1] * 64}, 1000, "auto", GPU),
        (PAPER, 0, "auto", GPU),
        (PAPER, 5000, "auto", GPU),
        (PAPER, 200_000, "auto", COMPILED),
    ],
)
def test_a_gpu_gets_the_large_or_named_and_compiles_the_long(sweep, monkeypatch, shape, steps, engine, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    planned = plan(sweep(**shape).problems, steps, "cuda", engine)
    assert planned.stepper == expected
    assert planned.notes == ((STAYED_ON_THE_CPU,) if expected.device == "cpu" else ())


def test_on_the_cpu_torch_compiles_only_a_long_run_and_there_is_nothing_to_say(sweep):
    short, long = (plan(sweep().problems, steps, "cpu", "torch") for steps in (10**4, 10**9))
    assert (short.stepper.is_compiled, long.stepper.is_compiled) == (False, True)
    assert plan(sweep().problems, 10).notes == ()


def test_cuda_needs_a_gpu(sweep, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="needs a GPU"):
        choose(sweep().problems, 1, "cuda")


def test_a_short_run_loads_neither_torch_nor_numba():
    script = """
import sys
from bounds.activations import activation
from simulations.data.dataset import Dataset
from simulations.engines import descend
from simulations.problem import Network, Problem

list(descend([Problem(Dataset("point", [[1]], [1]), Network(activation("silu"), (1,)), [[0]], 1)], 100))
print(sorted({"numba", "scipy", "torch"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
