from dataclasses import dataclass

import numpy as np
import pytest
import sympy

from bounds.activations import activation, z
from bounds.arithmetic import Balls, Scope
from bounds.descent import vocabulary as symbols
from bounds.descent.iterate import Iterate, Model
from bounds.symbols.quantity import Observable
from simulations.data.dataset import Dataset
from simulations.engines.chunk import Column
from simulations.problem import Network, Problem

EPS = np.finfo(float).eps
# Without the square root of `grad_norm`, which has no enclosure where the gradient's contains 0.
GRADIENT_SQUARED = Observable("gradient_squared", lambda at: at.inner(at.gradient, at.gradient), "g", "‖∇L‖²")
COLUMNS = {
    Column.LOG_RISK: sympy.log(symbols.L),
    Column.POTENTIAL: symbols.G / symbols.L,
    Column.EXP_RISK: sympy.log(symbols.F),
    Column.MIN_MARGIN: symbols.q,
    Column.NORM_SQUARED: symbols.r**2,
    Column.RADIAL: symbols.v / symbols.L,
    Column.GRADIENT_SQUARED: GRADIENT_SQUARED / symbols.L**2,
    Column.ALIGN: symbols.align,
    Column.PULL: symbols.pull / symbols.L,
}


@dataclass
class Sweep:
    """Random problems that can run together, on data in the unit ball that e₁ separates."""

    phi: str = "leaky-softplus"
    n: int = 5
    d: int = 3
    m: int = 3
    stepsizes: tuple = (7,)
    scale: object = 1
    size: float = 1.0
    seed: int = 0

    def __post_init__(self):
        random = np.random.default_rng(self.seed)
        x, y = random.normal(size=(self.n, self.d)), random.choice([-1.0, 1.0], self.n)
        x[:, 0] = y * (1 + abs(x[:, 0]))
        data = Dataset("random", x / (1.01 * np.linalg.norm(x, axis=1).max()), y)
        self.direction = random.normal(size=self.d)
        self.problems = [
            Problem(
                data,
                Network(activation(self.phi), tuple(random.choice([-1, 1], self.m)), self.scale),
                self.size * random.normal(size=(self.m, self.d)),
                stepsize,
            )
            for stepsize in self.stepsizes
        ]


def exact_steps(problem, direction, w, arithmetic):
    """The rows at the iterates `w`, and the iterates one step later, in a precise arithmetic and then rounded."""
    network = problem.network
    with arithmetic.active():
        column = arithmetic.array(direction[:, None])
        model = Model(
            Scope(arithmetic, {symbols.stepsize: problem.stepsize}),
            *map(arithmetic.array, (problem.data.x, problem.data.y, [network.signs])),
            phi=network.scale * network.activation.phi,
            derivative=network.scale * network.activation.derivative,
            direction=column / arithmetic.apply("sqrt", (column * column).sum(axis=0)),
        )
        at = Iterate(model, arithmetic.array(w))
        rows, following = np.array([at.value(COLUMNS[column])[:, 0] for column in Column]), at.next.w
    if isinstance(arithmetic, Balls):
        assert all(ball.rad() < 1e-25 * (1 + abs(ball.mid())) for ball in (*rows.flat, *following.flat))
    return rows.astype(float), following.astype(float)


def allowances(problem, w, rows):
    """The promised rounding error of each column and of the next iterate, for |φ′| ≤ 2 and |φ″| ≤ 2."""
    (n, d), m, b = problem.data.x.shape, problem.network.width, float(problem.network.scale)
    unit, r, rho = EPS * (n + m + d + 32), np.linalg.norm(w, axis=(1, 2)), 2 * b / m**0.5
    margin = unit * (1 + rho * r + b * abs(float(problem.network.activation.phi.subs(z, 0))))
    gradient = rho * (margin + unit * r)
    columns = (*[margin] * 4, unit * r**2, gradient * r, 2 * rho * gradient, unit * r * m**0.5, gradient * m**0.5)
    return np.array(columns), unit * r + float(problem.stepsize) * np.exp(rows[Column.LOG_RISK]) * gradient


def assert_exact(problem, direction, chunk, arithmetic=None):
    """Every row of a chunk belongs to its stored iterate, and every iterate is one step from the one before."""
    w = chunk.weights(np.arange(len(chunk) + 1))
    rows, following = exact_steps(problem, direction, w, arithmetic or Balls(256))
    row_error, step_error = allowances(problem, w, rows)
    for column in Column:
        assert (abs(chunk.rows[column] - rows[column]) <= row_error[column]).all(), column.name
    assert (np.linalg.norm(w[1:] - following[:-1], axis=(1, 2)) <= step_error[:-1]).all(), "the step"


@pytest.fixture(scope="session")
def sweep():
    return Sweep


@pytest.fixture(scope="session", name="assert_exact")
def assert_exact_fixture():
    return assert_exact


@pytest.fixture(scope="session", name="allowances")
def allowances_fixture():
    return allowances
