"""What every rule is, and the side conditions that rules share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

from verify.prover.kernel.calculus import NONZERO, Signs, conditions, exp, log
from verify.prover.kernel.goals import Fact, Goal, settle
from verify.prover.kernel.terms import Declined, Exponent, Term, variable

Subgoals = list[Sequence[Fact]]


class Rule(ABC):
    """A step of a proof, which replaces a goal by subgoals.

    If a point satisfies the goal, then some point must satisfy a subgoal. A rule is a frozen dataclass that derives
    directly from this class. Certificates store its name and its fields, so neither may be renamed.
    """

    @abstractmethod
    def _subgoals(self, goal: Goal) -> Subgoals:
        """The facts of each subgoal, side conditions first. Raises Declined if the rule does not apply."""

    def apply(self, goal: Goal) -> list[Goal | None]:
        """The subgoals, with None for each that is evident. The main ones come last. All their variables are real."""
        return [settle(facts) for facts in self._subgoals(goal)]


def require(condition: object, reason: str) -> None:
    """Raise Declined, with the reason, unless the condition holds."""
    if not condition:
        raise Declined(reason)


def having(facts: Sequence[Fact], term: Term, signs: Signs) -> Subgoals:
    """Subgoals that show that the facts leave the term only these signs."""
    if signs == NONZERO:
        return [[*facts, Fact(-term, False), Fact(term, False)]]
    return [[*facts, Fact(-term, 0 in signs)]]


def defined(facts: Sequence[Fact], *terms: Term) -> Subgoals:
    """Subgoals that show that the terms are defined wherever the facts hold."""
    return [subgoal for term in terms for u, signs in conditions(term) for subgoal in having(facts, u, signs)]


def fresh(goal: Goal, name: str, *terms: Term) -> Term:
    """A new variable of this name, which must occur in neither the goal nor the terms."""
    taken = {*goal.variables, *(x for term in terms for x in term.variables)}
    require(name.isidentifier() and name not in taken, f"{name} is not a new variable")
    return variable(name)


def existing(goal: Goal, name: str, *terms: Term) -> Term:
    """A variable of the goal, which is to be written in these terms."""
    require(name in goal.variables, f"the goal has no variable {name}")
    require(all(name not in term.variables for term in terms), "the substitution is circular")
    return variable(name)


def fact_at(goal: Goal, index: int) -> Fact:
    require(0 <= index < len(goal.facts), f"there is no fact number {index}")
    return goal.facts[index]


def mapped(facts: Iterable[Fact], change: Callable[[Term], Term]) -> list[Fact]:
    """The facts, with the change made to each term."""
    return [Fact(change(fact.term), fact.strict) for fact in facts]


def with_target(goal: Goal, target: Fact) -> list[Fact]:
    """The goal's bounds and facts, with another target in place of its own."""
    return [*goal.everything[:-1], target]


def named_function(name: str) -> tuple[Callable[[Term], Term], Exponent | None]:
    """The function that a step names: exp, log, or a power such as "3/2". With it comes the exponent, if any."""
    if name in ("exp", "log"):
        return (exp if name == "exp" else log), None
    above, _, below = name.partition("/")
    require(len(name) < 12 and above.removeprefix("-").isdecimal() and (below or "1").isdecimal(), f"{name}?")
    require(int(above) and int(below or 1), f"{name} is not an exponent")
    k = Fraction(int(above), int(below or 1))
    return (lambda u: u**k), k
