"""Streams a run past every claim.

Each claim is screened on the record: first in blocks of steps, and then singly where a block leaves doubt. A `Checker`
stops there. A `ProblemChecker` judges the steps that are still open from their weights, and has Arb behind it.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np
from sympy import Basic

from bounds.activations import ACTIVATIONS
from bounds.arithmetic import Intervals, Missing, Scope, Truth, Wide
from bounds.arrays import Floats, Mask, Steps
from bounds.catalog import paper_of
from bounds.claim import Claim, Kind
from bounds.descent.iterate import Iterate, Model
from bounds.source import Paper
from verify.checker.assessment import Assessment
from verify.checker.engine_record import EngineRecord, IterateRecord
from verify.checker.exact.decision import BORDERLINE_BUDGET, Escalation
from verify.checker.folds import Folds
from verify.checker.prober import Prober, in_batches
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Record, Recorded, Rows, Unrecorded
from verify.checker.setting import Setting
from verify.checker.summary import Summary
from verify.checker.tally import Tally
from verify.checker.twin import is_near_a_switch
from verify.results.report import Progress
from verify.results.result import Judgement
from verify.results.run_summary import RunSummary

_BLOCKS_PER_E_FOLD = 512
_NO_ROWS: Steps = np.arange(0)


class Checker:
    """Judges claims on the recorded numbers of one run. Give it the records in order, and then `finish`.

    That is all that a log or a user's own model allows. `ProblemChecker` also examines the weights.
    The summary has the marks and curves of the `paper`, by default that of the claims. With `spot_check`, a claim that
    is not proved may be held although some steps were not judged.
    """

    stands_for_the_exact_run = False
    """Whether the float run only stands in for exact descent. A user's loop stands for itself."""

    def __init__(
        self,
        claims: Iterable[Claim],
        setting: Setting,
        name: str,
        description: str = "",
        paper: Paper | None = None,
        spot_check: bool = False,
    ) -> None:
        claims = list(claims)
        self.constants = Scope(Intervals(), setting.values)
        about_runs = (claim for claim in claims if claim.kind is not Kind.REAL)
        self.tallies = [Tally(c, setting, name, spot_check, not self.stands_for_the_exact_run) for c in about_runs]
        self.summary = Summary(paper or paper_of(claims), setting, name, description)
        parts = (part for tally in self.testable for part in tally.claim.parts)
        self.folds = Folds(self.constants.arithmetic, [*parts, *self.summary.parts])
        self.diverged = False
        self.last: int | None = None
        """The last step that was asked for, if the records may end before it."""

    @property
    def testable(self) -> list[Tally]:
        """The tallies of the claims whose assumptions are met, and whose quantities are known."""
        return [tally for tally in self.tallies if not tally.obstacle]

    def judge(self, record: Record) -> None:
        """Judge the next steps of the run."""
        blocks = self._absorb(record)
        for tally in (tally for tally in self.testable if record.has_steps or not tally.claim.looks_ahead):
            try:
                _screen(tally, blocks, _NO_ROWS)
                tally.coverage.see(record.steps)
            except Missing as missing:
                tally.lacks(missing)

    def overflow(self, step: int, before: Floats | None) -> None:
        """End the run at a step whose numbers are not finite. `before` is the last iterate whose numbers are."""
        self.diverged, self.last = True, max(step, self.last or 0)
        self.summary.notes.append(note := f"The run overflowed at step {step:,}.")
        for tally in self.tallies:
            tally.overflow(step, before, note)

    def finish(self, partial: bool = False) -> tuple[list[Judgement], RunSummary]:
        """Settle what floats left open, and give the verdicts and the summary of the run."""
        for tally in self.testable:
            tally.coverage.end(self.summary.last, max(self.summary.last, self.last or 0))
        self._settle(partial)
        summary = self.summary.finish(self.folds, self.constants, self.testable, partial)
        return [tally.result() for tally in self.tallies], summary

    def _absorb(self, record: Record, unrecorded: Unrecorded | None = None) -> Recorded:
        """Carry the folds and the summary through a record, and return the scope over its blocks."""
        at = partial(Recorded, self.constants, record, folds=self.folds)
        self.folds.absorb(at(Rows(np.arange(len(record.steps))), unrecorded=unrecorded), record.steps)
        blocks, stored = at(in_blocks(record.steps)), record.as_stored()
        # The figures are those of the float run, whichever claims are judged.
        self.summary.add(blocks if stored is record else Recorded(self.constants, stored, blocks.rows, self.folds))
        return blocks

    def _settle(self, partial: bool) -> None:
        for tally in self.testable:
            tally.settle(None, 0.0, goes_on=False)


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
        proved = (tally for tally in self.tallies if tally.claim.is_proved)
        self._unscreened = {t for t in proved if t.claim.kind is Kind.POINTWISE or t.claim.stronger}
        """The tallies that are judged from the weights alone."""

    @property
    def unproved(self) -> list[Tally]:
        return [tally for tally in self.testable if not tally.claim.is_proved]

    def judge(self, record: Record) -> None:
        self._allow_for_the_formulas(record)
        blocks = self._absorb(record, partial(self.prober.measure, record, self.folds))
        self.prober.note_changes_of_phase(record, self.folds)
        probed, every = self.prober.scheduled(record), np.arange(len(record.steps))
        wanted: dict[Tally, Steps] = {}
        for tally in self.testable:
            # A claim that floats have seen to fail will not be held, whatever the later steps show.
            wanted[tally] = rows = probed if tally.is_spot_checked or tally.doubts.suspects else every
            if tally not in self._unscreened:
                try:
                    wanted[tally] = _screen(tally, blocks, rows)
                except Missing:
                    self._unscreened.add(tally)
            tally.coverage.see(record.steps[rows] if tally in self._unscreened else record.steps)
        proved = {tally: rows for tally, rows in wanted.items() if tally.claim.is_proved}
        unproved = {tally: rows for tally, rows in wanted.items() if tally not in proved}
        self.prober.probe(record, self.folds, probed, proved)
        _judge_from_weights(self.setting, self.prober.model, blocks, unproved)

    def distrust_from(self, step: int | None) -> None:
        """Note that from this step on, if there is one, the float run says nothing of the exact one."""
        if step is not None and self.stands_for_the_exact_run:
            for tally in self.unproved:
                tally.doubts.unreliable_from = min(step, tally.doubts.unreliable_from)

    def _allow_for_the_formulas(self, record: Record) -> None:
        """Measure what a user's formulas lose to rounding, and whether rounding could change one of their cases."""
        if isinstance(record, IterateRecord) and self.stands_for_the_exact_run and self.unproved:
            self.distrust_from(next(iter(record.steps[is_near_a_switch(record.at)].tolist()), None))
        if isinstance(record, EngineRecord) and self.setting.problem.network.activation not in ACTIVATIONS.values():
            is_thorough = not all(tally.is_spot_checked for tally in self.testable)
            rows = np.arange(len(record.steps)) if is_thorough else self.prober.scheduled(record)
            record.cancellation, switch = self.prober.cancellation(record, rows)
            self.distrust_from(switch)

    def _settle(self, partial: bool) -> None:
        self.prober.examine()
        is_exact, budget = self.stands_for_the_exact_run, BORDERLINE_BUDGET
        escalation = Escalation(self.setting, self.prober.first_met, self.summary.last, is_exact, self.progress)
        for tally in sorted(self.testable, key=lambda tally: bool(tally.decided.all())):
            budget = max(0.0, budget - tally.settle(escalation, budget, goes_on=is_exact and not partial))
        if self.prober.not_descent:
            self._void(self.prober.not_descent)

    def _void(self, finding: str) -> None:
        """Void the evidence that rests on the record or the steps, as the run has failed its audit."""
        self.summary.notes.append(finding)
        for tally in self.tallies:
            if not (tally.claim.kind is Kind.POINTWISE and tally.claim.is_proved):
                tally.not_descent = finding


