"""The rule for whole numbers. It alone passes on to its subgoals that variables are whole."""

from dataclasses import dataclass

from verify.prover.kernel.goals import Fact, Goal, settle
from verify.prover.kernel.rules.base import Rule, Subgoals, require
from verify.prover.kernel.terms import Term
from verify.prover.kernel.whole import is_whole_valued


@dataclass(frozen=True)
class Whole(Rule):
    """Split into two cases, since the term is whole: it is at most 0, or at least 1."""

    term: Term

    def _subgoals(self, goal: Goal) -> Subgoals:
        require(is_whole_valued(self.term, goal.whole), f"{self.term} is not known to be whole")
        return [[Fact(case, False), *goal.everything] for case in (-self.term, self.term - 1)]

    def apply(self, goal: Goal) -> list[Goal | None]:
        return [settle(facts, goal.whole) for facts in self._subgoals(goal)]
