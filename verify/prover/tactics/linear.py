"""The linear step: multiples of the facts that add up to a contradiction.

Each monomial counts as an unknown. A linear program picks the multiples, and their weights are then solved for exactly.
"""

from collections.abc import Iterator
from functools import cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from verify.prover.kernel import terms
from verify.prover.kernel.calculus import NONNEGATIVE, NONPOSITIVE, POSITIVE, Signs, conditions
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.rules import Linear
from verify.prover.kernel.terms import ONE, ZERO, Monomial, Term
from verify.prover.tactics.moves import Move

_MAX_MULTIPLES = 600


class _Summand(NamedTuple):
    """A term that is not negative: the fact of this number times a factor, or without a number a signed monomial."""

    term: Term
    is_positive: bool
    fact: int | None = None
    factor: Term = ONE


def linear_sums(goal: Goal, rounds: int) -> Iterator[Move]:
    """The step, if there is one. Each round brings in the multiples that share a monomial with those so far."""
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
