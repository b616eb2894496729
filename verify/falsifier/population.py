"""The runs of a whole population in plain float64, for quick scoring. They guide the search and decide nothing."""

from typing import Any

import numpy as np
import sympy
from sympy import Basic

from bounds.arithmetic import Scope, Truth, Value
from bounds.arithmetic.float64 import FLOAT64
from bounds.arrays import Floats
from bounds.descent.iterate import Iterate, Model
from bounds.descent.vocabulary import TIME
from bounds.symbols.operators import always, change, first, reached, total

_CANCELLED = 1e-7


class Runs(Iterate):
    """Every step of several runs. The rows hold step 0 of each run, then step 1 of each, and so on.

    A difference that has lost most of its digits is NaN here, or the optimiser would climb on rounding errors.
    """

    def __init__(self, model: Model, w: Floats, count: int, least: float = _CANCELLED) -> None:
        time = (np.arange(len(w)) // count)[:, None].astype(float)
        super().__init__(model, w, Scope(FLOAT64, {TIME: time}).value)
        self.count, self._least = count, least

    def unguarded(self) -> "Runs":
        """The same runs, in which no difference is taken for lost."""
        return Runs(self.model, self.w, self.count, 0.0)

    def by_step(self, rows: Any) -> Any:
        """The rows, reshaped to steps by runs by samples."""
        return np.broadcast_to(rows, (len(self.w), rows.shape[-1])).reshape(-1, self.count, rows.shape[-1])

    def halfway(self, expr: Basic) -> Any:
        """The increment of a quantity over the first half of each step."""
        middle = Iterate(self.model, self.w + self.step / 2, self.past)
        return self._guarded_sum([middle.value(expr), -self.value(expr)])

    def leaf(self, expr: Basic) -> Value | Truth:
        match expr:
            case change():
                return self._guarded_sum([self.next.value(expr.args[0]), -self.value(expr.args[0])])
            case total():
                sums = self.by_step(self.value(expr.args[0])).cumsum(axis=0)
                return _in_rows(np.concatenate([np.zeros_like(sums[:1]), sums[:-1]]))
            case reached():
                return Truth.of(_in_rows(np.logical_or.accumulate(self._holds(expr.args[0]))))
            case always():
                through = np.logical_and.accumulate(self._holds(expr.args[0]))
                return Truth.of(_in_rows(np.concatenate([np.ones_like(through[:1]), through[:-1]])))
            case first():
                holds, values = self._holds(expr.args[0]), self.by_step(self.value(expr.args[1]))
                at_first = np.take_along_axis(values, holds.argmax(axis=0)[None], axis=0)
                return _in_rows(np.where(np.logical_or.accumulate(holds), at_first, np.nan))
        return super().leaf(expr)

    def _value(self, expr: Basic) -> Value:
        if isinstance(expr, sympy.Add):
            return self._guarded_sum([self.value(term) for term in expr.args])
        return super()._value(expr)

    def _guarded_sum(self, terms: list[Floats]) -> Any:
        value, size = sum(terms[1:], terms[0]), np.abs(terms[0])
        cancelled = np.abs(value) < self._least * size
        # Whole numbers, as in t − s, cancel exactly.
        return np.where(cancelled & ((size % 1 != 0) | (size > 1e9)), np.nan, value) if cancelled.any() else value

    def _holds(self, condition: Basic) -> Any:
        return self.by_step(self.truth(condition).yes).all(axis=-1, keepdims=True)


def _in_rows(by_step: Any) -> Any:
    return by_step.reshape(-1, by_step.shape[-1])
