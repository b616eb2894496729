"""The models against plain torch in float64, written the obvious way."""

import warnings

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

import verify
from bounds.activations import ACTIVATIONS, SOFTPLUS, leaky
from simulations.data.dataset import Dataset
from simulations.data.margin import norm_bound
from simulations.engines.program import NUMPY, Library
from simulations.problem import Network, balanced
from simulations.training import two_layer
from simulations.training.cifar import Sample
from simulations.training.mlp import Mlp, initial_layers
from simulations.training.sharpness import MOST_DENSE, top_eigenvalue
from simulations.training.train import train
from simulations.training.two_layer import EmpiricalRisk


@pytest.fixture(params=["numpy", "cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def library(request):
    return NUMPY if request.param == "numpy" else Library.torch(request.param)


def sample(n, d):
    rng = np.random.default_rng(1)
    return Sample(*(part for m in (n, 200) for part in (3 * rng.normal(size=(m, d)), rng.choice([-1.0, 1.0], m))))


def risk(outputs, labels):
    return torch.log1p(torch.exp(-torch.tensor(labels) * outputs)).mean()


@pytest.mark.slow
@pytest.mark.parametrize("n", [5, 20], ids=["fewer images than pixels", "more"])
@pytest.mark.parametrize("most_dense", [MOST_DENSE, 0], ids=["dense", "Lanczos"])
def test_the_mlp_follows_plain_gradient_descent(n, most_dense, monkeypatch):
    monkeypatch.setattr("simulations.training.sharpness.MOST_DENSE", most_dense)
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

    flat, measured = torch.tensor(w.ravel()), EmpiricalRisk.of(network, data, library)
    hessian = torch.autograd.functional.hessian(lambda v: risk(outputs(v), data.y), flat)
    assert measured.sharpness(w) == pytest.approx(torch.linalg.eigvalsh(hessian)[-1].item(), rel=1e-8)
    assert measured.accuracy(w) == np.mean(outputs(flat).numpy() * data.y > 0)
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
    measured = EmpiricalRisk.of(Network(ACTIVATIONS[name], (1, -1)), Dataset("random", points.x, points.y), library)

    def loss(flat):
        return risk(phi(torch.tensor(points.x) @ flat.view(2, 3).T) @ torch.tensor([0.5, -0.5]).double(), points.y)

    hessian = torch.autograd.functional.hessian(loss, torch.tensor(w.ravel()))
    assert measured.sharpness(w) == pytest.approx(torch.linalg.eigvalsh(hessian)[-1].item(), rel=1e-8)


def wide(library):
    rng = np.random.default_rng(4)
    data = Dataset("random", rng.normal(size=(60, 50)), rng.choice([-1.0, 1.0], 60))
    return EmpiricalRisk.of(Network(leaky(SOFTPLUS), balanced(10)), data, library), rng.normal(size=(10, 50))


@pytest.mark.parametrize(
    ("size", "top", "correct"), [(0.1, 0.0281765896, 33), (1, 0.0219064843, 34), (30, 0.00382565065, 34)]
)
def test_a_wide_network_keeps_its_measurements(size, top, correct, library):
    measured, w = wide(library)
    assert measured.sharpness(size * w) == pytest.approx(top, rel=1e-3)
    assert measured.accuracy(size * w) == correct / 60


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
def test_the_data_stay_on_the_device(model):
    measured, w = wide(Library.torch("cpu"))
    if model == "mlp":
        measured = Mlp(sample(60, 50), [9, 9], [0.1], 0, np.random.default_rng(2), sharpness=True)
        w = measured.runs[0].start
    # A tensor that is made without naming its device has no values here, so it would fail as it would on a GPU.
    with torch.device("meta"), Traffic() as traffic:
        assert measured.sharpness(w) > 0 and measured.accuracy(w) > 0
    # Beside w, twice, each product sends one vector and fetches one.
    assert set(traffic.sent) == set(traffic.fetched) == {w.size}
    assert len(traffic.sent) == len(traffic.fetched) + 2


@pytest.mark.gpu
def test_the_mlp_measures_on_a_gpu_as_on_the_cpu():
    on_gpu, on_cpu = (
        train(Mlp(sample(60, 50), [9, 9], [0.1], 0, np.random.default_rng(2), sharpness=True, device=device), 20)[0]
        for device in ("cuda", "cpu")
    )
    assert on_gpu.probed["sharpness"][1] == pytest.approx(on_cpu.probed["sharpness"][1], rel=1e-2)
    assert on_gpu.probed["accuracy"][1] == pytest.approx(on_cpu.probed["accuracy"][1], abs=1.5 / 200)


PRECISIONS = {
    "high": lambda: torch.set_float32_matmul_precision("high"),
    "medium": lambda: torch.set_float32_matmul_precision("medium"),
    "allow_tf32": lambda: setattr(torch.backends.cuda.matmul, "allow_tf32", True),
    "autocast": lambda: torch.set_autocast_enabled("cuda", True),
}
BACKENDS = []
if hasattr(torch.backends, "fp32_precision"):
    BACKENDS = [torch.backends.cuda.matmul, torch.backends.mkldnn.matmul]
    PRECISIONS |= {
        "every backend": lambda: setattr(torch.backends, "fp32_precision", "tf32"),
        "cuda": lambda: setattr(BACKENDS[0], "fp32_precision", "tf32"),
        "mkldnn": lambda: setattr(BACKENDS[1], "fp32_precision", "bf16"),
        "mixed": lambda: (PRECISIONS["high"](), PRECISIONS["mkldnn"]()),
    }


@pytest.fixture
def reset_precision():
    yield
    torch.set_autocast_enabled("cuda", False)
    torch.set_float32_matmul_precision("highest")
    for each in [torch.backends, *BACKENDS] if BACKENDS else []:
        each.fp32_precision = "none"


def precision():
    """torch's settings as a caller reads them."""
    try:
        overall = torch.get_float32_matmul_precision()
    except RuntimeError:
        overall = "mixed"
    return overall, torch.is_autocast_enabled("cuda"), *(backend.fp32_precision for backend in BACKENDS)


def trained_mlp(device):
    model = Mlp(sample(256, 128), [128, 128], [0.1], 0, np.random.default_rng(2), sharpness=True, device=device)
    (history,) = train(model, 2)
    return history.log_risk.tolist(), *(values.tolist() for _, values in history.probed.values())


@pytest.mark.parametrize("lower", PRECISIONS.values(), ids=PRECISIONS)
def test_the_mlp_multiplies_in_full_float32_and_restores_the_callers_precision(lower, reset_precision):
    seen = set()

    # Few processors have the coarser products, so this looks at the settings under which each product is taken.
    class Products(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if function in (functional.linear, torch.autograd.grad):
                seen.add((function, precision()))
            return function(*args, **(kwargs or {}))

    usual = trained_mlp("cpu")
    lower()
    callers, full = precision(), ("highest", False, *["ieee"] * len(BACKENDS))
    with Products():
        assert trained_mlp("cpu") == usual
    assert seen == {(functional.linear, full), (torch.autograd.grad, full)}
    assert precision() == callers != full


@pytest.mark.skipif(not BACKENDS, reason="this torch has no precision for each backend")
def test_a_backend_still_follows_the_precision_of_all_after_the_mlp(reset_precision):
    torch.backends.fp32_precision = "tf32"
    trained_mlp("cpu")
    torch.backends.fp32_precision = "ieee"
    assert [backend.fp32_precision for backend in BACKENDS] == ["ieee", "ieee"]


@pytest.mark.gpu
@pytest.mark.parametrize("lower", PRECISIONS.values(), ids=PRECISIONS)
def test_the_callers_precision_changes_no_bit_of_the_mlp_on_a_gpu(lower, reset_precision):
    usual = trained_mlp("cuda")
    lower()
    callers = precision()
    assert trained_mlp("cuda") == usual and precision() == callers


@pytest.mark.parametrize("size", [0.1, 1, 30])
def test_lanczos_finds_the_eigenvalue_of_the_whole_hessian(size, library):
    (measured, w), rng = wide(library), np.random.default_rng(4)
    x, y = rng.normal(size=(60, 50)), rng.choice([-1.0, 1.0], 60)

    def loss(flat):
        inputs = torch.tensor(x) @ flat.view(w.shape).T
        return risk((inputs / 2 - functional.logsigmoid(-inputs) / 8) @ torch.tensor(balanced(10)).double() / 10, y)

    hessian = torch.autograd.functional.hessian(loss, torch.tensor(size * w.ravel()), vectorize=True)
    mantissa, exponent = measured.scaled_sharpness(size * w, tolerance=1e-8, vectors=20)
    assert mantissa * np.exp(exponent) == pytest.approx(torch.linalg.eigvalsh(hessian)[-1].item(), rel=1e-8)


def test_a_sharpness_too_small_to_hold_gets_no_wrong_logarithm():
    problem = verify.problem(Dataset("one", [[1.0]], [1]), "linear", width=1, eta=1e30, start="zero")
    with warnings.catch_warnings(action="ignore"):
        found = verify.trajectory(problem, 1, "log(sharpness)").iloc[-1, 0]
    assert np.isnan(found) or found == pytest.approx(-5e29)


def top_of(diagonal, *options):
    return top_eigenvalue(lambda vectors: diagonal * vectors, len(diagonal), *options)


@pytest.mark.parametrize("others", [0, 1, MOST_DENSE - 1, MOST_DENSE, 200])
@pytest.mark.parametrize("scale", [1, 1e-40, 1e-250, 1e250])
def test_the_top_eigenvalue_is_the_largest_not_the_largest_in_size(scale, others):
    assert top_of(scale * np.append(np.linspace(-9, 1, others), 2)) / scale == pytest.approx(2, rel=1e-2)


@pytest.mark.parametrize(
    "spectrum",
    [np.linspace(0, 1, 400), np.r_[-1e6, np.linspace(-1, 1, 399)], np.r_[1, -5, np.zeros(398)], np.ones(400)],
    ids=["crowded", "dwarfed", "of rank two", "the identity"],
)
def test_restarts_reach_a_tight_tolerance_and_repeat(spectrum):
    assert top_of(spectrum, 1e-8, 20) == pytest.approx(1, rel=1e-8)
    assert len({top_of(spectrum, 1e-8, 20) for _ in range(4)}) == 1


@pytest.mark.parametrize("options", [(), (1e-8, 20)])
@pytest.mark.parametrize(
    "spectrum",
    [np.r_[-1, np.zeros(399)], np.r_[0, np.linspace(-2, -1, 399)], np.r_[-1, np.linspace(-9, -2, 399)], -np.ones(400)],
    ids=["of rank one", "singular", "definite", "minus the identity"],
)
def test_a_hessian_with_no_positive_eigenvalue(spectrum, options):
    assert top_of(spectrum, *options) == pytest.approx(spectrum.max(), abs=1e-9)


def test_products_in_float32_give_its_digits():
    diagonal = np.float32(1e-20 * np.append(np.linspace(-9, 1, 400), 2))
    top = top_eigenvalue(lambda vectors: np.float64(diagonal * np.float32(vectors)), 401, 1e-8, 20)
    assert top / 1e-20 == pytest.approx(2, rel=1e-6)


@pytest.mark.parametrize("size", [1, 5, 500])
def test_a_vanished_or_overflowed_hessian_stops_nothing(size):
    assert top_of(np.zeros(size)) == 0
    assert np.isnan(top_of(np.full(size, np.nan)))
    with np.errstate(invalid="ignore"):
        assert np.isnan(top_of(np.full(size, np.inf)))


def test_a_product_that_overflows_midway_gives_no_eigenvalue():
    factors = iter([1.0] * 5)
    assert np.isnan(top_eigenvalue(lambda vectors: next(factors, np.inf) * np.arange(1, 501) * vectors, 500))


def test_an_eigenvalue_that_has_not_converged_is_not_given():
    assert np.isnan(top_of(np.linspace(0, 1, 5000), 1e-10, 4))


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
