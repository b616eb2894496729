"""The models against plain torch in float64, written the obvious way."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from bounds.activations import SOFTPLUS, leaky
from simulations.data.dataset import Dataset
from simulations.data.margin import norm_bound
from simulations.problem import Network
from simulations.training import two_layer
from simulations.training.mlp import Mlp, initial_layers
from simulations.training.sample import Sample
from simulations.training.sharpness import top_eigenvalue
from simulations.training.train import train


def sample(n, d):
    rng = np.random.default_rng(1)
    return Sample(*(part for m in (n, 200) for part in (3 * rng.normal(size=(m, d)), rng.choice([-1.0, 1.0], m))))


def risk(outputs, labels):
    return torch.log1p(torch.exp(-torch.tensor(labels) * outputs)).mean()


@pytest.mark.parametrize("n", [5, 20], ids=["fewer images than pixels", "more"])
def test_the_mlp_follows_plain_gradient_descent(n):
    data, widths, stepsize, steps = sample(n, 9), [9, 4, 4, 4, 1], 0.5, 40
    model = Mlp(data, widths[1:-1], [0.1, stepsize], 0, np.random.default_rng(2), sharpness=True)
    history = train(model, steps)[1]

    layers = initial_layers(widths, np.random.default_rng(2))

    def outputs(w, x):
        parts = [p.view(a.shape) for p, a in zip(w.split([a.size for a in layers]), layers, strict=True)]
        values = torch.tensor(x)
        for i in range(0, 8, 2):
            values = (functional.gelu(values) if i else values) @ parts[i].T + parts[i + 1]
        return values[:, 0]

    def loss(w):
        return risk(outputs(w, data.x), data.y)

    w = torch.tensor(np.concatenate([layer.ravel() for layer in layers]))
    for _ in range(steps):
        w = w - stepsize * torch.autograd.functional.jacobian(loss, w)
    assert history.log_risk[-1] < history.log_risk[0] - 0.01
    assert history.log_risk[-1] == pytest.approx(loss(w).log().item(), abs=1e-4)
    least = (outputs(w, data.x).numpy() * data.y).min()
    assert history.margin(4)[-1] == pytest.approx(least / w.norm().item() ** 4, rel=1e-3)
    assert history.probed["accuracy"][1][-1, 0] == np.mean(outputs(w, data.test_x).numpy() * data.test_y > 0)
    top = torch.linalg.eigvalsh(torch.autograd.functional.hessian(loss, w))[-1].item()
    assert history.probed["sharpness"][1][-1, 0] == pytest.approx(top, rel=1e-2)


@pytest.mark.parametrize("scale", [1, 4])
def test_two_layer_measurements(scale):
    points = sample(7, 3)
    data, network = Dataset("random", points.x, points.y), Network(leaky(SOFTPLUS), (1, -1, -1), scale)
    w = np.random.default_rng(3).normal(size=(3, 3)) / 3

    def outputs(flat):
        inputs = torch.tensor(data.x) @ flat.view(3, 3).T
        return scale / 3 * (inputs / 2 + torch.log1p(inputs.exp()) / 8) @ torch.tensor([1.0, -1, -1]).double()

    flat = torch.tensor(w.ravel())
    hessian = torch.autograd.functional.hessian(lambda v: risk(outputs(v), data.y), flat)
    assert two_layer.sharpness(network, data, w) == pytest.approx(torch.linalg.eigvalsh(hessian)[-1].item(), rel=1e-8)
    assert two_layer.accuracy(network, data, w) == np.mean(outputs(flat).numpy() * data.y > 0)
    second = min(-y * x @ w[1] for x, y in zip(data.x, data.y, strict=True)) / np.linalg.norm(w[1])
    assert two_layer.neuron_margins(network, data, w)[1] == pytest.approx(second)


@pytest.mark.parametrize("scale", [1, 1e-40])
def test_the_top_eigenvalue_is_the_largest_not_the_largest_in_size(scale):
    diagonal = scale * np.append(np.linspace(-9, 1, 200), 2)
    assert top_eigenvalue(lambda v: diagonal * v, 201) / scale == pytest.approx(2, rel=1e-2)


def test_a_vanished_or_overflowed_hessian_stops_nothing():
    assert top_eigenvalue(lambda v: 0 * v, 5) == 0
    assert np.isnan(top_eigenvalue(lambda v: np.nan * v, 5))


def test_scalings_are_fitted_on_the_training_images_alone():
    data = sample(30, 12)
    data = Sample(data.x + 5, data.y, data.x[:3] + 5, data.y[:3])
    standard, ball = data.standardised(), data.in_unit_ball()
    assert standard.x.reshape(-1, 3).mean(axis=0) == pytest.approx(0)
    assert standard.x.reshape(-1, 3).std(axis=0) == pytest.approx(1)
    assert ball.x.mean(axis=0) == pytest.approx(0)
    assert np.linalg.norm(ball.x, axis=1).max() == pytest.approx(1)
    assert norm_bound(Dataset("ball", ball.x, ball.y)) == 1
    for scaled in (standard, ball):
        assert np.array_equal(scaled.test_x, scaled.x[:3])
