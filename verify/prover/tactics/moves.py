"""What a tactic proposes, and what tactics share: candidate roots of a term, and short exact numbers."""

from collections.abc import Iterator, Set
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import count
from math import gcd, lcm
from typing import NamedTuple

from flint import arb

from verify.prover.kernel.algebra import cancelled, factors
from verify.prover.kernel.calculus import HALF, NONZERO, conditions, exp, log, sin, substitute
from verify.prover.kernel.goals import Fact, Goal, settle
from verify.prover.kernel.rules import Cases, Rule
from verify.prover.kernel.statement import Facts
from verify.prover.kernel.terms import PI, ZERO, Atom, Declined, Term, number, opened
from verify.prover.tactics.sampling import Point, samples, seen_signs

_ARCSINES = {Fraction(0): Fraction(0), HALF: Fraction(1, 6), Fraction(1): HALF}  # in units of π


# Moves


class Move(NamedTuple):
    """A tactic's proposal: rules to apply in turn, each to the last subgoal of the one before.

    With no rules, the move only defers the rest. `equivalent` counts the last subgoals that are no stronger than the
    goal, so that it falls if one of them does.
    """

    rules: tuple[Rule, ...]
    penalty: float = 1
    equivalent: int = 0
    is_hinted: bool = False

    def after(self, *rules: Rule) -> "Move":
        """The same move, with these rules applied first."""
        return self._replace(rules=(*rules, *self.rules)) if self.rules else self


def cases(term: Term, penalty: float = 1) -> Move:
    """The move that splits on whether the term is positive."""
    return Move((Cases(term),), penalty, equivalent=2)


def fresh_names(goal: Goal, stem: str = "u") -> Iterator[str]:
    """Names that the goal does not use: u, u1, u2 and so on."""
    names = (f"{stem}{k or ''}" for k in count())
    return (name for name in names if name not in goal.variables)


def feasible(goal: Goal) -> list[Point]:
    """The sample points that meet the premises."""
    return [point for point in samples(goal) if point.meets(goal.facts[:-1])]


def unsigned_factors(goal: Goal, term: Term) -> list[Term]:
    """The factors whose sign is not evident, the simplest first."""
    return sorted((f for f, _ in factors(term)[1] if goal.signs(f) >= NONZERO), key=lambda f: len(f.text))


def cases_on_sign(goal: Goal, f: Term, strict: bool, penalty: float = 1) -> Move:
    """Fork so that, if f seems to keep one sign, one branch is the lemma that it does, strictly or not."""
    sign = -1 if seen_signs(f, feasible(goal)) == {-1} else 1
    return cases(f * (sign if strict else -sign), penalty)


# Roots in one variable


def linear_in(term: Term, x: str) -> tuple[Term, Term] | None:
    """The slope and the root, if the term is linear in x."""
    groups = term.collect(lambda a: x in a.variables)
    constant = groups.pop((), ZERO)
    if list(groups) != [((x, 1),)]:
        return None
    (slope,) = groups.values()
    return slope, cancelled(-constant / slope)


@lru_cache(maxsize=1 << 10)
def roots(term: Term, x: str) -> tuple[Term, ...]:
    """Candidate roots in x, from the factors that are linear or quadratic in one function of x.

    Some may be spurious or undefined.
    """
    found: list[Term] = []
    for f, _ in factors(term)[1]:
        with suppress(Declined):
            found += _roots(f, x)
    return tuple(dict.fromkeys(found))


def _roots(f: Term, x: str) -> Iterator[Term]:
    groups = f.collect(lambda a: x in a.variables)
    atoms = {a for monomial in groups for a, _ in monomial}
    if len(atoms) != 1:
        return
    exponents = {monomial[0][1] if monomial else 0: c for monomial, c in groups.items()}
    denominator = lcm(*(e.denominator for e in exponents))
    unit = Fraction(gcd(*(int(e * denominator) for e in exponents)), denominator)
    c, b, a = (exponents.get(k * unit, ZERO) for k in range(3))
    if max(exponents) == unit:
        values = [cancelled(-c / b)]
    elif max(exponents) == 2 * unit:
        values = [(-b + (b * b - 4 * a * c) ** HALF * side) / (2 * a) for side in (1, -1)]
    else:
        return
    for value in values:
        with suppress(Declined):
            yield from _inverted(min(atoms), unit, value, x)


