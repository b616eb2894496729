"""A claim at a step of the exact trajectory, in Arb at rising precision. This alone refutes.

An `ExactPath` takes the steps at one precision, and an `ExactRun` raises that until the claim is decided. An
`Escalation` chooses the start from which a doubtful step of a float run is reached.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import lru_cache, partial

import mpmath
import numpy as np
import sympy
from flint import arb
from sympy import Basic

from bounds.arithmetic import Arithmetic, Balls, Scope, Truth, Value
from bounds.arrays import Floats
from bounds.claim import Claim, Kind, formulas, own_observables
from bounds.descent.definitions import w_0
from bounds.descent.dynamics import PLAIN
from bounds.descent.iterate import Iterate
from bounds.descent.vectors import alike
from bounds.descent.vocabulary import TIME, eta, f_zero, slope_at_zero, stepsize
from bounds.symbols.operators import FOLDS, change, first, reached
from bounds.symbols.quantity import parts, unfold
from bounds.threads import cached_property
from simulations.data.dataset import Dataset
from verify.checker.assessment import Assessment
from verify.checker.doubts import DoubtfulStep
from verify.checker.folds import Folds
from verify.checker.problem_setting import ProblemSetting
from verify.results.report import Progress

FIRST_BITS, _CHAOS_BITS, CEILING_BITS = 128, 2048, 2**17

# The limits on work, in the seconds of `cost`.
SUSPECT_BUDGET = 60.0  # For the suspects of each claim.
FOLLOWING_BUDGET = 60.0  # For the undecided steps of each claim that is not proved, while all may yet be decided.
SEEKING_BUDGET = 10.0  # And for seeking a violation among them, once they cannot.
UNDECIDED_BUDGET = 20.0  # For each claim of which floats decided no point.
BORDERLINE_BUDGET = 3.0  # For the other borderline points: of each claim that is not proved, and of the rest together.


class Ruling(Enum):
    """What ball arithmetic finds at one step. Each value is a phrase for messages."""

    REFUTED = "every premise holds and a conclusion fails"
    HOLDS = "the conclusion holds"
    UNMET = "a premise fails"
    UNDEFINED = "a side is undefined"
    TOO_CLOSE = "the enclosures still overlap at the precision ceiling"
    TOO_COSTLY = "the exact replay would take too long"


@dataclass(frozen=True)
class Decision:
    """A ruling, with the precision and the work that it took.

    `lhs` and `rhs` are the sides of the `conclusion` that fails, at its worst sample, good to `digits` digits.
    `exact` says of each whether it is the very value.

    `is_lost` says that the balls around the weights had grown too wide to decide anything, and `is_close` that a
    step which they leave open is too close to call.
    """

    outcome: Ruling
    bits: int = 0
    lhs: str = ""
    rhs: str = ""
    digits: int = 0
    cost: float = 0.0
    is_lost: bool = False
    conclusion: int | None = None
    is_close: bool = False
    exact: tuple[bool, ...] = (False, False)


class ExactRun:
    """Judges a claim along the exact trajectory. Asked about rising steps, it takes each step once per precision."""

    def __init__(self, claim: Claim, setting: ProblemSetting) -> None:
        self.claim, self.setting = claim, setting
        self._paths: dict[int, ExactPath] = {}

    def decide(self, step: int, budget: float = math.inf, log_risk: float = 0.0) -> Decision:
        """Judge the claim after `step` exact steps from the start of the setting's problem.

        The `budget` is in the seconds of `cost`, not of a clock, so that verdicts are repeatable. `log_risk`
        is about log L there: the lower the risk, the more bits cancel.
        """
        spent, decision, ladder = 0.0, Decision(Ruling.TOO_CLOSE), list(_precisions(step, log_risk))
        for bits in ladder:
            path = self._paths[bits] if bits in self._paths and self._paths[bits].step <= step else None
            if path and path.accuracy <= 0 and bits < ladder[-1]:
                continue
            # Even the start of a path holds a ball for every number of the data, so it is paid for before it is made.
            if spent + (price := cost(self.setting, max(0, step - path.step - 1) if path else step, bits)) > budget:
                return Decision(Ruling.TOO_COSTLY, cost=spent, is_close=decision.is_close)
            spent += price
            self._paths[bits] = path or ExactPath(self.claim, self.setting, bits)
            decision = _judge(self._paths[bits], step)
            if decision.outcome in (Ruling.REFUTED, Ruling.HOLDS, Ruling.UNMET):
                break
        return replace(decision, cost=spent)


def decide(
    claim: Claim, setting: ProblemSetting, step: int, budget: float = math.inf, log_risk: float = 0.0
) -> Decision:
    """Judge a claim at one step, as `ExactRun.decide` does."""
    return ExactRun(claim, setting).decide(step, budget, log_risk)


def decide_at(claim: Claim, setting: ProblemSetting, step: int, bits: int) -> Decision:
    """Judge a claim at one step and one precision, whatever it costs."""
    return _judge(ExactPath(claim, setting, bits), step)


def cost(setting: ProblemSetting, step: int, bits: int) -> float:
    """Roughly the seconds that `decide_at` takes."""
    return cost_of(setting.problem.data.n, setting.problem.data.d, setting.problem.network.width, step, bits)


def cost_of(n: int, d: int, m: int, step: int, bits: int) -> float:
    """The `cost` on any problem of this shape."""
    per_step = 1e-3 + (20e-6 * (n + d / 4) * m + 5e-6 * n * d) * max(1.0, bits / 512) ** 1.5
    return float((step + 2) * per_step)


def bits_needed(log_risk: float) -> int:
    """The precision that shows a second-order term in one step, which is L² of the whole."""
    return _rounded_up(int(3 * max(0.0, -log_risk)) + 256)


def _precisions(step: int, log_risk: float) -> Iterator[int]:
    """The precisions to try in turn, in bits."""
    # Balls lose up to 1.6 bits a step in chaos.
    needed = bits_needed(log_risk)
    cap = min(CEILING_BITS, max(_CHAOS_BITS, _rounded_up(2 * step), needed))
    yield FIRST_BITS
    bits = max(4 * FIRST_BITS, needed)
    while bits < cap:
        yield bits
        bits *= 4
    if needed <= CEILING_BITS:
        yield cap


def _rounded_up(bits: int) -> int:
    """A precision rounded up to three binary digits, so that neighbouring steps share one."""
    unit = 1 << max(0, bits.bit_length() - 3)
    return -(-bits // unit) * unit


def _decimals(small: arb, large: arb) -> tuple[str, str, int]:
    """Both sides, to as many digits as it takes to tell them apart, and how many digits the balls determine."""
    numbers = [mpmath.mpf(tuple(map(int, side.mid().man_exp())), prec=400) for side in (small, large)]
    size = max(abs(small.mid()), abs(large.mid()))
    known = max(1, min(96, int(0.3 * arb(size, max(small.rad(), large.rad())).rel_accuracy_bits())))
    if small.overlaps(large):  # Algebra found them equal, so any digits that differ are rounding errors.
        return mpmath.nstr(numbers[0], 12), mpmath.nstr(numbers[0], 12), 12
    for digits in (*range(known, 12), 12, 24, 48, 96):
        lhs, rhs = (mpmath.nstr(number, digits) for number in numbers)
        if lhs != rhs:
            break
    return lhs, rhs, known


class ExactPath:
    """Steps forward from the start of the setting's problem, and carries along the folds of one claim."""

    def __init__(self, claim: Claim, setting: ProblemSetting, bits: int) -> None:
        self.claim, self.setting, self.bits = claim, setting, bits
        self.step = -1
        self._at = _start(setting, bits)
        self._folds = Folds.of(self._at.arithmetic, [claim])

    def advance(self, step: int) -> Iterate:
        """The iterate at a step that is not behind the latest."""
        arithmetic, folds = self._at.arithmetic, self._folds
        if step == 0 and not (TIME in self.claim.parts or folds.tracked or self.setting.dynamics.is_scheduled):
            return self._at
        while self.step < step:
            self.step += 1
            w = self._at.next.w if self.step else self._at.w
            self._at = type(self._at)(self._at.model, w, partial(_past, arithmetic, folds, self.step))
            folds.absorb(self._at, np.array([self.step]))
        return self._at

    @property
    def accuracy(self) -> int:
        """How many bits of the weights the steps so far have left."""
        return min(int(ball.rel_one_accuracy_bits()) for ball in self._at.w.flat)


