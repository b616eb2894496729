"""Building and altering sympy expressions without evaluating them.

Evaluation would turn x/x into 1, and decide conditions in floats. `sympy.evaluate(False)` is no remedy: some classes
ignore it, and what is built under it reaches other threads through sympy's cache.
"""

import operator
from collections.abc import Callable, Iterable, Mapping

import sympy
from sympy import Basic, Expr
from sympy.functions.elementary.piecewise import ExprCondPair


def node(kind: type[Basic], args: Iterable[Basic]) -> Basic:
    """An operation on these arguments, as it stands."""
    if kind in (sympy.And, sympy.Or):
        return _joined(kind, list(args))
    if kind in (sympy.Piecewise, ExprCondPair):  # Their constructors rewrite a condition that itself has cases.
        return Basic.__new__(kind, *args)
    return kind(*args, evaluate=False)


def piecewise(cases: Iterable[tuple[Expr, Basic]]) -> Expr:
    """A Piecewise of these (value, condition) pairs, as they stand."""
    return node(sympy.Piecewise, (node(ExprCondPair, case) for case in cases))


def replaced(expr: Basic, replacements: Mapping[Basic, Basic]) -> Basic:
    """The expression as it was written, but for the replacements."""
    if expr in replacements:
        return replacements[expr]
    return with_args(expr, lambda part: replaced(part, replacements)) if replacements else expr


def bottom_up(expr: Basic, rewrite: Callable[[Basic], Basic]) -> Basic:
    """Rewrite each subexpression, the inner ones first."""
    return rewrite(with_args(expr, lambda part: bottom_up(part, rewrite)))


def with_args(expr: Basic, image: Callable[[Basic], Basic]) -> Basic:
    """The same operation on the image of each argument."""
    args = tuple(map(image, expr.args))
    return expr if all(map(operator.is_, args, expr.args)) else node(type(expr), args)


def _joined(join: type[Basic], conditions: list[Basic]) -> Basic:
    parts = frozenset(part for each in conditions for part in (each.args if type(each) is join else [each]))
    if len(parts) == 1:
        return conditions[0]
    # And and Or ignore evaluate=False, and would turn `log(x) > 0 or log(x) <= 0` into True.
    joined = Basic.__new__(join, *sympy.ordered(parts))
    joined._argset = parts
    return joined


def without_floats(expr: sympy.Basic) -> sympy.Basic:
    """Replace each binary float by the shortest decimal that prints it."""
    return replaced(expr, {number: _decimal(number) for number in expr.atoms(sympy.Float)})


def _decimal(number: sympy.Float) -> sympy.Rational:
    """The decimal that prints a float, as a rational.

    One of sympy's floats may have more digits, or a wider range, than Python's.
    """
    return sympy.Rational(repr(float(number)) if number == sympy.Float(float(number)) else str(number))
