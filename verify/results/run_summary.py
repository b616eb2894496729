"""What is kept of a run: thinned curves, the steps at which its phase changed, and its fitted rates.

With them are the words for a fitted rate, and the choice of the trace that shows a claim best.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from bounds.arrays import Floats

_FITTED = {"risk": "exponent of L", "norm": "slope of r against log t"}
_GAIN = "η̃‖∇L‖²/L²"
_NEAR = 0.02

_FEWEST_BUCKETS = 3
_ROUNDING = 1e-6
_LEAST_MOVE, _JUMP, _CLEAR_GAP = 0.02, 0.03, 0.05
"""Shares of a plot's height."""


@dataclass(frozen=True, eq=False)
class Curve:
    """A quantity along a run, thinned to its least and greatest value in each bucket of steps.

    `steps` holds each bucket's first step. A logarithmic curve holds log10 of the values, which may not fit a
    float. NaN marks a bucket in which the quantity has no value.
    """

    steps: Floats
    low: Floats
    high: Floats
    logarithmic: bool

    def since(self, step: float) -> "Curve":
        kept = self.steps >= step
        return replace(self, steps=self.steps[kept], low=self.low[kept], high=self.high[kept])

    def middles(self, steps: Floats) -> Floats:
        """The middle value of the buckets that start at these steps."""
        return (self.low / 2 + self.high / 2)[np.searchsorted(self.steps, steps)]


@dataclass(frozen=True, eq=False)
class Trace:
    """The sides of one of a claim's conclusions along a run. `conclusion` is its position.

    `violation` is the step at which it failed, if it did. `largest` is the side that the next conclusion adds to a
    chain of two.
    """

    scenario: str
    small: Curve
    large: Curve
    largest: Curve | None = None
    conclusion: int = 0
    violation: int | None = None

    @property
    def sides(self) -> tuple[Curve, ...]:
        return (self.small, self.large) if self.largest is None else (self.small, self.large, self.largest)


@dataclass(frozen=True)
class Fit:
    """A rate fitted over the steps of `window`. With no `value`, the run was too short to tell.

    For "risk", L ≈ scale·(t + offset)^value. For "norm", r ≈ offset + value·log t. `uncertainty` is how far the slope
    of a third of the window strays from the whole: it measures a bend, and is no standard error.

    A small step adds the gain η̃‖∇L‖²/L² to 1/L. `gains` has it at both ends of the window, and `predicted` is the
    exponent of a risk that follows that rule. It is None if the run has no gradient.
    """

    quantity: str
    value: float | None = None
    uncertainty: float = 0.0
    window: tuple[int, int] = (0, 0)
    scale: float = 1.0
    offset: float = 0.0
    predicted: float | None = None
    gains: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class RunSummary:
    """One run of gradient descent, in a size that does not grow with its length.

    `facts` are JSON values: n, d, scale, gamma, width, eta, stepsize, activation, constants and so on.
    `curves` may hold "risk", "norm", "scaled risk" (η̃·t·L), "mean risk", "gain of 1/L", "margin" and the paper's
    curves. `bounds` holds the bounds that claims put on the risk or its mean, by claim id, which is followed by the
    conclusion's number if the claim has several. `marks` may hold the step of the "last rise" and those of the
    paper's marks. `levels` holds log10 of the thresholds on the risk that those marks have.
    `notes` say how the data were read, which assumptions fail, and why a run stopped early.
    """

    name: str
    description: str
    steps: int
    facts: Mapping[str, Any] = field(default_factory=dict)
    curves: Mapping[str, Curve] = field(default_factory=dict)
    bounds: Mapping[str, Curve] = field(default_factory=dict)
    marks: Mapping[str, float] = field(default_factory=dict)
    levels: Mapping[str, float] = field(default_factory=dict)
    fits: tuple[Fit, ...] = ()
    notes: tuple[str, ...] = ()
    partial: bool = False


