"""Rough seconds on one core or one GPU, to choose an engine, its device and the length of a chunk.

They depend on the problem's shape alone, never on the clock or the cache, so that a run repeats bit for bit.
"""

import math
from collections.abc import Container
from typing import NamedTuple


class Shape(NamedTuple):
    """The size of a batch: its runs, neurons, samples and features."""

    runs: int
    m: int
    n: int
    d: int


class Stepper(NamedTuple):
    """An engine that takes steps, where it does so, and whether it takes them through `torch.compile`."""

    engine: str
    device: str = "cpu"
    is_compiled: bool = False


class Cost(NamedTuple):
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
_GPU = Cost(start=0.0, step=1.1e-4, activation=1.1e-10, multiplication=4e-14, weight=0.0, datum=3e-12)
COSTS = {
    NUMPY: Cost(start=0.0, step=1.5e-4, activation=4e-8),
    NUMBA: Cost(start=1.5, step=5e-7, activation=6e-9, lanes=8),
    Stepper("torch"): Cost(start=3.0, step=4e-4, activation=3e-8),
    Stepper("torch", is_compiled=True): Cost(start=30.0, step=1.5e-4, activation=2e-8),
    Stepper("torch", "cuda"): _GPU,
    Stepper("torch", "cuda", is_compiled=True): _GPU._replace(start=10.0, step=1.5e-5, activation=1.5e-11),
}


def step_seconds(stepper: Stepper, shape: Shape) -> float:
    cost, (runs, m, n, d) = COSTS[stepper], shape
    neurons = math.ceil(runs * m / cost.lanes) * cost.lanes
    each = n * (cost.activation + 2 * d * cost.multiplication) + d * cost.weight
    return cost.step + n * d * cost.datum + neurons * each


def run_seconds(stepper: Stepper, shape: Shape, steps: int) -> float:
    return COSTS[stepper].start + steps * step_seconds(stepper, shape)


def quickest(engines: Container[str], device: str, shape: Shape, steps: int) -> Stepper:
    """Which stepper of these engines should finish first on the device, start-up included."""
    steppers = (stepper for stepper in COSTS if stepper.engine in engines and stepper.device == device)
    return min(steppers, key=lambda stepper: run_seconds(stepper, shape, steps))


def is_tiny(shape: Shape, steps: int) -> bool:
    """Whether one core can take the steps as quickly as a GPU does.

    The core's start-up is left out, so that a short trial of a run is on the device that a longer one gets.
    """
    steps = max(steps, 1)
    return steps * step_seconds(NUMBA, shape) <= run_seconds(quickest(["torch"], "cuda", shape, steps), shape, steps)


def gram_pays(shape: Shape, steps: int) -> bool:
    """Whether the products shrink by enough to repay a QR factorisation, which runs well below their speed."""
    runs, m, n, d = shape
    return d >= 2 * n and steps * runs * m * (d - n) >= 8 * n * d
