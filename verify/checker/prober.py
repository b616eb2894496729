"""The probes of a run: the steps at which the weights are examined, and not only the numbers recorded of them.

Proved claims are judged there, and the run is audited. The audit asks whether it is gradient descent at all, since a
claim about trajectories says nothing about any other sequence.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sympy import Basic

from bounds.arithmetic import Missing, Scope, Truth, Wide
from bounds.arrays import Floats, Mask, Steps
from bounds.descent.iterate import Iterate, Model, at_steps
from bounds.descent.vocabulary import TIME
from bounds.symbols.quantity import parts
from simulations.problem import Problem
from verify.checker.assessment import Assessment
from verify.checker.engine_record import RECORDED, Cancellation, between_probes, cancellation_at
from verify.checker.folds import Folds, by_step
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Record, Recorded, Rows
from verify.checker.tally import Tally
from verify.checker.twin import is_near_a_switch

_WORK = 400_000  # Neuron-sample pairs that one run's probes may cost.
_BATCH = 120_000  # And that are evaluated at once: enough to hide the cost of each call, and no more.
_FEWEST, _MOST = 25, 1000  # A long run takes five in six of these, and more where its phase changes.

# Once glibc has freed a block of nearly 32 MiB, it keeps twice that for reuse. Otherwise each batch would get its
# memory anew from the system, which takes as long as the arithmetic.
np.empty(2**25 - 2**16, np.uint8)


class Prober:
    """Keeps the probed steps of a run. It audits a batch of them at a time, and judges the proved claims there."""

    def __init__(self, setting: ProblemSetting, constants: Scope, last: int | None) -> None:
        self.setting, self.constants = setting, constants
        self.first_met: dict[Basic, tuple[int, Floats]] = {}
        """For each condition of a fold, the step that first met it and the iterate there."""
        self.not_descent = ""
        """How the run failed its audit, if it did."""
        self.model = setting.model(constants.arithmetic)
        self._schedule = Schedule(setting.problem, last)
        self._batch_size = batch_size(setting.problem)
        self._kept: list[_Probes] = []
        self._latest_cancellation = Cancellation(np.zeros(1), np.zeros(1))

    def note_changes_of_phase(self, record: Record, folds: Folds) -> None:
        """Keep the iterate at which a fold's condition was first met, and schedule the steps around it."""
        for condition, step in folds.first_met.items():
            if condition not in self.first_met:
                self.first_met[condition] = step, _weights(record, step - record.steps[:1])[0]
                self._schedule.change_of_phase(step)

    def scheduled(self, record: Record) -> Steps:
        """The rows of a record that are due for a probe."""
        return self._schedule.rows(record.steps)

    def cancellation(self, record: Record, rows: Steps) -> tuple[Cancellation, int | None]:
        """What the formula for φ loses to rounding at each row of a record, and at the row after the last.

        It is measured at `rows`. With it comes the first step among those at which rounding could change a slope.
        """
        count, found, switches = len(record.steps), [], []
        rows = np.append(rows, count) if count - 1 in rows else rows
        for batch in in_batches(rows, self.setting.problem):
            found.append(cancellation_at(at := self._iterate(record, batch)))
            switches += (record.steps[0] + batch[is_near_a_switch(at)])[:1].tolist()
        known = [np.concatenate(parts) for parts in zip(self._latest_cancellation, *found, strict=True)]
        self._latest_cancellation = Cancellation(*(part[-1:] for part in known))
        at_each = Cancellation(*(between_probes(part, rows, count + 1) for part in known))
        return at_each, min(switches, default=None)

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
            self._kept.append(_Probes(at.steps, *iterates, drift, past, recorded, among))
            if len(rows) == self._batch_size:
                self.examine()

    def examine(self) -> None:
        """Audit the probes that have been kept, and count them into the tallies that want them."""
        if not self._kept:
            return
        batch, self._kept = _Probes.joined(self._kept), []
        at, steps = batch.iterate(self.setting, self.model), batch.steps
        self.not_descent = self.not_descent or _audit(batch, at, self.setting)
        for tally, among in batch.wanted.items():
            if among.any() and not tally.obstacle:
                try:
                    assessment = Assessment(tally.claim, self.setting, at, steps)
                    tally.measure(assessment, among)
                    tally.count(assessment, lambda row: batch.w[row].copy(), among)
                except Missing as missing:
                    tally.lacks(missing)

    def measure(self, record: Record, folds: Folds, expr: Basic, rows: Rows) -> Wide:
        """Compute from the iterates something that is not recorded, and that a fold needs at every step."""
        arithmetic, values = self.constants.arithmetic, []
        inside = [part for part in parts(expr) if part in folds.values]
        for batch in in_batches(rows.starts, self.setting.problem):
            at = self._iterate(record, batch)
            at.known |= {fold: Rows(batch).of(folds[fold]) for fold in inside}
            values.append(by_step(arithmetic, at.value(expr), len(batch)))
        value: Wide = arithmetic.concatenate(values)
        return value

    def _iterate(self, record: Record, rows: Steps) -> Iterate:
        past = at_steps(self.constants.arithmetic, record.steps[0] + rows)
        return Iterate(self.model, record.enclose_weights(self.setting, self.model, Rows(rows)), past)


def _weights(record: Record, rows: Steps) -> Floats:
    """A copy of the iterates at some rows, which does not keep the whole chunk alive."""
    assert record.weights is not None
    return record.weights(rows).copy()


