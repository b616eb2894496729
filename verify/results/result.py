"""What judging produces: a verdict on each claim, and a summary of each run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bounds.arrays import Floats
from bounds.claim import Claim

if TYPE_CHECKING:
    import pandas

    from verify.results.report import Report


class Verdict(StrEnum):
    PROVED = "proved"
    HELD = "held"
    REFUTED = "refuted"
    UNRESOLVED = "unresolved"
    UNTESTED = "untested"


Certificate = Mapping[str, Any]
"""The JSON object of a proof or a counterexample, as `verify.certificates` builds and replays it."""


@dataclass(frozen=True)
class Violation:
    """A place where the conclusion failed. Without a certificate it is a suspicion only.

    The sides are decimal text, since they may lie far outside the range of a float. `where` describes the
    inputs in a line.
    """

    scenario: str
    step: int | None
    lhs: str
    rhs: str
    where: str = ""
    certificate: Certificate | None = None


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


@dataclass(frozen=True, repr=False)
class Result:
    """The verdict on one claim, and the evidence for it.

    `points` counts the checked points at which the premises were met, and `borderline` those of them that
    stayed too close to call. `tightness` is the largest ratio of the small side to the large one, and `witness`
    says where it was seen. `assumed` names the premises that were declared but not proved. `remarks` are
    those sentences of `detail` that still apply when results are merged.
    """

    claim: Claim
    verdict: Verdict
    detail: str
    points: int = 0
    borderline: int = 0
    tightness: float | None = None
    witness: str = ""
    assumed: tuple[str, ...] = ()
    violations: tuple[Violation, ...] = ()
    proof: Certificate | None = None
    proof_steps: tuple[str, ...] = ()
    trace: Trace | None = None
    remarks: tuple[str, ...] = ()

    @property
    def expected(self) -> bool:
        """False for a refutation that nobody foresaw, and for an erratum that was not refuted."""
        if self.claim.is_erratum:
            return self.verdict is Verdict.REFUTED
        return self.verdict is not Verdict.REFUTED or self.claim.is_altered

    def to_frame(self) -> "pandas.DataFrame":
        """One row, with the columns of claims.csv."""
        return self._alone().to_frame()

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write a report of this one claim into a folder, and return the folder."""
        return self._alone().save(folder)

    def _alone(self) -> "Report":
        from verify.results.report import Report

        return Report((self,), command="one claim", reproduce="")

    def __repr__(self) -> str:
        return f"<Result of {self.claim.id}: {self.verdict}>"

    def __str__(self) -> str:
        from verify.report.terminal import result_text

        return result_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from verify.report.page import result_html

        return result_html(self)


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
    `curves` may hold "risk", "norm", "scaled risk" (η̃·t·L), "mean risk", and the four "margin", "margin a",
    "margin b" and "margin c". `bounds` holds, by claim id, the bounds that claims put on the risk or its mean.
    `marks` may hold the steps "last rise", "S4", "S5" and "tau"; `levels` holds log10 of the thresholds "S4"
    and "S5". `notes` say how the data were read, which assumptions fail, and why a run stopped early.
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
