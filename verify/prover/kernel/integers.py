"""Whole numbers: the variables that are whole, those among them that stand for a floor, and what follows for terms.

No term has a floor in it, so every term stays continuous. ⌊u⌋ is a whole variable k, with the facts k ≤ u < k + 1.
"""

from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from fractions import Fraction
from itertools import count
from math import gcd, lcm
from typing import NamedTuple

from flint import fmpq

from verify.prover.kernel.calculus import substitute
from verify.prover.kernel.intervals import BITS, Cell
from verify.prover.kernel.terms import ZERO, Declined, Term, number, variable

DOWN, UP = -1, 1


class Rounding(NamedTuple):
    """A term, rounded down or up to a whole number."""

    term: Term
    way: int

    @property
    def value(self) -> int:
        """The whole number, if the term is a constant. It may be off by one where that is too close to call."""
        return -self.way * _floor_at_least(self.term * -self.way)


class WholeNumbers:
    """The whole variables of a statement: those that it declares, and one for each rounding that has been read."""

    def __init__(self, declared: Iterable[str] = (), taken: Iterable[str] = ()) -> None:
        self.declared, self._taken = frozenset(declared), frozenset(taken)
        self.roundings: dict[Rounding, str] = {}

    @property
    def names(self) -> frozenset[str]:
        return self.declared.union(self.roundings.values())

    def variable_for(self, rounding: Rounding) -> Term:
        if rounding not in self.roundings:
            used = self._taken | self.names
            self.roundings[rounding] = next(name for i in count() if (name := f"k{i or ''}") not in used)
        return variable(self.roundings[rounding])

    def require_whole(self, point: Mapping[str, Term]) -> None:
        """Raise Declined unless each declared variable has a whole value at the point."""
        if not all(is_whole_valued(point[x], frozenset()) for x in self.declared & point.keys()):
            raise Declined("a variable that must be whole is not")

    def completed(self, point: Mapping[str, Term]) -> dict[str, Term]:
        """The point with a whole value for each rounding. Raises Declined if a declared variable is not whole there.

        The facts of a case say whether those values are the right ones, and ask nothing of one that is undefined.
        """
        self.require_whole(point)
        values = dict(point)
        for (term, way), name in self.roundings.items():
            values[name] = ZERO
            with suppress(Declined):
                values[name] = number(Rounding(substitute(term, values), way).value)
        return values


def is_whole_valued(term: Term, whole: Set[str]) -> bool:
    """Whether the term is a polynomial in whole variables, with whole coefficients."""
    return _is_polynomial(term, whole) and all(c.q == 1 for c in term.parts.values())


def tightened(term: Term, strict: bool, whole: Set[str]) -> Term | None:
    """A term that is ≥ 0 at the whole points where this one is ≥ 0, or > 0 if strict. So 2n − 1 > 0 gives n − 1 ≥ 0.

    None unless the term is a constant plus a polynomial in whole variables.
    """
    varying = Term({monomial: c for monomial, c in term.parts.items() if any(a.variables for a, _ in monomial)})
    if not (varying.parts and _is_polynomial(varying, whole)):
        return None
    coefficients = varying.parts.values()
    scale = fmpq(lcm(*(int(c.q) for c in coefficients)), gcd(*(int(c.p) for c in coefficients)))
    constant = (term - varying) * scale
    try:
        shift = _floor_at_least(constant)
    except Declined:
        return None
    return varying * scale + shift - int(strict and constant.rational == shift)


def _floor_at_least(constant: Term) -> int:
    """The floor of a constant, or a greater number if rounding hides it."""
    value: Fraction | None = constant.rational
    if value is not None:
        return value.numerator // value.denominator
    high = Cell({}).plain(constant).high
    if not abs(high) < 2 ** (BITS // 2):
        raise Declined("a constant is too large to be rounded")
    return int(high.floor().upper().fmpz())


def _is_polynomial(term: Term, whole: Set[str]) -> bool:
    return all(a in whole and isinstance(e, int) and e > 0 for a, e in term.powers)
