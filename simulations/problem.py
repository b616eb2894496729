"""Everything that determines a run of gradient descent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import sympy
from numpy.typing import ArrayLike
from sympy import Expr

from bounds.activations import Activation
from bounds.activations import activation as find_activation
from bounds.arrays import Floats
from bounds.descent.dynamics import BUDGET, PLAIN, Dynamics
from bounds.descent.vocabulary import QUANTITIES
from bounds.errors import InputError
from bounds.formula import parse, unparse
from bounds.formula.parser import Number, positive, whole
from bounds.symbols.unevaluated import without_floats
from simulations.data.dataset import Dataset
from simulations.data.load import load

MOST_STEPS = 10**12
MOST_ENTRIES = 2 * 10**7  # Of the weights (m by d), and of the preactivations (n by m).
LEAST_FACTOR, GREATEST_FACTOR = 1e-100, 1e100  # Of the stepsize and the scale.


@dataclass(frozen=True)
class Network:
    """The two-layer network f(w; x) = (b/m) Σ_j a_j φ(x·w_j), with fixed `signs` a_j = ±1 and `scale` b."""

    activation: Activation
    signs: tuple[int, ...]
    scale: sympy.Expr = sympy.S.One

    def __post_init__(self) -> None:
        if len(self.signs) == 0 or any(sign not in (-1, 1) for sign in self.signs):
            raise InputError("A network needs at least one neuron, and each sign must be +1 or -1.")
        object.__setattr__(self, "signs", tuple(int(sign) for sign in self.signs))
        object.__setattr__(self, "scale", positive(self.scale, "The scale"))

    @property
    def width(self) -> int:
        return len(self.signs)


def balanced(width: int) -> tuple[int, ...]:
    """The signs +1, −1, +1, ..."""
    return tuple((-1) ** j for j in range(width))


@dataclass(frozen=True, eq=False)
class Problem:
    """Gradient descent from `start` (m by d) with the exact `stepsize` η̃ = mη, a number or a formula.

    The `dynamics` hold the loss and the weight decay. Their `rate`, where they have one, is the stepsize.
    """

    data: Dataset
    network: Network
    start: Floats
    stepsize: sympy.Expr
    dynamics: Dynamics = PLAIN

    def __post_init__(self) -> None:
        object.__setattr__(self, "start", np.array(self.start, dtype=np.float64, order="C"))
        if self.dynamics.rate is None and _is_formula(self.stepsize):
            object.__setattr__(self, "dynamics", replace(self.dynamics, rate=self.stepsize))
        rate = self.dynamics.rate
        object.__setattr__(self, "stepsize", positive(self.stepsize, "The stepsize") if rate is None else rate)
        shape = (self.network.width, self.data.d)
        if self.start.shape != shape:
            raise InputError(f"The start must have a row for each neuron, {shape}, not {self.start.shape}.")
        if not np.isfinite(self.start).all():
            raise InputError("The start must consist of finite numbers.")

    @property
    def eta(self) -> sympy.Expr:
        return self.stepsize / self.network.width

    def with_stepsize(self, stepsize: Expr) -> "Problem":
        """The same problem with another stepsize, a number or a formula."""
        stepsize = stepsize if _is_formula(stepsize) else _factor(stepsize, "The stepsize")
        return replace(self, stepsize=stepsize, dynamics=replace(self.dynamics, rate=None))


def problem(
    data: Dataset | Any,
    activation: Activation | Expr | str = "leaky-softplus",
    *,
    width: int | None = None,
    eta: Number | None = None,
    stepsize: Number | None = None,
    start: Literal["random", "zero"] | ArrayLike = "random",
    signs: Sequence[int] | None = None,
    scale: Number = 1,
    seed: int = 0,
    loss: str | Expr = "logistic",
    weight_decay: Number = 0,
) -> Problem:
    """A two-layer network on some data, ready for descent. The linear predictor is "linear" with width 1.

    `data` is a Dataset, or anything that `load` reads unaided. Give `eta` (η) or `stepsize` (η̃ = mη), as a number or
    as a formula such as "10/L" or "1/sqrt(t+1)". A random start is standard normal. The signs alternate unless they are
    given. `loss` is a formula in the margin z, and `weight_decay` adds that multiple of w to the gradient.
    """
    if (eta is None) == (stepsize is None):
        raise InputError("Give either eta (η) or stepsize (η̃ = mη), and not both.")
    if width is None and signs is None:
        raise InputError("Give the width of the network, or its signs.")
    m = whole(len(signs) if width is None and signs is not None else width, "The width", 1, MOST_ENTRIES)
    if signs is not None and len(signs) != m:
        raise InputError(f"There are {len(signs)} signs for a width of {m}.")
    step = _rate(stepsize, "The stepsize") if stepsize is not None else _times(m, _rate(eta, "eta"))
    dynamics = Dynamics.of(loss, weight_decay)
    phi, b = find_activation(activation), _factor(scale, "The scale")
    data = data if isinstance(data, Dataset) else load(data, seed=seed)
    if m * max(data.n, data.d) > MOST_ENTRIES:
        raise InputError(f"The width times the larger of n and d is above the limit of {MOST_ENTRIES:,}. Lower it.")
    network = Network(phi, balanced(m) if signs is None else tuple(signs), b)
    return Problem(data, network, _start(start, (m, data.d), seed), step, dynamics)


def describe(problem: Problem, steps: int) -> str:
    """A run in one line: its data, network, dynamics and length."""
    data, network = problem.data, problem.network
    return (
        f"{data.name} (n = {data.n:,}, d = {data.d:,}), {network.activation.name}, m = {network.width:,}, "
        f"{in_words(problem, 'eta')}, {steps:,} steps"
    )


def in_words(problem: Problem, number: Literal["eta", "stepsize"]) -> str:
    """A problem's scale and dynamics, with a constant stepsize given as this `number`."""
    dynamics = problem.dynamics
    if dynamics.rate is not None:
        rate = f"stepsize {unparse(dynamics.rate)}"
    else:
        rate = _stated("η = ", problem.eta) if number == "eta" else _stated("stepsize ", problem.stepsize)
    loss = dynamics.other_loss and f"loss {dynamics.loss.name}"
    decay = _stated("weight decay ", dynamics.decay) if dynamics.decay != 0 else ""
    scale = _stated("b = ", problem.network.scale) if problem.network.scale != 1 else ""
    return ", ".join(filter(None, (scale, dynamics.rule, loss, rate, decay)))


