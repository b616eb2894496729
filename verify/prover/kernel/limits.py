"""The limit of a term in one variable, the others being fixed, by asymptotic series.

The variable is written in s → +∞. A series is Σ coefficient·exp(scale) + O(exp(error)), where a coefficient is free
of s, and a scale is a combination of monomials in s that tend to +∞: the scale of s²·exp(−s) is 2 log s − s.
"""

from collections.abc import Callable, Iterable
from functools import cmp_to_key, reduce
from math import factorial
from typing import NamedTuple

from verify.prover.kernel import calculus
from verify.prover.kernel.algebra import SignsOf, cancelled, is_zero
from verify.prover.kernel.calculus import NEGATIVE, NONZERO, POSITIVE, derivative, exp, log, substitute
from verify.prover.kernel.terms import (
    LARGE,
    ONE,
    PI,
    ZERO,
    Atom,
    Declined,
    Exponent,
    Monomial,
    Term,
    number,
    product,
    total,
    variable,
)


class LimitValue(NamedTuple):
    """A finite value, or, if `is_infinite`, a term whose sign, unless zero, is that of the infinity."""

    value: Term
    is_infinite: bool


def limit(term: Term, x: str, end: Term | None, side: int, signs: SignsOf) -> LimitValue:
    """The limit of a term as x tends to the lower (side −1) or upper (side 1) end of its range.

    An end of None is infinite.
    """
    position = variable(LARGE) * side if end is None else end - variable(LARGE) ** -1 * side
    for length in (3, 6):
        try:
            return _Expansion(x, position, signs, length).limit(term)
        except _TooShort:
            continue
    raise Declined("the limit needs a longer series")


class _TooShort(Declined):
    """Raised when a series has too few parts to decide the limit."""


class _Series(NamedTuple):
    """An asymptotic series in s: Σ coefficient·exp(scale) + O(exp(error)). With no error it is exact."""

    parts: tuple[tuple[Term, Term], ...]  # (scale, coefficient), the largest scale first
    error: Term | None = None

    @property
    def top(self) -> Term | None:
        return self.parts[0][0] if self.parts else self.error


def _constant(value: Term) -> _Series:
    return _Series(((ZERO, value),) if value.parts else ())


def _scale_of(monomial: Monomial) -> Term:
    return total(log(product([(a, 1)])) * e for a, e in monomial)


def _in_s(term: Term) -> dict[Monomial, Term]:
    return term.collect(lambda a: LARGE in a.variables)


def _log_depth(monomial: Monomial) -> int | None:
    """k, if the monomial is log taken k times of s."""
    if len(monomial) != 1 or monomial[0][1] != 1 or monomial[0][0].kind not in ("variable", "log"):
        return None
    return monomial[0][0].count("log")


