"""Tactics that restate a goal: a function of both sides, other variables, real ones for whole ones, or by a hint."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from math import floor, gcd, lcm
from typing import Any

import sympy

from bounds.claim import Split, Substitute
from bounds.errors import InputError
from bounds.symbols.unevaluated import without_floats
from verify.prover.kernel.algebra import factors, is_zero
from verify.prover.kernel.calculus import NONZERO, POSITIVE, derivative, substitute
from verify.prover.kernel.goals import LOWER, UPPER, Goal
from verify.prover.kernel.integers import DOWN, Rounding, tightened
from verify.prover.kernel.rules import Affine, Apply, Cases, Circle, Focus, Rule, Warp, Whole
from verify.prover.kernel.statement import Reader
from verify.prover.kernel.terms import ONE, ZERO, Atom, Declined, Term, opened, product, total, variable
from verify.prover.tactics.moves import Move, as_fraction, cases, feasible, fresh_names, linear_in
from verify.prover.tactics.sampling import samples, seen_signs


def functions_of_both_sides(goal: Goal, index: int) -> Iterator[Move]:
    """Raise to a power to remove a root, take logarithms of products, or exponentiate a sum of logarithms."""
    term, points = goal.facts[index].term, samples(goal)
    parts = [product(monomial) * c for monomial, c in term.parts.items()]
    small = -total(part for part in parts if seen_signs(part, points) == {-1})
    roots = {a: e.denominator for monomial in term.parts for a, e in monomial if e.denominator > 1 and _is_radical(a)}
    for a, k in sorted(roots.items())[:3]:
        radical = total(part for part in parts if a in part.atoms)
        is_large = seen_signs(radical, points) == {1}
        for side in dict.fromkeys([small, radical - term if is_large else -radical]):
            yield Move((Apply(index, str(k), side),), 2)
    if small == ZERO or small == -term:
        return
    large = term + small
    logarithms = term.collect(lambda a: a.kind == "log" and bool(a.variables))
    if any(logarithms) and all(len(m) == 1 and c.rational for m, c in logarithms.items() if m):
        yield Move((Apply(index, "exp", small),), 2, equivalent=1)
    monomials = [side for side in (small, large) if len(side.parts) == 1]
    if any(a.kind == "exp" and a.variables for side in monomials for a in side.atoms):
        yield Move((Apply(index, "log", small),), 2)
    for side in monomials:
        degrees = [e for a, e in next(iter(side.parts)) if a.variables and a.kind != "exp"]
        if index < len(goal.facts) - 1 and len(degrees) == 1 and degrees[0] > 1:
            yield Move((Apply(index, str(1 / Fraction(degrees[0])), small),), 2)


def _is_radical(a: Atom) -> bool:
    return a.kind != "exp" and bool(a.variables)


def warps(goal: Goal, term: Term) -> Iterator[Move]:
    """Take exp(x), log(x) or a power of x as the variable, where that removes a function from the term."""
    new = next(fresh_names(goal))
    for x in sorted(term.variables):
        own = [e for a, e in term.powers if a == x]
        bare = [e for monomial in term.parts for a, e in monomial if a == x]
        inside = {a for a, _ in term.powers if x in a.variables and a != x}
        if inside and _only_in_exponentials(term, x):
            yield Move((Warp(x, new, "log"),), 0.5, equivalent=1)
        if any(a.kind == "log" and a.argument == variable(x) for a in inside):
            yield Move((Warp(x, new, "exp"),), 3 if bare else 0.5, equivalent=1)
        denominator = lcm(*(e.denominator for e in own))
        unit = Fraction(gcd(*(int(e * denominator) for e in own)), denominator)
        if unit != 1 and -1 not in goal.signs(variable(x)):
            yield Move((Warp(x, new, str(1 / unit)),), 0.5, equivalent=1)
        elif unit > 1 and unit % 2 == 0 and 1 in goal.signs(variable(x)):
            yield cases(variable(x), 0.5)
            return
        elif unit > 1 and unit % 2 == 0:
            yield Move((Affine(x, new, ZERO, -ONE),), 0.5, equivalent=1)


def _only_in_exponentials(term: Term, x: str) -> bool:
    return all(
        (a.kind == "exp" and a.argument == variable(x)) or (a != x and _only_in_exponentials(a.argument, x))
        for a in term.atoms
        if x in a.variables
    )


def products_as_variables(goal: Goal) -> Iterator[Move]:
    """Name a product such as γ²ηt, if the target has its factors in no other way, and has them in a function."""
    new, target = next(fresh_names(goal)), goal.target.term
    inside = {
        x for a, e in target.powers if a.kind not in ("variable", "base") or e.denominator > 1 for x in a.variables
    }
    terms = [*(fact.term for fact in goal.facts), *(a.argument for a, _ in target.powers)]
    products = [m for term in terms for m in term.parts if len(m) > 1 and all(a.kind == "variable" for a, _ in m)]
    for monomial in dict.fromkeys(products):
        names = {str(a) for a, _ in monomial}
        for x, side in [(a, e) for a, e in monomial if abs(e) == 1 and names <= inside][-1:]:
            # With x to the power −1, the new variable is the product's reciprocal.
            rest = product((a, -e * side) for a, e in monomial if a != x)
            renamed = (rule := Affine(str(x), new, ZERO, rest)).apply(goal)[-1]
            if renamed is None or not renamed.facts or names.isdisjoint(renamed.target.term.variables):
                yield Move((rule,), 0)
                return


def arguments_as_variables(goal: Goal) -> Iterator[Move]:
    """Name an argument that is linear in one of its variables, such as the r·log(x) of a power."""
    new = next(fresh_names(goal))
    for a in dict.fromkeys(a for a, _ in goal.target.term.powers if a.variables and a.kind != "variable"):
        for x in sorted(a.variables) if a.argument.sole is None else ():
            if (line := linear_in(a.argument, x)) and goal.signs(line[0]) <= NONZERO:
                yield Move((Affine(x, new, line[1], line[0] ** -1),), 3, equivalent=1)


def shifts(goal: Goal) -> Iterator[Move]:
    """Measure each variable from its bound, after which a polynomial's coefficients may all have one sign."""
    names = fresh_names(goal)
    rules = [
        Affine(x, next(names), value, ONE * -side)
        for x, side, value, _ in goal.bounds
        if value != ZERO and not goal.bound(x, -side)
    ]
    if rules:
        yield Move(tuple(rules), 2, equivalent=1)