def _stated(opening: str, number: Expr) -> str:
    """A number after the words that name it, marked as rounded if six digits do not give it exactly."""
    text = f"{float(number):.6g}"
    return opening + text if sympy.Rational(text) == number else f"{opening.rstrip('= ')} ≈ {text}"


def _is_formula(value: Any) -> bool:
    return isinstance(value, Expr) and bool(value.free_symbols)


def _rate(value: Any, name: str) -> Expr:
    """A stepsize as a positive number, or as a formula in the vocabulary."""
    read = parse(value, {**QUANTITIES, BUDGET.name: BUDGET}) if isinstance(value, str) else value
    return without_floats(read) if _is_formula(read) else _factor(value, name)


def _times(m: int, rate: Expr) -> Expr:
    return rate if m == 1 else sympy.Mul(m, rate, evaluate=not _is_formula(rate))


def _factor(value: Any, name: str) -> Expr:
    number = positive(value, name)
    if not LEAST_FACTOR <= float(number) <= GREATEST_FACTOR:
        raise InputError(f"{name} must lie between {LEAST_FACTOR:g} and {GREATEST_FACTOR:g}, not {value}.")
    return number


def _start(start: Any, shape: tuple[int, int], seed: int) -> Any:
    if not isinstance(start, str):
        return start
    if start not in ("random", "zero"):
        raise InputError(f"The start is 'random', 'zero' or an array, not {start!r}.")
    # The seed also makes the built-in data, so the start takes a stream of its own.
    return np.zeros(shape) if start == "zero" else np.random.default_rng([seed, 1]).standard_normal(shape)
