import numpy as np
import pytest
import sympy
import torch

from bounds.activations import ACTIVATIONS, activation
from bounds.arithmetic import Balls, Digits, Intervals, Scope
from bounds.descent import vocabulary as v
from bounds.descent.iterate import Iterate, Model
from bounds.symbols.operators import change

RANDOM = np.random.default_rng(1)
X, Y = RANDOM.uniform(-0.5, 0.5, (4, 3)), np.array([1.0, -1, 1, 1])
SIGNS, W, DIRECTION = np.array([[1.0, -1]]), RANDOM.normal(size=(1, 2, 3)), np.array([[0.0], [1], [0]])
OBSERVABLES = [v.f, v.f_shrunk, v.f_gradient, v.f_gradient_shift, v.f_radial, v.f_along_step, v.L, v.G, v.F, v.q, v.r]
OBSERVABLES += [v.v, v.grad_norm, v.align, v.pull, v.mu_squared, *map(change, (v.L, v.f, v.r**2, v.align, v.margin))]


def iterate(arithmetic, name, w=W, stepsize=3, x=X, y=Y):
    phi, constants = activation(name), Scope(arithmetic, {v.stepsize: sympy.S(stepsize)})
    x, y, signs, direction = map(arithmetic.array, (x, y, SIGNS, DIRECTION))
    return Iterate(Model(constants, x, y, signs, phi.phi, phi.derivative, direction), arithmetic.array(w))


def test_observables_match_their_definitions_under_autograd():
    x, y, signs, w = (torch.tensor(array) for array in (X, Y, SIGNS[0], W[0]))

    def f(w):
        return (torch.nn.functional.gelu(x @ w.T) * signs).mean(1)

    def risk(w):
        return torch.log1p(torch.exp(-y * f(w))).mean()

    gradient, jacobian = torch.func.grad(risk)(w), torch.func.jacrev(f)
    after, comparator = w - 3 * gradient, signs[:, None] * torch.tensor(DIRECTION.T)
    expected = {
        v.f: f(w),
        v.f_shrunk: f(w / 2),
        v.f_gradient: jacobian(w).norm(dim=(1, 2)),
        v.f_gradient_shift: (jacobian(after) - jacobian(w)).norm(dim=(1, 2)),
        v.f_radial: (jacobian(w) * w).sum((1, 2)),
        v.f_along_step: (jacobian(w) * (after - w)).sum((1, 2)),
        v.L: risk(w),
        v.G: torch.sigmoid(-y * f(w)).mean(),
        v.F: torch.exp(-y * f(w)).mean(),
        v.q: (y * f(w)).min(),
        v.r: w.norm(),
        v.v: -(gradient * w).sum(),
        v.grad_norm: gradient.norm(),
        v.align: (w * comparator).sum(),
        v.pull: -(gradient * comparator).sum(),
        v.mu_squared: (gradient - (gradient * w).sum() * w / w.norm() ** 2).norm() ** 2,
        change(v.L): risk(after) - risk(w),
    }
    at = iterate(Digits(40), "gelu")
    for quantity, value in expected.items():
        assert at.value(quantity).astype(float).ravel() == pytest.approx(value.numpy().ravel(), rel=1e-10), quantity


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_floats_mpmath_and_arb_agree_on_every_observable(name):
    floats, digits, balls = (iterate(arithmetic, name) for arithmetic in (Intervals(), Digits(50), Balls(200)))
    for quantity in OBSERVABLES:
        (lo, hi), true = floats.value(quantity).ends(), balls.value(quantity).astype(float)
        assert np.all((lo <= true) & (true <= hi) & (hi - lo <= 1e-10)), quantity
        assert digits.value(quantity).astype(float) == pytest.approx(true, rel=1e-15, abs=1e-40), quantity


@pytest.mark.parametrize("log_risk", [-22, -42, -800, -5000])
def test_the_fall_of_a_tiny_risk_keeps_its_digits(log_risk):
    x, w = np.array([[0.6, 0.3, 0.1]]), -log_risk / 0.3375 * np.array([[[1.0, 0, 0], [-1, 0, 0]]])
    at = iterate(Intervals(), "leaky-softplus", w, x=x, y=[1.0])
    assert at.value(sympy.log(v.L)).ends()[0] == pytest.approx(log_risk, abs=1)
    lo, hi = at.value(-change(v.L) / (v.stepsize * v.grad_norm**2)).ends()
    assert 1 - 1e-8 < lo <= hi < 1 + 1e-8


def test_the_norm_of_a_ball_around_zero_is_defined():
    at = iterate(Balls(128), "tanh", 1e4 * W)
    for norm in (v.grad_norm, v.f_gradient, v.f_gradient_shift):
        assert all(ball.is_finite() and ball.contains(0) for ball in at.value(norm).flat), norm


@pytest.mark.parametrize("name", ["leaky-softplus", "gelu", "linear"])
@pytest.mark.parametrize("size", [1, 3000], ids=["plain", "underflowing"])
def test_samples_in_blocks_give_enclosures_of_the_same_values(name, size, monkeypatch):
    monkeypatch.setattr("bounds.descent.iterate.MOST_AT_ONCE", 1)
    monkeypatch.setattr("bounds.descent.iterate.BLOCK", 12)
    w = size * np.concatenate([W, -2 * W])
    floats, balls = (iterate(arithmetic, name, w) for arithmetic in (Intervals(), Balls(200)))
    assert [block.model.x.shape[0] for block in floats.blocks()] == [3, 1]
    for quantity in (quantity for quantity in OBSERVABLES if quantity != v.F):
        (lo, hi), true = floats.value(quantity).ends(), balls.value(quantity).astype(float)
        slack = 1e-40 * size**2  # The balls' own width.
        assert np.all((lo <= true + slack) & (true <= hi + slack) & (hi - lo <= 1e-10 * size**2)), quantity
    assert "z" not in vars(floats) and "z" not in vars(floats.next)
