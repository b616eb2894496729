"""How close a claim came: to failing where its premises were met, and to meeting them where they were not.

It also keeps the curves that a claim leaves on a run: the sides of its conclusions, and its bounds on the risk. They
have a fixed size, however long the run.
"""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import sympy
from sympy import Basic
from sympy.core.relational import Relational

from bounds.arithmetic import Scope, Wide
from bounds.arrays import Floats, Mask, Steps
from bounds.claim import Claim
from bounds.descent.vectors import alike
from bounds.formula.printer import readable
from bounds.source import risk_bounds
from bounds.symbols.operators import always, reached
from verify.checker.assessment import Assessment
from verify.results.run_summary import Curve, Trace

_PER_DECADE = 32
_EDGES = np.unique(np.append(0, np.ceil(10 ** (np.arange(18 * _PER_DECADE) / _PER_DECADE))))
_WIDEST_CHAIN = 12
"""The decades between the ends of a chain beyond which its loose end would flatten the rest."""


class Tightness:
    """The largest ratio of the small side to the large one, and the curves of both."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.logs = np.full(len(claim.conclusions), -np.inf)
        self.step = 0
        self.signed: float | None = None
        """The ratio's like where a side is not positive. A conclusion that only gives a sign has none."""
        self.sides = [_Sides() for _ in claim.conclusions]

    def add(self, assessment: Assessment, met: Mask) -> None:
        rows, steps = np.flatnonzero(met), assessment.steps
        for index, conclusion in enumerate(self.claim.conclusions):
            both = sides(assessment.scope, conclusion, len(steps))
            logs = ratios(*both)[rows]
            if logs.max() > self.logs.max():
                self.step = int(steps[rows[logs.max(axis=1).argmax()]])
            self.logs[index] = max(self.logs[index], logs.max())
            self.sides[index].add(steps[rows], rows, both, logs)
            if logs.min() == -np.inf and 0 not in conclusion.args:
                self._add_signed(*(side[rows] for side in both))

    def _add_signed(self, small: Wide, large: Wide) -> None:
        log = ratios(-large, -small).max()
        if log > -np.inf or ((small.hi <= 0) & (large.lo >= 0)).any():
            self.signed = max(self.signed or 0.0, float(10 ** min(log, 0)))

    @property
    def ratio(self) -> float | None:
        """The tightness, or None if the sides were never both positive."""
        return None if self.logs.max() == -np.inf else float(10 ** min(self.logs.max(), 300))

    @property
    def closest(self) -> int | None:
        """The position of the conclusion that has the tightness."""
        return None if self.ratio is None else int(self.logs.argmax())

    def trace(self, scenario: str) -> Trace:
        """The trace of a claim that did not fail: of its `closest` conclusion, or of both if it is a ≤ b ≤ c."""
        conclusions, closest = self.claim.conclusions, self.closest
        if len(conclusions) == 2 and conclusions[0].rhs == conclusions[1].lhs and closest is not None:
            (small, middle), (again, large) = (each.curves(with_signs=False) for each in self.sides)
            # The middle differs if the two conclusions are closest at different samples.
            is_one_curve = np.array_equal(middle.low, again.low, equal_nan=True)
            has_ends = len(small.steps) and len(large.steps)
            if is_one_curve and has_ends and large.high[-1] - small.low[-1] < _WIDEST_CHAIN:
                return Trace(scenario, small, middle, large, conclusion=0)
        small, large = self.sides[closest or 0].curves(with_signs=closest is None)
        return Trace(scenario, small, large, conclusion=closest or 0)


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
    values = against([decimal(side[row, worst[row]], digits) for side in (left, right)] for digits in (4, 8, 12))
    return float(gaps[row].max()), f": {readable(condition)} came nearest at step {steps[row]}, with {values}"


class Buckets:
    """A curve as it grows: the least and greatest value in each bucket of steps, so many to a decade of t."""

    def __init__(self, logarithmic: bool) -> None:
        self.logarithmic = logarithmic
        self.low, self.high = np.full((2, len(_EDGES)), np.nan)

    def add(self, steps: Steps, low: Floats, high: Floats) -> None:
        buckets = np.searchsorted(_EDGES, steps, side="right") - 1
        np.fmin.at(self.low, buckets, np.where(np.isfinite(low), low, np.nan))
        np.fmax.at(self.high, buckets, np.where(np.isfinite(high), high, np.nan))

    def joined(self, logarithms: "Buckets") -> "Buckets":
        """These plain values together with others that are held as logarithms."""
        both = Buckets(logarithmic=False)
        with np.errstate(over="ignore"):
            both.low, both.high = np.fmin(self.low, 10**logarithms.low), np.fmax(self.high, 10**logarithms.high)
        return both

    def curve(self) -> Curve:
        filled = np.flatnonzero(~np.isnan(self.low + self.high))
        kept = slice(filled[0], filled[-1] + 1) if len(filled) else slice(0)
        return Curve(_EDGES[kept], self.low[kept], self.high[kept], self.logarithmic)


class _Sides:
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


class RiskBounds:
    """The bounds that a claim puts on the risk or its mean."""

    def __init__(self, claim: Claim) -> None:
        self.buckets = {bound: Buckets(logarithmic=True) for bound in risk_bounds(claim)}

    @np.errstate(all="ignore")
    def add(self, assessment: Assessment, met: Mask) -> None:
        for bound, buckets in self.buckets.items():
            other, factor = (assessment.scope.value(part).log10()[1] for part in alike(bound.other, bound.factor))
            logs = other - factor + np.zeros((len(met), 1))
            tightest = (logs.min if bound.is_upper else logs.max)(axis=1)[met]
            buckets.add(assessment.steps[met], tightest, tightest)

    def curves(self) -> dict[str, Curve]:
        """Each bound that had a positive value, by its name."""
        curves = {bound.name: buckets.curve() for bound, buckets in self.buckets.items()}
        return {name: curve for name, curve in curves.items() if len(curve.steps)}


def sides(scope: Scope, relation: Relational, count: int) -> tuple[Wide, Wide]:
    """Both sides of a relation, with the same shape: `count` steps by samples."""
    values = [scope.value(side) for side in alike(*relation.args)]
    shape = np.broadcast_shapes((count, 1), *(value.shape for value in values))
    small, large = (x if x.shape == shape else x.rearranged(partial(np.broadcast_to, shape=shape)) for x in values)
    return small, large


def ratios(small: Wide, large: Wide) -> Floats:
    """A lower bound on log10(small/large) where both are surely positive, and −∞ elsewhere."""
    with np.errstate(all="ignore"):
        small, large = (side if side.is_moderate else side.normalised() for side in (small, large))
        ratio = np.log10(small.lo / large.hi) + (small.k - large.k) * np.log10(2)
    return np.where((small.lo > 0) & (large.lo > 0), ratio, -np.inf)


def against(pairs: Iterable[Sequence[str]]) -> str:
    """Two values that are given to ever more digits, with the fewest that tell them apart."""
    texts = list(pairs)
    return " against ".join(next((pair for pair in texts if pair[0] != pair[1]), texts[0]))


def decimal(value: Wide, digits: int = 6) -> str:
    """One interval's middle, as text."""
    import mpmath

    value = value.normalised()
    middle = float(np.ravel(value.lo + value.hi)[0]) / 2
    return "undefined" if np.isnan(middle) else mpmath.nstr(mpmath.ldexp(middle, int(np.ravel(value.k)[0])), digits)
