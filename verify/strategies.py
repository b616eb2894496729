"""Hypothesis strategies for small problems. They shrink towards few points, one neuron and a stepsize of 1."""

import math

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bounds.activations import ACTIVATIONS, Activation
from bounds.activations import activation as find_activation
from bounds.arrays import Floats
from bounds.errors import InputError
from bounds.formula.parser import whole
from simulations.data.dataset import Dataset
from simulations.data.margin import normalised
from simulations.problem import Problem, problem

__all__ = ["activations", "datasets", "problems", "starts", "stepsizes", "widths"]

_GRID = 64  # Coordinates are multiples of 1/64, so that sums and halves of them are exact.
_SIGNS = st.sampled_from((1, -1))
_LARGEST = 1000


def datasets(
    *, separable: bool | None = None, margin: float = 0.01, max_points: int = 8, max_features: int = 4
) -> st.SearchStrategy[Dataset]:
    """Points in the unit ball. A plane through 0 separates them by `margin` or more, or none does, or either."""
    if not 0 < margin < 1:
        raise InputError(f"The margin must lie strictly between 0 and 1, not {margin}.")
    points = whole(max_points, "max_points", 1 if separable else 2, _LARGEST)
    features = whole(max_features, "max_features", 1, _LARGEST)
    kinds = {True: _separable(points, features, margin), False: _inseparable(points, features)}
    return st.one_of(*kinds.values()) if separable is None else kinds[separable]


def activations(*, leaky: bool | None = None) -> st.SearchStrategy[Activation]:
    """The built-in activations. The leaky ones, and the linear one, meet Assumption 2."""
    built_in = ACTIVATIONS.values()
    return st.sampled_from([phi for phi in built_in if leaky in (None, bool(phi.sharp and phi.sharp.alpha))])


def widths(most: int = 6) -> st.SearchStrategy[int]:
    return st.integers(1, whole(most, "The greatest width", 1, _LARGEST))


def stepsizes(least: float = 1e-3, most: float = 1e6) -> st.SearchStrategy[float]:
    """Values of η̃ with three digits, spread evenly over the decades."""
    if not 0 < least <= most < math.inf:
        raise InputError(f"Stepsizes need 0 < least ≤ most, not {least} and {most}.")
    low, high = math.floor(math.log10(least)), math.floor(math.log10(most))
    decades = st.sampled_from(sorted(range(low, high + 1), key=abs))
    drawn = st.builds(lambda digits, decade: float(f"{digits}e{decade - 2}"), st.integers(100, 999), decades)
    return drawn.map(lambda stepsize: min(max(stepsize, least), most))


def starts(width: int, features: int) -> st.SearchStrategy[Floats]:
    """Weights with a row for each neuron, from 0 to entries of size 100."""
    return st.builds(np.multiply, _on_the_grid(width, features), st.sampled_from((1.0, 0.0, 0.01, 10.0, 100.0)))


def problems(
    *,
    data: st.SearchStrategy[Dataset] | Dataset | str | None = None,
    activation: st.SearchStrategy[Activation] | Activation | str | None = None,
    width: st.SearchStrategy[int] | int | None = None,
    stepsize: st.SearchStrategy[float] | float | None = None,
) -> st.SearchStrategy[Problem]:
    """Whole problems. Each argument is a strategy or a fixed value, and by default the widest strategy here."""
    if isinstance(activation, str):
        activation = find_activation(activation)
    defaults = (datasets(), activations(), widths(), stepsizes())
    parts = (
        default if given is None else given if isinstance(given, st.SearchStrategy) else st.just(given)
        for given, default in zip((data, activation, width, stepsize), defaults, strict=True)
    )

    @st.composite
    def started(draw: st.DrawFn, posed: Problem) -> Problem:
        m, d = posed.start.shape
        signs = draw(st.lists(_SIGNS, min_size=m, max_size=m))
        return problem(
            posed.data, posed.network.activation, stepsize=posed.stepsize, signs=signs, start=draw(starts(m, d))
        )

    return st.builds(lambda x, phi, m, step: problem(x, phi, width=m, stepsize=step), *parts).flatmap(started)


def _on_the_grid(rows: int, columns: int) -> st.SearchStrategy[Floats]:
    whole_numbers = arrays(np.int64, (rows, columns), elements=st.integers(-_GRID, _GRID), fill=st.nothing())
    return whole_numbers.map(lambda entries: entries / _GRID)


@st.composite
def _separable(draw: st.DrawFn, max_points: int, max_features: int, margin: float) -> Dataset:
    n, d = draw(st.integers(1, max_points)), draw(st.integers(1, max_features))
    grid, mirror = draw(_on_the_grid(n, d)), draw(_on_the_grid(1, d))
    least = margin + (1 - margin) * 1e-6  # Leaves room for rounding.
    along = 1 - (1 - least) * np.abs(grid[:, :1])
    across = grid[:, 1:] / np.maximum(np.linalg.norm(grid[:, 1:], axis=1, keepdims=True), 1) * np.sqrt(1 - along**2)
    signed = np.hstack([along, across])
    if mirror.any():
        signed -= 2 * (signed @ mirror.T) @ mirror / np.sum(mirror**2)
    return normalised(_labelled(draw, "drawn-separable", signed))


@st.composite
def _inseparable(draw: st.DrawFn, max_points: int, max_features: int) -> Dataset:
    n, d = draw(st.integers(2, max_points)), draw(st.integers(1, max_features))
    signed = draw(_on_the_grid(n - 1, d)) / 2 ** math.ceil(math.log2(d) / 2)
    # A plane that has the first and the last point on its positive side has this one on the other.
    return _labelled(draw, "drawn-inseparable", np.vstack([signed, -(signed[0] + signed[-1]) / 2]))


def _labelled(draw: st.DrawFn, name: str, signed: Floats) -> Dataset:
    """The data whose products y_i x_i are `signed`."""
    y = np.array(draw(st.lists(_SIGNS, min_size=len(signed), max_size=len(signed))), dtype=np.float64)
    return Dataset(name, y[:, None] * signed, y)
