"""A claim at steps of the exact trajectory, in Arb at rising precision. This alone refutes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

import mpmath
import numpy as np
from flint import arb

from bounds.claim import Claim
from verify.checker.assessment import Assessment
from verify.checker.exact.path import ExactPath
from verify.checker.problem_setting import ProblemSetting

FIRST_BITS, CHAOS_BITS, CEILING_BITS = 128, 2048, 2**17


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


class ExactRun:
    """Judges a claim along the exact trajectory. Asked about rising steps, it takes each step once per precision."""

    def __init__(self, claim: Claim, setting: ProblemSetting) -> None:
        self.claim, self.setting = claim, setting
        self._paths: dict[int, ExactPath] = {}

    def decide(self, step: int, budget: float = math.inf, log_risk: float = 0.0) -> Decision:
        """Judge the claim after `step` exact steps from the start of the setting's problem.

        The `budget` is in seconds of a cost model, not of a clock, so that verdicts are repeatable. `log_risk`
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
                small, large, fails = np.broadcast_arrays(at.value(conclusion.lhs), at.value(conclusion.rhs), link.no)
                with at.arithmetic.active():
                    sides = max(zip(small[fails], large[fails], strict=True), key=lambda s: abs(s[0] - s[1]).mid())
                    return Decision(Ruling.REFUTED, bits, *_decimals(*sides), conclusion=index)
        # A side is also NaN where the balls have grown too wide, or too few bits leave a divisor around 0.
        if assessment.undefined.all() or (not assessment.finite.all() and is_sharp and bits >= CHAOS_BITS):
            return Decision(Ruling.UNDEFINED, bits)
    is_close = bool(assessment.close.all())
    return Decision(Ruling.TOO_CLOSE, bits, is_lost=not (is_sharp or is_close), is_close=is_close)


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
    cap = min(CEILING_BITS, max(CHAOS_BITS, _rounded_up(2 * step), needed))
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
