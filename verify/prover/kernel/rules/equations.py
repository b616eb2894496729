"""The rule that removes a variable by solving an equation for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from verify.prover.kernel.algebra import cancelled
from verify.prover.kernel.calculus import NEGATIVE
from verify.prover.kernel.goals import Fact, Goal, each_substituted
from verify.prover.kernel.rules.base import Rule, Subgoals, existing, fact_at, require
from verify.prover.kernel.terms import ZERO, Exponent, Term


class Solution(NamedTuple):
    """A value of the variable, and a term that must not be negative for it to be one."""

    value: Term
    radicand: Term


@dataclass(frozen=True)
class Solve(Rule):
    """Put in the variable's place each solution of an equation that is quadratic in it, or linear in a power of it.

    The equation is a fact whose mirror image is known too. The first subgoal is for a leading coefficient of 0.
    """

    index: int
    variable: str

    def _subgoals(self, goal: Goal) -> Subgoals:
        lead, rest, solutions = self.solved(goal)
        equation = fact_at(goal, self.index).term
        others = [fact for fact in goal.everything if fact not in _equation(equation)]
        subgoals: Subgoals = [[*_equation(lead), *_equation(rest), *others]]
        for value, radicand in solutions:
            needs = [Fact(lead * lead, True), Fact(radicand, False)]
            subgoals.append([*needs, *each_substituted(others, {self.variable: value})])
        return subgoals

    def solved(self, goal: Goal) -> tuple[Term, Term, list[Solution]]:
        """The leading coefficient, the equation's other parts, and all its solutions where the first is not 0."""
        x, equation = existing(goal, self.variable), fact_at(goal, self.index).term
        require(goal.signs(equation) <= {0}, "the fact is not half of an equation")
        groups = equation.collect(lambda a: self.variable in a.variables)
        require(all(a == self.variable for monomial in groups for a, _ in monomial), "the variable is in a function")
        parts = {monomial[0][1] if monomial else 0: c for monomial, c in groups.items()}
        degree = max(parts, default=0)
        require(degree > 0 and parts.keys() <= ({0, 1, 2} if degree == 2 else {0, degree}), "it cannot be solved")
        lead, constant = parts[degree], parts.get(0, ZERO)
        # Completing the square makes (x − centre)² a constant.
        centre = cancelled(-parts[1] / (2 * lead)) if degree == 2 and 1 in parts else ZERO
        roots = _roots(cancelled(centre * centre - constant / lead), degree, goal)
        return lead, equation - lead * x**degree, [Solution(centre + root, radicand) for root, radicand in roots]


def _roots(power: Term, degree: Exponent, goal: Goal) -> Iterator[Solution]:
    """Each x with x^degree = power: one that is not negative, and one that is not positive."""
    if degree == 1:
        yield Solution(power, ZERO)
        return
    for side in (1, -1) if degree.denominator == 1 else (1,):
        size = power * side if degree % 2 else power
        if goal.signs(size) != NEGATIVE:
            yield Solution(size ** (1 / Fraction(degree)) * side, size)


def _equation(term: Term) -> tuple[Fact, Fact]:
    return Fact(term, False), Fact(-term, False)
