"""Telling an expression that has no value from one that the arithmetic merely cannot enclose. Both are NaN."""

from functools import reduce

import numpy as np
import sympy
from sympy import Basic

from bounds.arithmetic.scope import Missing, Scope
from bounds.arrays import Mask
from bounds.symbols.functions import log1p
from bounds.symbols.operators import FOLDS, OverSamples

_NOWHERE = np.zeros(1, dtype=bool)


def surely_undefined(scope: Scope, expr: Basic) -> Mask:
    """Where some function in the expression is surely applied outside its domain."""
    try:
        if isinstance(expr, FOLDS) or scope.arithmetic.is_finite(scope.value(expr)).all():
            return _NOWHERE
        if (meaning := scope.meaning(expr)) is not None:
            return surely_undefined(scope, meaning)
        if isinstance(expr, sympy.Piecewise):
            return _in_cases(scope, expr)
        inside: Mask = reduce(np.logical_or, (surely_undefined(scope, part) for part in expr.args), _NOWHERE)
        if isinstance(expr, OverSamples):
            return np.logical_or.reduce(inside, axis=-1, keepdims=True)
        return inside | scope.truth(_domain(expr)).no
    except Missing:
        return _NOWHERE


def _in_cases(scope: Scope, expr: sympy.Piecewise) -> Mask:
    undefined = ~_NOWHERE
    for piece, condition in reversed(expr.args):
        truth = scope.truth(condition)
        undefined = (truth.yes & surely_undefined(scope, piece)) | (truth.no & undefined)
    return undefined


def _domain(expr: Basic) -> Basic:
    """The condition on its arguments under which the outermost function has a value."""
    match expr:
        case sympy.log():
            return sympy.Gt(expr.args[0], 0, evaluate=False)
        case log1p():
            return sympy.Gt(expr.args[0], -1, evaluate=False)
        case sympy.Pow() if expr.exp < 0:
            return (sympy.Ne if expr.exp.is_Integer else sympy.Gt)(expr.base, 0, evaluate=False)
        case sympy.Pow() if not expr.exp.is_Integer:
            return sympy.Ge(expr.base, 0, evaluate=False)
    return sympy.true
