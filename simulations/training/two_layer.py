"""Two-layer networks as an experiment sees them: their runs, and what is measured at an iterate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit
from sympy import Expr

from bounds.activations import Activation, z
from bounds.arithmetic import Scope
from bounds.arithmetic.float64 import FLOAT64
from bounds.arrays import Floats
from bounds.descent.iterate import Iterate, Model
from bounds.descent.vocabulary import q_i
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


@np.errstate(all="ignore")
def accuracy(network: Network, data: Dataset, w: Floats) -> float:
    """The share of the points that the network classifies correctly."""
    return float(np.mean(_at(network, data, w).value(q_i) > 0))


def neuron_margins(network: Network, data: Dataset, w: Floats) -> Floats:
    """min_i y_i a_j x_i·w_j / ‖w_j‖ for each neuron j."""
    margins: Floats = (np.outer(network.signs, data.y) * (w @ data.x.T)).min(axis=1) / np.linalg.norm(w, axis=1)
    return margins


@np.errstate(all="ignore")
def sharpness(network: Network, data: Dataset, w: Floats) -> float:
    """The top eigenvalue of ∇²L = mean of ℓ″(q_i) ∇q_i ∇q_iᵀ + ℓ′(q_i) ∇²q_i."""
    at, b = _at(network, data, w), float(network.scale)
    margins = b * at.value(q_i)[0]
    gains = b / network.width * np.outer(network.signs, data.y)  # The weight of φ(x_i·w_j) in q_i.
    slopes = gains * at.slopes[0].T
    bends = gains * Scope(FLOAT64, {z: at.z[0].T}).value(_second_derivative(network.activation))
    pull = expit(-margins) / data.n

    def product(vector: Floats) -> Floats:
        moved = vector.reshape(w.shape) @ data.x.T
        image: Floats = (pull * (expit(margins) * (slopes * moved).sum(axis=0) * slopes - bends * moved)) @ data.x
        return image.ravel()

    return top_eigenvalue(product, w.size)


def _at(network: Network, data: Dataset, w: Floats) -> Iterate:
    """The network at these weights in plain floats, without its scale."""
    phi, signs = network.activation, FLOAT64.array([network.signs])
    return Iterate(Model(Scope(FLOAT64), data.x, data.y, signs, phi.phi, phi.derivative), w[None])


@cache
def _second_derivative(activation: Activation) -> Expr:
    return activation.phi.diff(z, 2)
