"""Streams a run of the paper's network past every claim, with its weights and Arb behind it."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np
from sympy import Basic

from bounds.activations import ACTIVATIONS
from bounds.arithmetic import Missing, Truth, Wide
from bounds.arrays import Mask, Steps
from bounds.claim import Claim, Kind
from bounds.descent.iterate import Iterate, Model
from verify.checker.assessment import Assessment
from verify.checker.checker import Checker, screen
from verify.checker.engine_record import EngineRecord
from verify.checker.exact.escalation import BORDERLINE_BUDGET, Escalation
from verify.checker.iterate_record import IterateRecord
from verify.checker.prober import Prober, in_batches
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Record, Recorded, Rows
from verify.checker.tally import Tally
from verify.checker.twin import is_near_a_switch
from verify.results.report import Progress

# JOINED Judging claims that are not proved from the weights, at the steps that the record leaves open.


def scrutinise(setting: ProblemSetting, model: Model, blocks: Recorded, wanted: Mapping[Tally, Steps]) -> None:
    """Count the `wanted` rows of a record into each tally: in blocks where that settles them, and else singly."""
    record, sizes = blocks.record, blocks.rows.sizes
    assert sizes is not None
    left = {tally: np.isin(np.arange(len(record.steps)), rows) for tally, rows in wanted.items() if len(rows)}

    def assessed(scope: Recorded, masks: Mapping[Tally, Mask], use: Callable[[Tally, Assessment, Steps], None]) -> None:
        """Assess each claim at the rows or blocks of a scope that its mask marks, a batch at a time."""
        for batch in in_batches(np.flatnonzero(np.any(list(masks.values()), axis=0)), setting.problem):
            at = Iterate(model, record.enclose_weights(setting, model, scope.rows[batch]), partial(_past, scope, batch))
            for tally, mask in masks.items():
                try:
                    if mask[batch].any() and not tally.obstacle:
                        use(tally, Assessment(tally.claim, setting, at, scope.steps[batch]), batch)
                except Missing as missing:
                    tally.lacks(missing)

    def count_blocks(tally: Tally, assessment: Assessment, batch: Steps) -> None:
        clear = whole[tally][batch] & assessment.met.yes & assessment.holds.yes
        tally.count_clear(record.steps, blocks.rows[batch[clear]])
        left[tally][blocks.rows[batch[clear | assessment.met.no]].each] = False

    def count_steps(tally: Tally, assessment: Assessment, batch: Steps) -> None:
        tally.measure(assessment, left[tally][batch])
        tally.count(assessment, lambda row: record.iterate(batch[row]), left[tally][batch])

    if left:
        whole = {tally: np.logical_and.reduceat(mask, blocks.rows.starts) & (sizes > 1) for tally, mask in left.items()}
        assessed(blocks, whole, count_blocks)
        assessed(blocks.opened(np.ones(len(sizes), bool)), left, count_steps)


def _past(scope: Recorded, batch: Steps, expr: Basic) -> Wide | Truth:
    return Rows(batch).of(scope.leaf(expr))


class ProblemChecker(Checker):
    """A checker for a run whose weights are known. `last` is its last step, if that is known too.

    A claim is screened on the record at every step, and judged from the weights where that leaves it open. For a claim
    that is spot-checked, that is done only at the probed steps. Proved claims that are pointwise or have a stronger
    form are judged there alone.
    """

    def __init__(
        self,
        claims: Iterable[Claim],
        setting: ProblemSetting,
        name: str,
        description: str = "",
        last: int | None = None,
        spot_check: bool = False,
    ) -> None:
        super().__init__(claims, setting, name, description, spot_check=spot_check)
        self.setting, self.prober, self.last = setting, Prober(setting, self.constants, last), last
        self.progress: Progress | None = None
        proved = (tally for tally in self.tallies if tally.is_proved)
        self._unscreened = {t for t in proved if t.claim.kind is Kind.POINTWISE or t.claim.stronger}
        """The tallies that are judged from the weights alone."""

    @property
    def unproved(self) -> list[Tally]:
        return [tally for tally in self.testable if not tally.is_proved]

    def judge(self, record: Record) -> None:
        self._allow_for_the_formulas(record)
        blocks = self._absorb(record, partial(self.prober.measure, record))
        self.prober.note_changes_of_phase(record, self.folds)
        probed, every = self.prober.scheduled(record), np.arange(len(record.steps))
        wanted: dict[Tally, Steps] = {}
        for tally in self.testable:
            # A claim that floats have seen to fail will not be held, whatever the later steps show.
            wanted[tally] = rows = probed if tally.is_spot_checked or tally.doubts.suspects else every
            if tally not in self._unscreened:
                try:
                    wanted[tally] = screen(tally, blocks, rows)
                except Missing:
                    self._unscreened.add(tally)
            tally.coverage.see(record.steps[rows] if tally in self._unscreened else record.steps)
        self.prober.probe(record, self.folds, probed, {t: rows for t, rows in wanted.items() if t.is_proved})
        scrutinise(self.setting, self.prober.model, blocks, {t: rows for t, rows in wanted.items() if not t.is_proved})

    def part(self, step: int | None) -> None:
        """Note that from this step on, if there is one, the float run says nothing of the exact one."""
        if step is not None and self.stands_for_the_exact_run:
            for tally in self.unproved:
                tally.doubts.parting = min(step, tally.doubts.parting)

    def _allow_for_the_formulas(self, record: Record) -> None:
        """Measure what a user's formulas lose to rounding, and whether rounding could change one of their cases."""
        if isinstance(record, IterateRecord) and self.stands_for_the_exact_run and self.unproved:
            self.part(next(iter(record.steps[is_near_a_switch(record.at)].tolist()), None))
        if isinstance(record, EngineRecord) and self.setting.problem.network.activation not in ACTIVATIONS.values():
            is_thorough = not all(tally.is_spot_checked for tally in self.testable)
            rows = np.arange(len(record.steps)) if is_thorough else self.prober.scheduled(record)
            record.losses, switch = self.prober.losses(record, rows)
            self.part(switch)

    def _settle(self, partial: bool) -> None:
        self.prober.examine()
        is_exact, budget = self.stands_for_the_exact_run, BORDERLINE_BUDGET
        escalation = Escalation(self.setting, self.prober.anchors, self.summary.last, is_exact, self.progress)
        for tally in sorted(self.testable, key=lambda tally: bool(tally.decided.all())):
            budget = max(0.0, budget - tally.settle(escalation, budget, goes_on=is_exact and not partial))
        if self.prober.not_descent:
            self._disown(self.prober.not_descent)

    def _disown(self, finding: str) -> None:
        """Void the evidence that rests on the record or the steps, as the run has failed its audit."""
        self.summary.notes.append(finding)
        for tally in self.tallies:
            if not (tally.claim.kind is Kind.POINTWISE and tally.is_proved):
                tally.not_descent = finding
