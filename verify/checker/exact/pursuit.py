"""What ball arithmetic makes of the doubts about one claim: a refutation, an objection to a pass, or neither."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from bounds.claim import Claim
from simulations.data.margin import is_dear
from verify.checker.doubts import Doubt, DoubtfulStep, Doubts
from verify.checker.exact.certificate import run_violation
from verify.checker.exact.decision import Decision, Ruling
from verify.checker.exact.escalation import CHAOS_BUDGET, Escalation
from verify.checker.exact.shrinking import is_unwieldy, shrunk
from verify.checker.needs import OF_THE_MARGIN
from verify.checker.problem_setting import ProblemSetting
from verify.results.failure import failure, inequality, values
from verify.results.result import Violation

_CLEARED = (Ruling.HOLDS, Ruling.UNMET)
_FLAWS = {
    Doubt.UNDEFINED: "a side is undefined",
    Doubt.NOT_FINITE: "a side is undefined, or could not be enclosed",
    Doubt.TIED: "the sides of a strict inequality cannot be told apart. If they may be equal, state it with ≤",
}
_WITHIN_ROUNDING = (
    " That is within rounding, and is certified from a rounded iterate: the claim is false, but the exact run from w₀ "
    "may meet it there."
)
_ROUGH_MARGIN = " On data this large, the margin γ along w* may be 1% below the best, with which the claim may hold."


class Finding(NamedTuple):
    """A step that speaks against the claim, and the detail that says how."""

    violation: Violation
    detail: str
    on_the_run: Violation | None = None
    """What floats saw on the whole run, if the violation is that of a few of its samples."""


class Pursuit:
    """Takes the doubts about one claim to Arb, and keeps what speaks against the claim.

    Budgets are in the seconds of the exact replay's cost model.
    """

    def __init__(self, claim: Claim, scenario: str, doubts: Doubts) -> None:
        self.claim, self.setting, self.scenario, self.doubts = claim, doubts.setting, scenario, doubts
        self.overflow: DoubtfulStep | None = None
        """The step at which the run's numbers stopped being finite."""
        self.refutation: Finding | None = None
        self.remarks: tuple[str, ...] = ()
        """What a pass should say about itself."""
        self.outcomes: dict[int, Ruling] = {}
        self.cleared: list[tuple[DoubtfulStep, bool]] = []
        """The doubts that Arb has removed, each with whether the premises hold there."""
        self._suspicion: Finding | None = None
        self._flaws: dict[int, Finding] = {}
        """By step: what refutes nothing, and yet forbids a pass."""
        self._restarted_for: int | None = None
        """The step of the run that is refuted, if that was done from a stored iterate."""
        self._met: set[int] | None = None
        """The steps at which the exact trajectory from w₀ meets the claim, once it has been followed."""

    @property
    def objection(self) -> Finding | None:
        """What speaks against the claim without refuting it."""
        return self._suspicion or (self._flaws[min(self._flaws)] if self._flaws else None)

    def follow_chaos(self, escalation: Escalation, parting: int) -> None:
        """Judge the exact trajectory too, since rounding changes the run from this step on.

        A refutation from a stored iterate after that step gives way, if the exact trajectory has something to say.
        """
        restarted, step = self.refutation, self._restarted_for
        if restarted and (step is None or step < parting):
            return
        self.refutation = None
        cleared = self._follow(escalation, CHAOS_BUDGET) if self._met is None else self._met
        changes = f"Rounding changes the run of {self.scenario} from step {parting:,} on"
        if self.refutation:
            return
        if restarted and step in cleared:
            detail = (
                f"{restarted.detail} But {changes[0].lower()}{changes[1:]}, and the exact one meets the claim there."
            )
            self._suspicion = Finding(replace(restarted.violation, certificate=None), detail)
        elif restarted:
            self.refutation = restarted
        elif len(cleared) <= escalation.last:
            self.remarks += (f"{changes}, and the exact one was decided at {len(cleared):,} of its steps.",)

    def settle_suspects(self, escalation: Escalation | None, budget: float) -> None:
        """Certify, clear or leave as a suspicion each step at which floats show a violation."""
        suspects = sorted(self.doubts.suspects.values(), key=lambda point: point.step)
        if not suspects:
            return None
        first, suspected = suspects[0], int(self.doubts.counts[Doubt.FAILS])
        if self.setting.assumed_by(self.claim):
            return self._suspect(first, f", but it {self.assumptions}.")
        if escalation is None and (rule := self.setting.dynamics.rule):
            return self._suspect(first, f". The steps of {rule} are known only as recorded, so it has no certificate.")
        if escalation is None or first.w is None:
            return self._suspect(first, ", but without a two-layer network's weights it cannot be certified.")
        spent, was_shrunk = self._certify(escalation, suspects, budget)
        if self.refutation:
            return None
        for point in suspects:
            if (outcome := self.outcomes[point.step]) not in _CLEARED:
                in_vain = " No counterexample was found on a few of its samples." if was_shrunk else ""
                return self._suspect(point, f". It is neither certified nor cleared: {outcome.value}.{in_vain}")
        # Where floats could not tell whether the premises held, they saw no violation, and Arb has now cleared them.
        is_seen = any(point.counted for point in suspects)
        if suspected == len(suspects) and not is_seen:
            return None
        is_pointwise = escalation.is_pointwise(self.claim)
        if suspected > len(suspects) and (is_pointwise or not escalation.stands_for_the_exact_run):
            return self._suspect(first, f". Arb cleared it, but was not asked about all {suspected:,} such steps.")
        if is_pointwise:
            return self._suspect(first, ". Arb finds none at those weights, so floats are not accurate on this run.")
        if not escalation.stands_for_the_exact_run:
            return self._suspect(first, ". Exact descent from the same start parts from the loop, and has none there.")
        # In a chaotic phase the exact run fails at other steps than the float one, if at all.
        if (cleared := len(self._follow(escalation, budget - spent))) <= escalation.last:
            known = f"meets the claim there, but was decided at only {cleared:,} of its steps"
            return self._suspect(first, f". The exact trajectory {known}.")
        if is_seen:
            self.remarks += (
                f"Floats suspected {suspected:,} of the steps of {self.scenario}, but the exact trajectory parts from "
                "the float one and meets the claim at every step.",
            )
        return None

    def _certify(self, escalation: Escalation, suspects: list[DoubtfulStep], budget: float) -> tuple[float, bool]:
        """Seek a certificate. Returns what the run's own replay cost, and whether smaller problems were tried.

        They go first if the run's own certificate would be unwieldy, and otherwise only if it is out of reach.
        """
        seen = [point for point in suspects if point.counted and point.w is not None]
        if seen and is_unwieldy(escalation, self.claim, seen[0]):
            self._shrink(escalation, seen[0], budget)
            return self.escalate(escalation, suspects, budget), True
        spent = self.escalate(escalation, suspects, budget)
        too_dear = [point for point in seen if self.outcomes.get(point.step) is Ruling.TOO_COSTLY]
        if too_dear and not self.refutation:
            self._shrink(escalation, too_dear[0], budget)
        return spent, bool(too_dear)

    def _shrink(self, escalation: Escalation, point: DoubtfulStep, budget: float) -> None:
        if found := shrunk(escalation, self.claim, point, self.scenario, budget):
            excerpt, violation, restarted = found
            there = failure(self.claim, violation, f"at step {violation.step:,}")
            detail = f"{self._seen(point)}. The certificate is for {excerpt}. There, {there}."
            where = (
                f"floats show a violation at step {point.step:,} of the whole run, and the certificate is for {excerpt}"
            )
            self.refutation = Finding(
                replace(violation, where=f"{where}: {violation.where}"), detail, self._violation(point)
            )
            self._restarted_for = point.step if restarted else None

    def escalate(self, escalation: Escalation, points: Iterable[DoubtfulStep], budget: float) -> float:
        """Judge points in Arb, the earliest first, and return what that cost."""
        spent = 0.0
        for point in sorted(points, key=lambda point: point.step):
            is_open = self.outcomes.get(point.step, Ruling.TOO_COSTLY) is Ruling.TOO_COSTLY
            if self.refutation or point.w is None or point.doubt is Doubt.UNDEFINED or not is_open:
                continue
            decision, restart, steps = escalation.decide(self.claim, point, budget - spent)
            spent += decision.cost
            self.outcomes[point.step] = decision.outcome
            self._heed(point.step, decision, restart, steps, is_seen=point.doubt is Doubt.FAILS)
            if decision.outcome in _CLEARED:
                self.cleared.append((point, decision.outcome is Ruling.HOLDS))
        return spent

    def _follow(self, escalation: Escalation, budget: float) -> set[int]:
        """Judge each step of the exact trajectory, and return those at which the claim is met."""
        self._met = set()
        log_risk = min((point.log_risk for point in self._kept), default=0.0)
        for step, decision in escalation.along_the_run(self.claim, budget, log_risk):
            self._heed(step, decision, escalation.setting, step)
            if decision.is_lost:
                detail = f"Rounding changes this run, and ball arithmetic loses the exact one before step {step:,}."
                self._flaws.setdefault(step, Finding(Violation(self.scenario, step, "unknown", "unknown"), detail))
            if self.refutation or decision.is_lost:
                break
            if decision.outcome in _CLEARED:
                self._met.add(step)
        return self._met

    def _heed(self, step: int, decision: Decision, restart: ProblemSetting, steps: int, is_seen: bool = True) -> None:
        """Take note of a decision against the claim, which was reached `steps` after the start of `restart`.

        `is_seen` says that floats showed the violation too, so that it is larger than their rounding.
        """
        if decision.outcome is Ruling.UNDEFINED:
            # Around an overflow, a side may be too large even for Arb.
            if not (self.overflow and step >= self.overflow.step - 1):
                self._flaw(DoubtfulStep(step, Doubt.NOT_FINITE, counted=True))
        elif decision.outcome is Ruling.REFUTED:
            violation = Violation(self.scenario, step, decision.lhs, decision.rhs, conclusion=decision.conclusion)
            seen = failure(self.claim, violation, f"at step {step:,} of {self.scenario}")
            if self.setting.assumed_by(self.claim):
                self._suspicion = self._suspicion or Finding(violation, f"{seen}, but that {self.assumptions}.")
            else:
                certified = run_violation(self.claim, restart, steps, decision, self.scenario)
                self._restarted_for = step if steps < step else None
                caveat = _WITHIN_ROUNDING if steps < step and not is_seen else ""
                self.refutation = Finding(replace(certified, step=step), f"{seen}.{caveat}{self._on_the_margin}")

    def find_flaws(self) -> None:
        """Note the steps left open at which the claim may have no value, or a strict inequality may fail."""
        uncleared = [point for point in self._kept if self.outcomes.get(point.step) not in _CLEARED]
        for point in uncleared:
            was_tried = point in self.doubts.samples.values() or self.outcomes.get(point.step) is Ruling.TOO_CLOSE
            is_flaw = {
                Doubt.UNDEFINED: True,
                Doubt.NOT_FINITE: self.doubts.closely,
                Doubt.TIED: was_tried and (self.doubts.closely or point.w is not None),
            }
            if is_flaw.get(point.doubt):
                self._flaw(point)
        unenclosed = {point.step: point for point in self._kept if point.doubt is Doubt.NOT_FINITE}
        if (
            self.doubts.closely
            and not self._flaws
            and len(unenclosed) < (count := self.doubts.counts[Doubt.NOT_FINITE])
        ):
            last = unenclosed[max(unenclosed)]
            detail = f"At {count:,} steps floats could not evaluate a side, too many for ball arithmetic."
            self._flaws[last.step] = Finding(self._violation(last), f"{detail} It may be undefined at one.")
        if self.doubts.closely and self.overflow and self.outcomes.get(self.overflow.step) not in _CLEARED:
            point = self.overflow
            detail = f"Whether it holds at step {point.step:,} could not be told."
            self._flaws.setdefault(point.step, Finding(self._violation(point), detail))

    def _flaw(self, point: DoubtfulStep) -> None:
        detail = (
            f"At step {point.step:,} the premises {'hold' if point.counted else 'may hold'}, but {_FLAWS[point.doubt]}."
        )
        self._flaws.setdefault(point.step, Finding(self._violation(point), detail))

    def _suspect(self, point: DoubtfulStep, sequel: str) -> None:
        self._suspicion = Finding(self._violation(point), self._seen(point) + sequel + self._on_the_margin)

    def _seen(self, point: DoubtfulStep) -> str:
        violation = self._violation(point)
        what = f"{inequality(self.claim, violation)}, with {values(self.claim, violation)}".removesuffix(", with ")
        return f"Floats show a violation at step {point.step:,} of {self.scenario} ({what})"

    def _violation(self, point: DoubtfulStep) -> Violation:
        return Violation(self.scenario, point.step, point.lhs, point.rhs, conclusion=point.conclusion)

    @property
    def _on_the_margin(self) -> str:
        """The caveat on a violation that a better γ or w* might remove."""
        is_rough = isinstance(self.setting, ProblemSetting) and is_dear(self.setting.problem.data)
        return _ROUGH_MARGIN if is_rough and OF_THE_MARGIN.intersection(self.claim.parts) else ""

    @property
    def _kept(self) -> list[DoubtfulStep]:
        return [*self.doubts.suspects.values(), *self.doubts.earliest.values(), *self.doubts.samples.values()]

    @property
    def assumptions(self) -> str:
        """A phrase that names the unproved constants on which the claim rests."""
        return f"rests on constants that are assumed, not proved: {', '.join(self.setting.assumed_by(self.claim))}"