def ratios(goal: Goal) -> Iterator[Move]:
    """Put x = y·u to remove y from a homogeneous target, or x = y + u from one that depends on x − y."""
    term, new = goal.target.term, next(fresh_names(goal))
    for x, y in combinations(goal.variables, 2):
        if goal.signs(variable(y)) == POSITIVE and _is_homogeneous(goal):
            yield Move((Affine(x, new, ZERO, variable(y)),), 1, equivalent=1)
        elif any(a.kind == "exp" for a, _ in term.powers) and not any(goal.bound(x, s) for s in (LOWER, UPPER)):
            yield Move((Affine(x, new, variable(y), ONE),), 4, equivalent=1)


def _is_homogeneous(goal: Goal) -> bool:
    term = goal.target.term
    euler = total(derivative(term, x) * variable(x) for x in goal.variables)
    degrees = [d for point in feasible(goal)[:12] if (d := point.value(euler) / point.value(term)).is_finite()]
    return len(degrees) > 3 and all(d.overlaps(degrees[0]) for d in degrees)


def orderings(goal: Goal, symmetric: bool) -> Iterator[Move]:
    """Order two variables that the target treats alike, or two that it does not."""
    term = goal.target.term
    for x, y in combinations(goal.variables, 2):
        difference = variable(x) - variable(y)
        is_symmetric = is_zero(substitute(term, {x: variable(y), y: variable(x)}) - term)
        if is_symmetric == symmetric and goal.signs(difference) >= NONZERO:
            yield cases(difference, 0 if symmetric else 4)


