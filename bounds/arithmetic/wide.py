"""Arrays of intervals [lo, hi]·2^k with an integer k of their own, so that nothing underflows.

The width of an interval is its rounding allowance. Use them under `np.errstate(all="ignore")`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bounds.arrays import Floats

Exponents = NDArray[np.int64]

EPS = 2.0**-52
EXPONENT_OF_ZERO = -(2**60)
_LEAST_SHIFT = -480  # The product of two numbers shifted this far is still a normal float.


@dataclass(frozen=True, eq=False)
class Wide:
    """An array of intervals [lo, hi]·2^k, the values of `Intervals`."""

    lo: Floats
    hi: Floats
    k: Exponents

    @staticmethod
    def between(lo: ArrayLike, hi: ArrayLike, k: Exponents | int = 0) -> "Wide":
        """The intervals [lo, hi]·2^k. An end that is infinite or NaN makes both NaN."""
        lo, hi = (np.array(end, np.float64, copy=None, ndmin=1) for end in (lo, hi))
        size = np.maximum(-lo, hi)
        floored = np.maximum(size, 2.0**-1000)
        fraction, exponent = np.frexp(floored)
        scale = fraction / floored
        exponents = np.add(exponent, k, dtype=np.int64)
        if not size.all():
            exponents[size == 0] = EXPONENT_OF_ZERO
        return Wide(lo * scale, hi * scale, exponents)

    @staticmethod
    def around(lo: Floats, hi: Floats, k: Exponents | int = 0, ulps: float = 1) -> "Wide":
        """The intervals [lo, hi]·2^k, widened for ends that were rounded by at most `ulps` units in the last place."""
        return Wide.between(lo - np.abs(lo) * (ulps * EPS), hi + np.abs(hi) * (ulps * EPS), k)

    @staticmethod
    def where(mask: NDArray[np.bool_], a: "Wide", b: "Wide") -> "Wide":
        return Wide(np.where(mask, a.lo, b.lo), np.where(mask, a.hi, b.hi), np.where(mask, a.k, b.k))

    def ends(self, k: Exponents | int = 0) -> tuple[Floats, Floats]:
        """The ends in units of 2^k. An interval too small for those units grows to reach 0."""
        shift = self.k - k
        bounded = np.minimum(np.maximum(shift, _LEAST_SHIFT), 2000).astype(np.int32)
        lo, hi = np.ldexp(self.lo, bounded), np.ldexp(self.hi, bounded)
        small = shift < _LEAST_SHIFT
        if small.any():
            return np.where(small, np.minimum(lo, 0), lo), np.where(small, np.maximum(hi, 0), hi)
        return lo, hi

    def middle(self, k: Exponents | int = 0) -> Floats:
        """The midpoints in units of 2^k, as floats. They are 0 or infinite beyond the range of a float."""
        middle: Floats = np.ldexp((self.lo + self.hi) / 2, np.clip(self.k - k, -2000, 2000).astype(np.int32))
        return middle

    def aligned(self, other: "Wide") -> tuple[Floats, Floats, Floats, Floats, Exponents]:
        """The ends of this and then of the other in common units of 2^k, and that k."""
        k = np.maximum(self.k, other.k)
        return *self.ends(k), *other.ends(k), k

    def log10(self) -> tuple[Floats, Floats]:
        """The decimal logarithms of both ends, for display. NaN where an end is not positive."""
        lo, hi = (np.log10(np.where(end > 0, end, np.nan)) + self.k * np.log10(2) for end in (self.lo, self.hi))
        return lo, hi

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lo.shape

    @property
    def mT(self) -> "Wide":
        return Wide(self.lo.mT, self.hi.mT, self.k.mT)

    def __getitem__(self, index: Any) -> "Wide":
        return Wide(self.lo[index], self.hi[index], self.k[index])

    def __neg__(self) -> "Wide":
        return Wide(-self.hi, -self.lo, self.k)

    def __abs__(self) -> "Wide":
        return Wide(np.maximum(np.maximum(self.lo, -self.hi), 0), np.maximum(-self.lo, self.hi), self.k)

    def __add__(self, other: "Wide") -> "Wide":
        a_lo, a_hi, b_lo, b_hi, k = self.aligned(other)
        return Wide.between(_rounded_sum(a_lo, b_lo, -EPS), _rounded_sum(a_hi, b_hi, EPS), k)

    def __sub__(self, other: "Wide") -> "Wide":
        return self + -other

    def __mul__(self, other: "Wide") -> "Wide":
        a, b, c, d = self.lo * other.lo, self.lo * other.hi, self.hi * other.lo, self.hi * other.hi
        lo, hi = np.minimum(np.minimum(a, b), np.minimum(c, d)), np.maximum(np.maximum(a, b), np.maximum(c, d))
        return Wide.around(lo, hi, self.k + other.k)

    def __truediv__(self, other: "Wide") -> "Wide":
        one = np.where((other.lo > 0) | (other.hi < 0), 1.0, np.nan)
        return self * Wide.around(one / other.hi, one / other.lo, -other.k)

    def __and__(self, other: "Wide") -> "Wide":
        """What two enclosures of one number have in common. One that is NaN is ignored."""
        a_lo, a_hi, b_lo, b_hi, k = self.aligned(other)
        both = Wide.between(np.fmax(a_lo, b_lo), np.fmin(a_hi, b_hi), k)
        # Aligning blurs an enclosure that is far smaller than the other.
        both = Wide.where((self.k < k - 60) & ~np.isnan(self.lo), self, both)
        return Wide.where((other.k < k - 60) & ~np.isnan(other.lo), other, both)


def _rounded_sum(a: Floats, b: Floats, direction: float) -> Floats:
    """a + b, nudged outward unless it is exact, so that whole numbers such as t − s stay whole."""
    total = a + b
    inexact = (total - a != b) | (total - b != a)
    nudged: Floats = total + np.abs(total) * direction * inexact
    return nudged
