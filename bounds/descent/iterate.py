"""A network at given weights, in any arithmetic: the source of every observable."""

import math
import operator
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial, reduce

import numpy as np
import sympy
from numpy.typing import ArrayLike
from sympy import Basic

from bounds.activations import z as preactivation
from bounds.arithmetic import Arithmetic, Intervals, Missing, Scope, Truth, Value, Wide
from bounds.arithmetic.stable import Increments
from bounds.descent.dynamics import PLAIN, Dynamics
from bounds.descent.vocabulary import TIME, align, eta, f, r, stepsize
from bounds.errors import InputError
from bounds.symbols.operators import Operator, OverSamples, always, change, reached, sample_mean, sample_min
from bounds.symbols.quantity import Observable, is_own_observable, parts
from bounds.symbols.symbolic import Symbolic
from bounds.threads import cached_property

Past = Callable[[Basic], Value | Truth]
"""Gives t and the folds at the steps of an iterate, or raises Missing."""

# Intervals keep some 500 bytes for each step, sample and neuron. Beyond so many of those, they take a block at a time.
MOST_AT_ONCE, BLOCK = 2**19, 2**17

MISFITS = (LookupError, ValueError, ArithmeticError, AssertionError)
"""What a user's observable may raise on a problem of other sizes than it is written for."""


