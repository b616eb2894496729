"""The records of a two-layer network's run, with bounds on their rounding errors.

For plain descent an `EngineRecord` widens the numbers that the engine recorded. Its bounds are first-order and
generous, and `EngineRecord.errors` derives them. They are not trusted blindly: the audit compares the record with
rigorous enclosures at every probed step, and no bound here can make a claim refuted.

Under other dynamics an `IterateRecord` encloses everything from the weights. That needs no derivation, but costs more.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from sympy import Basic, S

from bounds.activations import z
from bounds.arithmetic import Balls, Intervals, Missing, Scope, Wide
from bounds.arithmetic.intervals import EPS
from bounds.arrays import Floats, Steps
from bounds.descent import vocabulary as symbols
from bounds.descent.dynamics import PLAIN
from bounds.descent.iterate import Iterate, Model, at_steps, is_constant
from bounds.descent.vocabulary import F, G, L, align, grad_norm, pull, q, r, stepsize, v
from bounds.symbols.functions import expm1
from bounds.symbols.operators import FOLDS
from bounds.symbols.quantity import parts
from bounds.threads import cached_property
from simulations.engines.chunk import Chunk, Column
from simulations.problem import Problem
from verify.checker.folds import by_step
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Record, Recorded, Rows
from verify.checker.twin import Accumulated

RECORDED = (L, G, F, q, r, v, grad_norm, align, pull)

_INTERVALS = Intervals()
_ENTRIES = 40_000  # Of the largest arrays of one record.
_GENEROUS = 64  # Floats take other routes than intervals do, and lose about as much on them.
_ON_A_KINK = 1e-6  # A slope that is less certain than this is left to `is_near_a_switch`, a doubt about the whole run.


def records_of(chunk: Chunk, setting: ProblemSetting, accumulated: Accumulated | None = None) -> Iterator[Record]:
    """A chunk's steps as records, in order."""
    if setting.dynamics == PLAIN:
        yield EngineRecord(chunk, setting, accumulated)
        return
    assert chunk.weights is not None
    model, length = setting.model(Intervals()), steps_at_once(setting.problem)
    for begin in range(0, len(chunk), length):
        rows = np.arange(begin, min(begin + length, len(chunk)) + 1)
        errors = accumulated and accumulated.at(rows)
        yield IterateRecord(chunk.first + begin, chunk.weights(rows), setting, model, errors)


