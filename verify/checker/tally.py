"""The evidence on one claim in one run, and the rules that make a verdict of it.

A claim is held only if nothing that was seen speaks against it.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bounds.arithmetic import Mask
from bounds.claim import Claim, Kind, Provenance
from simulations.dataset import Floats
from verify.certificates.runs import run_violation
from verify.checker.assessment import Assessment
from verify.checker.closeness import NearestMiss, Tightness
from verify.checker.doubts import Doubt, Doubts, Point, Weights
from verify.checker.escalation import BORDERLINE_BUDGET, CHAOS_BUDGET, SUSPECT_BUDGET, UNDECIDED_BUDGET, Escalation
from verify.checker.exact import CEILING_BITS, Decision, Outcome, bits_needed
from verify.results import Result, Verdict, Violation
from verify.setting import Setting

OVERFLOWED = "A run overflowed, and was judged only up to there."

_CLEARED = (Outcome.HOLDS, Outcome.UNMET)
_FLAWS = {
    Doubt.UNDEFINED: "a side is undefined",
    Doubt.NOT_FINITE: "a side is undefined, or could not be enclosed",
    Doubt.TIED: "the sides of a strict inequality cannot be told apart. If they may be equal, state it with ≤",
}


class Finding(NamedTuple):
    """A step that speaks against the claim, and the detail that says how."""

    violation: Violation
    detail: str


class Tally:
    """Count the steps of a run, then `settle`, and then ask for the `result`."""

    def __init__(self, claim: Claim, setting: Setting, scenario: str) -> None:
        self.claim, self.setting, self.scenario = claim, setting, scenario
        self.obstacle = setting.obstacle(claim)
        """Why the claim cannot be tested here at all."""
        self.is_own = claim.provenance is Provenance.USER
        """Nobody has searched such a claim for counterexamples, so it is worth a closer look than the paper's."""
        self.points = self.borderline = 0
        self.decided = np.zeros(len(claim.conclusions), dtype=bool)
        """For each conclusion, whether it was seen to hold at some step and sample that met the premises."""
        self.tightness, self.miss = Tightness(claim), NearestMiss(claim)
        self.doubts = Doubts(setting, closely=self.is_own)
        self._refutation: Finding | None = None
        self.remarks: tuple[str, ...] = ()
        """What a pass should say about itself."""
        self._suspicion: Finding | None = None
        self._flaws: dict[int, Finding] = {}
        """By step: what refutes nothing, and yet forbids a pass."""
        self._outcomes: dict[int, Outcome] = {}
        self._overflow: tuple[Point, str] | None = None
        self._is_from_a_restart = False
        self._cleared: set[int] | None = None
        """The steps at which the exact trajectory from w₀ meets the claim, once it has been followed."""

    def measure(self, assessment: Assessment, among: Mask | bool = True) -> None:
        if (met := assessment.met.yes & among).any():
            self.tightness.add(assessment, met)
        elif not self.points:
            self.miss.add(assessment)

    def count_clear(self, steps: int) -> None:
        """Steps at which the premises and every conclusion surely held."""
        self.points += steps
        self.decided |= steps > 0

    def count(self, assessment: Assessment, weights: Weights, among: Mask | bool = True) -> None:
        """Count single steps, keeping some of the doubtful ones."""
        if (~assessment.met.no & among).any():
            met = assessment.met.yes & among
            self.points += int(met.sum())
            self.borderline += int((met & assessment.holds.unknown).sum())
            self.decided |= [(met[:, None] & link.yes).any() for link in assessment.links]
            self.doubts.add(assessment, weights, among)

    def overflow(self, step: int, before: Floats | None, note: str) -> None:
        """The run ended at a step whose numbers are not finite, which only Arb can judge."""
        self._overflow = Point(step, Doubt.NOT_FINITE, before, lag=min(step, 1)), note

    def settle(self, escalation: Escalation, shared_budget: float) -> float:
        """Take the doubtful steps to Arb, and return how much of the budget that claims share was spent."""
        self._pursue_suspects(escalation)
        self._escalate(escalation, self.doubts.earliest.values(), BORDERLINE_BUDGET)
        budget = BORDERLINE_BUDGET if self.is_own else shared_budget
        samples = self.doubts.samples.values()
        self._escalate(escalation, (point for point in samples if point.doubt is Doubt.TIED), UNDECIDED_BUDGET)
        spent = self._escalate(escalation, samples, budget if self.decided.all() else UNDECIDED_BUDGET)
        if self._overflow:
            self._escalate(escalation, self._overflow[:1], UNDECIDED_BUDGET)
        self._find_flaws()
        return 0.0 if self.is_own else spent

    def follow_chaos(self, escalation: Escalation, parting: int) -> None:
        """Judge the exact trajectory too, since rounding changes the run from this step on.

        A refutation from a stored iterate after that step gives way, if the exact trajectory has something to say.
        """
        restarted = self._refutation
        if restarted and not (self._is_from_a_restart and (restarted.violation.step or 0) >= parting):
            return
        self._refutation = None
        cleared = self._follow(escalation, CHAOS_BUDGET) if self._cleared is None else self._cleared
        changes = f"Rounding changes the run of {self.scenario} from step {parting:,} on"
        if self._refutation:
            return
        if restarted and restarted.violation.step in cleared:
            detail = (
                f"{restarted.detail} But {changes[0].lower()}{changes[1:]}, and the exact one meets the claim there."
            )
            self._suspicion = Finding(replace(restarted.violation, certificate=None), detail)
        elif restarted:
            self._refutation = restarted
        elif len(cleared) <= escalation.last:
            self.remarks += (f"{changes}, and the exact one was decided at {len(cleared):,} of its steps.",)

    def _pursue_suspects(self, escalation: Escalation) -> None:
        """Each step at which floats show a violation is certified, cleared, or left as a suspicion."""
        suspects = sorted(self.doubts.suspects.values(), key=lambda point: point.step)
        if not suspects:
            return None
        first, suspected = suspects[0], int(self.doubts.counts[Doubt.FAILS])
        if self.setting.assumed_by(self.claim):
            return self._suspect(first, f", but it {self._assumptions}.")
        if first.w is None:
            return self._suspect(first, ", but without a two-layer network's weights it cannot be certified.")
        spent = self._escalate(escalation, suspects, SUSPECT_BUDGET)
        if self._refutation:
            return None
        for point in suspects:
            if (outcome := self._outcomes[point.step]) not in _CLEARED:
                return self._suspect(point, f". It is neither certified nor cleared: {outcome.value}.")
        # Where floats could not tell whether the premises held, they saw no violation, and Arb has now cleared them.
        is_seen = any(point.counted for point in suspects)
        if suspected == len(suspects) and not is_seen:
            return None
        if suspected > len(suspects) and not (
            escalation.stands_for_the_exact_run and self.claim.kind is Kind.TRAJECTORY
        ):
            return self._suspect(first, f". Arb cleared it, but was not asked about all {suspected:,} such steps.")
        if self.claim.kind is Kind.POINTWISE:
            return self._suspect(first, ". Arb finds none at those weights, so floats are not accurate on this run.")
        if not escalation.stands_for_the_exact_run:
            return self._suspect(first, ". Exact descent from the same start parts from the loop, and has none there.")
        # In a chaotic phase the exact run fails at other steps than the float one, if at all.
        if (cleared := len(self._follow(escalation, SUSPECT_BUDGET - spent))) <= escalation.last:
            known = f"meets the claim there, but was decided at only {cleared:,} of its steps"
            return self._suspect(first, f". The exact trajectory {known}.")
        if is_seen:
            self.remarks += (
                f"Floats suspected {suspected:,} of the steps of {self.scenario}, but the exact trajectory parts from "
                "the float one and meets the claim at every step.",
            )
        return None

    def _escalate(self, escalation: Escalation, points: Iterable[Point], budget: float) -> float:
        """Judge points in Arb, the earliest first, and return what that cost."""
        spent = 0.0
        for point in sorted(points, key=lambda point: point.step):
            is_open = self._outcomes.get(point.step, Outcome.TOO_COSTLY) is Outcome.TOO_COSTLY
            if self._refutation or point.w is None or point.doubt is Doubt.UNDEFINED or not is_open:
                continue
            decision, restart, steps = escalation.decide(self.claim, point, budget - spent)
            spent += decision.cost
            self._outcomes[point.step] = decision.outcome
            self._heed(point.step, decision, restart, steps)
            if decision.outcome in _CLEARED:
                self.borderline -= point.counted and point.doubt is not Doubt.FAILS
                self.points += (decision.outcome is Outcome.HOLDS) - point.counted
                self.decided |= decision.outcome is Outcome.HOLDS
        return spent

    def _follow(self, escalation: Escalation, budget: float) -> set[int]:
        """Judge each step of the exact trajectory, and return those at which the claim is met."""
        self._cleared = set()
        log_risk = min((point.log_risk for point in self._kept), default=0.0)
        for step, decision in escalation.along_the_run(self.claim, budget, log_risk):
            self._heed(step, decision, self.setting, step)
            if decision.is_lost:
                detail = f"Rounding changes this run, and ball arithmetic loses the exact one before step {step:,}."
                self._flaws.setdefault(step, Finding(Violation(self.scenario, step, "unknown", "unknown"), detail))
            if self._refutation or decision.is_lost:
                break
            if decision.outcome in _CLEARED:
                self._cleared.add(step)
        return self._cleared

    def _heed(self, step: int, decision: Decision, restart: Setting, steps: int) -> None:
        """Take note of a decision against the claim, which was reached `steps` after the start of `restart`."""
        if decision.outcome is Outcome.UNDEFINED:
            # Around an overflow, a side may be too large even for Arb.
            if not (self._overflow and step >= self._overflow[0].step - 1):
                self._flaw(Point(step, Doubt.NOT_FINITE, counted=True))
        elif decision.outcome is Outcome.REFUTED:
            seen = f"At step {step:,} of {self.scenario}, {decision.lhs} stands against {decision.rhs}"
            if self.setting.assumed_by(self.claim):
                violation = Violation(self.scenario, step, decision.lhs, decision.rhs)
                self._suspicion = self._suspicion or Finding(violation, f"{seen}, but that {self._assumptions}.")
            else:
                certified = run_violation(self.claim, restart, steps, decision, self.scenario)
                self._refutation = Finding(replace(certified, step=step), f"{seen}.")
                self._is_from_a_restart = steps < step

    def _find_flaws(self) -> None:
        """The steps that Arb left open, and at which the claim may have no value or a strict inequality may fail."""
        uncleared = [point for point in self._kept if self._outcomes.get(point.step) not in _CLEARED]
        for point in uncleared:
            was_tried = point in self.doubts.samples.values() or self._outcomes.get(point.step) is Outcome.TOO_CLOSE
            is_flaw = {
                Doubt.UNDEFINED: True,
                Doubt.NOT_FINITE: self.is_own,
                Doubt.TIED: was_tried and (self.is_own or point.w is not None),
            }
            if is_flaw.get(point.doubt):
                self._flaw(point)
        unenclosed = {point.step: point for point in self._kept if point.doubt is Doubt.NOT_FINITE}
        if self.is_own and not self._flaws and len(unenclosed) < (count := self.doubts.counts[Doubt.NOT_FINITE]):
            last = unenclosed[max(unenclosed)]
            detail = f"At {count:,} steps floats could not evaluate a side, too many for ball arithmetic."
            self._flaws[last.step] = Finding(self._violation(last), f"{detail} It may be undefined at one.")
        if self.is_own and self._overflow and self._outcomes.get((point := self._overflow[0]).step) not in _CLEARED:
            detail = f"Whether it holds at step {point.step:,} could not be told."
            self._flaws.setdefault(point.step, Finding(self._violation(point), detail))

    def _flaw(self, point: Point) -> None:
        detail = (
            f"At step {point.step:,} the premises {'hold' if point.counted else 'may hold'}, but {_FLAWS[point.doubt]}."
        )
        self._flaws.setdefault(point.step, Finding(self._violation(point), detail))

    def _suspect(self, point: Point, sequel: str) -> None:
        seen = f"Floats show a violation at step {point.step:,} of {self.scenario} ({point.lhs} against {point.rhs})"
        self._suspicion = Finding(self._violation(point), seen + sequel)

    def _violation(self, point: Point) -> Violation:
        return Violation(self.scenario, point.step, point.lhs, point.rhs)

    @property
    def _kept(self) -> list[Point]:
        return [*self.doubts.suspects.values(), *self.doubts.earliest.values(), *self.doubts.samples.values()]

    @property
    def _assumptions(self) -> str:
        return f"rests on constants that are assumed, not proved: {', '.join(self.setting.assumed_by(self.claim))}"

    def result(self, not_descent: str) -> Result:
        """`not_descent` says how the run failed its audit, if it did and that bears on this claim."""
        result = self._verdict(not_descent)
        assumed = () if self.obstacle else self.setting.assumed_by(self.claim)
        remarks = self.remarks if result.verdict is Verdict.HELD else ()
        if result.verdict is Verdict.HELD and assumed:
            remarks += (f"It {self._assumptions}.",)
        sentences = (result.detail, *remarks)
        if self._overflow:
            sentences, remarks = (*sentences, self._overflow[1]), (*remarks, OVERFLOWED)
        result = replace(result, detail=" ".join(sentences), assumed=assumed, remarks=remarks)
        if result.verdict is Verdict.UNTESTED or self.tightness.ratio is None:
            return result
        witness = f"{self.scenario}, step {self.tightness.step:,}"
        return replace(
            result, tightness=self.tightness.ratio, witness=witness, trace=self.tightness.trace(self.scenario)
        )

    def _verdict(self, not_descent: str) -> Result:
        claim, counts = self.claim, (self.points, self.borderline)
        if self.obstacle:
            return Result(claim, Verdict.UNTESTED, self.obstacle)
        if self._refutation:
            return Result(claim, Verdict.REFUTED, self._refutation.detail, *counts, violations=self._refutation[:1])
        if not_descent:
            return Result(claim, Verdict.UNRESOLVED, f"{not_descent} So this run says nothing about the claim.")
        if objection := self._suspicion or (self._flaws[min(self._flaws)] if self._flaws else None):
            return Result(claim, Verdict.UNRESOLVED, objection.detail, *counts, violations=objection[:1])
        if not self.points:
            return Result(claim, Verdict.UNTESTED, str(self.miss))
        if not self.decided.all():
            return Result(claim, Verdict.UNRESOLVED, self._too_close(), self.points, self.points)
        return Result(claim, Verdict.HELD, held_at(*counts), *counts)

    def _too_close(self) -> str:
        detail = f"The two sides were too close to tell apart at all {self.points:,} points that met the premises."
        log_risk = max((point.log_risk for point in self.doubts.samples.values()), default=0)
        depth = f"The risk there is below 1e{int(log_risk / np.log(10))}"
        if bits_needed(log_risk) > CEILING_BITS:
            return f"{detail} {depth}, past the precision ceiling. A smaller stepsize avoids that."
        if Outcome.TOO_COSTLY in self._outcomes.values():
            advice = "A smaller stepsize or problem" if log_risk < -700 else "A smaller problem"
            return f"{detail} Ball arithmetic reached its limit of work. {advice} avoids that."
        return detail


def held_at(points: int, borderline: int, runs: int = 1) -> str:
    """The detail of a claim that held."""
    where = f"{points:,} point{'s' * (points != 1)}" + (f" in {runs} runs" if runs > 1 else "")
    return f"No violation at {where}" + (f", of which {borderline:,} too close to call." if borderline else ".")
