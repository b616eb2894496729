"""Claims evaluated on the recorded numbers of a run, without its weights.

A long run is first taken in blocks, each enclosed in one interval. What holds on the whole interval holds at
every step of the block, so only a block that fails to settle has to be opened.
"""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sympy import Basic

from bounds.arithmetic import Missing, Scope, Truth, Wide
from bounds.arithmetic.stable import Increments
from bounds.arrays import Floats, Mask, Steps
from bounds.descent.iterate import Model, Moment
from bounds.descent.vocabulary import TIME, grad_norm, r, stepsize, v
from bounds.symbols.operators import FOLDS, OverSamples, by_neuron, change
from bounds.symbols.quantity import Defined, Observable
from bounds.threads import cached_property
from verify.checker.folds import Folds
from verify.checker.problem_setting import ProblemSetting
from verify.checker.twin import Accumulated

_NORM_SQUARED_STEP = 2 * stepsize * v + stepsize**2 * grad_norm**2


@dataclass(frozen=True, eq=False)
class Rows:
    """Single rows of a record, in order, or, with `sizes`, the blocks that begin at them.

    `span` and `of` take blocks that together cover the record.
    """

    starts: Steps
    sizes: Steps | None = None

    def __getitem__(self, chosen: Mask | Steps) -> "Rows":
        return Rows(self.starts[chosen], None if self.sizes is None else self.sizes[chosen])

    @property
    def each(self) -> Steps:
        """Every row that these stand for."""
        if self.sizes is None:
            return self.starts
        return np.arange(self.sizes.sum()) + np.repeat(self.starts - np.cumsum(self.sizes) + self.sizes, self.sizes)

    def span(self, column: Floats) -> tuple[Floats, Floats]:
        """The least and greatest entry of a column in each row or block."""
        if self.sizes is None:
            entries = column[:, None] if len(self.starts) == len(column) else column[self.starts, None]
            return entries, entries
        return np.minimum.reduceat(column, self.starts)[:, None], np.maximum.reduceat(column, self.starts)[:, None]

    def of(self, value: Wide | Truth) -> Wide | Truth:
        """A value at these rows or blocks, from the value at every row. A first axis of length 1 stands for all."""
        if len(value.yes if isinstance(value, Truth) else value.lo) == 1:
            return value
        if self.sizes is None:
            return value[self.starts]
        if isinstance(value, Truth):
            return Truth(*(np.logical_and.reduceat(mask, self.starts) for mask in (value.yes, value.no)))
        k = 0 if value.is_plain else np.maximum.reduceat(value.exponents(), self.starts)
        lo, hi = value.ends(k if isinstance(k, int) else np.repeat(k, self.sizes, axis=0))
        return Wide.between(np.minimum.reduceat(lo, self.starts), np.maximum.reduceat(hi, self.starts), k)


Unrecorded = Callable[[Basic, Rows], Wide]
"""Gives, at some rows, a quantity that a record lacks."""


class Record(ABC):
    """What is known about some steps of a run. Each enclosure includes its allowance for rounding."""

    steps: Steps
    weights: Callable[[Steps], Floats] | None = None
    """The iterates at some rows, and at the row after the last."""
    accumulated: Accumulated | None = None
    """How far the iterates may be from the exact run's. Without it, they are taken as exact."""
    has_steps = True
    """Whether the step from each row is known. That from the last iterate of a declared rule is not."""

    @abstractmethod
    def enclose(self, quantity: Basic, rows: Rows, ahead: bool) -> Wide | None:
        """A quantity at these rows or, if `ahead`, one exact step after them. None if it was not recorded."""

    def as_stored(self) -> "Record":
        """The record of the stored iterates themselves, without the `accumulated` errors, if that is cheap to have."""
        return self

    def iterate(self, row: int) -> Floats | None:
        """A copy of the weights at a row, which does not keep the whole chunk alive."""
        return self.weights(np.array([row]))[0].copy() if self.weights else None

    def enclose_weights(self, setting: ProblemSetting, model: Model, rows: Rows) -> Wide:
        """The model's weights at these rows or over these blocks."""
        assert self.weights is not None
        lo = hi = self.weights(rows.each)
        if self.accumulated is not None:
            radius = self.accumulated.errors[rows.each, None, None] * self.accumulated.moved
            lo, hi = lo - radius, hi + radius
        if rows.sizes is not None:
            starts = np.cumsum(rows.sizes) - rows.sizes
            lo, hi = np.minimum.reduceat(lo, starts), np.maximum.reduceat(hi, starts)
        arithmetic, least = model.constants.arithmetic, setting.weights(model, lo)
        with arithmetic.active():
            weights: Wide = least if lo is hi else arithmetic.hull(least, setting.weights(model, hi))
        return weights

    def increment(self, quantity: Basic, at: "Recorded") -> Wide | None:
        """The increment of a recorded quantity, where the record gives it better than subtraction would."""
        return None

    def drift(self, rows: Rows) -> Floats:
        """How far rounding may have put the next stored iterate from the exact step. Needed with `weights`."""
        raise NotImplementedError


class Recorded(Moment):
    """A scope over rows of a record. `unrecorded` supplies what the record lacks, or raises Missing."""

    def __init__(
        self,
        constants: Scope,
        record: Record,
        rows: Rows,
        folds: Folds,
        unrecorded: Unrecorded | None = None,
        ahead: bool = False,
    ) -> None:
        super().__init__(constants)
        self.record, self.rows, self.folds, self.unrecorded, self.ahead = record, rows, folds, unrecorded, ahead

    @cached_property
    def steps(self) -> Steps:
        """The step of each row, or −1 for a block of several."""
        steps = self.record.steps[self.rows.starts]
        return steps if self.rows.sizes is None else np.where(self.rows.sizes == 1, steps, -1)

    def opened(self, chosen: Mask) -> "Recorded":
        """The scope over each single step of the chosen blocks."""
        return Recorded(self.constants, self.record, Rows(self.rows[chosen].each), self.folds)

    def norm_increment(self, squared: bool) -> Wide:
        """The increment of r, or of r², from the gradient, so that nothing cancels."""
        step: Wide = self.value(_NORM_SQUARED_STEP)
        return step if squared else step / (self.value(r) + self.record.enclose(r, self.rows, ahead=True))

    def _value(self, expr: Basic) -> Wide:
        if isinstance(expr, Observable | Defined | OverSamples):
            if (value := self.record.enclose(expr, self.rows, self.ahead)) is not None:
                return value
            if isinstance(expr, Defined) and isinstance(expr.definition, OverSamples) and not self.unrecorded:
                raise Missing(expr)  # Naming the quantity says more than naming the outputs that it is made of.
        computed: Wide = super()._value(expr)
        return computed

    def leaf(self, expr: Basic) -> Wide | Truth:
        if expr == TIME:
            return Wide.between(*self.rows.span(self.record.steps.astype(np.float64) + self.ahead))
        if isinstance(expr, FOLDS):
            return self.rows.of(self.folds[expr])
        if isinstance(expr, change) and not by_neuron(expr):
            try:
                return self._increments.of(expr.args[0])
            except Missing:
                if self.unrecorded is None:
                    raise
        if self.unrecorded is None:
            raise Missing(expr)
        return self.unrecorded(expr, self.rows)

    @cached_property
    def _increments(self) -> Increments:
        after = Recorded(self.constants, self.record, self.rows, self.folds, ahead=True)
        return Increments(self, after, partial(self.record.increment, at=weakref.proxy(self)))
