"""The folds of a run (first, reached, total, always), carried along with a state of fixed size."""

from collections.abc import Iterable

import numpy as np
from sympy import Basic

from bounds.arithmetic import Arithmetic, Missing, Scope, Truth, Value
from bounds.arrays import Steps
from bounds.claim import Claim
from bounds.symbols.operators import FOLDS, always, by_neuron, first, reached, total
from bounds.symbols.quantity import parts


class Folds:
    """The values, at the latest steps of a run, of the folds that are `among` the parts of some formulas.

    Feed it every step in order. It works in any arithmetic, so the exact replay uses it too. Where rounding leaves open
    which step first met a condition, `first` encloses the values at all candidates.
    """

    def __init__(self, arithmetic: Arithmetic, among: Iterable[Basic]) -> None:
        self.arithmetic = arithmetic
        folds = {part for part in among if isinstance(part, FOLDS)}
        # A fold has more parts than any fold inside it, which therefore comes first.
        self.tracked = sorted(folds, key=lambda fold: (len(parts(fold)), str(fold)))
        self.values: dict[Basic, Value | Truth] = {}
        """Each fold at the latest steps, by step and sample. A first axis of length 1 stands for all of them."""
        self.first_met: dict[Basic, int] = {}
        """For each condition, the first step at which it may have held."""
        self._carried: dict[Basic, Value | Truth] = {}
        self._settled: set[Basic] = set()
        self._missing: dict[Basic, Basic] = {}

    @staticmethod
    def of(arithmetic: Arithmetic, claims: Iterable[Claim]) -> "Folds":
        return Folds(arithmetic, (part for claim in claims for part in claim.parts))

    @property
    def is_by_neuron(self) -> bool:
        """Whether a fold takes a number for each sample and neuron, so that few steps must be fed at a time."""
        return any(by_neuron(part) for fold in self.tracked for part in fold.args)

    def __getitem__(self, fold: Basic) -> Value | Truth:
        if fold not in self.values:
            raise Missing(self._missing.get(fold, fold))
        return self.values[fold]

    def absorb(self, scope: Scope, steps: Steps) -> None:
        """Carry each fold through the next steps, whose values `scope` gives."""
        rules = {first: self._first, reached: self._reached, total: self._total, always: self._always}
        for fold in self.tracked:
            if fold in self._settled:
                self.values[fold] = _in_columns(self._carried[fold])
            elif fold not in self._missing:
                try:
                    with self.arithmetic.active():
                        self.values[fold] = _in_columns(rules[type(fold)](fold, scope, steps))
                except Missing as missing:
                    self._missing[fold] = missing.quantity
                    self.values.pop(fold, None)

    def _condition(self, fold: Basic, scope: Scope, steps: Steps) -> Truth:
        truth = scope.truth(fold.args[0]).at_each(len(steps))
        if fold.args[0] not in self.first_met and not truth.no.all():
            self.first_met[fold.args[0]] = int(steps[truth.no.argmin()])
        return truth

    def _reached(self, fold: Basic, scope: Scope, steps: Steps) -> Truth:
        so_far = _ever(self._condition(fold, scope, steps)) | self._carried.get(fold, Truth.of(False))
        self._carried[fold] = so_far[-1:]
        if so_far.yes[-1]:
            self._settled.add(fold)
        return so_far

    def _always(self, fold: Basic, scope: Scope, steps: Steps) -> Truth:
        before = self._carried.get(fold, Truth.of(True))
        through = ~_ever(~scope.truth(fold.args[0]).at_each(len(steps))) & before
        self._carried[fold] = through[-1:]
        if through.no[-1]:
            self._settled.add(fold)
        return Truth(np.concatenate([before.yes, through.yes[:-1]]), np.concatenate([before.no, through.no[:-1]]))

    def _first(self, fold: Basic, scope: Scope, steps: Steps) -> Value:
        arithmetic, truth = self.arithmetic, self._condition(fold, scope, steps)
        met = np.logical_or.accumulate(truth.yes)[:, None]
        end = int(met.argmax()) + 1 if met.any() else len(steps)
        if len(candidates := np.flatnonzero(~truth.no[:end])):
            values = by_step(arithmetic, scope.value(fold.args[1]), len(steps))[candidates]
            value = arithmetic.reduce(arithmetic.hull, values.mT).mT
            self._carried[fold] = arithmetic.hull(value, self._carried[fold]) if fold in self._carried else value
        if not met.any():
            return arithmetic.undefined()
        self._settled.add(fold)
        return arithmetic.select(Truth.of(met), self._carried[fold], arithmetic.undefined())

    def _total(self, fold: Basic, scope: Scope, steps: Steps) -> Value:
        arithmetic = self.arithmetic
        terms = by_step(arithmetic, scope.value(fold.args[0]), len(steps))
        before = self._carried[fold] if fold in self._carried else arithmetic.array(np.zeros((1, terms.shape[1])))
        sums = arithmetic.cumsum(arithmetic.concatenate([before, terms]))
        self._carried[fold] = sums[[-1]]
        return sums[:-1]


def by_step(arithmetic: Arithmetic, value: Value, count: int) -> Value:
    """A value with a row for each of `count` steps, even if it is the same at all of them."""
    if len(value.shape) == 2 and value.shape[0] == count:
        return value
    return value + arithmetic.array(np.zeros((count, 1)))


def _ever(truth: Truth) -> Truth:
    return Truth(np.logical_or.accumulate(truth.yes), np.logical_and.accumulate(truth.no))


def _in_columns(value: Value | Truth) -> Value | Truth:
    """A fold's value with an axis for the step and one for the sample, as a scope's values have."""
    axes = len(value.yes.shape if isinstance(value, Truth) else value.shape)
    return value if axes == 2 else value[:, None]
