"""Terms in a claim's own symbols, as text and in LaTeX."""

from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache

import sympy
from sympy import Basic

from bounds.descent import definitions
from bounds.formula import unparse
from bounds.formula.printer import latex
from bounds.paper import premises, vocabulary
from bounds.symbols import operators, symbolic
from bounds.symbols.operators import every_sample
from bounds.symbols.quantity import Defined, Quantity
from bounds.symbols.unevaluated import node
from verify.derivations.kernel.arithmetic import ARITHMETIC, in_sympy
from verify.derivations.kernel.normal import later
from verify.derivations.kernel.reading import HEADS, KNOWN_ASSUMPTIONS, LEAVES, read, read_premise
from verify.derivations.kernel.terms import INDEX, MOVING, VARIABLES, ZERO, Refused, T, Tree, constant, needs, number
from verify.results.argument import Formula, Words

STANDARD: Mapping[str, Quantity] = {**vocabulary.QUANTITIES, **definitions.QUANTITIES}
"""The names of the vocabulary, which mean the same in every derivation."""

_EVIDENT = ("L", "q_i", "r_0", "progress", "grad_L", "grad_f", "step", "x_1", "x_2")
"""The names whose definitions need not be given: every reader knows them, or they are typeset as those."""

_NEXT = Formula("after(X) be X one step later", r"X^{+} \text{ be } X \text{ one step later}")


class every_neuron(symbolic.SymbolicOperator):
    template = r"\left(%s\right) \text{ for every } j"


_OPERATIONS = {head: kind for kind, head in HEADS.items()} | {
    "every": every_sample,
    "every_neuron": every_neuron,
    **{fold.__name__: fold for fold in operators.FOLDS},
}


class Notation:
    """A way to write terms, which gives each named quantity its name."""

    def __init__(self, names: Iterable[tuple[Tree, Quantity]]) -> None:
        self._names = {**_with_next(names), **_standard()}
        self._used: set[Basic] = set()

    def formula(self, term: Tree) -> Formula:
        return _formula(self._expr(term))

    def condition(self, term: Tree) -> Words:
        """A condition in words and formulas."""
        if term.head != "holds" or term.label not in KNOWN_ASSUMPTIONS:
            return (self.formula(term),)
        (usual,) = read_premise(KNOWN_ASSUMPTIONS[term.label])
        changed = [(symbol, value) for symbol, value in zip(usual.args, term.args, strict=False) if symbol != value]
        name = premises.NETWORK.meaning if term.label == premises.NETWORK.name else f"assumption {term.label}"
        return (name, *(piece for pair in changed for piece in (" with ", self.equation(*pair))))

    def equation(self, left: Tree, right: Tree) -> Formula:
        """left = right, as in giving a variable its value."""
        return _equated(self.formula(left), self.formula(right))

    def introductions(self, familiar: Set[tuple[str, Tree]]) -> tuple[Formula, ...]:
        """The definitions of the names that have been written so far, and of those in them, but for familiar ones."""
        terms = {name: term for term, name in self._names.items() if _is_abbreviation(name)}
        told: dict[Tree, Formula] = {}
        while new := [name for name in self._used & terms.keys() if terms[name] not in told]:
            self._used -= set(new)
            for name in new:
                term = terms[name]
                if name.name not in _EVIDENT and (name.name, term) not in familiar and term.head not in VARIABLES:
                    told[term] = _equated(_formula(name), _formula(self._written_out(term)))
        ordered = tuple(told[term] for term in sorted(told, key=lambda term: (term.size, term)))
        return (*ordered, _NEXT) if any(isinstance(name, symbolic.after) for name in self._used) else ordered

    def _expr(self, term: Tree) -> Basic:
        if term not in self._names:
            return self._written_out(term)
        self._used |= {self._names[term], *self._names[term].args}
        return self._names[term]

    def _factors(self, product: Tree) -> tuple[Tree, ...]:
        """The factors of a product, with those of each inner one that has no name."""
        inner = (self._factors(arg) if arg.head == "mul" and arg not in self._names else (arg,) for arg in product.args)
        return tuple(factor for factors in inner for factor in factors)

    def _written_out(self, term: Tree) -> Basic:
        if (changing := _changing(term)) is not None:
            return node(operators.change, [self._expr(changing)])
        if term.head == "mul" and ZERO in term.args and not needs(term):
            return sympy.S.Zero
        args = [self._expr(arg) for arg in (_tidied(self._factors(term)) if term.head == "mul" else term.args)]
        if term.head in _OPERATIONS and (term.head == "not" or term.head not in ARITHMETIC):
            return Basic.__new__(_OPERATIONS[term.head], *args)
        if term.head in ARITHMETIC:
            return in_sympy(term, args)
        if term.head in ("x", "y", "output", "output_gradient"):
            kind = symbolic.f_at if term.head == "output" else symbolic.grad_f_at
            at_i = node(kind, args[1:]) if args[1:] else self._expr(Tree(term.head, INDEX))
            return at_i if term.args[0] == INDEX else node(symbolic.at_sample, [at_i, args[0]])
        if term.head in ("sample", "data_origin"):
            return sympy.Integer(term.label or 0)
        return sympy.Symbol(term.label if term.head in (*VARIABLES, "constant") else term.name)