def circles(goal: Goal, periodic: bool) -> Iterator[Move]:
    """Write sines and cosines in the tangent of the half angle.

    If `periodic`, this is for the unbounded variables that occur in sines and cosines alone, and otherwise for the
    others.
    """
    for x in goal.variables:
        is_periodic = all(a.kind in ("sin", "cos") for a in goal.target.term.atoms if x in a.variables)
        if (is_periodic and not (goal.bound(x, LOWER) or goal.bound(x, UPPER))) != periodic:
            continue
        waves = [a for fact in goal.facts for a, _ in fact.term.powers if a.kind in ("sin", "cos") and x in a.variables]
        rates = [derivative(a.argument, x) for a in waves]
        if rates and not any(rate.variables for rate in rates):
            multiples = [k for rate in rates if (k := (rate / rates[0]).rational) is not None]
            unit = rates[0] / lcm(*(k.denominator for k in multiples))
            yield Move((Circle(x, unit, next(fresh_names(goal, "t"))),), 2)


# Whole variables: prove the goal for real ones, after cutting out the stretches on which that fails


def whole_moves(goal: Goal) -> Iterator[Move]:
    """All the moves for a goal with whole variables. Every other tactic works on what the first of them leaves."""
    yield Move((Focus(tuple(range(len(goal.facts)))),), 0)
    yield from _around_real_points(goal)
    # The goal may fail for real numbers where no sample lies. Halve a finite range, or set its first value apart.
    for x in sorted(goal.whole):
        low, high = goal.bound(x, LOWER), goal.bound(x, UPPER)
        if low and high:
            yield _whole_cases(variable(x) - Rounding((low.value + high.value) / 2, DOWN).value, 0)
        else:
            yield _whole_cases(end.fact.term if (end := low or high) else variable(x), 10)


def _whole_cases(term: Term, penalty: float) -> Move:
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
        yield _whole_cases(term, min(stretches, 4) - 1)


def _whole_terms(goal: Goal) -> list[Term]:
    """The whole variables, and what whole terms lie in the factors of the facts, such as n − m."""
    found = [tightened(f, False, goal.whole) for fact in goal.facts for f, _ in factors(fact.term)[1]]
    return list(dict.fromkeys([*map(variable, sorted(goal.whole)), *filter(None, found)]))


# A claim's hints as steps, which the kernel checks like any others


def check_hints(hints: Any) -> None:
    """Raise InputError unless each hint is a Substitute or a Split of a symbol."""
    for hint in hints:
        if not (isinstance(hint, Split | Substitute) and isinstance(hint.variable, sympy.Symbol)):
            raise InputError(f"A hint is Substitute(symbol, expression) or Split(symbol, point), not {hint!r}.")


def hinted_move(goal: Goal, hint: Split | Substitute) -> Move | None:
    """The move that a hint asks for, or None if it does not fit the goal."""
    x = hint.variable.name
    try:
        if isinstance(hint, Split):
            return Move((Cases(variable(x) - _hinted_term(hint.at)),), is_hinted=True)
        by = _hinted_term(hint.by)
        new = sorted(by.variables - set(goal.variables))
        if x in goal.variables and len(new) == 1:
            return Move(_substitution(goal, x, by, new[0]), is_hinted=True)
    except Declined:
        pass
    return None


def _hinted_term(expr: Any) -> Term:
    values = {value for _, value in Reader().value(without_floats(sympy.sympify(expr, strict=True)), ())}
    terms = [value for value in values if isinstance(value, Term)]
    if len(terms) != 1:
        raise Declined("a hint must not have cases")
    return terms[0]


def _substitution(goal: Goal, x: str, by: Term, new: str) -> tuple[Rule, ...]:
    """Peel the expression from the outside in, into affine maps, exponentials, logarithms and powers."""
    rules: list[Rule] = []
    names = (name for name in fresh_names(goal) if name != new)
    while x != new:
        groups = by.collect(lambda a: new in a.variables)
        offset = groups.pop((), ZERO)
        if len(groups) != 1 or len(min(groups)) != 1:
            raise Declined("the new variable must occur once")
        ((((a, e),), scale),) = groups.items()
        if (offset, scale) != (ZERO, ONE) or by == variable(new):
            by = product([(a, e)])
            rules.append(Affine(x, x := new if by == variable(new) else next(names), offset, scale))
            continue
        if a.kind == "exp":
            function, by = "exp", a.argument * e
        elif e != 1:
            function, by = str(e), opened(a)
        elif a.kind == "log":
            function, by = "log", a.argument
        else:
            raise Declined(f"{a} is not a change of variables")
        rules.append(Warp(x, x := new if by == variable(new) else next(names), function))
    return tuple(rules)
