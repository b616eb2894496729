"""A number that is known only to lie between two others."""

from typing import Any, Self

import sympy

from bounds.symbols.quantity import Constant


class Enclosed(Constant):
    """A number from `low` to `high`. Its value is an enclosure of both, and to algebra it is an unknown."""

    low: sympy.Rational
    high: sympy.Rational

    def __new__(cls, name: str, low: sympy.Rational, high: sympy.Rational) -> Self:
        self = super().__new__(cls, name)
        self.low, self.high = low, high
        return self

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), self.low, self.high)
