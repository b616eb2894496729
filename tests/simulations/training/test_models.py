"""The models against plain torch in float64, written the obvious way."""

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from bounds.activations import ACTIVATIONS, SOFTPLUS, leaky
from simulations.data.dataset import Dataset
from simulations.data.margin import norm_bound
from simulations.problem import Network, balanced
from simulations.training import two_layer
from simulations.training.cifar import Sample
from simulations.training.library import NUMPY, tensors
from simulations.training.mlp import Mlp, initial_layers
from simulations.training.sharpness import LANCZOS_VECTORS, top_eigenvalue
from simulations.training.train import train
from simulations.training.two_layer import Gauge


@pytest.fixture(params=["numpy", "cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def library(request):
    return NUMPY if request.param == "numpy" else tensors(request.param)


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
def test_two_layer_measurements(scale, library):
    points = sample(7, 3)
    data, network = Dataset("random", points.x, points.y), Network(leaky(SOFTPLUS), (1, -1, -1), scale)
    w = np.random.default_rng(3).normal(size=(3, 3)) / 3

    def outputs(flat):
        inputs = torch.tensor(data.x) @ flat.view(3, 3).T
        return scale / 3 * (inputs / 2 + torch.log1p(inputs.exp()) / 8) @ torch.tensor([1.0, -1, -1]).double()

    flat, gauge = torch.tensor(w.ravel()), Gauge(network, data, library)
    hessian = torch.autograd.functional.hessian(lambda v: risk(outputs(v), data.y), flat)
    assert gauge.sharpness(w) == pytest.approx(torch.linalg.eigvalsh(hessian)[-1].item(), rel=1e-8)
    assert gauge.accuracy(w) == np.mean(outputs(flat).numpy() * data.y > 0)
    second = min(-y * x @ w[1] for x, y in zip(data.x, data.y, strict=True)) / np.linalg.norm(w[1])
    assert two_layer.neuron_margins(network, data, w)[1] == pytest.approx(second)


@pytest.mark.parametrize(
    ("name", "phi"),
    [
        ("linear", lambda z: z),
        ("gelu", functional.gelu),
        ("tanh", torch.tanh),
        ("huber", lambda z: z.clamp(0, 1) ** 2 / 2 + (z - 1).clamp(min=0)),
    ],
)
def test_the_sharpness_follows_the_activation(name, phi, library):
    points, w = sample(7, 3), np.random.default_rng(3).normal(size=(2, 3)) / 3
    gauge = Gauge(Network(ACTIVATIONS[name], (1, -1)), Dataset("random", points.x, points.y), library)

    def loss(flat):
        return risk(phi(torch.tensor(points.x) @ flat.view(2, 3).T) @ torch.tensor([0.5, -0.5]).double(), points.y)

    hessian = torch.autograd.functional.hessian(loss, torch.tensor(w.ravel()))
    assert gauge.sharpness(w) == pytest.approx(torch.linalg.eigvalsh(hessian)[-1].item(), rel=1e-8)


def wide(library):
    rng = np.random.default_rng(4)
    data = Dataset("random", rng.normal(size=(60, 50)), rng.choice([-1.0, 1.0], 60))
    return Gauge(Network(leaky(SOFTPLUS), balanced(10)), data, library), rng.normal(size=(10, 50))


@pytest.mark.parametrize(
    ("size", "top", "correct"), [(0.1, 0.0281765896, 33), (1, 0.0219064843, 34), (30, 0.00382565065, 34)]
)
def test_a_wide_network_measures_as_it_did_with_arpack(size, top, correct, library):
    gauge, w = wide(library)
    assert gauge.sharpness(size * w) == pytest.approx(top, rel=1e-3)
    assert gauge.accuracy(size * w) == correct / 60


class Traffic(TorchFunctionMode):
    """The sizes of the numpy arrays that enter torch and that leave it. One that enters unconverted is an error."""

    def __init__(self):
        super().__init__()
        self.sent, self.fetched = [], []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if given := [each.size for each in args if isinstance(each, np.ndarray)]:
            assert function in (torch.asarray, torch.tensor)
            self.sent += given
        if isinstance(result, np.ndarray):
            self.fetched.append(result.size)
        return result


@pytest.mark.parametrize("model", ["two-layer", "mlp"])
def test_the_data_and_the_lanczos_vectors_stay_on_the_device(model):
    gauge, w = wide(tensors("cpu"))
    if model == "mlp":
        gauge = Mlp(sample(60, 50), [9, 9], [0.1], 0, np.random.default_rng(2), sharpness=True)
        w = gauge.runs[0].start
    # A tensor that is made without naming its device has no values here, so it would fail as it would on a GPU.
    with torch.device("meta"), Traffic() as traffic:
        assert gauge.sharpness(w) > 0 and gauge.accuracy(w) > 0
    assert [size for size in traffic.sent if size > LANCZOS_VECTORS**2] == [w.size] * 3  # w twice, and the start.
    assert max(traffic.fetched) == LANCZOS_VECTORS + 1


@pytest.mark.gpu
def test_the_mlp_measures_on_a_gpu_as_on_the_cpu():
    on_gpu, on_cpu = (
        train(Mlp(sample(60, 50), [9, 9], [0.1], 0, np.random.default_rng(2), sharpness=True, device=device), 20)[0]
        for device in ("cuda", "cpu")
    )
    assert on_gpu.probed["sharpness"][1] == pytest.approx(on_cpu.probed["sharpness"][1], rel=1e-2)
    assert on_gpu.probed["accuracy"][1] == pytest.approx(on_cpu.probed["accuracy"][1], abs=1.5 / 200)


@pytest.mark.parametrize("scale", [1, 1e-40, 1e-250])
def test_the_top_eigenvalue_is_the_largest_not_the_largest_in_size(scale, library):
    diagonal = library.put(scale * np.append(np.linspace(-9, 1, 200), 2))
    assert top_eigenvalue(lambda v: diagonal * v, 201, library=library) / scale == pytest.approx(2, rel=1e-2)


@pytest.mark.parametrize(
    "spectrum",
    [np.linspace(0, 1, 400), np.r_[-1e6, np.linspace(-1, 1, 399)], np.r_[1, -5, np.zeros(398)], np.ones(400)],
    ids=["crowded", "dwarfed", "of rank two", "the identity"],
)
def test_restarts_reach_a_tight_tolerance(spectrum, library):
    diagonal = library.put(spectrum)
    assert top_eigenvalue(lambda v: diagonal * v, 400, 1e-8, 40, library) == pytest.approx(1, rel=1e-8)


def test_a_vanished_or_overflowed_hessian_stops_nothing(library):
    assert top_eigenvalue(lambda v: 0 * v, 5, library=library) == 0
    assert np.isnan(top_eigenvalue(lambda v: np.nan * v, 5, library=library))


def test_an_eigenvalue_that_has_not_converged_is_not_given():
    diagonal = np.linspace(0, 1, 5000)
    assert np.isnan(top_eigenvalue(lambda v: diagonal * v, 5000, 1e-10, 4))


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
