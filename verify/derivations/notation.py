"""Terms in a claim's own symbols, as text and in LaTeX."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache

import sympy
from sympy import Basic, S

from bounds.descent import definitions
from bounds.formula import building, unparse
from bounds.formula.printer import latex
from bounds.paper import premises, vocabulary
from bounds.symbols import functions, operators, symbolic
from bounds.symbols.operators import every_sample
from bounds.symbols.quantity import Defined, Quantity
from bounds.symbols.unevaluated import node
from verify.derivations.kernel.arithmetic import ARITHMETIC, in_sympy
from verify.derivations.kernel.normal import later
from verify.derivations.kernel.reading import HEADS, KNOWN_ASSUMPTIONS, LEAVES, read, read_premise
from verify.derivations.kernel.terms import INDEX, MOVING, VARIABLES, ZERO, Refused, T, Tree, constant, needs, number
from verify.results.argument import Formula, Reference, Words

STANDARD: Mapping[str, Quantity] = {**vocabulary.QUANTITIES, **definitions.QUANTITIES}
"""The names of the vocabulary, which mean the same in every derivation."""

_EVIDENT = ("L", "q_i", "r_0", "progress", "grad_L", "grad_f", "step", "x_1", "x_2")
"""The names whose definitions need not be given: every reader knows them, or they are typeset as those."""

_NEXT = Formula("after(X) be X one step later", r"X^{+} \text{ be } X \text{ one step later}")

_SORTS = dict(zip(VARIABLES, (symbolic.NUMBER, symbolic.WEIGHTS, symbolic.POINT), strict=True))
_LOSS = {"loss": Formula("loss", functions.loss.latex), "sigmoid": Formula("sigmoid", functions.sigmoid.latex)}
_TESTS = ("not", "first", "if")
"""The heads that can tell a condition that is true from one that has no value, and be true of the latter."""


class every_neuron(symbolic.SymbolicOperator):
    template = r"\left(%s\right) \text{ for every } j"


class never(symbolic.SymbolicOperator):
    template = r"\left(%s\right) \text{ at no step so far}"


_OPERATIONS = {head: kind for kind, head in HEADS.items()} | {
    "every": every_sample,
    "every_neuron": every_neuron,
    **{fold.__name__: fold for fold in operators.FOLDS},
}


class Notation:
    """A way to write terms, which gives each named quantity its name, and leaves out what is 0 or cancels.

    A part that may lack a value is left out only of a term that `is_shown`, since a conclusion has a value.
    """

    def __init__(self, names: Iterable[tuple[Tree, Quantity]]) -> None:
        self._names = {**_with_next(names), **_standard()}
        self._exprs: dict[tuple[Tree, bool], Basic] = {}
        self._used: set[Basic] = set()

    def expr(self, term: Tree, is_shown: bool = False) -> Basic:
        """A term as it would be written."""
        if (key := (term, is_shown)) not in self._exprs:
            self._exprs[key] = self._names[term] if term in self._names else self._written_out(term, is_shown)
        return self._exprs[key]

    def symbols(self, terms: Iterable[Tree]) -> list[Basic]:
        """All that has a meaning in a proof with these terms: the names, and its variables."""
        return [*self._names.values(), *(self.expr(term) for term in terms if term.head in VARIABLES)]

    def use(self, expr: Basic) -> Basic:
        """An expression that a reader will see, so that its names need an introduction."""
        self._used |= expr.atoms(sympy.Symbol, symbolic.after)
        return expr

    def formula(self, term: Tree, is_shown: bool = False) -> Formula:
        return _formula(self.use(self.expr(term, is_shown)))

    def condition(self, term: Tree, is_shown: bool = False) -> Words:
        """A condition in words and formulas."""
        if term.head != "holds" or term.label not in KNOWN_ASSUMPTIONS:
            return (self.formula(term, is_shown),)
        (usual,) = read_premise(KNOWN_ASSUMPTIONS[term.label])
        changed = [(symbol, value) for symbol, value in zip(usual.args, term.args, strict=False) if symbol != value]
        is_network = term.label == premises.NETWORK.name
        name = (premises.NETWORK.meaning,) if is_network else ("assumption ", Reference("assumption", term.label))
        return (*name, *(piece for pair in changed for piece in (" with ", self.equation(*pair))))

    def equation(self, left: Tree, right: Tree) -> Formula:
        """left = right, as in giving a variable its value."""
        return _equated(self.formula(left), self.formula(right))

    def opened(self, facts: Iterable[Sequence[Tree]], atoms: Sequence[Tree], shared: bool) -> list[Formula]:
        """The names that arithmetic with these atoms writes out.

        Unless `shared`, one that is in several facts is only carried along, if one of its atoms occurs nowhere else.
        """

        def unknowns(term: Tree, closed: Tree | None = None) -> set[Tree]:
            inner = () if term == closed else (each for arg in term.args for each in unknowns(arg, closed))
            return {term} if term in atoms and term != closed else {*inner}

        def visit(term: Tree) -> Iterator[Formula]:
            if term in atoms or term.head not in ARITHMETIC:
                return
            name = self._names.get(term)
            name = name.args[0] if isinstance(name, symbolic.after) else name
            if term.head == "call" and term.label in _LOSS:
                yield _LOSS[term.label]
            elif name is not None and _is_abbreviation(name) and name.name not in _EVIDENT:
                needed.update([_formula(name)] * (unknowns(term) <= unknowns(Tree("and", *stated), term)))
                yield _formula(name)
            else:
                yield from (found for arg in term.args for found in visit(arg))

        stated, needed = [Tree("and", *fact) for fact in facts], {*_LOSS.values()}
        counts = Counter(name for fact in stated for name in dict.fromkeys(visit(fact)))
        return [name for name, count in counts.items() if shared or count == 1 or name in needed]

    def introductions(self, familiar: Set[tuple[str, Tree]]) -> tuple[Formula, ...]:
        """The definitions of the names that have been written so far, and of those in them, but for familiar ones."""
        terms = {name: term for term, name in self._names.items() if _is_abbreviation(name)}
        told: dict[Tree, Formula] = {}
        seen: set[Basic] = set()
        while new := (self._used & terms.keys()) - seen:
            seen |= new
            for name in new:
                term = terms[name]
                if name.name not in _EVIDENT and (name.name, term) not in familiar and term.head not in VARIABLES:
                    told[term] = _equated(_formula(name), _formula(self.use(self._written_out(term, False))))
        ordered = tuple(told[term] for term in sorted(told, key=lambda term: (term.size, term)))
        return (*ordered, _NEXT) if any(isinstance(name, symbolic.after) for name in self._used) else ordered

    def variables(self) -> tuple[tuple[str, str], ...]:
        """The letters that have been written so far and stand for any value, each in LaTeX and with its sort."""
        own = ((term, expr) for (term, _), expr in self._exprs.items() if term.head in VARIABLES and expr in self._used)
        return tuple(sorted({(latex(expr), _SORTS[term.head]) for term, expr in own if term not in _standard()}))

    def _factors(self, product: Tree) -> tuple[Tree, ...]:
        """The factors of a product, with those of each inner one that has no name."""
        inner = (self._factors(arg) if arg.head == "mul" and arg not in self._names else (arg,) for arg in product.args)
        return tuple(factor for factors in inner for factor in factors)

    def _written_out(self, term: Tree, is_shown: bool) -> Basic:
        if (changing := _changing(term)) is not None:
            return node(operators.change, [self.expr(changing, is_shown)])
        parts = _tidied(self._factors(term)) if term.head == "mul" else term.args
        args = [self.expr(arg, is_shown and term.head not in _TESTS) for arg in parts]
        if (shorter := _shortened(term, args, may_drop=is_shown or not needs(term))) is not None:
            return shorter
        if term.head in _OPERATIONS and (term.head == "not" or term.head not in ARITHMETIC):
            return Basic.__new__(_OPERATIONS[term.head], *args)
        if term.head in ARITHMETIC:
            return in_sympy(term, args)
        if term.head in ("x", "y", "output", "output_gradient"):
            kind = symbolic.f_at if term.head == "output" else symbolic.grad_f_at
            at_i = node(kind, args[1:]) if args[1:] else self.expr(Tree(term.head, INDEX))
            return at_i if term.args[0] == INDEX else node(symbolic.at_sample, [at_i, args[0]])
        if term.head in ("sample", "data_origin"):
            return sympy.Integer(term.label or 0)
        return sympy.Symbol(term.label if term.head in (*VARIABLES, "constant") else term.name)


def is_reflexive(condition: Basic) -> bool:
    """Whether a condition reads e ≤ e or e = e, and so says only that e has a value."""
    return isinstance(condition, sympy.Le | sympy.Eq) and condition.lhs == condition.rhs


def _shortened(term: Tree, args: list[Basic], may_drop: bool) -> Basic | None:
    """A shorter way to write the head of a term on these arguments, if there is one. It loses a part if it may."""
    match term.head, term.label, args:
        case "mul", _, _ if may_drop and S.Zero in args:
            return S.Zero
        case "add", _, _ if may_drop:
            left: list[Basic] = []
            for arg in args:
                if (opposite := building.negate(arg)) in left:
                    left.remove(opposite)
                else:
                    left.append(arg)
            return building.add(left)
        case "and", _, _ if may_drop and not all(map(is_reflexive, args)):
            return node(sympy.And, [arg for arg in args if not is_reflexive(arg)])
        case "or", _, [sympy.Lt(args=(low, high)), sympy.Lt(args=other)] if other == (high, low):
            return node(sympy.Ne, [high, low] if low.is_number else [low, high])
        case "power", "0", _ if may_drop:
            return S.One
        case "power", _, [S.Zero] if term.args[0] != ZERO:
            return S.Zero if term.rational > 0 else node(sympy.Pow, [S.Zero, sympy.Rational(term.label)])
        case ("power", _, [S.One]) | ("call", "exp", [S.Zero]):
            return S.One
        case "power", "-1", [sympy.exp(args=(exponent,))]:
            return building.exp(building.negate(exponent))
        case ("call", "log", [S.One]) | ("call", "abs", [S.Zero]):
            return S.Zero
        case "call", "log", [sympy.exp(args=(exponent,))]:
            return exponent
        case _, "2" | "abs", [sympy.Mul(args=(sympy.Rational(is_negative=True), *_)) as negative]:
            return in_sympy(term, [building.negate(negative)])
        case "power", "2", [sympy.Pow(args=(base, sympy.Rational(q=2) as exponent))] if may_drop:
            return building.power(base, 2 * exponent)
    return None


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
    is_never = isinstance(expr, sympy.Not) and isinstance(expr.args[0], operators.reached)
    return Formula(unparse(expr), latex(Basic.__new__(never, *expr.args[0].args) if is_never else expr))


def _equated(left: Formula, right: Formula) -> Formula:
    return Formula(f"{left.text} = {right.text}", f"{left.latex} = {right.latex}")
