"""The order in which tactics are tried on a goal: the cheap and the sure first."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice

from verify.prover.clock import Clock
from verify.prover.kernel.algebra import factors
from verify.prover.kernel.calculus import NONZERO
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.rules import Reduce, whole_range
from verify.prover.kernel.terms import Declined, Term, variable
from verify.prover.tactics import derivatives, premises, rewriting, sums
from verify.prover.tactics.cover import find_cover
from verify.prover.tactics.moves import Move, cases, cases_on_sign, unsigned_factors
from verify.prover.tactics.sampling import slack


def moves(goal: Goal, clock: Clock) -> Iterator[Move]:
    """The moves that the tactics propose for a goal, each worked out only when it is asked for."""
    if goal.whole:
        with suppress(Declined):
            yield from rewriting.whole_moves(goal)
        return
    try:
        (reduced,) = Reduce().apply(goal)
    except Declined:
        reduced = goal
    if reduced is None or not reduced.facts:
        yield Move((Reduce(),), equivalent=1)
        return
    prefix = () if reduced == goal else (Reduce(),)
    count, has_premises = len(goal.variables), len(goal.facts) > 1

    def on_reduced(tactic: Iterator[Move]) -> Iterator[Move]:
        return (move.after(*prefix) for move in tactic)

    unbounded = sum(not values.is_bounded for values in whole_range(goal).values())
    room = cache(slack)

    def covering(cells: int, depth: int, least_slack: float) -> Iterator[Move]:
        for rules, form in {prefix: reduced, (): goal}.items():
            if (
                count <= 4
                and (unbounded < 2 or cells > 5000)
                and room(form) >= least_slack
                and (cover := find_cover(form, cells, depth, clock))
            ):
                yield Move((*rules, cover))

    def deferred(penalty: float) -> Iterator[Move]:
        yield Move((), penalty)

    differentiating, sum_of_squares = derivatives.slopes(goal, reduced), on_reduced(sums.binomial_squares(reduced))
    tactics = [
        *([premises.clashes(goal), sums.linear_sums(goal, 0)] if has_premises else []),
        *([sum_of_squares, premises.solutions(goal)] if premises.equations(goal) else []),
        *([premises.forgetting(goal)] if has_premises else []),
        covering(400, 24, 3e-9) if count == 1 else covering(16, 5, 1e-2),
        _simpler(goal, reduced),
        sum_of_squares,
        rewriting.products_as_variables(goal),
        on_reduced(sums.completions(reduced)),
        *([sums.linear_sums(goal, 1), premises.implied_bounds(goal)] if has_premises else []),
        *([islice(premises.implied_signs(goal), 1), premises.eliminations(goal)] if has_premises else []),
        _factors(reduced, prefix),
        _open_signs(goal),
        *([premises.linearisations(goal)] if has_premises else []),
        on_reduced(rewriting.circles(reduced, periodic=True)),
        derivatives.at_equality(goal),
        islice(differentiating, 2),
        islice(rewriting.orderings(goal, symmetric=True), 1),
        on_reduced(rewriting.warps(reduced, reduced.target.term)),
        on_reduced(rewriting.functions_of_both_sides(reduced, len(reduced.facts) - 1)),
        *([premises.combinations(goal), premises.contrapositives(goal)] if has_premises else []),
        islice(differentiating, 4),
        on_reduced(rewriting.circles(reduced, periodic=False)),
        on_reduced(derivatives.tails(reduced)),
        on_reduced(rewriting.shifts(reduced)),
        rewriting.ratios(goal),
        deferred(3),
        *([sums.linear_sums(goal, 2)] if has_premises else []),
        covering(1500, 70, 1e-60) if count == 1 else covering(300, 10, 1e-4),
        differentiating,
        rewriting.orderings(goal, symmetric=False),
        rewriting.arguments_as_variables(goal),
        on_reduced(derivatives.near_ends(reduced)),
        _sides_of_zero(goal),
        deferred(20),
        covering(30_000, 120 if count == 1 else 30, 0 if count == 1 else 1e-9),
    ]
    for tactic in tactics:
        with suppress(Declined):
            yield from tactic


def _simpler(goal: Goal, reduced: Goal) -> Iterator[Move]:
    if len(reduced.target.term.text) < 0.7 * len(goal.target.term.text):
        yield Move((Reduce(),), 0, equivalent=1)


def _factors(reduced: Goal, prefix: tuple[Reduce, ...]) -> Iterator[Move]:
    """Split on the sign of the target's simplest factor, so that the target loses it."""
    term, strict = reduced.target
    unsigned = unsigned_factors(reduced, term)
    if unsigned and (len(unsigned) > 1 or len(unsigned[0].text) < len(term.text) - 8):
        yield cases_on_sign(reduced, unsigned[0], not strict, 0).after(*prefix)
    if not strict:
        yield from (cases_on_sign(reduced, f, True).after(*prefix) for f in _weakly_signed(reduced)[:1])


def _weakly_signed(goal: Goal) -> list[Term]:
    return [f for f, _ in factors(goal.target.term)[1] if len(goal.signs(f)) == 2 and 0 in goal.signs(f)]


def _open_signs(goal: Goal) -> Iterator[Move]:
    """Split on the sign of a factor under a root or a logarithm.

    A root or a logarithm of a product comes apart once the signs of the factors are known.
    """
    for a, e in goal.target.term.powers:
        if a.variables and (a.kind == "log" or (a.kind == "base" and e.denominator > 1)):
            unsigned = unsigned_factors(goal, a.argument)
            if unsigned and len(unsigned[0].text) < len(a.argument.text) - 2:
                yield cases(unsigned[0])
                return


def _sides_of_zero(goal: Goal) -> Iterator[Move]:
    for x in goal.variables:
        if goal.signs(variable(x)) >= NONZERO:
            yield cases(variable(x), 3)
