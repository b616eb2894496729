"""What judging a loop takes, whatever its predictor."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from bounds.claim import Claim, Kind
from simulations.dataset import Floats
from verify.checker import Checker
from verify.own.loop_audit import LoopAudit
from verify.own.reporting import report_of
from verify.report import Report
from verify.results import Result, RunSummary, Verdict
from verify.setting import Setting


class Loop(ABC):
    """Takes the weights at steps 0, 1, 2 and so on, in float64, and holds only a bounded number of them."""

    command: str
    shape: tuple[int, ...]
    """Of the weights."""

    def __init__(self, claims: Sequence[Claim], setting: Setting, audit: LoopAudit) -> None:
        self.claims, self.setting, self.audit = claims, setting, audit
        self.checkers: list[Checker] = []
        self.judged = 0
        self.overflowed = False

    @abstractmethod
    def add(self, w: Floats, roundoff: float) -> None:
        """`roundoff` is that of the arithmetic in which the loop keeps its weights."""

    @abstractmethod
    def flush(self) -> None:
        """Judge the steps that are held."""

    def finish(self) -> tuple[list[Result], RunSummary]:
        self.flush()
        if self.audit.failed_at is not None:
            for tally in (tally for checker in self.checkers for tally in checker.tallies):
                if tally.claim.kind is Kind.TRAJECTORY:
                    tally.obstacle = "Its suspects are not worth an exact replay."
        parts = [checker.finish() for checker in self.checkers]
        return [result for results, _ in parts for result in results], parts[0][1]

    def report(self, partial: bool = False) -> Report:
        results, run = self.finish()
        notes = [f"The run overflowed at step {self.judged:,}, and was judged up to there."] * self.overflowed
        if finding := self.audit.finding():
            notes.append(finding)
            results = [self.voided(r, finding) if r.claim.kind is Kind.TRAJECTORY else r for r in results]
            run = replace(run, bounds={}, fits=())
        run = replace(run, notes=(*run.notes, *notes), partial=partial)
        return report_of(self.command, self.claims, results, run, {"steps": run.steps})

    def voided(self, result: Result, reason: str) -> Result:
        """The result on a claim of which the run is no instance, unless the claim was out of reach anyway."""
        if obstacle := self.setting.obstacle(result.claim):
            return Result(result.claim, Verdict.UNTESTED, obstacle)
        return Result(result.claim, Verdict.UNRESOLVED, f"{reason} So this run says nothing about the claim.")
