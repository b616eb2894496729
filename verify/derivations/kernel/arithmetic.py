"""A step of arithmetic as a goal in real variables, which the prover's kernel can check.

Some subterms, the atoms, become unknowns of which only the sign is kept. What then follows for all real values of the
unknowns follows for the values that the atoms have.
"""

from collections.abc import Sequence

import sympy
from sympy import Basic

from bounds.formula import building
from bounds.symbols.unevaluated import node, piecewise
from verify.derivations.kernel.reading import FUNCTIONS, HEADS
from verify.derivations.kernel.terms import ANY, RELATIONS, Refused, Sort, Tree, constant, needs, require, signs
from verify.prover.kernel.statement import Facts, Reader, Statement

ARITHMETIC = ("number", "pi", "add", "mul", "power", "call", "min", "max", "if", *RELATIONS, "and", "or", "not")
"""The heads that the prover knows."""

_FUNCTIONS = {label: function for function, label in FUNCTIONS.items()}
_OPERATIONS = {head: kind for kind, head in HEADS.items()}
_SIGN_RELATIONS = {(1,): sympy.Gt, (0, 1): sympy.Ge, (-1,): sympy.Lt, (-1, 0): sympy.Le}


def obligations(given: Sequence[Tree], then: Sequence[Tree]) -> list[Tree]:
    """What is left to show: the conclusions, and that they have values. The sides of a given relation have values."""
    known = {*given, *(need for condition in given if condition.head in RELATIONS for need in needs(condition))}
    wanted = [part for condition in then if condition not in known for part in (*sorted(needs(condition)), condition)]
    return [condition for condition in dict.fromkeys(wanted) if condition not in known]


def unknown(position: int) -> sympy.Symbol:
    """The real variable for the atom at this position. No name of a user's reaches the prover."""
    return sympy.Symbol(f"x{position:02}", real=True)


def in_real_variables(
    given: Sequence[Tree], then: Sequence[Tree], atoms: Sequence[Tree]
) -> tuple[list[Tree], list[Basic], list[Basic]]:
    """The obligations, and with unknowns for the atoms: the premises that may be used, and the obligations again."""
    require(all(atom.sort in (Sort.REAL, Sort.TRUTH) for atom in atoms), "an atom is a number or a condition")
    unknowns = {atom: unknown(position) for position, atom in enumerate(atoms)}
    usable = [condition for condition in given if _is_translatable(condition, unknowns)]
    goals = obligations(given, then)
    require(all(_is_translatable(goal, unknowns) for goal in goals), "a part of the goal is not among the atoms")
    premises = [
        *(sign for atom, symbol in unknowns.items() for sign in _sign_of(atom, symbol)),
        *(_translated(condition, unknowns) for condition in usable),
    ]
    return goals, premises, [_translated(goal, unknowns) for goal in goals]


def failures(given: Sequence[Tree], then: Sequence[Tree], atoms: Sequence[Tree]) -> list[tuple[Tree, Facts]]:
    """Each obligation with each case in which it fails though what is given holds. No such case may have a point."""
    goals, premises, conclusions = in_real_variables(given, then, atoms)
    statement, reader = Statement(premises, conclusions), Reader()
    return [
        (goal, facts)
        for part in statement.domain()
        for goal, conclusion in zip(goals, statement.conclusions, strict=True)
        for facts, truth in reader.truth(conclusion, part)
        if truth is not True
    ]


def _is_translatable(term: Tree, unknowns: dict[Tree, sympy.Symbol]) -> bool:
    return term in unknowns or (term.head in ARITHMETIC and all(_is_translatable(arg, unknowns) for arg in term.args))


def _translated(term: Tree, unknowns: dict[Tree, sympy.Symbol]) -> Basic:
    if term in unknowns:
        return node(sympy.Gt, [unknowns[term], sympy.S.Zero]) if term.sort is Sort.TRUTH else unknowns[term]
    return in_sympy(term, [_translated(arg, unknowns) for arg in term.args])


def in_sympy(term: Tree, args: list[Basic]) -> Basic:
    """The operation at the head of an arithmetic term, on these arguments and unevaluated."""
    match term.head:
        case "number":
            return sympy.Rational(term.label)
        case "pi":
            return sympy.pi
        case "add":
            return building.add(args)
        case "mul":
            return building.multiply(args)
        case "power":
            try:
                return building.power(args[0], sympy.Rational(term.label))
            except ZeroDivisionError:
                raise Refused("a term divides by 0") from None
        case "call":
            return building.exp(*args) if term.label == "exp" else node(_FUNCTIONS[term.label], args)
        case "if":
            return piecewise([(args[1], args[0]), (args[2], sympy.true)])
        case "and" | "or" if not args:
            return sympy.true if term.head == "and" else sympy.false
    return node(_OPERATIONS[term.head], args)


def _sign_of(atom: Tree, symbol: sympy.Symbol) -> list[Basic]:
    if atom.head in ("y", "a"):
        return [node(sympy.Or, [node(sympy.Eq, [symbol, sympy.Integer(side)]) for side in (1, -1)])]
    if atom in (constant("n"), constant("m")):
        return [node(sympy.Ge, [symbol, sympy.S.One])]
    relation = _SIGN_RELATIONS.get(tuple(sorted(signs(atom) if atom.sort is Sort.REAL else ANY)))
    return [node(relation, [symbol, sympy.S.Zero])] if relation else []
