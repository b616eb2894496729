"""`enclose`: a ball that contains the value of a formula."""

from flint import arb
from sympy import Expr

from bounds.activations import Constants
from bounds.arithmetic import Balls
from bounds.errors import InputError
from bounds.formula.numbers import Number
from bounds.values.given import MOST_DIGITS, prepared, value_in


def enclose(expr: Expr | str, /, *, bits: int = 128, constants: Constants | None = None, **values: Number) -> arb:
    """An Arb ball that contains the value. The other arguments are those of `evaluate`."""
    if not (isinstance(bits, int) and 2 <= bits <= 4 * MOST_DIGITS):
        raise InputError(f"bits must be a whole number from 2 to {4 * MOST_DIGITS:,}, not {bits!r}.")
    ball: arb = value_in(Balls(bits), *prepared(expr, constants, values))
    return ball
