"""The margin and the norm of a data set, and its scaling into the unit ball.

Floats only propose; what is returned has been checked exactly.
"""

import hashlib
import math
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Context
from fractions import Fraction
from pathlib import Path

import numpy as np
import sympy
from flint import fmpq, fmpq_mat

from bounds.arithmetic import Balls, Scope
from bounds.arrays import Floats, Mask, Steps
from bounds.symbols.quantity import Enclosed
from simulations.cache import cache_folder
from simulations.data.dataset import Dataset
from simulations.data.separator import Bracket, best, nearly_best, separators

DIGITS = 12
ENCLOSED_DIGITS = 150
LARGE_WORK = 1e9  # Some 570 CIFAR-10 images. Up to here, the very best margin takes about a second.
_MOST_ENTRIES, _MOST_SUPPORT = 10**5, 100  # Of data whose support vectors are solved for in fractions.
_BLOCK = 2**16  # The most entries of the data that are copied at once.

_EPSILON, _TINY = float(np.finfo(np.float64).eps), float(np.finfo(np.float64).tiny)


@dataclass(frozen=True, eq=False)
class Margin:
    """A separating direction and its margin: y x·direction ≥ gamma·‖direction‖ > 0 for every point.

    The direction is not normalised, which would round it.
    """

    direction: Floats
    gamma: sympy.Rational


def is_large(data: Dataset) -> bool:
    """Whether the data are so large that their margin takes long to find."""
    # With few features, the passes over the data cost more than the products do.
    return data.x.size * max(min(data.x.shape), 200) > LARGE_WORK


def max_margin(data: Dataset) -> Margin | None:
    """The largest margin of a hyperplane through 0, rounded down, or None if none was found to separate the data.

    On large data, a margin within 1% of the largest serves, and its direction is kept on disk.
    """
    proposals = [_rough_bracket(data).direction] if is_large(data) else separators(data.y[:, None] * data.x)
    found = (
        Margin(direction, _root_below(square))
        for proposal in proposals
        if proposal.any() and np.isfinite(proposal).all()
        for direction in _tidied(proposal)
        if (square := _margin_squared(data, direction)) > 0
    )
    return max(found, key=lambda margin: margin.gamma, default=None)


def largest_margin(data: Dataset, known: Margin) -> sympy.Expr:
    """The largest margin of a plane through 0, on data that have the `known` one.

    It is at least the margin along any direction, and at most the length of any weighted mean of the points y·x. It is
    an exact number if these meet at the root of a short fraction, and otherwise an `Enclosed` one.
    """
    direction, proposed = _rough_bracket(data) if is_large(data) else best(data.y[:, None] * data.x)
    weights = np.where(np.isfinite(proposed) & (proposed > 0), proposed, 0.0)
    weights = weights / weights.max() if weights.any() else np.ones(data.n)
    low, high = _margin_squared(data, known.direction), _mean_length(data, weights) ** 2
    support = np.argsort(-weights, kind="stable")[: min(data.d, np.count_nonzero(weights))]
    if data.x.size <= _MOST_ENTRIES and len(support) <= _MOST_SUPPORT and (gram := _gram(data, support)) is not None:
        with suppress(ZeroDivisionError):  # The rows are not independent, so they are not the support vectors.
            solved = _through(gram, support)
            low, high = max(low, solved[0]), min(high, solved[1])
    if low < high and np.isfinite(direction).all():
        low = max(low, _margin_squared(data, direction))
    if low == high and low.numerator * low.denominator < 10 ** (4 * ENCLOSED_DIGITS):
        root, square = _root_below(low, ENCLOSED_DIGITS), sympy.Rational(low)
        return root if root**2 == square else sympy.sqrt(square, evaluate=False)
    return Enclosed("largest_margin", _root_below(low, ENCLOSED_DIGITS), _root_above(high, ENCLOSED_DIGITS))