def _size(problem: Problem) -> int:
    return problem.network.width * (problem.data.n + problem.data.d // 4)


def batch_size(problem: Problem) -> int:
    """How many probes are evaluated together."""
    return max(1, _BATCH // _size(problem))


def in_batches(rows: Steps, problem: Problem) -> list[Steps]:
    size = batch_size(problem)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


class Schedule:
    """The steps of a run that are to be probed.

    They are every step of a short run. Of a long one they are the opening steps, a geometric progression to the last
    step, and the steps that follow each change of phase.
    """

    def __init__(self, problem: Problem, last: int | None) -> None:
        count = int(np.clip(_WORK // _size(problem), _FEWEST, _MOST))
        self._after_a_change = max(1, count // 16)
        opening = count if last is not None and last < count else count // 3
        spread = np.geomspace(opening, last or 10**9, count // 2 if opening < count else 0)
        self._steps = np.union1d(np.arange(opening), spread.round().astype(np.int64))

    def change_of_phase(self, step: int) -> None:
        self._steps = np.union1d(self._steps, np.arange(max(step - 1, 0), step + self._after_a_change))

    def rows(self, steps: Steps) -> Steps:
        """The positions of the scheduled ones among consecutive steps."""
        first, last = int(steps[0]), int(steps[-1])
        rows: Steps = self._steps[(self._steps >= first) & (self._steps <= last)] - first
        return rows


@dataclass(frozen=True, eq=False)
class _Probes:
    """Some steps, kept until there are enough of them to be worth evaluating. Each field has a row for each step.

    `past` holds t and the folds, `recorded` the record's own enclosures, and `wanted` the steps at which each claim is
    to be judged.
    """

    steps: Steps
    w: Floats
    next_w: Floats
    drift: Floats
    past: Mapping[Basic, Wide | Truth]
    recorded: Mapping[Basic, Wide | Truth]
    wanted: Mapping[Tally, Mask]

    @staticmethod
    def joined(pieces: Sequence["_Probes"]) -> "_Probes":
        """The probes of several records, as one batch."""
        counts = [len(piece.steps) for piece in pieces]

        def by_expr(values: list[Mapping[Basic, Wide | Truth]]) -> dict[Basic, Wide | Truth]:
            return {expr: _joined([each[expr] for each in values], counts) for expr in values[0]}

        def wanted(tally: Tally) -> Mask:
            return np.concatenate([piece.wanted.get(tally, np.zeros(len(piece.steps), bool)) for piece in pieces])

        return _Probes(
            np.concatenate([piece.steps for piece in pieces]),
            np.concatenate([piece.w for piece in pieces]),
            np.concatenate([piece.next_w for piece in pieces]),
            np.concatenate([piece.drift for piece in pieces]),
            by_expr([piece.past for piece in pieces]),
            by_expr([piece.recorded for piece in pieces]),
            {tally: wanted(tally) for tally in dict.fromkeys(tally for piece in pieces for tally in piece.wanted)},
        )

    def iterate(self, setting: ProblemSetting, model: Model) -> Iterate:
        """The network at these steps, with their past."""

        def past(expr: Basic) -> Wide | Truth:
            if expr not in self.past:
                raise Missing(expr)
            return self.past[expr]

        return Iterate(model, setting.weights(model, self.w), past)


def _joined(values: Sequence[Any], counts: Sequence[int]) -> Wide | Truth:
    """Values with so many rows each, as one. An axis of length 1 stands for all the rows, or all the samples."""
    samples = max((value.yes if isinstance(value, Truth) else value).shape[-1] for value in values)
    spreads = [partial(np.broadcast_to, shape=(count, samples)) for count in counts]
    if isinstance(values[0], Wide):
        return Wide.concatenate([value.rearranged(spread) for value, spread in zip(values, spreads, strict=True)])
    masks = ((spread(value.yes), spread(value.no)) for value, spread in zip(values, spreads, strict=True))
    return Truth(*map(np.concatenate, zip(*masks, strict=True)))


def _audit(probes: _Probes, at: Iterate, setting: ProblemSetting) -> str:
    """The first disagreement between what was stored at these steps and what their weights imply, or ""."""
    for quantity, recorded in probes.recorded.items():
        true = at.value(quantity)
        with at.arithmetic.active():
            apart = at.arithmetic.less_equal(recorded, true).no | at.arithmetic.less_equal(true, recorded).no
        if apart.any():
            return f"At step {probes.steps[apart.argmax()]} the recorded {quantity} is not that of the stored weights."
    with at.arithmetic.active():
        stored = setting.weights(at.model, probes.next_w)
        drift = at.arithmetic.array(probes.drift[:, None] + 1e-300)
        astray = at.arithmetic.less_equal(at.norm(stored - at.next.w), drift).no
        if not astray.any():
            return ""
        row = int(astray.argmax())
        taken, exact = ((step[row].ends()[0]).ravel() for step in (stored - at.w, at.step))
        return f"Step {probes.steps[row]} is not a gradient step at the stated stepsize: {_compared(taken, exact)}."


def _compared(taken: Floats, exact: Floats) -> str:
    """How a step that was taken differs from the exact one, in words."""
    factor = taken @ exact / (exact @ exact)
    if not np.isfinite(factor):
        return "the weights moved where the gradient is 0"
    aside = np.linalg.norm(taken - factor * exact) / np.linalg.norm(exact)
    if aside < 1e-3 * abs(factor - 1):
        return f"it is {factor:.6g} times as long"
    return f"it differs from one by {np.linalg.norm(taken - exact) / np.linalg.norm(exact):.2g} of its length"
