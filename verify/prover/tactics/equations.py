"""Tactics for equations among the premises. No sample meets one, so other tactics are blind until it is gone."""

from collections.abc import Iterator
from contextlib import suppress

from verify.prover.kernel.goals import Goal
from verify.prover.kernel.rules import Solve
from verify.prover.kernel.terms import Declined
from verify.prover.tactics.moves import Move
from verify.prover.tactics.rewriting import warps


def equations(goal: Goal) -> list[int]:
    """The number of one half of each equation."""
    terms = [fact.term for fact in goal.facts]
    return [i for i, term in enumerate(terms) if -term in terms[i + 1 :]]


def solutions(goal: Goal) -> Iterator[Move]:
    """Solve an equation for a variable, the simplest outcome first. Failing that, free a variable from its function."""
    found = []
    for i in equations(goal):
        for x in sorted(goal.facts[i].term.variables):
            with suppress(Declined):
                subgoals = (rule := Solve(i, x)).apply(goal)
                size = sum(_size(subgoal) for subgoal in subgoals if subgoal)
                found.append((size, Move((rule,), 0, equivalent=len(subgoals))))
    yield from (move for _, move in sorted(found, key=lambda ranked: ranked[0])[:3])
    for i in () if found else equations(goal):
        yield from warps(goal, goal.facts[i].term)


def _size(goal: Goal) -> int:
    return sum(len(fact.term.text) + 10 for fact in goal.facts)
