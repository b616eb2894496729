import subprocess
import sys

import pytest
import torch

from bounds.errors import InputError
from simulations.engines import ENGINES, choose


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


def test_cuda_needs_a_gpu(sweep, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert choose(sweep().problems, 1, "cuda") == "torch"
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
