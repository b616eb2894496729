"""Tactics for whole variables: prove the goal for real ones, after cutting out the stretches on which that fails."""

from collections.abc import Iterator
from contextlib import suppress
from math import floor

from verify.prover.kernel.algebra import factors
from verify.prover.kernel.goals import LOWER, UPPER, Goal
from verify.prover.kernel.rules import Focus, Whole
from verify.prover.kernel.terms import Declined, Term, variable
from verify.prover.kernel.whole import DOWN, Rounding, tightened
from verify.prover.tactics.moves import Move
from verify.prover.tactics.sampling import samples
from verify.prover.tactics.solving import as_fraction


def whole_moves(goal: Goal) -> Iterator[Move]:
    """All the moves for a goal with whole variables. Every other tactic works on what the first of them leaves."""
    yield Move((Focus(tuple(range(len(goal.facts)))),), 0)
    yield from _around_real_points(goal)
    # The goal may fail for real numbers where no sample lies. Halve a finite range, or set its first value apart.
    for x in sorted(goal.whole):
        low, high = goal.bound(x, LOWER), goal.bound(x, UPPER)
        if low and high:
            yield _split(variable(x) - Rounding((low.value + high.value) / 2, DOWN).value, 0)
        else:
            yield _split(end.fact.term if (end := low or high) else variable(x), 10)


def _split(term: Term, penalty: float) -> Move:
    return Move((Whole(term),), penalty, equivalent=2)


def _around_real_points(goal: Goal) -> Iterator[Move]:
    """Cut between the two whole values of a term that lie around a sample which meets the facts."""
    hits = [point for point in samples(goal) if point.meets(goal.facts)]
    cuts = []
    for term in _whole_terms(goal):
        with suppress(Declined):
            values = [as_fraction(point.value(term)) for point in hits]
            if between := sorted({floor(value) for value in values if value.denominator > 1}):
                cuts.append((len(between), term - between[len(between) // 2]))
    # The fewer stretches there are to cut out, the sooner it ends.
    for stretches, term in sorted(cuts, key=lambda cut: cut[0])[:2]:
        yield _split(term, min(stretches, 4) - 1)


def _whole_terms(goal: Goal) -> list[Term]:
    """The whole variables, and what whole terms lie in the factors of the facts, such as n − m."""
    found = [tightened(f, False, goal.whole) for fact in goal.facts for f, _ in factors(fact.term)[1]]
    return list(dict.fromkeys([*map(variable, sorted(goal.whole)), *filter(None, found)]))
