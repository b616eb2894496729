"""The value of a threshold, a bound or any other formula, at numbers that the user gives."""

from collections.abc import Mapping
from typing import Any

import sympy
from flint import arb
from sympy import Basic, Expr

from bounds.activations import Activation, Constants, activation
from bounds.arithmetic import Arithmetic, Balls, Digits, Missing, Scope
from bounds.catalog import CLAIMS
from bounds.descent import vocabulary as symbols
from bounds.errors import InputError, did_you_mean
from bounds.formula import parse
from bounds.formula.parser import Number, exact
from bounds.paper.claims.acceleration import least_T
from bounds.paper.vocabulary import QUANTITIES
from bounds.symbols.functions import in_exp_and_log
from bounds.symbols.operators import FOLDS, Operator, change
from bounds.symbols.quantity import Defined, Quantity, parts, unfold
from bounds.symbols.unevaluated import without_floats

NAMED: Mapping[str, Quantity] = {
    **{part.name: part for claim in CLAIMS.values() for part in claim.parts if isinstance(part, Quantity)},
    **QUANTITIES,
    least_T.name: least_T,
}
"""Every quantity that the paper's claims mention, by name."""

_MOST_DIGITS = 10_000
_BITS_FOR_ROUNDING = 4096

# What a two-layer network implies, in the order in which it is filled in.
_IMPLIED = (
    (symbols.b, sympy.S.One),
    (symbols.stepsize, symbols.m * symbols.eta),
    (symbols.eta, symbols.stepsize / symbols.m),
    (symbols.rho, symbols.slope / sympy.sqrt(symbols.m)),
    (symbols.beta, symbols.beta_tilde / symbols.m),
)


def evaluate(expr: Expr | str, /, *, digits: int = 30, constants: Constants | None = None, **values: Number) -> Any:
    """The value as an mpmath number, correct to about `digits` digits.

    `values` are by name, and `constants` gives alpha, slope, beta_tilde and kappa at once. The stepsize, ρ and β
    follow from the width m.

    >>> print(evaluate("threshold_S4", digits=5, stepsize=100, rho=1, beta=0.5))
    0.004
    """
    if not (isinstance(digits, int) and 1 <= digits <= _MOST_DIGITS):
        raise InputError(f"digits must be a whole number from 1 to {_MOST_DIGITS:,}, not {digits!r}.")
    expr, given = _prepared(expr, constants, values)
    # Arb says how many bits cancellation eats, which mpmath cannot know.
    for bits in (4 * digits + 64 << doubling for doubling in range(8)):
        ball = _value_in(Balls(bits), expr, given)
        if ball.is_finite() and ball.rel_accuracy_bits() >= 3.33 * digits:
            return Digits(digits).context.mpf(_value_in(Digits(bits // 3), expr, given))
    if ball.is_finite() and ball.abs_upper() < arb(2) ** (-bits // 2):
        return Digits(digits).context.zero
    raise InputError(f"{expr} is undefined at these values, or beyond what {bits:,} bits can resolve.")


def enclose(expr: Expr | str, /, *, bits: int = 128, constants: Constants | None = None, **values: Number) -> arb:
    """An Arb ball that contains the value. The other arguments are those of `evaluate`."""
    if not (isinstance(bits, int) and 2 <= bits <= 4 * _MOST_DIGITS):
        raise InputError(f"bits must be a whole number from 2 to {4 * _MOST_DIGITS:,}, not {bits!r}.")
    ball: arb = _value_in(Balls(bits), *_prepared(expr, constants, values))
    return ball


def stated_constants(phi: Activation | str, which: str) -> Constants:
    """A built-in activation's "paper" or "sharp" constants."""
    found: Constants | None = getattr(activation(phi), which)
    if found is None:
        raise InputError(f"No {which} constants are listed for {activation(phi).name}. See `gdverify constants`.")
    return found


def _prepared(
    expr: Expr | str, constants: Constants | None, values: Mapping[str, Number]
) -> tuple[Expr, dict[Basic, Expr]]:
    """The formula as an expression, and the exact values of its quantities, given or implied. None may be lacking."""
    expr = (
        parse(expr, {**NAMED, "change": change})
        if isinstance(expr, str)
        else without_floats(sympy.S(expr, strict=True))
    )
    if not isinstance(expr, Expr):
        raise InputError(f"{expr} is not a number. Evaluate each side of a claim, as in claim.conclusions[0].rhs.")
    names: dict[str, Basic] = {**NAMED, "T": symbols.t}
    names |= {part.name: part for part in parts(expr) if isinstance(part, sympy.Symbol)}
    # Theorem 4.1's s′ and k′ may be typed with the prime or without.
    primed = (part for part in parts(expr) if isinstance(part, Defined) and part.latex in ("s'", "k'"))
    names |= {part.latex[0] + prime: part for part in primed for prime in ("", "'", "′")}
    names |= {str(part): part for part in parts(expr) if isinstance(part, change)}
    given = {}
    if constants is not None:
        slots = (symbols.alpha, symbols.slope, symbols.beta_tilde, symbols.kappa)
        given = {slot: value for slot, value in zip(slots, vars(constants).values(), strict=True) if value is not None}
    for name, value in values.items():
        if name not in names:
            raise InputError(f"Unknown quantity {name!r}.{did_you_mean(name, names)}")
        given[names[name]] = exact(value, name)
    for symbol, implied in _IMPLIED:
        if symbol not in given and implied.free_symbols <= given.keys():
            given[symbol] = implied.xreplace(given)
    if missing := lacking(expr, given):
        raise InputError(f"To evaluate {expr}, give {', '.join(sorted(set(missing)))}.")
    for part in reversed(parts(expr)):
        if isinstance(part, sympy.floor | sympy.ceiling) and (whole := _rounded_exactly(part, given)) is not None:
            given[part] = whole
    return expr, given


def _rounded_exactly(rounding: Expr, given: Mapping[Basic, Expr]) -> Expr | None:
    """A floor or a ceiling by sympy's algebra, where no ball can decide it: 65,536 must not round up to 65,537."""
    ball = _value_in(Balls(_BITS_FOR_ROUNDING), rounding.args[0], given)
    if not (ball.is_finite() and ball.rad() < 1 and ball.contains_integer()):
        return None
    whole = rounding.func(in_exp_and_log(unfold(rounding.args[0], given)).doit())
    return whole if whole.is_Integer else None


def lacking(expr: Basic, given: Mapping[Basic, Expr]) -> list[str]:
    """What a user would have to give: constants, and measurements under their own names."""
    if expr in given:
        return []
    if isinstance(expr, Defined) and not expr.definition.has(Operator, *FOLDS):
        return lacking(expr.definition, given)
    if isinstance(expr, (sympy.Symbol, Operator, *FOLDS)):
        return [str(expr)]
    return [name for part in expr.args for name in lacking(part, given)]


def _value_in(arithmetic: Arithmetic, expr: Expr, given: Mapping[Basic, Expr]) -> Any:
    """The value of a `_prepared` formula, as one number of the arithmetic."""
    try:
        return Scope(arithmetic, given).value(expr)[0]
    except Missing as missing:
        raise InputError(f"{missing.quantity} cannot be evaluated.") from None
