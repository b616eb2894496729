"""What is kept of a run: thinned curves, the steps at which its phase changed, and its fitted rates."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bounds.arrays import Floats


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
    """The sides of one of a claim's conclusions along a run. `conclusion` is its position, if that was recorded.

    `violation` is the step at which it failed, if it did. `largest` is the side that the next conclusion adds to a
    chain of two.
    """

    scenario: str
    small: Curve
    large: Curve
    largest: Curve | None = None
    conclusion: int | None = None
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
