"""The numbers measured on a torch module along a run, with their allowance for rounding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sympy import Basic

from bounds.arithmetic import Intervals, Scope, Truth, Value, Wide
from bounds.arrays import Floats
from bounds.descent import vocabulary as symbols
from bounds.descent.iterate import over_samples
from bounds.descent.vocabulary import f, grad_norm, r, v
from bounds.symbols.operators import OverSamples
from bounds.symbols.quantity import Defined
from verify.checker.record import Record, Recorded, Rows
from verify.checker.setting import Setting
from verify.own.loops.predictor import Evaluation, Predictor

PER_SAMPLE = (symbols.f_gradient, symbols.f_gradient_shift, symbols.f_radial, symbols.f_along_step, symbols.f_shrunk)

# Nothing bounds the rounding inside an arbitrary module, so these are generous, not rigorous.
_ROUNDING = 1e-12
_JUMP = 5e-8  # torch's softplus and its slope jump by 2e-9 at an input of 20.

_INTERVALS = Intervals()


@dataclass(frozen=True, eq=False)
class Measured:
    """The quantities of one iterate.

    Values, each with its error. Those of `v` and `grad_norm` are divided by G.
    """

    values: Mapping[Basic, tuple[Floats | float, float]]
    log_potential: float

    def least(self, quantity: Basic) -> float:
        """What the largest size of a quantity surely reaches."""
        value, error = self.values[quantity]
        return float(np.max(np.abs(value))) - error


def measure(point: Evaluation, steepness: float) -> Measured:
    """The quantities that one backward pass gives.

    `steepness` is about the largest ‖∇f‖.
    """
    norm = float(np.linalg.norm(point.w))
    output_error = _JUMP + _ROUNDING * (float(np.abs(point.outputs).max()) + steepness * norm)
    gradient_error = 4 * steepness * output_error
    values: dict[Basic, tuple[Floats | float, float]] = {
        f: (point.outputs, output_error),
        r: (norm, _ROUNDING * norm),
        grad_norm: (float(np.linalg.norm(point.descent)), gradient_error),
        v: (point.descent @ point.w, gradient_error * norm),
    }
    return Measured(values, point.log_potential)


def probe(predictor: Predictor, point: Evaluation, after: Evaluation) -> Measured:
    """The quantities of `measure`, and those that need the gradient of each sample."""
    move, rows = after.w - point.w, []
    for x in predictor.batches():
        now, later = (predictor.sample_gradients(w, x) for w in (point.w, after.w))
        rows.append((np.linalg.norm(now, axis=1), np.linalg.norm(later - now, axis=1), now @ point.w, now @ move))
    columns = (*np.hstack(rows), predictor.at(float(symbols.theta.definition) * point.w).outputs)
    steepness = float(columns[0].max())
    plain = measure(point, steepness)
    output_error, gradient_error = plain.values[f][1], _JUMP * steepness
    errors = (gradient_error, gradient_error, output_error, output_error + gradient_error * np.linalg.norm(move))
    dear = dict(zip(PER_SAMPLE, zip(columns, (*errors, output_error), strict=True), strict=True))
    return Measured({**plain.values, **dear}, point.log_potential)


class ModuleRecord(Record):
    """The record of some steps, each as measured there and one step later."""

    def __init__(
        self, steps: Sequence[tuple[int, Measured, Measured]], labels: Floats, setting: Setting, has_steps: bool = True
    ) -> None:
        numbers, here, after = zip(*steps, strict=True)
        self.steps, self.has_steps, self._is_descent = np.array(numbers), has_steps, not setting.dynamics.other_update
        self._scopes = {False: _Samples(here, labels, setting), True: _Samples(after, labels, setting)}

    def enclose(self, quantity: Basic, rows: Rows, ahead: bool) -> Wide | None:
        scope = self._scopes[ahead]
        meaning = quantity.definition if isinstance(quantity, Defined) else quantity
        if quantity not in scope.measured and not isinstance(meaning, OverSamples):
            return None
        value = rows.of(scope.value(quantity))
        assert isinstance(value, Wide)
        return value

    def increment(self, quantity: Basic, at: Recorded) -> Wide | None:
        increment: Wide | None = None
        if quantity == v:  # Its definition would ask for the gradient of each sample.
            increment = self.enclose(v, at.rows, ahead=True) - at.value(v)
        elif quantity in (r, r**2) and self._is_descent:
            increment = at.norm_increment(squared=quantity != r)
        return increment


class _Samples(Scope):
    """A scope over measured steps, which can take means and extremes over the samples."""

    def __init__(self, steps: Sequence[Measured], labels: Floats, setting: Setting) -> None:
        self.measured: dict[Basic, Wide] = {symbols.y: _INTERVALS.array(labels[None])}
        with _INTERVALS.active():
            for quantity in set.intersection(*(set(step.values) for step in steps)):
                values, errors = (np.vstack(part) for part in zip(*(s.values[quantity] for s in steps), strict=True))
                floor = 0 if quantity in (r, grad_norm, symbols.f_gradient, symbols.f_gradient_shift) else -np.inf
                self.measured[quantity] = Wide.around(np.maximum(values - errors, floor), values + errors)
            logs, errors = np.vstack([s.log_potential for s in steps]), np.vstack([s.values[f][1] for s in steps])
            potential = _INTERVALS.apply("exp", Wide.around(logs - errors, logs + errors))
            self.measured |= {quantity: potential * self.measured[quantity] for quantity in (v, grad_norm)}
        super().__init__(_INTERVALS, {**setting.values, **self.measured})

    def leaf(self, expr: Basic) -> Value | Truth:
        return over_samples(self, expr) if isinstance(expr, OverSamples) else super().leaf(expr)
