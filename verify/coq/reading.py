"""Lemmas about formulas in real variables: that conclusions follow from premises, and that a point meets conditions."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import sympy
from sympy import Basic

from bounds.symbols.unevaluated import node
from verify.coq import calculus, cover, rules, terms, trees
from verify.coq.refutation import Refutation
from verify.coq.syntax import Source, Unexportable, applied, boolean, code, listed
from verify.prover.certificate import term_formula
from verify.prover.kernel.goals import Fact
from verify.prover.kernel.integers import UP, WholeNumbers
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.rules import AppliedRule, Rule, check
from verify.prover.kernel.statement import ExactPoint, Facts, Gap, Reader, Statement
from verify.prover.kernel.terms import ZERO, Declined, Term

WRITERS = rules.WRITERS | calculus.WRITERS | cover.WRITERS

_LEAVES = {
    sympy.pi: "(Leaf HalfTurn)",
    sympy.E: trees.unary("(Of Exponential)", trees.number(1)),
    sympy.true: "(Leaf Top)",
    sympy.false: "(Leaf Bottom)",
}
_FOLDED = {
    **{"Add": "Plus", "Mul": "Times", "Pow": "Raised", "Min": "Min", "Max": "Max", "And": "And", "Or": "Or"},
    **{"<=": "AtMost", "<": "Below", "==": "Equal"},
}
_NO_VALUE = trees.binary("Raised", trees.number(0), trees.number(-1))


class RealLemma(NamedTuple):
    """The name of a lemma `valid (map explicit premises) (map explicit conclusions)`, and its two lists of trees."""

    name: str
    premises: str
    conclusions: str


class PointLemma(NamedTuple):
    """The name of a lemma `satisfiable (map explicit conditions)`, and its list of trees."""

    name: str
    conditions: str


def real_lemma(
    source: Source,
    premises: Sequence[Basic],
    conclusions: Sequence[Basic],
    steps: Iterable[Rule],
    *,
    is_arithmetic: bool = False,
) -> RealLemma:
    """Add the lemma that the steps prove. They are those of a claim, or else of the arithmetic in a derivation."""
    with precision():
        statement = Statement(premises, conclusions)
        reader = Reader(statement.whole)
        if is_arithmetic:
            cases = [facts for part in statement.domain() for facts in _unmet(reader, statement.conclusions, part)]
        else:
            cases = [failure.facts for failure in statement.failures()]
        checked = check(cases, steps, statement.whole.names)
        proof = _proof(source, checked, [*statement.reader.closed, *reader.closed, *cases], statement.whole)
    given, then = _formulas(source, statement.shortest_first), _formulas(source, statement.conclusions)
    claim = f"valid (map explicit {given}) (map explicit {then})"
    name = _lemma(source, claim, applied("reads_sound", _roundings(source, statement.whole), given, then, proof))
    return RealLemma(name, given, then)


def point_lemma(source: Source, conditions: Sequence[Basic], point: ExactPoint) -> PointLemma:
    """Add the lemma that the conditions can all be met, as they are at the point."""
    with precision():
        statement = Statement(conditions, [])
        whole, values = WholeNumbers(), {x: term_formula(str(point[x])) for x in statement.variables}
        reader = _ReaderAt(whole, values)
        cases = list(_unmet(reader, statement.premises, ()))
        proof = _proof(source, [], [*reader.closed, *cases], whole)
    place = listed(f"({code(x)}, {formula(source, value)})" for x, value in values.items())
    met = _formulas(source, statement.premises)
    reason = applied("meets_at_sound", _roundings(source, whole), place, met, proof)
    return PointLemma(_lemma(source, f"satisfiable (map explicit {met})", reason), met)


def formula(source: Source, expr: Basic) -> str:
    """A formula in real variables as a tree, with its operands in the order in which the prover combines them."""
    return source.shared(_headed(source, expr))


def _headed(source: Source, expr: Basic) -> str:
    if expr.is_Symbol:
        return applied("Name", applied("Named", code(expr.name)))
    if expr.is_Atom:
        return trees.number(expr) if expr.is_Rational else _LEAVES[expr]
    if isinstance(expr, sympy.Piecewise):
        rest = _NO_VALUE
        for value, test in (piece.args for piece in reversed(expr.args)):
            yes = formula(source, value)
            rest = yes if test is sympy.true else applied("Cases", formula(source, test), yes, rest)
        return rest
    head, args = getattr(expr, "rel_op", type(expr).__name__), [formula(source, arg) for arg in expr.args]
    match head:
        case ">" | ">=":
            return trees.binary(_FOLDED[head.replace(">", "<")], *reversed(args))
        case "!=":
            return trees.unary("Not", trees.binary("Equal", *args))
        case "Not":
            return trees.unary("Not", *args)
        case "Implies":
            return trees.binary("Or", trees.unary("Not", args[0]), args[1])
        case _ if head in _FOLDED:
            return reduce(lambda u, v: trees.binary(_FOLDED[head], u, v), args)
        case _ if head.lower() in trees.ELEMENTARY:
            return trees.unary(applied("Of", trees.ELEMENTARY[head.lower()]), *args)
    raise Unexportable(f"Coq's checker does not know the function {head}")


class _ReaderAt(Reader):
    """A reader that takes each variable for a constant."""

    def __init__(self, whole: WholeNumbers, constants: dict[str, Basic]) -> None:
        super().__init__(whole)
        self._constants = {sympy.Symbol(x, real=True): constant for x, constant in constants.items()}
        for constant in constants.values():  # The checker reads each one, even if no branch comes to it.
            list(self.value(constant, ()))

    def value(self, expr: Basic, facts: Facts, argument: Term = ZERO) -> Iterator[tuple[Facts, Term | Gap]]:
        try:
            yield from list(super().value(self._constants.get(expr, expr), facts, argument))
        except Declined:  # A power with too many digits stays the exponential that it was at other points.
            if not expr.is_Pow:
                raise
            exponent = node(sympy.Mul, [expr.exp, node(sympy.log, [expr.base])])
            yield from self.value(node(sympy.exp, [exponent]), facts, argument)


def _unmet(reader: Reader, conditions: Sequence[Basic], known: Facts) -> Iterator[Facts]:
    return (facts for each in conditions for facts, truth in reader.truth(each, known) if truth is not True)


def _proof(source: Source, checked: Iterable[AppliedRule], cases: Iterable[Facts], whole: WholeNumbers) -> str:
    source.require("Reader")
    refutation = Refutation(source, checked, WRITERS)
    for facts in dict.fromkeys(cases):
        if not any(map(_is_absurd, facts)):
            refutation.refute(facts, whole.names)
    return refutation.text


def _is_absurd(fact: Fact) -> bool:
    """Whether it is a false fact about a rational number, which closes a branch without a step."""
    value = fact.term.rational
    return value is not None and (value <= 0 if fact.strict else value < 0)


def _formulas(source: Source, conditions: Iterable[Basic]) -> str:
    return source.shared(listed(formula(source, condition) for condition in conditions))


def _roundings(source: Source, whole: WholeNumbers) -> str:
    return listed(
        applied("Rounding", code(name), boolean(way == UP), terms.term(source, u))
        for (u, way), name in reversed(whole.roundings.items())
    )


def _lemma(source: Source, claim: str, reason: str) -> str:
    name = f"real{len(source.sentences)}"
    source.sentences.append(f"Lemma {name} : {claim}.\nProof. apply {reason}. vm_cast_no_check (eq_refl true). Qed.")
    return name
