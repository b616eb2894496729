"""Runs that advance together, in floats: what an engine is given, what it does with it, and how long that takes.

The times are rough seconds on one core or one GPU, from which an engine, its device and the length of a chunk are
chosen. They depend on the batch's shape alone, never on the clock or the cache, so that a run repeats bit for bit.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple

import numpy as np

from bounds.arrays import Array, Floats, Steps
from bounds.descent.dynamics import PLAIN, Dynamics
from bounds.errors import InputError
from simulations.engines.chunk import Column
from simulations.engines.program import Program, activation_program
from simulations.problem import Problem


class Shape(NamedTuple):
    """The size of a batch: its runs, neurons, samples and features."""

    runs: int
    m: int
    n: int
    d: int


@dataclass(frozen=True, eq=False)
class Batch:
    """Problems that share their data, activation, width, scale and dynamics, as arrays of floats."""

    x: Floats  # (n, d)
    labels: Floats  # (n,): y_i b/m
    program: Program
    signs: Floats  # (runs, m)
    rates: Floats  # (runs,): η̃/n, or 1/n where the dynamics have a formula for η̃
    start: Floats  # (runs, m, d)
    direction: Floats  # (d,)
    dynamics: Dynamics = PLAIN

    @property
    def shape(self) -> Shape:
        return Shape(*self.signs.shape, *self.x.shape)


def check_shared(problems: Sequence[Problem]) -> None:
    """Raise InputError unless there are problems, and they can run as one batch."""
    if len(problems) == 0:
        raise InputError("There is no problem to run. Give at least one.")

    def shared(problem: Problem) -> tuple[object, ...]:
        return problem.network.activation.expr, problem.network.width, problem.network.scale, problem.dynamics

    data = problems[0].data
    for problem in problems[1:]:
        same_data = problem.data is data or (
            np.array_equal(problem.data.x, data.x) and np.array_equal(problem.data.y, data.y)
        )
        if not (same_data and shared(problem) == shared(problems[0])):
            raise InputError(
                "Problems that run together must share their data, activation, width, scale and dynamics. Run the "
                "others apart."
            )


def gather(problems: Sequence[Problem], direction: Floats | None) -> Batch:
    """The batch of problems that passed `check_shared`, with `direction` as a unit vector, or as 0 for None."""
    data, network, dynamics = problems[0].data, problems[0].network, problems[0].dynamics
    activation = network.activation
    return Batch(
        x=np.require(data.x, requirements=["C", "ALIGNED", "WRITEABLE"]),
        labels=data.y * float(network.scale / network.width),
        program=activation_program(activation.name, activation.phi, activation.derivative),
        signs=np.array([problem.network.signs for problem in problems], dtype=np.float64),
        rates=np.array([float(problem.stepsize) if dynamics.rate is None else 1 for problem in problems]) / data.n,
        start=np.stack([problem.start for problem in problems]),
        direction=np.zeros(data.d) if direction is None else _unit(direction, data.d),
        dynamics=dynamics,
    )


def _unit(direction: Floats, d: int) -> Floats:
    vector: Floats = np.array(direction, dtype=np.float64)
    if vector.shape != (d,) or not np.isfinite(vector).all() or not vector.any():
        raise InputError(f"The direction must be {d} finite numbers, one for each feature, and not all zero.")
    vector /= np.abs(vector).max()  # Its square could overflow.
    vector /= np.linalg.norm(vector)
    return vector


class Engine(ABC):
    """What takes the steps of a batch. It holds the current iterate of every run.

    It records in arrays of its own kind, which by default are numpy's.
    """

    @abstractmethod
    def advance(self, rows: Array, iterates: Array | None, begin: int) -> None:
        """For each i from `begin` on: record `rows[run, column, i]` and `iterates[run, i]`, then take a step."""

    def empty(self, *shape: int) -> Array:
        """An array to record in."""
        return np.empty(shape)

    @staticmethod
    def fetch(array: Array, indices: Steps | None = None) -> Floats:
        """Such an array in numpy, or only its entries at some indices of the first axis."""
        return np.asarray(array if indices is None else array[indices])


def normalise(rows: Array, n: int, xp: ModuleType = np) -> None:
    """Turn what a step sums into `Column`s, in place, for many steps at once.

    A step gives L, G and ∇L times n·e^max(q, 0), and F times n·e^q, which keeps them from underflowing.
    """
    risk, exp_risk, least = rows[:, Column.LOG_RISK], rows[:, Column.EXP_RISK], rows[:, Column.MIN_MARGIN]
    with np.errstate(all="ignore"):
        inverse = 1 / risk
        for column in (Column.POTENTIAL, Column.RADIAL, Column.PULL, *[Column.GRADIENT_SQUARED] * 2):
            rows[:, column] *= inverse
        risk[:] = xp.log(risk / n) - least.clip(0.0, None)
        exp_risk[:] = xp.log(exp_risk / n) - least


class Stepper(NamedTuple):
    """An engine that takes steps, where it does so, and whether it takes them through `torch.compile`."""

    engine: str
    device: str = "cpu"
    is_compiled: bool = False


class _Cost(NamedTuple):
    """A stepper's seconds: to start, for each step whatever its size, and for each part of a step's work."""

    start: float
    step: float
    activation: float  # for each neuron and sample
    multiplication: float = 5e-11  # in a matrix product
    weight: float = 3e-9  # to update one, and to sum over it
    datum: float = 0.0  # to read an entry of the data, where that outlasts the products of a few neurons
    lanes: int = 1  # Neurons are filled up to a multiple of this.


BLAS_FROM = 2 * 10**7  # Products of so many multiplications are left to BLAS, which has threads of its own.
NUMPY, NUMBA = Stepper("numpy"), Stepper("numba")
# Fitted to an H200's times for five shapes, which docs/performance.md gives. There a compilation took 4 to 16 s.
_GPU = _Cost(start=0.0, step=1.1e-4, activation=1.1e-10, multiplication=4e-14, weight=0.0, datum=3e-12)
COSTS = {
    NUMPY: _Cost(start=0.0, step=1.5e-4, activation=4e-8),
    NUMBA: _Cost(start=1.5, step=5e-7, activation=6e-9, lanes=8),
    Stepper("torch"): _Cost(start=3.0, step=4e-4, activation=3e-8),
    Stepper("torch", is_compiled=True): _Cost(start=30.0, step=1.5e-4, activation=2e-8),
    Stepper("torch", "cuda"): _GPU,
    Stepper("torch", "cuda", is_compiled=True): _GPU._replace(start=10.0, step=1.5e-5, activation=1.5e-11),
}


def step_seconds(stepper: Stepper, shape: Shape) -> float:
    cost, (runs, m, n, d) = COSTS[stepper], shape
    neurons = math.ceil(runs * m / cost.lanes) * cost.lanes
    each = n * (cost.activation + 2 * d * cost.multiplication) + d * cost.weight
    return cost.step + n * d * cost.datum + neurons * each


def _run_seconds(stepper: Stepper, shape: Shape, steps: int) -> float:
    return COSTS[stepper].start + steps * step_seconds(stepper, shape)


def quickest(engines: Container[str], device: str, shape: Shape, steps: int) -> Stepper:
    """Which stepper of these engines should finish first on the device, start-up included."""
    steppers = (stepper for stepper in COSTS if stepper.engine in engines and stepper.device == device)
    return min(steppers, key=lambda stepper: _run_seconds(stepper, shape, steps))


def is_tiny(shape: Shape, steps: int) -> bool:
    """Whether one core can take the steps as quickly as a GPU does.

    The core's start-up is left out, so that a short trial of a run is on the device that a longer one gets.
    """
    steps = max(steps, 1)
    return steps * step_seconds(NUMBA, shape) <= _run_seconds(quickest(["torch"], "cuda", shape, steps), shape, steps)


def gram_pays(shape: Shape, steps: int) -> bool:
    """Whether the products shrink by enough to repay a QR factorisation, which runs well below their speed."""
    runs, m, n, d = shape
    return d >= 2 * n and steps * runs * m * (d - n) >= 8 * n * d
