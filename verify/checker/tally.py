"""The evidence on one claim in one run, and the rules that make a verdict of it.

A claim is held only if every step of the run was judged, and none failed. One that is spot-checked is held if nothing
that was seen speaks against it, and its result says how many steps were judged.
"""

from dataclasses import replace

import numpy as np

from bounds.arithmetic import Missing
from bounds.arrays import Floats, Mask, Steps
from bounds.claim import Claim
from bounds.formula import unparse
from bounds.text import counted
from verify.checker.assessment import Assessment
from verify.checker.closeness import NearestMiss, Tightness
from verify.checker.coverage import Coverage
from verify.checker.doubts import Doubt, DoubtfulStep, Doubts, Weights
from verify.checker.exact.decision import CEILING_BITS, Ruling, bits_needed
from verify.checker.exact.escalation import (
    BORDERLINE_BUDGET,
    SUSPECT_BUDGET,
    UNDECIDED_BUDGET,
    Escalation,
)
from verify.checker.exact.pursuit import Pursuit
from verify.checker.record import Rows
from verify.checker.setting import Setting
from verify.checker.traces import RiskBounds, trace_of
from verify.results.merge import OVERFLOWED, held_at
from verify.results.result import Result, Verdict
from verify.results.run_summary import Trace


class Tally:
    """The evidence on one claim in one run. Count the steps, then `settle`, and then ask for the `result`.

    `is_own_run` says that the weights are the run itself, and do not stand for exact ones.
    """

    def __init__(
        self, claim: Claim, setting: Setting, scenario: str, spot_check: bool = False, is_own_run: bool = False
    ) -> None:
        self.claim, self.setting, self.scenario = claim, setting, scenario
        self.obstacle = setting.obstacle(claim)
        """Why the claim cannot be tested here at all."""
        self.not_descent = ""
        """How the run failed its audit, if it did and that bears on this claim."""
        self.is_proved = claim.is_proved
        self.is_spot_checked = spot_check or self.is_proved
        self.points = self.borderline = 0
        self.met = 0
        """How many steps surely met the premises, be they judged or not."""
        self.decided = np.zeros(len(claim.conclusions), dtype=bool)
        """For each conclusion, whether it was seen to hold at some step and sample that met the premises."""
        self.tightness, self.miss = Tightness(claim), NearestMiss(claim)
        self.risk_bounds = RiskBounds(claim)
        self.doubts = Doubts(setting, closely=not self.is_proved, keeps_weights=is_own_run)
        self.pursuit = Pursuit(claim, scenario, self.doubts)
        self.coverage = Coverage(self.pursuit)
        self._overflow_note = ""

    def measure(self, assessment: Assessment, among: Mask | bool = True) -> None:
        """Note how close some single steps came to failing or, while none has met the premises, to meeting them."""
        if (met := assessment.met.yes & among).any():
            self.tightness.add(assessment, met)
            self.risk_bounds.add(assessment, met)
        elif not self.met:
            self.miss.add(assessment)

    def count_clear(self, steps: Steps, blocks: Rows) -> None:
        """Count blocks of a record's `steps`, in which the premises and every conclusion surely held."""
        assert blocks.sizes is not None
        count = int((np.searchsorted(steps, self.doubts.parting) - blocks.starts).clip(0, blocks.sizes).sum())
        self.points, self.met = self.points + count, self.met + count
        self.decided |= count > 0

    def count(self, assessment: Assessment, weights: Weights, among: Mask | bool = True) -> None:
        """Count single steps, keeping some of the doubtful ones."""
        if (~assessment.met.no & among).any():
            met = assessment.met.yes & among & (assessment.steps < self.doubts.parting)
            unknown = met & assessment.holds.unknown
            close = int((unknown & assessment.close).sum()) if unknown.any() else 0
            self.met += int(met.sum())
            self.points += int(met.sum()) - int(unknown.sum()) + close
            self.borderline += close
            self.decided |= [(met[:, None] & link.yes).any() for link in assessment.links]
            self.doubts.add(assessment, weights, among)

    def lacks(self, missing: Missing) -> None:
        """Give up on the claim, as the run does not have a quantity that it needs."""
        self.obstacle = f"It needs {unparse(missing.quantity)}, which {missing.reason}."

    def overflow(self, step: int, before: Floats | None, note: str) -> None:
        """Note that the run ended at a step whose numbers are not finite, which only Arb can judge."""
        self.pursuit.overflow, self._overflow_note = (
            DoubtfulStep(step, Doubt.NOT_FINITE, before, lag=min(step, 1)),
            note,
        )

    def settle(self, escalation: Escalation | None, shared_budget: float, goes_on: bool) -> float:
        """Take the doubtful steps to Arb, and return how much of the budget that the proved claims share was spent.

        A run with no `escalation` cannot be taken again exactly, so its doubts stand. `goes_on` says whether the exact
        run is to take the steps that the float one did not.
        """
        pursuit, samples, spent = self.pursuit, self.doubts.samples.values(), 0.0
        pursuit.settle_suspects(escalation, SUSPECT_BUDGET)
        if escalation:
            if self.is_proved:
                pursuit.escalate(
                    escalation, (point for point in samples if point.doubt is Doubt.TIED), UNDECIDED_BUDGET
                )
            else:
                self.coverage.follow(escalation, goes_on, is_thorough=not self.is_spot_checked)
            is_decided = self.decided.all() or any(holds for _, holds in pursuit.cleared)
            budget = shared_budget if self.is_proved else BORDERLINE_BUDGET
            spent = pursuit.escalate(escalation, samples, budget if is_decided else UNDECIDED_BUDGET)
        pursuit.find_flaws(is_complete=not self.coverage.unjudged)
        for point, holds in pursuit.cleared:
            was_counted = point.is_met and point.doubt in (Doubt.FAILS, Doubt.CLOSE)
            self.borderline -= was_counted and point.doubt is Doubt.CLOSE
            self.points += holds - was_counted
            self.decided |= holds
        self.points, self.borderline = self.points + len(pursuit.close), self.borderline + len(pursuit.close)
        return spent if self.is_proved else 0.0

    def result(self) -> Result:
        """The verdict with its evidence. It only reads what has been counted and settled."""
        result = self._verdict()
        assumed = () if self.obstacle else self.setting.assumed_by(self.claim)
        remarks = self._remarks if result.verdict is Verdict.HELD else ()
        if result.verdict is Verdict.HELD and assumed:
            remarks += (f"It {self.pursuit.assumptions}.",)
        sentences = (result.detail, *remarks)
        if self._overflow_note:
            sentences, remarks = (*sentences, self._overflow_note), (*remarks, OVERFLOWED)
        result = replace(result, detail=" ".join(sentences), assumed=assumed, remarks=remarks)
        result = replace(result, losses=self.setting.losses_for(self.claim))
        if result.verdict is Verdict.UNTESTED:
            return result
        witness = "" if self.tightness.ratio is None else f"{self.scenario}, step {self.tightness.step:,}"
        return replace(result, tightness=self.tightness.ratio, witness=witness, trace=self._trace())

    @property
    def _remarks(self) -> tuple[str, ...]:
        """What a pass should say about itself."""
        if not (stray := self.doubts.stray):
            return ()
        return (f"Floats show a violation at step {stray.step:,} of {self.scenario}, but only rounding leads there.",)

    def _trace(self) -> Trace:
        """The curves of the conclusion that failed or, if none did, of the one that came closest."""
        found = self.pursuit.refutation or self.pursuit.objection
        violation = None if found is None else found.on_the_run or found.violation
        if violation is None or (failed := violation.conclusion) is None:
            return trace_of(self.claim, self.scenario, self.tightness.sides, self.tightness.closest)
        small, large = self.tightness.sides[failed].curves(with_signs=True)
        return Trace(self.scenario, small, large, conclusion=failed, violation=violation.step)

    def _verdict(self) -> Result:
        claim, counts = self.claim, (self.points, self.borderline)
        if self.obstacle:
            return Result(claim, Verdict.UNTESTED, self.obstacle)
        if refutation := self.pursuit.refutation:
            return Result(claim, Verdict.REFUTED, refutation.detail, *counts, violations=(refutation.violation,))
        if self.not_descent:
            return Result(claim, Verdict.UNRESOLVED, f"{self.not_descent} So this run says nothing about the claim.")
        if objection := self.pursuit.objection:
            return Result(claim, Verdict.UNRESOLVED, objection.detail, *counts, violations=(objection.violation,))
        if self.coverage.unjudged and not self.is_spot_checked:
            rest = f" There is no violation at {counted(self.points, 'other point')}." if self.points else ""
            detail = self.coverage.shortfall() + rest
            return Result(claim, Verdict.UNRESOLVED, detail, *counts, topic="unjudged")
        if not (met := max(self.met, self.points)):
            return Result(claim, Verdict.UNTESTED, self.miss.detail, topic="nearest miss" if self.miss.how else "")
        if not self.decided.all():
            detail = f"The two sides were too close to tell apart at all {met:,} points that met the premises."
            limit = self._limit_reached()
            # Some runs attain a derived bound in ways that algebra does not see.
            if self.is_proved and not limit and Ruling.TOO_CLOSE in self.pursuit.outcomes.values():
                return Result(claim, Verdict.UNTESTED, f"{detail} This run seems to attain the bound.")
            return Result(claim, Verdict.UNRESOLVED, f"{detail} {limit}".strip(), met, met, topic="points")
        steps = self.coverage.steps
        judged = self.coverage.judged if self.is_spot_checked else steps
        detail = held_at(*counts, judged, steps)
        return Result(claim, Verdict.HELD, detail, *counts, topic="points", judged=judged, steps=steps)

    def _limit_reached(self) -> str:
        """The limit that is to blame if the sides were never told apart, or "" if there is none."""
        log_risk = max((point.log_risk for point in self.doubts.samples.values()), default=0)
        depth = f"The risk there is below 1e{int(log_risk / np.log(10))}"
        if bits_needed(log_risk) > CEILING_BITS:
            return f"{depth}, past the precision ceiling. A smaller stepsize avoids that."
        if Ruling.TOO_COSTLY in self.pursuit.outcomes.values():
            advice = "A smaller stepsize or problem" if log_risk < -700 else "A smaller problem"
            return f"Ball arithmetic reached its limit of work. {advice} avoids that."
        return ""
