"""Moving the points: into the unit ball, as the paper assumes, and the shifts that help to separate them."""

from dataclasses import replace
from decimal import ROUND_DOWN, Context

import numpy as np
import sympy

from simulations.data.dataset import Dataset
from simulations.data.margin import DIGITS, norm_bound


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


def recentred(data: Dataset) -> Dataset:
    """The data less their mean. The rounded differences become the data."""
    return replace(data, x=data.x - data.x.mean(axis=0), exact=None, notes=(*data.notes, "Subtracted the mean point."))


def with_bias(data: Dataset) -> Dataset:
    """The data with a last feature of 1, so that a separator need not pass through 0."""
    exact = data.exact and tuple((*row, sympy.S.One) for row in data.exact)
    note = f"Added a bias, the constant 1, as feature {data.d + 1}."
    return replace(data, x=np.column_stack([data.x, np.ones(data.n)]), exact=exact, notes=(*data.notes, note))
