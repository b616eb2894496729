"""Tactics for premises that relate variables: forget them, solve them, or change variables until they are bounds."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from operator import eq

from verify.prover.kernel.algebra import cancelled
from verify.prover.kernel.calculus import NEGATIVE, NONZERO, POSITIVE
from verify.prover.kernel.goals import LOWER, UPPER, Goal
from verify.prover.kernel.rules import Affine, Between, Cases, Combine, Focus, Solve
from verify.prover.kernel.terms import ONE, ZERO, Declined, Term, number, variable
from verify.prover.tactics.moves import (
    Move,
    as_fraction,
    cases,
    cases_on_sign,
    feasible,
    fresh_names,
    linear_in,
    roots,
    rounded,
    unsigned_factors,
)
from verify.prover.tactics.rewriting import functions_of_both_sides, warps
from verify.prover.tactics.sampling import is_met, samples, seen_signs, value_of


def forgetting(goal: Goal) -> Iterator[Move]:
    """Keep one fact that seems contradictory alone. Failing that, drop each that the samples do not need."""
    indices = range(len(goal.facts))
    for i in sorted(indices, key=lambda i: len(goal.facts[i].term.text)):
        if not is_met([goal.facts[i]], goal):
            yield Move((Focus((i,)),), 0)
    keep = list(indices)
    for i in sorted(indices, key=lambda i: -len(goal.facts[i].term.text)):
        rest = [j for j in keep if j != i]
        if rest and not _is_half_of_equation(goal, i) and not is_met([goal.facts[j] for j in rest], goal):
            keep = rest
    if 1 < len(keep) < len(goal.facts):
        yield Move((Focus(tuple(keep)),), 0)


def _is_half_of_equation(goal: Goal, i: int) -> bool:
    return any(fact.term == -goal.facts[i].term for fact in goal.facts)


def implied_signs(goal: Goal) -> Iterator[Move]:
    """Split on the sign of a variable to which the premises seem to give a sign that its bounds do not."""
    points = feasible(goal)
    for x in map(variable, sorted(goal.target.term.variables)):
        if len(points) > 5 and goal.signs(x) >= NONZERO and len(seen_signs(x, points)) == 1:
            yield cases_on_sign(goal, x, strict=False, penalty=0)


def implied_bounds(goal: Goal) -> Iterator[Move]:
    """Give the variables the bounds that a premise evidently sets them, as a² + b² < 1 does."""
    missing = [(x, side) for x in goal.variables for side in (LOWER, UPPER) if not goal.bound(x, side)]
    rules = tuple(Cases(beyond) for x, side in missing for beyond in islice(_ruled_out(goal, x, side), 1))
    if rules:
        yield Move(rules, 0, equivalent=1)


def _ruled_out(goal: Goal, x: str, side: int) -> Iterator[Term]:
    """Terms ±(x − c) that cannot be positive, since a premise would then fail whatever its other parts."""
    for term, _ in goal.facts[:-1]:
        own = Term({m: c for m, c in term.parts.items() if m and all(a.variables == {x} for a, _ in m)})
        most = goal.cell.plain(term - own).high
        for root in roots(own + rounded(as_fraction(most), 6, UPPER), x) if own.parts and most.is_finite() else ():
            with suppress(Declined):
                # An end that is not exact in binary is too close to call, so a looser one follows it.
                for end in (root, number(rounded(as_fraction(value_of(root)), 3, side))):
                    if not any(Cases(beyond := (variable(x) - end) * side).apply(goal)[:-1]):
                        yield beyond


def eliminations(goal: Goal) -> Iterator[Move]:
    """Where a premise is linear in a variable, measure the variable from the bound it sets."""
    new = next(fresh_names(goal))
    found: list[tuple[float, Move]] = []
    for x in goal.variables:
        limits = _limits(goal, x)
        elsewhere = sum(x in fact.term.variables for fact in goal.facts[:-1])
        inside = sum(x in a.variables for a, _ in goal.target.term.powers if a.kind != "variable")
        for side, value in limits:
            if not value.variables:
                continue
            opposite = [other for other_side, other in limits if other_side != side]
            shadowed = sum(other_side == side for other_side, _ in limits) - 1
            rank = 2 * elsewhere + 2 * shadowed + inside + len(value.text) / 10
            if value in opposite:
                continue  # An equation is for `solutions`.
            for other in opposite:
                low, high = (value, other) if side == LOWER else (other, value)
                found.append((rank - 2 if other.variables else rank, Move((Between(x, new, low, high),), equivalent=1)))
            found.append((rank + 2 if opposite else rank, Move((Affine(x, new, value, ONE * -side),), equivalent=1)))
            if inside and goal.signs(value) == POSITIVE:
                found.append((rank + 1, Move((Affine(x, new, ZERO, value),), equivalent=1)))
    yield from (move for _, move in sorted(found, key=lambda ranked: ranked[0])[:6])


def _limits(goal: Goal, x: str) -> list[tuple[int, Term]]:
    limits = [(bound.side, bound.value) for bound in goal.bounds if bound.variable == x]
    for fact in goal.facts[:-1]:
        if line := linear_in(fact.term, x):
            signs = goal.signs(line[0])
            if signs in (POSITIVE, NEGATIVE):
                limits.append((LOWER if signs == POSITIVE else UPPER, line[1]))
    return limits


def linearisations(goal: Goal) -> Iterator[Move]:
    """Bring a premise nearer to being linear, with a slope of known sign, in some variable."""
    for i, fact in enumerate(goal.facts[:-1]):
        if len(unsigned := unsigned_factors(goal, fact.term)) > 1:
            yield cases(unsigned[0])
        lines = [line for x in goal.variables if (line := linear_in(fact.term, x))]
        if any(goal.signs(slope) in (POSITIVE, NEGATIVE) for slope, _ in lines):
            continue
        yield from functions_of_both_sides(goal, i)
        yield from warps(goal, fact.term)
        for slope, _ in lines[:2]:
            yield cases_on_sign(goal, slope, strict=True, penalty=2)
        for x in sorted(fact.term.variables):
            if (x, 2) in fact.term.powers and goal.signs(variable(x)) >= NONZERO:
                yield cases(variable(x), 3)
                break


def combinations(goal: Goal) -> Iterator[Move]:
    """Add a multiple of a premise that cancels part of the target."""
    target, points = goal.target.term, feasible(goal)
    for i, (term, _) in enumerate(goal.facts[:-1]):
        shared = [m for m in term.parts if m in target.parts and m]
        multiples = [ONE * (-target.parts[m] / term.parts[m]) for m in shared]
        for a in term.atoms:
            above, below = (t.collect(partial(eq, a)).get(((a, 1),)) for t in (target, term))
            if a.variables and above and below:
                multiples.append(cancelled(-above / below))
        for multiple in list(dict.fromkeys(multiples))[:4]:
            if -1 not in seen_signs(multiple, points or samples(goal)):
                yield Move((Combine(i, multiple),), 2)


def clashes(goal: Goal) -> Iterator[Move]:
    """Combinations that leave nothing to prove."""
    for move in combinations(goal):
        if not any(move.rules[0].apply(goal)):
            yield move


def contrapositives(goal: Goal) -> Iterator[Move]:
    """Make each premise the target in turn."""
    last = len(goal.facts) - 1
    for i in range(last):
        yield Move((Focus((*(j for j in range(last + 1) if j != i), i)),), 2, equivalent=1)


# Equations. No sample meets one, so other tactics are blind until it is gone.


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
