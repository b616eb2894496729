"""Tactics that write a goal as a sum of terms that are not negative: multiples of its facts, or squares.

Each monomial counts as an unknown. A linear program picks the summands in floats, and their weights are then made
exact.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations, islice, product
from math import lcm, prod
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from verify.prover.kernel import terms
from verify.prover.kernel.algebra import cancelled
from verify.prover.kernel.calculus import NONNEGATIVE, NONPOSITIVE, POSITIVE, Signs, conditions
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.rules import Combine, Linear, Rule, Square
from verify.prover.kernel.terms import ONE, ZERO, Atom, Exponent, Monomial, Term, number, opened
from verify.prover.tactics.moves import Move

_MAX_MULTIPLES = 600
_MAX_LATTICE = 20_000
_MAX_MONOMIALS = 130
_MAX_SQUARES = 60

_Exponents = tuple[int, ...]
"""A monomial, by its exponents."""
_Binomial = tuple[_Exponents, _Exponents, int]
"""The square p + 2s√(pq) + q, by its monomials p and q and its sign s."""


# Multiples of the facts that add up to a contradiction


class _Summand(NamedTuple):
    """A term that is not negative: the fact of this number times a factor, or without a number a signed monomial."""

    term: Term
    is_positive: bool
    fact: int | None = None
    factor: Term = ONE


def linear_sums(goal: Goal, rounds: int) -> Iterator[Move]:
    """Such a sum, if there is one. Each round brings in the multiples that share a monomial with those so far."""
    sums = _Sums(goal)
    multiples = [each for i in range(len(goal.everything)) for each in sums.multiples(i, ONE)]
    for _ in range(rounds):
        multiples = list(dict.fromkeys([*multiples, *islice(sums.touching(multiples), _MAX_MULTIPLES)]))
    factors: dict[int, Term] = {}
    for summand, weight in _vanishing(_cancellable([*multiples, *sums.monomials(multiples)])):
        if summand.fact is not None:
            factors[summand.fact] = factors.get(summand.fact, ZERO) + summand.factor * weight
    if factors:
        indices, scale = sorted(factors), abs(factors[max(factors)].lead) or 1
        yield Move((Linear(tuple(indices), tuple(factors[i] / scale for i in indices)),), 0)


class _Sums:
    """The summands that a goal offers."""

    def __init__(self, goal: Goal) -> None:
        self.goal, self.signs = goal, cache(goal.signs)

    def multiples(self, index: int, monomial: Term) -> Iterator[_Summand]:
        """A fact times the monomial, with each sign that leaves the product not negative."""
        term, strict = self.goal.everything[index]
        for factor in (monomial, -monomial):
            if self.signs(term) <= {0} or self.signs(factor) <= NONNEGATIVE:
                yield _Summand(factor * term, strict and self.signs(factor) == POSITIVE, index, factor)

    def touching(self, summands: list[_Summand]) -> Iterator[_Summand]:
        """The multiples of facts that have a monomial of these summands. Those for the target's come first."""
        seen = dict.fromkeys([*self.goal.target.term.parts, *(m for each in summands for m in each.term.parts)])
        tried: set[tuple[int, Term]] = set()
        for wanted, (index, fact) in product(seen, enumerate(self.goal.everything)):
            for own in fact.term.parts:
                factor = terms.product((*wanted, *((a, -e) for a, e in own)))
                if len(factor.parts) == 1 and (index, factor) not in tried and self._is_defined(factor):
                    tried.add((index, factor))
                    yield from self.multiples(index, factor)

    def monomials(self, summands: list[_Summand]) -> Iterator[_Summand]:
        """Each monomial of the summands that has a known sign, made not negative."""
        for monomial in dict.fromkeys([(), *(m for each in summands for m in each.term.parts)]):
            term = Term({monomial: fmpq(1)})
            signs: Signs = self.goal.cell.plain(term).signs
            if signs <= NONNEGATIVE or signs <= NONPOSITIVE:
                yield _Summand(-term if -1 in signs else term, 0 not in signs)

    def _is_defined(self, term: Term) -> bool:
        return all(self.signs(u) <= signs for u, signs in conditions(term))


