"""Arrays of intervals [lo, hi]·2^k, with an integer k of their own where floats would overflow or underflow.

The width of an interval is its rounding allowance. Use them under `np.errstate(all="ignore")`.

Most arrays are *plain*: their k is the number 0, and an operation on them is a few passes of float arithmetic. The
processor's flags tell when one of those passes left the range of floats, and the operation is then done again with an
exponent for each entry.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bounds.arrays import Floats, Mask
from bounds.threads import cached_property

Exponents = NDArray[np.int64]
Unit = Exponents | int
"""An exponent for each entry, or the number 0."""

EPS = 2.0**-52
EXPONENT_OF_ZERO = -(2**60)
_LEAST_SHIFT = -480  # The product of two numbers shifted this far is still a normal float.
_MODERATE = 250  # Numbers between 2^−250 and 2^250 need no exponent, and keep their digits beside shifted ones.
_SUBNORMAL_ULP = 2.0**-1074

_Operation = TypeVar("_Operation", bound=Callable[..., "Wide"])


def in_range(operation: _Operation) -> _Operation:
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
        """The least e for which each interval is within ±2^e, ends excluded. For [0, 0] it is `EXPONENT_OF_ZERO`."""
        exponents: Exponents = np.add(self._binades[0], self.k, dtype=np.int64)
        if (zeros := self._binades[1]).any():
            exponents[zeros] = EXPONENT_OF_ZERO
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
        k[k == EXPONENT_OF_ZERO] = 0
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

    @in_range
    def __add__(self, other: "Wide") -> "Wide":
        a_lo, a_hi, b_lo, b_hi, k = self.aligned(other)
        return Wide(_rounded_sum(a_lo, b_lo, -1), _rounded_sum(a_hi, b_hi, 1), k)

    def __sub__(self, other: "Wide") -> "Wide":
        return self + -other

    @in_range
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
        mine, theirs = (np.where(np.isnan(x.lo), -EXPONENT_OF_ZERO, x.exponents()) for x in (self, other))
        k = _as_unit(np.minimum(mine, theirs))
        (a_lo, a_hi), (b_lo, b_hi) = self.ends(k), other.ends(k)
        return Wide.between(np.fmax(a_lo, b_lo), np.fmin(a_hi, b_hi), k)

    @in_range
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
    if size.max(initial=0) >= -EXPONENT_OF_ZERO:
        exponents = np.where(size < -EXPONENT_OF_ZERO, exponents, 0)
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
