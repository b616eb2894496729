"""From a claim to the ways it could fail, each a list of facts about terms.

Every abs, min, max and Piecewise, and every function with a restricted domain, is a fork. Nothing here asks sympy to
evaluate or simplify. A premise does not hold where it is undefined.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import sympy
from sympy import Basic

from bounds.errors import InputError
from bounds.formula import parse, unparse
from bounds.symbols.functions import Named, said_whole
from bounds.symbols.quantity import Defined, Free, parts
from verify.prover.kernel import calculus
from verify.prover.kernel.calculus import (
    ANY_SIGN,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    Signs,
    substitute,
)
from verify.prover.kernel.goals import Fact, settle
from verify.prover.kernel.integers import DOWN, UP, Rounding, WholeNumbers, is_whole_valued
from verify.prover.kernel.intervals import constant_signs
from verify.prover.kernel.terms import ONE, PI, ZERO, Declined, Term, multiply, number, total, variable

MAX_FORKS = 3_000

Facts = tuple[Fact, ...]
ExactPoint = dict[str, Term]
_NOUGHT = frozenset({0})
_SIGNS = {">": POSITIVE, ">=": NONNEGATIVE, "<": NEGATIVE, "<=": NONPOSITIVE, "==": _NOUGHT, "!=": ANY_SIGN - {0}}
_ARGUMENT = sympy.Dummy(real=True)


class Gap(NamedTuple):
    """What stands for the value of an expression where it has none."""

    expr: Basic


class FailureCase(NamedTuple):
    """One way in which a statement could fail.

    Where these facts hold, so do the premises, and the conclusion is false between these sides, or undefined.
    """

    facts: Facts
    conclusion: Basic
    outcome: tuple[Term, Term] | Gap

    def sides_at(self, point: ExactPoint, whole: WholeNumbers) -> tuple[Term, Term]:
        """The two sides, with the values that the point gives to their floors."""
        assert not isinstance(self.outcome, Gap)
        floors = {k: value for k, value in whole.completed(point).items() if k not in point}
        return substitute(self.outcome[0], floors), substitute(self.outcome[1], floors)


class Statement:
    """Premises and conclusions, read as cases: the parts of the domain, and the ways to fail in each.

    The cases speak of the points at which the variables of `whole` are whole. Reading them adds to those variables.
    """

    def __init__(self, premises: Sequence[Basic], conclusions: Sequence[Basic]) -> None:
        symbols = [part for part in parts(*premises, *conclusions) if isinstance(part, sympy.Symbol)]
        _check_symbols(symbols)
        self.premises, self.conclusions = [*map(_read_back, premises)], [*map(_read_back, conclusions)]
        self.variables = sorted({s.name for e in (*self.premises, *self.conclusions) for s in e.atoms(sympy.Symbol)})
        declared = (x.name for x in map(said_whole, self.premises) if isinstance(x, sympy.Symbol))
        self.whole = WholeNumbers(declared, taken=self.variables)
        self.reader = Reader(self.whole)

    @property
    def shortest_first(self) -> list[Basic]:
        """The premises in the order in which they are read."""
        return sorted(self.premises, key=lambda premise: sum(1 for _ in sympy.preorder_traversal(premise)))

    def domain(self, only: str | None = None) -> list[Facts]:
        """The parts of the domain that are not evidently empty. With `only`, by the premises on that variable alone."""
        cases: list[Facts] = [()]
        for premise in (p for p in self.shortest_first if only is None or {s.name for s in p.free_symbols} == {only}):
            cases = [facts for case in cases for facts, truth in self.reader.truth(premise, case) if truth is True]
        return cases

    def failures(self) -> list[FailureCase]:
        """The cases in which the premises hold and a conclusion is false or undefined."""
        found = []
        for part in self.domain():
            for conclusion in self.conclusions:
                for facts, sides in self.reader.values(conclusion.args, part):
                    if isinstance(sides, Gap):
                        found.append(FailureCase(facts, conclusion, sides))
                        continue
                    for signs in _pieces(ANY_SIGN - _SIGNS[conclusion.rel_op]):
                        denied = facts + _facts(sides[0] - sides[1], signs)
                        found.append(FailureCase(denied, conclusion, (sides[0], sides[1])))
        return found


def satisfies(point: Mapping[str, Term], facts: Facts, whole: WholeNumbers | None = None) -> bool:
    """Whether the facts of a domain or a failure certainly hold at a point. Each is defined if those before hold.

    `whole` is that of their statement.
    """
    try:
        if any(
            value.variables or not all(constant_signs(u) <= s for u, s in calculus.conditions(value))
            for value in point.values()
        ):
            return False
        point = whole.completed(point) if whole else point
        return all(
            fact.term.variables <= point.keys() and constant_signs(substitute(fact.term, point)) <= fact.signs
            for fact in facts
        )
    except Declined:
        return False


def _read_back(expr: Basic) -> Basic:
    """The expression as a certificate would give it, so that a proof and its replay meet the same goals.

    The parser writes out the definitions, because sympy's substitution evaluates. A "for any" parameter is a variable.
    """
    names = {
        s.name: _read_back(s.definition)
        if isinstance(s, Defined) and not isinstance(s, Free)
        else sympy.Symbol(s.name, real=True)
        for s in expr.atoms(sympy.Symbol)
    }
    return parse(unparse(expr), names)


def _check_symbols(symbols: list[sympy.Symbol]) -> None:
    names = [symbol.name for symbol in symbols]
    for symbol in symbols:
        # Python allows a middle dot in a name, but in a formula it multiplies.
        if not symbol.name.isidentifier() or "·" in symbol.name or symbol.name in ("pi", "e"):
            raise InputError(f"A variable's name must be one word other than pi and e, not {symbol.name!r}.")
        if names.count(symbol.name) > 1:
            raise InputError(f"Two different symbols are both named {symbol.name}. Rename one of them.")
        if symbol.assumptions0 not in (sympy.Symbol("x").assumptions0, sympy.Symbol("x", real=True).assumptions0):
            raise InputError(
                f"The symbol {symbol} carries assumptions, by which sympy rewrites a formula unchecked. Declare it as "
                f"Symbol({symbol.name!r}, real=True), and give its range as a premise."
            )


def rounding_facts(rounding: Rounding, k: Term) -> Facts:
    """What makes a whole k the term rounded: k ≤ u < k + 1, or k − 1 < u ≤ k."""
    distance = (k - rounding.term) * rounding.way
    return Fact(distance, False), Fact(1 - distance, True)


def _pieces(signs: Signs) -> list[Signs]:
    return [POSITIVE, NEGATIVE] if signs == {-1, 1} else [signs] if signs else []


def _facts(term: Term, signs: Signs) -> Facts:
    return tuple(Fact(term * side, 0 not in signs) for side in (1, -1) if -side not in signs)


class Reader:
    """Turns sympy expressions into terms, and conditions into truth values, case by case.

    Each method yields cases that together exhaust the facts it was given, and adds to them what marks the case.
    Without `whole`, in which to note their variables, it refuses floor and ceil.
    """

    def __init__(self, whole: WholeNumbers | None = None) -> None:
        self._forks, self._whole = 0, whole
        self.closed: list[Facts] = []
        """The cases that were left out, because their facts evidently contradict each other."""

    @property
    def _whole_names(self) -> frozenset[str]:
        return self._whole.names if self._whole else frozenset()

    def _fork(self, term: Term, signs: Signs, facts: Facts) -> Iterator[tuple[Facts, bool]]:
        """The cases of the term's sign, each with whether that sign is one of these."""
        self._forks += 1
        if self._forks > MAX_FORKS:
            raise Declined(f"the statement has more than the limit of {MAX_FORKS:,} cases")
        cases = [(facts + _facts(term, s), s <= signs) for side in (signs, ANY_SIGN - signs) for s in _pieces(side)]
        possible = [case for case in cases if case[0] == facts or settle(case[0], self._whole_names) is not None]
        self.closed += [case[0] for case in cases if case not in possible]
        yield from [(facts, possible[0][1])] if len(possible) == 1 else possible

    def values(
        self, exprs: Sequence[Basic], facts: Facts, argument: Term = ZERO
    ) -> Iterator[tuple[Facts, list[Term] | Gap]]:
        cases: list[tuple[Facts, list[Term]]] = [(facts, [])]
        for expr in exprs:
            cases, earlier = [], cases
            for known, terms in earlier:
                for more, value in self.value(expr, known, argument):
                    if isinstance(value, Gap):
                        yield more, value
                    else:
                        cases.append((more, [*terms, value]))
        yield from cases

    def value(self, expr: Basic, facts: Facts, argument: Term = ZERO) -> Iterator[tuple[Facts, Term | Gap]]:
        """The expression's term, or a Gap, in each case. `argument` is for reading the body of a named function."""
        if expr.is_Atom:
            yield facts, argument if expr == _ARGUMENT else _leaf(expr)
        elif isinstance(expr, sympy.Piecewise):
            yield from self._piecewise(expr, expr.args, facts)
        else:
            for known, terms in self.values(expr.args, facts, argument):
                yield from [(known, terms)] if isinstance(terms, Gap) else self._call(expr, terms, known)

    def _call(self, expr: Basic, terms: list[Term], facts: Facts) -> Iterator[tuple[Facts, Term | Gap]]:
        u, name = terms[0], type(expr).__name__
        if isinstance(expr, sympy.Add | sympy.Mul):
            yield facts, total(terms) if expr.is_Add else multiply(terms)
        elif isinstance(expr, sympy.Pow):
            yield from self._power(expr, u, terms[1], facts)
        elif isinstance(expr, sympy.Max | sympy.Min | sympy.Abs):
            yield from self._greatest([u, -u] if name == "Abs" else terms, -1 if name == "Min" else 1, facts)
        elif isinstance(expr, Named):
            for known, value in self.value(expr.body(_ARGUMENT), facts, u):
                yield known, Gap(expr) if isinstance(value, Gap) else value
        elif isinstance(expr, sympy.tanh):
            yield facts, 1 - 2 * (1 + calculus.exp(2 * u)) ** -1
        elif isinstance(expr, sympy.sinh | sympy.cosh):
            yield facts, (calculus.exp(u) + calculus.exp(-u) * (1 if name == "cosh" else -1)) / 2
        elif isinstance(expr, sympy.tan):
            yield from self._guarded(expr, calculus.cos(u), NONZERO, lambda: calculus.sin(u) / calculus.cos(u), facts)
        elif isinstance(expr, sympy.asin | sympy.acos):
            yield from self._angle(expr, u, facts)
        elif isinstance(expr, sympy.floor | sympy.ceiling):
            yield self._rounded(Rounding(u, DOWN if name == "floor" else UP), facts)
        elif isinstance(expr, sympy.log):
            yield from self._guarded(expr, u, POSITIVE, lambda: calculus.log(u), facts)
        elif isinstance(expr, sympy.exp | sympy.sin | sympy.cos | sympy.atan | sympy.erf):
            yield facts, calculus.FUNCTIONS[name](u)
        else:
            raise InputError(f"The prover does not know the function {name}.")

    def _guarded(
        self, expr: Basic, u: Term, signs: Signs, build: Callable[[], Term], facts: Facts
    ) -> Iterator[tuple[Facts, Term | Gap]]:
        for known, is_defined in [(facts, True)] if signs == ANY_SIGN else self._fork(u, signs, facts):
            yield known, build() if is_defined else Gap(expr)

    def _angle(self, expr: Basic, u: Term, facts: Facts) -> Iterator[tuple[Facts, Term | Gap]]:
        def build() -> Term:
            return calculus.asin(u) if isinstance(expr, sympy.asin) else PI / 2 - calculus.asin(u)

        for known, is_above in self._fork(1 + u, NONNEGATIVE, facts):
            yield from self._guarded(expr, 1 - u, NONNEGATIVE, build, known) if is_above else [(known, Gap(expr))]

    def _rounded(self, rounding: Rounding, facts: Facts) -> tuple[Facts, Term]:
        if self._whole is None:
            raise InputError("floor and ceil may stand only in an inequality in real variables.")
        if is_whole_valued(rounding.term, self._whole.names):
            return facts, rounding.term
        k = self._whole.variable_for(rounding)
        return (*facts, *(fact for fact in rounding_facts(rounding, k) if fact not in facts)), k

    def _power(self, expr: Basic, base: Term, exponent: Term, facts: Facts) -> Iterator[tuple[Facts, Term | Gap]]:
        if (k := exponent.rational) is not None:
            yield from self._guarded(expr, base, calculus.allowed_signs(k), lambda: base**k, facts)
            return
        for known, is_positive in self._fork(base, POSITIVE, facts):
            if is_positive:
                yield known, calculus.exp(exponent * calculus.log(base))
                continue
            for more, is_nought in self._fork(base, NONNEGATIVE, known):
                if not is_nought:
                    yield from self._power_of_negative(expr, base, exponent, more)
                    continue
                for most, vanishes in self._fork(exponent, POSITIVE, more):
                    yield from (
                        [(most, ZERO)] if vanishes else self._guarded(expr, exponent, NONNEGATIVE, lambda: ONE, most)
                    )

    def _power_of_negative(self, expr: Basic, base: Term, k: Term, facts: Facts) -> Iterator[tuple[Facts, Term | Gap]]:
        """A negative base to a power k that is not a rational constant, case by case.

        It has a value where k is whole, which is where sin(πk) = 0. A premise such as x**n > 0 can hold there.
        If k is known to be whole, the cases are that it is odd and that it is even.
        """

        def size() -> Term:
            return calculus.exp(k * calculus.log(-base))

        if not is_whole_valued(k, self._whole_names):
            return self._guarded(expr, calculus.sin(PI * k), _NOUGHT, lambda: calculus.cos(PI * k) * size(), facts)
        known, half = self._rounded(Rounding(k / 2, DOWN), facts)
        return ((more, -size() if is_odd else size()) for more, is_odd in self._fork(k - 2 * half, POSITIVE, known))

    def _greatest(self, terms: list[Term], sign: int, facts: Facts) -> Iterator[tuple[Facts, Term]]:
        for i, winner in enumerate(terms):
            cases = [facts]
            for j, other in enumerate(terms):
                if j != i:
                    lead, signs = (winner - other) * sign, POSITIVE if j < i else NONNEGATIVE
                    cases = [more for known in cases for more, wins in self._fork(lead, signs, known) if wins]
            yield from ((known, winner) for known in cases)

    def _piecewise(self, expr: Basic, pieces: Sequence[Basic], facts: Facts) -> Iterator[tuple[Facts, Term | Gap]]:
        if not pieces:
            yield facts, Gap(expr)
            return
        for known, truth in self.truth(pieces[0].args[1], facts):
            if isinstance(truth, Gap):
                yield known, truth
            else:
                yield from self.value(pieces[0].args[0], known) if truth else self._piecewise(expr, pieces[1:], known)

    def truth(self, condition: Basic, facts: Facts) -> Iterator[tuple[Facts, bool | Gap]]:
        if isinstance(condition, sympy.logic.boolalg.BooleanAtom):
            yield facts, bool(condition)
        elif isinstance(condition, sympy.Rel):
            for known, sides in self.values(condition.args, facts):
                if isinstance(sides, Gap):
                    yield known, sides
                else:
                    yield from self._fork(sides[0] - sides[1], _SIGNS[condition.rel_op], known)
        elif isinstance(condition, sympy.Not):
            for known, truth in self.truth(condition.args[0], facts):
                yield known, truth if isinstance(truth, Gap) else not truth
        elif isinstance(condition, sympy.Implies):
            yield from self._joined([sympy.Not(condition.args[0], evaluate=False), condition.args[1]], True, facts)
        elif isinstance(condition, sympy.And | sympy.Or):
            yield from self._joined(condition.args, isinstance(condition, sympy.Or), facts)
        else:
            raise InputError(f"The prover does not know the condition {condition}.")

    def _joined(self, conditions: Sequence[Basic], decisive: bool, facts: Facts) -> Iterator[tuple[Facts, bool | Gap]]:
        """The truth of the conditions joined by `or` if True is decisive, and by `and` if False is.

        A decisive part outweighs an undefined one.
        """
        undecided: list[tuple[Facts, bool | Gap]] = [(facts, not decisive)]
        for condition in conditions:
            undecided, earlier = [], undecided
            for known, so_far in earlier:
                for more, truth in self.truth(condition, known):
                    if truth is decisive:
                        yield more, truth
                    else:
                        undecided.append((more, so_far if isinstance(so_far, Gap) else truth))
        yield from undecided


def _leaf(expr: Basic) -> Term:
    if expr.is_Symbol:
        return variable(expr.name)
    if expr.is_Rational:
        return number(Fraction(expr.p, expr.q))
    if expr in (sympy.pi, sympy.E):
        return PI if expr == sympy.pi else calculus.exp(ONE)
    raise InputError(f"The prover does not know the constant {expr}.")


def single_term(expr: Basic) -> Term:
    """The term of an expression that has one case, in which it is defined."""
    (_, value), *others = Reader().value(expr, ())
    if others or isinstance(value, Gap):
        raise Declined(f"{expr} has several cases, or no value")
    return value


def term_of(expr: Basic) -> Term:
    """The term of an expression without cases. It is taken as it stands: each rule asks for its domain anew."""
    if expr.is_Atom:
        return _leaf(expr)
    terms, name = [term_of(part) for part in expr.args], type(expr).__name__
    if expr.is_Add or expr.is_Mul:
        return total(terms) if expr.is_Add else multiply(terms)
    if expr.is_Pow and (k := terms[1].rational) is not None:
        return terms[0] ** k
    if name not in calculus.FUNCTIONS:
        raise Declined(f"{expr} cannot stand in a step")
    return calculus.FUNCTIONS[name](terms[0])
