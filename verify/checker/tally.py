"""The evidence on one claim in one run, and the rules that make a verdict of it.

A claim is held only if every step of the run was judged, and none failed. One that is spot-checked is held if nothing
that was seen speaks against it, and its result says how many steps were judged.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from bounds.arithmetic import Intervals, Missing, Scope, Wide
from bounds.arrays import Floats, Mask, Steps
from bounds.claim import Claim
from bounds.descent.vocabulary import TIME
from bounds.formula import unparse
from bounds.text import counted
from verify.checker.assessment import Assessment, depends_on_time_alone
from verify.checker.closeness import NearestMiss, RiskBounds, Tightness
from verify.checker.doubts import Doubt, DoubtfulStep, Doubts, Weights
from verify.checker.exact.decision import (
    BORDERLINE_BUDGET,
    CEILING_BITS,
    FIRST_BITS,
    FOLLOWING_BUDGET,
    SEEKING_BUDGET,
    SUSPECT_BUDGET,
    UNDECIDED_BUDGET,
    Escalation,
    Ruling,
    bits_needed,
    cost,
)
from verify.checker.exact.refutation import ExactCheck
from verify.checker.record import Rows
from verify.checker.setting import Setting
from verify.results.merge import OVERFLOWED, held_at
from verify.results.result import Judgement, Verdict
from verify.results.run_summary import Trace

_MOST_PIECES = 64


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
        self.is_spot_checked = spot_check or claim.is_proved
        self.points = self.borderline = 0
        self.met = 0
        """How many steps surely met the premises, be they judged or not."""
        self.decided = np.zeros(len(claim.conclusions), dtype=bool)
        """For each conclusion, whether it was seen to hold at some step and sample that met the premises."""
        self.tightness, self.miss = Tightness(claim), NearestMiss(claim)
        self.risk_bounds = RiskBounds(claim)
        self.doubts = Doubts(setting, closely=not claim.is_proved, keeps_weights=is_own_run)
        self.exact = ExactCheck(claim, scenario, self.doubts)
        self.coverage = _Coverage(self.exact)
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
        count = int((np.searchsorted(steps, self.doubts.unreliable_from) - blocks.starts).clip(0, blocks.sizes).sum())
        self.points, self.met = self.points + count, self.met + count
        self.decided |= count > 0

    def count(self, assessment: Assessment, weights: Weights, among: Mask | bool = True) -> None:
        """Count single steps, keeping some of the doubtful ones."""
        if (~assessment.met.no & among).any():
            met = assessment.met.yes & among & (assessment.steps < self.doubts.unreliable_from)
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
        self.exact.overflow = DoubtfulStep(step, Doubt.NOT_FINITE, before, lag=min(step, 1))
        self._overflow_note = note

    def settle(self, escalation: Escalation | None, shared_budget: float, goes_on: bool) -> float:
        """Take the doubtful steps to Arb, and return how much of the budget that the proved claims share was spent.

        A run with no `escalation` cannot be taken again exactly, so its doubts stand. `goes_on` says whether the exact
        run is to take the steps that the float one did not.
        """
        exact, samples, spent = self.exact, list(self.doubts.samples.values()), 0.0
        exact.settle_suspects(escalation, SUSPECT_BUDGET)
        if escalation:
            if self.claim.is_proved:
                tied = (point for point in samples if point.doubt is Doubt.TIED)
                exact.escalate(escalation, tied, UNDECIDED_BUDGET)
            else:
                self.coverage.follow(escalation, goes_on, is_thorough=not self.is_spot_checked)
            is_decided = self.decided.all() or any(holds for _, holds in exact.cleared)
            # The sides of an identity never part, and a screened claim has its verdict from elsewhere.
            samples = [point for point in samples if not (self.claim.is_screened and point.doubt is Doubt.CLOSE)]
            budget = shared_budget if self.claim.is_proved else BORDERLINE_BUDGET
            spent = exact.escalate(escalation, samples, budget if is_decided else UNDECIDED_BUDGET)
        exact.find_flaws(is_complete=not self.coverage.unjudged)
        for point, holds in exact.cleared:
            was_counted = point.is_met and point.doubt in (Doubt.FAILS, Doubt.CLOSE)
            self.borderline -= was_counted and point.doubt is Doubt.CLOSE
            self.points += holds - was_counted
            self.decided |= holds
        self.points, self.borderline = self.points + len(exact.close), self.borderline + len(exact.close)
        return spent if self.claim.is_proved else 0.0

    def result(self) -> Judgement:
        """The verdict with its evidence. It only reads what has been counted and settled."""
        result = self._verdict()
        assumed = () if self.obstacle else self.setting.assumed_by(self.claim)
        remarks = self._remarks if result.verdict is Verdict.HELD else ()
        if result.verdict is Verdict.HELD and assumed:
            remarks += (f"It {self.exact.assumptions}.",)
        sentences = (result.detail, *remarks)
        if self._overflow_note:
            sentences, remarks = (*sentences, self._overflow_note), (*remarks, OVERFLOWED)
        losses = self.setting.losses_for(self.claim)
        result = replace(result, detail=" ".join(sentences), assumed=assumed, remarks=remarks, losses=losses)
        if result.verdict is Verdict.UNTESTED:
            return result
        witness = "" if self.tightness.ratio is None else f"{self.scenario}, step {self.tightness.step:,}"
        result = replace(result, tightness=self.tightness.ratio, signed_tightness=self.tightness.signed)
        return replace(result, witness=witness, trace=self._trace())

    @property
    def _remarks(self) -> tuple[str, ...]:
        """What a pass should say about itself."""
        if not (late := self.doubts.late_failure):
            return ()
        return (f"Floats show a violation at step {late.step:,} of {self.scenario}, but only rounding leads there.",)

    def _trace(self) -> Trace:
        """The curves of the conclusion that failed or, if none did, of the one that came closest."""
        found = self.exact.refutation or self.exact.objection
        violation = None if found is None else found.on_the_run or found.violation
        if violation is None or (failed := violation.conclusion) is None:
            return self.tightness.trace(self.scenario)
        small, large = self.tightness.sides[failed].curves(with_signs=True)
        return Trace(self.scenario, small, large, conclusion=failed, violation=violation.step)

    def _verdict(self) -> Judgement:
        claim, counts = self.claim, (self.points, self.borderline)
        if self.obstacle:
            return Judgement(claim, Verdict.UNTESTED, self.obstacle)
        if refutation := self.exact.refutation:
            return Judgement(claim, Verdict.REFUTED, refutation.detail, *counts, violations=(refutation.violation,))
        if self.not_descent:
            return Judgement(claim, Verdict.UNRESOLVED, f"{self.not_descent} So this run says nothing about the claim.")
        if objection := self.exact.objection:
            return Judgement(claim, Verdict.UNRESOLVED, objection.detail, *counts, violations=(objection.violation,))
        if self.coverage.unjudged and not self.is_spot_checked:
            rest = f" There is no violation at {counted(self.points, 'other point')}." if self.points else ""
            detail = self.coverage.shortfall() + rest
            return Judgement(claim, Verdict.UNRESOLVED, detail, *counts, topic="unjudged")
        if not (met := max(self.met, self.points)):
            return Judgement(claim, Verdict.UNTESTED, self.miss.detail, topic="nearest miss" if self.miss.how else "")
        if not self.decided.all():
            detail = f"The two sides were too close to tell apart at all {met:,} points that met the premises."
            limit = self._limit_reached()
            # Some runs attain a derived bound in ways that algebra does not see.
            if self.claim.is_proved and not limit and Ruling.TOO_CLOSE in self.exact.outcomes.values():
                return Judgement(claim, Verdict.UNTESTED, f"{detail} This run seems to attain the bound.")
            return Judgement(claim, Verdict.UNRESOLVED, f"{detail} {limit}".strip(), met, met, topic="points")
        steps = self.coverage.steps
        judged = self.coverage.judged if self.is_spot_checked else steps
        detail = held_at(*counts, judged, steps)
        return Judgement(claim, Verdict.HELD, detail, *counts, topic="points", judged=judged, steps=steps)

    def _limit_reached(self) -> str:
        """The limit that is to blame if the sides were never told apart, or "" if there is none."""
        log_risk = max((point.log_risk for point in self.doubts.samples.values()), default=0)
        depth = f"The risk there is below 1e{int(log_risk / np.log(10))}"
        if bits_needed(log_risk) > CEILING_BITS:
            return f"{depth}, past the precision ceiling. A smaller stepsize avoids that."
        if Ruling.TOO_COSTLY in self.exact.outcomes.values():
            advice = "A smaller stepsize or problem" if log_risk < -700 else "A smaller problem"
            return f"Ball arithmetic reached its limit of work. {advice} avoids that."
        return ""


class _Coverage:
    """Which steps of a run one claim was judged at, and the work in Arb on those that floats did not judge."""

    def __init__(self, exact: ExactCheck) -> None:
        self.exact, self.doubts = exact, exact.doubts
        self.steps = 0
        """How many steps the run was to have, counting step 0."""
        self._seen = 0
        self._unreached: list[range] = []
        """The steps that matter to the claim after the float run ended, or left the exact one."""

    def see(self, steps: Steps) -> None:
        """Note some steps at which floats look at the claim."""
        self._seen += int(np.searchsorted(steps, self.doubts.unreliable_from))

    def end(self, reached: int, last: int) -> None:
        """End a run that was to go to step `last`, and of which floats have `reached` a step."""
        rest = range(min(reached + 1, self.doubts.unreliable_from), last + 1)
        self.steps, self._seen = last + 1, self._seen + len(rest)
        self._unreached = _may_meet_the_premises(self.exact.claim, self.exact.setting, rest)

    def follow(self, escalation: Escalation, goes_on: bool, is_thorough: bool) -> None:
        """Judge in Arb the steps that floats left open and, if the exact run `goes_on`, those they did not reach."""
        exact, backlog, unreached = self.exact, self.doubts.undecided, self._unreached if goes_on else []
        escalation = replace(escalation, last=self.steps - 1)

        def undecided() -> Iterator[DoubtfulStep]:
            return chain(backlog, (DoubtfulStep(step, Doubt.OPEN) for step in chain(*unreached)))

        count, last = backlog.count + sum(map(len, unreached)), unreached[-1][-1] if unreached else backlog.last
        way = last if escalation.stands_for_the_exact_run else 0
        if is_thorough and cost(escalation.setting, max(way, 2 * count), FIRST_BITS) <= FOLLOWING_BUDGET:
            exact.follow(escalation, undecided(), FOLLOWING_BUDGET, all_or_none=True)
        exact.follow(escalation, undecided(), SEEKING_BUDGET, all_or_none=False)
        exact.follow(escalation, self.doubts.close, 2 * BORDERLINE_BUDGET, all_or_none=False)
        overflow = exact.overflow
        if overflow and not escalation.stands_for_the_exact_run and any(overflow.step in s for s in self._unreached):
            exact.escalate(escalation, [overflow], UNDECIDED_BUDGET)

    @property
    def unjudged(self) -> int:
        """How many steps are still undecided, apart from those that a spot check passes over."""
        exact = self.exact
        cleared = sum(Doubt.FAILS < p.doubt < Doubt.CLOSE for p, _ in exact.cleared)
        return self.doubts.undecided.count + sum(map(len, self._unreached)) - cleared - len(exact.close)

    @property
    def judged(self) -> int:
        return self._seen - self.unjudged

    def shortfall(self) -> str:
        """A sentence on the steps that are undecided: which they are, and why."""
        exact, backlog, count = self.exact, self.doubts.undecided, self.unjudged
        kept = [point.step for point in backlog]
        ends = [*kept, kept[-1] + 1, backlog.last] if len(kept) < backlog.count else kept
        left = [step for step in ends if not exact.has_judged(step)]
        first = next((step for step in chain(left, *self._unreached) if not exact.has_judged(step)), self.steps - 1)
        last = self._unreached[-1][-1] if self._unreached else left[-1]
        span = f"{first:,} to {last:,} of {exact.scenario} were"
        which = f"Steps {span}" if count == last + 1 - first else f"{count:,} of the steps {span}"
        which = which if count > 1 else f"Step {first:,} of {exact.scenario} was"
        why = "floats cannot tell whether it holds there" if left else "the float run ended early"
        if not left and self.doubts.unreliable_from < (exact.overflow.step if exact.overflow else first + 1):
            why = f"rounding changes the run from step {self.doubts.unreliable_from:,} on"
        if outcome := exact.outcomes.get(first):
            limit = "reached its limit of work" if outcome is Ruling.TOO_COSTLY else "could not decide"
            why += f", and ball arithmetic {limit}"
        return f"{which} not judged: {why}."


def _may_meet_the_premises(claim: Claim, setting: Setting, steps: range) -> list[range]:
    """These steps in order, less those that a premise on the step alone rules out, such as t ≤ 100."""
    conditions = [p.condition for p in claim.premises if steps and depends_on_time_alone(p.condition)]
    pieces, kept = [steps] if steps else [], []
    while pieces and conditions and len(pieces) < _MOST_PIECES:
        lo, hi = (np.array([[piece[end]] for piece in pieces], np.float64) for end in (0, -1))
        scope = Scope(Intervals(), {**setting.values, TIME: Wide.between(lo, hi)})
        try:
            truths = [scope.truth(condition).at_each(len(pieces)) for condition in conditions]
        except Missing:
            break
        halves = []
        for index, piece in enumerate(pieces):
            if any(truth.no[index] for truth in truths):
                continue
            if len(piece) == 1 or all(truth.yes[index] for truth in truths):
                kept.append(piece)
            else:
                halves += [piece[: len(piece) // 2], piece[len(piece) // 2 :]]
        pieces = halves
    return sorted([*kept, *pieces], key=lambda piece: piece.start)
