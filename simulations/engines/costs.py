"""Rough seconds on one core, to choose an engine and the length of a chunk.

They depend on the problem's shape alone, never on the clock or the cache, so that a run repeats bit for bit.
"""

import math
from typing import NamedTuple


class Shape(NamedTuple):
    """The size of a batch: its runs, neurons, samples and features."""

    runs: int
    m: int
    n: int
    d: int


class Cost(NamedTuple):
    """An engine's seconds: to start, for each step whatever its size, and for each value of the activation."""

    start: float
    step: float
    activation: float  # for each neuron and sample
    lanes: int = 1  # Neurons are filled up to a multiple of this.


MULTIPLICATION = 5e-11  # in a matrix product
WEIGHT = 3e-9  # to update one, and to sum over it
COSTS = {
    "numpy": Cost(start=0.0, step=1.5e-4, activation=4e-8),
    "numba": Cost(start=1.5, step=5e-7, activation=6e-9, lanes=8),
    "torch": Cost(start=3.0, step=4e-4, activation=3e-8),
}


def step_seconds(engine: str, shape: Shape) -> float:
    cost = COSTS[engine]
    neurons = math.ceil(shape.runs * shape.m / cost.lanes) * cost.lanes
    return cost.step + neurons * (shape.n * (cost.activation + 2 * shape.d * MULTIPLICATION) + shape.d * WEIGHT)


def quickest(shape: Shape, steps: int) -> str:
    """Which of numpy and numba should finish first, start-up included."""
    return min(("numpy", "numba"), key=lambda engine: COSTS[engine].start + steps * step_seconds(engine, shape))


def gram_pays(shape: Shape, steps: int) -> bool:
    """Whether the products shrink by enough to repay a QR factorisation, which runs well below their speed."""
    runs, m, n, d = shape
    return d >= 2 * n and steps * runs * m * (d - n) >= 8 * n * d
