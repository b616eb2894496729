"""Training as a user writes it in torch, with none of the product's engines."""

from functools import cache
from types import SimpleNamespace

import pandas as pd
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

import verify

ACTIVATIONS = {"leaky-softplus": lambda z: z / 2 + softplus(z) / 8, "softplus": softplus, "linear": lambda z: z}
LOSSES = {
    "softplus": lambda f, y: softplus(-y * f).mean(),
    "bce": lambda f, y: binary_cross_entropy_with_logits(f, (y + 1) / 2),
    "summed": lambda f, y: softplus(-y * f).sum(),
    "exponential": lambda f, y: torch.exp(-y * f).mean(),
}


def _in_torch(problem, dtype=torch.float32, loss="softplus"):
    network = problem.network
    arrays = (problem.data.x, problem.data.y, network.signs, problem.start)
    x, y, a, w = (torch.tensor(array).to(dtype) for array in arrays)

    def outputs():
        return ACTIVATIONS[network.activation.name](x @ w.T) @ a / network.width

    def risk(rows=slice(None)):
        return LOSSES[loss](outputs()[rows], y[rows])

    return SimpleNamespace(w=w.requires_grad_(), margins=lambda: y * outputs(), risk=risk)


@cache
def _logged(data, activation, width, stepsize, steps, dtype=torch.float32, loss="softplus"):
    problem = verify.problem(data, activation, width=width, stepsize=stepsize)
    net, rows = _in_torch(problem, dtype, loss), []
    for step in range(steps):
        (gradient,) = torch.autograd.grad(risk := net.risk(), net.w)
        with torch.no_grad():
            margins = net.margins()
            numbers = (risk, net.w.norm(), gradient.norm(), margins.min(), torch.sigmoid(-margins).mean())
            rows.append((step, *(number.item() for number in (*numbers, -(gradient * net.w).sum()))))
            net.w -= stepsize * gradient
    return pd.DataFrame(rows, columns=["step", "loss", "weight_norm", "grad_norm", "min_margin", "G", "v"])


@pytest.fixture
def in_torch():
    return _in_torch


@pytest.fixture
def logged():
    """The log of a real run, as a frame of the test's own."""
    return lambda *run, **options: _logged(*run, **options).copy()
