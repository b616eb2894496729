"""Exact numbers: how what a user types becomes a sympy constant or a whole number."""

from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import TypeAlias

import sympy

from bounds.errors import InputError
from bounds.formula.parser import parse
from bounds.symbols.unevaluated import without_floats

Number: TypeAlias = int | float | str | Fraction | Decimal | sympy.Expr


def exact(value: Number, name: str = "a number") -> sympy.Expr:
    """A finite real constant. A float stands for the decimal that prints it, so 0.1 is 1/10."""
    if isinstance(value, str):
        number = parse(value, names={}).doit()
    elif isinstance(value, sympy.Basic):
        number = without_floats(value).doit() if value.has(sympy.Float) else value
    elif isinstance(value, Integral | Fraction):
        number = sympy.Rational(value)
    elif isinstance(value, Decimal) and value.is_finite():
        number = exact(str(value), name)
    elif isinstance(value, Real):
        number = without_floats(sympy.Float(float(value)))
    else:
        number = sympy.nan
    if not (isinstance(number, sympy.Expr) and number.is_number and number.is_real):
        raise InputError(f"{name} must be a finite real number, not {value!r}.")
    return number


def positive(value: Number, name: str) -> sympy.Expr:
    """The `exact` value of a number that must be positive. `name` is what an error calls it."""
    number = exact(value, name)
    if not number.is_positive:
        raise InputError(f"{name} must be positive, not {value}.")
    return number


def whole(value: object, name: str, least: int, most: int) -> int:
    """The value as an int, which must lie from `least` to `most`. `name` is what an error calls it."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)