def has_margin(data: Dataset, direction: Floats, gamma: sympy.Expr) -> bool:
    """Whether y x·direction ≥ gamma·‖direction‖ > 0 certainly holds for every point."""
    direction, gamma = np.asarray(direction, dtype=np.float64), sympy.sympify(gamma, strict=True)
    if direction.shape != (data.d,) or not np.isfinite(direction).all():
        return False
    return _below(gamma) > 0 and _margin_squared(data, direction) >= _above(gamma) ** 2


def norm_bound(data: Dataset) -> sympy.Rational:
    """A bound on every ‖x‖: 1 if that is one, and otherwise the largest ‖x‖, rounded up."""
    if data.exact is not None:
        square = max(_above(sum(x * x for x in row)) for row in data.exact)
    else:
        with np.errstate(all="ignore"):
            squares = np.einsum("ij,ij->i", data.x, data.x)
            error = _dot_error(squares, data.d)
            if (squares + error).max() <= 1:
                return sympy.S.One
            square, ceiling = Fraction(0), (squares + error).max()
            for i in np.flatnonzero(_may_be_least(-squares, error)):
                if (own := _dot(data.x[i], data.x[i])) > square:
                    square = own
                    # Rows that were normalised one by one all tie, and the rest of them could not change the digits.
                    if square > 1 and ceiling < np.inf and _root_above(square) ** 2 >= Fraction(ceiling):
                        break
    return sympy.S.One if square <= 1 else _root_above(square)


def normalised(data: Dataset) -> Dataset:
    """The data times one short decimal that makes every ‖x‖ ≤ 1. Data that are there already stay as they are."""
    largest = norm_bound(data)
    if largest == 1:
        return data
    # Each product is rounded, so dividing by the norm itself would leave about half of such rows just outside.
    with_room = largest * (1 + sympy.Rational(1, 10**14))
    factor = Context(DIGITS, ROUND_DOWN).divide(with_room.q, with_room.p)
    exact = data.exact and tuple(tuple(x * sympy.Rational(str(factor)) for x in row) for row in data.exact)
    note = f"Multiplied every point by {float(factor):.{DIGITS}g}, so that ‖x‖ ≤ 1."
    scale = float(factor)
    return replace(data, x=data.x * scale, exact=exact, scale=data.scale * scale, notes=(*data.notes, note))


def _rough_bracket(data: Dataset) -> Bracket:
    """What the search on large data ends with. It is kept on disk, so that the search is made once.

    An entry is used only if it is a tight bracket for the data at hand. One that is not costs time and nothing else.
    """
    digest = hashlib.sha256(repr(data.x.shape).encode())
    digest.update(data.x.data)
    digest.update(data.y.data)
    path = cache_folder() / "margins" / f"{digest.hexdigest()[:32]}.npz"
    with suppress(Exception), path.open("rb") as file, np.load(file) as stored:  # A damaged file can raise anything.
        bracket = Bracket(*(stored[name].astype(np.float64, casting="equiv") for name in Bracket._fields))
        if (*bracket.weights.shape, *bracket.direction.shape) == data.x.shape and bracket.is_tight(data.x, data.y):
            return bracket
    bracket = nearly_best(data.y[:, None] * data.x)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        # Another process may be reading the entry, so it appears whole or not at all.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            np.savez(draft := Path(folder, path.name), **bracket._asdict())
            draft.replace(path)
    return bracket


def _margin_squared(data: Dataset, direction: Floats) -> Fraction:
    """The square of the margin along a direction, or 0 if that is not positive. Exact for rational data."""
    if data.exact is not None:
        w = [sympy.Rational(value) for value in direction.tolist()]
        products = (sum(a * b for a, b in zip(row, w, strict=True)) for row in data.exact)
        least = min(_below(int(y) * product) for y, product in zip(data.y, products, strict=True))
    else:
        with np.errstate(all="ignore"):
            blocks = _in_blocks(data.x, data)
            error = _dot_error(np.concatenate([np.abs(block) @ np.abs(direction) for block in blocks]), data.d)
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


