"""Tactics for the neighbourhood of an end or a point of equality: Taylor's theorem, and the tails of erf and atan."""

from collections.abc import Iterator
from contextlib import suppress

from flint import arb

from verify.prover.kernel.algebra import is_zero
from verify.prover.kernel.calculus import substitute
from verify.prover.kernel.goals import LOWER, UPPER, Goal
from verify.prover.kernel.limits import limit
from verify.prover.kernel.rules import Rule, Tail, Taylor
from verify.prover.kernel.terms import ONE, PI, ZERO, Atom, Declined, Exponent, Term, product, variable
from verify.prover.tactics.moves import Move, cases, fresh_names
from verify.prover.tactics.sampling import Point, samples, seen_signs, value_of
from verify.prover.tactics.solving import roots


def at_equality(goal: Goal) -> Iterator[Move]:
    """Split at an inner point where the target vanishes, and so make it an end."""
    term = goal.target.term
    if len(goal.variables) != 1:
        return
    (x,) = goal.variables
    constants = [root for a, _ in term.powers for root in (*roots(a.argument, x), *roots(a.argument - 1, x))]
    simple = [ZERO, ONE, -ONE, ONE / 2, ONE * 2, *(PI * k / 4 for k in (1, 2, 4, -2, -4))]
    for point in dict.fromkeys(simple + constants):
        with suppress(Declined):
            if len(seen_signs(variable(x) - point, samples(goal))) == 2:
                value = Point({x: value_of(point)}).value(term)
                if not value.is_finite() or (value.contains(0) and is_zero(substitute(term, {x: point}))):
                    yield cases(variable(x) - point, 0.5)


def tails(goal: Goal) -> Iterator[Move]:
    """Expand every function at an infinite end, once that end is apart from the rest."""
    for x in goal.variables if len(goal.variables) <= 2 else ():
        open_ended = [side for side in (LOWER, UPPER) if not goal.bound(x, side)]
        if not any(x in a.variables and a != x for a in goal.target.term.atoms):
            continue
        if len(open_ended) == 2:
            yield cases(variable(x), 2)
        elif open_ended:
            (side,) = open_ended
            if not goal.signs(variable(x) * side - 2) <= {0, 1}:
                yield cases(variable(x) * side - 2, 3)
            else:
                yield from _expanded(goal, x, None, side, (1, 2, 3), penalty=-2)


def near_ends(goal: Goal) -> Iterator[Move]:
    """Expand every function at a finite end."""
    for bound in goal.bounds if len(goal.variables) <= 2 else ():
        if goal.bound(bound.variable, -bound.side):
            yield from _expanded(goal, bound.variable, bound.value, bound.side, (2, 3, 5, 7), penalty=3)


def _expanded(goal: Goal, x: str, end: Term | None, side: int, orders: tuple[int, ...], penalty: int) -> Iterator[Move]:
    powers = [(a, e if a.kind == "base" else 1) for a, e in reversed(goal.target.term.powers) if x in a.variables]
    powers = [(a, e) for a, e in dict.fromkeys(powers) if a != x and (a.kind != "base" or e.denominator > 1)]
    for order in orders if len(powers) <= 5 else ():
        names = fresh_names(goal, "θ")
        rules = [rule for a, e in powers if (rule := _expansion(goal, a, e, x, end, side, order, next(names)))]
        if rules:
            yield Move(tuple(rules), penalty)


def _expansion(
    goal: Goal, a: Atom, e: Exponent, x: str, end: Term | None, side: int, order: int, new: str
) -> Rule | None:
    try:
        centre, is_infinite = limit(a.argument, x, end, side, goal.signs)
    except Declined:
        return None
    value, is_singular = product([(a, e)]), a.kind in ("log", "base")
    if not is_infinite:
        return None if is_singular and centre == ZERO else Taylor(value, centre, order, new)
    if a.kind in ("erf", "atan"):
        return Tail(value, UPPER if 1 in goal.signs(centre) else LOWER, new)
    if not is_singular or len(a.argument.parts) == 1 or end is not None:
        return None
    far = Point({y: arb(side * 1000 if y == x else 1) for y in a.variables})
    parts = [product(monomial) * c for monomial, c in a.argument.parts.items()]
    return Taylor(value, max(parts, key=lambda part: far.value(part).mid()), order, new)
