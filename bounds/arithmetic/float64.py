"""Plain float64, with no bound on its errors. It is for searches and plots, and decides nothing."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erf, expit

from bounds.arithmetic.base import Arithmetic, Truth
from bounds.arrays import Floats, Mask

_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "softplus": lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "sigmoid": expit,
    "erf": erf,
    "atan": np.arctan,
}


class Float64(Arithmetic):
    """The arithmetic of plain numpy floats.

    Use it under `np.errstate(all="ignore")`: entering that for each operation would double its cost.
    """

    def rational(self, numerator: int, denominator: int = 1) -> Floats:
        try:
            return np.array([numerator / denominator])
        except OverflowError:
            return np.array([np.nan])

    def pi(self) -> Floats:
        return np.array([np.pi])

    def array(self, floats: ArrayLike) -> Floats:
        return np.atleast_1d(np.asarray(floats, dtype=np.float64))

    def apply(self, function: str, x: Floats) -> Floats:
        return (_FUNCTIONS.get(function) or getattr(np, function))(x)

    def is_finite(self, x: Floats) -> Mask:
        return np.isfinite(x)

    def less_equal(self, a: Floats, b: Floats) -> Truth:
        return Truth(a <= b, a > b)

    def select(self, condition: Truth, a: Floats, b: Floats) -> Floats:
        return np.where(condition.yes, a, np.where(condition.no, b, np.nan))

    def hull(self, a: Floats, b: Floats) -> Floats:
        return (a + b) / 2

    def concatenate(self, values: list[Floats]) -> Floats:
        return np.concatenate(values)

    def sum(self, x: Floats) -> Floats:
        # numpy reduces a short last axis slowly.
        if x.shape[-1] > 16:
            return np.atleast_1d(x.sum(axis=-1))
        return np.atleast_1d(sum((x[..., i] for i in range(1, x.shape[-1])), x[..., 0]))

    def cumsum(self, x: Floats) -> Floats:
        return x.cumsum(axis=0)

    def matmul(self, a: Floats, b: Floats) -> Floats:
        return a @ b


FLOAT64 = Float64()
