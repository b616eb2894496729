"""What counterexamples demand of the unknown constant of a claim about descent.

unknown   the claim with its constant, and with a number in its place
failure   one counterexample: how far the constant can move before it stops being one, with a proof
growth    whether a counterexample demands ever more as its problem is stretched
need      the strongest demand of many searches and runs
answer    that demand as a result, and in words
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from bounds.claim import Claim
from bounds.text import in_full
from verify.checker.exact.certificate import read_setting, run_violation
from verify.checker.exact.decision import CEILING_BITS, cost, decide_at
from verify.falsifier.regime import Regime, Unsearchable, families
from verify.falsifier.survey import Glance, glances, longer, look
from verify.falsifier.trial import Finding, Trial, attempt, trials, verdict
from verify.falsifier.unknown_constant import GREATEST, LEAST, Failure, Unknown, growth, within_reach
from verify.results.constants import NeededConstant
from verify.results.merge import merge
from verify.results.result import Judgement, Verdict, Violation

# JOINED The most that some searches and runs demand of an unknown constant.


Test = Callable[[Claim], Judgement]
"""One trial, glance or run, which judges the claim with some value of its constant."""

_ONE = Fraction(1)
_FINEST, _COARSEST = 1e-3, 8.0  # How far beyond the bound a test is tried, in the logarithm of the constant.
_DEAR = 6.0  # A counterexample that costs this many seconds of the cost model is not improved on by its own test.


class Need:
    """Raises a bound on the constant with each test that it is given, for as long as that test refutes the claim.

    The claim fails for the `bound` and for every positive value below it, or above it if `sign` is −1.
    """

    def __init__(self, unknown: Unknown, regime: Regime, timeout: float) -> None:
        self.unknown, self.regime, self.timeout = unknown, regime, timeout
        self.sign, self.bound = 0, _ONE
        self.best: tuple[Failure, Violation] | None = None
        self.stray: tuple[Fraction, Violation] | None = None
        """A value and its counterexample, which shows that the claim is not monotone in the constant."""
        self.unproved: tuple[Fraction, Violation] | None = None
        """A value and its counterexample, of which the prover could not say what other values it refutes."""
        self.none_works = False
        self.unrefuted: list[Judgement] = []
        """What the tests gave while there was no bound."""
        self.doubted: dict[str, Fraction] = {}
        """By scenario: a value that it may refute, but which moved no bound."""

    @property
    def is_settled(self) -> bool:
        """Whether no further test could change the answer."""
        is_spent = self.bound == (GREATEST if self.sign > 0 else LEAST)
        return self.none_works or self.stray is not None or is_spent

    def searches(self, seed: int, count: int) -> Iterator[Test]:
        """The tests that `falsify` makes: its first pass, and `count` trials."""
        try:
            kinds = families(self.unknown.at(_ONE), self.regime)
        except Unsearchable as reason:
            self.unrefuted.append(Judgement(self.unknown.at(_ONE), Verdict.UNTESTED, str(reason)))
            return
        planned = [glance._replace(worst=True) for glance in glances(self.unknown.at(_ONE), kinds, seed)]
        yield from (partial(_looked, glance) for glance in planned)
        for trial in islice(trials(self.unknown.at(_ONE), kinds, seed), count):
            yield partial(_attempted, trial)
        if any(glance.structure.steps for glance in planned):
            looks = [look(self.unknown.at(self._beyond(_FINEST)), glance) for glance in planned]
            yield from (partial(_looked, glance) for glance in longer(planned, looks))

    def heed(self, test: Test) -> None:
        """Move the bound as far as this test can, in strides that lengthen while it refutes and shorten when not."""
        if not (self.sign or self._opened(test)):
            return
        stride = _FINEST
        while stride >= _FINEST and not self.is_settled:
            value = self._beyond(stride)
            if not (failure := self._taken(test(self.unknown.at(value)), value)):
                stride /= 4
            elif cost(failure.setting, failure.step, 0) > _DEAR and self.best:
                self.doubted[self.best[1].scenario] = self._beyond(_FINEST)
                return
            else:
                stride = min(4 * stride, _COARSEST)

    def _opened(self, test: Test) -> bool:
        """Look for a first counterexample, which tells in which direction the constant is to move."""
        is_in_a_premise = any(self.unknown.is_in(premise.condition) for premise in self.unknown.claim.premises)
        for value in (_ONE, LEAST, GREATEST):
            result = test(self.unknown.at(value))
            if self._taken(result, value):
                return True
            self.unrefuted.append(result)
            if result.topic == "nearest miss" and not is_in_a_premise:
                break
        return False

    def _beyond(self, stride: float) -> Fraction:
        return within_reach(self.bound * Fraction(math.exp(self.sign * stride)), self.sign or 1)

    def _taken(self, result: Judgement, value: Fraction) -> Failure | None:
        """Take what a test found with one value. Its counterexample is returned if that moves or ends the search."""
        if (violation := next(iter(result.violations), None)) is None:
            return None
        if stored := violation.certificate:
            bits = min(2 * stored["bits"], CEILING_BITS)
            failure = Failure(self.unknown, read_setting(result.claim, stored), stored["step"], bits, self.timeout)
            if self._moves(failure, violation, value):
                return failure
            self.unproved = value, violation
        self.doubted[violation.scenario] = value
        return None

    def _moves(self, failure: Failure, violation: Violation, value: Fraction) -> bool:
        proofs = {side: failure.refutes_up_to(value, side) for side in ((self.sign,) if self.sign else (1, -1))}
        if sign := next((side for side in proofs if proofs[side]), 0):
            end, edge = GREATEST if sign > 0 else LEAST, failure.edge(value, sign)
            self.none_works = edge == end and bool(failure.refutes_up_to(value, -sign))
            if edge != end and failure.refutes(end):
                self.stray = value, violation
            else:
                reaches = not self.none_works and failure.refutes_up_to(edge, sign)
                self.sign, self.bound, self.best = sign, edge if reaches else value, (failure, violation)
        elif all(proof is False for proof in proofs.values()):
            self.stray = value, violation
        return bool(sign or self.stray)


def _looked(glance: Glance, claim: Claim) -> Judgement:
    finding = look(claim, glance)
    return _judged(claim, finding) if "outcome" in finding else Judgement(claim, Verdict.UNTESTED, "")


def _attempted(trial: Trial, claim: Claim) -> Judgement:
    return _judged(claim, attempt(claim, trial))


def _judged(claim: Claim, finding: Finding) -> Judgement:
    violations = (Violation(**finding["violation"]),) if "violation" in finding else ()
    return replace(verdict(claim, [finding], None), violations=violations, remarks=())


# JOINED What a `Need` has shown, as a result and in words.


def answer(need: Need, effort: str) -> NeededConstant:
    """The answer, once the tests that `effort` names have been made."""
    name = need.unknown.symbol.name
    if need.stray:
        return _without_a_bound(
            need, f"The claim does not seem to be monotone in {name}, so no bound is given.", *need.stray
        )
    if need.best:
        return _bounded(need, effort, *need.best)
    if need.unproved:
        return _without_a_bound(need, f"No whole range of {name} was shown to fail.", *need.unproved)
    results = merge([[result for result in reversed(need.unrefuted) if result.detail]])
    result = max(results, key=lambda result: result.points)
    values = f"{name} = {in_full(LEAST)}, 1 or {in_full(GREATEST)}"
    opening = f"No bound on {name} was found: {effort} did not refute the claim for {values}."
    if result.verdict is Verdict.UNTESTED:
        opening = f"Nothing was tested, so nothing is known of {name}."
    return _stated(need, result, [opening, f"For {result.claim.id}: {result.detail}", *_doubts(need)])


def _without_a_bound(need: Need, reason: str, value: Fraction, violation: Violation) -> NeededConstant:
    fails = f"It fails for {need.unknown.symbol} = {in_full(value)} {_place(violation)}."
    return _stated(need, _refutation(need, value, violation), [reason, fails])


def _bounded(need: Need, effort: str, failure: Failure, seen: Violation) -> NeededConstant:
    name, bound, problem = need.unknown.symbol.name, in_full(need.bound), failure.setting.problem
    result = _refutation(need, need.bound, witness := _witness(need, failure, seen))
    if need.none_works:
        sentences = [
            f"No positive {name} makes the claim true. Zero and negative values were not tried.",
            f"It fails for every positive {name} {_place(witness)}.",
        ]
        return _stated(need, result, sentences, problem=problem, none_works=True)
    needs, fails, kind, end = (">", "≤", "a lower", "low") if need.sign > 0 else ("<", "≥", "an upper", "high")
    grows = list(_growth(need, failure))
    sentences = [
        f"The claim needs {name} {needs} {bound}.",
        f"This is only {kind} bound, from {effort}: no {name} was shown to work.",
        *grows,
        f"It fails for every positive {name} {fails} {bound} {_place(witness)}.",
        *_doubts(need),
    ]
    return _stated(need, result, sentences, **{end: need.bound}, problem=problem, seems_unbounded=bool(grows))


def _stated(need: Need, result: Judgement, sentences: list[str], **known: Any) -> NeededConstant:
    notes = [violation.note for violation in result.violations if violation.note]
    result = need.regime.noted(replace(result, detail=" ".join([*sentences, *notes])))
    return replace(NeededConstant(need.unknown.symbol.name, need.sign >= 0, None, None, result.detail, result), **known)


def _refutation(need: Need, value: Fraction, violation: Violation) -> Judgement:
    return Judgement(need.unknown.at(value), Verdict.REFUTED, "", points=1, violations=(violation,))


def _witness(need: Need, failure: Failure, seen: Violation) -> Violation:
    """A counterexample, with the sides and the certificate that it has at the bound itself."""
    claim = need.unknown.at(need.bound)
    decision = decide_at(claim, failure.setting, failure.step, failure.bits)
    skipped = (seen.step or 0) - failure.step
    source = f"{seen.scenario}, started again from its step {skipped:,}" if skipped else seen.scenario
    return replace(
        run_violation(claim, failure.setting, failure.step, decision, source), where=seen.where, inputs=seen.inputs
    )


def _growth(need: Need, failure: Failure) -> Iterator[str]:
    opening = f"It seems that no {need.unknown.symbol} will do"
    if need.is_settled:
        yield f"{opening}, since it fails for the last value that is tried."
    elif stretch := growth(failure, need.bound, need.sign, need.regime):
        yield f"{opening}: the bound moves on to {in_full(stretch[1])} when {stretch[0]}, and does not slow down."


def _doubts(need: Need) -> Iterator[str]:
    for scenario, value in need.doubted.items():
        if not need.sign or value**need.sign > need.bound**need.sign:
            yield f"It may also fail for {need.unknown.symbol} = {in_full(value)} ({scenario}), which was left open."


def _place(violation: Violation) -> str:
    return (
        f"at step {violation.step:,} with {violation.where} ({violation.scenario}), where {violation.lhs} stands "
        f"against {violation.rhs}"
    )
