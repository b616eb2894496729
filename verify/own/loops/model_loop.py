"""A loop on any torch module with one output, and the numbers that are measured on it along the run.

Its ρ, β and κ are only declared, so they are tested along the run.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy
from sympy import Basic

from bounds.arithmetic import Intervals, Scope, Truth, Value, Wide
from bounds.arrays import Floats
from bounds.catalog import Selection, about_descent, paper_of
from bounds.claim import Claim, Kind
from bounds.descent import vocabulary as symbols
from bounds.descent.dynamics import PLAIN
from bounds.descent.iterate import over_samples
from bounds.descent.vocabulary import beta, f, f_gradient, f_gradient_shift, f_radial, grad_norm, kappa, r, rho, v
from bounds.errors import InputError
from bounds.formula.parser import Number, positive
from bounds.symbols.operators import OverSamples
from bounds.symbols.quantity import Defined, Quantity, unfold
from bounds.text import told_apart
from verify.checker.checker import Checker
from verify.checker.record import Record, Recorded, Rows
from verify.checker.setting import Setting
from verify.own.declared import declared_setting, declared_values
from verify.own.loops.audit import LoopAudit, LoopStep
from verify.own.loops.loop import Loop
from verify.own.loops.predictor import Evaluation, Predictor
from verify.results.merge import merely_close
from verify.results.result import Judgement, Verdict
from verify.results.run_summary import RunSummary

_OPENING, _GROWTH = 32, 1.05  # Each sample's gradient is taken at the opening steps, then as t grows by this factor.
_HELD_STEPS, _HELD_ENTRIES = 4096, 200_000
_BOUNDED = {rho: ("ρ", "‖∇f‖"), beta: ("β", "‖Δ∇f‖/‖Δw‖"), kappa: ("κ", "|f − ⟨∇f, w⟩|")}

_PER_SAMPLE = (f_gradient, f_gradient_shift, f_radial, symbols.f_along_step, symbols.f_shrunk)

# Nothing bounds the rounding inside an arbitrary module, so these are generous, not rigorous.
_ROUNDING = 1e-12
_JUMP = 5e-8  # torch's softplus and its slope jump by 2e-9 at an input of 20.

_INTERVALS = Intervals()


@dataclass(frozen=True, eq=False)
class _Measured:
    """The quantities of one iterate, each with its error. Those of `v` and `grad_norm` are divided by G."""

    values: Mapping[Basic, tuple[Floats | float, float]]
    log_potential: float

    def least(self, quantity: Basic) -> float:
        """What the largest size of a quantity surely reaches."""
        value, error = self.values[quantity]
        return float(np.max(np.abs(value))) - error


class ModelLoop(Loop):
    """A loop on a torch module. Claims that need each sample's gradient have a checker of their own."""

    command = "model"

    def __init__(
        self,
        model: Any,
        x: Any,
        y: Any,
        claims: Selection,
        stepsize: Number | None,
        declared: Mapping[str, Number | None],
        rule: str | None,
        spot_check: bool,
    ) -> None:
        if stepsize is None and rule is None:
            raise InputError("Give the stepsize of gradient descent, or name the loop's other update in rule.")
        rate = None if stepsize is None else positive(stepsize, "The stepsize")
        chosen, values = about_descent(claims), declared_values(stepsize=rate, **declared)
        dynamics = PLAIN.declared(rule)
        self.predictor = Predictor(model, x, y)
        self.labels, self.shape = self.predictor.y.numpy(), self.predictor.start.shape
        self.stepsize, n = float(rate or 0), len(self.labels)
        setting = declared_setting(values | declared_values(n=n))
        setting = replace(setting, dynamics=dynamics, facts={**setting.facts, **dynamics.facts})
        super().__init__(chosen, setting, LoopAudit(n))
        costly = [claim for claim in chosen if _needs_each_gradient(claim)]
        groups = ([claim for claim in chosen if claim not in costly], costly)
        self.checkers = [
            Checker(group, self.setting, self.predictor.name, paper=paper_of(chosen), spot_check=spot_check)
            for group in groups
        ]
        self._probes_all = any(claim.kind is Kind.TRAJECTORY or not (spot_check or claim.is_proved) for claim in costly)
        self._held: list[tuple[int, _Measured, _Measured]] = []
        self._next_probe = self._steepness = 0.0
        self._latest: tuple[int, Evaluation, Evaluation] | None = None
        self.after: Evaluation | None = None
        """The predictor one step after the latest weights that were taken in."""
        self._waiting: Evaluation | None = None
        """Under a declared rule, the predictor at the latest weights, whose step the next ones will show."""
        self.reached: dict[Quantity, tuple[float, int]] = {}
        """What each constant has to be at least, and the step that showed it."""

    @np.errstate(all="ignore")
    def add(self, w: Floats, roundoff: float) -> None:
        if self.overflowed:
            return
        here = self.after if self.after and np.array_equal(self.after.w, w) else self.predictor.at(w)
        if not _is_finite(here):
            if self.after and _is_finite(self.after):
                self.audit.break_down()
            self.end()
            self.overflow(None)
        elif self.setting.dynamics.rule:
            if self._waiting:
                self._take(self._waiting, here)
            self._waiting = here
        else:
            potential = float(np.exp(here.log_potential))
            move = self.stepsize * potential * here.descent
            self._take(here, self.predictor.at(w + move))
            self.audit.add(LoopStep(w, move, self._steepness, potential, self.stepsize), roundoff)
        if len(self._held) >= min(_HELD_STEPS, _HELD_ENTRIES // len(self.labels)):
            self.flush()

    def _take(self, here: Evaluation, after: Evaluation) -> None:
        """Measure the next step, and hold it to be judged."""
        step, self.after = self.judged + len(self._held), after
        if self._probes_all or step >= self._next_probe:
            self._next_probe = step * _GROWTH if step >= _OPENING else 0
            measured = _probe(self.predictor, here, after)
            self._steepness = float(np.max(measured.values[f_gradient][0]))
        else:
            self._steepness = max(self._steepness, float(np.linalg.norm(here.descent)))
            measured = _measure(here, self._steepness)
        self._latest = step, here, after
        self._test_constants(*self._latest, measured)
        self._held.append((step, measured, _measure(after, self._steepness)))

    def end(self) -> None:
        """Judge all that is held, down to an iterate from which no step was recorded."""
        self.flush()
        if last := self._waiting:
            self._waiting = None
            self._take(last, last)
            self.flush(has_steps=False)

    def flush(self, has_steps: bool = True) -> None:
        held, self._held = self._held, []
        probed = [entry for entry in held if f_gradient in entry[1].values]
        for checker, steps in zip(self.checkers, (held, probed), strict=True):
            if steps:
                checker.judge(_ModuleRecord(steps, self.labels, self.setting, has_steps))
        self.judged += len(held)

    @np.errstate(all="ignore")
    def finish(self) -> tuple[list[Judgement], RunSummary]:
        self.end()
        if not self._latest:
            raise InputError("The model overflows at the first weights, so there is nothing to judge.")
        # The constants tend to grow with the weights, so the last step is examined in full.
        self._test_constants(*self._latest, _probe(self.predictor, *self._latest[1:]))
        results, run = super().finish()
        notes, contradictions = list(self.predictor.notes), {}
        for constant, (least, step) in self.reached.items():
            letter, bounded = _BOUNDED[constant]
            declared = self.setting.values.get(constant)
            reached, stated = told_apart(least, float(declared or 0))
            seen = f"{bounded} reaches {reached} at step {step:,}"
            if declared is None:
                notes.append(f"{letter} is not declared. {seen}.")
            elif least > float(declared):
                notes.append(f"The run contradicts the declared {letter} = {stated}: {seen}.")
                contradictions[constant.name] = notes[-1]
            else:
                notes.append(f"The run agrees with the declared {letter} = {stated}: {seen}.")

        def reviewed(result: Judgement) -> Judgement:
            reasons = [contradictions[name] for name in self.setting.assumed_by(result.claim) if name in contradictions]
            return self.voided(result, " ".join(reasons)) if reasons else _unless_too_coarse(result)

        update = self.setting.dynamics.rule or f"stepsize {self.stepsize:.6g}"
        description = (
            f"Your {self.predictor.name} ({self.shape[0]:,} weights, n = {len(self.labels):,}), "
            f"{update}, {run.steps:,} steps"
        )
        return list(map(reviewed, results)), replace(run, description=description, notes=(*run.notes, *notes))

    def _test_constants(self, step: int, here: Evaluation, after: Evaluation, measured: _Measured) -> None:
        """Note how large one step shows ρ, β and κ to be at least."""
        output_error, length = measured.values[f][1], float(np.linalg.norm(after.w - here.w))
        if f_gradient in measured.values:
            least = {
                rho: measured.least(f_gradient),
                beta: measured.least(f_gradient_shift) / length if length else 0.0,
                kappa: float(np.abs(here.outputs - measured.values[f_radial][0]).max()) - 2 * output_error,
            }
        else:
            # −∇L/G is a weighted mean of the y_i∇f_i, so it obeys their bounds.
            margins = self.labels * here.outputs
            shares = np.exp(-np.logaddexp(0, margins) - here.log_potential) / len(margins)
            radial, error = measured.values[v]
            gap = float(np.abs(shares @ margins - radial)) - error - output_error * (1 + float(np.abs(margins).max()))
            least = {rho: measured.least(grad_norm), kappa: gap}
        for constant, value in least.items():
            if np.isfinite(value) and (constant not in self.reached or value > self.reached[constant][0]):
                self.reached[constant] = max(value, 0.0), step


def _unless_too_coarse(result: Judgement) -> Judgement:
    """The result, or `untested` if floats never told its sides apart, since no exact arithmetic stands behind them."""
    if not merely_close(result):
        return result
    detail = f"float64 cannot tell the two sides apart at any of the {result.points:,} points that met the premises."
    return Judgement(result.claim, Verdict.UNTESTED, detail)


def _is_finite(point: Evaluation) -> bool:
    return bool(np.isfinite([np.linalg.norm(part) for part in vars(point).values()]).all())


def _needs_each_gradient(claim: Claim) -> bool:
    sides = [side for relation in claim.conclusions for side in relation.args]
    # v is defined by the samples' gradients, but is measured without them.
    return bool(unfold(sympy.Tuple(*sides, *(p.condition for p in claim.premises)), {v: r}).has(*_PER_SAMPLE))


def _measure(point: Evaluation, steepness: float) -> _Measured:
    """The quantities that one backward pass gives. `steepness` is about the largest ‖∇f‖."""
    norm = float(np.linalg.norm(point.w))
    output_error = _JUMP + _ROUNDING * (float(np.abs(point.outputs).max()) + steepness * norm)
    gradient_error = 4 * steepness * output_error
    values: dict[Basic, tuple[Floats | float, float]] = {
        f: (point.outputs, output_error),
        r: (norm, _ROUNDING * norm),
        grad_norm: (float(np.linalg.norm(point.descent)), gradient_error),
        v: (point.descent @ point.w, gradient_error * norm),
    }
    return _Measured(values, point.log_potential)


def _probe(predictor: Predictor, point: Evaluation, after: Evaluation) -> _Measured:
    """The quantities of `_measure`, and those that need the gradient of each sample."""
    move, rows = after.w - point.w, []
    for x in predictor.batches():
        now, later = (predictor.sample_gradients(w, x) for w in (point.w, after.w))
        rows.append((np.linalg.norm(now, axis=1), np.linalg.norm(later - now, axis=1), now @ point.w, now @ move))
    columns = (*np.hstack(rows), predictor.at(float(symbols.theta.definition) * point.w).outputs)
    steepness = float(columns[0].max())
    plain = _measure(point, steepness)
    output_error, gradient_error = plain.values[f][1], _JUMP * steepness
    errors = (gradient_error, gradient_error, output_error, output_error + gradient_error * np.linalg.norm(move))
    per_sample = dict(zip(_PER_SAMPLE, zip(columns, (*errors, output_error), strict=True), strict=True))
    return _Measured({**plain.values, **per_sample}, point.log_potential)


class _ModuleRecord(Record):
    """The record of some steps, each as measured there and one step later."""

    def __init__(
        self, steps: Sequence[tuple[int, _Measured, _Measured]], labels: Floats, setting: Setting, has_steps: bool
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

    def __init__(self, steps: Sequence[_Measured], labels: Floats, setting: Setting) -> None:
        self.measured: dict[Basic, Wide] = {symbols.y: _INTERVALS.array(labels[None])}
        with _INTERVALS.active():
            for quantity in set.intersection(*(set(step.values) for step in steps)):
                values, errors = (np.vstack(part) for part in zip(*(s.values[quantity] for s in steps), strict=True))
                floor = 0 if quantity in (r, grad_norm, f_gradient, f_gradient_shift) else -np.inf
                self.measured[quantity] = Wide.around(np.maximum(values - errors, floor), values + errors)
            logs, errors = np.vstack([s.log_potential for s in steps]), np.vstack([s.values[f][1] for s in steps])
            potential = _INTERVALS.apply("exp", Wide.around(logs - errors, logs + errors))
            self.measured |= {quantity: potential * self.measured[quantity] for quantity in (v, grad_norm)}
        super().__init__(_INTERVALS, {**setting.values, **self.measured})

    def leaf(self, expr: Basic) -> Value | Truth:
        return over_samples(self, expr) if isinstance(expr, OverSamples) else super().leaf(expr)
