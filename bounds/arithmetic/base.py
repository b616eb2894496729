"""What every arithmetic offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bounds.arrays import Mask
from bounds.errors import InputError

Value: TypeAlias = Any
"""An array of an arithmetic's numbers, with at least one axis. It has + − * /, indexing, `shape` and `mT`."""


@dataclass(frozen=True)
class Truth:
    """An array of three-valued answers. Where neither `yes` nor `no` is set, the arithmetic cannot tell."""

    yes: Mask
    no: Mask

    @staticmethod
    def of(known: ArrayLike) -> "Truth":
        """Answers that are all known, from booleans."""
        yes = np.atleast_1d(np.asarray(known, dtype=bool))
        return Truth(yes, ~yes)

    @property
    def unknown(self) -> Mask:
        return ~(self.yes | self.no)

    def __and__(self, other: "Truth") -> "Truth":
        return Truth(self.yes & other.yes, self.no | other.no)

    def __or__(self, other: "Truth") -> "Truth":
        return ~(~self & ~other)

    def __invert__(self) -> "Truth":
        return Truth(self.no, self.yes)

    def __getitem__(self, index: Any) -> "Truth":
        return Truth(self.yes[index], self.no[index])

    def at_each(self, steps: int) -> "Truth":
        """One answer for each step, from answers by step and sample: the worst sample counts."""
        yes, no = self.yes.all(axis=-1), self.no.any(axis=-1)
        return Truth(*(mask if mask.shape == (steps,) else np.broadcast_to(mask, steps) for mask in (yes, no)))


class Arithmetic(ABC):
    """Operations on arrays of numbers. An undefined result is NaN, about which nothing is true or false."""

    def active(self) -> AbstractContextManager[object]:
        """The context in which the operators of this arithmetic's values are to be used."""
        return nullcontext()

    @abstractmethod
    def rational(self, numerator: int, denominator: int = 1) -> Value: ...

    @abstractmethod
    def pi(self) -> Value: ...

    @abstractmethod
    def array(self, floats: ArrayLike) -> Value:
        """These floats, taken as exact, as a value of the arithmetic."""

    @abstractmethod
    def apply(self, function: str, x: Value) -> Value:
        """Apply one of exp, log, log1p, expm1, softplus, sigmoid, sqrt, abs, tanh, erf, sin, cos and atan."""

    @abstractmethod
    def is_finite(self, x: Value) -> Mask: ...

    @abstractmethod
    def less_equal(self, a: Value, b: Value) -> Truth: ...

    @abstractmethod
    def select(self, condition: Truth, a: Value, b: Value) -> Value:
        """a where the condition holds, b where it fails, and an enclosure of both elsewhere."""

    @abstractmethod
    def concatenate(self, values: list[Value]) -> Value: ...

    @abstractmethod
    def sum(self, x: Value) -> Value:
        """The sum over the last axis, which is dropped."""

    @abstractmethod
    def cumsum(self, x: Value) -> Value:
        """Running sums along the first axis."""

    @abstractmethod
    def matmul(self, a: Value, b: Value) -> Value: ...

    def floor(self, x: Value) -> Value:
        """Only the arithmetics of any precision have it, since no claim about a run does."""
        raise InputError("floor and ceil may stand only in an inequality in real variables.")

    def undefined(self) -> Value:
        return self.array([np.nan])

    def power(self, x: Value, exponent: int) -> Value:
        if exponent < 0:
            return self.rational(1) / self.power(x, -exponent)
        if exponent == 0:
            return self.rational(0) * x + self.rational(1)
        if exponent == 1:
            return x
        # The absolute value keeps the square of an enclosure of 0 from going negative.
        half = self.apply("abs", self.power(x, exponent // 2))
        return half * half * x if exponent % 2 else half * half

    def root_of_squares(self, x: Value) -> Value:
        """The root of something that cannot be negative, although its enclosure may reach below 0."""
        return self.apply("sqrt", self.apply("abs", x))

    def minimum(self, a: Value, b: Value) -> Value:
        return self.select(self.less_equal(a, b), a, b)

    def maximum(self, a: Value, b: Value) -> Value:
        return self.select(self.less_equal(b, a), a, b)

    def hull(self, a: Value, b: Value) -> Value:
        """An enclosure of both a and b."""
        return self.select(Truth(np.zeros(1, bool), np.zeros(1, bool)), a, b)

    def mean(self, x: Value) -> Value:
        """The mean over the last axis, which is dropped."""
        return self.sum(x) / self.rational(x.shape[-1])

    @staticmethod
    def reduce(combine: Callable[[Value, Value], Value], x: Value) -> Value:
        """Fold the last axis to length 1 by halves. They may overlap, so `combine` must be idempotent."""
        while (size := x.shape[-1]) > 1:
            half = (size + 1) // 2
            x = combine(x[..., :half], x[..., -half:])
        return x
