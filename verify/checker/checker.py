"""Streams a run past every claim."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from bounds.arithmetic import Intervals, Missing, Scope
from bounds.arrays import Floats, Mask, Steps
from bounds.catalog import paper_of
from bounds.claim import Claim, Kind
from bounds.source import Paper
from bounds.symbols.operators import FOLDS
from verify.checker.assessment import Assessment
from verify.checker.folds import Folds
from verify.checker.record import Record, Recorded, Rows, Unrecorded
from verify.checker.setting import Setting
from verify.checker.summary import Summary
from verify.checker.tally import Tally
from verify.results.result import Judgement
from verify.results.run_summary import RunSummary

# JOINED Judging a claim at every step of a record: first in blocks, and then singly where a block leaves doubt.


_BLOCKS_PER_E_FOLD = 512


def in_blocks(steps: Steps) -> Rows:
    """The blocks that cover a record's steps. They grow with t, so that little changes within one.

    A single step stands before each block and after the last: tightness and curves are measured on those.
    """
    first, last = np.log(np.maximum(steps[[0, -1]], 1)) * _BLOCKS_PER_E_FOLD
    edges = np.append(0, np.searchsorted(steps, np.exp(np.arange(np.ceil(first), last) / _BLOCKS_PER_E_FOLD)))
    starts = np.unique(np.concatenate([edges, edges + 1, [len(steps)]]).clip(max=len(steps) - 1))
    return Rows(starts, np.diff(starts, append=len(steps)))


def screen(tally: Tally, blocks: Recorded, weighed: Steps) -> Steps:
    """Count a record's steps into a tally, and return those of the `weighed` rows that the record leaves open.

    Those rows are not counted here, since their weights can tell more.
    """
    coarse = Assessment(tally.claim, tally.setting, blocks, blocks.steps)
    tally.measure(coarse, among=blocks.steps >= 0)
    if coarse.met.no.all():
        return weighed[:0]
    clear = coarse.met.yes & coarse.holds.yes
    tally.count_clear(blocks.record.steps, blocks.rows[clear])
    if not (doubtful := ~clear & ~coarse.met.no).any():
        return weighed[:0]
    opened = blocks.opened(doubtful)
    rows, single = opened.rows, Assessment(tally.claim, tally.setting, opened, opened.steps)
    tally.measure(single)
    if single.met.no.all():
        return weighed[:0]
    deferred: Mask = np.isin(rows.starts, weighed) & ~single.met.no & (single.met.unknown | single.holds.unknown)
    if deferred.any() and not tally.is_proved:
        deferred &= ~(single.met.yes & single.close)
    tally.count(single, lambda row: blocks.record.iterate(rows.starts[row]), ~deferred)
    return rows.starts[deferred]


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
        folds = (part for tally in self.testable for part in tally.claim.parts if isinstance(part, FOLDS))
        self.folds = Folds(self.constants.arithmetic, [*folds, *self.summary.folds])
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
                screen(tally, blocks, _NO_ROWS)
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
