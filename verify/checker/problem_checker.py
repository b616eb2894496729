"""Streams a run of the paper's network past every claim, with probes of its weights and Arb behind it."""

from collections.abc import Iterable
from functools import partial

from bounds.activations import ACTIVATIONS
from bounds.arithmetic import Missing
from bounds.arrays import Steps
from bounds.claim import Claim, Kind
from bounds.formula import unparse
from verify.checker.checker import Checker
from verify.checker.engine_record import EngineRecord
from verify.checker.exact.escalation import BORDERLINE_BUDGET, Escalation
from verify.checker.exact.sensitivity import is_near_a_switch, parting_step
from verify.checker.iterate_record import IterateRecord
from verify.checker.prober import Prober
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Record
from verify.checker.screening import screen
from verify.checker.tally import Tally


class ProblemChecker(Checker):
    """A checker for a run whose weights are known. `last` is its last step, if that is known too.

    A claim is screened on the record at every step. Those of the paper's claims that are pointwise or have a stronger
    form, and any that need more than the record holds, are judged on the iterate at the probed steps instead.
    """

    stands_for_the_exact_run = False
    """Whether the float run only stands in for exact descent. A user's loop stands for itself."""

    def __init__(
        self,
        claims: Iterable[Claim],
        setting: ProblemSetting,
        name: str,
        description: str = "",
        last: int | None = None,
    ) -> None:
        super().__init__(claims, setting, name, description)
        self.setting, self.prober = setting, Prober(setting, self.constants, self.tallies, last)
        papers = (t for t in self.tallies if not t.is_own)
        self._probed_only = {
            t: "" for t in papers if t.claim.kind is Kind.POINTWISE or (t.claim.stronger and t.claim.is_in_its_paper)
        }
        """The tallies that are judged at probes alone, with the quantity that the record lacks if that is why."""
        self._switch: int | None = None
        """The first step at which rounding could change a case of the dynamics."""

    def judge(self, record: Record) -> None:
        if isinstance(record, EngineRecord) and self.setting.problem.network.activation not in ACTIVATIONS.values():
            record.losses = self.prober.losses(record)
        if (
            isinstance(record, IterateRecord)
            and self.stands_for_the_exact_run
            and self._switch is None
            and self.testable
        ):
            self._switch = next(iter(record.steps[is_near_a_switch(record.at)].tolist()), None)
        blocks = self._absorb(record, partial(self.prober.measure, record))
        self.prober.note_changes_of_phase(record, self.folds)
        usual, close = (self.prober.scheduled(record, closely) for closely in (False, True))
        to_probe: dict[Tally, Steps] = {}
        for tally in self.testable:
            if tally not in self._probed_only:
                try:
                    to_probe[tally] = screen(tally, blocks, usual)
                except Missing as missing:
                    self._probed_only[tally] = unparse(missing.quantity)
            if tally in self._probed_only:
                to_probe[tally] = close if tally.is_own else usual
        self.prober.probe(record, self.folds, usual, to_probe)

    def _settle(self) -> None:
        self.prober.examine()
        escalation = Escalation(self.setting, self.prober.anchors, self.summary.last, self.stands_for_the_exact_run)
        budget = BORDERLINE_BUDGET
        for tally in sorted(self.testable, key=lambda tally: bool(tally.decided.all())):
            budget = max(0.0, budget - tally.settle(escalation, budget))
        if own := [tally for tally in self.testable if tally.is_own]:
            self._follow_chaos(own, escalation)
            self._admit_gaps(own)
        if self.prober.not_descent:
            self._disown(self.prober.not_descent)

    def _follow_chaos(self, own: list[Tally], escalation: Escalation) -> None:
        """Judge a user's claims on the exact trajectory too, if rounding changes the run."""
        if self.stands_for_the_exact_run:
            seen = (parting_step(self.setting, escalation.last), self.prober.slope_in_doubt, self._switch)
            if partings := [step for step in seen if step is not None]:
                for tally in own:
                    tally.pursuit.follow_chaos(escalation, min(partings))

    def _admit_gaps(self, own: list[Tally]) -> None:
        """Say of a user's claim that some steps were not checked, if that is so."""
        for tally in own:
            if (lacking := self._probed_only.get(tally)) and (gap := self.prober.opening) < self.summary.last:
                tally.remarks += (
                    f"Only probed steps were checked after step {gap:,}, since {lacking} is not recorded.",
                )

    def _disown(self, finding: str) -> None:
        """Void the evidence that rests on the record or the steps, as the run has failed its audit."""
        self.summary.notes.append(finding)
        for tally in self.tallies:
            if not (tally.claim.kind is Kind.POINTWISE and tally in self._probed_only):
                tally.not_descent = finding
