"""A user's formula in a form that keeps its digits as the risk goes to 0, where 1 − e^(−L) loses them all.

Each part is split into its limit and its offset from that limit, by the identities of `increments`. Where the limits in
a sum cancel, the offsets are added in its place. That form is used only while each term is near its limit, so the
formula keeps its values and its domain, and loses no digits elsewhere.
"""

from functools import lru_cache, reduce
from typing import NamedTuple

import sympy
from sympy import Basic, Expr, S, Symbol

from bounds.arithmetic.increments import increment
from bounds.arithmetic.scope import function_name
from bounds.symbols.functions import in_exp_and_log, log1p, sigmoid, softplus
from bounds.symbols.unevaluated import node, piecewise, with_args

_HIGHEST_PRODUCT = 16  # A whole power up to this is split as a product, which has a value at a negative base too.


class _Split(NamedTuple):
    """A formula in its stable form, which is `limit` + `offset`."""

    whole: Expr
    limit: Expr
    offset: Expr


@lru_cache(maxsize=256)
def stable(formula: Basic, margin: Symbol) -> Basic:
    """The same function, in a form that does not cancel as the `margin` grows and the other symbols go to 0."""
    return _split(formula, margin).whole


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
    return (limit, offset) if exponent > 0 else (1 / limit, increment("reciprocal", limit, whole, offset))


def _of_function(applied: Expr, x: _Split, margin: Symbol) -> tuple[Expr, Expr] | None:
    if x.limit.is_number:
        limit = in_exp_and_log(applied.func(x.limit))
        if isinstance(applied, sympy.cos) and x.limit == 0:
            return limit, _product(S(-2), node(sympy.Pow, (node(sympy.sin, [_product(S.Half, x.whole)]), S(2))))
        offset = increment(function_name(applied), x.limit, x.whole, x.offset) if limit.is_real else None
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
