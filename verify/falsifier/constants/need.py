"""The most that some searches and runs demand of an unknown constant."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice

from bounds.claim import Claim
from verify.checker.exact.certificate import read_setting
from verify.checker.exact.decision import CEILING_BITS, cost
from verify.falsifier.constants.failure import GREATEST, LEAST, Failure, within_reach
from verify.falsifier.constants.unknown import Unknown
from verify.falsifier.families import Unsearchable, families
from verify.falsifier.findings import verdict
from verify.falsifier.glances import Glance, glances
from verify.falsifier.regime import Regime
from verify.falsifier.survey import longer, look
from verify.falsifier.trial import Finding, Trial, attempt, trials
from verify.results.result import Result, Verdict, Violation

Test = Callable[[Claim], Result]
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
        self.unrefuted: list[Result] = []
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
            self.unrefuted.append(Result(self.unknown.at(_ONE), Verdict.UNTESTED, str(reason)))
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

    def _taken(self, result: Result, value: Fraction) -> Failure | None:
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


def _looked(glance: Glance, claim: Claim) -> Result:
    finding = look(claim, glance)
    return _judged(claim, finding) if "outcome" in finding else Result(claim, Verdict.UNTESTED, "")


def _attempted(trial: Trial, claim: Claim) -> Result:
    return _judged(claim, attempt(claim, trial))


def _judged(claim: Claim, finding: Finding) -> Result:
    violations = (Violation(**finding["violation"]),) if "violation" in finding else ()
    return replace(verdict(claim, [finding], None), violations=violations, remarks=())
