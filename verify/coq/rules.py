"""The prover's algebraic rules as those of the checker's Rules.v."""

from collections.abc import Iterable, Sequence

from verify.coq import terms
from verify.coq.refutation import Refutation, Writer
from verify.coq.syntax import applied, code, listed, rational
from verify.prover.kernel import rules
from verify.prover.kernel.algebra import cancelled
from verify.prover.kernel.calculus import NEGATIVE, NONNEGATIVE, POSITIVE
from verify.prover.kernel.goals import Fact, Goal
from verify.prover.kernel.terms import ZERO, Term, product


def _written(refutation: Refutation, subgoals: Iterable[Sequence[Fact]], head: str, *arguments: Term | str) -> str:
    """The checker's rule on these arguments, once the subgoals are refuted."""
    refutation.source.require("Rules")
    for facts in subgoals:
        refutation.refute(facts)
    return applied(head, *(terms.term(refutation.source, u) if isinstance(u, Term) else u for u in arguments))


def _position(goal: Goal, index: int) -> str:
    """The place in the checker's goal of a bound or fact, which is after those that say what is whole."""
    return str(len(goal.whole) + index)


def _function(name: str) -> str:
    k = rules.named_function(name)[1]
    return applied("Power", rational(k)) if k else "Exponentiation" if name == "exp" else "Logarithm"


def _cases(refutation: Refutation, goal: Goal, rule: rules.Cases) -> str:
    return _written(refutation, rule.subgoals(goal), "SignCases", rule.term)


def _whole(refutation: Refutation, goal: Goal, rule: rules.Whole) -> str:
    for facts in rule.subgoals(goal):
        refutation.refute(facts, goal.whole)
    return _written(refutation, [], "WholeCases", rule.term)


def _divide(refutation: Refutation, goal: Goal, rule: rules.Divide) -> str:
    source = refutation.source
    hints = (
        f"({terms.term(source, product(monomial))}, {terms.factor_hint(source, c / rule.by)})"
        for monomial, c in goal.target.term.collect(lambda a: a not in rule.by.atoms).items()
        if cancelled(c / rule.by) != c / rule.by
    )
    return _written(refutation, rule.subgoals(goal), "Divide", rule.by, listed(hints))


def _multiple(refutation: Refutation, goal: Goal, index: int, factor: Term, manner: str) -> str:
    """A multiple of a bound or fact, once it is shown that the manner allows its factor."""
    known = goal.everything
    if manner == "Freely":
        sides = rules.having(known, -known[index].term, NONNEGATIVE)
    else:
        sides = rules.having(known, factor, POSITIVE if manner == "Strictly" else NONNEGATIVE)
    sides += rules.definedness(known, factor)
    return _written(refutation, sides, "Multiple", _position(goal, index), factor, manner)


def _combine(refutation: Refutation, goal: Goal, rule: rules.Combine) -> str:
    main = rule.subgoals(goal)[-1]
    manner = "Weakly" if main[-1].strict == goal.target.strict else "Strictly"
    multiple = _multiple(refutation, goal, len(goal.bounds) + rule.index, rule.factor, manner)
    return _written(refutation, [main], "Combine", multiple)


def _linear(refutation: Refutation, goal: Goal, rule: rules.Linear) -> str:
    def manner(known: Fact, factor: Term) -> str:
        if known.strict and goal.signs(factor) == POSITIVE:
            return "Strictly"
        return "Freely" if goal.signs(known.term) <= {0} else "Weakly"

    multiples = (
        _multiple(refutation, goal, index, factor, manner(goal.everything[index], factor))
        for index, factor in zip(rule.indices, rule.factors, strict=True)
    )
    return _written(refutation, rule.subgoals(goal)[-1:], "Linear", listed(multiples))


def _apply(refutation: Refutation, goal: Goal, rule: rules.Apply) -> str:
    position = _position(goal, len(goal.bounds) + rule.index)
    return _written(refutation, rule.subgoals(goal), "Apply", position, _function(rule.function), rule.small)


def _square(refutation: Refutation, goal: Goal, rule: rules.Square) -> str:
    return _written(refutation, rule.subgoals(goal), "Square", rule.weight, rule.root)


def _solve(refutation: Refutation, goal: Goal, rule: rules.Solve) -> str:
    known, equation = goal.everything, goal.facts[rule.index].term
    parts = {key[0][1] if key else 0: c for key, c in equation.collect(lambda a: a == rule.variable).items()}
    degree = max(parts)
    centre = -parts[1] / (2 * parts[2]) if degree == 2 and 1 in parts else ZERO
    power = cancelled(centre) * cancelled(centre) - parts.get(0, ZERO) / parts[degree]
    # The kernel leaves out the roots of what is evidently negative.
    sides = () if degree == 1 else (1, -1) if degree % 2 == 1 else (1,)
    sizes = (cancelled(power) * side for side in sides)
    unrooted = [[*known, Fact(size, False)] for size in sizes if goal.signs(size) == NEGATIVE]
    return _written(
        refutation,
        [*rules.having(known, -equation, NONNEGATIVE), *unrooted, *rule.subgoals(goal)],
        "Solve",
        _position(goal, len(goal.bounds) + rule.index),
        code(rule.variable),
        rational(degree),
        *(terms.cancel_hint(refutation.source, u) for u in (centre, power)),
    )


def _affine(refutation: Refutation, goal: Goal, rule: rules.Affine) -> str:
    names = code(rule.variable), code(rule.new)
    return _written(refutation, rule.subgoals(goal), "Affine", *names, rule.offset, rule.scale)


def _between(refutation: Refutation, goal: Goal, rule: rules.Between) -> str:
    names = code(rule.variable), code(rule.new)
    return _written(refutation, rule.subgoals(goal), "Between", *names, rule.low, rule.high)


def _warp(refutation: Refutation, goal: Goal, rule: rules.Warp) -> str:
    names = code(rule.variable), code(rule.new)
    return _written(refutation, rule.subgoals(goal), "Warp", *names, _function(rule.function))


def _circle(refutation: Refutation, goal: Goal, rule: rules.Circle) -> str:
    return _written(refutation, rule.subgoals(goal), "Circle", code(rule.variable), rule.unit, code(rule.new))


WRITERS: dict[type[rules.Rule], Writer] = {
    rules.Cases: _cases,
    rules.Whole: _whole,
    rules.Divide: _divide,
    rules.Combine: _combine,
    rules.Linear: _linear,
    rules.Apply: _apply,
    rules.Square: _square,
    rules.Solve: _solve,
    rules.Affine: _affine,
    rules.Between: _between,
    rules.Warp: _warp,
    rules.Circle: _circle,
}