def steps_at_once(problem: Problem) -> int:
    """How many iterates to evaluate together."""
    return max(1, _ENTRIES // (problem.network.width * max(problem.data.n, problem.data.d)))


class Cancellation(NamedTuple):
    """What a user's formula for φ loses to rounding: the absolute errors of f and of φ′, by step.

    No bound is known beforehand, so it is measured.
    """

    outputs: Floats
    slopes: Floats


@np.errstate(all="ignore")
def cancellation_at(at: Iterate) -> Cancellation:
    """The widths of the rigorous enclosures at some iterates. They are what cancellation can cost a float."""
    by_block = (_widths(block.slopes) for block in at.blocks())
    slopes = [np.where(widths < _ON_A_KINK, widths, 0).max(axis=(1, 2)) for widths in by_block]
    return Cancellation(_widths(at.outputs).max(axis=1), np.max(slopes, axis=0))


def between_probes(known: Floats, probed: Steps, count: int) -> Floats:
    """An error at each of `count` rows: the greater of those at the probes on either side.

    `known` has the error at the last probe before these rows, and then one for each of the `probed` rows.
    """
    rows = np.arange(count)
    before, after = np.searchsorted(probed, rows, side="right"), np.searchsorted(probed, rows) + 1
    greater: Floats = np.maximum(known[before], known[after.clip(max=len(probed))])
    return greater


def _widths(value: Wide) -> Floats:
    lo, hi = value.ends()
    return np.nan_to_num(hi - lo, nan=0, posinf=0)


@dataclass(frozen=True)
class _Errors:
    """Absolute errors: of a margin (and so of log L), of ∇L/L, and of the weights themselves."""

    margin: Floats
    gradient: Floats
    weights: Floats
    norm: Floats
    """An upper bound on r."""


class EngineRecord(Record):
    """A chunk as a record: each number widened to an interval by its rounding error."""

    def __init__(self, chunk: Chunk, setting: ProblemSetting, accumulated: Accumulated | None = None) -> None:
        self.chunk, self.setting, self.accumulated = chunk, setting, accumulated
        self.sizes = _sizes(setting)
        self.steps = np.arange(chunk.first, chunk.first + len(chunk))
        self.weights = chunk.weights
        self.cancellation: Cancellation | None = None
        """What a user's formula for φ loses, at each row of the chunk. It is set before anything is enclosed."""
        self._errors: dict[tuple[Rows, bool], _Errors] = {}
        self._risks: dict[tuple[Rows, bool], Wide] = {}

    def as_stored(self) -> Record:
        if self.accumulated is None:
            return self
        stored = EngineRecord(self.chunk, self.setting)
        stored.cancellation = self.cancellation
        return stored

    def enclose(self, quantity: Basic, rows: Rows, ahead: bool) -> Wide | None:
        if quantity not in RECORDED or (quantity in (align, pull) and self.setting.margin is None):
            return None
        sizes, errors = self.sizes, self.errors(rows, ahead)

        def column(column: Column, error: Floats, scale: float = 1.0, root: bool = False) -> Wide:
            lo, hi = self._span(column, rows, ahead)
            lo, hi = (np.sqrt(lo), np.sqrt(hi)) if root else (lo, hi)
            lo, hi = lo * scale - error, hi * scale + error
            return Wide.around(np.maximum(lo, 0) if root else lo, hi, ulps=4)

        if quantity == F:
            return _INTERVALS.apply("exp", column(Column.EXP_RISK, errors.margin))
        if quantity == q:
            return column(Column.MIN_MARGIN, errors.margin)
        if quantity == r:
            error = EPS * sizes.weights * errors.norm + errors.weights + self._underflow(rows, ahead)
            return column(Column.NORM_SQUARED, error, sizes.b, root=True)
        if quantity == align:
            # The rounding of every earlier update adds up in ⟨w − w₀, w̄*⟩, and the sum itself has md terms.
            roundings = np.maximum(sizes.terms + rows.span(self.steps.astype(np.float64))[1], sizes.weights / 2)
            return column(Column.ALIGN, sizes.root_m * (EPS * roundings * errors.norm + errors.weights), sizes.b)
        if (rows, ahead) not in self._risks:
            self._risks[rows, ahead] = _INTERVALS.apply("exp", column(Column.LOG_RISK, errors.margin))
        risk = self._risks[rows, ahead]
        # The rest are recorded as shares of L. G/L is a ratio, and v and pull are inner products with ∇L/L.
        if quantity == G:
            return risk * column(Column.POTENTIAL, 2 * errors.margin * self._span(Column.POTENTIAL, rows, ahead)[1])
        if quantity == v:
            return risk * column(Column.RADIAL, errors.gradient * errors.norm + sizes.rho * errors.weights)
        if quantity == grad_norm:
            return risk * column(Column.GRADIENT_SQUARED, errors.gradient, 1 / sizes.b, root=True)
        if quantity == pull:
            return risk * column(Column.PULL, errors.gradient * sizes.root_m, 1 / sizes.b)
        return risk

    def increment(self, quantity: Basic, at: Recorded) -> Wide | None:
        increment: Wide | None = None
        if quantity == L:
            lo, hi = at.rows.span(self._log_risk_steps)
            error = self.errors(at.rows, False).margin + self.errors(at.rows, True).margin
            increment = at.value(L) * _INTERVALS.apply(expm1.__name__, Wide.around(lo - error, hi + error))
        elif quantity in (r, r**2):
            increment = at.norm_increment(squared=quantity != r)
        elif quantity == align:
            increment = at.value(stepsize * pull)
        return increment

    def drift(self, rows: Rows) -> Floats:
        return self.errors(rows, ahead=True).weights

    def errors(self, rows: Rows, ahead: bool) -> _Errors:
        """First-order bounds on the rounding errors at these rows or, if `ahead`, one exact step after them.

        A sum of k terms is off by at most k·u times the sum of their sizes, where u is the roundoff. A step sums over
        d features, m neurons and n samples, and 32 more roundings are allowed for φ, φ′ and the loss. Let
        ε = 4u(n + m + d + 32), so that each of those sums is within ε/4. In the setting's variables:

        1. The weights, δ. At a stored iterate it is the error that the run has `accumulated`, or 0 if that iterate is
           taken as exact. The row ahead was recorded at the next stored iterate, which also misses the exact step by
           the error of η̃∇L and by the rounding of the update: η̃·L·(the gradient's error here) + ε·max(r here, r ahead).
        2. A margin q_i. The rounding of x_i·w_j is that of a move of w by at most εr/4, and f is ρ-Lipschitz, so this
           and δ cost ρ(εr/4 + δ). The terms of f have a mean size of at most Q = |φ(0)| + ρr, so their sum costs εQ/4.
           Since −ℓ′ ≤ ℓ, log L moves by no more than the margins do, and the same holds of log G and log F. Their
           sums of positive terms add ε/4. Taking a logarithm adds u times its size, and |log F| ≤ Q. So one bound
           serves for all four: ε(1 + Q + |log L|) + ρδ.
        3. ∇L/L = −Σ p_i y_i ∇f_i, where p_i = −ℓ′(q_i)/(nL) and Σ p_i ≤ 1. Each p_i has a relative error of twice the
           margin's, one for its numerator and one for L. Evaluating φ′ and summing add a relative ε each, which is
           less than the margin's error. As ‖∇f_i‖ ≤ ρ, that makes 4ρ times the margin's error. Lastly ∇f_i is
           β-Lipschitz, so the move of w in 2 costs at most β(εr + δ).

        `enclose` builds each quantity's error from these. An inner product of weights has md terms, which the error in
        3 covers because the count in ε is never less than md/16.

        The built-in activations do not cancel. A user's formula may, or may have no ρ or β, for which 1 then stands
        in. So its measured `cancellation` is added to the errors of f and ∇f. Underflow within a step and the change of
        basis of the Gram form are not derived here: the audit tests the record against them.
        """
        if (rows, ahead) not in self._errors:
            sizes, epsilon = self.sizes, 4 * EPS * self.sizes.terms
            norm = sizes.b * np.sqrt(self._span(Column.NORM_SQUARED, rows, ahead)[1]) + self._underflow(rows, ahead)
            weights = np.zeros_like(norm)
            if self.accumulated is not None:
                each = rows.span(self.accumulated.errors[: len(self.steps)])[1]
                weights = sizes.b * np.sqrt(self.accumulated.moved.sum()) * each
            if ahead:
                here, risk = self.errors(rows, False), np.exp(self._span(Column.LOG_RISK, rows, False)[1])
                weights = weights + sizes.stepsize * risk * here.gradient + epsilon * np.maximum(norm, here.norm)
            log_risk = np.maximum(*np.abs(self._span(Column.LOG_RISK, rows, ahead)))
            margin = epsilon * (sizes.offset + sizes.rho * norm + log_risk) + sizes.rho * weights
            of_outputs, of_slopes = self._lost(rows, ahead)
            margin = margin + of_outputs
            gradient = 4 * sizes.rho * margin + sizes.beta * (epsilon * norm + weights) + sizes.reach * of_slopes
            self._errors[rows, ahead] = _Errors(margin, gradient, weights, norm)
        return self._errors[rows, ahead]

    def _lost(self, rows: Rows, ahead: bool) -> list[Floats | float]:
        """The most that cancellation costs the outputs, and the slopes, in each row or block."""
        if self.cancellation is None:
            return [0.0, 0.0]
        return [rows.span(errors[1:] if ahead else errors[:-1])[1] for errors in self.cancellation]

    def _underflow(self, rows: Rows, ahead: bool) -> Floats | float:
        """What r may have lost to underflow. Nothing at a start of 0, which premises such as r₀ = 0 ask for."""
        if ahead or self.steps[0] or self.setting.problem.start.any():
            return self.sizes.least_norm
        return np.where(rows.span(self.steps.astype(np.float64))[1] == 0, 0.0, self.sizes.least_norm)

    def _span(self, column: Column, rows: Rows, ahead: bool) -> tuple[Floats, Floats]:
        """The least and greatest recorded entry of a column, for each row or block."""
        return rows.span(self.chunk.rows[column, 1:] if ahead else self.chunk.rows[column, :-1])

    @cached_property
    def _log_risk_steps(self) -> Floats:
        return np.asarray(np.diff(self.chunk.rows[Column.LOG_RISK]))


@dataclass(frozen=True)
class _Sizes:
    """The setting's numbers that the rounding errors scale with."""

    terms: int
    """How many roundings may add up in one number."""
    weights: int
    """How many add up in r²."""
    root_m: float
    reach: float
    """A bound on ‖x‖/√m, by which an error of the slopes becomes one of ∇f."""
    b: float
    """The setting's stretch of the weights."""
    stepsize: float
    rho: float
    beta: float
    offset: float
    """1 + |φ(0)|."""
    least_norm: float
    """What r may lose to underflow, since it is recorded as its square."""


@lru_cache(maxsize=64)
def _sizes(setting: ProblemSetting) -> _Sizes:
    data, network = setting.problem.data, setting.problem.network
    b, gain = float(setting.stretch), float(network.scale / setting.stretch)
    return _Sizes(
        terms=max(data.n + network.width + data.d + 32, network.width * data.d // 16),
        weights=network.width * data.d + 8,
        root_m=network.width**0.5,
        reach=float(np.abs(data.x).max()) * (data.d / network.width) ** 0.5,
        b=b,
        stepsize=float(setting.values[stepsize]),
        rho=float(setting.values.get(symbols.rho, gain)),
        beta=float(setting.values.get(symbols.beta, gain)),
        least_norm=b * (network.width * data.d * np.finfo(np.float64).smallest_normal) ** 0.5,
        offset=1 + abs(float(network.scale) * float(Scope(Balls(64), {z: S.Zero}).value(network.activation.phi)[0])),
    )


class IterateRecord(Record):
    """The steps from `first` on, whose `iterates` are followed by that of the step after the last."""

    def __init__(
        self,
        first: int,
        iterates: Floats,
        setting: ProblemSetting,
        model: Model,
        accumulated: Accumulated | None = None,
    ) -> None:
        self.setting, self.weights, self.accumulated = setting, iterates.__getitem__, accumulated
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
