"""The curves that one claim leaves on one run: the sides of its conclusions, and its bounds on the risk."""

import numpy as np

from bounds.arithmetic import Wide
from bounds.arrays import Floats, Mask, Steps
from bounds.claim import Claim
from bounds.source.risk_bounds import risk_bounds
from verify.checker.assessment import Assessment
from verify.checker.curves import Buckets
from verify.results.run_summary import Curve, Trace

_WIDEST_CHAIN = 12
"""The decades between the ends of a chain beyond which its loose end would flatten the rest."""


class Sides:
    """Both sides of one conclusion, at the sample that is nearest to failing.

    They are kept as logarithms, which never underflow, and as plain values where one of them is not positive.
    """

    def __init__(self) -> None:
        self.logarithms = Buckets(logarithmic=True), Buckets(logarithmic=True)
        self.signed = Buckets(logarithmic=False), Buckets(logarithmic=False)

    @np.errstate(all="ignore")
    def add(self, steps: Steps, rows: Steps, both: tuple[Wide, Wide], ratios: Floats) -> None:
        """Take these `rows` of the sides, which are at `steps` and have the logarithms of their `ratios`."""
        worst = ratios.argmax(axis=1)
        if len(signed := np.flatnonzero(ratios.min(axis=1) == -np.inf)):
            small, large = (side.middle()[rows[signed]] for side in both)
            worst[signed] = (small - large).argmax(axis=1)
            for buckets, values in zip(self.signed, (small, large), strict=True):
                at_worst = values[np.arange(len(signed)), worst[signed]]
                buckets.add(steps[signed], at_worst, at_worst)
        for buckets, side in zip(self.logarithms, both, strict=True):
            buckets.add(steps, *side[rows, worst].log10())

    def curves(self, with_signs: bool) -> list[Curve]:
        """The smaller side and the larger. Without their signs they have gaps where they are not positive."""
        if not with_signs or all(np.isnan(buckets.low).all() for buckets in self.signed):
            return [buckets.curve() for buckets in self.logarithms]
        return [plain.joined(logs).curve() for plain, logs in zip(self.signed, self.logarithms, strict=True)]


def trace_of(claim: Claim, scenario: str, sides: list[Sides], closest: int | None) -> Trace:
    """The trace of a claim that did not fail: of its `closest` conclusion, or of both if it is a ≤ b ≤ c."""
    if len(sides) == 2 and claim.conclusions[0].rhs == claim.conclusions[1].lhs and closest is not None:
        (small, middle), (again, large) = (each.curves(with_signs=False) for each in sides)
        # The middle differs if the two conclusions are closest at different samples.
        is_one_curve = np.array_equal(middle.low, again.low, equal_nan=True)
        if is_one_curve and len(small.steps) and len(large.steps) and large.high[-1] - small.low[-1] < _WIDEST_CHAIN:
            return Trace(scenario, small, middle, large, conclusion=0)
    small, large = sides[closest or 0].curves(with_signs=closest is None)
    return Trace(scenario, small, large, conclusion=closest or 0)


class RiskBounds:
    """The bounds that a claim puts on the risk or its mean."""

    def __init__(self, claim: Claim) -> None:
        self.buckets = {bound: Buckets(logarithmic=True) for bound in risk_bounds(claim)}

    @np.errstate(all="ignore")
    def add(self, assessment: Assessment, met: Mask) -> None:
        for bound, buckets in self.buckets.items():
            other, factor = (assessment.scope.value(part).log10()[1] for part in (bound.other, bound.factor))
            logs = other - factor + np.zeros((len(met), 1))
            tightest = (logs.min if bound.is_upper else logs.max)(axis=1)[met]
            buckets.add(assessment.steps[met], tightest, tightest)

    def curves(self) -> dict[str, Curve]:
        """Each bound that had a positive value, by its name."""
        curves = {bound.name: buckets.curve() for bound, buckets in self.buckets.items()}
        return {name: curve for name, curve in curves.items() if len(curve.steps)}