def _judge(path: ExactPath, step: int) -> Decision:
    claim, setting, bits, at = path.claim, path.setting, path.bits, path.advance(step)
    is_sharp = 2 * path.accuracy >= bits
    assessment = Assessment(claim, setting, at, np.array([step]))
    if assessment.met.no.all():
        return Decision(Ruling.UNMET, bits)
    if assessment.met.yes.all():
        if assessment.holds.yes.all():
            return Decision(Ruling.HOLDS, bits)
        for index, (conclusion, link) in enumerate(zip(claim.conclusions, assessment.links, strict=True)):
            if link.no.any():
                small, large, fails = np.broadcast_arrays(*map(at.value, alike(*conclusion.args)), link.no)
                with at.arithmetic.active():
                    sides = max(zip(small[fails], large[fails], strict=True), key=lambda s: abs(s[0] - s[1]).mid())
                    lhs, rhs, digits = _decimals(*sides)
                    exact = tuple(bool(arb(text) == side) for text, side in zip((lhs, rhs), sides, strict=True))
                    return Decision(Ruling.REFUTED, bits, lhs, rhs, digits, conclusion=index, exact=exact)
        # A side is also NaN where the balls have grown too wide, or too few bits leave a divisor around 0.
        if assessment.undefined.all() or (not assessment.finite.all() and is_sharp and bits >= _CHAOS_BITS):
            return Decision(Ruling.UNDEFINED, bits)
    is_close = bool(assessment.close.all())
    return Decision(Ruling.TOO_CLOSE, bits, is_lost=not (is_sharp or is_close), is_close=is_close)


