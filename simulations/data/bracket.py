"""Evidence in floats that a margin is nearly the best, or that there is none to find."""

from typing import NamedTuple

import numpy as np

from bounds.arrays import Floats

GAP = 0.01
LEAST_MARGIN = 1e-10  # As a share of the largest norm.


class Bracket(NamedTuple):
    """The best margin lies between the margin along `direction` and the norm of a mean of the y·x, by `weights`."""

    direction: Floats
    weights: Floats

    def upper(self, x: Floats, y: Floats | float = 1.0) -> float:
        """The norm of that mean."""
        weights = np.maximum(self.weights, 0)
        return float(np.linalg.norm((weights / weights.sum() * y) @ x))

    @np.errstate(all="ignore")
    def is_tight(self, x: Floats, y: Floats | float = 1.0) -> bool:
        """Whether the direction is within GAP of the best, or else no margin is above LEAST_MARGIN."""
        lower, upper = (y * (x @ self.direction)).min() / np.linalg.norm(self.direction), self.upper(x, y)
        radius = np.sqrt(np.einsum("ij,ij->i", x, x).max())
        return bool(np.inf > lower >= (1 - GAP) * upper > 0 or upper < LEAST_MARGIN * radius < np.inf)
