"""Rules that split into cases, or draw one fact from others, in the same variables."""

from dataclasses import dataclass

from verify.prover.kernel.algebra import cancelled
from verify.prover.kernel.calculus import NONNEGATIVE, POSITIVE
from verify.prover.kernel.goals import Fact, Goal
from verify.prover.kernel.rules.base import (
    Rule,
    Subgoals,
    defined,
    fact_at,
    having,
    named_function,
    require,
    with_target,
)
from verify.prover.kernel.terms import ZERO, Term, product, total


@dataclass(frozen=True)
class Cases(Rule):
    """Split into two cases: the term is positive, or it is not."""

    term: Term

    def _subgoals(self, goal: Goal) -> Subgoals:
        cases = [[*with_target(goal, case), goal.target] for case in (Fact(self.term, True), Fact(-self.term, False))]
        return [*defined(goal.everything, self.term), *cases]


@dataclass(frozen=True)
class Focus(Rule):
    """Keep these facts alone, in this order. The last becomes the target."""

    keep: tuple[int, ...]

    def _subgoals(self, goal: Goal) -> Subgoals:
        return [[*(bound.fact for bound in goal.bounds), *(fact_at(goal, index) for index in self.keep)]]


@dataclass(frozen=True)
class Reduce(Rule):
    """Clear the target's denominators and its factors of known sign."""

    def _subgoals(self, goal: Goal) -> Subgoals:
        return [with_target(goal, Goal(goal.bounds, goal.facts[:-1]).reduced(goal.target)[0])]


@dataclass(frozen=True)
class Divide(Rule):
    """Divide the target by a positive term."""

    by: Term

    def _subgoals(self, goal: Goal) -> Subgoals:
        groups = goal.target.term.collect(lambda a: a not in self.by.atoms)
        quotient = total(product(monomial) * cancelled(c / self.by) for monomial, c in groups.items())
        side = [*defined(goal.everything, self.by), *having(goal.everything, self.by, POSITIVE)]
        return [*side, with_target(goal, Fact(quotient, goal.target.strict))]


@dataclass(frozen=True)
class Combine(Rule):
    """Add to the target a multiple of another fact, by a factor that is not negative."""

    index: int
    factor: Term

    def _subgoals(self, goal: Goal) -> Subgoals:
        other = fact_at(goal, self.index)
        strict = goal.target.strict or (other.strict and goal.signs(self.factor) == POSITIVE)
        side = [*defined(goal.everything, self.factor), *having(goal.everything, self.factor, NONNEGATIVE)]
        return [*side, with_target(goal, Fact(goal.target.term + self.factor * other.term, strict))]


@dataclass(frozen=True)
class Linear(Rule):
    """Add up the bounds and facts of these numbers, each times its factor, and keep the sum alone.

    A factor must not be negative, unless its fact is half of an equation.
    """

    indices: tuple[int, ...]
    factors: tuple[Term, ...]

    def _subgoals(self, goal: Goal) -> Subgoals:
        require(len(self.indices) == len(self.factors), "each fact needs one factor")
        require(all(0 <= index < len(goal.everything) for index in self.indices), "there is no such fact")
        side, summed, is_strict = defined(goal.everything, *self.factors), ZERO, False
        for index, factor in zip(self.indices, self.factors, strict=True):
            term, strict = goal.everything[index]
            if not goal.signs(term) <= {0}:
                side += having(goal.everything, factor, NONNEGATIVE)
            summed += factor * term
            is_strict = is_strict or (strict and goal.signs(factor) == POSITIVE)
        return [*side, [*(bound.fact for bound in goal.bounds), Fact(summed, is_strict)]]


@dataclass(frozen=True)
class Apply(Rule):
    """Read a fact as large ≥ small, and apply an increasing function to both sides."""

    index: int
    function: str
    small: Term

    def _subgoals(self, goal: Goal) -> Subgoals:
        fact, (function, k) = fact_at(goal, self.index), named_function(self.function)
        require(k is None or k > 0, "a negative power does not increase")
        side = defined(goal.everything, self.small)
        if self.function != "exp":
            side += having(goal.everything, self.small, NONNEGATIVE if k else POSITIVE)
        new = Fact(function(fact.term + self.small) - function(self.small), fact.strict)
        return [*side, [new if old == fact else old for old in goal.everything]]