@dataclass(frozen=True, eq=False)
class Model:
    """What stays fixed along a run, as values of one arithmetic. Each may have a leading axis for a batch.

    `constants` holds the stepsize and the other constants of the vocabulary. The points `x` are n by d, the
    labels `y` have length n, the `signs` are 1 by m, and the unit `direction` w* is d by 1.
    """

    constants: Scope
    x: Value
    y: Value
    signs: Value
    phi: sympy.Expr
    derivative: sympy.Expr
    direction: Value | None = None
    dynamics: Dynamics = PLAIN

    @cached_property
    def x_squared(self) -> Value:
        arithmetic = self.constants.arithmetic
        squares = (arithmetic.power(self.x[..., rows, :], 2) for rows in self.blocks(self.x.shape[-1]))
        return _side_by_side(list(map(arithmetic.sum, squares)))

    def blocks(self, entries: int) -> list[slice]:
        """The samples, in blocks that bound the memory of work with so many entries for each sample."""
        n, length = self.x.shape[-2], max(1, BLOCK // entries)
        if n * entries <= MOST_AT_ONCE or not isinstance(self.x, Wide) or len(self.x.shape) > 2:
            return [slice(None)]
        return [slice(start, start + length) for start in range(0, n, length)]


def _side_by_side(blocks: list[Value]) -> Value:
    return blocks[0] if len(blocks) == 1 else Wide.concatenate(blocks, axis=-1)


@lru_cache(maxsize=8192)
def is_constant(expr: Basic, rate: Basic | None = None) -> bool:
    """Whether an expression has the same value at every step. `rate` is the stepsize's formula, if that varies."""
    varying = (TIME,) if rate is None else (TIME, stepsize, eta)
    measured = Observable | Symbolic | Operator | reached | always
    return not any(isinstance(part, measured) or part in varying for part in parts(expr))


class Moment(Scope):
    """A scope at some steps of a run. Values have an axis for the step and then one for the sample."""

    def __init__(self, constants: Scope) -> None:
        super().__init__(constants.arithmetic, constants.given)
        self.constants = constants
        rate = self.given.get(stepsize)
        self._rate = rate if isinstance(rate, Basic) and not is_constant(rate) else None

    def _value(self, expr: Basic) -> Value:
        return self.constants.value(expr) if is_constant(expr, self._rate) else super()._value(expr)


def over_samples(scope: Scope, expr: OverSamples) -> Value:
    """The mean, least or greatest of a per-sample quantity."""
    arithmetic, values = scope.arithmetic, scope.value(expr.args[0])
    if isinstance(expr, sample_mean):
        return arithmetic.mean(values)[..., None]
    return arithmetic.reduce(arithmetic.minimum if isinstance(expr, sample_min) else arithmetic.maximum, values)


def _no_past(expr: Basic) -> Value | Truth:
    """The past of weights that belong to no run."""
    raise Missing(expr)


def at_steps(arithmetic: Arithmetic, steps: ArrayLike) -> Past:
    """The past of weights of which only the steps are known."""
    return Scope(arithmetic, {TIME: arithmetic.array(np.reshape(steps, (-1, 1)))}).value


def _a_step_later(arithmetic: Arithmetic, past: Past, expr: Basic) -> Value | Truth:
    return past(TIME) + arithmetic.rational(1) if expr == TIME else _no_past(expr)


class Iterate(Moment):
    """The network at the weights `w` (steps by m by d). `past` gives t and the folds, where they are known."""

    rows = slice(None)
    """Which of the problem's samples it has."""

    def __init__(self, model: Model, w: Value, past: Past = _no_past) -> None:
        super().__init__(model.constants)
        self.model: Model = model
        self.w: Value = w
        self.past = past

    def leaf(self, expr: Basic) -> Value | Truth:
        match expr:
            case Observable():
                return self._measured(expr) if is_own_observable(expr) else expr.measure(self)
            case OverSamples():
                return over_samples(self, expr)
            case change():
                return _difference(self, self.next, self._increments, expr.args[0])
        return self.past(expr)

    def _measured(self, observable: Observable) -> Value:
        """A user's observable. One that does not fit the problem's sizes has no value, not an empty or a wrong one."""
        n, (m, d) = self.model.x.shape[-2], self.w.shape[-2:]
        sizes = f"where n = {n:,}, d = {d:,} and m = {m:,}"
        try:
            value = observable.measure(self)
        except InputError:
            raise
        except MISFITS as error:
            raise Missing(observable, f"fails {sizes}, with {type(error).__name__}: {error}") from error
        if len(value.shape) > 2 or value.shape[-1] not in (1, n if observable.is_by_sample else 1):
            count = math.prod(value.shape[1:] or value.shape)
            raise Missing(observable, f"gives {count:,} numbers at a step {sizes}, and not one or one for each sample")
        return value

    def blocks(self) -> Iterator["Iterate"]:
        """The iterate on each block of its samples in turn. A small one is its own block, and keeps its neurons."""
        blocks = self.model.blocks(self.w.shape[0] * self.w.shape[-2])
        return iter([self]) if len(blocks) == 1 else (_SampleBlock(self, rows) for rows in blocks)

    def by_sample(self, measure: Callable[["Iterate"], Value]) -> Value:
        """Something with an entry for each step and sample, that is measured from the neurons at that sample."""
        return _side_by_side(list(map(measure, self.blocks())))

    @cached_property
    def z(self) -> Value:
        """The preactivations x_i·w_j: steps by n by m."""
        return self.arithmetic.matmul(self.model.x, self.w.mT)

    @cached_property
    def _neurons(self) -> Scope:
        return Scope(self.arithmetic, {preactivation: self.z})

    @cached_property
    def slopes(self) -> Value:
        """φ′(x_i·w_j)."""
        return self._in_full(self._neurons.value(self.model.derivative))

    @cached_property
    def outputs(self) -> Value:
        """f(w; x_i)."""
        return self.by_sample(lambda at: at.over_neurons(at._neurons.value(at.model.phi)))

    @cached_property
    def gradient(self) -> Value:
        """∇L: steps by m by d."""
        arithmetic, model = self.arithmetic, self.model
        size = arithmetic.rational(-model.x.shape[-2] * self.w.shape[-2])
        residuals = self.value(model.dynamics.residual) * model.y / size
        sums = (arithmetic.matmul((residuals[..., at.rows, None] * at.slopes).mT, at.model.x) for at in self.blocks())
        return reduce(operator.add, sums) * model.signs.mT

    @cached_property
    def step(self) -> Value:
        """Δw = −η̃(∇L + λw). The step of any other rule is not known from the weights."""
        if self.model.dynamics.rule:
            raise Missing(change(r))
        decay = self.model.dynamics.decay
        direction = self.gradient if decay == 0 else self.gradient + self.value(decay) * self.w
        return -(self.value(stepsize)[..., None] * direction)

    @cached_property
    def z_step(self) -> Value:
        """The increment of the preactivations over the step."""
        return self.arithmetic.matmul(self.model.x, self.step.mT)

    @cached_property
    def next(self) -> "Iterate":
        """The iterate after one exact step."""
        with self.arithmetic.active():
            after = Iterate(self.model, self._next_w, partial(_a_step_later, self.arithmetic, self.past))
            if isinstance(self.arithmetic, Intervals) and next(self.blocks()) is self:
                after.z = self.z + self.z_step  # The increments need both, and this saves a product with the data.
            return after

    @property
    def _next_w(self) -> Value:
        return self.w + self.step

    @cached_property
    def slope_steps(self) -> Value:
        """The increment of φ′(x_i·w_j) over the step."""
        return self._in_full(
            _difference(self._neurons, self.next._neurons, self._neuron_increments, self.model.derivative)
        )

    def outputs_at(self, scale: Value) -> Value:
        """f(θw; x_i)."""
        return self.over_neurons(
            Scope(self.arithmetic, {preactivation: scale[..., None] * self.z}).value(self.model.phi)
        )

    def over_neurons(self, values: Value) -> Value:
        """(1/m) Σ_j a_j values_ij."""
        return self.arithmetic.mean(self._in_full(values) * self.model.signs)

    def output_gradient_norm(self, slopes: Value) -> Value:
        """The norm of the vector that stacks a_j slopes_ij x_i / m, as ∇f does."""
        arithmetic = self.arithmetic
        squared = arithmetic.sum(arithmetic.power(slopes, 2)) * self.model.x_squared
        return arithmetic.root_of_squares(squared) / arithmetic.rational(slopes.shape[-1])

    def norm(self, a: Value) -> Value:
        """The Euclidean norm, at each step, of something shaped like the weights."""
        return self.arithmetic.root_of_squares(self._total(self.arithmetic.power(a, 2)))

    def inner(self, a: Value, b: Value) -> Value:
        """The inner product, at each step, of two things shaped like the weights."""
        return self._total(a * b)

    @property
    def comparator(self) -> Value:
        """w̄*, which stacks a_j w*."""
        if self.model.direction is None:
            raise Missing(align)
        return self.model.signs.mT * self.model.direction.mT

    def _total(self, a: Value) -> Value:
        return self.arithmetic.sum(self.arithmetic.sum(a))[..., None]

    def _in_full(self, values: Value) -> Value:
        """A constant, such as the slope of a linear φ, repeated for each step, sample and neuron."""
        return values if values.shape == self.z.shape else values + self.arithmetic.rational(0) * self.z

    @cached_property
    def _increments(self) -> Increments:
        at = weakref.proxy(self)
        rules: Mapping[Basic, Callable[[], Value]] = {
            f: lambda: at.by_sample(lambda block: block.over_neurons(block._neuron_increments.of(at.model.phi))),
            r: lambda: at.inner(at.w + at.next.w, at.step) / (at.value(r) + at.next.value(r)),
            align: lambda: at.inner(at.step, at.comparator),
        }
        return Increments(self, self.next, lambda expr: rules[expr]() if expr in rules else None)

    @cached_property
    def _neuron_increments(self) -> Increments:
        return Increments(self._neurons, self.next._neurons, {preactivation: self.z_step}.get)


class _SampleBlock(Iterate):
    """An iterate at some of its samples. It serves for the neurons there, and takes its step from the whole."""

    def __init__(self, whole: Iterate, rows: slice) -> None:
        model = whole.model
        super().__init__(replace(model, x=model.x[rows], y=model.y[rows]), whole.w, whole.past)
        self.whole, self.rows = whole, rows

    def blocks(self) -> Iterator[Iterate]:
        return iter([self])

    @cached_property
    def step(self) -> Value:
        return self.whole.step

    @property
    def _next_w(self) -> Value:
        return self.whole.next.w


def _difference(before: Scope, after: Scope, increments: Increments, expr: Basic) -> Value:
    """The increment of an expression over one step.

    Floats need rules against cancellation. The precise arithmetics subtract, which leaves less to trust.
    """
    arithmetic: Arithmetic = before.arithmetic
    return increments.of(expr) if isinstance(arithmetic, Intervals) else after.value(expr) - before.value(expr)
