"""The increment of an expression, without the cancellation of subtracting two nearly equal values.

Every rule is an identity or the mean value theorem. A truncated Taylor series would assume the very
descent lemmas that are being checked.
"""

import operator
import weakref
from collections.abc import Callable
from functools import reduce

import sympy
from sympy import Basic

from bounds.arithmetic.base import Truth
from bounds.arithmetic.scope import Scope, function_name
from bounds.arithmetic.wide import Wide
from bounds.symbols.functions import expm1, log1p, sigmoid
from bounds.symbols.operators import sample_max, sample_mean, sample_min
from bounds.symbols.unevaluated import replaced

_a, _b, _step, _between = (sympy.Dummy(name, real=True) for name in ("a", "b", "step", "between"))

# g(b) − g(a), where step = b − a.
_RULES = {
    "exp": sympy.exp(_a) * expm1(_step),
    "expm1": sympy.exp(_a) * expm1(_step),
    "log": log1p(_step / _a),
    "log1p": log1p(_step / (1 + _a)),
    "softplus": log1p(sigmoid(_a) * expm1(_step)),
    "sigmoid": sigmoid(_a) * sigmoid(-_b) * expm1(_step),
    "tanh": sympy.tanh(_step) * (1 - sympy.tanh(_a) * sympy.tanh(_b)),
    "sqrt": _step / (sympy.sqrt(_a) + sympy.sqrt(_b)),
    "abs": _step * (_a + _b) / (abs(_a) + abs(_b)),
    "reciprocal": -_step / (_a * _b),
    **{g.__name__: g(_between).diff(_between) * _step for g in (sympy.erf, sympy.sin, sympy.cos, sympy.atan)},
}


def increment(function: str | None, a: Basic, b: Basic, step: Basic) -> Basic | None:
    """g(b) − g(a) as a formula, for a number a and step = b − a, if an identity gives it."""
    if function not in _RULES or _RULES[function].has(_between):
        return None
    return replaced(_RULES[function].xreplace({_a: a}), {_b: b, _step: step})


class Increments:
    """Increments between two scopes of `Intervals`. `recorded` gives those that are known directly, or None."""

    def __init__(self, before: Scope, after: Scope, recorded: Callable[[Basic], Wide | None]) -> None:
        # `before` owns this object. A cycle would keep a whole chunk alive until the garbage collector ran.
        self.before: Scope = weakref.proxy(before)
        self.after, self.recorded = after, recorded
        self._known: dict[Basic, Wide] = {}
        self._arguments: dict[Basic, Scope] = {}

    def of(self, expr: Basic) -> Wide:
        """An enclosure of the expression's value in `after` less its value in `before`."""
        if expr not in self._known:
            with self.before.arithmetic.active():
                self._known[expr] = self._narrowest(expr)
        return self._known[expr]

    def _narrowest(self, expr: Basic) -> Wide:
        if self._is_linear(expr) and self.recorded(expr) is None:
            return self._of_linear(expr)
        before, after = self.before.value(expr), self.after.value(expr)
        if expr.is_number or before is after:
            zero: Wide = before * Wide.between(0, 0)
            return zero
        by_rule = self.recorded(expr) or self._by_rule(expr)
        subtracted: Wide = after - before
        if by_rule is None:
            return subtracted
        # An increment is undefined where either end is.
        defined = self.before.arithmetic.is_finite(subtracted)
        return by_rule & subtracted if defined.all() else Wide.where(defined, by_rule & subtracted, subtracted)

    def _is_linear(self, expr: Basic) -> bool:
        is_multiple = isinstance(expr, sympy.Mul) and expr.args[0].is_number
        return (is_multiple or isinstance(expr, sympy.Add)) and not expr.is_number and expr not in self.before.given

    def _of_linear(self, expr: Basic) -> Wide:
        """The increment of a sum or a multiple. Subtraction cannot narrow it, having narrowed those of its parts."""
        if isinstance(expr, sympy.Mul):
            return self._of_product(expr)
        return reduce(operator.add, (self.of(term) for term in expr.args if not term.is_Rational))

    def _by_rule(self, expr: Basic) -> Wide | None:
        if (meaning := self.before.meaning(expr)) is not None:
            return self.of(meaning)
        if expr in self.before.given:
            return None
        if name := function_name(expr):
            return self._through(name, expr.args[0])
        match expr:
            case sympy.Mul():
                return self._of_product(expr)
            case sympy.Pow():
                return self._of_power(expr.base, expr.exp)
            case sympy.Piecewise():
                return self._of_cases(expr)
            case sample_mean():
                mean: Wide = self.before.arithmetic.mean(self.of(expr.args[0]))[..., None]
                return mean
            case sample_min() | sample_max():
                # An extreme moves by no less than the least increment and no more than the greatest.
                arithmetic = self.before.arithmetic
                extreme: Wide = arithmetic.reduce(arithmetic.hull, self.of(expr.args[0]))
                return extreme
        return None

    def _through(self, function: str, argument: Basic) -> Wide:
        arithmetic, a, b = self.before.arithmetic, self.before.value(argument), self.after.value(argument)
        given = {_a: a, _b: b, _step: self.of(argument)}
        if _RULES[function].has(_between):
            scope = Scope(arithmetic, {**given, _between: arithmetic.hull(a, b)})
        else:  # The rules for φ and φ′ have factors in common.
            scope = self._arguments.setdefault(argument, Scope(arithmetic, given))
        increment: Wide = scope.value(_RULES[function])
        return increment

    def _of_product(self, product: sympy.Mul) -> Wide:
        a, b = product.args[0], sympy.Mul(*product.args[1:], evaluate=False)
        increment: Wide = self.after.value(a) * self.of(b)
        return increment if a.is_number else increment + self.of(a) * self.before.value(b)

    def _of_power(self, base: Basic, exponent: sympy.Rational) -> Wide | None:
        def power(exponent: sympy.Rational) -> Basic:
            return base if exponent == 1 else sympy.Pow(base, exponent, evaluate=False)

        if exponent < 0:
            return self._through("reciprocal", power(-exponent))
        if exponent == sympy.S.Half:
            return self._through("sqrt", base)
        if exponent <= 1:
            return None
        half = sympy.ceiling(exponent) // 2
        return self._of_product(sympy.Mul(power(half), power(exponent - half), evaluate=False))

    def _of_cases(self, expr: sympy.Piecewise) -> Wide:
        """The increment of the piece that applies at both ends. Across a join, subtraction has to do."""
        arithmetic = self.before.arithmetic
        increment: Wide = arithmetic.undefined()
        for piece, condition in reversed(expr.args):
            before, after = self.before.truth(condition), self.after.truth(condition)
            elsewhere = arithmetic.select(Truth.of(before.no & after.no), increment, arithmetic.undefined())
            increment = arithmetic.select(Truth.of(before.yes & after.yes), self.of(piece), elsewhere)
        return increment
