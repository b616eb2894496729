"""What faces torch gives the same results whatever modes its caller has set."""

from contextlib import contextmanager, nullcontext

import numpy as np
import pytest
import torch
from torch import nn

import verify
from simulations.training.cifar import Sample
from simulations.training.mlp import Mlp
from verify import Claim, InputError, Recorder
from verify.vocabulary import L, change, f_gradient

PROBLEM = verify.problem("separable", width=2, stepsize=1)
CLAIMS = [Claim("falls", then=change(L) <= 0), Claim("flat", then=f_gradient <= 100)]


@contextmanager
def default_device():
    torch.set_default_device("meta")
    try:
        yield
    finally:
        torch.set_default_device(None)


MODES = {
    "inference": torch.inference_mode,
    "no-grad": torch.no_grad,
    "autocast": lambda: torch.autocast("cpu"),
    "device": lambda: torch.device("meta"),
    "default-device": default_device,
}
in_each_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)


class Shifted(nn.Module):
    """A module that makes a tensor on the default device as it runs."""

    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(torch.full((8,), 0.1, dtype=torch.float64, device="cpu"))

    def forward(self, x):
        return torch.tanh(x @ self.w + torch.ones(1, dtype=x.dtype) / 8)


def data():
    return (torch.tensor(array, device="cpu") for array in (PROBLEM.data.x, PROBLEM.data.y))


def figures(report):
    return [(result.verdict, result.points, result.tightness) for result in report]


@in_each_mode
@pytest.mark.parametrize("is_made_there", [False, True])
def test_a_recorder_of_a_module(mode, is_made_there):
    def recorded(mode):
        model, (x, y) = Shifted(), data()
        with mode() if is_made_there else nullcontext():
            recorder = Recorder.for_model(model, x, y, CLAIMS, stepsize=1)
        for _ in range(4):
            with mode():
                recorder.record(model)
            (gradient,) = torch.autograd.grad(nn.functional.softplus(-y * model(x)).mean(), model.w)
            model.w.data -= gradient
        with mode():
            return figures(recorder.report())

    assert recorded(mode) == recorded(nullcontext) and recorded(mode)[0][:2] == ("held", 4)


@in_each_mode
def test_check_model_with_a_module_and_data_that_are_made_in_that_mode(mode):
    def checked():
        return figures(verify.check_model(Shifted(), *data(), 3, CLAIMS, stepsize=1))

    with mode():
        inside = checked()
    assert inside == checked() and inside[0][:2] == ("held", 4)


@in_each_mode
def test_the_torch_engine_and_a_recorder_of_the_network(mode):
    with mode():
        checked = verify.check(PROBLEM, 30, CLAIMS[0], engine="torch")
        recorder = Recorder(PROBLEM, CLAIMS[0])
        for w in verify.trajectory(PROBLEM, 30, "weights", engine="torch")["weights"]:
            recorder.record(torch.tensor(w, device="cpu"))
        assert figures(checked)[0][:2] == figures(recorder.report())[0][:2] == ("held", 31)


@in_each_mode
def test_the_network_of_the_experiments(mode):
    def trained():
        sample = Sample(PROBLEM.data.x, PROBLEM.data.y, PROBLEM.data.x, PROBLEM.data.y)
        model = Mlp(sample, [3], [0.5], 0, np.random.default_rng(0), sharpness=True)
        (chunk,) = next(model.descend([model.runs[0].start], 3))
        (w,) = chunk.weights(np.array([3]))
        return w.tolist(), model.accuracy(w), model.sharpness(w)

    with mode():
        inside = trained()
    assert inside == trained()


def test_tensors_without_numbers_are_refused():
    with pytest.raises(InputError, match="weights must be"):
        Recorder(PROBLEM).record(torch.empty(2, 8, device="meta"))
    with pytest.raises(InputError, match="points must be"):
        verify.check_model(Shifted(), torch.empty(2, 8, device="meta"), [1, 1], 3, stepsize=1)
    with pytest.raises(InputError, match="cannot be copied"):
        verify.check_model(Shifted().to("meta"), *data(), 3, stepsize=1)
