"""What ball arithmetic makes of the doubts about one claim: a refutation, an objection to a pass, or neither."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from bounds.arithmetic import Missing
from bounds.claim import Claim
from bounds.descent.vocabulary import max_margin
from simulations.data.margin import is_large
from verify.checker.doubts import Doubt, DoubtfulStep, Doubts
from verify.checker.exact.certificate import run_violation
from verify.checker.exact.decision import Decision, Escalation, Ruling
from verify.checker.exact.excerpts import is_unwieldy, refuted_excerpt
from verify.checker.problem_setting import OF_THE_MARGIN, ProblemSetting
from verify.results.result import Violation, conclusion_in_words, failure, sides_in_words

_CLEARED = (Ruling.HOLDS, Ruling.UNMET)
_FLAWS = {
    Doubt.UNDEFINED: "a side is undefined",
    Doubt.NOT_FINITE: "a side is undefined, or could not be enclosed",
    Doubt.TIED: "the sides of a strict inequality cannot be told apart. If they may be equal, state it with ≤",
}
_ROUGH_MARGIN = " On data this large, the margin γ along w* may be 1% below the best, with which the claim may hold."


class Finding(NamedTuple):
    """A step that speaks against the claim, and the detail that says how."""

    violation: Violation
    detail: str
    on_the_run: Violation | None = None
    """What floats saw on the whole run, if the violation is that of a few of its samples."""


class ExactCheck:
    """Takes the doubts about one claim to Arb, and keeps what speaks against it. Budgets are in seconds of `cost`."""

    def __init__(self, claim: Claim, scenario: str, doubts: Doubts) -> None:
        self.claim, self.setting, self.scenario, self.doubts = claim, doubts.setting, scenario, doubts
        self.overflow: DoubtfulStep | None = None
        """The step at which the run's numbers stopped being finite."""
        self.refutation: Finding | None = None
        self.outcomes: dict[int, Ruling] = {}
        self.cleared: list[tuple[DoubtfulStep, bool]] = []
        """The doubts that Arb has removed, each with whether the premises hold there."""
        self.close: set[int] = set()
        """The undecided steps that Arb has found too close to call."""
        self._suspicion: Finding | None = None
        self._flaws: dict[int, Finding] = {}
        """By step: what refutes nothing, and yet forbids a pass."""

    @property
    def objection(self) -> Finding | None:
        """What speaks against the claim without refuting it."""
        return self._suspicion or (self._flaws[min(self._flaws)] if self._flaws else None)

    def settle_suspects(self, escalation: Escalation | None, budget: float) -> None:
        """Certify, clear or leave as a suspicion each step at which floats show a violation."""
        suspects = list(self.doubts.suspects.values())
        if not suspects:
            return None
        first = suspects[0]
        if self.setting.assumed_by(self.claim):
            return self._suspect(first, f", but it {self.assumptions}.")
        if escalation is None and (rule := self.setting.dynamics.rule):
            return self._suspect(first, f". The steps of {rule} are known only as recorded, so it has no certificate.")
        if escalation is None or first.w is None:
            return self._suspect(first, ", but without a two-layer network's weights it cannot be certified.")
        was_shrunk = self._certify(escalation, suspects, budget)
        if self.refutation:
            return None
        for point in suspects:
            if (outcome := self.outcomes[point.step]) not in _CLEARED:
                in_vain = " No counterexample was found on a few of its samples." if was_shrunk else ""
                return self._suspect(point, f". It is neither certified nor cleared: {outcome.value}.{in_vain}")
        # Where floats could not tell whether the premises held, they saw no violation, and Arb has now cleared them.
        if (suspected := self.doubts.suspected) > len(suspects):
            return self._suspect(first, f". Arb cleared it, but was not asked about all {suspected:,} such steps.")
        if not any(point.is_met for point in suspects):
            return None
        if escalation.is_pointwise(self.claim):
            return self._suspect(first, ". Arb finds none at those weights, so floats are not accurate on this run.")
        return self._suspect(first, ". Exact descent from the same start parts from this run, and has none there.")

    def _certify(self, escalation: Escalation, suspects: list[DoubtfulStep], budget: float) -> bool:
        """Seek a certificate, and say whether smaller problems were tried.

        They go first if the run's own certificate would be unwieldy, and otherwise only if it is out of reach.
        """
        seen = [point for point in suspects if point.is_met and point.w is not None]
        if seen and is_unwieldy(escalation, self.claim, seen[0]):
            self._shrink(escalation, seen[0], budget)
            self.escalate(escalation, suspects, budget)
            return True
        self.escalate(escalation, suspects, budget)
        too_costly = [point for point in seen if self.outcomes.get(point.step) is Ruling.TOO_COSTLY]
        if too_costly and not self.refutation:
            self._shrink(escalation, too_costly[0], budget)
        return bool(too_costly)

    def _shrink(self, escalation: Escalation, point: DoubtfulStep, budget: float) -> None:
        if found := refuted_excerpt(escalation, self.claim, point, self.scenario, budget):
            excerpt, violation = found
            there = failure(self.claim, violation, f"at step {violation.step:,}")
            detail = f"{self._seen(point)}. The certificate is for {excerpt}. There, {there}. {violation.note}".strip()
            where = (
                f"floats show a violation at step {point.step:,} of the whole run, and the certificate is for {excerpt}"
            )
            # Its step and sides are the small problem's, so they must never be shown beside the whole run's name.
            scenario = f"a small problem cut from {self.scenario}"
            certified = replace(violation, scenario=scenario, where=f"{where}: {violation.where}")
            self.refutation = Finding(certified, detail, self._violation(point))

    def escalate(self, escalation: Escalation, points: Iterable[DoubtfulStep], budget: float) -> float:
        """Judge some points in Arb, each from the nearest start and the earliest first, and return what that cost."""
        spent = 0.0
        for point in sorted(points, key=lambda point: point.step):
            if point.w is not None and self._is_open(point):
                spent += self._decide(escalation, point, budget - spent).cost
        return spent

    def follow(self, escalation: Escalation, points: Iterable[DoubtfulStep], budget: float, all_or_none: bool) -> None:
        """Judge a backlog in order, until the budget ends or, with `all_or_none`, until a step stays undecided."""
        with suppress(Missing):  # An observable of a user's may ask for a past that its claim does not mention.
            for point in points:
                if self.refutation or (point.w is None and not escalation.stands_for_the_exact_run):
                    return
                if self._is_open(point):
                    if escalation.progress:
                        escalation.progress(f"{self.claim.id}, in ball arithmetic", point.step, escalation.last)
                    budget -= (decision := self._decide(escalation, point, budget)).cost
                    if decision.outcome is Ruling.TOO_COSTLY or decision.is_lost or point.step in self._flaws:
                        return
                if all_or_none and not self.has_judged(point.step):
                    return

    def has_judged(self, step: int) -> bool:
        """Whether Arb has cleared a step of the run, or found it too close to call."""
        return self.outcomes.get(step) in _CLEARED or step in self.close

    def _is_open(self, point: DoubtfulStep) -> bool:
        is_new = self.outcomes.get(point.step, Ruling.TOO_COSTLY) is Ruling.TOO_COSTLY and point.step not in self.close
        return is_new and not self.refutation and point.doubt is not Doubt.UNDEFINED

    def _decide(self, escalation: Escalation, point: DoubtfulStep, budget: float) -> Decision:
        decision, restart, steps = escalation.decide(self.claim, point, budget)
        outcome, step = decision.outcome, point.step
        violation = Violation(
            self.scenario, step, decision.lhs, decision.rhs, conclusion=decision.conclusion, exact=decision.exact
        )
        # The exact run and the stored iterates differ by rounding, so neither settles for the other what turns on that.
        is_exact = escalation.stands_for_the_exact_run
        if self.doubts.closely and point.doubt is not Doubt.FAILS and (steps < step if is_exact else steps > point.lag):
            if outcome is Ruling.REFUTED:
                where = "at the rounded weights of" if is_exact else "in exact descent from the start, at"
                seen = failure(self.claim, violation, f"{where} step {step:,} of {self.scenario}")
                other = "The exact run may meet it, but was not followed so far" if is_exact else "The loop may meet it"
                self._flaws[step] = Finding(violation, f"{seen}. {other}.")
            if outcome not in _CLEARED or point.doubt < Doubt.CLOSE:
                return decision
        self.outcomes[step] = outcome
        if outcome is Ruling.REFUTED:
            seen = failure(self.claim, violation, f"at step {step:,} of {self.scenario}")
            if self.setting.assumed_by(self.claim):
                self._flaws[step] = Finding(violation, f"{seen}, but that {self.assumptions}.")
            else:
                certified = run_violation(self.claim, restart, steps, decision, self.scenario, origin=step - steps)
                self.refutation = Finding(certified, f"{seen}. {certified.note}".strip())
        elif outcome is Ruling.UNDEFINED:
            # Around an overflow, a side may be too large even for Arb.
            if not (self.overflow and step >= self.overflow.step - 1):
                self._flaw(DoubtfulStep(step, Doubt.NOT_FINITE, is_met=True))
        elif outcome in _CLEARED:
            self.cleared.append((point, outcome is Ruling.HOLDS))
        elif decision.is_close and point.doubt < Doubt.CLOSE:
            self.close.add(step)
        return decision

    def find_flaws(self, is_complete: bool) -> None:
        """Note the steps left open at which the claim may have no value, or a strict inequality may fail.

        A violation on a float run that has left the exact one counts too, unless Arb `is_complete` on the exact one.
        """
        for point in self.doubts.samples.values():
            is_flaw = {
                Doubt.UNDEFINED: True,
                Doubt.NOT_FINITE: self.doubts.closely,
                Doubt.TIED: self.doubts.closely or point.w is not None,
            }
            if is_flaw.get(point.doubt) and not self.has_judged(point.step):
                self._flaw(point)
        if (late := self.doubts.late_failure) and not is_complete:
            changed = f"But rounding changes the run from step {self.doubts.unreliable_from:,} on"
            detail = f"{self._seen(late)}. {changed}, and the exact one could not be decided at all its steps."
            self._flaws.setdefault(late.step, Finding(self._violation(late), detail))

    def _flaw(self, point: DoubtfulStep) -> None:
        detail = (
            f"At step {point.step:,} the premises {'hold' if point.is_met else 'may hold'}, but {_FLAWS[point.doubt]}."
        )
        self._flaws.setdefault(point.step, Finding(self._violation(point), detail))

    def _suspect(self, point: DoubtfulStep, sequel: str) -> None:
        self._suspicion = Finding(self._violation(point), self._seen(point) + sequel + self._on_the_margin)

    def _seen(self, point: DoubtfulStep) -> str:
        violation = self._violation(point)
        said = conclusion_in_words(self.claim, violation), sides_in_words(self.claim, violation)
        what = ", with ".join(filter(None, said))
        return f"Floats show a violation at step {point.step:,} of {self.scenario} ({what})"

    def _violation(self, point: DoubtfulStep) -> Violation:
        return Violation(self.scenario, point.step, point.lhs, point.rhs, conclusion=point.conclusion)

    @property
    def _on_the_margin(self) -> str:
        """The caveat on a violation that a better γ or w* might remove."""
        is_rough = isinstance(self.setting, ProblemSetting) and is_large(self.setting.problem.data)
        return _ROUGH_MARGIN if is_rough and (OF_THE_MARGIN - {max_margin}).intersection(self.claim.parts) else ""

    @property
    def assumptions(self) -> str:
        """A phrase that names the unproved constants on which the claim rests."""
        return f"rests on constants that are assumed, not proved: {', '.join(self.setting.assumed_by(self.claim))}"
