"""Streams a run past every claim."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
from sympy import Basic

from bounds.arithmetic import Intervals, Missing, Scope, Wide
from bounds.arrays import Floats, Mask, Steps
from bounds.claim import Claim, Kind
from bounds.descent.iterate import Iterate
from bounds.descent.vocabulary import TIME
from bounds.formula import unparse
from bounds.symbols.operators import FOLDS
from simulations.engines.chunk import Chunk
from verify.checker import probes
from verify.checker.assessment import Assessment
from verify.checker.audit import audit
from verify.checker.engine_record import RECORDED, EngineRecord
from verify.checker.exact.escalation import BORDERLINE_BUDGET, Escalation
from verify.checker.exact.sensitivity import has_a_slope_in_doubt, parting_step
from verify.checker.folds import History, by_step
from verify.checker.problem_setting import Setting
from verify.checker.record import Record, Recorded, Rows
from verify.checker.summary import Summary
from verify.checker.tally import Tally
from verify.results.result import Result
from verify.results.run_summary import RunSummary

_BLOCKS_PER_E_FOLD = 512


class Checker:
    """Feed it the chunks of one run in order, then finish. `steps` is the last step, if that is known.

    A claim is judged on the record at every step. The paper's pointwise claims, and any that need more than the
    record holds, are judged on the iterate at the probed steps instead.
    """

    def __init__(
        self, claims: Iterable[Claim], setting: Setting, name: str, steps: int | None = None, description: str = ""
    ) -> None:
        self.setting, self.last = setting, steps
        self.model = setting.model(Intervals()) if setting.problem else None
        self.constants = self.model.constants if self.model else Scope(Intervals(), setting.values)
        self.tallies = [Tally(claim, setting, name) for claim in claims if claim.kind is not Kind.REAL]
        self.summary = Summary(setting, name, description)
        folds = (part for tally in self._testable for part in tally.claim.parts if isinstance(part, FOLDS))
        self.history = History(self.constants.arithmetic, [*folds, *self.summary.folds])
        self.diverged = False
        self.not_descent = ""
        self._is_ours = False
        """Whether an engine made the run, and not a user's loop."""
        self._slope_in_doubt: int | None = None
        """The first probed step at which rounding could change a slope."""
        self._schedules = {
            own: probes.Schedule(setting.problem, steps, steady=own) for own in (False, True) if setting.problem
        }
        self._probed_only = {t: "" for t in self.tallies if t.claim.kind is Kind.POINTWISE and not t.is_own}
        """With the quantity that the record lacks, if that is the reason."""
        self._anchors: dict[Basic, tuple[int, Floats]] = {}
        self._probes: list[probes.Probe] = []

    def feed(self, chunk: Chunk) -> None:
        """Judge an engine's chunk, as far as its numbers are finite."""
        if self.diverged:
            return
        self._is_ours, end = True, chunk.finite_rows
        if end:
            self.judge(EngineRecord(replace(chunk, rows=chunk.rows[:, : end + 1]), self.setting))
        # The last row of all only looks ahead.
        if end <= len(chunk) and (self.last is None or chunk.first + end <= self.last):
            before = max(end - 1, 0)
            self.overflow(chunk.first + end, chunk.weights(np.array([before]))[0] if chunk.weights else None)

    def overflow(self, step: int, before: Floats | None) -> None:
        """End the run at a step whose numbers are not finite. `before` is the last iterate whose numbers are."""
        self.diverged = True
        self.summary.notes.append(note := f"The run overflowed at step {step:,}, and was judged up to there.")
        for tally in self.tallies:
            tally.overflow(step, before, note)

    def judge(self, record: Record) -> None:
        """Judge the next steps of the run, from any kind of record."""
        at = partial(Recorded, self.constants, record, history=self.history)
        unrecorded = partial(self._from_iterates, record) if record.weights else None
        self.history.absorb(at(Rows(np.arange(len(record.steps))), unrecorded=unrecorded), record.steps)
        starts = _block_starts(record.steps)
        blocks = at(Rows(starts, np.diff(starts, append=len(record.steps))))
        scheduled = self._scheduled_rows(record)
        to_probe: dict[str, Steps] = {}
        for tally in self._testable:
            try:
                if not (record.weights and tally in self._probed_only):
                    to_probe[tally.claim.id] = self._scan(tally, blocks, scheduled[False])
            except Missing as missing:
                if record.weights:
                    self._probed_only[tally] = unparse(missing.quantity)
                else:
                    tally.obstacle = _lacks(missing)
            if tally in self._probed_only:
                to_probe[tally.claim.id] = scheduled[tally.is_own]
        self.summary.add(blocks)
        for batch in self._batches(np.unique(np.concatenate([scheduled[False], *to_probe.values()]))):
            self._keep(at(Rows(batch)), to_probe)

    def finish(self, partial: bool = False) -> tuple[list[Result], RunSummary]:
        self._examine()
        self._settle()
        if self.not_descent:
            self.summary.notes.append(self.not_descent)
        results = [tally.result("" if self._stands_alone(tally) else self.not_descent) for tally in self.tallies]
        return results, self.summary.finish(self.history, self.constants, self._testable, partial)

    @property
    def _testable(self) -> list[Tally]:
        return [tally for tally in self.tallies if not tally.obstacle]

    def _stands_alone(self, tally: Tally) -> bool:
        """Whether its evidence comes from single iterates, and so owes nothing to the record or to the steps."""
        return tally.claim.kind is Kind.POINTWISE and tally in self._probed_only

    def _settle(self) -> None:
        """Take to Arb what floats left open."""
        escalation = Escalation(self.setting, self._anchors, self.summary.last, self._is_ours)
        budget = BORDERLINE_BUDGET
        for tally in sorted(self._testable, key=lambda tally: bool(tally.decided.all())):
            budget = max(0.0, budget - tally.settle(escalation, budget))
        own = [tally for tally in self._testable if tally.is_own]
        if own and self._is_ours:
            seen = (parting_step(self.setting, escalation.last), self._slope_in_doubt)
            if partings := [step for step in seen if step is not None]:
                for tally in own:
                    tally.pursuit.follow_chaos(escalation, min(partings))
        for tally in own:
            if (lacking := self._probed_only.get(tally)) and (gap := self._schedules[True].opening) < escalation.last:
                remark = f"Only probed steps were checked after step {gap:,}, since {lacking} is not recorded."
                tally.remarks += (remark,)

    def _scan(self, tally: Tally, blocks: Recorded, probed: Steps) -> Steps:
        """Judge a claim at every step of a record, and return the probed rows that this leaves open."""
        coarse = Assessment(tally.claim, self.setting, blocks, blocks.steps)
        tally.measure(coarse, among=blocks.steps >= 0)
        if coarse.met.no.all():
            return probed[:0]
        clear = coarse.met.yes & coarse.holds.yes
        tally.count_clear(blocks.rows.count(clear))
        if not (doubtful := ~clear & ~coarse.met.no).any():
            return probed[:0]
        opened = blocks.opened(doubtful)
        rows, single = opened.rows, Assessment(tally.claim, self.setting, opened, opened.steps)
        tally.measure(single)
        if single.met.no.all():
            return probed[:0]
        deferred: Mask = np.isin(rows.starts, probed) & ~single.met.no & (single.met.unknown | single.holds.unknown)
        weights = blocks.record.weights
        tally.count(single, lambda row: weights(rows.starts[[row]])[0].copy() if weights else None, ~deferred)
        return rows.starts[deferred]

    def _scheduled_rows(self, record: Record) -> dict[bool, Steps]:
        """The rows to probe for the paper's claims, under False, and for a user's own, under True."""
        if not (record.weights and self._schedules):
            return dict.fromkeys((False, True), record.steps[:0])
        for condition, step in self.history.anchors.items():
            if condition not in self._anchors:
                self._anchors[condition] = step, record.weights(step - record.steps[:1])[0].copy()
                for schedule in self._schedules.values():
                    schedule.change_of_phase(step)
        return {own: schedule.rows(record.steps) for own, schedule in self._schedules.items()}

    def _batches(self, rows: Steps) -> list[Steps]:
        size = probes.batch_size(self.setting.problem) if self.setting.problem else 1
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _keep(self, at: Recorded, to_probe: dict[str, Steps]) -> None:
        record, rows = at.record, at.rows.starts
        assert record.weights and self.setting.problem
        with at.arithmetic.active():
            past = {expr: at.leaf(expr) for expr in (TIME, *self.history.values)}
            recorded = {quantity: value for quantity in RECORDED if (value := record.enclose(quantity, at.rows, False))}
            drifts = record.drift(at.rows).ravel()
        open_at = {name: set(wanted.tolist()) for name, wanted in to_probe.items()}
        columns = (at.steps.tolist(), record.weights(rows).copy(), record.weights(rows + 1).copy(), drifts)
        opens = (frozenset(name for name in open_at if row in open_at[name]) for row in rows.tolist())
        by_row = (probes.each_row(past, len(rows)), probes.each_row(recorded, len(rows)), opens)
        for fields in zip(*columns, *by_row, strict=True):
            self._probes.append(probes.Probe(*fields))
            if len(self._probes) == probes.batch_size(self.setting.problem):
                self._examine()

    def _examine(self) -> None:
        """Evaluate the probes that have been kept."""
        batch, self._probes = self._probes, []
        if not (batch and self.model):
            return
        at, steps = probes.iterate_of(batch, self.setting, self.model), np.array([probe.step for probe in batch])
        self.not_descent = self.not_descent or audit(batch, at, self.setting)
        has_own = any(tally.is_own for tally in self._testable)
        if has_own and self._slope_in_doubt is None and (in_doubt := has_a_slope_in_doubt(at)).any():
            self._slope_in_doubt = int(steps[in_doubt.argmax()])
        for tally in self._testable:
            among = np.array([tally.claim.id in probe.open_claims for probe in batch])
            if among.any():
                with _unless_missing(tally):
                    assessment = Assessment(tally.claim, self.setting, at, steps)
                    tally.measure(assessment, among)
                    tally.count(assessment, lambda row: batch[row].w.copy(), among)

    def _from_iterates(self, record: Record, expr: Basic, rows: Rows) -> Wide:
        """Something unrecorded that a fold needs at every step."""
        assert record.weights and self.model
        arithmetic = self.constants.arithmetic
        values = []
        for batch in self._batches(rows.starts):
            past = Scope(arithmetic, {TIME: arithmetic.array(record.steps[batch, None])})
            at = Iterate(self.model, self.setting.weights(self.model, record.weights(batch)), past.value)
            values.append(by_step(arithmetic, at.value(expr), len(batch)))
        value: Wide = arithmetic.concatenate(values)
        return value


@contextmanager
def _unless_missing(tally: Tally) -> Iterator[None]:
    try:
        yield
    except Missing as missing:
        tally.obstacle = _lacks(missing)


def _lacks(missing: Missing) -> str:
    return f"It needs {unparse(missing.quantity)}, which is not known here."


def _block_starts(steps: Steps) -> Steps:
    """Rows that begin a block. Blocks grow with t, so that little changes within one.

    A single step stands before each block and after the last: tightness and curves are measured on those.
    """
    first, last = np.log(np.maximum(steps[[0, -1]], 1)) * _BLOCKS_PER_E_FOLD
    edges = np.append(0, np.searchsorted(steps, np.exp(np.arange(np.ceil(first), last) / _BLOCKS_PER_E_FOLD)))
    return np.unique(np.concatenate([edges, edges + 1, [len(steps)]]).clip(max=len(steps) - 1))
