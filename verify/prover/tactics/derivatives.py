"""Tactics that differentiate: monotonicity and convexity over a range, and expansions near one of its ends."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from math import sqrt
from operator import eq
from typing import NamedTuple

from flint import arb

from verify.prover.kernel.algebra import factors, is_zero, recombined, simplified
from verify.prover.kernel.calculus import NONZERO, POSITIVE, conditions, derivative, substitute
from verify.prover.kernel.goals import LOWER, UPPER, Goal
from verify.prover.kernel.limits import limit
from verify.prover.kernel.rules import Divide, Monotone, Reduce, Rule, Tail, Taylor
from verify.prover.kernel.terms import ONE, PI, ZERO, Atom, Declined, Exponent, Term, product, variable
from verify.prover.tactics.moves import Move, cases, cases_on_sign, fresh_names, roots, short_between, unsigned_factors
from verify.prover.tactics.sampling import Point, samples, seen_signs, value_of

# Monotonicity and convexity, and splitting a range where a derivative changes sign


class _Form(NamedTuple):
    """The target, divided by something or not, as a function of x."""

    rules: tuple[Rule, ...]
    divisor: Term
    term: Term
    x: str
    slope: Term
    effort: float


def slopes(goal: Goal, reduced: Goal) -> Iterator[Move]:
    """Moves that use a derivative of the target: to go to an end of a range, or else to split the range."""
    points = samples(goal)
    forms = sorted(_forms(goal, reduced), key=lambda form: form.effort)
    later: list[Move] = []
    for form in forms[:10]:
        outer = [fact for fact in goal.facts[:-1] if form.x not in fact.term.variables]
        inside = [point for point in points if point.meets(outer)]
        if goal.signs(form.divisor) != POSITIVE and seen_signs(form.divisor, inside) != {1}:
            later += [cases(f, 3) for f in unsigned_factors(goal, form.divisor)[:1]]
            continue
        signs = seen_signs(form.slope, inside)
        if len(signs) <= 1:
            yield from _monotone(goal, form, signs or {LOWER, UPPER})
            continue
        if seen_signs(derivative(form.slope, form.x), inside) <= {1}:
            yield from _monotone(goal, form, {0})
        later += _splits(goal, form, inside)
    yield from sorted(dict.fromkeys(later), key=lambda move: move.penalty)[:6]


def _forms(goal: Goal, reduced: Goal) -> Iterator[_Form]:
    term = reduced.target.term
    tied = {x for fact in goal.facts[:-1] for x in fact.term.variables}
    for x in sorted(term.variables):
        candidates: list[tuple[tuple[Rule, ...], Term, Term]] = [((), ONE, goal.target.term)]
        prefix = () if reduced == goal else (Reduce(),)
        if prefix:
            candidates.append((prefix, ONE, term))
        for divisor in _divisors(term, x):
            divisor *= -1 if seen_signs(divisor, samples(goal)) == {-1} else 1
            candidates.append(((*prefix, Divide(divisor)), divisor, term / divisor))
        for rules, divisor, quotient in candidates:
            try:
                slope = derivative(quotient, x)
                effort = _effort(goal, slope, x) + len(rules) / 4 + (10 if x in tied else 0)
            except Declined:
                continue
            yield _Form(rules, divisor, quotient, x, slope, effort)


def _divisors(term: Term, x: str) -> list[Term]:
    """What to divide by so that one derivative removes a function or a part: its coefficient, or the part itself."""
    found = []
    functions = [a for a in term.atoms if x in a.variables and a.kind in ("log", "atan", "erf")]
    for a in [*functions, *(a for a in term.atoms if a == x and len({b for b, _ in term.powers}) > 1)]:
        groups = term.collect(partial(eq, a))
        found.append(groups[max(groups)])
    if not functions:
        waves = term.collect(lambda a: x in a.variables and a.kind != "variable")
        found += [product(m) for m in waves if m and all(a.kind == "exp" for a, _ in m)][-2:]
        found += [product(m) * c for m, c in waves.items() if len(waves) == 2]
    own = []
    for divisor in found:
        powers = tuple((f, k) for f, k in factors(divisor)[1] if x in f.variables)
        if powers:
            own.append(recombined(ONE.lead, powers))
    return list(dict.fromkeys(own))


def _effort(goal: Goal, slope: Term, x: str) -> float:
    unsigned = unsigned_factors(goal, slope)
    functions = {a for f in unsigned for a, _ in f.powers if x in a.variables and a != x}
    size = sqrt(sum(len(f.parts) for f in unsigned))
    varies = any(x in f.variables for f in unsigned)
    return sum(1 if a.kind in ("exp", "base") else 3 for a in functions) + size + (1 if varies else 0)


def _monotone(goal: Goal, form: _Form, sides: set[int]) -> Iterator[Move]:
    # A derivative needs room: first set apart any face on which a divisor or a root's base vanishes.
    needs = [form.divisor, *(u for u, _ in conditions(form.term) if form.x in u.variables)]
    for u in needs:
        for f, _ in factors(u)[1]:
            if len(goal.signs(f)) == 2 and 0 in goal.signs(f) and (u is form.divisor or form.x not in f.variables):
                yield cases(f if 1 in goal.signs(f) else -f)
                return
    for side in sorted(sides):
        ends = [goal.bound(form.x, s) for s in ((side,) if side else (LOWER, UPPER))]
        yield Move((*form.rules, Monotone(form.x, side, False)))
        if not goal.target.strict and all(end is None or end.strict for end in ends):
            yield Move((*form.rules, Monotone(form.x, side, True)))


def _splits(goal: Goal, form: _Form, points: list[Point]) -> Iterator[Move]:
    x = variable(form.x)
    changing = [f for f in unsigned_factors(goal, form.slope) if len(seen_signs(f, points)) == 2]
    for f in changing[:2]:
        if form.x not in f.variables:
            yield cases(f, 2)
        for root in roots(f, form.x) or _plain_roots(goal, f, form.x):
            if len(seen_signs(x - root, points)) == 2:
                penalty = 1 + len(root.text) / 30 + (8 if _has_radical(root) else 0)
                yield cases((x - root) * (1 if (x - root).lead > 0 else -1), penalty)
    if len(goal.variables) == 1:
        yield from _cuts_near_ends(goal, form, points)
    elif len(changing) == 1 and goal.signs(changing[0]) >= NONZERO and not roots(changing[0], form.x):
        yield cases_on_sign(goal, changing[0], strict=False, penalty=12)


def _has_radical(term: Term) -> bool:
    return any(a.kind == "base" and a.variables and e.denominator > 1 for a, e in term.powers)


def _plain_roots(goal: Goal, f: Term, x: str) -> list[Term]:
    found = []
    for guess in (ZERO, ONE, *(variable(y) * sign for y in goal.variables if y != x for sign in (1, -1))):
        with suppress(Declined):
            if is_zero(simplified(substitute(f, {x: guess}), goal.signs)):
                found.append(guess)
    return found


def _cuts_near_ends(goal: Goal, form: _Form, points: list[Point]) -> Iterator[Move]:
    """Cut off a stretch next to an end where the target is near equality, and moves away from it steadily."""
    signed = [point for point in points if point.sign(form.slope)]
    runs = [list(run) for _, run in groupby(signed, key=lambda point: point.sign(form.slope))]
    for side, run in ((LOWER, runs[0]), (UPPER, runs[-1][::-1])):
        if run[0].sign(form.slope) != side or len(run) < 3:
            continue
        near, far = (point.coordinates[form.x] for point in run[-3:-1])
        cut = short_between(*sorted((near, far), key=lambda value: value.mid()))
        if value_of(cut).is_finite():
            yield cases(variable(form.x) - cut, 3)


# Near an end or a point of equality: Taylor's theorem, and the tails of erf and atan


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
