"""What judging a loop takes, whatever its predictor."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from bounds.arrays import Floats
from bounds.claim import Claim
from verify.checker.checker import Checker
from verify.checker.setting import Setting
from verify.own.declared import report_of
from verify.own.loops.audit import LoopAudit
from verify.report.public import Report
from verify.results.merge import OVERFLOWED
from verify.results.result import Judgement, Verdict
from verify.results.run_summary import RunSummary

_ADVICE = 'If that is meant, name the update, as in rule="Adam", to have your own claims judged on its steps.'


class Loop(ABC):
    """A user's training loop, as it is being judged.

    Takes the weights at steps 0, 1, 2 and so on, in float64, and holds only a bounded number of them.
    """

    command: str
    shape: tuple[int, ...]
    """The shape of the weights."""

    def __init__(self, claims: Sequence[Claim], setting: Setting, audit: LoopAudit) -> None:
        self.claims, self.setting, self.audit = claims, setting, audit
        self.checkers: list[Checker] = []
        self.judged = 0
        self.overflowed = False
        self.last = -1
        """The last step that the loop took, or was to take."""

    @abstractmethod
    def add(self, w: Floats, roundoff: float) -> None:
        """Take the weights at the next step. `roundoff` is that of the arithmetic in which the loop keeps them."""

    @abstractmethod
    def flush(self) -> None:
        """Judge the steps that are held."""

    def end(self) -> None:
        """Judge all that is left, as no further weights will come."""
        self.flush()

    def finding(self) -> str:
        """How the loop failed its audit, if it did. A declared rule has nothing to be held against."""
        return "" if self.setting.dynamics.rule else self.audit.finding()

    def finish(self) -> tuple[list[Judgement], RunSummary]:
        self.end()
        if self.finding():
            for tally in (tally for checker in self.checkers for tally in checker.tallies):
                if tally.claim.is_about_steps:
                    tally.obstacle = "Its suspects are not worth an exact replay."
        for checker in self.checkers:
            checker.last = self.last
        parts = [checker.finish() for checker in self.checkers]
        return [result for results, _ in parts for result in results], parts[0][1]

    def report(self, partial: bool = False) -> Report:
        """End the run, and report on it. If the loop failed its audit, the claims about its steps are voided."""
        results, run = self.finish()
        if finding := self.finding():
            # Increments are those of plain descent, so they say nothing of the steps that this loop took.
            results = [self.voided(r, finding) if r.claim.is_about_steps else r for r in results]
            marks = {name: step for name, step in run.marks.items() if name in run.levels}
            advice = [] if self.audit.failed_at is None else [_ADVICE]
            run = replace(run, bounds={}, fits=(), marks=marks, notes=(*run.notes, finding, *advice))
        return report_of(self.command, self.claims, results, replace(run, partial=partial), {"steps": run.steps})

    def overflow(self, before: Floats | None) -> None:
        """End the run after the steps that were judged. `before` is the last of their iterates, if Arb can use it."""
        self.overflowed = True
        for checker in self.checkers:
            checker.overflow(self.judged, before)

    def voided(self, result: Judgement, reason: str) -> Judgement:
        """The result on a claim of which the run is no instance, unless the claim was out of reach anyway."""
        if obstacle := self.setting.for_claim(result.claim).obstacle(result.claim):
            voided = Judgement(result.claim, Verdict.UNTESTED, obstacle)
        else:
            voided = Judgement(result.claim, Verdict.UNRESOLVED, f"{reason} So this run says nothing about the claim.")
        if self.overflowed:
            return replace(voided, detail=f"{voided.detail} {OVERFLOWED}", remarks=(OVERFLOWED,))
        return voided
