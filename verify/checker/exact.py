"""A claim at one step of the exact trajectory, in Arb at rising precision. This alone refutes."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import mpmath
import numpy as np
from flint import arb
from sympy import Basic

from bounds.arithmetic import Balls, Truth, Value
from bounds.claim import TIME, Claim
from bounds.iterate import Iterate
from verify.checker.assessment import Assessment
from verify.checker.history import History
from verify.setting import Setting

FIRST_BITS, CHAOS_BITS, CEILING_BITS = 128, 2048, 2**17


class Outcome(Enum):
    REFUTED = "every premise holds and a conclusion fails"
    HOLDS = "the conclusion holds"
    UNMET = "a premise fails"
    UNDEFINED = "a side is undefined"
    TOO_CLOSE = "the enclosures still overlap at the precision ceiling"
    TOO_COSTLY = "the exact replay would take too long"


@dataclass(frozen=True)
class Decision:
    """`lhs` and `rhs` are the sides of the conclusion that fails, at its worst sample."""

    outcome: Outcome
    bits: int = 0
    lhs: str = ""
    rhs: str = ""
    cost: float = 0.0


def decide(claim: Claim, setting: Setting, step: int, budget: float = float("inf"), log_risk: float = 0.0) -> Decision:
    """Judge a claim after `step` exact steps from the start of the setting's problem.

    The `budget` is in seconds of a cost model, not of a clock, so that verdicts are repeatable. `log_risk`
    is about log L there: the lower the risk, the more bits cancel.
    """
    spent, decision = 0.0, Decision(Outcome.TOO_COSTLY)
    for bits in _precisions(step, log_risk):
        if spent + (price := cost(setting, step, bits)) > budget:
            return Decision(Outcome.TOO_COSTLY, cost=spent)
        spent += price
        decision = decide_at(claim, setting, step, bits)
        if decision.outcome in (Outcome.REFUTED, Outcome.HOLDS, Outcome.UNMET):
            break
    return Decision(decision.outcome, decision.bits, decision.lhs, decision.rhs, spent)


def decide_at(claim: Claim, setting: Setting, step: int, bits: int) -> Decision:
    at = _iterate(claim, setting, step, bits)
    assessment = Assessment(claim, setting, at, np.array([step]))
    if assessment.met.no.all():
        return Decision(Outcome.UNMET, bits)
    if assessment.met.yes.all():
        if assessment.holds.yes.all():
            return Decision(Outcome.HOLDS, bits)
        for conclusion, link in zip(claim.conclusions, assessment.links, strict=True):
            if link.no.any():
                small, large, fails = np.broadcast_arrays(at.value(conclusion.lhs), at.value(conclusion.rhs), link.no)
                with at.arithmetic.active():
                    sides = max(zip(small[fails], large[fails], strict=True), key=lambda s: abs(s[0] - s[1]).mid())
                    return Decision(Outcome.REFUTED, bits, *_decimals(*sides))
        # A side is also NaN where the balls have grown too wide, or too few bits leave a divisor around 0.
        if assessment.undefined.all() or (not assessment.finite.all() and bits >= CHAOS_BITS and _is_sharp(at.w, bits)):
            return Decision(Outcome.UNDEFINED, bits)
    return Decision(Outcome.TOO_CLOSE, bits)


def _is_sharp(weights: Value, bits: int) -> bool:
    """Whether the steps so far have left half of the precision."""
    return all(ball.rel_one_accuracy_bits() >= bits // 2 for ball in weights.flat)


def cost(setting: Setting, step: int, bits: int) -> float:
    """Roughly the seconds that `decide_at` takes."""
    assert setting.problem is not None
    (n, d), m = setting.problem.data.x.shape, setting.problem.network.width
    per_step = 1e-3 + (20e-6 * (n + d / 4) * m + 5e-6 * n * d) * max(1.0, bits / 512) ** 1.5
    return float((step + 2) * per_step)


def _precisions(step: int, log_risk: float) -> Iterator[int]:
    # A second-order term in one step is L² of the whole, and balls lose up to 1.6 bits a step in chaos.
    needed = int(3 * max(0.0, -log_risk)) + 256
    cap = min(CEILING_BITS, max(CHAOS_BITS, 2 * step, needed))
    yield FIRST_BITS
    bits = max(4 * FIRST_BITS, needed)
    while bits < cap:
        yield bits
        bits *= 4
    if needed <= CEILING_BITS:
        yield cap


def _iterate(claim: Claim, setting: Setting, step: int, bits: int) -> Iterate:
    start = _start(setting, bits)
    arithmetic, history = start.arithmetic, History.of(start.arithmetic, [claim])
    if step == 0 and TIME not in claim.parts and not history.folds:
        return start
    w = start.w
    for now in range(step + 1):

        def past(expr: Basic, now: int = now) -> Value | Truth:
            return arithmetic.rational(now) if expr == TIME else history[expr]

        at = Iterate(start.model, w, past)
        history.absorb(at, np.array([now]))
        if now < step:
            w = at.next.w
    return at


@lru_cache(maxsize=4)
def _start(setting: Setting, bits: int) -> Iterate:
    """Shared between claims, since the network's values there are the dear part."""
    assert setting.problem is not None
    model = setting.model(Balls(bits))
    return Iterate(model, setting.weights(model, setting.problem.start[None]))


def _decimals(small: arb, large: arb) -> tuple[str, str]:
    """Both sides, to as many digits as it takes to tell them apart."""
    numbers = [mpmath.mpf(tuple(map(int, side.mid().man_exp())), prec=400) for side in (small, large)]
    if small.overlaps(large):  # Algebra found them equal, so any digits that differ are rounding errors.
        return mpmath.nstr(numbers[0], 12), mpmath.nstr(numbers[0], 12)
    for digits in (12, 24, 48, 96):
        lhs, rhs = (mpmath.nstr(number, digits) for number in numbers)
        if lhs != rhs:
            break
    return lhs, rhs