def _mean_length(data: Dataset, weights: Floats) -> Fraction:
    """An upper bound on the length of the mean of the y·x by these weights, which are at most 1."""
    # With weights that add up to less than 1, no sum can overflow.
    weights = np.ldexp(weights, -data.n.bit_length() - 1)
    blocks = zip(_in_blocks(weights, data), _in_blocks(data.x, data), strict=True)
    errors = _dot_error(np.asarray(sum(part @ np.abs(block) for part, block in blocks)), data.n)
    coordinates = zip(np.abs((weights * data.y) @ data.x), errors, strict=True)
    square = sum(((Fraction(value) + Fraction(error)) ** 2 for value, error in coordinates), Fraction(0))
    return Fraction(_root_above(square, 20)) / sum(map(Fraction, weights)) + _rounding(data)


def _rounding(data: Dataset) -> Fraction:
    """A bound on how far a point is from its floats."""
    rows = zip(data.exact or (), data.x.tolist(), strict=False)
    gaps = ([true - sympy.Rational(near) for true, near in zip(*row, strict=True)] for row in rows)
    return max((sum((max(_above(gap), _above(-gap)) for gap in row), Fraction(0)) for row in gaps), default=Fraction(0))


def _gram(data: Dataset, support: Steps) -> fmpq_mat | None:
    """The inner product of each y·x with each of those in the support, if they are all rational."""
    if data.exact is None:
        z = [[fmpq(*value.as_integer_ratio()) for value in row] for row in (data.y[:, None] * data.x).tolist()]
        return fmpq_mat(z) * fmpq_mat([z[i] for i in support]).transpose()
    signed = sympy.Matrix([[int(y) * value for value in row] for y, row in zip(data.y, data.exact, strict=True)])
    products = (signed * signed[support.tolist(), :].T).expand()
    if not all(product.is_Rational for product in products):
        return None
    return fmpq_mat(data.n, len(support), [fmpq(product.p, product.q) for product in products])


def _through(gram: fmpq_mat, support: Steps) -> tuple[Fraction, Fraction]:
    """The squares of both bounds, from the plane through the support. They meet if that is the right support."""
    rows, size = gram.tolist(), len(support)
    solution = fmpq_mat([rows[i] for i in support]).solve(fmpq_mat(size, 1, [1] * size))
    weights = [max(weight, fmpq(0)) for weight in solution.entries()]
    along = (gram * fmpq_mat(size, 1, weights)).entries()
    square = sum((weight * along[i] for weight, i in zip(weights, support, strict=True)), fmpq(0))
    low, high = max(min(along), fmpq(0)) ** 2 / square, square / sum(weights, fmpq(0)) ** 2
    return Fraction(int(low.p), int(low.q)), Fraction(int(high.p), int(high.q))


def _in_blocks(rows: Floats, data: Dataset) -> list[Floats]:
    """An array with a row for each point, in parts of which a copy is small."""
    return np.array_split(rows, data.x.size // _BLOCK + 1)


def _dot_error(magnitude: Floats, d: int) -> Floats:
    """Twice the bound on the error of a float dot product of length d, in any order, given Σ|a_i b_i|."""
    return (d + 2) * (_EPSILON * magnitude + 2 * _TINY)


def _may_be_least(values: Floats, error: Floats) -> Mask:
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


def _above(number: sympy.Expr) -> Fraction:
    """A rational upper bound."""
    return -_below(-number)


def _root_below(square: Fraction, digits: int = DIGITS) -> sympy.Rational:
    """The square root: exact if it is a short fraction, and otherwise rounded down to so many digits."""
    root = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
    if root**2 != square or root.denominator > 10**digits:
        unit = _last_digit(square, digits)
        root = math.isqrt(math.floor(square / unit**2)) * unit
    return sympy.Rational(root.numerator, root.denominator)


def _root_above(square: Fraction, digits: int = DIGITS) -> sympy.Rational:
    root = _root_below(square, digits)
    return root if root**2 == square else root + sympy.Rational(_last_digit(square, digits))


def _last_digit(square: Fraction, digits: int) -> Fraction:
    """The place value of the last digit that is kept of a square root."""
    leading = math.floor((math.log10(square.numerator) - math.log10(square.denominator)) / 2)
    return Fraction(10) ** (leading + 1 - digits)
