"""The prover's rules that rest on derivatives, as those of the checker's Monotone.v and Remainders.v."""

from verify.coq import limits, terms
from verify.coq.refutation import Refutation, Writer
from verify.coq.syntax import applied, boolean, code, optional, rational
from verify.prover.kernel.calculus import NONNEGATIVE, POSITIVE, conditions, derivative, substitute
from verify.prover.kernel.goals import LOWER, UPPER, Fact, Goal
from verify.prover.kernel.rules import Monotone, Rule, Tail, Taylor, having
from verify.prover.kernel.terms import Term, Undefined


def _monotone(refutation: Refutation, goal: Goal, rule: Monotone) -> str:
    source, x, (term, strict) = refutation.source, rule.variable, goal.target
    source.require("Monotone")
    low, high = ends = [goal.bound(x, side) for side in (LOWER, UPPER)]
    outer = [fact for fact in goal.everything[:-1] if x not in fact.term.variables]
    subgoals = rule.subgoals(goal)
    if low and high:
        subgoals += having([], high.value - low.value, POSITIVE)
    if not rule.side:
        # The kernel knows that a derivative is as smooth as its term. The checker looks at the derivative itself.
        inner = [*outer, *(Fact(end.fact.term, True) for end in ends if end)]
        kinks = (u for u, signs in conditions(derivative(term, x)) if signs == NONNEGATIVE and x in u.variables)
        subgoals += [facts for u in kinks for facts in having(inner, u, POSITIVE)]
    for facts in subgoals:
        refutation.refute(facts)

    def ending(side: int, end: Term | None) -> str | None:
        if rule.side == -side:
            return None
        if end is not None and _can_substitute(term, x, end):
            return "by_substitution"
        return limits.ending(refutation, goal, outer, x, end, side, strict or rule.strictly)

    bounds = (optional(end and terms.term(source, end.fact.term)) for end in ends)
    ways = (optional(ending(side, end and end.value)) for side, end in ((LOWER, low), (UPPER, high)))
    return applied("Monotone.monotone", code(x), *bounds, *ways, boolean(rule.strictly))


def _can_substitute(term: Term, x: str, end: Term) -> bool:
    try:
        for u in (term, *(u for u, _ in conditions(term))):
            substitute(u, {x: end})
    except Undefined:
        return False
    return True


def _remainder(refutation: Refutation, goal: Goal, rule: Taylor | Tail) -> str:
    source = refutation.source
    source.require("Remainders")
    for facts in rule.subgoals(goal):
        refutation.refute(facts)
    ((a, e),) = next(iter(rule.value.parts))
    function = f"Terms.{a.kind.capitalize()}", terms.term(source, a.argument)
    if isinstance(rule, Tail):
        return applied("Remainders.tail", *function, boolean(rule.side == UPPER), code(rule.new))
    centre = terms.term(source, rule.centre)
    return applied("Remainders.taylor", *function, rational(e), centre, rule.order - 1, code(rule.new))


WRITERS: dict[type[Rule], Writer] = {Monotone: _monotone, Taylor: _remainder, Tail: _remainder}
