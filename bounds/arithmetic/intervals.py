"""Interval arithmetic in float64, over whole trajectories at once."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from bounds.arithmetic.base import Arithmetic, Truth
from bounds.arithmetic.wide import EPS, EXPONENT_OF_ZERO, Unit, Wide, in_range
from bounds.arrays import Floats, Mask

__all__ = ["Intervals", "Wide"]

_LIBRARY_ULPS = 8  # Twice the largest error that numpy documents for a float64 function.
_LARGEST_LOGARITHM = 2.0**50
_TAIL = 144  # Below 2^−144 a function that tends to x, or to eˣ, is that to far more digits than a float has.
_WIDEST_SPREAD = 400  # In bits, among sums that share an exponent and still keep all their digits.


class Intervals(Arithmetic):
    """The arithmetic of `Wide` intervals, rounded outward so that each result encloses the true value."""

    def active(self) -> AbstractContextManager[object]:
        return np.errstate(all="ignore")

    def rational(self, numerator: int, denominator: int = 1) -> Wide:
        return _rational(numerator, denominator)

    def pi(self) -> Wide:
        return Wide.around(np.array([math.pi]), np.array([math.pi]))

    def array(self, floats: ArrayLike) -> Wide:
        points = np.array(floats, np.float64, copy=None, ndmin=1)
        return Wide.between(points, points)

    def apply(self, function: str, x: Wide) -> Wide:
        return _FUNCTIONS[function](x)

    def is_finite(self, x: Wide) -> Mask:
        return ~np.isnan(x.lo)

    def less_equal(self, a: Wide, b: Wide) -> Truth:
        a_lo, a_hi, b_lo, b_hi, _ = a.aligned(b)
        if a.is_plain and b.is_plain:
            return Truth(a_hi <= b_lo, a_lo > b_hi)
        # Aligning moves the inner end of a tiny interval to 0, which would hide its sign.
        opposite = ((a.lo > 0) & (b.hi <= 0)) | ((a.lo >= 0) & (b.hi < 0))
        return Truth(a_hi <= b_lo, (a_lo > b_hi) | opposite)

    def select(self, condition: Truth, a: Wide, b: Wide) -> Wide:
        chosen = Wide.where(condition.yes, a, b)
        if not condition.unknown.any():
            return chosen
        a_lo, a_hi, b_lo, b_hi, k = a.aligned(b)
        return Wide.where(condition.unknown, Wide(np.minimum(a_lo, b_lo), np.maximum(a_hi, b_hi), k), chosen)

    def concatenate(self, values: list[Wide]) -> Wide:
        return Wide.concatenate(values)

    def sum(self, x: Wide) -> Wide:
        return _sum(x)

    def cumsum(self, x: Wide) -> Wide:
        """Running sums along the first axis.

        Each sum is as sharp as if the terms after it were not there.
        """
        if not x.is_moderate:
            so_far = np.maximum.accumulate(x.exponents())
            if ((so_far < so_far[-1] - _WIDEST_SPREAD) & (so_far > EXPONENT_OF_ZERO)).any():
                return self._cumsum_by_doubling(x)
        lo, hi, k = x.along(axis=0)
        error = (np.maximum(-lo, hi).cumsum(axis=0).T * (np.arange(len(lo)) * EPS)).T
        return Wide.between(lo.cumsum(axis=0) - error, hi.cumsum(axis=0) + error, k)

    def _cumsum_by_doubling(self, x: Wide) -> Wide:
        """Running sums by adding shifted copies. It is slower, but each sum keeps an exponent of its own."""
        for reach in 1 << np.arange((x.shape[0] - 1).bit_length()):
            x = self.concatenate([x[:reach], x[reach:] + x[:-reach]])
        return x

    def matmul(self, a: Wide, b: Wide) -> Wide:
        (a_mid, a_radius, a_k), (b_mid, b_radius, b_k) = _midpoints(a, axis=-1), _midpoints(b, axis=-2)
        rounding, a_size, b_size = (a.shape[-1] + 4) * EPS, np.abs(a_mid), np.abs(b_mid)
        # One factor is often the data, whose points are many and have no radii.
        if a_radius is None:
            radius = _times(a_size, rounding * b_size + (0 if b_radius is None else b_radius))
        else:
            radius = _times(rounding * a_size + a_radius, b_size)
            if b_radius is not None:
                radius += _times(a_size + a_radius, b_radius)
        radius *= 1 + rounding
        middle = _times(a_mid, b_mid)
        return Wide.between(middle - radius, middle + radius, a_k + b_k)


@lru_cache(maxsize=1024)
def _rational(numerator: int, denominator: int) -> Wide:
    k = numerator.bit_length() - denominator.bit_length()
    k = k if abs(k) > _TAIL else 0
    fraction = Fraction(numerator, denominator) / Fraction(2) ** k
    nearest = np.array([float(fraction)])
    return Wide(nearest, nearest, k) if float(fraction) == fraction else Wide.around(nearest, nearest, k)


@in_range
def _sum(x: Wide) -> Wide:
    lo, hi, k = (x.lo, x.hi, 0) if x.is_plain else x.along(axis=-1)
    # numpy sums a short last axis slowly. The bound on the error holds for any order of the terms.
    ones, error = np.ones(x.shape[-1]), (x.shape[-1] - 1) * EPS
    below, above = lo @ ones - error * (np.abs(lo) @ ones), hi @ ones + error * (np.abs(hi) @ ones)
    return Wide.between(below, above, k if isinstance(k, int) else k[..., 0])


def _times(a: Floats, b: Floats) -> Floats:
    """a @ b. A stack that meets one matrix is taken in one product, which lays that matrix's long axis innermost."""
    if a.ndim == 2 < b.ndim:
        return _times(b.mT, a.T).mT
    if b.ndim == 2 < a.ndim:
        return (a.reshape(-1, a.shape[-1]) @ b).reshape(*a.shape[:-1], -1)
    return a @ b