def _past(arithmetic: Arithmetic, folds: Folds, step: int, expr: Basic) -> Value | Truth:
    return arithmetic.rational(step) if expr == TIME else folds[expr]


@lru_cache(maxsize=4)
def _start(setting: ProblemSetting, bits: int) -> Iterate:
    """The iterate at step 0. It is shared between claims, since the network's values there are the costly part."""
    model, kind = setting.model(Balls(bits)), _AtRest if is_at_rest(setting) else Iterate
    return kind(model, setting.weights(model, setting.problem.start[None]))


class _AtRest(Iterate):
    """An iterate whose gradient is known to be 0. Balls around terms that cancel could never show that."""

    @cached_property
    def gradient(self) -> Value:
        return self.arithmetic.array(np.zeros(self.w.shape))

    @cached_property
    def slope_steps(self) -> Value:
        return self.arithmetic.array(np.zeros(self.z.shape))

    def leaf(self, expr: Basic) -> Value | Truth:
        if isinstance(expr, change) and TIME not in parts(expr):
            return self.arithmetic.rational(0) * self.value(expr.args[0])
        return super().leaf(expr)


def is_at_rest(setting: ProblemSetting) -> bool:
    """Whether plain descent starts at w = 0 and the samples' pulls cancel there, as they do on XOR.

    Every output is f₀ there, so each neuron's gradient is a multiple of Σ y_i σ(−y_i f₀) x_i.
    """
    data, slope = setting.problem.data, setting.values[slope_at_zero]
    if setting.dynamics != PLAIN or setting.problem.start.any() or not Scope(Balls(64)).value(slope)[0].is_finite():
        return False
    return _sums_to_zero(data, data.y) and (setting.values[f_zero] == 0 or _sums_to_zero(data, np.ones(data.n)))


def _sums_to_zero(data: Dataset, signs: np.typing.NDArray[np.float64]) -> bool:
    """Whether the points, each times its sign, add up to exactly 0."""
    if data.exact is None:
        return not any(math.fsum(signs * column) for column in data.x.T)
    columns = zip(*data.exact, strict=True)
    return all(sympy.expand(sum(int(a) * x for a, x in zip(signs, xs, strict=True))) == 0 for xs in columns)


