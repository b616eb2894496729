"""The symbols and operators for vectors and neurons, in which definitions and the lines of a proof are written."""

from functools import lru_cache
from typing import Any, ClassVar, Self

import sympy
from sympy import Basic

from bounds.errors import InputError
from bounds.symbols.operators import NEURON, SAMPLE, Operator, change, first
from bounds.symbols.quantity import Defined, Free, Quantity

NUMBER, WEIGHTS, POINT, INDEX = "a number", "a weight vector", "a data vector", "a sample"
"""The sorts of value."""


class Symbolic(Quantity):
    """A vector or a neuron's sign, which only the weights and the data of a network give a value."""

    sort = NUMBER
    brings = ""
    """The index that it has, if any."""

    def __new__(cls, name: str, latex: str = "", meaning: str = "", *, brings: str = "") -> Self:
        self = super().__new__(cls, name, latex, meaning)
        self.brings = brings
        return self

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), self.brings)


class WeightVector(Symbolic):
    """A vector of the shape of the weights. One that you declare stands for any such vector."""

    sort = WEIGHTS


class DataVector(Symbolic):
    """A vector of the shape of a sample, or of one neuron's weights. One that you declare stands for any."""

    sort = POINT


class SymbolicOperator(Operator):
    """An operator on vectors or neurons. `template` typesets it."""

    nargs = 1
    template: ClassVar[str]
    brings = ""
    """The index that it has beside those of its arguments, if any."""


class inner(SymbolicOperator):
    """`inner(U, V)` is the inner product of two vectors of one shape."""

    nargs = 2
    template = r"\left\langle %s, %s \right\rangle"


class norm(SymbolicOperator):
    """The Euclidean norm of a vector."""

    template = r"\left\| %s \right\|"


class block(SymbolicOperator):
    """The part of a weight vector that belongs to neuron j."""

    template = r"{\left[%s\right]}_j"
    brings = NEURON


class neuron_mean(SymbolicOperator):
    """The mean of a per-neuron quantity."""

    template = r"\operatorname{mean}_j\left[%s\right]"
    binds = NEURON


class phi(SymbolicOperator):
    """φ, the activation."""

    template = r"\phi\left(%s\right)"


class d_phi(SymbolicOperator):
    """φ′, which at a kink is one of the two slopes."""

    template = r"\phi'\left(%s\right)"


class f_at(SymbolicOperator):
    """The output on sample i at the given weights."""

    template = r"f_i\left(%s\right)"
    brings = SAMPLE


class grad_f_at(SymbolicOperator):
    """The gradient of the output on sample i at the given weights."""

    template = r"\nabla f_i\left(%s\right)"
    brings = SAMPLE


class grad_L_at(SymbolicOperator):
    """The gradient of the risk at the given weights."""

    template = r"\nabla L\left(%s\right)"


class after(SymbolicOperator):
    """The value of a quantity one step later."""

    template = r"{\left[%s\right]}^{+}"


class at_weights(SymbolicOperator):
    """`at_weights(e, V)` is e with V in the place of w."""

    nargs = 2
    template = r"{\left[%s\right]}_{w = %s}"


class at_sample(SymbolicOperator):
    """`at_sample(e, k)` is e at sample k, which is a whole number from 1 or `worst(…)`."""

    nargs = 2
    template = r"{\left[%s\right]}_{i = %s}"
    binds = SAMPLE


class worst(SymbolicOperator):
    """The first sample at which a per-sample quantity is least."""

    template = r"\operatorname{argmin}_i\left[%s\right]"
    binds = SAMPLE


_VALUES = (NUMBER, WEIGHTS, POINT)
_SORTS: dict[type, dict[tuple[str, ...], str]] = {
    inner: {(WEIGHTS, WEIGHTS): NUMBER, (POINT, POINT): NUMBER},
    norm: {(WEIGHTS,): NUMBER, (POINT,): NUMBER},
    block: {(WEIGHTS,): POINT},
    f_at: {(WEIGHTS,): NUMBER},
    worst: {(NUMBER,): INDEX},
    at_weights: {(sort, WEIGHTS): sort for sort in _VALUES},
    at_sample: {(sort, INDEX): sort for sort in _VALUES},
    **{kind: {(WEIGHTS,): WEIGHTS} for kind in (grad_f_at, grad_L_at)},
    **{kind: {(sort,): sort for sort in _VALUES} for kind in (after, change)},
    **{kind: {(NUMBER,): NUMBER} for kind in (neuron_mean, phi, d_phi)},
}
"""The sort of each operator's value, by the sorts of its arguments."""

VECTOR_OPERATORS = {kind.__name__: kind for kind in _SORTS if issubclass(kind, SymbolicOperator)}
"""These operators by the names that they have in text."""


@lru_cache(maxsize=8192)
def sort_of(expr: Basic) -> str:
    """Whether an expression is a number, a vector or a sample. A condition counts as a number.

    It raises InputError for one that is none of these, such as the sum of a number and a vector.
    """
    if isinstance(expr, Symbolic):
        return expr.sort
    if isinstance(expr, Defined) and not isinstance(expr, Free):
        return sort_of(expr.definition)
    given = tuple(map(sort_of, (expr.definition,) if isinstance(expr, Free) else expr.args))
    if isinstance(expr, at_sample) and expr.args[1].is_Integer and expr.args[1] > 0:
        given = (given[0], INDEX)
    others = [sort for sort in given if sort != NUMBER]
    if type(expr) in _SORTS:
        if given in _SORTS[type(expr)]:
            return _SORTS[type(expr)][given]
    elif not others:
        return NUMBER
    elif INDEX not in others:
        is_at_the_start = isinstance(expr, first) and expr.args[0] is sympy.true
        if (expr.is_Add and len(set(given)) == 1) or (len(others) == 1 and (expr.is_Mul or is_at_the_start)):
            return others[0]
    raise InputError(f"{expr} has no meaning, since it is made of {' and '.join(given)}.")