def in_blocks(steps: Steps) -> Rows:
    """The blocks that cover a record's steps. They grow with t, so that little changes within one.

    A single step stands before each block and after the last: tightness and curves are measured on those.
    """
    first, last = np.log(np.maximum(steps[[0, -1]], 1)) * _BLOCKS_PER_E_FOLD
    edges = np.append(0, np.searchsorted(steps, np.exp(np.arange(np.ceil(first), last) / _BLOCKS_PER_E_FOLD)))
    starts = np.unique(np.concatenate([edges, edges + 1, [len(steps)]]).clip(max=len(steps) - 1))
    return Rows(starts, np.diff(starts, append=len(steps)))


def _screen(tally: Tally, blocks: Recorded, examined: Steps) -> Steps:
    """Count a record's steps into a tally, and return those of the `examined` rows that the record leaves open.

    Those are not counted here, since their weights will be examined and can tell more.
    """
    coarse = Assessment(tally.claim, tally.setting, blocks, blocks.steps)
    tally.measure(coarse, among=blocks.steps >= 0)
    if coarse.met.no.all():
        return _NO_ROWS
    clear = coarse.met.yes & coarse.holds.yes
    tally.count_clear(blocks.record.steps, blocks.rows[clear])
    if not (doubtful := ~clear & ~coarse.met.no).any():
        return _NO_ROWS
    opened = blocks.opened(doubtful)
    rows, single = opened.rows, Assessment(tally.claim, tally.setting, opened, opened.steps)
    tally.measure(single)
    if single.met.no.all():
        return _NO_ROWS
    deferred: Mask = np.isin(rows.starts, examined) & ~single.met.no & (single.met.unknown | single.holds.unknown)
    if deferred.any() and not tally.claim.is_proved:
        deferred &= ~(single.met.yes & single.close)
    tally.count(single, lambda row: blocks.record.iterate(rows.starts[row]), ~deferred)
    return rows.starts[deferred]


def _judge_from_weights(setting: ProblemSetting, model: Model, blocks: Recorded, wanted: Mapping[Tally, Steps]) -> None:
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
