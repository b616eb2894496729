"""Changes of variables. The side goals show that the new variable reaches every point of the old domain."""

from dataclasses import dataclass

from verify.prover.kernel.calculus import NONNEGATIVE, NONZERO, cos, derivative, rewrite, sin, substitute
from verify.prover.kernel.goals import Fact, Goal
from verify.prover.kernel.rules.base import (
    Rule,
    Subgoals,
    defined,
    existing,
    fresh,
    having,
    mapped,
    named_function,
    require,
)
from verify.prover.kernel.terms import ONE, ZERO, Atom, Exponent, Term, variable


@dataclass(frozen=True)
class Affine(Rule):
    """Substitute variable = offset + scale·new."""

    variable: str
    new: str
    offset: Term
    scale: Term

    def _subgoals(self, goal: Goal) -> Subgoals:
        existing(goal, self.variable, self.offset, self.scale)
        value = {self.variable: self.offset + self.scale * fresh(goal, self.new, self.offset, self.scale)}
        side = [*defined(goal.everything, self.offset, self.scale), *having(goal.everything, self.scale, NONZERO)]
        return [*side, mapped(goal.everything, lambda term: substitute(term, value))]


@dataclass(frozen=True)
class Between(Rule):
    """Substitute variable = low + (high − low)·new, with new in [0, 1]."""

    variable: str
    new: str
    low: Term
    high: Term

    def _subgoals(self, goal: Goal) -> Subgoals:
        x, new = existing(goal, self.variable, self.low, self.high), fresh(goal, self.new, self.low, self.high)
        facts = goal.everything
        side = defined(facts, self.low, self.high)
        side += having(facts, x - self.low, NONNEGATIVE) + having(facts, self.high - x, NONNEGATIVE)
        known = [Fact(term, False) for term in (new, 1 - new, self.high - self.low)]
        value = {self.variable: self.low + (self.high - self.low) * new}
        return [*side, known + mapped(facts, lambda term: substitute(term, value))]


@dataclass(frozen=True)
class Warp(Rule):
    """Substitute variable = exp(new), log(new), or a power of new ≥ 0."""

    variable: str
    new: str
    function: str

    def _subgoals(self, goal: Goal) -> Subgoals:
        (function, k), new = named_function(self.function), fresh(goal, self.new)
        x, strict = existing(goal, self.variable), k is None or k < 0
        side = [] if self.function == "log" else having(goal.everything, x, Fact(ONE, strict).signs)
        known = [] if self.function == "exp" else [Fact(new, strict)]
        return [*side, known + mapped(goal.everything, lambda term: substitute(term, {self.variable: function(new)}))]


@dataclass(frozen=True)
class Circle(Rule):
    """Write the sine and cosine of whole multiples of unit·variable in new = tan(unit·variable/2), if it exists."""

    variable: str
    unit: Term
    new: str

    def _subgoals(self, goal: Goal) -> Subgoals:
        require(not self.unit.variables and self.variable in goal.variables, "the angle must be a constant multiple")
        t = fresh(goal, self.new)
        points = ((ZERO, -ONE), (2 * t / (1 + t * t), (1 - t * t) / (1 + t * t)))
        return [*defined(goal.everything, self.unit), *(self._at(goal, *point) for point in points)]

    def _at(self, goal: Goal, sine: Term, cosine: Term) -> list[Fact]:
        def image(a: Atom, e: Exponent) -> Term | None:
            if a.kind not in ("sin", "cos") or self.variable not in a.variables:
                return None
            k = (derivative(a.argument, self.variable) / self.unit).rational
            if k is None or k.denominator > 1 or abs(k) > 12:
                return None
            rest = a.argument - self.unit * variable(self.variable) * k
            s, c, turn = sin(rest), cos(rest), sine if k > 0 else -sine
            for _ in range(abs(k.numerator)):
                s, c = s * cosine + c * turn, c * cosine - s * turn
            return (s if a.kind == "sin" else c) ** e

        return mapped(goal.everything, lambda term: rewrite(term, image))
