"""Turning a claim's hints into steps, which the kernel then checks like any others."""

from typing import Any

import sympy

from bounds.errors import InputError
from bounds.hints import Split, Substitute
from bounds.symbols.unevaluated import without_floats
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.rules import Affine, Cases, Rule, Warp
from verify.prover.kernel.statement import Reader
from verify.prover.kernel.terms import ONE, ZERO, Declined, Term, opened, product, variable
from verify.prover.tactics.moves import Move, fresh_names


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
            return Move((Cases(variable(x) - _term(hint.at)),), is_hinted=True)
        by = _term(hint.by)
        new = sorted(by.variables - set(goal.variables))
        if x in goal.variables and len(new) == 1:
            return Move(_substitution(goal, x, by, new[0]), is_hinted=True)
    except Declined:
        pass
    return None


def _term(expr: Any) -> Term:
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
