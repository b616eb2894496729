"""Rules that write a function's value exactly, as an approximation with a remainder in a new variable."""

from dataclasses import dataclass
from fractions import Fraction
from math import factorial

from verify.prover.kernel.calculus import HALF, POSITIVE, derivative, exp, rebuilt, rewrite, substitute
from verify.prover.kernel.goals import LOWER, UPPER, Fact, Goal
from verify.prover.kernel.rules.base import Rule, Subgoals, defined, fresh, having, require, with_target
from verify.prover.kernel.terms import PI, Atom, Declined, Exponent, Term, total


@dataclass(frozen=True)
class Taylor(Rule):
    """Replace a function's value by its Taylor polynomial about a centre, with Lagrange's remainder at new ∈ (0, 1)."""

    value: Term
    centre: Term
    order: int
    new: str

    def _subgoals(self, goal: Goal) -> Subgoals:
        a, e = _sole_function(self.value)
        require(1 <= self.order <= 12 and (e == 1 or a.kind in ("base", "exp")), "no such expansion")
        share, step = fresh(goal, self.new, self.value, self.centre), a.argument - self.centre
        side = defined(goal.everything, self.value, self.centre)
        if a.kind in ("log", "base"):
            side += having(goal.everything, a.argument, POSITIVE) + having(goal.everything, self.centre, POSITIVE)
        if a.kind == "asin":
            side += [g for u in (a.argument, self.centre) for g in having(goal.everything, 1 - u * u, POSITIVE)]
        body, terms = rebuilt(a, e, share), []
        for k in range(self.order + 1):
            at = self.centre + share * step if k == self.order else self.centre
            terms.append(substitute(body, {self.new: at}) * step**k / factorial(k))
            body = derivative(body, self.new)
        return [*side, _replacing(goal, a, e, total(terms), share)]


@dataclass(frozen=True)
class Tail(Rule):
    """Replace erf or atan, far out on one side, by a form in new ∈ (0, 1) that spans its classical two-sided bound.

    For u > 0: u/(u² + 1) < π/2 − atan u < 1/u, and u/(u² + 1/2) < √π·exp(u²)·(1 − erf u) < 1/u.
    """

    value: Term
    side: int
    new: str

    def _subgoals(self, goal: Goal) -> Subgoals:
        a, e = _sole_function(self.value)
        require(a.kind in ("erf", "atan") and e == 1 and self.side in (LOWER, UPPER), "no such tail")
        share, u = fresh(goal, self.new, self.value), a.argument * self.side
        if a.kind == "atan":
            form = PI / 2 - u / (u * u + share)
        else:
            form = 1 - exp(-u * u) * PI**-HALF * u / (u * u + share / 2)
        side = [*defined(goal.everything, u), *having(goal.everything, u, POSITIVE)]
        return [*side, _replacing(goal, a, e, form * self.side, share)]


def _sole_function(term: Term) -> tuple[Atom, Exponent]:
    if term.sole is None or term.sole[0].kind in ("variable", "pi"):
        raise Declined(f"{term} is not the value of one function")
    return term.sole


def _replacing(goal: Goal, old: Atom, e: Exponent, new: Term, share: Term) -> list[Fact]:
    def image(a: Atom, k: Exponent) -> Term | None:
        return new ** (Fraction(k) / e) if a == old and k % e == 0 else None

    target = Fact(rewrite(goal.target.term, image), goal.target.strict)
    return [Fact(share, True), Fact(1 - share, True), *with_target(goal, target)]