def fitted(fit: Fit, run: str = "") -> str:
    """A sentence with the fit's value and its window. It has no ±, since a curve's bend is no sampling error."""
    if fit.value is None:
        return f"The fitted {_FITTED[fit.quantity]}: too short to tell."
    window = f"steps {fit.window[0]:,} to {fit.window[1]:,}{f' of {run}' if run else ''}"
    return f"The fitted {_FITTED[fit.quantity]} is {_figure(fit.value)} over {window}."


def why_not_minus_one(fit: Fit) -> str:
    """What the run shows of why the risk's exponent is not −1. Empty if it is near, or the gradient is unknown."""
    if fit.value is None or fit.predicted is None or abs(fit.value + 1) <= _NEAR:
        return ""
    first, last = fit.gains
    went, predicted = f"went from {_figure(first)} to {_figure(last)}", _figure(fit.predicted)
    if abs(fit.predicted - fit.value) > abs(fit.value + 1) / 4:
        return f"{_GAIN} {went}. Adding it to 1/L at each step would give {predicted}, so it does not explain the fit."
    return (
        f"It is not −1 because {_GAIN}, which a step adds to 1/L, was not constant: it {went}. "
        f"Its measured values give {predicted}, and any constant would give −1."
    )


def _figure(value: float) -> str:
    return f"{value:#.3g}".rstrip(".").replace("-", "−") if abs(value) < 999 else f"{value:,.0f}".replace("-", "−")


def best_trace(traces: Iterable[Trace | None]) -> Trace | None:
    """A trace with a violation if there is one, or else with a whole chain, and of those the clearest."""

    def merit(trace: Trace) -> tuple[bool, bool, float]:
        clear = clarity(trace)
        return trace.violation is not None, clear > 0 and trace.largest is not None, clear

    return max(filter(None, traces), key=merit, default=None)


@lru_cache(maxsize=256)  # A sweep holds its best trace so far against each new one.
def clarity(trace: Trace) -> float:
    """How much a plot of the trace would show. It is 0 for a few dots, and for level lines.

    It grows with the range of steps, and with the share of the plot's height through which the sides move. A jump
    counts for little, since it flattens all else. So do sides that hide each other, or lie many decades apart.
    """
    heights = _heights(trace.sides)
    if not _move(heights):
        return 0.0
    moved = np.minimum(np.minimum(np.abs(np.diff(heights)), _JUMP).sum(axis=1), np.ptp(heights, axis=1))
    gap = np.abs(np.diff(heights, axis=0)).mean(axis=1).min()
    decades = np.nanmax(trace.sides[-1].high) - np.nanmin(trace.small.low) if trace.small.logarithmic else 0
    slack = decades * np.abs(heights[-1] - heights[0]).mean()
    return float(np.sqrt(heights.shape[1]) * moved.mean() * min(1, 0.2 + gap / _CLEAR_GAP) / (1 + abs(slack) / 2))


def moves(curves: Sequence[Curve]) -> bool:
    """Whether a plot of the curves would be more than a few dots or level lines."""
    return bool(curves) and _move(_heights(curves))


def are_long(curves: Sequence[Curve]) -> bool:
    """Whether the curves share enough steps to tell if they move."""
    return bool(curves) and _heights(curves).shape[1] >= _FEWEST_BUCKETS


def _move(heights: Floats) -> bool:
    return heights.shape[1] >= _FEWEST_BUCKETS and bool(np.ptp(heights, axis=1).max() >= _LEAST_MOVE)


def _heights(curves: Sequence[Curve]) -> Floats:
    """By curve and shared bucket, the height in a plot as a share of the whole. Rounding errors are level."""
    steps = reduce(np.intersect1d, (curve.steps[np.isfinite(curve.low + curve.high)] for curve in curves))
    heights = np.array([curve.middles(steps) for curve in curves])
    if not curves[0].logarithmic and heights.any():
        sizes = np.abs(heights[heights != 0])
        heights = np.arcsinh(heights / max(np.median(sizes), sizes.max() / 1e100))
    span = np.ptp(heights) if len(steps) else 0
    return heights / span if span > _ROUNDING else np.zeros_like(heights)
