"""How close a claim came: to failing where its premises were met, and to meeting them where they were not."""

from functools import partial

import numpy as np
import sympy
from sympy import Basic
from sympy.core.relational import Relational

from bounds.arithmetic import Scope, Wide
from bounds.arrays import Floats, Mask
from bounds.claim import Claim
from bounds.formula.readable import readable
from bounds.symbols.operators import always, reached
from verify.checker.assessment import Assessment
from verify.checker.traces import Sides


def sides(scope: Scope, relation: Relational, count: int) -> tuple[Wide, Wide]:
    """Both sides of a relation, with the same shape: `count` steps by samples."""
    values = [scope.value(side) for side in relation.args]
    shape = np.broadcast_shapes((count, 1), *(value.shape for value in values))
    small, large = (x if x.shape == shape else x.rearranged(partial(np.broadcast_to, shape=shape)) for x in values)
    return small, large


def ratios(small: Wide, large: Wide) -> Floats:
    """A lower bound on log10(small/large) where both are surely positive, and −∞ elsewhere."""
    with np.errstate(all="ignore"):
        small, large = (side if side.is_moderate else side.normalised() for side in (small, large))
        ratio = np.log10(small.lo / large.hi) + (small.k - large.k) * np.log10(2)
    return np.where((small.lo > 0) & (large.lo > 0), ratio, -np.inf)


def decimal(value: Wide, digits: int = 6) -> str:
    """One interval's middle, as text."""
    import mpmath

    value = value.normalised()
    middle = float(np.ravel(value.lo + value.hi)[0]) / 2
    return "undefined" if np.isnan(middle) else mpmath.nstr(mpmath.ldexp(middle, int(np.ravel(value.k)[0])), digits)


class Tightness:
    """The largest ratio of the small side to the large one, and the curves of both."""

    def __init__(self, claim: Claim) -> None:
        self.logs = np.full(len(claim.conclusions), -np.inf)
        self.step = 0
        self.sides = [Sides() for _ in claim.conclusions]

    def add(self, assessment: Assessment, met: Mask) -> None:
        rows, steps = np.flatnonzero(met), assessment.steps
        for index, conclusion in enumerate(assessment.claim.conclusions):
            both = sides(assessment.scope, conclusion, len(steps))
            logs = ratios(*both)[rows]
            if logs.max() > self.logs.max():
                self.step = int(steps[rows[logs.max(axis=1).argmax()]])
            self.logs[index] = max(self.logs[index], logs.max())
            self.sides[index].add(steps[rows], rows, both, logs)

    @property
    def ratio(self) -> float | None:
        """The tightness, or None if the sides were never both positive."""
        return None if self.logs.max() == -np.inf else float(10 ** min(self.logs.max(), 300))

    @property
    def closest(self) -> int | None:
        """The position of the conclusion that has the tightness."""
        return None if self.ratio is None else int(self.logs.argmax())


class NearestMiss:
    """For each premise that has not surely held at any step so far, the step at which it came nearest."""

    def __init__(self, claim: Claim) -> None:
        self.misses = dict.fromkeys(claim.premises, (np.inf, ""))

    def add(self, assessment: Assessment) -> None:
        for premise, truth in zip(assessment.claim.premises, assessment.premises, strict=True):
            if truth.yes.any():
                self.misses.pop(premise, None)
            elif premise in self.misses:
                found = _nearest(premise.condition, assessment)
                self.misses[premise] = min(self.misses[premise], found, key=lambda miss: miss[0])

    @property
    def how(self) -> str:
        """How near the first of those premises came, or "" if that could not be measured."""
        return next((how for _, how in self.misses.values()), "")

    @property
    def detail(self) -> str:
        """Why no step met the premises."""
        if not self.misses:
            return "Each premise was met at some step, but never all at the same one."
        return f"Premise {next(iter(self.misses)).label} was never met{self.how}."


def _nearest(condition: Basic, assessment: Assessment) -> tuple[float, str]:
    """The size of the least miss, and a phrase for it."""
    scope, steps = assessment.scope, assessment.steps
    if isinstance(condition, reached | always | sympy.And | sympy.Or):
        failing = (part for part in condition.args if not scope.truth(part).at_each(len(steps)).yes.any())
        return min((_nearest(part, assessment) for part in failing), default=(np.inf, ""))
    if not isinstance(condition, Relational):
        return np.inf, ""
    left, right = sides(scope, condition, len(steps))
    with scope.arithmetic.active():
        gaps = np.abs(ratios(left, right))
        gaps = gaps if np.isfinite(gaps).any() else np.nan_to_num(abs(left - right).ends()[0], nan=np.inf)
    worst = gaps.argmax(axis=1)
    row = int(np.lexsort((gaps.max(axis=1), steps < 0))[0])
    values = " against ".join(decimal(side[row, worst[row]], 4) for side in (left, right))
    return float(gaps[row].max()), f": {readable(condition)} came nearest at step {steps[row]}, with {values}"
