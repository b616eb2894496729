"""Arithmetic at any precision, on numpy arrays of Arb balls or of mpmath numbers."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import mpmath
import numpy as np
from flint import arb, arb_mat
from numpy.typing import ArrayLike, NDArray

from bounds.arithmetic.base import Arithmetic, Truth
from bounds.arrays import Mask
from bounds.threads import arb_precision

Objects = NDArray[np.object_]


def _each(function: Callable[..., Any], *arrays: Any) -> Objects:
    with np.errstate(all="ignore"):  # Reading a NaN raises a hardware flag, which numpy would report.
        result: Objects = np.frompyfunc(function, len(arrays), 1)(*arrays)
    return result


class _Precise(Arithmetic):
    """What `Balls` and `Digits` share: operations on numpy arrays of Python objects."""

    @abstractmethod
    def _number(self, value: float | int) -> Any: ...

    @abstractmethod
    def _enclose(self, a: Any, b: Any) -> Any: ...

    def rational(self, numerator: int, denominator: int = 1) -> Objects:
        return np.array([self._number(numerator) / self._number(denominator)], dtype=object)

    def array(self, floats: ArrayLike) -> Objects:
        return _each(self._number, np.atleast_1d(np.asarray(floats, dtype=np.float64)))

    def less_equal(self, a: Objects, b: Objects) -> Truth:
        # Overlapping balls answer False to both questions.
        finite = self.is_finite(a) & self.is_finite(b)
        return Truth((a <= b) & finite, (a > b) & finite)

    def select(self, condition: Truth, a: Objects, b: Objects) -> Objects:
        return _each(
            lambda yes, no, a, b: a if yes else b if no else self._enclose(a, b), *vars(condition).values(), a, b
        )

    def floor(self, x: Objects) -> Objects:
        floors: Objects = self.apply("floor", x)
        return floors

    def concatenate(self, values: list[Objects]) -> Objects:
        return np.concatenate(values)

    def sum(self, x: Objects) -> Objects:
        return np.atleast_1d(np.asarray(x.sum(axis=-1), dtype=object))

    def cumsum(self, x: Objects) -> Objects:
        return x.cumsum(axis=0)

    def matmul(self, a: Objects, b: Objects) -> Objects:
        return np.asarray(a @ b)


class Balls(_Precise):
    """Arb's ball arithmetic: every result encloses the true value. Only this may call a claim refuted."""

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def active(self) -> AbstractContextManager[object]:
        return arb_precision(self.bits)

    def pi(self) -> Objects:
        return np.array([arb.pi()], dtype=object)

    def apply(self, function: str, x: Objects) -> Objects:
        enclose = _BALL_FUNCTIONS.get(function) or getattr(arb, function)
        # Arb gives a finite answer for sin(NaN), but a function of something undefined is undefined.
        return _each(lambda ball: enclose(ball) if ball.is_finite() else arb("nan"), x)

    def is_finite(self, x: Objects) -> Mask:
        return _each(arb.is_finite, x).astype(bool)

    def matmul(self, a: Objects, b: Objects) -> Objects:
        if a.size * b.shape[-1] < 500:
            return super().matmul(a, b)
        product = np.vectorize(_matrix_product, otypes=[object], signature="(i,j),(j,k)->(i,k)")
        return np.asarray(product(a, b))

    def _number(self, value: float | int) -> arb:
        return arb(value)

    def _enclose(self, a: arb, b: arb) -> arb:
        return a.union(b)


def _matrix_product(a: Objects, b: Objects) -> Objects:
    return np.array((arb_mat(a.tolist()) * arb_mat(b.tolist())).tolist(), dtype=object)


_BALL_FUNCTIONS: dict[str, Callable[[arb], arb]] = {
    "abs": lambda x: abs(x).nonnegative_part(),
    "softplus": lambda x: x + (-x).exp().log1p() if x > 0 else x.exp().log1p(),
    "sigmoid": lambda x: 1 / (1 + (-x).exp()),
}


class Digits(_Precise):
    """mpmath at a number of decimal digits, in a context of its own. It gives values, not guarantees.

    A division by zero raises ZeroDivisionError.
    """

    def __init__(self, digits: int) -> None:
        self.context = mpmath.MPContext()
        self.context.dps = digits

    def pi(self) -> Objects:
        return np.array([+self.context.pi], dtype=object)

    def apply(self, function: str, x: Objects) -> Objects:
        mp = self.context
        special = {"abs": abs, "softplus": lambda z: mp.log1p(mp.exp(z))}
        evaluate = special.get(function) or getattr(mp, function)
        return _each(lambda value: value if isinstance(value, mp.mpf) else mp.nan, _each(evaluate, x))

    def is_finite(self, x: Objects) -> Mask:
        return _each(self.context.isfinite, x).astype(bool)

    def _number(self, value: float | int) -> Any:
        return self.context.mpf(value)

    def _enclose(self, a: Any, b: Any) -> Any:
        return a if a == b else self.context.nan
