"""Interval arithmetic in float64, over whole trajectories at once.

A value is a `Wide`: an array of intervals [lo, hi]·2^k, with an integer k of their own where floats would overflow or
underflow. The width of an interval is its rounding allowance. Use them under `np.errstate(all="ignore")`.

Most arrays are *plain*: their k is the number 0, and an operation on them is a few passes of float arithmetic. The
processor's flags tell when one of those passes left the range of floats, and the operation is then done again with an
exponent for each entry.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bounds.arithmetic.base import Arithmetic, Truth
from bounds.arrays import Floats, Mask
from bounds.threads import cached_property

Exponents = NDArray[np.int64]
Unit = Exponents | int
"""An exponent for each entry, or the number 0."""

EPS = 2.0**-52
_EXPONENT_OF_ZERO = -(2**60)
_LEAST_SHIFT = -480  # The product of two numbers shifted this far is still a normal float.
_MODERATE = 250  # Numbers between 2^−250 and 2^250 need no exponent, and keep their digits beside shifted ones.
_SUBNORMAL_ULP = 2.0**-1074
_LIBRARY_ULPS = 8  # Twice the largest error that numpy documents for a float64 function.
_LARGEST_LOGARITHM = 2.0**50
_TAIL = 144  # Below 2^−144 a function that tends to x, or to eˣ, is that to far more digits than a float has.
_WIDEST_SPREAD = 400  # In bits, among sums that share an exponent and still keep all their digits.

_Operation = TypeVar("_Operation", bound=Callable[..., "Wide"])


def _in_range(operation: _Operation) -> _Operation:
    """An operation on intervals that is done again on normalised ones if any float overflows or underflows in it."""

    @wraps(operation)
    def guarded(*operands: "Wide") -> "Wide":
        try:
            with np.errstate(over="raise", under="raise"):
                return operation(*operands)
        except FloatingPointError:
            return operation(*(_blunted(operand.normalised()) for operand in operands))

    return cast(_Operation, guarded)


@dataclass(frozen=True, eq=False)
class Wide:
    """An array of intervals [lo, hi]·2^k, the values of `Intervals`. The ends of each are both finite or both NaN.

    The ends may have any size, so k alone says nothing of an interval's: `exponents` does.
    """

    lo: Floats
    hi: Floats
    k: Unit = 0

    def __post_init__(self) -> None:
        if not self.is_plain and np.shape(self.k) != self.shape:
            object.__setattr__(self, "k", np.broadcast_to(self.k, self.shape))

    @staticmethod
    def between(lo: ArrayLike, hi: ArrayLike, k: Unit = 0) -> "Wide":
        """The intervals [lo, hi]·2^k, which share these arrays. An end that is infinite or NaN makes both NaN."""
        lo, hi = (np.array(end, np.float64, copy=None, ndmin=1) for end in (lo, hi))
        if lo.shape != hi.shape or not -np.inf < lo.min(initial=0) <= hi.max(initial=0) < np.inf:
            lo, hi = (np.where(np.isfinite(lo) & np.isfinite(hi), end, np.nan) for end in (lo, hi))
        return Wide(lo, hi, k)

    @staticmethod
    def around(lo: Floats, hi: Floats, k: Unit = 0, ulps: float = 1) -> "Wide":
        """The intervals [lo, hi]·2^k, widened for ends that were rounded by at most `ulps` units in the last place."""
        try:
            with np.errstate(under="raise"):
                return Wide.between(_nudged(lo, -ulps), _nudged(hi, ulps), k)
        except FloatingPointError:
            below, above = (np.minimum(np.abs(end), (ulps + 1) * _SUBNORMAL_ULP) for end in (lo, hi))
            return Wide.between(_nudged(lo, -ulps) - below, _nudged(hi, ulps) + above, k)

    @staticmethod
    def where(mask: Mask, a: "Wide", b: "Wide") -> "Wide":
        k = 0 if a.is_plain and b.is_plain else np.where(mask, a.k, b.k)
        return Wide(np.where(mask, a.lo, b.lo), np.where(mask, a.hi, b.hi), k)

    @staticmethod
    def concatenate(values: Sequence["Wide"], axis: int = 0) -> "Wide":
        lo, hi = (np.concatenate([getattr(value, end) for value in values], axis) for end in ("lo", "hi"))
        if all(value.is_plain for value in values):
            return Wide(lo, hi)
        return Wide(lo, hi, np.concatenate([np.broadcast_to(value.k, value.shape) for value in values], axis))

    @property
    def is_plain(self) -> bool:
        return isinstance(self.k, int) and self.k == 0

    @cached_property
    def is_moderate(self) -> bool:
        """Whether it is plain, with no entry so large or small that a product of two could leave the range."""
        if not self.is_plain:
            return False
        size = self.sizes()
        return not ((size > 2.0**_MODERATE).any() or ((size < 2.0**-_MODERATE) & (size > 0)).any())

    def sizes(self) -> Floats:
        """The greatest absolute value in each interval, in units of 2^k."""
        return np.abs(self.lo) if self.lo is self.hi else np.maximum(-self.lo, self.hi)

    def exponents(self) -> Exponents:
        """The least e for which each interval is within ±2^e, ends excluded. For [0, 0] it is `_EXPONENT_OF_ZERO`."""
        exponents: Exponents = np.add(self._binades[0], self.k, dtype=np.int64)
        if (zeros := self._binades[1]).any():
            exponents[zeros] = _EXPONENT_OF_ZERO
        return exponents

    def normalised(self) -> "Wide":
        """The same intervals, with the outer end of each between 1/2 and 1 in size."""
        shift = self._binades[0]
        return Wide(*_shifted(self.lo, self.hi, -shift), np.add(shift, self.k, dtype=np.int64))

    def ends(self, k: Unit = 0) -> tuple[Floats, Floats]:
        """The ends in units of 2^k. An interval too small for those units grows to reach 0."""
        if self.is_plain and isinstance(k, int) and k == 0:
            return self.lo, self.hi
        shift, least = _short(self.k - k), _LEAST_SHIFT - self._binades[0]
        lo, hi = _shifted(self.lo, self.hi, np.maximum(shift, least))
        if (fits := shift >= least).all():
            return lo, hi
        kept = fits.astype(np.float64)
        return np.minimum(lo, lo * kept), np.maximum(hi, hi * kept)

    def middle(self, k: Unit = 0) -> Floats:
        """The midpoints in units of 2^k, as floats. They are 0 or infinite beyond the range of a float."""
        middle = self.lo if self.lo is self.hi else self.lo / 2 + self.hi / 2
        if self.is_plain and isinstance(k, int) and k == 0:
            return middle
        return np.asarray(np.ldexp(middle, _short(self.k - k)))

    def along(self, axis: int) -> tuple[Floats, Floats, Unit]:
        """The ends in units of 2^k, and that k, which is shared along an axis. No product of two ends underflows."""
        if self.is_moderate:
            return self.lo, self.hi, 0
        k = self.exponents().max(axis=axis, keepdims=True)
        k[k == _EXPONENT_OF_ZERO] = 0
        return *self.ends(k), k

    def aligned(self, other: "Wide") -> tuple[Floats, Floats, Floats, Floats, Unit]:
        """The ends of this and then of the other in common units of 2^k, and that k."""
        k = 0 if self.is_plain and other.is_plain else _as_unit(np.maximum(self.exponents(), other.exponents()))
        return *self.ends(k), *other.ends(k), k

    def log10(self) -> tuple[Floats, Floats]:
        """The decimal logarithms of both ends, for display. NaN where an end is not positive."""
        lo, hi = (np.log10(np.where(end > 0, end, np.nan)) + self.k * np.log10(2) for end in (self.lo, self.hi))
        return lo, hi

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lo.shape

    def rearranged(self, move: Callable[[Any], Any]) -> "Wide":
        """The intervals after a function that only selects, repeats or moves the entries of an array."""
        lo = move(self.lo)
        return Wide(lo, lo if self.lo is self.hi else move(self.hi), 0 if self.is_plain else move(self.k))

    @property
    def mT(self) -> "Wide":
        return self.rearranged(np.matrix_transpose)

    def __getitem__(self, index: Any) -> "Wide":
        return self.rearranged(lambda part: part[index])

    def __neg__(self) -> "Wide":
        return Wide(-self.hi, -self.lo, self.k)

    def __abs__(self) -> "Wide":
        if self._has_no_negatives:
            return self
        return Wide(np.maximum(np.maximum(self.lo, -self.hi), 0), np.maximum(-self.lo, self.hi), self.k)

    @_in_range
    def __add__(self, other: "Wide") -> "Wide":
        a_lo, a_hi, b_lo, b_hi, k = self.aligned(other)
        return Wide(_rounded_sum(a_lo, b_lo, -1), _rounded_sum(a_hi, b_hi, 1), k)

    def __sub__(self, other: "Wide") -> "Wide":
        return self + -other

    @_in_range
    def __mul__(self, other: "Wide") -> "Wide":
        k = self.k if other.is_plain else self.k + other.k
        for a, b in ((self, other), (other, self)):
            if b._are_powers_of_two:  # Such as signs and halves, whose products need no rounding.
                lo, hi = a.lo * b.lo, a.hi * b.lo
                return Wide(lo, hi, k) if b._has_no_negatives else Wide(np.minimum(lo, hi), np.maximum(lo, hi), k)
        if self._has_no_negatives and other._has_no_negatives:
            return Wide(self.lo * other.lo * (1 - EPS), self.hi * other.hi * (1 + EPS), k)
        a, b = (other, self) if self._has_no_negatives else (self, other)
        if b._has_no_negatives:
            lo, hi = np.minimum(a.lo * b.lo, a.lo * b.hi), np.maximum(a.hi * b.lo, a.hi * b.hi)
        else:
            p, q, r, s = a.lo * b.lo, a.lo * b.hi, a.hi * b.lo, a.hi * b.hi
            lo, hi = np.minimum(np.minimum(p, q), np.minimum(r, s)), np.maximum(np.maximum(p, q), np.maximum(r, s))
        return Wide(_nudged(lo, -1), _nudged(hi, 1), k)

    def __truediv__(self, other: "Wide") -> "Wide":
        return self * other._reciprocal()

    def __and__(self, other: "Wide") -> "Wide":
        """What two enclosures of one number have in common. One that is NaN is ignored."""
        if self.is_plain and other.is_plain:
            return Wide(np.fmax(self.lo, other.lo), np.fmin(self.hi, other.hi))
        # The units are those of the smaller, which would be blurred in the other's. The ends of that may overflow.
        mine, theirs = (np.where(np.isnan(x.lo), -_EXPONENT_OF_ZERO, x.exponents()) for x in (self, other))
        k = _as_unit(np.minimum(mine, theirs))
        (a_lo, a_hi), (b_lo, b_hi) = self.ends(k), other.ends(k)
        return Wide.between(np.fmax(a_lo, b_lo), np.fmin(a_hi, b_hi), k)

    @_in_range
    def _reciprocal(self) -> "Wide":
        one = np.where((self.lo > 0) | (self.hi < 0), 1.0, np.nan)
        return Wide.around(one / self.hi, one / self.lo, -self.k)

    @cached_property
    def _has_no_negatives(self) -> bool:
        return bool(self.lo.min(initial=0) >= 0)

    @cached_property
    def _are_powers_of_two(self) -> bool:
        return self.lo is self.hi and self.lo.ndim <= 2 and bool((np.abs(np.frexp(self.lo)[0]) == 0.5).all())

    @cached_property
    def _binades(self) -> tuple[NDArray[np.int32], Mask]:
        """The exponent of each outer end, without k, and whether that end is 0."""
        size = self.sizes()
        return np.frexp(size)[1], size == 0


def _short(shift: Unit) -> NDArray[np.int32]:
    """A shift for `ldexp`, which is quick only with 32 bits. Beyond 2,200, any float becomes 0 or infinite."""
    return np.asarray(np.minimum(np.maximum(shift, -2200), 2200), np.int32)


def _shifted(lo: Floats, hi: Floats, shift: NDArray[np.int32]) -> tuple[Floats, Floats]:
    """Both ends times 2^shift. One that is far nearer 0 than the other may underflow, and is then rounded outward."""
    try:
        with np.errstate(under="raise"):
            return np.ldexp(lo, shift), np.ldexp(hi, shift)
    except FloatingPointError:
        below, above = np.ldexp(lo, shift), np.ldexp(hi, shift)
        return (
            below - (np.ldexp(below, -shift) > lo) * _SUBNORMAL_ULP,
            above + (np.ldexp(above, -shift) < hi) * _SUBNORMAL_ULP,
        )


def _blunted(x: Wide) -> Wide:
    """Normalised intervals, with any end that could underflow in a product moved outward, to 0 or beyond its reach."""
    least = 2.0**_LEAST_SHIFT
    is_small_lo, is_small_hi = np.abs(x.lo) < least, np.abs(x.hi) < least
    return Wide(np.where(is_small_lo, -least * (x.lo < 0), x.lo), np.where(is_small_hi, least * (x.hi > 0), x.hi), x.k)


def _as_unit(exponents: Exponents) -> Unit:
    """The units for numbers with these exponents: plain ones, if all of them are moderate or 0."""
    size = np.abs(exponents)
    if size.max(initial=0) >= -_EXPONENT_OF_ZERO:
        exponents = np.where(size < -_EXPONENT_OF_ZERO, exponents, 0)
        size = np.abs(exponents)
    return 0 if size.max(initial=0) <= _MODERATE else exponents


def _nudged(end: Floats, ulps: float) -> Floats:
    """An end, moved by at least so many units in the last place."""
    moved = np.abs(end)
    moved *= ulps * EPS
    moved += end
    return moved


def _rounded_sum(a: Floats, b: Floats, ulps: int) -> Floats:
    """a + b, nudged outward. By step and sample an exact sum stays, so that whole numbers such as t − s stay whole."""
    total = a + b
    if total.ndim > 2:
        return _nudged(total, ulps)
    inexact = (total - a != b) | (total - b != a)
    nudged: Floats = total + np.abs(total) * inexact * (ulps * EPS)
    return nudged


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
            if ((so_far < so_far[-1] - _WIDEST_SPREAD) & (so_far > _EXPONENT_OF_ZERO)).any():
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


@_in_range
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


# The elementary functions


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
    k = np.where(exponents > _EXPONENT_OF_ZERO, np.minimum(exponents + _TAIL, 0), 0)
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


@_in_range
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
