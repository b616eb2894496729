"""The kernel's terms as formulas, made short: with the claim's names put back, factored, and long parts named.

The kernel multiplies everything out. Each change made here is exact algebra, so a formula has the value of its term.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import lru_cache
from itertools import count
from math import lcm

import sympy
from flint import fmpq
from sympy import Basic, Expr

from bounds.errors import InputError
from bounds.formula import building
from bounds.formula.printer import latex, unparse
from bounds.symbols.functions import Named, in_exp_and_log, loss, sigmoid, softplus
from bounds.symbols.quantity import Defined, Free, parts
from bounds.symbols.unevaluated import bottom_up, node, replaced
from verify.prover.kernel.algebra import cancelled, factors, simplified
from verify.prover.kernel.calculus import FUNCTIONS, log, rebuilt
from verify.prover.kernel.goals import LOWER, Bound, Fact, Goal
from verify.prover.kernel.statement import Statement, term_of
from verify.prover.kernel.terms import ZERO, Atom, Declined, Exponent, Term, atom, opened, product, total, variable
from verify.results.argument import Formula

SHORT, LONG = 40, 150
"""In characters: a term beyond the first is made shorter if it can be, and one beyond the second is named."""

_SIGNS = {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "→": r"\to", "·": r"\cdot", "+∞": r"+\infty", "−∞": r"-\infty"}
_SIGNS |= {"∈": r"\in", "ℤ": r"\mathbb{Z}"}
_FUNCTIONS = {name: sympy.Function(name) for name in FUNCTIONS}
"""Functions of which sympy knows only the name. It cannot evaluate them, and writes log²(u) for its log(u)²."""

_Powers = Iterable[tuple[Term, Exponent]]


class Notation:
    """Writes terms in the symbols and names of these formulas. `meanings` has what a symbol or condition stands for.

    A new letter is none of theirs, and none of those that are `taken`.
    """

    def __init__(
        self, formulas: Iterable[Basic], meanings: Mapping[Basic, Basic] | None = None, taken: Iterable[Basic] = ()
    ) -> None:
        own, self._meanings = parts(*formulas), meanings or {}
        self._defined = [x for x in own if isinstance(x, Defined) and not isinstance(x, Free)]
        self._symbols = {x.name: self._meanings.get(x, x) for x in own if x.is_Symbol and x not in self._defined}
        symbols = [x for x in (*own, *parts(*self._meanings.values()), *taken) if x.is_Symbol]
        self._taken = {spelling for x in symbols for spelling in _formula(x)}
        self._functions = {type(part) for part in own} & {loss, sigmoid, softplus}
        named = (*self._defined, *(x for x in own if isinstance(x, Named) and type(x) not in self._functions))
        values = sorted(((x, u) for x in named if (u := _value(x))), key=lambda pair: -len(pair[1].text))
        # To the kernel's algebra a name is an atom of a kind that no term has.
        self._names = {atom("N", variable(f"n{k}")): pair for k, pair in enumerate(values)}
        self._bounds: tuple[Bound, ...] = ()
        self._primed: dict[str, str] = {}
        self._letters: dict[Basic, Basic] = {}
        self._written: dict[Basic, None] = {}
        self.new_variables: list[Formula] = []

    def __call__(self, *pieces: Term | Formula | str) -> Formula:
        """One formula, from terms and the signs between them."""
        texts, typeset = zip(*map(self._piece, pieces), strict=True)
        return Formula(" ".join(texts), " ".join(typeset))

    def within(self, bounds: tuple[Bound, ...]) -> "Notation":
        """The same notation where these bounds hold, by which the kernel may have split logarithms and roots."""
        inner = copy(self)
        inner._bounds = bounds
        return inner

    def anew(self, x: str) -> "Notation":
        """The same notation with a new variable x. To the kernel a name is new once its goal is rid of the old one."""
        inner = copy(self)
        inner._primed = {**self._primed, x: f"{self._primed.get(x, x)}'"}
        inner._names = {name: pair for name, pair in self._names.items() if x not in pair[1].variables}
        return inner

    def condition(self, fact: Fact) -> Formula | None:
        """What a fact says, if it is about a variable that stands for a condition, and is positive where that holds."""
        x = sympy.Symbol((fact.term if fact.strict else -fact.term).text, real=True)
        if (meaning := self._meanings.get(node(sympy.Gt, [x, sympy.S.Zero]))) is None:
            return None
        return _formula(meaning if fact.strict else Basic.__new__(sympy.Not, meaning))

    def relation(self, fact: Fact, sign: str = "") -> Formula:
        """A fact with no negative terms on either side, and a constant side on the right. `sign` replaces its own."""
        if condition := self.condition(fact):
            return condition
        term = self._folded(fact.term)
        large = Term({monomial: c for monomial, c in term.parts.items() if c > 0})
        if large.variables:
            return self(large, sign or (">" if fact.strict else "≥"), large - term)
        return self(large - term, sign or ("<" if fact.strict else "≤"), large)

    def bound(self, bound: Bound) -> Formula:
        sign = ("≤<", "≥>")[bound.side == LOWER][bound.strict]
        return self.condition(bound.fact) or self(variable(bound.variable), sign, bound.value)

    def plainest(self, fact: Fact) -> Fact:
        """A fact as it is, or without the factors whose sign the bounds give, whichever is shorter to write."""
        sizes = [abs(c) for c in self._folded(fact.term).parts.values()][:3]
        forms = [fact, *(Fact(fact.term * (1 / c), fact.strict) for c in sizes)]
        with suppress(Declined):
            reduced, more = Goal(self._bounds, ()).reduced(fact)
            forms += [reduced] if reduced.term.variables and not more else []
        return min(forms, key=lambda form: len(self._folded(form.term).text))

    def factor(self, term: Term) -> Formula:
        """A term as a factor of a product, in brackets if it needs them."""
        expr = self._shortest(self._folded(term))
        text, typeset = written = self._abridged(expr)
        is_bare = text.isidentifier() or not (expr.is_Add or text.startswith("-"))
        return written if is_bare else Formula(f"({text})", rf"\left({typeset}\right)")

    def factored(self, term: Term) -> Formula:
        """A term as the product from which the kernel reads its sign."""
        return self._abridged(self._factored(term))

    def applied(self, operation: type[Basic], *terms: Term) -> Formula:
        """An operation that the kernel lacks or would carry out, such as a floor or a square."""
        return self._abridged(node(operation, (self._shortest(self._folded(term)) for term in terms)))

    def stated(self, expr: Basic) -> Formula:
        """A part of the formulas, as it stands."""
        return self._abridged(replaced(expr, self._meanings))

    def definitions(self) -> Iterator[Formula]:
        """What each name and letter that has been written stands for."""
        used = set(parts(*self._written, *self._letters))
        names = sorted((x for x in self._defined if x in used), key=lambda x: len(parts(x)))
        for name, meaning in (*((x, x.definition) for x in names), *((x, u) for u, x in self._letters.items())):
            yield self(_formula(name), "=", _formula(meaning))

    def _piece(self, piece: Term | Formula | str) -> Formula:
        if not isinstance(piece, Term):
            return piece if isinstance(piece, Formula) else Formula(piece, _SIGNS.get(piece, piece))
        return self._abridged(self._shortest(self._folded(piece)))

    # Names and letters

    def _folded(self, term: Term) -> Term:
        with suppress(Declined):
            term = cancelled(term) if self._names else term
            for name, (_, value) in self._names.items():
                for form in dict.fromkeys((value, _simplified(value, self._bounds))):
                    term = _with_name(term, name, form)
        return term

    def _abridged(self, expr: Basic) -> Formula:
        """An expression with letters for its long parts that recur, and for the whole if that leaves it long."""
        while _length(expr := bottom_up(expr, lambda part: self._letters.get(part, part))) > SHORT:
            uses = Counter(part for part in sympy.preorder_traversal(expr) if isinstance(part, Expr))
            recurring = [part for part, k in uses.items() if k > 1 and _length(part) > SHORT / 3]
            if not recurring and (_length(expr) <= LONG or expr not in uses):
                break
            best = max(recurring, key=lambda part: uses[part] * _length(part), default=expr)
            self._letters[best] = self._unused("ABCFGHJMPQ")
        self._written[expr] = None
        return _formula(expr)

    def _unused(self, letters: Sequence[str]) -> sympy.Symbol:
        symbols = (sympy.Symbol(f"{letter}{k or ''}") for k in count() for letter in letters)
        symbol = next(x for x in symbols if self._taken.isdisjoint(_formula(x)))
        self._taken.update(_formula(symbol))
        return symbol

    # From terms to unevaluated expressions

    def _shortest(self, term: Term) -> Expr:
        """A term multiplied out, factored, or with like functions collected."""
        if len(term.text) <= SHORT or len(term.parts) == 1:
            return self._sum(term)
        groups: dict[Term, Term] = defaultdict(lambda: ZERO)
        for monomial, c in term.collect(lambda a: a.kind != "variable" and bool(a.variables)).items():
            groups[c * (1 / c.lead)] += c * product(monomial)
        collected = (min(self._sum(group), self._factored(group), key=_length) for group in groups.values())
        short, whole = min(self._factored(term), building.add(collected), key=_length), self._sum(term)
        return short if _length(short) < 0.85 * _length(whole) else whole

    def _factored(self, term: Term) -> Expr:
        """A term as a product, in which sums have whole coefficients and take in a minus sign."""
        try:
            c, powers = factors(term)
        except Declined:
            return self._sum(term)
        tidy: list[tuple[Term, Exponent]] = []
        for f, k in ((self._folded(f), k) for f, k in powers):
            if not isinstance(k, int):
                tidy.append((f, k))
            elif len(f.parts) == 1:
                c, tidy = c * f.lead**k, [*tidy, *((opened(a), e * k) for a, e in next(iter(f.parts)))]
            else:
                scale = lcm(*(int(each.q) for each in f.parts.values()))
                scale *= -1 if c < 0 and k == 1 and min(f.parts.values()) < 0 else 1
                c, tidy = c / fmpq(scale) ** k, [*tidy, (f * scale, k)]
        return self._product(c, tidy, len(term.parts)) if c else sympy.S.Zero

    def _sum(self, term: Term) -> Expr:
        return node(sympy.Add, (self._product(c, [(opened(a), e) for a, e in m]) for m, c in term.parts.items()))

    def _product(self, c: fmpq, powers: _Powers, size: int = 0) -> Expr:
        """A product as one fraction with one exponential. sympy would evaluate a negative power as it prints it.

        A factor with fewer than `size` parts is made short in its turn.
        """
        exponents, written = [], []
        for f, e in sorted(powers, key=lambda power: (bool(power[0].variables), not power[0].sole)):
            if f.sole and f.sole[0].kind == "exp":
                exponents.append(f.sole[0].argument * f.sole[1] * e)
            elif e < 0 and sigmoid in self._functions and (u := _softplus_of(f)):
                written.append((node(sigmoid, [self._sum(-u)]), -e))
            elif f.sole and f.sole[1] == 1:
                written.append((self._atom(f.sole[0]), e))
            else:
                written.append((self._shortest(f) if len(f.parts) < size else self._sum(f), e))
        above, below = ([_power(u, e * k) for u, e in written if e * k > 0] for k in (1, -1))
        if not (exponent := total(exponents)).variables and exponent.lead < 0:
            below.append(building.exp(self._sum(-exponent)))
        elif exponent.parts:
            above.append(building.exp(self._sum(exponent)))
        if not below:
            return _times(c, above)
        return _times(fmpq(c.p), [*above, node(sympy.Pow, [_times(fmpq(c.q), below), sympy.S.NegativeOne])])

    def _atom(self, a: Atom) -> Expr:
        if a.kind == "variable":
            if (x := self._primed.get(a, a)) not in self._symbols:
                self._symbols[x] = self._unused([a, "u", "v", "xi", "nu"])
                self.new_variables.append(_formula(self._symbols[x]))
            return self._symbols[x]
        if a.kind in ("pi", "N"):
            return sympy.pi if a.kind == "pi" else replaced(self._names[a][0], self._meanings)
        if a.kind == "log" and self._functions & {loss, softplus} and (u := _softplus_of(a.argument)):
            return node(loss, [self._sum(-u)]) if loss in self._functions else node(softplus, [self._sum(u)])
        return _FUNCTIONS[a.kind](self._shortest(a.argument))


@lru_cache(maxsize=1 << 8)
def _value(name: Basic) -> Term | None:
    """The term of a named quantity, unless it has cases or is a rational."""
    with suppress(Declined, InputError):
        value = cancelled(term_of(in_exp_and_log(Statement([], [name]).conclusions[0])))
        return value if value.atoms else None
    return None


@lru_cache(maxsize=1 << 10)
def _simplified(term: Term, bounds: tuple[Bound, ...]) -> Term:
    return simplified(term, Goal(bounds, ()).signs)


@lru_cache(maxsize=1 << 12)
def _with_name(term: Term, name: Atom, value: Term) -> Term:
    """A term with the name in place of each multiple of its value, at every depth, so long as that shortens it."""

    def inside(a: Atom, e: Exponent) -> Term:
        argument = _with_name(a.argument, name, value) if a.argument.atoms and a.kind != "N" else a.argument
        return product([(a, e)]) if argument == a.argument else rebuilt(a, e, argument)

    longest = max(value.parts, key=lambda monomial: len(str(monomial)))
    for monomial, c in term.parts.items():
        if all(dict(monomial).get(a, 0) / e >= 1 for a, e in longest):
            quotient = product([*monomial, *((a, -e) for a, e in longest)]) * (c / value.parts[longest])
            if len((multiple := quotient * value).parts.keys() - term.parts.keys()) <= 1:
                folded = term - multiple + quotient * opened(name)
                is_fewer = len(folded.parts) < len(term.parts) or len(value.parts) == 1
                term = folded if is_fewer and len(folded.text) < len(term.text) else term
    return term.map(inside)


def _softplus_of(term: Term) -> Term | None:
    """The u for which a term is 1 + exp(u), if it has a variable."""
    rest = term - 1
    is_exponential = len(rest.parts) == 1 and rest.lead == 1 and all(a.kind == "exp" for a in rest.atoms)
    return log(rest) if is_exponential and rest.variables else None


def _power(base: Expr, e: Exponent) -> Expr:
    return base if e == 1 else node(sympy.Pow, [base, sympy.Rational(e)])


def _times(c: fmpq, factors: list[Expr]) -> Expr:
    # The kernel's numbers can have more digits than Python, and so sympy, will print.
    if len(str(c)) > building.MAX_DIGITS:
        factors = [sympy.Symbol(str(abs(c.p))), *factors, *[_power(sympy.Symbol(str(c.q)), -1)] * (c.q != 1)]
        c = fmpq(1 if c > 0 else -1)
    return node(sympy.Mul, factors if c == 1 else [sympy.Rational(int(c.p), int(c.q)), *factors])


@lru_cache(maxsize=1 << 12)
def _length(expr: Basic) -> int:
    """About how many characters wide an expression is when typeset, where a name is one and a product needs no sign."""
    return len(re.sub(r"[^\W\d]\w*", "x", unparse(expr)).replace("*", ""))


@lru_cache(maxsize=1 << 12)
def _formula(expr: Basic) -> Formula:
    return Formula(unparse(expr).replace("**", "^"), latex(expr))
