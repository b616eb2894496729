"""The largest margin of separable data, from both sides. Floats only propose; both ends are checked exactly.

It is at least the margin along any direction, and at most the length of any weighted mean of the points y·x.
"""

from contextlib import suppress
from fractions import Fraction

import numpy as np
import sympy
from flint import fmpq, fmpq_mat

from bounds.arrays import Floats, Steps
from bounds.symbols.enclosed import Enclosed
from simulations.data.dataset import Dataset
from simulations.data.margin import (
    Margin,
    above,
    dot_error,
    in_blocks,
    is_dear,
    margin_squared,
    root_above,
    root_below,
    rough_bracket,
)
from simulations.data.separator import best

DIGITS = 150
_MOST_ENTRIES, _MOST_SUPPORT = 10**5, 100  # Of data whose support vectors are solved for in fractions.


def largest_margin(data: Dataset, known: Margin) -> sympy.Expr:
    """The largest margin of a plane through 0, on data that have the `known` one.

    It is an exact number if it is the root of a short fraction, and otherwise an `Enclosed` one.
    """
    direction, proposed = rough_bracket(data) if is_dear(data) else best(data.y[:, None] * data.x)
    weights = np.where(np.isfinite(proposed) & (proposed > 0), proposed, 0.0)
    weights = weights / weights.max() if weights.any() else np.ones(data.n)
    low, high = margin_squared(data, known.direction), _mean_length(data, weights) ** 2
    support = np.argsort(-weights, kind="stable")[: min(data.d, np.count_nonzero(weights))]
    if data.x.size <= _MOST_ENTRIES and len(support) <= _MOST_SUPPORT and (gram := _gram(data, support)) is not None:
        with suppress(ZeroDivisionError):  # The rows are not independent, so they are not the support vectors.
            solved = _through(gram, support)
            low, high = max(low, solved[0]), min(high, solved[1])
    if low < high and np.isfinite(direction).all():
        low = max(low, margin_squared(data, direction))
    if low == high and low.numerator * low.denominator < 10 ** (4 * DIGITS):
        root, square = root_below(low, DIGITS), sympy.Rational(low)
        return root if root**2 == square else sympy.sqrt(square, evaluate=False)
    return Enclosed("largest_margin", root_below(low, DIGITS), root_above(high, DIGITS))


def _mean_length(data: Dataset, weights: Floats) -> Fraction:
    """An upper bound on the length of the mean of the y·x by these weights, which are at most 1."""
    # With weights that add up to less than 1, no sum can overflow.
    weights = np.ldexp(weights, -data.n.bit_length() - 1)
    blocks = zip(in_blocks(weights, data), in_blocks(data.x, data), strict=True)
    errors = dot_error(np.asarray(sum(part @ np.abs(block) for part, block in blocks)), data.n)
    coordinates = zip(np.abs((weights * data.y) @ data.x), errors, strict=True)
    square = sum(((Fraction(value) + Fraction(error)) ** 2 for value, error in coordinates), Fraction(0))
    return Fraction(root_above(square, 20)) / sum(map(Fraction, weights)) + _rounding(data)


def _rounding(data: Dataset) -> Fraction:
    """A bound on how far a point is from its floats."""
    rows = zip(data.exact or (), data.x.tolist(), strict=False)
    gaps = ([true - sympy.Rational(near) for true, near in zip(*row, strict=True)] for row in rows)
    return max((sum((max(above(gap), above(-gap)) for gap in row), Fraction(0)) for row in gaps), default=Fraction(0))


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
