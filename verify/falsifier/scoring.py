"""One number for each case: how near it is to refuting a claim.

Inside the premises the score is log(small/large), so a positive one is a violation. Every case outside them scores
less than every case inside, and the less the farther it is. Scores are worked out for a whole batch at once, as a rule
in plain float64. They guide the search and decide nothing.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import sympy
from sympy import Basic
from sympy.core.relational import Relational

from bounds.arithmetic import Intervals, Scope, Truth, Value, Wide
from bounds.arithmetic.float64 import FLOAT64
from bounds.arrays import Floats, Mask
from bounds.claim import Claim
from bounds.descent.iterate import Iterate, Model, at_steps, is_constant
from bounds.descent.vectors import alike
from bounds.descent.vocabulary import TIME, L, stepsize
from bounds.formula.printer import readable
from bounds.symbols.operators import always, change, first, reached, total
from verify.checker.closeness import against
from verify.falsifier.cases import LEAST_RISK, CaseBatch
from verify.results.result import Topic

NO_RATIO = -700.0  # The scores of cases inside the premises whose sides are not both positive lie below this.
OUTSIDE = -1e4
DESCENDS = sympy.And(0 < stepsize, 0 < 1 / stepsize)
"""What a problem asks of a stepsize that is a formula: that it is positive and finite at the start."""

_UNDEFINED = 3 * NO_RATIO
_FAR = 1e3  # The miss of a premise that floats cannot evaluate.
_ROOM = 1e-9  # By which a premise must hold, for Arb to agree once the case is rounded.
_CANCELLED = 1e-7  # A sum that is this much smaller than its first term has lost most of its digits.
_INTERVALS = Intervals()


@dataclass(frozen=True)
class Objective:
    """What a trial climbs: the conclusion at `link`.

    With `positive` it prefers cases whose sides are both positive, the only ones that have a tightness. With `deep`
    it scores in intervals, which are slower than floats but see risks below 1e-130 and steps too small to subtract.
    With `anywhere` it also scores where the risk is beyond the range of floats, which may then mislead.
    """

    link: int = 0
    positive: bool = True
    deep: bool = False
    anywhere: bool = False


class Scores:
    """The scores of some cases over runs of `steps` steps.

    `by_step` is steps by cases. `best` is each case's highest score, and `step` is where it has it. Use the class under
    `np.errstate(all="ignore")`. Given the cases' runs as `at`, it does not make them again.
    """

    def __init__(
        self, claim: Claim, objective: Objective, cases: CaseBatch, steps: int, at: Iterate | None = None
    ) -> None:
        self.claim, self.objective, self.count = claim, objective, len(cases)
        self.at: Iterate = at or (_in_intervals(cases) if objective.deep else runs_of(cases, steps))
        self.shape = (steps + 1, len(cases))
        self.misses = [self._shortfall(premise.condition) for premise in claim.premises]
        outside = sum(self.misses, np.zeros(self.shape))
        is_held = cases.structure.space.stepsize is not None
        self._stalled = self._shortfall(DESCENDS)[0] if is_held else np.zeros(len(cases))
        outside += self._stalled
        if not (objective.deep or objective.anywhere):
            outside += _FAR * ~self._in_range()
        closeness = self._closeness(claim.conclusions[objective.link])
        self.by_step = np.where(outside > 0, OUTSIDE - outside, closeness.max(axis=-1))
        self.blank: Mask = (outside == 0) & (closeness == _UNDEFINED).any(axis=-1)
        """Where the premises are met, and floats cannot tell the value of a side at some sample."""
        self._is_unclear = (outside > 0) & (outside % _FAR == 0) & (self._stalled == 0)
        self.step: Any = self.by_step.argmax(axis=0)
        self.best: Floats = self.by_step.max(axis=0)

    @property
    def doubtful(self) -> Mask:
        """The cases with a step at which floats show neither that a premise fails nor that the conclusion holds."""
        return np.asarray((self.blank | self._is_unclear | (self.by_step > 0)).any(axis=0))

    def miss(self, case: int) -> tuple[str, Topic]:
        """A sentence on the first premise that a case fails at its best step, and its topic."""
        step = self.step[case]
        for premise, miss in zip(self.claim.premises, self.misses, strict=True):
            if miss[step, case] > 0:
                how = self._how(premise.condition, step, case)
                return f"Premise {premise.label} was never met{how}.", "nearest miss" if how else ""
        if self._stalled[case]:
            return "The stepsize was never a positive number at the start.", ""
        return "Every case left the range of a float.", ""

    def _in_range(self) -> Any:
        """Where floats can hold the risk and its gradient. A loss with cases, such as the hinge, may truly be 0."""
        size = np.abs(self._by_step(self.at.value(L))[..., 0])
        vanishes = (size == 0) & self.at.model.dynamics.loss.phi.has(sympy.Piecewise)
        return vanishes | ((size >= LEAST_RISK) & (size <= 1 / LEAST_RISK))

    def _how(self, condition: Basic, step: int, case: int) -> str:
        if isinstance(condition, Relational):
            left, right = (self._by_step(_floats(self.at.value(side)))[step, case, 0] for side in condition.args)
            values = against([f"{left:.{digits}g}", f"{right:.{digits}g}"] for digits in (4, 8, 12))
            return f": {readable(condition)} came nearest at step {step}, with {values}"
        failing = (part for part in condition.args if self._shortfall(part)[step, case] > 0)
        return next((self._how(part, step, case) for part in failing), "")

    def _closeness(self, conclusion: Relational) -> Any:
        small, large = self._sides(conclusion.lhs, conclusion.rhs, favour=False)
        if isinstance(self.at, Runs) and (moved := _monotone(conclusion)) is not None:
            # Or the climb would end at a step so short that nothing changes, which is as far from failing as can be.
            unit = np.abs(self.at.halfway(moved))
            small, large = (np.where(small < large, side / unit, side) for side in (small, large))
        gap = _gap(small, large)
        if isinstance(conclusion, sympy.Eq):
            gap = np.fmax(gap, _gap(*self._sides(conclusion.rhs, conclusion.lhs, favour=False)))
        positive, negative = (small > 0) & (large > 0), (small < 0) & (large < 0)
        has_ratio = positive | (negative & ((gap > 0) | (not self.objective.positive)))
        # Sides of opposite signs are a gross violation. Against 0, a rounding error must not look like one.
        beyond = np.where(gap > 0, gap + 10 * (small * large != 0), gap + 2 * NO_RATIO)
        score = np.where(has_ratio, np.maximum(gap, NO_RATIO + 1), beyond)
        if self.objective.anywhere:  # A small side that has overflowed is worth asking Arb about.
            score = np.minimum(score, -NO_RATIO)
        # A side that has underflowed says nothing.
        for side, value in zip(conclusion.args, (small, large), strict=True):
            if not (self.objective.deep or is_constant(side)):
                score = np.where((np.abs(value) < 1e-290) & (gap > 0), np.nan, score)
        return self._by_step(
            np.where(np.isfinite(score) & (self.objective.deep | (large != np.inf)), score, _UNDEFINED)
        )

    def _shortfall(self, condition: Basic) -> Any:
        """How far a condition is from holding, as steps by cases.

        It is 0 where the condition holds, and elsewhere about the logarithm of the factor it misses by.
        """
        match condition:
            case sympy.And():
                return sum(map(self._shortfall, condition.args))
            case sympy.Or():
                return reduce(np.minimum, map(self._shortfall, condition.args))
            case reached():
                return np.minimum.accumulate(self._shortfall(condition.args[0]))
            case always():
                through = np.maximum.accumulate(self._shortfall(condition.args[0]))
                return np.concatenate([np.zeros_like(through[:1]), through[:-1]])
            case sympy.Eq():
                miss = np.maximum(np.abs(_gap(*self._sides(condition.lhs, condition.rhs, favour=True))) - 1e-14, 0)
            case sympy.Le() | sympy.Lt() | sympy.Ge() | sympy.Gt():
                gap = _gap(*self._sides(condition.lts, condition.gts, favour=True))
                equal = (gap == 0) & ("=" in condition.rel_op)
                miss = np.where(equal | (gap < -_ROOM), 0, gap + 2 * _ROOM)
            case _:
                miss = 1.0 * ~self.at.truth(condition).yes
        return self._by_step(np.where(miss < _FAR, miss, _FAR)).max(axis=-1)

    def _sides(self, small: Basic, large: Basic, favour: bool) -> tuple[Floats, Floats]:
        """Floats in the ratio of the two values. Intervals give the ends that favour `small` being greater, or not."""
        a, b = map(self.at.value, alike(small, large))
        if not isinstance(a, Wide):
            return a, b
        # In the units of the larger, a tiny side is as far from 0 as any other.
        k = np.maximum(a.exponents(), b.exponents())
        (a_lo, a_hi), (b_lo, b_hi) = a.ends(k), b.ends(k)
        return (a_hi, b_lo) if favour else (a_lo, b_hi)

    def _by_step(self, rows: Any) -> Any:
        steps, count = self.shape
        return np.broadcast_to(rows, (steps * count, rows.shape[-1])).reshape(steps, count, -1)


def _monotone(conclusion: Relational) -> Basic | None:
    """The quantity of which a conclusion says that no step raises it, or that none lowers it."""
    increment = next((side for side in conclusion.args if isinstance(side, change)), None)
    return increment.args[0] if increment is not None and sympy.S.Zero in conclusion.args else None


def _gap(small: Floats, large: Floats) -> Any:
    """A signed measure of how far `small` exceeds `large`.

    It has the sign of small − large, and is the logarithm of their ratio if they have one sign.
    """
    ratio = small / large
    return np.where((ratio > 0) & (large != 0), np.log(ratio) * np.sign(large), np.arcsinh(small - large))


def _floats(value: Any) -> Any:
    return value.ends()[0] if isinstance(value, Wide) else value


def _in_intervals(cases: CaseBatch) -> Iterate:
    return Iterate(cases.model(_INTERVALS), _INTERVALS.array(cases.weights * cases.structure.b))


class Runs(Iterate):
    """Every step of several runs. The rows hold step 0 of each run, then step 1 of each, and so on.

    A difference that has lost most of its digits is NaN here, or the optimiser would climb on rounding errors.
    """

    def __init__(self, model: Model, w: Floats, count: int, least: float = _CANCELLED) -> None:
        time = (np.arange(len(w)) // count)[:, None].astype(float)
        super().__init__(model, w, Scope(FLOAT64, {TIME: time}).value)
        self.count, self._least = count, least

    def unguarded(self) -> "Runs":
        """The same runs, in which no difference is taken for lost."""
        return Runs(self.model, self.w, self.count, 0.0)

    def by_step(self, rows: Any) -> Any:
        """The rows, reshaped to steps by runs by samples."""
        return np.broadcast_to(rows, (len(self.w), rows.shape[-1])).reshape(-1, self.count, rows.shape[-1])

    def halfway(self, expr: Basic) -> Any:
        """The increment of a quantity over the first half of each step."""
        middle = Iterate(self.model, self.w + self.step / 2, self.past)
        return self._guarded_sum([middle.value(expr), -self.value(expr)])

    def leaf(self, expr: Basic) -> Value | Truth:
        match expr:
            case change():
                return self._guarded_sum([self.next.value(expr.args[0]), -self.value(expr.args[0])])
            case total():
                sums = self.by_step(self.value(expr.args[0])).cumsum(axis=0)
                return _in_rows(np.concatenate([np.zeros_like(sums[:1]), sums[:-1]]))
            case reached():
                return Truth.of(_in_rows(np.logical_or.accumulate(self._holds(expr.args[0]))))
            case always():
                through = np.logical_and.accumulate(self._holds(expr.args[0]))
                return Truth.of(_in_rows(np.concatenate([np.ones_like(through[:1]), through[:-1]])))
            case first():
                holds, values = self._holds(expr.args[0]), self.by_step(self.value(expr.args[1]))
                at_first = np.take_along_axis(values, holds.argmax(axis=0)[None], axis=0)
                return _in_rows(np.where(np.logical_or.accumulate(holds), at_first, np.nan))
        return super().leaf(expr)

    def _value(self, expr: Basic) -> Value:
        if isinstance(expr, sympy.Add):
            return self._guarded_sum([self.value(term) for term in expr.args])
        return super()._value(expr)

    def _guarded_sum(self, terms: list[Floats]) -> Any:
        value, size = sum(terms[1:], terms[0]), np.abs(terms[0])
        cancelled = np.abs(value) < self._least * size
        # Whole numbers, as in t − s, cancel exactly.
        return np.where(cancelled & ((size % 1 != 0) | (size > 1e9)), np.nan, value) if cancelled.any() else value

    def _holds(self, condition: Basic) -> Any:
        return self.by_step(self.truth(condition).yes).all(axis=-1, keepdims=True)


def _in_rows(by_step: Any) -> Any:
    return by_step.reshape(-1, by_step.shape[-1])


def runs_of(cases: CaseBatch, steps: int) -> Runs:
    """The cases' runs of so many steps, in floats."""
    model, path = cases.model(FLOAT64), [cases.weights * cases.structure.b]
    for step in range(steps):
        path.append(path[-1] + Iterate(model, path[-1], at_steps(FLOAT64, [step])).step)
    if steps:
        model = cases[np.tile(np.arange(len(cases)), steps + 1)].model(FLOAT64)
    return Runs(model, np.concatenate(path), len(cases))
