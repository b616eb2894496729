"""The most that some searches and runs demand of an unknown constant."""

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
from verify.falsifier.constants.failure import GREATEST, LEAST, Failure, within_reach
from verify.falsifier.constants.growth import growth
from verify.falsifier.constants.unknown import Unknown
from verify.falsifier.families import Unsearchable, families
from verify.falsifier.findings import verdict
from verify.falsifier.regime import Regime
from verify.falsifier.survey import Glance, glances, longer, look
from verify.falsifier.trial import Finding, Trial, attempt, trials
from verify.results.constants import NeededConstant
from verify.results.merge import merge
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
        """A counterexample that was not shown to refute all the values to one side of its own."""
        self.none_works = False
        self._unrefuted: list[Result] = []
        self._doubted: dict[str, Fraction] = {}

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
            self._unrefuted.append(Result(self.unknown.at(_ONE), Verdict.UNTESTED, str(reason)))
            return
        planned = [glance._replace(worst=True) for glance in glances(self.unknown.at(_ONE), kinds, seed)]
        yield from (partial(_looked, glance) for glance in planned)
        for trial in islice(trials(self.unknown.at(_ONE), kinds, seed), count):
            yield partial(_attempted, trial)
        if planned[0].structure.steps:
            looks = [look(self.unknown.at(self._beyond(_FINEST)), glance) for glance in planned]
            yield from (partial(_looked, glance) for glance in longer(planned, looks))

    def heed(self, test: Test) -> None:
        """Move the bound as far as this test can, in strides that lengthen while it refutes and shorten when not."""
        if not (self.sign or self._opened(test)):
            return
        stride = _FINEST
        while stride >= _FINEST and not self.is_settled:
            if not (failure := self._refuted(test, self._beyond(stride))):
                stride /= 4
            elif cost(failure.setting, failure.step, 0) > _DEAR and self.best:
                self._doubted[self.best[1].scenario] = self._beyond(_FINEST)
                return
            else:
                stride = min(4 * stride, _COARSEST)

    def found(self, effort: str) -> NeededConstant:
        """The answer. `effort` names the tests that were made."""
        name = self.unknown.symbol.name
        more: dict[str, Any] = {}
        if self.stray:
            result = self._refutation(*self.stray)
            sentences = [
                f"The claim does not seem to be monotone in {name}, so no {name} is best.",
                f"It fails for {name} = {in_full(self.stray[0])} {_place(self.stray[1])}.",
                "That case was not shown to refute just the values to one side of a bound.",
            ]
        elif self.best is None:
            (result,) = merge([[result for result in reversed(self._unrefuted) if result.detail]])
            values = f"{name} = {in_full(LEAST)}, 1 or {in_full(GREATEST)}"
            sentences = [
                f"Nothing was tested, so nothing is known of {name}."
                if result.verdict is Verdict.UNTESTED
                else f"No bound on {name} was found: {effort} did not refute the claim for {values}.",
                f"For example, with {name} = 1: {result.detail}",
                *self._doubts(),
            ]
        else:
            result = self._refutation(self.bound, witness := self._witness(*self.best))
            grows = "" if self.none_works else self._growth(self.best[0])
            sentences = [*self._bounded(effort), grows, f"It fails for {self._range} {_place(witness)}."]
            sentences += self._doubts()
            more = {"problem": self.best[0].setting.problem, "seems_unbounded": bool(grows)}
        result = self.regime.noted(replace(result, detail=" ".join(filter(None, sentences))))
        bound = self.bound if self.best and not (self.stray or self.none_works) else None
        low, high = (None, bound) if self.sign < 0 else (bound, None)
        return NeededConstant(name, self.sign >= 0, low, high, result.detail, result, self.none_works, **more)

    def _bounded(self, effort: str) -> Iterator[str]:
        name = self.unknown.symbol.name
        if self.none_works:
            yield f"No {name} makes the claim true."
        else:
            yield f"The claim needs {name} {'>' if self.sign > 0 else '<'} {in_full(self.bound)}."
            end = "a lower" if self.sign > 0 else "an upper"
            yield f"This is only {end} bound, from {effort}: no {name} was shown to work."

    @property
    def _range(self) -> str:
        side = "" if self.none_works else f" {'≤' if self.sign > 0 else '≥'} {in_full(self.bound)}"
        return f"every positive {self.unknown.symbol}{side}"

    def _opened(self, test: Test) -> bool:
        """Look for a first counterexample, which tells in which direction the constant is to move."""
        if self._refuted(test, _ONE):
            return True
        premises = (premise.condition for premise in self.unknown.claim.premises)
        is_hopeless = self._unrefuted[-1].topic == "nearest miss" and not any(map(self.unknown.is_in, premises))
        return not is_hopeless and any(self._refuted(test, value) for value in (LEAST, GREATEST))

    def _beyond(self, stride: float) -> Fraction:
        return within_reach(self.bound * Fraction(math.exp(self.sign * stride)), self.sign or 1)

    def _refuted(self, test: Test, value: Fraction) -> Failure | None:
        """Make a test with one value, and take what bound its counterexample gives, if it has one."""
        result = test(claim := self.unknown.at(value))
        violation = next(iter(result.violations), None)
        if violation is None or violation.certificate is None:
            if violation:
                self._doubted[violation.scenario] = value
            if value == _ONE:
                self._unrefuted.append(result)
            return None
        stored = violation.certificate
        bits = min(2 * stored["bits"], CEILING_BITS)
        failure = Failure(self.unknown, read_setting(claim, stored), stored["step"], bits, self.timeout)
        self._take(failure, violation, value)
        return failure

    def _take(self, failure: Failure, violation: Violation, value: Fraction) -> None:
        sides = (self.sign,) if self.sign else (1, -1)
        if sign := next((side for side in sides if failure.refutes_up_to(value, side)), 0):
            end, edge = GREATEST if sign > 0 else LEAST, failure.edge(value, sign)
            self.none_works = edge == end and failure.refutes_up_to(value, -sign)
            if self.none_works or ((edge == end or not failure.refutes(end)) and failure.refutes_up_to(edge, sign)):
                self.sign, self.bound, self.best = sign, value if self.none_works else edge, (failure, violation)
                return
        self.stray = value, violation

    def _witness(self, failure: Failure, seen: Violation) -> Violation:
        """A counterexample, with the sides and the certificate that it has at the bound itself."""
        claim = self.unknown.at(self.bound)
        decision = decide_at(claim, failure.setting, failure.step, failure.bits)
        skipped = (seen.step or 0) - failure.step
        source = f"{seen.scenario}, started again from its step {skipped:,}" if skipped else seen.scenario
        return replace(run_violation(claim, failure.setting, failure.step, decision, source), where=seen.where)

    def _refutation(self, value: Fraction, violation: Violation) -> Result:
        return Result(self.unknown.at(value), Verdict.REFUTED, "", points=1, violations=(violation,))

    def _growth(self, failure: Failure) -> str:
        opening = f"It seems that no {self.unknown.symbol} is enough"
        if self.is_settled:
            return f"{opening}, since it fails for the last value that is tried."
        if stretch := growth(failure, self.bound, self.sign, self.regime):
            return f"{opening}: the bound moves on to {in_full(stretch[1])} when {stretch[0]}, and does not slow down."
        return ""

    def _doubts(self) -> Iterator[str]:
        for scenario, value in self._doubted.items():
            if not self.sign or value**self.sign > self.bound**self.sign:
                yield (
                    f"In {scenario} the claim may also fail for {self.unknown.symbol} = {in_full(value)}, but that "
                    "was not settled in ball arithmetic."
                )


def _looked(glance: Glance, claim: Claim) -> Result:
    finding = look(claim, glance)
    return _judged(claim, finding) if "outcome" in finding else Result(claim, Verdict.UNTESTED, "")


def _attempted(trial: Trial, claim: Claim) -> Result:
    return _judged(claim, attempt(claim, trial))


def _judged(claim: Claim, finding: Finding) -> Result:
    violations = (Violation(**finding["violation"]),) if "violation" in finding else ()
    return replace(verdict(claim, [finding], None), violations=violations, remarks=())


def _place(violation: Violation) -> str:
    return (
        f"at step {violation.step:,} with {violation.where} ({violation.scenario}), where {violation.lhs} stands "
        f"against {violation.rhs}"
    )
