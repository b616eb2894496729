"""Tactics for polynomials in several variables: complete a square, or find a whole sum of squares."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice, product
from math import lcm, prod

import numpy as np

from verify.prover.kernel import terms
from verify.prover.kernel.algebra import cancelled
from verify.prover.kernel.calculus import NONNEGATIVE, POSITIVE
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.rules import Combine, Rule, Square
from verify.prover.kernel.terms import Atom, Exponent, Term, number, opened
from verify.prover.tactics.moves import Move

_MAX_LATTICE = 20_000
_MAX_MONOMIALS = 130
_MAX_SQUARES = 60

Row = tuple[int, ...]
"""A monomial, by its exponents."""
Binomial = tuple[Row, Row, int]
"""The square p + 2s√(pq) + q, by its monomials p and q and its sign s."""


def completions(goal: Goal) -> Iterator[Move]:
    """Where the target is quadratic in a variable, drop the square that holds all of it."""
    found = [rule for x in goal.variables if len(goal.variables) > 1 and (rule := _completed(goal, x))]
    yield from (Move((rule,), 0) for rule in sorted(found, key=lambda rule: len(f"{rule.weight}{rule.root}"))[:1])


def _completed(goal: Goal, x: str) -> Square | None:
    groups = (-goal.target.term).collect(lambda a: x in a.variables)
    parts = {terms.product(monomial): c for monomial, c in groups.items() if monomial}
    v = terms.variable(x)
    if parts.keys() != {v, v * v} or goal.signs(parts[v * v]) != POSITIVE:
        return None
    return Square(parts[v * v], v + cancelled(parts[v] / (2 * parts[v * v])))


def binomial_squares(goal: Goal) -> Iterator[Move]:
    """Write the negated target with squares w·(m ± n)² of monomials and constant multiples of the premises.

    A linear program finds them. Such squares suffice for AM-GM, Cauchy–Schwarz and their kin.
    """
    if len(goal.variables) < 2 or not _is_polynomial(goal.target.term):
        return
    lattice = _Lattice(goal)
    if sum(lattice.coefficients.values()) < 0 and not lattice.premises:  # It is negative where every atom is 1.
        return
    monomials = list(islice(filter(lattice.is_nonnegative, lattice.points()), _MAX_MONOMIALS + 1))
    if len(monomials) > _MAX_MONOMIALS:
        return
    binomials = [(p, q, s) for p, q in combinations(monomials, 2) if _middle(p, q) for s in lattice.cross_signs(p, q)]
    weights = iter(_solve(lattice, monomials, binomials) if binomials else ())
    rules: list[Rule] = [Combine(i, number(w)) for i, w in zip(lattice.premises, weights, strict=False) if w > 0]
    rules += [lattice.square(binomial, w) for binomial, w in zip(binomials, weights, strict=False) if w > 0]
    if 0 < len(rules) <= _MAX_SQUARES:
        yield Move(tuple(rules), 0)


def _is_polynomial(term: Term) -> bool:
    return all(a.variables and a.kind in ("variable", "exp") for a in term.atoms)


def _middle(p: Row, q: Row) -> Row | None:
    sums = [i + j for i, j in zip(p, q, strict=True)]
    return None if any(k % 2 for k in sums) else tuple(k // 2 for k in sums)


class _Lattice:
    """The negated target and the premises as polynomials, each atom to the power of which all others are multiples."""

    def __init__(self, goal: Goal) -> None:
        usable = {i: fact.term for i, fact in enumerate(goal.facts[:-1]) if _is_polynomial(fact.term)}
        exponents = [dict(monomial) for term in (goal.target.term, *usable.values()) for monomial in term.parts]
        self.is_strict = not goal.target.strict
        self.atoms = sorted({a for powers in exponents for a in powers})
        self.signs = [goal.signs(opened(a)) for a in self.atoms]
        self.units = [Fraction(1, lcm(*(powers.get(a, 0).denominator for powers in exponents))) for a in self.atoms]
        self.coefficients = self._polynomial(-goal.target.term)
        self.premises = {i: self._polynomial(term) for i, term in usable.items()}

    def _polynomial(self, term: Term) -> dict[Row, Fraction]:
        def row(powers: dict[Atom, Exponent]) -> Row:
            return tuple(int(powers.get(a, 0) / unit) for a, unit in zip(self.atoms, self.units, strict=True))

        return {row(dict(monomial)): Fraction(int(c.p), int(c.q)) for monomial, c in term.parts.items()}

    def points(self) -> Iterator[Row]:
        """The monomials within the polynomials' degrees, or none if there are too many to go through."""
        rows = [*self.coefficients, *(row for premise in self.premises.values() for row in premise)]
        ranges = [range(max(0, min(column)), max(column) + 1) for column in zip(*rows, strict=True)]
        low, high = (end(map(sum, rows)) for end in (min, max))
        if prod(map(len, ranges)) <= _MAX_LATTICE:
            yield from (row for row in product(*ranges) if low <= sum(row) <= high)

    def is_nonnegative(self, row: Row) -> bool:
        return all(k % 2 == 0 or signs <= NONNEGATIVE for k, signs in zip(row, self.signs, strict=True))

    def is_positive(self, row: Row) -> bool:
        return self.is_nonnegative(row) and all(0 not in s for k, s in zip(row, self.signs, strict=True) if k)

    def cross_signs(self, p: Row, q: Row) -> tuple[int, ...]:
        return (-1,) if self.is_nonnegative(_middle(p, q) or ()) else (-1, 1)

    def square(self, binomial: Binomial, weight: Fraction) -> Square:
        p, q, sign = binomial
        common = tuple(map(min, p, q))
        left, right = (self._term(tuple((k - c) // 2 for k, c in zip(row, common, strict=True))) for row in (p, q))
        return Square(number(weight) * self._term(common), right + left * sign)

    def _term(self, row: Row) -> Term:
        return terms.product((a, k * unit) for a, k, unit in zip(self.atoms, row, self.units, strict=True))


def _solve(lattice: _Lattice, monomials: list[Row], binomials: list[Binomial]) -> list[Fraction]:
    """Weights of the premises, then of the squares, that leave no negative part, and a positive one if it must."""
    from scipy.optimize import linprog

    sizes = [max(map(abs, premise.values())) for premise in lattice.premises.values()]
    columns = [{r: float(c / k) for r, c in p.items()} for p, k in zip(lattice.premises.values(), sizes, strict=True)]
    columns += [{p: 1, q: 1, _middle(p, q) or (): 2 * s} for p, q, s in binomials]
    columns += [{m: 1} for m in monomials]
    sizes += [Fraction(1)] * len(binomials)
    rows = {row: i for i, row in enumerate(dict.fromkeys([*lattice.coefficients, *(r for c in columns for r in c)]))}
    matrix = np.zeros((len(rows), len(columns)))
    for j, column in enumerate(columns):
        matrix[[rows[row] for row in column], j] = list(column.values())
    scale = max(map(abs, lattice.coefficients.values()))
    solution = linprog(
        [1.0] * len(sizes) + [-1e3 if lattice.is_strict and lattice.is_positive(m) else 0.0 for m in monomials],
        A_eq=matrix,
        b_eq=[float(lattice.coefficients.get(row, 0) / scale) for row in rows],
    )
    found = () if solution.x is None else solution.x
    return [Fraction(x).limit_denominator(10**6) * scale / size for x, size in zip(found, sizes, strict=False)]