class _Expansion:
    """Arithmetic on series of at most `length` parts, in which x stands for `position`, a term in s."""

    def __init__(self, x: str, position: Term, signs: SignsOf, length: int) -> None:
        self.x, self.signs, self.length = x, signs, length
        self._growths: dict[Term, int] = {ZERO: 0}
        self._powers: dict[tuple[Atom, Exponent], _Series] = {}
        self.position = self._series((_scale_of(m), c) for m, c in _in_s(position).items())

    def limit(self, term: Term) -> LimitValue:
        series = self._of(term)
        if series.parts and self._growth(series.parts[0][0]) > 0:
            return LimitValue(series.parts[0][1], True)
        return LimitValue(self._split(series)[1], False)

    def _sign(self, term: Term) -> int:
        if (signs := self.signs(term)) not in (POSITIVE, NEGATIVE):
            raise Declined(f"the sign of {term} is not evident")
        return min(signs)

    def _growth(self, scale: Term) -> int:
        """1, 0 or −1 as exp(scale) tends to ∞, is 1, or tends to 0."""
        if scale not in self._growths:
            groups = _in_s(scale)
            self._growths[scale] = self._sign(groups[max(groups, key=cmp_to_key(self._compare))])
        return self._growths[scale]

    def _order(self, left: Term, right: Term) -> int:
        return self._growth(left - right)

    def _compare(self, left: Monomial, right: Monomial) -> int:
        left_depth, right_depth = _log_depth(left), _log_depth(right)
        if left_depth is not None and right_depth is not None:
            return right_depth - left_depth
        if not (order := self._growth(_scale_of(left) - _scale_of(right))):
            raise Declined("two scales could not be told apart")
        return order

    def _series(self, parts: Iterable[tuple[Term, Term]], *errors: Term | None) -> _Series:
        by_size = cmp_to_key(self._order)
        error = max((e for e in errors if e is not None), key=by_size, default=None)
        merged: dict[Term, Term] = {}
        for scale, c in parts:
            merged[scale] = merged.get(scale, ZERO) + c
        above = [s for s, c in merged.items() if (error is None or self._growth(s - error) > 0) and not is_zero(c)]
        scales = sorted(above, key=by_size, reverse=True)
        kept = tuple((scale, cancelled(merged[scale])) for scale in scales[: self.length])
        return _Series(kept, scales[self.length] if len(scales) > self.length else error)

    def _sum(self, terms: list[_Series]) -> _Series:
        return self._series((part for term in terms for part in term.parts), *(term.error for term in terms))

    def _times(self, a: _Series, b: _Series) -> _Series:
        errors = [u.top + v.error for u, v in ((a, b), (b, a)) if u.top is not None and v.error is not None]
        return self._series(((s + t, c * d) for s, c in a.parts for t, d in b.parts), *errors)

    def _of(self, term: Term) -> _Series:
        groups = term.collect(lambda a: self.x in a.variables)
        return self._sum([reduce(self._times, map(self._power, m), _constant(c)) for m, c in groups.items()])

    def _power(self, power: tuple[Atom, Exponent]) -> _Series:
        if power not in self._powers:
            a, e = power
            u = self.position if a.kind == "variable" else self._of(a.argument)
            if a.kind == "exp":
                self._powers[power] = self._exp(self._times(u, _constant(number(e))))
            elif a.kind == "asin":  # It is not smooth at ±1, and the half angle's tangent shows how.
                tangent = a.argument / (1 + (1 - a.argument * a.argument) ** calculus.HALF)
                self._powers[power] = self._raised(self._of(2 * calculus.atan(tangent)), e)
            else:
                self._powers[power] = self._raised(u if a.kind in ("variable", "base") else self._call(a.kind, u), e)
        return self._powers[power]

    def _split(self, u: _Series) -> tuple[_Series, Term, _Series]:
        """The part that is unbounded, the constant, and the part that tends to 0."""
        if u.error is not None and self._growth(u.error) >= 0:
            raise _TooShort
        large, small = (tuple(p for p in u.parts if self._growth(p[0]) == growth) for growth in (1, -1))
        return _Series(large), dict(u.parts).get(ZERO, ZERO), _Series(small, u.error)

    def _relative(self, u: _Series) -> tuple[Term, Term, _Series]:
        """The scale, coefficient and small series for which u = coefficient·exp(scale)·(1 + small)."""
        if not u.parts:
            raise _TooShort
        scale, c = u.parts[0]
        if not self.signs(c) <= NONZERO:
            raise Declined(f"{c} may vanish")
        return scale, c, self._times(_Series(u.parts[1:], u.error), _Series(((-scale, c**-1),)))

    def _taylor(self, function: Callable[[Term], Term], centre: Term, small: _Series) -> _Series:
        """The series of function(centre + small), for a function that is smooth at the centre."""
        body, power, terms = function(variable(LARGE)), _constant(ONE), []
        for k in range(self.length):
            terms.append(self._times(power, _constant(substitute(body, {LARGE: centre}) / factorial(k))))
            body, power = derivative(body, LARGE), self._times(power, small)
        return self._sum([*terms, _Series((), power.top)])

    def _raised(self, u: _Series, e: Exponent) -> _Series:
        if isinstance(e, int) and 0 < e <= 16:
            return reduce(self._times, [u] * e)
        scale, c, small = self._relative(u)
        if e.denominator > 1 and self._sign(c) < 0:
            raise Declined("a root of a negative number")
        return self._times(_Series(((scale * e, c**e),)), self._taylor(lambda w: w**e, ONE, small))

    def _exp(self, u: _Series) -> _Series:
        large, centre, small = self._split(u)
        scale = total(exp(s) * c for s, c in large.parts)
        return self._times(_Series(((scale, ONE),)), self._taylor(exp, centre, small))

    def _call(self, kind: str, u: _Series) -> _Series:
        if kind == "log":
            scale, c, small = self._relative(u)
            if self._sign(c) < 0:
                raise Declined("the logarithm of a negative number")
            large = self._series((_scale_of(m), k) for m, k in _in_s(scale).items())
            return self._sum([large, _constant(log(c)), self._taylor(log, ONE, small)])
        if not (u.parts and self._growth(u.parts[0][0]) > 0):
            return self._taylor(calculus.FUNCTIONS[kind], *self._split(u)[1:])
        if kind in ("sin", "cos"):
            return _Series((), ZERO)
        sign = self._sign(u.parts[0][1])
        if kind == "erf":  # 1 − erf(u) is smaller than any power of 1/u.
            return _Series(((ZERO, number(sign)),), u.parts[0][0] * -8)
        rest = self._taylor(lambda w: -calculus.atan(w), ZERO, self._raised(u, -1))
        return self._sum([_constant(PI * sign / 2), rest])