def _cancellable(summands: list[_Summand]) -> list[_Summand]:
    """Those whose every monomial another can cancel. Often none is left, and no program need be solved."""
    while True:
        signed = {(m, c > 0) for each in summands for m, c in each.term.parts.items()}
        kept = [each for each in summands if all((m, c < 0) in signed for m, c in each.term.parts.items())]
        if len(kept) == len(summands):
            return kept
        summands = kept


def _vanishing(summands: list[_Summand]) -> list[tuple[_Summand, fmpq]]:
    """Summands with positive weights that add up to 0, though one of them is positive. Empty if none were found."""
    if not any(each.is_positive for each in summands):
        return []
    from scipy.optimize import linprog

    columns = [_column(each) for each in summands]
    rows = {m: i for i, m in enumerate(dict.fromkeys([None, *(m for column in columns for m in column)]))}
    matrix = np.zeros((len(rows), len(columns)))
    for j, column in enumerate(columns):
        size = max(map(abs, column.values()))
        matrix[[rows[m] for m in column], j] = [float(c / size) for c in column.values()]
    weights = linprog([1] * len(columns), A_eq=matrix, b_eq=[int(m is None) for m in rows]).x
    used = [] if weights is None else [j for j, weight in enumerate(weights) if weight > 0]
    # The columns of a vertex are independent, so elimination leaves their exact weights in the last column.
    reduced, rank = fmpq_mat([[*(columns[j].get(m, 0) for j in used), int(m is None)] for m in rows]).rref()
    exact = [(summands[j], reduced[i, len(used)]) for i, j in enumerate(used)] if rank == len(used) else []
    return [pair for pair in exact if pair[1]] if all(weight >= 0 for _, weight in exact) else []


def _column(summand: _Summand) -> dict[Monomial | None, fmpq]:
    """A summand's coefficients, and under None its share in making the sum positive."""
    size = max(map(abs, summand.term.parts.values()))
    return dict([*summand.term.parts.items(), (None, size if summand.is_positive else fmpq(0))])


# Squares, for polynomials in several variables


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


def _middle(p: _Exponents, q: _Exponents) -> _Exponents | None:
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

    def _polynomial(self, term: Term) -> dict[_Exponents, Fraction]:
        def row(powers: dict[Atom, Exponent]) -> _Exponents:
            return tuple(int(powers.get(a, 0) / unit) for a, unit in zip(self.atoms, self.units, strict=True))

        return {row(dict(monomial)): Fraction(int(c.p), int(c.q)) for monomial, c in term.parts.items()}

    def points(self) -> Iterator[_Exponents]:
        """The monomials within the polynomials' degrees, or none if there are too many to go through."""
        rows = [*self.coefficients, *(row for premise in self.premises.values() for row in premise)]
        ranges = [range(max(0, min(column)), max(column) + 1) for column in zip(*rows, strict=True)]
        low, high = (end(map(sum, rows)) for end in (min, max))
        if prod(map(len, ranges)) <= _MAX_LATTICE:
            yield from (row for row in product(*ranges) if low <= sum(row) <= high)

    def is_nonnegative(self, row: _Exponents) -> bool:
        return all(k % 2 == 0 or signs <= NONNEGATIVE for k, signs in zip(row, self.signs, strict=True))

    def is_positive(self, row: _Exponents) -> bool:
        return self.is_nonnegative(row) and all(0 not in s for k, s in zip(row, self.signs, strict=True) if k)

    def cross_signs(self, p: _Exponents, q: _Exponents) -> tuple[int, ...]:
        return (-1,) if self.is_nonnegative(_middle(p, q) or ()) else (-1, 1)

    def square(self, binomial: _Binomial, weight: Fraction) -> Square:
        p, q, sign = binomial
        common = tuple(map(min, p, q))
        left, right = (self._term(tuple((k - c) // 2 for k, c in zip(row, common, strict=True))) for row in (p, q))
        return Square(number(weight) * self._term(common), right + left * sign)

    def _term(self, row: _Exponents) -> Term:
        return terms.product((a, k * unit) for a, k, unit in zip(self.atoms, row, self.units, strict=True))


def _solve(lattice: _Lattice, monomials: list[_Exponents], binomials: list[_Binomial]) -> list[Fraction]:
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
