"""A function of z as smooth pieces between exact joins, with its continuity proved."""

from contextlib import suppress
from functools import cmp_to_key
from itertools import pairwise
from typing import NamedTuple

import sympy

from bounds.errors import InputError
from bounds.formula import unparse
from verify.prover import narration
from verify.prover.clock import Clock
from verify.prover.kernel.algebra import simplified
from verify.prover.kernel.calculus import NONZERO, conditions, derivative, substitute
from verify.prover.kernel.enclosure import constant_signs
from verify.prover.kernel.goals import LOWER, UPPER, Bound, Fact, Goal
from verify.prover.kernel.limits import Limit, limit
from verify.prover.kernel.statement import Facts, Gap, Reader, satisfies
from verify.prover.kernel.terms import ONE, ZERO, Declined, Term
from verify.prover.tactics.race import Found, is_impossible, prove_or_find
from verify.prover.tactics.solving import roots

Z = "z"


class Piece(NamedTuple):
    """A term that is smooth on an open interval. An end of None is infinite."""

    low: Term | None
    high: Term | None
    term: Term

    @property
    def range(self) -> Goal:
        """The interval, as a goal with bounds on z and no facts."""
        ends = ((LOWER, self.low), (UPPER, self.high))
        return Goal(tuple(Bound(Z, side, end, True) for side, end in ends if end is not None), ())

    def limit(self, side: int) -> Limit:
        return limit(self.term, Z, self.low if side == LOWER else self.high, side, self.range.signs)

    @property
    def inner_point(self) -> Term:
        if self.low is not None and self.high is not None:
            return self.low + (self.high - self.low) / 2
        return self.low + 1 if self.low is not None else self.high - 1 if self.high is not None else ZERO

    def inner_value(self) -> Term:
        return substitute(self.term, {Z: self.inner_point})

    def derivative(self) -> "Piece":
        return self._replace(term=derivative(self.term, Z))


def smooth_pieces(expr: sympy.Expr, clock: Clock) -> list[Piece]:
    """The smooth pieces of a continuous function of z, from left to right.

    It raises InputError if the function is undefined somewhere or jumps, and Declined if that stays open.
    """
    cases = list(Reader().value(expr, ()))
    for facts, value in cases:
        if isinstance(value, Gap) and not is_impossible([facts], [Z], clock):
            if isinstance(found := prove_or_find([facts], [Z], clock, eager=True), Found):
                where = narration.point(found.point)
                raise InputError(
                    f"An activation needs a value at every z, but {unparse(value.expr)} is undefined at {where}."
                )
            raise Declined(f"{unparse(value.expr)} may be undefined somewhere")
    defined = [(facts, value) for facts, value in cases if isinstance(value, Term)]
    joins = _joins(defined)
    pieces = [_piece(low, high, defined, clock) for low, high in pairwise([None, *joins, None])]
    for join, (left, right) in zip(joins, pairwise(pieces), strict=True):
        at_join = Limit(substitute(defined[_case_at(join, defined)][1], {Z: join}), False)
        if not (agree(left.limit(UPPER), at_join) and agree(at_join, right.limit(LOWER))):
            raise InputError(f"An activation must be continuous, but this one jumps at {narration.point({Z: join})}.")
    return pieces


def agree(left: Limit, right: Limit) -> bool:
    """Whether two limits are finite and equal."""
    infinite = [side.value for side in (left, right) if side.is_infinite]
    signs = constant_signs(infinite[0] if infinite else left.value - right.value)
    if not (signs <= NONZERO or (signs == {0} and not infinite)):
        raise Declined("two one-sided limits could be neither matched nor told apart")
    return signs == {0}


def _joins(cases: list[tuple[Facts, Term]]) -> list[Term]:
    """Guesses at the points where the cases meet or a term is not smooth, in order.

    A missing join only makes `_piece` fail.
    """
    borders = [fact.term for facts, _ in cases for fact in facts] + [u for _, t in cases for u, _ in conditions(t)]
    joins: list[Term] = []
    for border in dict.fromkeys(borders):
        for point in (*roots(border, Z), ZERO, ONE, -ONE):
            with suppress(Declined):
                is_new = all(constant_signs(point - join) <= NONZERO for join in joins)
                if satisfies({Z: point}, ()) and is_new and constant_signs(substitute(border, {Z: point})) == {0}:
                    joins.append(point)
    return sorted(joins, key=cmp_to_key(_compare))


def _compare(a: Term, b: Term) -> int:
    return min(constant_signs(a - b))


def _case_at(point: Term, cases: list[tuple[Facts, Term]]) -> int:
    for number, (facts, _) in enumerate(cases):
        if satisfies({Z: point}, facts):
            return number
    raise Declined(f"which case holds at z = {point} could not be told")


def _piece(low: Term | None, high: Term | None, cases: list[tuple[Facts, Term]], clock: Clock) -> Piece:
    blank = Piece(low, high, ZERO)
    own, span = _case_at(blank.inner_point, cases), blank.range
    term = simplified(cases[own][1], span.signs)
    others = [facts for number, (facts, _) in enumerate(cases) if number != own]
    rough = [(Fact(-u, False), *([Fact(u, False)] if signs == NONZERO else [])) for u, signs in conditions(term)]
    if not is_impossible([(*span.everything, *facts) for facts in (*others, *rough)], [Z], clock):
        raise Declined("the points where its cases meet could not all be found exactly")
    return Piece(low, high, term)