def _is_abbreviation(name: Basic) -> bool:
    """Whether a name is defined, in the vocabulary or by a certificate, and is not measured."""
    return isinstance(name, Defined) or type(name) is Quantity


def _tidied(factors: tuple[Tree, ...]) -> list[Tree]:
    """The factors of a product, with the powers of the width joined, and with q_i and f₀ put together again."""

    def exponent(factor: Tree) -> Fraction:
        return factor.rational * exponent(*factor.args) if factor.head == "power" else Fraction(factor == width)

    width = constant("m")
    total = sum(map(exponent, factors))
    others = [factor for factor in factors if not exponent(factor)]
    for whole in (read(STANDARD["q_i"]), read(STANDARD["f_zero"])):
        if all(others.count(part) == 1 for part in whole.args) and whole.args != factors:
            others = [whole, *(factor for factor in others if factor not in whole.args)]
    return [*others, Tree("power", width, label=str(total))] if total else others


def _changing(term: Tree) -> Tree | None:
    """The e of which this term is the change over a step."""
    if term.head != "add" or len(term.args) != 2 or not term.depends & MOVING:
        return None
    for after, negated in (term.args, term.args[::-1]):
        if negated.head == "mul" and len(negated.args) == 2 and number(-1) in negated.args:
            before = negated.args[negated.args[0] == number(-1)]
            with suppress(Refused):
                if later(before) == after:
                    return before
    return None


@cache
def _standard() -> dict[Tree, Basic]:
    others = (premises.gamma_two, vocabulary.x_1, vocabulary.x_2)
    leaves = {term: expr for expr, term in LEAVES.items() if expr.is_Symbol}
    return {**_with_next((read(name), name) for name in (*STANDARD.values(), *others)), **leaves}


def _with_next(names: Iterable[tuple[Tree, Quantity]]) -> dict[Tree, Basic]:
    """The names by their terms, and with them a name for each one's value a step later."""
    named: dict[Tree, Basic] = dict(names)

    def next_values() -> Iterator[tuple[Tree, Basic]]:
        for term, name in named.items():
            with suppress(Refused):
                if term != T:
                    yield later(term), node(symbolic.after, [name])

    return {**dict(next_values()), **named}


@lru_cache(maxsize=4096)
def _formula(expr: Basic) -> Formula:
    return Formula(unparse(expr), latex(expr))


def _equated(left: Formula, right: Formula) -> Formula:
    return Formula(f"{left.text} = {right.text}", f"{left.latex} = {right.latex}")
