"""The paper's small data sets, and others that need no download."""

import re
from collections.abc import Callable
from importlib.metadata import distribution

import numpy as np
import sympy

from bounds.errors import InputError, did_you_mean
from bounds.formula.parser import Number, exact
from simulations.data.dataset import Dataset
from simulations.data.margin import normalised

_DIGITS_FILE = "sklearn/datasets/data/digits.csv.gz"


def xor() -> Dataset:
    """The points (±1, ±1), labelled by their product. Their norms are above 1."""
    x = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
    return Dataset("xor", x, x.prod(axis=1))


def fig4() -> Dataset:
    """The five points of the paper's Figure 4. Their norms are above 1."""
    x = np.array([[0.05, 1, 2], [0.05, -2, 1], [-1, 0, 2], [0.05, -2, -2], [0.05, 1, -2]])
    return Dataset("fig-4", x, np.array([1, 1, -1, 1, 1]))


def two_point(gamma: Number = "25/313") -> Dataset:
    """The data of the paper's lower bound, with margin `gamma` along (1, 0). The default makes them rational."""
    margin = exact(gamma, "The margin")
    if not 0 < margin < 1:
        raise InputError(f"The margin of the two-point data must lie strictly between 0 and 1, not {gamma}.")
    height = sympy.sqrt(1 - margin**2)
    points = ((margin, height), (margin, -height / 2))
    return Dataset("two-point", np.array(points, dtype=np.float64), np.ones(2), exact=points)


def separable(n: int = 32, d: int = 8, margin: float = 0.2, seed: int = 0) -> Dataset:
    """Random points in the unit ball whose largest margin is `margin`, up to rounding."""
    gamma = float(margin)
    if n < 1 or d < 1 or not 0 < gamma <= 1:
        raise InputError(f"Separable data need n ≥ 1, d ≥ 1 and 0 < margin ≤ 1, not {n}, {d} and {margin}.")
    rng = np.random.default_rng(seed)
    along = rng.uniform(gamma, 1, n)
    along[:2] = gamma
    across = rng.standard_normal((n, d - 1))
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    across *= (np.sqrt(1 - along**2) * rng.uniform(0.5, 1, n))[:, None]
    # The first two points lie on the margin on opposite sides of the axis, so no other direction does better.
    across[0] = -across[1] * rng.uniform(0.5, 1) if n > 1 else 0
    rotation = np.linalg.qr(rng.standard_normal((d, d))).Q
    y = rng.permutation(np.resize([1.0, -1.0], n))
    return normalised(Dataset("separable", y[:, None] * np.column_stack([along, across]) @ rotation, y))


def digits(a: int, b: int) -> Dataset:
    """scikit-learn's 8 by 8 images of the digits `a` (+1) and `b` (−1), in the unit ball."""
    if a == b or not {a, b} <= set(range(10)):
        raise InputError(f"Choose two different digits from 0 to 9, not {a} and {b}.")
    # Importing scikit-learn would take longer than a whole check of these data.
    table = np.loadtxt(str(distribution("scikit-learn").locate_file(_DIGITS_FILE)), delimiter=",")
    x, digit = table[:, :-1], table[:, -1]
    chosen = np.isin(digit, (a, b))
    note = f"The digit {a} is +1 and the digit {b} is −1."
    return normalised(Dataset(f"digits-{a}v{b}", x[chosen], np.where(digit[chosen] == a, 1, -1), notes=(note,)))


_FIXED: dict[str, Callable[[], Dataset]] = {"xor": xor, "fig-4": fig4, "two-point": two_point}
NAMES = (*_FIXED, "separable", "digits-3v8", "digits-0v1")
_DIGITS = re.compile(r"digits-([0-9])v([0-9])")


def is_builtin(name: str) -> bool:
    return name in NAMES or _DIGITS.fullmatch(name) is not None


def builtin(name: str, seed: int = 0) -> Dataset:
    """One of NAMES, or digits-AvB for any two digits, with every ‖x‖ ≤ 1. Only `separable` uses the seed."""
    if name in _FIXED:
        return normalised(_FIXED[name]())
    if name == "separable":
        return separable(seed=seed)
    if pair := _DIGITS.fullmatch(name):
        return digits(int(pair[1]), int(pair[2]))
    raise InputError(f"No built-in data are called {name!r}.{did_you_mean(name, NAMES)} There are: {', '.join(NAMES)}.")