def _midpoints(x: Wide, axis: int) -> tuple[Floats, Floats | None, Unit]:
    """The midpoints and radii in units of 2^k, and that k, which is shared along the axis. Points have no radii."""
    lo, hi, k = x.along(axis)
    return (lo, None, k) if lo is hi else ((lo + hi) / 2, (hi - lo) / 2, k)


def _increasing(function: Callable[[Floats], Floats], x: Wide, k: Unit = 0) -> Wide:
    """Enclose 2^k·function(x/2^k)."""
    lo, hi = x.ends(k)
    return Wide.around(function(lo), function(hi), k, _LIBRARY_ULPS)


def _patched(value: Wide, mask: Mask, patch: Callable[[], Wide]) -> Wide:
    """Replace the entries that plain floats cannot hold, if there are any."""
    return Wide.where(mask, patch(), value) if mask.any() else value


def _near_identity(function: Callable[[Floats], Floats], x: Wide) -> Wide:
    """Enclose an increasing function that is cx(1 + O(x)) at 0, so that it commutes with scaling there."""
    if x.is_plain:
        return _increasing(function, x)
    exponents = x.exponents()
    k = np.where(exponents > EXPONENT_OF_ZERO, np.minimum(exponents + _TAIL, 0), 0)
    return _increasing(function, x, k if k.min(initial=0) < -_TAIL else 0)


def _near_exp(function: Callable[[Floats], Floats], x: Wide) -> Wide:
    """Enclose an increasing function that is eˣ(1 + O(eˣ)) at −∞, so that a shift there only scales it."""
    lo, hi = x.ends()
    if hi.min(initial=0) > -600:
        return Wide.around(function(lo), function(hi), ulps=_LIBRARY_ULPS)
    hi = np.maximum(hi, -_LARGEST_LOGARITHM)
    k = np.fmin(np.rint(hi / math.log(2)) + _TAIL, 0) * (far := hi < -600)
    shift = k * math.log(2)
    error = (800 * far - 2 * shift) * EPS  # The function is 0 where its argument is more than 800 in size.
    return Wide.around(function(lo - shift - error), function(hi - shift + error), k.astype(np.int64), _LIBRARY_ULPS)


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
    x = x.normalised()
    lo, hi, shift = np.log(x.lo), np.log(x.hi), x.k * math.log(2)
    error = np.abs(lo) * (_LIBRARY_ULPS * EPS) + np.abs(shift) * (2 * EPS)
    return Wide.between(lo + shift - error, hi + shift + error)


def _log1p(x: Wide) -> Wide:
    value = _near_identity(np.log1p, x)
    return value if x.is_plain else _patched(value, x.exponents() > 900, lambda: _log(x + _rational(1, 1)))


def _expm1(x: Wide) -> Wide:
    return _patched(_near_identity(np.expm1, x), x.ends()[1] > 600, lambda: _exp(x) - _rational(1, 1))


@in_range
def _sqrt(x: Wide) -> Wide:
    odd = 1 + (x.k & 1)
    return Wide.around(np.sqrt(x.lo * odd), np.sqrt(x.hi * odd), x.k >> 1)


def _erf(x: Wide) -> Wide:
    from scipy.special import erf

    return _near_identity(erf, x)


def _wave(function: Callable[[Floats], Floats], x: Wide) -> Wide:
    """Enclose sine or cosine, which move no faster than their argument."""
    lo, hi = x.normalised().ends()
    value = function(lo)
    radius = (hi - lo + np.abs(value) * (_LIBRARY_ULPS * EPS)) * (1 + 4 * EPS)
    return Wide.around(np.maximum(value - radius, -1), np.minimum(value + radius, 1))


def _sin(x: Wide) -> Wide:
    value = _wave(np.sin, x)
    return value if x.is_plain else _patched(value, x.exponents() < 0, lambda: _near_identity(np.sin, x))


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
    "sin": _sin,
    "cos": lambda x: _wave(np.cos, x),
}
