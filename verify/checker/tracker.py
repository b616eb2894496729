"""The values of some formulas at chosen steps of a run, gathered chunk by chunk."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from sympy import Basic, Expr, S

from bounds.arithmetic import Intervals, Missing, Truth, Wide
from bounds.arrays import Floats, Mask, Steps
from bounds.descent.dynamics import PLAIN
from bounds.descent.iterate import Iterate, at_steps
from bounds.descent.vocabulary import stepsize
from bounds.errors import InputError
from bounds.formula import unparse
from bounds.symbols.operators import FOLDS, change
from bounds.symbols.quantity import parts
from simulations.engines.chunk import Chunk, Column
from verify.checker.engine_record import EngineRecord, records_of, steps_at_once
from verify.checker.folds import Folds, by_step
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Record, Recorded, Rows

MOST_NUMBERS = 2 * 10**8
_SHARP = 1e-6  # The relative width of an enclosure beyond which the iterate itself is consulted.
_RELATIVE, _ABSOLUTE = 1e-3, 1e-9  # An enclosure that is wider than both gives no value.


class _Unproved(EngineRecord):
    """An engine's numbers under other dynamics, which is far quicker than enclosing them from the iterates.

    Its widths are those of plain descent, so they bound nothing. That does for a table, though not for a verdict.
    """

    def __init__(self, chunk: Chunk, setting: ProblemSetting) -> None:
        super().__init__(chunk, replace(setting, values={**setting.values, stepsize: S.One}))

    def increment(self, quantity: Basic, at: Recorded) -> None:
        return None


class _Refined(Recorded):
    """A scope over single rows, which computes an increment from the iterates where the record blurs it."""

    def leaf(self, expr: Basic) -> Wide | Truth:
        value = super().leaf(expr)
        return self.refined(expr, value) if isinstance(expr, change) and isinstance(value, Wide) else value

    def refined(self, expr: Basic, value: Wide) -> Wide:
        """An expression's value at each row, with the iterate's own in place of any that is blurred."""
        assert self.unrecorded is not None
        recorded: Wide = by_step(self.arithmetic, value, len(self.rows.starts))
        if not (blurred := np.asarray(_is_wider(recorded, _SHARP).any(axis=1))).any():
            return recorded
        again = self.unrecorded(expr, Rows(self.rows.starts[blurred]))
        return Wide.where(blurred[:, None], again[np.maximum(blurred.cumsum() - 1, 0)], recorded)


def _is_wider(value: Wide, share: float) -> Mask:
    """Where an enclosure is wider than this share of its size, or is NaN."""
    return ~(value.hi - value.lo <= share * np.abs(value.hi))


class Tracker:
    """Keeps the value of each of some named `formulas` at some `steps`. None in place of a formula keeps the weights.

    A value is the middle of an enclosure, and NaN where there is none or it is wide.
    """

    def __init__(self, setting: ProblemSetting, formulas: Mapping[str, Expr | None], steps: Steps) -> None:
        self.setting, self.formulas, self.steps = setting, formulas, steps
        self._model = setting.model(Intervals())
        known = parts(*(formula for formula in formulas.values() if formula is not None))
        self._folds = Folds(self._model.constants.arithmetic, known)
        self.values: dict[str, Floats] = {}
        """By name, an array with a first axis for the steps, of which `count` are filled."""
        self.count = 0
        self.vague: set[str] = set()
        """The names of the formulas that rounding has left without a value somewhere."""
        self.overflow: int | None = None
        """The first step whose numbers are not finite, if one was met."""

    def feed(self, chunk: Chunk) -> None:
        """Take the next chunk, as far as its numbers are finite."""
        if self.overflow is not None:
            return
        end = chunk.finite_rows
        if end:
            for record in self._records(chunk.up_to(end)):
                self._take(record)
        if end < len(chunk):
            self.overflow = chunk.first + end

    def _records(self, chunk: Chunk) -> Iterable[Record]:
        if (
            self.setting.dynamics != PLAIN
            and np.isfinite(chunk.rows).all()
            and (chunk.rows[Column.POTENTIAL] >= 0).all()
        ):
            return [_Unproved(chunk, self.setting)]
        return records_of(chunk, self.setting)

    def _take(self, record: Record) -> None:
        self._folds.absorb(self._recorded(record, np.arange(len(record.steps))), record.steps)
        rows = self.steps[self.count : np.searchsorted(self.steps, record.steps[-1], side="right")] - record.steps[0]
        if not len(rows):
            return
        assert record.weights is not None
        at = self._recorded(record, rows)
        for name, formula in self.formulas.items():
            try:
                found = record.weights(rows) if formula is None else self._numbers(name, formula, at)
            except Missing as missing:
                raise InputError(f"{name} needs {unparse(missing.quantity)}, which has no value here.") from None
            self._column(name, found.shape[1:])[self.count : self.count + len(rows)] = found
        self.count += len(rows)

    def _column(self, name: str, shape: tuple[int, ...]) -> Floats:
        if name not in self.values:
            if sum(column.size for column in self.values.values()) + len(self.steps) * np.prod(shape) > MOST_NUMBERS:
                raise InputError(f"The trajectory would have more than {MOST_NUMBERS:,} numbers. Thin it with every.")
            self.values[name] = np.empty((len(self.steps), *shape))
        return self.values[name]

    @np.errstate(all="ignore")
    def _numbers(self, name: str, formula: Expr, at: _Refined) -> Floats:
        value = at.refined(formula, at.value(formula))
        width = Wide.between(value.hi - value.lo, value.hi - value.lo, value.k).middle()
        is_vague = _is_wider(value, _RELATIVE) & (width > _ABSOLUTE)
        if is_vague.any():
            self.vague.add(name)
        return np.where(is_vague, np.nan, value.middle())

    def _recorded(self, record: Record, rows: Steps) -> _Refined:
        return _Refined(self._model.constants, record, Rows(rows), self._folds, partial(self._measure, record))

    def _measure(self, record: Record, expr: Basic, rows: Rows) -> Wide:
        """Compute something from the iterates themselves."""
        assert record.weights is not None
        arithmetic, length, values = self._model.constants.arithmetic, steps_at_once(self.setting.problem), []
        for batch in np.split(rows.starts, range(length, len(rows.starts), length)):
            past = partial(self._past, record.steps[batch], Rows(batch))
            at = Iterate(self._model, self.setting.weights(self._model, record.weights(batch)), past)
            values.append(by_step(arithmetic, at.value(expr), len(batch)))
        value: Wide = arithmetic.concatenate(values)
        return value

    def _past(self, steps: Steps, rows: Rows, expr: Basic) -> Wide | Truth:
        is_fold = isinstance(expr, FOLDS)
        return rows.of(self._folds[expr]) if is_fold else at_steps(self._model.constants.arithmetic, steps)(expr)