def _inverted(a: Atom, e: Fraction, value: Term, x: str) -> Iterator[Term]:
    """Candidates for the x at which aᵉ has the value."""
    if a.kind == "exp":
        yield from roots(a.argument * e - log(value), x)
    elif e != 1:
        sign = -1 if e % 2 == 1 and value.lead < 0 and not value.variables else 1
        for side in (1, -1) if e % 2 == 0 else (sign,):
            yield from roots(opened(a) - (value * sign) ** (1 / e) * side, x)
    elif a.kind == "variable":
        yield value
    elif a.kind == "log":
        yield from roots(a.argument - exp(value), x)
    elif a.kind in ("sin", "cos") and value.rational in (0, 1, -1, HALF, -HALF):
        first = _ARCSINES[abs(value.rational)] * (1 if value.lead > 0 else -1)
        for turn in (first, 1 - first, first + 2, -1 - first):
            yield from roots(a.argument - PI * (turn - HALF if a.kind == "cos" else turn), x)
    elif a.kind == "asin":
        yield from roots(a.argument - sin(value), x)
    elif value == ZERO:
        yield from roots(a.argument, x)


def without_equations(case: Facts, kept: Set[str] = frozenset()) -> Iterator[tuple[Facts, dict[str, Term]]]:
    """The other facts and the solved variables, for each way of solving the equations that is not evidently void.

    No sample would meet an equation. One stays if it cannot be solved, or only for a variable that is `kept`.
    """
    for term in (term for term, _ in case if Fact(-term, False) in case):
        found = [(x, roots(term, x)) for x in sorted(term.variables - kept)]
        if found := [(x, values) for x, values in found if values]:
            x, values = min(found, key=lambda solved: (len(solved[1]), len(solved[1][0].text)))
            for value in values:
                with suppress(Declined):
                    needs = (Fact(u, 0 not in signs) for u, signs in conditions(value) if -1 not in signs)
                    rest = (*needs, *(Fact(substitute(t, {x: value}), s) for t, s in case if t not in (term, -term)))
                    for free, solved in without_equations(rest, kept) if settle(rest) else ():
                        yield free, solved | {x: substitute(value, solved)}
            return
    yield case, {}


# Short exact numbers


def as_fraction(x: arb) -> Fraction:
    """The midpoint, exactly."""
    if not x.is_finite():
        raise Declined("a number has no value")
    mantissa, exponent = x.mid().man_exp()
    if abs(exponent) > 12_000:
        raise Declined("a number is too large or too small to write out")
    return int(mantissa) * Fraction(2) ** int(exponent)


def _decimal_exponent(x: Fraction) -> int:
    """About log₁₀ |x|, rounded down."""
    guess = int((abs(x.numerator).bit_length() - x.denominator.bit_length()) * 0.30103) + 1
    while x and Fraction(10) ** guess > abs(x):
        guess -= 1
    return guess


def rounded(x: Fraction, digits: int, direction: int) -> Fraction:
    """x to that many significant digits, up (1) or down (−1)."""
    unit = -direction * Fraction(10) ** (_decimal_exponent(x) + 1 - digits)
    return x // unit * unit


def roundings(x: Fraction) -> Iterator[Fraction]:
    """x to more and more significant digits, rounded both ways."""
    for digits in range(80):
        yield from sorted({rounded(x, digits, 1), rounded(x, digits, -1)}, key=lambda near: (abs(near - x), near))


def short_between(low: arb, high: arb) -> Term:
    """A number with few digits between the two."""
    a, b = as_fraction(low), as_fraction(high)
    return ZERO if a < 0 < b else number(next((x for x in roundings((a + b) / 2) if a < x < b), (a + b) / 2))
