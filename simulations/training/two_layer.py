"""Two-layer networks as an experiment sees them: their runs, and what is measured at an iterate."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import sympy
from scipy.special import expit

from bounds.activations import Activation, z
from bounds.arrays import Floats
from simulations import engines
from simulations.data.dataset import Dataset
from simulations.engines.chunk import Chunk
from simulations.problem import Network, Problem
from simulations.training.history import Run
from simulations.training.sharpness import top_eigenvalue


@dataclass(frozen=True, eq=False)
class TwoLayer:
    """Runs of one network on one data set."""

    data: Dataset
    network: Network
    runs: Sequence[Run]
    device: str = "cpu"
    engine: str = "auto"

    def problems(self, starts: Sequence[Floats]) -> list[Problem]:
        return [
            Problem(self.data, self.network, start, run.stepsize) for start, run in zip(starts, self.runs, strict=True)
        ]

    def descend(self, starts: Sequence[Floats], steps: int, chunk_steps: int | None = None) -> Iterator[list[Chunk]]:
        return engines.descend(
            self.problems(starts), steps, engine=self.engine, device=self.device, chunk_steps=chunk_steps
        )


def accuracy(network: Network, data: Dataset, w: Floats) -> float:
    return float(np.mean(_margins(network, data, w @ data.x.T) > 0))


def neuron_margins(network: Network, data: Dataset, w: Floats) -> Floats:
    """min_i y_i a_j x_i·w_j / ‖w_j‖ for each neuron j."""
    margins: Floats = (np.outer(network.signs, data.y) * (w @ data.x.T)).min(axis=1) / np.linalg.norm(w, axis=1)
    return margins


def sharpness(network: Network, data: Dataset, w: Floats) -> float:
    """The top eigenvalue of ∇²L = mean of ℓ″(q_i) ∇q_i ∇q_iᵀ + ℓ′(q_i) ∇²q_i."""
    inputs = w @ data.x.T
    margins = _margins(network, data, inputs)
    slopes, bends = (_gains(network, data) * _derivative(network.activation, order)(inputs) for order in (1, 2))
    pull = expit(-margins) / data.n

    def product(vector: Floats) -> Floats:
        moved = vector.reshape(w.shape) @ data.x.T
        image: Floats = (pull * (expit(margins) * (slopes * moved).sum(axis=0) * slopes - bends * moved)) @ data.x
        return image.ravel()

    return top_eigenvalue(product, w.size)


def _margins(network: Network, data: Dataset, inputs: Floats) -> Floats:
    margins: Floats = (_gains(network, data) * _derivative(network.activation, 0)(inputs)).sum(axis=0)
    return margins


def _gains(network: Network, data: Dataset) -> Floats:
    """The weight of φ(x_i·w_j) in q_i."""
    return float(network.scale / network.width) * np.outer(network.signs, data.y)


@cache
def _derivative(activation: Activation, order: int) -> Callable[[Floats], Floats]:
    primitives = {"softplus": lambda x: np.logaddexp(0, x), "sigmoid": expit}
    function: Callable[[Floats], Floats] = sympy.lambdify(z, activation.phi.diff(z, order), [primitives, "numpy"])
    return function
