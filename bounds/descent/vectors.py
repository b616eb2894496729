"""Vectors, and numbers that differ between neurons, in any arithmetic.

A scope's values have an axis for the step and one for the sample. One with a neuron's index has on that second axis
every sample for the first neuron, then every sample for the next, and so on. A *grid* has the three axes apart, in
the order steps, neurons, samples, and an axis of length 1 stands for all.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sympy import Basic, Expr

from bounds.arithmetic import Arithmetic, Value, Wide
from bounds.symbols.operators import NEURON, Operator, by_neuron, by_sample
from bounds.symbols.symbolic import SymbolicOperator
from bounds.symbols.unevaluated import with_args


class for_each_neuron(SymbolicOperator):
    """A per-sample quantity, repeated so that it can meet a per-neuron one."""

    template = "%s"
    brings = NEURON


@lru_cache(maxsize=1 << 15)
def aligned(expr: Basic) -> Any:
    """The same sum, relation or function, with arguments whose values have one layout."""
    return with_args(expr, _repeated) if by_neuron(expr) and not isinstance(expr, Operator) else expr


def alike(*exprs: Basic) -> tuple[Basic, ...]:
    """The same expressions, with values of one layout."""
    return tuple(map(_repeated, exprs)) if any(map(by_neuron, exprs)) else exprs


def _repeated(part: Basic) -> Basic:
    if not by_sample(part):
        return part
    if not isinstance(part, Expr):  # A condition, or a case of a Piecewise.
        return with_args(part, _repeated)
    return part if by_neuron(part) else for_each_neuron(part)


def rearranged(value: Value, move: Callable[[Any], Any]) -> Value:
    """A value after a function that only selects, repeats or moves the entries of an array."""
    return value.rearranged(move) if isinstance(value, Wide) else move(value)


def stacked(value: Value, rows: int) -> Value:
    """A value with three axes, of which the last two are its last one cut into so many rows."""
    return rearranged(value, lambda entries: entries.reshape(-1, rows, entries.shape[-1] // rows))


def across(grid: Value, n: int) -> Value:
    """A grid with an entry for each of n samples."""
    return rearranged(grid, lambda entries: np.broadcast_to(entries, (*entries.shape[:-1], n)))


def at_the_least(arithmetic: Arithmetic, keys: Value, values: Value) -> Value:
    """The entries of a grid at the first sample whose key is least, or an enclosure of all that may be there."""
    while (size := keys.shape[-1]) > 1:
        left = np.arange(0, size, 2)
        right = np.minimum(left + 1, size - 1)
        keeps_left = arithmetic.less_equal(keys[..., left], keys[..., right])
        keys, values = (arithmetic.select(keeps_left, each[..., left], each[..., right]) for each in (keys, values))
    return values + arithmetic.rational(0) * keys  # It has no value unless every key has one.


class Term(NamedTuple):
    """A grid of coefficients times a plain vector: an array of steps by neurons by d, or None for x_i.

    In a weight vector the neurons are those whose parts it stacks. So a `factor` that has the free index j stays apart.
    """

    coefficients: Value
    plain: Value | None
    factor: Value | None = None


Vector = list[Term]
"""A sum of terms. It is never multiplied out, as ∇f_i would have an entry for each sample, neuron and coordinate."""


def scaled(vector: Vector, grid: Value, as_factor: bool) -> Vector:
    """A multiple of a vector."""
    grid = grid[0, 0] if grid.shape == (1, 1, 1) else grid  # Intervals multiply by a lone sign without rounding.
    if as_factor:
        return [term._replace(factor=grid if term.factor is None else grid * term.factor) for term in vector]
    return [term._replace(coefficients=grid * term.coefficients) for term in vector]


@dataclass(frozen=True, eq=False)
class Space:
    """The vectors of a problem with the points `x`, whose squared lengths are asked for only if they are needed."""

    arithmetic: Arithmetic
    x: Value
    x_squared: Callable[[], Value]

    def vector(self, array: Value | None) -> Vector:
        """The plain vector with a row for each neuron, or one row, at each step or at all."""
        plain = array if array is None or len(array.shape) == 3 else array[None]
        return [Term(self.arithmetic.rational(1), plain)]

    def sum(self, terms: Iterable[Term]) -> Vector:
        """The sum, with like terms gathered. What cancels does so here, and not between their inner products."""
        gathered: dict[tuple[int, int], Term] = {}
        for term in terms:
            like = gathered.get(key := (id(term.plain), id(term.factor)))
            gathered[key] = term._replace(coefficients=like.coefficients + term.coefficients) if like else term
        arrays, others = [], []
        for term in gathered.values():
            if term.plain is not None and term.factor is None and term.coefficients.shape[-1] == 1:
                arrays.append(term.coefficients * term.plain)
            else:
                others.append(term)
        return self.vector(reduce(operator.add, arrays)) + others if arrays else others

    def inner(self, left: Vector, right: Vector, over_neurons: bool) -> Value:
        """The grid of inner products. That of two weight vectors is summed `over_neurons`."""

        def of_terms(a: Term, b: Term) -> Value:
            value = self._times(a.coefficients, b.coefficients) * self._of_plain(a.plain, b.plain)
            value = self.arithmetic.sum(value.mT)[:, None] if over_neurons else value
            return reduce(operator.mul, (each.factor for each in (a, b) if each.factor is not None), value)

        return reduce(operator.add, (of_terms(a, b) for a, b in product(left, right)))

    def _of_plain(self, a: Value | None, b: Value | None) -> Value:
        if a is not None and b is not None:
            return self.arithmetic.sum(self._times(a, b))[..., None]
        other = b if a is None else a
        return stacked(self.x_squared(), 1) if other is None else self.arithmetic.matmul(self.x, other.mT).mT

    def _times(self, a: Value, b: Value) -> Value:
        return self.arithmetic.power(a, 2) if a is b else a * b
