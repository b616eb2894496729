"""Along the run: statements that may be inductive, one-step bounds summed, and what holds at a first step."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice

from bounds.descent import definitions
from verify.derivations.automatic.knowledge import Knowledge, Setting
from verify.derivations.automatic.laws import CITED, DEFINED
from verify.derivations.automatic.polynomials import Ring
from verify.derivations.automatic.promises import arithmetic, instance, part, promise, routine
from verify.derivations.deduction import Deduction, apply, assume
from verify.derivations.kernel.arithmetic import ARITHMETIC
from verify.derivations.kernel.normal import NEXT_WEIGHTS, at_first, at_start, later, make, minus
from verify.derivations.kernel.reading import read
from verify.derivations.kernel.terms import (
    MOVING,
    ONE,
    PAST,
    RELATIONS,
    START,
    STEP,
    WEIGHTS,
    ZERO,
    Refused,
    Sort,
    T,
    Tree,
    W,
    conjuncts,
    constant,
    subterms,
)

Show = Callable[[Knowledge, Tree], Deduction | None]
"""A way to show a goal from what is known."""


def by_induction(known: Knowledge, goal: Tree, show: Show) -> Iterator[Deduction]:
    """The goal, or the form in which it grows by sums, shown by induction."""
    if goal.head not in RELATIONS or any(STEP in each.depends and not each.depends & {PAST} for each in _calls(goal)):
        return
    events = [each.args[0] for each in sorted(known.granted) if each.head == "reached"]
    firsts = [each.args[0] for each in subterms(goal) if each.head == "first"]
    if starts := [each for each in events if each in firsts or goal in conjuncts(each)]:
        since = starts[0]
    elif not firsts and goal.depends & {STEP, START} and goal.depends & MOVING:
        since = None
    else:
        return
    for statement in dict.fromkeys([_separated(known.ring, goal), goal]):
        with suppress(Refused):
            yield _induct(known.setting, known.granted, statement, since, show)


def _calls(term: Tree) -> list[Tree]:
    return [each for each in subterms(term) if each.head == "call"]


def _induct(setting: Setting, granted: Iterable[Tree], statement: Tree, since: Tree | None, show: Show) -> Deduction:
    def shown(goal: Tree, *given: Tree) -> Deduction:
        if fact := show(Knowledge(setting, [*_fixed(granted), *conjuncts(*given)], [goal]), goal):
            return fact
        raise Refused("the statement is not inductive")

    if since:
        reached = make("reached", since)
        base, step = (
            shown(at_first(statement, since), reached, since),
            shown(later(statement, since), reached, statement),
        )
        return apply("induct_since", then=(statement,), base=base, step=step, since=since)
    so_far = [each for each in sorted(granted) if each.head == "always"]
    during = tuple(each.args[0] for each in so_far)
    base, step = shown(at_start(statement)), shown(later(statement), statement, *so_far, *during)
    return apply("induct", then=(statement,), base=base, step=step, during=during)


def _fixed(conditions: Iterable[Tree]) -> list[Tree]:
    return [each for each in conditions if not each.depends & MOVING]


def _separated(ring: Ring, goal: Tree) -> Tree:
    """The goal with the number of steps out of its denominators, and apart from what changes with the weights."""

    def is_clock(at: int) -> bool:
        return ring.atoms[at] == T or (2 << 8 * at in ring.sums and T in subterms(ring.atoms[at]))

    parts = ring.surplus(goal)
    lowest = {at: k for m in parts for at, k in ring.powers(m) if is_clock(at) and k < 0}
    factor = -sum(k << 8 * at for at, k in lowest.items())
    for timed in (m for m in parts if any(is_clock(at) for at, _ in ring.powers(m + factor))):
        factor -= ring.part(timed, WEIGHTS)
        break
    return make(goal.head, *ring.sides(ring.product(parts, {factor: Fraction(1)}))) if factor else goal


def summed(known: Knowledge, show: Show) -> Iterator[Deduction]:
    """The cited bounds, each summed over the steps so far. Their variables stay put, and may then be given values."""
    ring, facts = known.ring, list(known.setting.cited)
    if at_start(make("norm", W)) in known.terms:
        along = instance(apply("definition", name="gradient"), {read(definitions.u): W})
        facts += [part(square := apply("square", vector=NEXT_WEIGHTS), square.fact.then[0]), along]
    for fact in facts if any(each.head == "total" for each in known.terms) else ():
        for bound in fact.fact.then if len(_fixed(fact.fact.given)) == len(fact.fact.given) else ():
            if bound.head in RELATIONS and bound.depends & MOVING == {WEIGHTS}:
                with suppress(Refused):
                    statement = make(bound.head, ZERO, make("add", *_sums(ring, bound)))
                    if bound.head != "lt":
                        setting = replace(known.setting, cited=[fact])
                        keep = partial(_induct, setting, fact.fact.given, statement, None, show)
                        yield promise(fact.fact.given, [statement], keep)


def _sums(ring: Ring, bound: Tree) -> Iterator[Tree]:
    """The sum of each term of a bound. A quantity and its next value telescope."""
    terms = []
    for monomial, c in ring.surplus(bound).items():
        moving = ring.part(monomial, WEIGHTS)
        terms.append((monomial - moving, c, ring.term(moving)))
    ahead = {(fixed, c, later(e)): e for fixed, c, e in terms if e != ONE}
    pairs = {(fixed, c, e): ahead[fixed, -c, e] for fixed, c, e in terms if (fixed, -c, e) in ahead}
    behind = {(fixed, -c, e) for (fixed, c, _), e in pairs.items()}
    for fixed, c, e in (each for each in terms if each not in behind):
        others = [each for each in e.args if each != make("gradient", W)]
        if now := pairs.get((fixed, c, e)):
            total = minus(now, at_start(now))
        elif e.head == "inner" and len(others) == 1 and not others[0].depends & MOVING:
            along = make("inner", W, *others)
            total = make("mul", minus(at_start(along), along), make("power", constant("stepsize"), label="-1"))
        else:
            total = T if e == ONE else make("total", e)
        yield make("mul", ring.term(fixed, c), total)


def at_first_steps(known: Knowledge, show: Show) -> Iterator[tuple[Deduction, float]]:
    """What is known of the values at the first step that meets a condition."""
    firsts = [each for each in known.terms if each.head == "first" and each.sort is Sort.REAL]
    for since in dict.fromkeys(each.args[0] for each in firsts):
        reached, values = make("reached", since), [each for each in firsts if each.args[0] == since]
        if (when := make("first", since, T)) in values:
            passed = make("or", make("eq", when, T), make("le", make("add", ONE, when), T))
            yield (counted := promise([reached], [passed], partial(_counted, passed, since))), DEFINED
            yield routine(make("le", when, T), [counted]), DEFINED
        if reached not in known.granted or not (values := [each for each in values if each != when]):
            continue
        there = Knowledge(
            known.setting, [*_fixed(known.granted), reached, *conjuncts(since)], [e.args[1] for e in values]
        )

        signs = [show(there, make("lt", ZERO, each.args[1])) for each in values]
        cited = (there.facts[P] for P, cost in there.costs.items() if cost <= CITED or P in conjuncts(since))
        for fact in [*filter(None, signs), *cited]:
            with suppress(Refused):
                statement = _frozen(fact.fact.then[0], since, values)
                step = assume(statement)
                yield apply("induct_since", then=(statement,), base=fact, step=step, since=since), DEFINED


def trends(known: Knowledge, goal: Tree, show: Show) -> Iterator[Deduction]:
    """That a quantity has not fallen, or not risen, since the first step at which the goal takes its value."""
    for first in (each for each in subterms(goal) if each.head == "first" and WEIGHTS in each.args[1].depends):
        orders = (make("le", *(first, first.args[1])[::side]) for side in (1, -1))
        yield from islice((fact for each in orders if each != goal for fact in by_induction(known, each, show)), 1)


def _counted(statement: Tree, since: Tree) -> Deduction:
    base, step = (
        arithmetic([at_first(statement, since)], []),
        arithmetic([later(statement, since)], [assume(statement)]),
    )
    return apply("induct_since", then=(statement,), base=base, step=step, since=since)


def _frozen(term: Tree, since: Tree, values: list[Tree]) -> Tree:
    """A term at the first step that meets the condition, in terms of these values."""
    if not term.depends & MOVING or term in values:
        return term
    if term.sort is Sort.REAL and make("first", since, term) in values:
        return make("first", since, term)
    if term.head not in ARITHMETIC:
        raise Refused("its value at that step does not occur")
    return make(term.head, *(_frozen(each, since, values) for each in term.args), label=term.label)
