"""A limit that the prover takes, for the checker, which repeats its series."""

from collections.abc import Sequence

from verify.coq import terms
from verify.coq.refutation import Refutation
from verify.coq.syntax import applied, boolean, listed
from verify.prover.kernel.calculus import NEGATIVE, NONZERO, POSITIVE, Signs, conditions
from verify.prover.kernel.goals import Fact, Goal
from verify.prover.kernel.limits import limit
from verify.prover.kernel.rules import having
from verify.prover.kernel.terms import Term


def ending(
    refutation: Refutation, goal: Goal, outer: Sequence[Fact], x: str, end: Term | None, side: int, strict: bool
) -> str:
    """The checker's way to deny the target to its limit at one end, after each subgoal has been refuted."""
    used: dict[tuple[Term, Signs], None] = {}

    def signs_of(u: Term) -> Signs:
        signs = goal.signs(u)
        if u.rational is None and signs <= NONZERO:
            used[(-u, POSITIVE) if signs == NEGATIVE else (u, signs or POSITIVE)] = None
        return signs

    value, is_infinite = limit(goal.target.term, x, end, side, signs_of)
    # The prover cancels common factors and the checker does not, so the prover's denominators may be new to it.
    needs = (need for u in (value, *(u for u, _ in used)) for need in conditions(u))
    claims = [*used, *dict.fromkeys((u, signs) for u, signs in needs if goal.signs(u) <= signs == NONZERO)]
    for u, signs in claims:
        for facts in having(outer, u, signs):
            refutation.refute(facts)
    refutation.refute([*outer, Fact(value, strict and not is_infinite)])
    source = refutation.source
    source.require("Limits")
    pairs = (f"({terms.term(source, u)}, {terms.signs(signs)})" for u, signs in claims)
    return applied("by_limit", listed(pairs), terms.term(source, value), boolean(is_infinite))