@dataclass
class Escalation:
    """The way from a float run, whose `last` step is given, to Arb.

    `first_met` has, for each condition of a fold, the step that first met it and the iterate there.
    """

    setting: ProblemSetting
    first_met: Mapping[Basic, tuple[int, Floats]]
    last: int
    stands_for_the_exact_run: bool
    """Whether an engine made the run. A user's loop stands for itself, so other steps than its own cannot clear it."""
    progress: Progress | None = None
    _restarts: dict[int, ProblemSetting] = field(default_factory=dict)
    _replayed: ExactRun | None = None
    """The latest run that has taken steps, which the next point of its claim may continue."""

    def decide(self, claim: Claim, point: DoubtfulStep, budget: float) -> tuple[Decision, ProblemSetting, int]:
        """The decision, with the setting and the step from its start at which it was reached.

        Claims hold from any start, so a stored iterate may serve as one, provided that the claim does not
        depend on what came before it.
        """
        spent = 0.0
        for origin, w in self.starts(claim, point):
            if origin not in self._restarts:
                self._restarts[origin] = self.setting.starting_at(w)
            restart, steps = self._restarts[origin], point.step - origin
            decision = self._run(claim, restart, steps).decide(steps, budget - spent, point.log_risk)
            spent += decision.cost
            if decision.outcome is not Ruling.UNMET:
                break
        return replace(decision, cost=spent), restart, steps

    def is_pointwise(self, claim: Claim) -> bool:
        """Whether the weights alone decide a claim on this run."""
        return claim.kind is Kind.POINTWISE and not self._follows_a_schedule(claim)

    def _follows_a_schedule(self, claim: Claim) -> bool:
        may_use_it = claim.is_about_steps or {stepsize, eta}.intersection(claim.parts) or own_observables(claim)
        return self.setting.dynamics.is_scheduled and bool(may_use_it)

    def _run(self, claim: Claim, restart: ProblemSetting, steps: int) -> ExactRun:
        if not steps:
            return ExactRun(claim, restart)
        if not (self._replayed and self._replayed.claim is claim and self._replayed.setting is restart):
            self._replayed = ExactRun(claim, restart)
        return self._replayed

    def starts(self, claim: Claim, point: DoubtfulStep) -> Iterator[tuple[int, Floats]]:
        """The steps from which the exact run may start, with their iterates, the nearest first."""
        is_timed = self._follows_a_schedule(claim) or (point.lag and self.setting.dynamics.is_scheduled)
        if point.w is None or is_timed or w_0 in claim.parts:
            yield 0, self.setting.problem.start
            return
        folds = [part for part in claim.parts if isinstance(part, FOLDS)]
        if claim.kind is Kind.POINTWISE or _only_waits(claim, folds):
            yield point.step - point.lag, point.w
        if claim.kind is Kind.POINTWISE:
            return
        hits = [self.first_met[fold.args[0]] for fold in folds if fold.args[0] in self.first_met]
        earliest = min(hits, key=lambda hit: hit[0], default=None)
        if earliest and earliest[0] <= point.step and is_shift_invariant(claim, folds):
            yield earliest
        else:
            yield 0, self.setting.problem.start


def _only_waits(claim: Claim, folds: list[Basic]) -> bool:
    """Whether a claim's only link to the past is a premise that some condition has been reached."""
    waits = {premise.condition for premise in claim.premises if isinstance(premise.condition, reached)}
    others = parts(*claim.conclusions, *(p.condition for p in claim.premises if p.condition not in waits))
    return TIME not in claim.parts and set(folds) <= waits and not any(isinstance(part, FOLDS) for part in others)


def is_shift_invariant(claim: Claim, folds: list[Basic]) -> bool:
    """Whether a claim reads the same if the run is cut to begin where a condition of its folds is first met."""
    if not all(isinstance(fold, first | reached) and TIME not in parts(fold.args[0]) for fold in folds):
        return False
    shift = sympy.Dummy(real=True)
    for condition in map(unfold, formulas(claim)):
        clocks = {TIME, *(fold for fold in condition.atoms(first) if fold.args[1] == TIME)}
        if condition.xreplace({clock: clock + shift for clock in clocks}).has(shift):
            return False
    return True
