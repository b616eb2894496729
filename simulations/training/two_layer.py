"""Two-layer networks as an experiment sees them: their runs, and what is measured at an iterate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from bounds.activations import Activation, z
from bounds.arrays import Array, Floats
from bounds.slopes import left_slope, tidied
from simulations import engines
from simulations.data.dataset import Dataset
from simulations.engines.chunk import Chunk
from simulations.engines.program import Program, Writer, without_cancellation
from simulations.problem import Network, Problem
from simulations.training.history import Run
from simulations.training.library import NUMPY, Library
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


class Gauge:
    """Measures a network's iterates on some points, which go to the library's device once."""

    def __init__(self, network: Network, data: Dataset, library: Library = NUMPY) -> None:
        self.library, self.x = library, library.put(data.x)
        self.gains = library.put(float(network.scale) / network.width * np.outer(network.signs, data.y))
        """The weight of φ(x_i·w_j) in the margin q_i."""
        self.activate = _program(network.activation).on_arrays(library.xp, library.put, lambda: library.special)

    @np.errstate(all="ignore")
    def accuracy(self, w: Floats) -> float:
        """The share of the points that the network classifies correctly."""
        margins, _, _ = self._at(w)
        return int((margins > 0).sum()) / len(margins)

    @np.errstate(all="ignore")
    def sharpness(self, w: Floats) -> float:
        """The top eigenvalue of ∇²L = mean of ℓ″(q_i) ∇q_i ∇q_iᵀ + ℓ′(q_i) ∇²q_i."""
        margins, slopes, bends = self._at(w)
        expit = self.library.special.expit
        pull, damping = expit(-margins) / len(margins), expit(margins)

        def product(vector: Array) -> Array:
            moved = vector.reshape(w.shape) @ self.x.T
            return ((pull * (damping * (slopes * moved).sum(0) * slopes - bends * moved)) @ self.x).ravel()

        return top_eigenvalue(product, w.size, library=self.library)

    def _at(self, w: Floats) -> tuple[Array, Array, Array]:
        """The margins q_i, and their first and second derivatives in each x_i·w_j."""
        values, slopes, bends = (self.gains * part for part in self.activate(self.library.put(w) @ self.x.T))
        return values.sum(0), slopes, bends


def neuron_margins(network: Network, data: Dataset, w: Floats) -> Floats:
    """min_i y_i a_j x_i·w_j / ‖w_j‖ for each neuron j."""
    margins: Floats = (np.outer(network.signs, data.y) * (w @ data.x.T)).min(axis=1) / np.linalg.norm(w, axis=1)
    return margins


@cache
def _program(activation: Activation) -> Program:
    """The program z ↦ (φ(z), φ′(z), φ″(z))."""
    writer = Writer(f"activation {activation.name}", [z])
    formulas = (activation.phi, activation.derivative, left_slope(tidied(activation.derivative_by_rules)))
    return writer.program(*(writer.write(without_cancellation(formula)) for formula in formulas))
