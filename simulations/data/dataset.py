"""A labelled data set."""

from dataclasses import dataclass

import numpy as np
import sympy

from bounds.arrays import Floats
from bounds.errors import InputError


@dataclass(frozen=True, eq=False)
class Dataset:
    """Points `x` (n by d) with labels `y` of ±1.

    The floats are the data, taken as exact, unless `exact` gives the true coordinates that they round.
    `scale` is the factor by which the original points were multiplied, and `notes` say how they were read.
    """

    name: str
    x: Floats
    y: Floats
    exact: tuple[tuple[sympy.Expr, ...], ...] | None = None
    scale: float = 1.0
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "x", np.ascontiguousarray(self.x, dtype=np.float64))
        object.__setattr__(self, "y", np.ascontiguousarray(self.y, dtype=np.float64))
        if self.x.ndim != 2 or self.x.size == 0 or self.y.shape != self.x.shape[:1]:
            raise InputError(f"Data must be n by d points and n labels, not {self.x.shape} and {self.y.shape}.")
        if not np.isfinite(self.x).all():
            raise InputError("The points must be finite numbers.")
        if not np.isin(self.y, (-1, 1)).all():
            raise InputError("The labels must be +1 or -1.")

    @property
    def n(self) -> int:
        return int(self.x.shape[0])

    @property
    def d(self) -> int:
        return int(self.x.shape[1])
