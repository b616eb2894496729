"""The rule that moves a goal to the end of a range, by the sign of a derivative."""

from dataclasses import dataclass

from verify.prover.kernel.calculus import NONNEGATIVE, POSITIVE, conditions, derivative, substitute
from verify.prover.kernel.enclosure import constant_signs
from verify.prover.kernel.goals import LOWER, UPPER, Fact, Goal
from verify.prover.kernel.limits import limit
from verify.prover.kernel.rules.base import Rule, Subgoals, having, require
from verify.prover.kernel.terms import Term, Undefined


@dataclass(frozen=True)
class Monotone(Rule):
    """Replace the target by its value or limit at an end of one variable's range.

    Along that variable the target is greatest at the given end, or, being convex, at one of both. Side 0 means both
    ends. With `strictly`, the derivative never vanishes, so that no inner point ties with an end.
    """

    variable: str
    side: int
    strictly: bool

    def _subgoals(self, goal: Goal) -> Subgoals:
        x, (term, strict) = self.variable, goal.target
        require(self.side in (LOWER, 0, UPPER), "no such end")
        ends = {side: goal.bound(x, side) for side in (LOWER, UPPER)}
        if (low := ends[LOWER]) and (high := ends[UPPER]):
            require(constant_signs(high.value - low.value) == POSITIVE, "the range may be a single point")
        outer = [fact for fact in goal.everything[:-1] if x not in fact.term.variables]
        inner = [*outer, *(Fact(end.fact.term, True) for end in ends.values() if end)]
        smooth = [g for u, signs in conditions(term) if x in u.variables for g in having(inner, u, signs - {0})]
        slope = derivative(term, x) * self.side if self.side else derivative(derivative(term, x), x)
        faces: Subgoals = []
        for side in (self.side,) if self.side else ends:
            end = ends[side]
            require(not self.strictly or end is None or end.strict, "the end belongs to the range")
            faces += _face(goal, outer, x, end.value if end else None, side, strict or self.strictly)
        return [*smooth, *faces, *having(inner, slope, POSITIVE if self.strictly else NONNEGATIVE)]


def _face(goal: Goal, outer: list[Fact], x: str, end: Term | None, side: int, strict: bool) -> Subgoals:
    """Subgoals that deny the target, with this strictness, to its limit at one end."""
    term = goal.target.term
    if end is not None:
        try:
            needs = [(substitute(u, {x: end}), signs) for u, signs in conditions(term) if x in u.variables]
            sides = [subgoal for u, signs in needs for subgoal in having(outer, u, signs)]
            return [*sides, [*outer, Fact(substitute(term, {x: end}), strict)]]
        except Undefined:
            pass
    value, is_infinite = limit(term, x, end, side, goal.signs)
    return [[*outer, Fact(value, strict and not is_infinite)]]
