"""Two-layer networks: their runs in an experiment, and what is measured at an iterate, in floats."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from sympy import Expr, exp

from bounds.activations import Activation, z
from bounds.arithmetic import Scope, Wide
from bounds.arrays import Array, Floats
from bounds.descent.dynamics import PLAIN
from bounds.descent.iterate import Iterate
from bounds.slopes import left_slope, tidied
from bounds.symbols.quantity import Observable
from simulations import engines
from simulations.data.dataset import Dataset
from simulations.engines.chunk import Chunk
from simulations.engines.program import NUMPY, Library, activation_program, loss_program
from simulations.problem import Network, Problem
from simulations.training.history import TrainingRun
from simulations.training.sharpness import top_eigenvalue


@dataclass(frozen=True, eq=False)
class TwoLayer:
    """Runs of one network on one data set."""

    data: Dataset
    network: Network
    runs: Sequence[TrainingRun]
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


class EmpiricalRisk:
    """The mean of ℓ(q_i) as a function of w, where q_i = Σ_j gains_ji φ(x_i·w_j).

    `activation` is φ and φ′. The points go to the library's device once.
    """

    def __init__(
        self, x: Floats, gains: Floats, activation: tuple[Expr, Expr], loss: Activation, library: Library = NUMPY
    ) -> None:
        self.library, self.x, self.gains = library, library.put(x), library.put(gains)
        slope = loss.derivative_by_rules
        self.activate = activation_program("function", *activation, _derivative(activation[1])).on_arrays(library)
        self.loss_derivatives = loss_program(loss.name, slope, _derivative(slope)).on_arrays(library)

    @classmethod
    def of(cls, network: Network, data: Dataset, library: Library = NUMPY) -> "EmpiricalRisk":
        """A network's logistic risk on some data."""
        gains = float(network.scale) / network.width * np.outer(network.signs, data.y)
        return cls(data.x, gains, (network.activation.phi, network.activation.derivative), PLAIN.loss, library)

    @np.errstate(all="ignore")
    def accuracy(self, w: Floats) -> float:
        """The share of the points that the network classifies correctly."""
        margins, _, _ = self._margins(w)
        return int((margins > 0).sum()) / len(margins)

    def sharpness(self, w: Floats) -> float:
        """The top eigenvalue of the Hessian, closely enough for a plot."""
        mantissa, exponent = self.scaled_sharpness(w)
        return mantissa * math.exp(exponent)

    @np.errstate(all="ignore")
    def scaled_sharpness(self, w: Floats, **options: Any) -> tuple[float, float]:
        """The top eigenvalue of ∇²L = mean of ℓ″(q_i) ∇q_i ∇q_iᵀ + ℓ′(q_i) ∇²q_i, as mantissa·e^exponent.

        It shrinks with the risk, below the range of a float. The `options` are those of `top_eigenvalue`.
        """
        margins, slopes, curvatures = self._margins(w)
        first, second, *shared = self.loss_derivatives(margins)
        exponents = shared[0] if shared else 0 * margins
        shares = self.library.xp.exp(exponents - exponents.max()) / len(margins)
        outer, diagonal = shares * second, shares * first * curvatures

        def product(vectors: Floats) -> Floats:
            moved = self.library.put(vectors).reshape(-1, *w.shape) @ self.x.T
            along = (slopes * moved).sum(1) * outer
            return self.library.get((along[:, None] * slopes + diagonal * moved) @ self.x).reshape(vectors.shape)

        return top_eigenvalue(product, w.size, **options), float(exponents.max())

    def _margins(self, w: Floats) -> tuple[Array, Array, Array]:
        """The margins q_i, and their first and second derivatives in each x_i·w_j."""
        values, slopes, curvatures = (self.gains * part for part in self.activate(self.library.put(w) @ self.x.T))
        return values.sum(0), slopes, curvatures


def neuron_margins(network: Network, data: Dataset, w: Floats) -> Floats:
    """min_i y_i a_j x_i·w_j / ‖w_j‖ for each neuron j."""
    margins: Floats = (np.outer(network.signs, data.y) * (w @ data.x.T)).min(axis=1) / np.linalg.norm(w, axis=1)
    return margins


@lru_cache(maxsize=64)
def _derivative(formula: Expr) -> Expr:
    return left_slope(tidied(formula))


def _sharpness_at(at: Iterate) -> Wide:
    model, signs = at.model, at.model.signs.middle()
    gains = np.outer(signs, model.y.middle()) / signs.size
    risk = EmpiricalRisk(model.x.middle(), gains, (model.phi, model.derivative), model.dynamics.loss)
    found = np.array([risk.scaled_sharpness(w, tolerance=1e-8, vectors=20) for w in at.w.middle()])
    mantissas, exponents = (Wide.between(column, column) for column in np.hsplit(found, 2))
    value: Wide = mantissas * Scope(at.arithmetic, {z: exponents}).value(exp(z))
    return value


SHARPNESS = Observable("sharpness", _sharpness_at, r"\lambda_{\max}", "the top eigenvalue of the risk's Hessian")
"""The quantity of trajectories, for any loss. It is found in floats, so no claim may rest on it."""
