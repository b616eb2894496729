"""The record of a run under other dynamics, enclosed from its iterates.

The error bounds of `EngineRecord` are derived for plain descent. Intervals need no such derivation, but cost more.
"""

from collections.abc import Iterator

import numpy as np
from sympy import Basic

from bounds.arithmetic import Intervals, Missing, Wide
from bounds.arithmetic.intervals import EPS
from bounds.arrays import Floats
from bounds.descent.dynamics import PLAIN
from bounds.descent.iterate import Iterate, Model, at_steps, is_constant
from bounds.symbols.operators import FOLDS
from bounds.symbols.quantity import parts
from simulations.engines.chunk import Chunk
from simulations.problem import Problem
from verify.checker.engine_record import EngineRecord
from verify.checker.folds import by_step
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Record, Recorded, Rows
from verify.checker.twin import Gathered

_ENTRIES = 40_000  # Of the largest arrays of one record.
_GENEROUS = 64  # Floats take other routes than intervals do, and lose about as much on them.


def records_of(chunk: Chunk, setting: ProblemSetting, gathered: Gathered | None = None) -> Iterator[Record]:
    """A chunk's steps as records, in order."""
    if setting.dynamics == PLAIN:
        yield EngineRecord(chunk, setting, gathered)
        return
    assert chunk.weights is not None
    model, length = setting.model(Intervals()), steps_at_once(setting.problem)
    for begin in range(0, len(chunk), length):
        rows = np.arange(begin, min(begin + length, len(chunk)) + 1)
        yield IterateRecord(chunk.first + begin, chunk.weights(rows), setting, model, gathered and gathered.at(rows))


def steps_at_once(problem: Problem) -> int:
    """How many iterates to evaluate together."""
    return max(1, _ENTRIES // (problem.network.width * max(problem.data.n, problem.data.d)))


class IterateRecord(Record):
    """The steps from `first` on, whose `iterates` are followed by that of the step after the last."""

    def __init__(
        self, first: int, iterates: Floats, setting: ProblemSetting, model: Model, gathered: Gathered | None = None
    ) -> None:
        self.setting, self.weights, self.gathered = setting, iterates.__getitem__, gathered
        self.steps = np.arange(first, first + len(iterates) - 1)
        weights = self.enclose_weights(setting, model, Rows(self.steps - first))
        self.at = Iterate(model, weights, at_steps(model.constants.arithmetic, self.steps))

    def enclose(self, quantity: Basic, rows: Rows, ahead: bool) -> Wide | None:
        if is_constant(quantity) or any(isinstance(part, FOLDS) for part in parts(quantity)):
            return None
        try:
            return self._at_rows((self.at.next if ahead else self.at).value(quantity), rows)
        except Missing:
            return None

    def increment(self, quantity: Basic, at: Recorded) -> Wide | None:
        """The difference at each step, which over a block is far narrower than that of the block's enclosures."""
        try:
            return self._at_rows(self.at.next.value(quantity) - self.at.value(quantity), at.rows)
        except Missing:
            return None

    def drift(self, rows: Rows) -> Floats:
        lo, hi = self.at.next.w[rows.starts].ends()
        errors = (hi - lo + EPS * np.abs(hi)).reshape(len(lo), -1)
        drift: Floats = _GENEROUS * errors.sum(axis=1, keepdims=True)
        return drift

    def _at_rows(self, value: Wide, rows: Rows) -> Wide:
        with self.at.arithmetic.active():
            enclosure = rows.of(by_step(self.at.arithmetic, value, len(self.steps)))
        assert isinstance(enclosure, Wide)
        return enclosure
