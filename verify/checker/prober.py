"""The probes of one run: which steps are kept, and what is learnt from their iterates."""

from collections.abc import Mapping

import numpy as np
from sympy import Basic

from bounds.arithmetic import Missing, Scope, Wide
from bounds.arrays import Floats, Steps
from bounds.descent.iterate import Iterate, at_steps
from bounds.descent.vocabulary import TIME
from verify.checker.assessment import Assessment
from verify.checker.audit import audit
from verify.checker.cancellation import Losses, between_probes, measured
from verify.checker.engine_record import RECORDED
from verify.checker.folds import Folds, by_step
from verify.checker.probes import Probes, Schedule, batch_size, in_batches
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Record, Recorded, Rows
from verify.checker.switches import is_near_a_switch
from verify.checker.tally import Tally


class Prober:
    """Keeps the probed steps of a run. It audits a batch of them at a time, and judges the proved claims there."""

    def __init__(self, setting: ProblemSetting, constants: Scope, last: int | None) -> None:
        self.setting, self.constants = setting, constants
        self.anchors: dict[Basic, tuple[int, Floats]] = {}
        """For each condition of a fold, the step that first met it and the iterate there."""
        self.not_descent = ""
        """How the run failed its audit, if it did."""
        self.model = setting.model(constants.arithmetic)
        self._schedule = Schedule(setting.problem, last)
        self._batch_size = batch_size(setting.problem)
        self._kept: list[Probes] = []
        self._latest_losses = Losses(np.zeros(1), np.zeros(1))

    def note_changes_of_phase(self, record: Record, folds: Folds) -> None:
        """Keep the iterate at which a fold's condition was first met, and schedule the steps around it."""
        for condition, step in folds.anchors.items():
            if condition not in self.anchors:
                self.anchors[condition] = step, _weights(record, step - record.steps[:1])[0]
                self._schedule.change_of_phase(step)

    def scheduled(self, record: Record) -> Steps:
        """The rows of a record that are due for a probe."""
        return self._schedule.rows(record.steps)

    def losses(self, record: Record, rows: Steps) -> tuple[Losses, int | None]:
        """What the formula for φ loses to rounding at each row of a record, and at the row after the last.

        It is measured at `rows`. With it comes the first step among those at which rounding could change a slope.
        """
        count, found, switches = len(record.steps), [], []
        rows = np.append(rows, count) if count - 1 in rows else rows
        for batch in in_batches(rows, self.setting.problem):
            found.append(measured(at := self._iterate(record, batch)))
            switches += (record.steps[0] + batch[is_near_a_switch(at)])[:1].tolist()
        known = [np.concatenate(parts) for parts in zip(self._latest_losses, *found, strict=True)]
        self._latest_losses = Losses(*(part[-1:] for part in known))
        return Losses(*(between_probes(part, rows, count + 1) for part in known)), min(switches, default=None)

    def probe(self, record: Record, folds: Folds, audited: Steps, wanted: Mapping[Tally, Steps]) -> None:
        """Keep the rows that are to be `audited`, and those at which some claim is `wanted`."""
        for rows in in_batches(np.unique(np.concatenate([audited, *wanted.values()])), self.setting.problem):
            if sum(len(piece.steps) for piece in self._kept) + len(rows) > self._batch_size:
                self.examine()
            at = Recorded(self.constants, record, Rows(rows), folds)
            with at.arithmetic.active():
                past = {expr: at.leaf(expr) for expr in (TIME, *folds.values)}
                recorded = {
                    quantity: value for quantity in RECORDED if (value := record.enclose(quantity, at.rows, False))
                }
                drift = record.drift(at.rows).ravel()
            among = {tally: np.isin(rows, its) for tally, its in wanted.items() if len(its)}
            iterates = _weights(record, rows), _weights(record, rows + 1)
            self._kept.append(Probes(at.steps, *iterates, drift, past, recorded, among))
            if len(rows) == self._batch_size:
                self.examine()

    def examine(self) -> None:
        """Audit the probes that have been kept, and count them into the tallies that want them."""
        if not self._kept:
            return
        batch, self._kept = Probes.joined(self._kept), []
        at, steps = batch.iterate(self.setting, self.model), batch.steps
        self.not_descent = self.not_descent or audit(batch, at, self.setting)
        for tally, among in batch.wanted.items():
            if among.any() and not tally.obstacle:
                try:
                    assessment = Assessment(tally.claim, self.setting, at, steps)
                    tally.measure(assessment, among)
                    tally.count(assessment, lambda row: batch.w[row].copy(), among)
                except Missing as missing:
                    tally.lacks(missing)

    def measure(self, record: Record, expr: Basic, rows: Rows) -> Wide:
        """Compute from the iterates something that is not recorded, and that a fold needs at every step."""
        arithmetic, values = self.constants.arithmetic, []
        for batch in in_batches(rows.starts, self.setting.problem):
            values.append(by_step(arithmetic, self._iterate(record, batch).value(expr), len(batch)))
        value: Wide = arithmetic.concatenate(values)
        return value

    def _iterate(self, record: Record, rows: Steps) -> Iterate:
        past = at_steps(self.constants.arithmetic, record.steps[0] + rows)
        return Iterate(self.model, record.enclose_weights(self.setting, self.model, Rows(rows)), past)


def _weights(record: Record, rows: Steps) -> Floats:
    """A copy of the iterates at some rows, which does not keep the whole chunk alive."""
    assert record.weights is not None
    return record.weights(rows).copy()
