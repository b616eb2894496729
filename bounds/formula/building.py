"""Unevaluated arithmetic: rationals fold and terms take sympy's order, but nothing that has a domain cancels."""

from collections.abc import Iterable
from functools import cmp_to_key

import sympy
from sympy import Add, Expr, Mul, Pow, S

from bounds.formula import size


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
    size.check_power(base, exponent)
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
                size.check(number)
            else:
                rest.append(part)
    rest.sort(key=cmp_to_key(sympy.Basic.compare))
    return operation._from_args(rest if number is operation.identity else [number, *rest], is_commutative=True)
