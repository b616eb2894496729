"""Everything that determines a run of gradient descent."""

from dataclasses import dataclass

import numpy as np
import sympy

from bounds.activations import Activation
from bounds.arrays import Floats
from bounds.errors import InputError
from bounds.formula.numbers import positive
from simulations.data.dataset import Dataset


@dataclass(frozen=True)
class Network:
    """f(w; x) = (b/m) Σ_j a_j φ(x·w_j), with fixed `signs` a_j = ±1 and `scale` b."""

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
    """Gradient descent from `start` (m by d) with the exact `stepsize` η̃ = mη."""

    data: Dataset
    network: Network
    start: Floats
    stepsize: sympy.Expr

    def __post_init__(self) -> None:
        object.__setattr__(self, "start", np.array(self.start, dtype=np.float64, order="C"))
        object.__setattr__(self, "stepsize", positive(self.stepsize, "The stepsize"))
        shape = (self.network.width, self.data.d)
        if self.start.shape != shape:
            raise InputError(f"The start must have a row for each neuron, {shape}, not {self.start.shape}.")
        if not np.isfinite(self.start).all():
            raise InputError("The start must consist of finite numbers.")

    @property
    def eta(self) -> sympy.Expr:
        return self.stepsize / self.network.width
