"""Interval arithmetic in float64, over whole trajectories at once."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from bounds.arithmetic.base import Arithmetic, Truth
from bounds.arithmetic.wide import EPS, EXPONENT_OF_ZERO, Exponents, Wide
from bounds.arrays import Floats, Mask

__all__ = ["Intervals", "Wide"]

_LIBRARY_ULPS = 8  # Twice the largest error that numpy documents for a float64 function.
_LARGEST_LOGARITHM = 2.0**50
_WIDEST_SPREAD = 400  # In bits, among sums that share an exponent and still keep all their digits.


class Intervals(Arithmetic):
    """The arithmetic of `Wide` intervals, rounded outward so that each result encloses the true value."""

    def active(self) -> AbstractContextManager[object]:
        return np.errstate(all="ignore")

    def rational(self, numerator: int, denominator: int = 1) -> Wide:
        k = numerator.bit_length() - denominator.bit_length()
        fraction = Fraction(numerator, denominator) / Fraction(2) ** k
        nearest = np.array([float(fraction)])
        return Wide.around(nearest, nearest, k, ulps=0 if float(fraction) == fraction else 1)

    def pi(self) -> Wide:
        return Wide.around(np.array([math.pi]), np.array([math.pi]))

    def array(self, floats: ArrayLike) -> Wide:
        return Wide.between(floats, floats)

    def apply(self, function: str, x: Wide) -> Wide:
        return _FUNCTIONS[function](x)

    def is_finite(self, x: Wide) -> Mask:
        return ~np.isnan(x.lo)

    def less_equal(self, a: Wide, b: Wide) -> Truth:
        a_lo, a_hi, b_lo, b_hi, _ = a.aligned(b)
        # Aligning moves the inner end of a tiny interval to 0, which would hide its sign.
        opposite = ((a.lo > 0) & (b.hi <= 0)) | ((a.lo >= 0) & (b.hi < 0))
        return Truth(a_hi <= b_lo, (a_lo > b_hi) | opposite)

    def select(self, condition: Truth, a: Wide, b: Wide) -> Wide:
        chosen = Wide.where(condition.yes, a, b)
        if not condition.unknown.any():
            return chosen
        a_lo, a_hi, b_lo, b_hi, k = a.aligned(b)
        return Wide.where(condition.unknown, Wide.between(np.minimum(a_lo, b_lo), np.maximum(a_hi, b_hi), k), chosen)

    def concatenate(self, values: list[Wide]) -> Wide:
        return Wide(*(np.concatenate([getattr(value, part) for value in values]) for part in ("lo", "hi", "k")))

    def sum(self, x: Wide) -> Wide:
        k = x.k.max(axis=-1)
        lo, hi = x.ends(k[..., None])
        error = (x.shape[-1] - 1) * EPS
        return Wide.between(lo.sum(-1) - error * np.abs(lo).sum(-1), hi.sum(-1) + error * np.abs(hi).sum(-1), k)

    def cumsum(self, x: Wide) -> Wide:
        """Running sums along the first axis.

        Each sum is as sharp as if the terms after it were not there.
        """
        k, so_far = x.k.max(axis=0), np.maximum.accumulate(x.k)
        if ((so_far < k - _WIDEST_SPREAD) & (so_far > EXPONENT_OF_ZERO)).any():
            return self._cumsum_by_doubling(x)
        lo, hi = x.ends(k)
        error = (np.maximum(-lo, hi).cumsum(axis=0).T * (np.arange(len(lo)) * EPS)).T
        return Wide.between(lo.cumsum(axis=0) - error, hi.cumsum(axis=0) + error, k)

    def _cumsum_by_doubling(self, x: Wide) -> Wide:
        """Running sums by adding shifted copies. It is slower, but each sum keeps an exponent of its own."""
        for reach in 1 << np.arange((x.shape[0] - 1).bit_length()):
            x = self.concatenate([x[:reach], x[reach:] + x[:-reach]])
        return x

    def matmul(self, a: Wide, b: Wide) -> Wide:
        (a_mid, a_radius, a_k), (b_mid, b_radius, b_k) = _midpoints(a, axis=-1), _midpoints(b, axis=-2)
        rounding = (a.shape[-1] + 4) * EPS
        radius = np.abs(a_mid) @ (b_radius + rounding * np.abs(b_mid))
        if a_radius.any():
            radius = radius + a_radius @ (np.abs(b_mid) + b_radius)
        middle, radius = a_mid @ b_mid, radius * (1 + rounding)
        return Wide.between(middle - radius, middle + radius, a_k + b_k)


def _midpoints(x: Wide, axis: int) -> tuple[Floats, Floats, Exponents]:
    """The midpoints and radii in units of 2^k, and that k, which is shared along the axis."""
    k = x.k.max(axis=axis, keepdims=True)
    lo, hi = x.ends(k)
    return (lo + hi) / 2, (hi - lo) / 2, k


def _increasing(function: Callable[[Floats], Floats], x: Wide) -> Wide:
    lo, hi = x.ends()
    return Wide.around(function(lo), function(hi), ulps=_LIBRARY_ULPS)


def _patched(value: Wide, mask: Mask, patch: Callable[[], Wide]) -> Wide:
    """Replace the entries that plain floats cannot hold, if there are any."""
    return Wide.where(mask, patch(), value) if mask.any() else value


def _nudged(x: Wide) -> Wide:
    return Wide.around(x.lo, x.hi, x.k, ulps=2)


def _near_identity(function: Callable[[Floats], Floats], x: Wide) -> Wide:
    """Enclose an increasing function that is x(1 + O(x)) at 0."""
    return _patched(_increasing(function, x), x.k < -60, lambda: _nudged(x))


def _near_exp(function: Callable[[Floats], Floats], x: Wide) -> Wide:
    """Enclose an increasing function that is eˣ(1 + O(eˣ)) at −∞."""
    return _patched(_increasing(function, x), x.ends()[1] < -600, lambda: _nudged(_exp(x)))


def _exp(x: Wide) -> Wide:
    lo, hi = x.ends()
    if -600 < lo.min() and hi.max() < 600:
        return Wide.around(np.exp(lo), np.exp(hi), ulps=_LIBRARY_ULPS)
    hi = np.where(hi > _LARGEST_LOGARITHM, np.nan, np.maximum(hi, -_LARGEST_LOGARITHM))
    k = np.nan_to_num(np.rint(hi / math.log(2)))
    shift = k * math.log(2)
    error = (np.abs(shift) + np.abs(lo - shift).clip(max=800)) * (2 * EPS)
    return Wide.around(np.exp(lo - shift - error), np.exp(hi - shift + error), k.astype(np.int64), _LIBRARY_ULPS)


def _log(x: Wide) -> Wide:
    lo, hi, shift = np.log(x.lo), np.log(x.hi), x.k * math.log(2)
    error = np.abs(lo) * (_LIBRARY_ULPS * EPS) + np.abs(shift) * (2 * EPS)
    return Wide.between(lo + shift - error, hi + shift + error)


def _log1p(x: Wide) -> Wide:
    return _patched(_near_identity(np.log1p, x), x.k > 900, lambda: _log(x + Wide.between(1, 1)))


def _expm1(x: Wide) -> Wide:
    return _patched(_near_identity(np.expm1, x), x.ends()[1] > 600, lambda: _exp(x) - Wide.between(1, 1))


def _sqrt(x: Wide) -> Wide:
    odd = 1 + (x.k & 1)
    return Wide.around(np.sqrt(x.lo * odd), np.sqrt(x.hi * odd), x.k >> 1)


def _erf(x: Wide) -> Wide:
    from scipy.special import erf

    return _increasing(erf, x)


def _wave(function: Callable[[Floats], Floats], x: Wide) -> Wide:
    """Enclose sine or cosine, which move no faster than their argument."""
    lo, hi = x.ends()
    value = function(lo)
    radius = (hi - lo + np.abs(value) * (_LIBRARY_ULPS * EPS)) * (1 + 4 * EPS)
    return Wide.around(np.maximum(value - radius, -1), np.minimum(value + radius, 1))


_FUNCTIONS: dict[str, Callable[[Wide], Wide]] = {
    "exp": _exp,
    "log": _log,
    "log1p": _log1p,
    "expm1": _expm1,
    "softplus": lambda x: _near_exp(lambda z: np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z))), x),
    "sigmoid": lambda x: _near_exp(lambda z: 1 / (1 + np.exp(-z)), x),
    "sqrt": _sqrt,
    "abs": abs,
    "tanh": lambda x: _near_identity(np.tanh, x),
    "atan": lambda x: _near_identity(np.arctan, x),
    "erf": _erf,
    "sin": lambda x: _wave(np.sin, x),
    "cos": lambda x: _wave(np.cos, x),
}
