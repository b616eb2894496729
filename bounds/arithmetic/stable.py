"""Differences without the cancellation of subtracting two nearly equal values.

`Increments` encloses the change of an expression over a step. `stable` rewrites a user's formula so that it keeps its
digits as the risk goes to 0, where 1 − e^(−L) loses them all.

Both use one table of rules, each an identity or the mean value theorem. A truncated Taylor series would assume the
very descent lemmas that are being checked.
"""

import operator
import weakref
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import NamedTuple

import sympy
from sympy import Basic, Expr, S, Symbol

from bounds.arithmetic.base import Truth
from bounds.arithmetic.intervals import Wide
from bounds.arithmetic.scope import Scope, function_name
from bounds.symbols.functions import expm1, in_exp_and_log, log1p, sigmoid, softplus
from bounds.symbols.operators import sample_max, sample_mean, sample_min
from bounds.symbols.unevaluated import node, piecewise, replaced, with_args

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

_HIGHEST_PRODUCT = 16  # A whole power up to this is split as a product, which has a value at a negative base too.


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


@lru_cache(maxsize=256)
def stable(formula: Basic, margin: Symbol) -> Basic:
    """The same function, in a form that does not cancel as the `margin` grows and the other symbols go to 0.

    Each part is split into its limit and its offset from that limit. Where the limits in a sum cancel, the offsets are
    added in its place. That form is used only while each term is near its limit, so the formula keeps its values and
    its domain, and loses no digits elsewhere.
    """
    return _split(formula, margin).whole


class _Split(NamedTuple):
    """A formula in its stable form, which is `limit` + `offset`."""

    whole: Expr
    limit: Expr
    offset: Expr


@lru_cache(maxsize=4096)
def _split(expr: Basic, margin: Symbol) -> _Split:
    # sympy would choose among cases in floats.
    is_number = expr.is_number and not expr.has(sympy.Abs, sympy.Min, sympy.Max) and expr.doit().is_real
    if is_number or expr == margin:
        return _Split(expr, expr.doit(), S.Zero)
    whole = with_args(expr, lambda part: stable(part, margin))
    args = [_split(part, margin) for part in expr.args]
    limit, offset = S.Zero, whole
    match expr:
        case sympy.Add():
            return _of_sum(whole, args)
        case sympy.Mul():
            _, limit, offset = reduce(_of_product, args)
        case sympy.Pow():
            limit, offset = _of_power(expr, args[0], margin) or (limit, offset)
        case sympy.log() if args[0].limit == 1:
            whole = _near(args, log1p(args[0].offset, evaluate=False), whole)
        case _ if function_name(expr):
            limit, offset = _of_function(expr, args[0], margin) or (limit, offset)
    return _Split(whole, limit, whole if limit == 0 else offset)


def _of_sum(whole: Expr, terms: list[_Split]) -> _Split:
    limit, offset = sympy.Add(*(term.limit for term in terms)), _sum(*(term.offset for term in terms))
    left = limit.as_coefficients_dict()
    brought = (part for term in terms if term.offset != 0 for part in term.limit.as_coefficients_dict().items())
    if any(2 * abs(left[part]) < abs(size) for part, size in brought):
        whole = _near(terms, _sum(limit, offset), whole)
    return _Split(whole, limit, whole if limit == 0 else offset)


def _of_product(a: _Split, b: _Split) -> _Split:
    offset = _sum(_product(a.offset, b.whole), _product(a.limit, b.offset))
    return _Split(_product(a.whole, b.whole), a.limit * b.limit, offset)


def _of_power(power: sympy.Pow, base: _Split, margin: Symbol) -> tuple[Expr, Expr] | None:
    exponent = power.exp
    if not base.limit.is_number or base.limit == 0:
        return None
    if isinstance(power.base, sympy.tanh) and exponent == 2 and abs(base.limit) == 1:  # In both of its tails.
        return S.One, _product(S(-4), *(node(sigmoid, [_product(S(k), base.whole.args[0])]) for k in (2, -2)))
    if exponent.is_Integer and not 0 < abs(exponent) <= _HIGHEST_PRODUCT:
        return None
    if not exponent.is_Integer:
        logarithm = _product(exponent, sympy.log(power.base, evaluate=False))
        return _split(sympy.exp(logarithm, evaluate=False), margin)[1:] if base.limit.is_positive else None
    whole, limit, offset = reduce(_of_product, [base] * abs(exponent))
    return (limit, offset) if exponent > 0 else (1 / limit, _increment_formula("reciprocal", limit, whole, offset))


def _of_function(applied: Expr, x: _Split, margin: Symbol) -> tuple[Expr, Expr] | None:
    if x.limit.is_number:
        limit = in_exp_and_log(applied.func(x.limit))
        if isinstance(applied, sympy.cos) and x.limit == 0:
            return limit, _product(S(-2), node(sympy.Pow, (node(sympy.sin, [_product(S.Half, x.whole)]), S(2))))
        offset = _increment_formula(function_name(applied), x.limit, x.whole, x.offset) if limit.is_real else None
        return None if offset is None else (limit, offset)
    if not (slope := x.limit.diff(margin)).is_number:
        return None
    side = sympy.sign(slope)
    match applied:
        case sigmoid() if side == 1:
            return S.One, _product(-side, node(sigmoid, [_product(-side, x.whole)]))
        case softplus() if side == 1:
            return x.limit, _sum(x.offset, node(softplus, [_product(-side, x.whole)]))
        case sympy.tanh() if abs(side) == 1:
            return side, _product(-2 * side, node(sigmoid, [_product(-2 * side, x.whole)]))
    return None


def _increment_formula(function: str | None, a: Basic, b: Basic, step: Basic) -> Basic | None:
    """g(b) − g(a) as a formula, for a number a and step = b − a, if an identity gives it."""
    if function not in _RULES or _RULES[function].has(_between):
        return None
    return replaced(_RULES[function].xreplace({_a: a}), {_b: b, _step: step})


def _near(parts: list[_Split], rewritten: Expr, written: Expr) -> Expr:
    """`rewritten` where each part is near its limit, and `written` elsewhere. It has no value where a part has none."""
    tests = [
        node(sympy.Le, (node(sympy.Abs, [_sum(part.whole, -part.limit)]), abs(part.limit) / 2))
        for part in parts
        if part.limit != 0 and part.whole != part.limit and not part.whole.is_number
    ]
    return piecewise([(rewritten, node(sympy.And, tests)), (written, S.true)]) if tests else written


def _sum(*terms: Expr) -> Expr:
    return sympy.Add(*(term for term in terms if term != 0), evaluate=False)


def _product(*factors: Expr) -> Expr:
    return S.Zero if 0 in factors else sympy.Mul(*(factor for factor in factors if factor != 1), evaluate=False)
