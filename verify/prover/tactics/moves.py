"""What a tactic proposes, and helpers that several tactics share."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from verify.prover.kernel.algebra import factors
from verify.prover.kernel.calculus import NONZERO
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.rules import Cases, Rule
from verify.prover.kernel.terms import Term
from verify.prover.tactics.sampling import Point, samples, seen_signs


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
    names = (f"{stem}{number or ''}" for number in count())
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
