"""Unevaluated arithmetic: rationals fold and terms take sympy's order, but nothing that has a domain cancels.

The size of a formula is limited. sympy works exactly, so a few characters could otherwise keep it busy for ever.
"""

import math
from collections.abc import Iterable
from functools import cmp_to_key, lru_cache

import numpy as np
import sympy
from flint import arb
from sympy import Add, Expr, Mul, Pow, S

from bounds.arithmetic import Balls, Missing, Scope
from bounds.symbols.functions import Named, log2, log10

MAX_LENGTH = 50_000
MAX_TOKENS = 4_000
MAX_DEPTH = 50
MAX_DIGITS = 4_000
_MAX_EXPONENT = 100_000

TOO_DEEP = f"The formula is nested too deeply; the limit is {MAX_DEPTH} levels."
TOO_MANY_TOKENS = f"The formula has more than the limit of {MAX_TOKENS:,} names, numbers and signs."
TOO_MANY_DIGITS = f"This is too large to work with exactly; the limit is {MAX_DIGITS:,} digits, or that degree."
_TOO_STEEP = f"This exponent is too large; the limit is exp(±{_MAX_EXPONENT:,})."

_ARGUMENT = sympy.Dummy(real=True)


class TooLarge(Exception):
    """A formula is beyond a limit. The message names that limit."""


def add(terms: Iterable[Expr]) -> Expr:
    return _gather(Add, terms)


def multiply(factors: Iterable[Expr]) -> Expr:
    return _gather(Mul, factors)


def negate(expr: Expr) -> Expr:
    return multiply([S.NegativeOne, expr])


def reciprocal(expr: Expr) -> Expr:
    if expr is S.Zero:
        raise ZeroDivisionError
    if expr.is_Rational:
        return 1 / expr
    if expr.is_Mul:
        return multiply(map(reciprocal, expr.args))
    if expr.is_Pow and expr.exp.is_Rational and expr.exp > 0 and expr.exp != 1:
        return Pow(expr.base, -expr.exp, evaluate=False)
    return Pow(expr, -1, evaluate=False)


def power(base: Expr, exponent: Expr) -> Expr:
    if base is S.Exp1:
        return exp(exponent)
    if _digits(base) * _reach(exponent) > MAX_DIGITS:  # Before sympy computes it.
        raise TooLarge(TOO_MANY_DIGITS)
    if exponent is S.One:
        return base
    if exponent is S.NegativeOne:
        return reciprocal(base)
    if base.is_Rational and exponent.is_Integer:
        return base**exponent if exponent >= 0 else reciprocal(base**-exponent)
    return Pow(base, exponent, evaluate=False)


def exp(exponent: Expr) -> Expr:
    return S.Exp1 if exponent is S.One else sympy.exp(exponent, evaluate=False)


def sqrt(expr: Expr) -> Expr:
    return power(expr, S.Half)


def _gather(operation: type[Expr], operands: Iterable[Expr]) -> Expr:
    """A flat sum or product, with its rationals folded into one and the rest in sympy's order."""
    number, rest = operation.identity, []
    for operand in operands:
        for part in operation.make_args(operand):
            if part.is_Rational:
                number = number + part if operation is Add else number * part
                check_size(number)
            else:
                rest.append(part)
    rest.sort(key=cmp_to_key(sympy.Basic.compare))
    return operation._from_args(rest if number is operation.identity else [number, *rest], is_commutative=True)


def check_size(expr: sympy.Basic) -> None:
    """Raise TooLarge if an expression is beyond a limit. Its arguments must have passed already."""
    if _digits(expr) > MAX_DIGITS:
        raise TooLarge(TOO_MANY_DIGITS)
    is_steep = isinstance(expr, sympy.exp | sympy.sinh | sympy.cosh | Named) and not isinstance(expr, log2 | log10)
    if is_steep and abs(_value(expr.args[0])) > _MAX_EXPONENT:
        raise TooLarge(_TOO_STEEP)
    if expr.is_Pow and abs(_value(expr.exp) * abs(_value(expr.base)).log()) > _MAX_EXPONENT:
        raise TooLarge(_TOO_STEEP)


@lru_cache(maxsize=4096)
def _digits(expr: sympy.Basic) -> float:
    """Roughly the length of the longest number, or the degree, once the expression is multiplied out."""
    if expr.is_Rational:
        return math.log10(max(abs(expr.p), expr.q))
    if expr.is_Pow:
        return _digits(expr.base) * max(1, _reach(expr.exp))
    inner = [_digits(argument) for argument in expr.args]
    if isinstance(expr, sympy.exp) and expr.has(sympy.log):  # sympy turns exp(k log a) into a**k
        return max(_digits(log) for log in expr.atoms(sympy.log)) * max(1, _reach(expr.args[0]))
    return sum(inner) if expr.is_Mul else max([1.0, *inner])


def _reach(exponent: sympy.Basic) -> float:
    """How large a whole power could come out of an exponent, counting each variable as 1."""
    if exponent.is_Mul:
        reach = math.prod(_reach(part) if part.is_Rational else max(1, _reach(part)) for part in exponent.args)
    elif exponent.is_Add:
        reach = sum(map(_reach, exponent.args))
    elif (value := _value(exponent)).is_finite():
        reach = float(abs(value).mid())
    elif exponent.is_Pow and exponent.exp.is_Rational:
        reach = float(arb(max(1, _reach(exponent.base))) ** max(0, float(exponent.exp)))
    elif isinstance(exponent, sympy.Abs | sympy.Min | sympy.Max | sympy.Piecewise | sympy.Tuple):
        reach = max(map(_reach, exponent.args))
    else:
        reach = 1
    return min(reach, 1e300)


@lru_cache(maxsize=4096)
def _value(expr: sympy.Basic) -> arb:
    """An enclosure of a constant; NaN for anything else."""
    if expr.free_symbols:
        return arb.nan()
    # Writing out a named function makes sympy evaluate its argument, so a variable stands in for that.
    if isinstance(expr, Named):
        expr, given = expr.func(_ARGUMENT), {_ARGUMENT: _value(expr.args[0])}
    else:
        given = {call: _value(call) for call in expr.atoms(Named)}
    try:
        value: arb = Scope(Balls(64), {key: np.array([ball]) for key, ball in given.items()}).value(expr)[0]
    except Missing:
        return arb.nan()
    return value
