"""`evaluate`: the value of a formula, to any number of digits."""

from typing import Any

from flint import arb
from sympy import Expr

from bounds.activations import Constants
from bounds.arithmetic import Balls, Digits
from bounds.errors import InputError
from bounds.formula.numbers import Number
from bounds.values.given import MOST_DIGITS, prepared, value_in


def evaluate(expr: Expr | str, /, *, digits: int = 30, constants: Constants | None = None, **values: Number) -> Any:
    """The value as an mpmath number, correct to about `digits` digits.

    `values` are by name, and `constants` gives alpha, slope, beta_tilde and kappa at once. The stepsize, ρ and β
    follow from the width m.

    >>> print(evaluate("threshold_S4", digits=5, stepsize=100, rho=1, beta=0.5))
    0.004
    """
    if not (isinstance(digits, int) and 1 <= digits <= MOST_DIGITS):
        raise InputError(f"digits must be a whole number from 1 to {MOST_DIGITS:,}, not {digits!r}.")
    expr, given = prepared(expr, constants, values)
    # Arb says how many bits cancellation eats, which mpmath cannot know.
    for bits in (4 * digits + 64 << doubling for doubling in range(8)):
        ball = value_in(Balls(bits), expr, given)
        if ball.is_finite() and ball.rel_accuracy_bits() >= 3.33 * digits:
            return Digits(digits).context.mpf(value_in(Digits(bits // 3), expr, given))
    if ball.is_finite() and ball.abs_upper() < arb(2) ** (-bits // 2):
        return Digits(digits).context.zero
    raise InputError(f"{expr} is undefined at these values, or beyond what {bits:,} bits can resolve.")
