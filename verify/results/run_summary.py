"""What is kept of a run: thinned curves, the steps at which its phase changed, and its fitted rates."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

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


@dataclass(frozen=True, eq=False)
class Trace:
    """Both sides of a claim's tightest inequality, on the run where it came closest."""

    scenario: str
    small: Curve
    large: Curve


@dataclass(frozen=True)
class Fit:
    """A rate fitted over the steps of `window`. With no `value`, the run was too short to tell.

    For "risk", L ≈ scale·(t + offset)^value. For "norm", r ≈ offset + value·log t.
    """

    quantity: str
    value: float | None = None
    uncertainty: float = 0.0
    window: tuple[int, int] = (0, 0)
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class RunSummary:
    """One run of gradient descent, in a size that does not grow with its length.

    `facts` are JSON values: n, d, scale, gamma, width, eta, stepsize, activation, constants and so on.
    `curves` may hold "risk", "norm", "scaled risk" (η̃·t·L), "mean risk", "margin" and the paper's curves.
    `bounds` holds, by claim id, the bounds that claims put on the risk or its mean. `marks` may hold the step of
    the "last rise" and those of the paper's marks. `levels` holds log10 of the thresholds on the risk that those
    marks have. `notes` say how the data were read, which assumptions fail, and why a run stopped early.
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
