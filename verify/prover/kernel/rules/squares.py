"""Sums of squares, one square at a time."""

from dataclasses import dataclass

from verify.prover.kernel.calculus import NONNEGATIVE
from verify.prover.kernel.goals import Fact, Goal
from verify.prover.kernel.rules.base import Rule, Subgoals, defined, having, with_target
from verify.prover.kernel.terms import Term


@dataclass(frozen=True)
class Square(Rule):
    """Add weight·root² to the target, for a weight that is not negative."""

    weight: Term
    root: Term

    def _subgoals(self, goal: Goal) -> Subgoals:
        side = [*defined(goal.everything, self.weight, self.root), *having(goal.everything, self.weight, NONNEGATIVE)]
        raised = goal.target.term + self.weight * self.root * self.root
        return [*side, with_target(goal, Fact(raised, goal.target.strict))]
