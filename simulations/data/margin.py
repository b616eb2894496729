"""The margin and the norm of a data set. Floats only propose; what is returned has been checked exactly."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import sympy

from bounds.arithmetic import Balls, Scope
from bounds.arrays import Floats
from simulations.data.bracket import Bracket
from simulations.data.dataset import Dataset
from simulations.data.remembered import remembered
from simulations.data.separator import nearly_best, separators

DIGITS = 12
DEAR_WORK = 1e9  # Some 570 CIFAR-10 images. Up to here, the very best margin takes about a second.
_BLOCK = 2**16  # The most entries of the data that are copied at once.

_EPSILON, _TINY = float(np.finfo(np.float64).eps), float(np.finfo(np.float64).tiny)


@dataclass(frozen=True, eq=False)
class Margin:
    """A separating direction and its margin: y x·direction ≥ gamma·‖direction‖ > 0 for every point.

    The direction is not normalised, which would round it.
    """

    direction: Floats
    gamma: sympy.Rational


def is_dear(data: Dataset) -> bool:
    """Whether the margin of the data takes long to find."""
    # With few features, the passes over the data cost more than the products do.
    return data.x.size * max(min(data.x.shape), 200) > DEAR_WORK


def max_margin(data: Dataset) -> Margin | None:
    """The largest margin of a hyperplane through 0, rounded down, or None if none was found to separate the data.

    Where that is dear, a margin within 1% of the largest serves, and its direction is kept on disk.
    """
    found = (
        Margin(direction, root_below(square))
        for proposal in _proposals(data)
        for direction in _tidied(proposal)
        if (square := margin_squared(data, direction)) > 0
    )
    return max(found, key=lambda margin: margin.gamma, default=None)


def has_margin(data: Dataset, direction: Floats, gamma: sympy.Expr) -> bool:
    """Whether y x·direction ≥ gamma·‖direction‖ > 0 certainly holds for every point."""
    direction, gamma = np.asarray(direction, dtype=np.float64), sympy.sympify(gamma, strict=True)
    if direction.shape != (data.d,) or not np.isfinite(direction).all():
        return False
    return _below(gamma) > 0 and margin_squared(data, direction) >= above(gamma) ** 2


def norm_bound(data: Dataset) -> sympy.Rational:
    """A bound on every ‖x‖: 1 if that is one, and otherwise the largest ‖x‖, rounded up."""
    if data.exact is not None:
        square = max(above(sum(x * x for x in row)) for row in data.exact)
    else:
        with np.errstate(all="ignore"):
            squares = np.einsum("ij,ij->i", data.x, data.x)
            error = dot_error(squares, data.d)
            if (squares + error).max() <= 1:
                return sympy.S.One
            square, ceiling = Fraction(0), (squares + error).max()
            for i in np.flatnonzero(_may_be_least(-squares, error)):
                if (own := _dot(data.x[i], data.x[i])) > square:
                    square = own
                    # Rows that were normalised one by one all tie, and the rest of them could not change the digits.
                    if square > 1 and ceiling < np.inf and root_above(square) ** 2 >= Fraction(ceiling):
                        break
    return sympy.S.One if square <= 1 else root_above(square)


def rough_bracket(data: Dataset) -> Bracket:
    """What the search on large data ends with. It is kept on disk."""
    return remembered(data, lambda data: nearly_best(data.y[:, None] * data.x))


def in_blocks(rows: Floats, data: Dataset) -> list[Floats]:
    """An array with a row for each point, in parts of which a copy is small."""
    return np.array_split(rows, data.x.size // _BLOCK + 1)


def _proposals(data: Dataset) -> Iterator[Floats]:
    """Directions that may separate the data."""
    if not is_dear(data):
        yield from separators(data.y[:, None] * data.x)
        return
    direction = rough_bracket(data).direction
    if direction.any() and np.isfinite(direction).all():
        yield direction


def margin_squared(data: Dataset, direction: Floats) -> Fraction:
    """The square of the margin along a direction, or 0 if that is not positive. Exact for rational data."""
    if data.exact is not None:
        w = [sympy.Rational(value) for value in direction.tolist()]
        products = (sum(a * b for a, b in zip(row, w, strict=True)) for row in data.exact)
        least = min(_below(int(y) * product) for y, product in zip(data.y, products, strict=True))
    else:
        with np.errstate(all="ignore"):
            blocks = in_blocks(data.x, data)
            error = dot_error(np.concatenate([np.abs(block) @ np.abs(direction) for block in blocks]), data.d)
            rows = np.flatnonzero(_may_be_least(data.y * (data.x @ direction), error))
        least = min(int(data.y[i]) * _dot(data.x[i], direction) for i in rows)
    return least**2 / _dot(direction, direction) if least > 0 else Fraction(0)


def _tidied(direction: Floats) -> Iterator[Floats]:
    """The direction in small whole numbers, where it is that up to rounding, and then as it is."""
    ratios = direction / np.abs(direction).max()
    multiples = np.outer(np.arange(1, 101), ratios)
    whole = np.abs(multiples - multiples.round()).max(axis=1) < 1e-9
    if whole.any():
        yield multiples[whole.argmax()].round() + 0.0
    yield np.ldexp(direction, -math.frexp(np.abs(direction).max())[1])


def dot_error(magnitude: Floats, d: int) -> Floats:
    """Twice the bound on the error of a float dot product of length d, in any order, given Σ|a_i b_i|."""
    return (d + 2) * (_EPSILON * magnitude + 2 * _TINY)


def _may_be_least(values: Floats, error: Floats) -> np.typing.NDArray[np.bool_]:
    """Which of some uncertain values could be the least. After an overflow, any could."""
    if not np.isfinite(values + error).all():
        return np.ones(len(values), dtype=np.bool_)
    return np.asarray(values - error <= (values + error).min())


def _dot(a: Floats, b: Floats) -> Fraction:
    """The exact dot product, in whole numbers times one power of two."""
    mantissas, exponents = np.frexp([a, b])
    whole, shifts = np.ldexp(mantissas, 53).astype(np.int64).tolist(), exponents.sum(axis=0)
    least = int(shifts.min())
    total: int = sum(p * q << shift for p, q, shift in zip(*whole, (shifts - least).tolist(), strict=True))
    return total * Fraction(2) ** (least - 106)


def _below(number: sympy.Expr) -> Fraction:
    """A rational lower bound, which is the number itself if that is rational."""
    if not number.is_Rational:
        number = number.expand()
    if number.is_Rational:
        return Fraction(number.p, number.q)
    balls = Balls(256)
    with balls.active():
        mantissa, exponent = Scope(balls).value(number)[0].lower().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def above(number: sympy.Expr) -> Fraction:
    """A rational upper bound."""
    return -_below(-number)


def root_below(square: Fraction, digits: int = DIGITS) -> sympy.Rational:
    """The square root: exact if it is a short fraction, and otherwise rounded down to so many digits."""
    root = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
    if root**2 != square or root.denominator > 10**digits:
        unit = _last_digit(square, digits)
        root = math.isqrt(math.floor(square / unit**2)) * unit
    return sympy.Rational(root.numerator, root.denominator)


def root_above(square: Fraction, digits: int = DIGITS) -> sympy.Rational:
    root = root_below(square, digits)
    return root if root**2 == square else root + sympy.Rational(_last_digit(square, digits))


def _last_digit(square: Fraction, digits: int) -> Fraction:
    """The place value of the last digit that is kept of a square root."""
    leading = math.floor((math.log10(square.numerator) - math.log10(square.denominator)) / 2)
    return Fraction(10) ** (leading + 1 - digits)
