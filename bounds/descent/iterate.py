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
from bounds.descent import definitions
from bounds.descent.dynamics import PLAIN, Dynamics
from bounds.descent.vectors import (
    Space,
    Term,
    Vector,
    across,
    aligned,
    at_the_least,
    for_each_neuron,
    rearranged,
    scaled,
    stacked,
)
from bounds.descent.vocabulary import TIME, align, eta, f, r, stepsize
from bounds.errors import InputError
from bounds.symbols import symbolic
from bounds.symbols.operators import (
    Operator,
    OverSamples,
    always,
    by_neuron,
    by_sample,
    change,
    first,
    indices,
    reached,
    sample_mean,
    sample_min,
    total,
)
from bounds.symbols.quantity import Defined, Observable, is_own_observable, parts
from bounds.symbols.symbolic import NUMBER, WEIGHTS, Symbolic, SymbolicOperator, sort_of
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

    An `orientation` of −1 says that φ decreases. Claims then see the same network with φ and the signs negated, and
    `direction` is −w*, which gives that network's w̄*.
    """

    constants: Scope
    x: Value
    y: Value
    signs: Value
    phi: sympy.Expr
    derivative: sympy.Expr
    direction: Value | None = None
    dynamics: Dynamics = PLAIN
    start: Value | None = None
    orientation: int = 1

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

    def value(self, expr: Basic) -> Value:
        return super().value(aligned(expr))

    def truth(self, condition: Basic) -> Truth:
        return super().truth(aligned(condition))

    def _value(self, expr: Basic) -> Value:
        return self.constants.value(expr) if is_constant(expr, self._rate) else super()._value(expr)


def over_samples(scope: Scope, expr: OverSamples) -> Value:
    """The mean, least or greatest of a per-sample quantity."""
    return _reduced(scope.arithmetic, expr, scope.value(expr.args[0]))


def _reduced(arithmetic: Arithmetic, expr: OverSamples, values: Value) -> Value:
    if isinstance(expr, sample_mean):
        return arithmetic.mean(values)[..., None]
    return arithmetic.reduce(arithmetic.minimum if isinstance(expr, sample_min) else arithmetic.maximum, values)


def _no_past(expr: Basic) -> Value | Truth:
    """The past of weights that belong to no run."""
    raise Missing(expr)


def at_steps(arithmetic: Arithmetic, steps: ArrayLike) -> Past:
    """The past of weights of which only the steps are known."""
    return Scope(arithmetic, {TIME: arithmetic.array(np.reshape(steps, (-1, 1)))}).value


def _a_step_later(arithmetic: Arithmetic, past: Past, now: Callable[[Basic], Value], expr: Basic) -> Value | Truth:
    """The past of the next iterate. `now` gives any value at this one."""
    if isinstance(expr, total):
        return now(expr) + now(expr.args[0])
    if isinstance(expr, first) and expr.args[0] is sympy.true:
        return now(expr)
    return past(TIME) + arithmetic.rational(1) if expr == TIME else _no_past(expr)


def _weakly(iterate: "Iterate") -> Past:
    """The values and truths at an iterate, for another that it owns. A cycle would keep both alive."""
    at = weakref.proxy(iterate)
    return lambda expr: at.value(expr) if isinstance(expr, sympy.Expr) else at.truth(expr)


class Iterate(Moment):
    """The network at the weights `w` (steps by m by d). `past` gives t and the folds, where they are known."""

    rows = slice(None)
    """Which of the problem's samples it has."""

    def __init__(self, model: Model, w: Value, past: Past = _no_past) -> None:
        super().__init__(model.constants)
        self.model: Model = model
        self.w: Value = w
        self.past = past
        self._others: dict[Basic, Iterate] = {}

    def leaf(self, expr: Basic) -> Value | Truth:
        match expr:
            case Observable():
                return self._measured(expr) if is_own_observable(expr) else expr.measure(self)
            case symbolic.after() | symbolic.at_weights():
                return self._moved(expr).value(expr.args[0])
            case Symbolic() | SymbolicOperator():
                return self._flat(expr, self._of_the_network(expr))
            case OverSamples() if by_neuron(expr):
                return self._flat(expr, _reduced(self.arithmetic, expr, self._grid(expr.args[0])))
            case OverSamples():
                return over_samples(self, expr)
            case change() if by_neuron(expr):
                return self.next.value(expr.args[0]) - self.value(expr.args[0])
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
            after = Iterate(self.model, self._next_w, partial(_a_step_later, self.arithmetic, self.past, _weakly(self)))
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

    # Vectors and neurons, as derivations mean them. `vectors` says how their values are laid out.

    def _grid(self, expr: Basic) -> Value:
        """A number's value by step, neuron and sample."""
        value = self.value(expr)
        return stacked(value, self.w.shape[-2] if by_neuron(expr) and value.shape[-1] > 1 else 1)

    def _flat(self, expr: Basic, grid: Value) -> Value:
        """The value of the expression that has this grid."""
        if not by_neuron(expr):
            return grid[:, 0] if by_sample(expr) else grid[:, 0, :1]
        shape = (grid.shape[0], self.w.shape[-2], self.model.x.shape[-2])
        return rearranged(grid, lambda entries: np.broadcast_to(entries, shape).reshape(len(entries), -1))

    def _of_the_network(self, expr: Basic) -> Value:
        """The grid of a number that is made from vectors or neurons."""
        arithmetic, model, args = self.arithmetic, self.model, expr.args
        match expr:
            case definitions.a_j:
                return self._oriented(model.signs)[..., None]
            case for_each_neuron():
                return self._grid(*args)
            case symbolic.inner() | symbolic.norm():
                vectors = [self._space.sum(self._vector(each)) for each in args]
                grid = self._space.inner(vectors[0], vectors[-1], over_neurons=sort_of(args[0]) == WEIGHTS)
                return grid if isinstance(expr, symbolic.inner) else arithmetic.root_of_squares(grid)
            case symbolic.neuron_mean():
                return arithmetic.mean(self._grid(*args).mT)[:, None]
            case symbolic.phi() | symbolic.d_phi():
                z, formula = self._grid(*args), model.phi if isinstance(expr, symbolic.phi) else model.derivative
                return self._oriented(Scope(arithmetic, {preactivation: z}).value(formula)) + arithmetic.rational(0) * z
            case symbolic.f_at() if by_sample(*args):
                return self._grid(symbolic.neuron_mean(definitions.a_j * symbolic.phi(_input_at(*args))))
            case symbolic.f_at():
                return stacked(self._moved(expr).outputs, 1)
            case symbolic.at_sample() if not by_sample(args[0]):
                return self._grid(args[0])
            case symbolic.at_sample() if sort_of(expr) == NUMBER:
                return self._at_sample(self._grid(args[0]), args[1])
        raise Missing(expr, "is no number")

    def _vector(self, expr: Basic) -> Vector:
        space, model, args = self._space, self.model, expr.args
        match expr:
            case definitions.w:
                return space.vector(self.w)
            case definitions.step:  # Its definition leaves out any weight decay.
                return space.vector(self.step)
            case definitions.origin:
                return space.vector(self.arithmetic.array(np.zeros(self.w.shape[-2:])))
            case definitions.x_i:
                return space.vector(None)
            case definitions.w_0 if model.start is not None:
                return space.vector(model.start)
            case definitions.comparator if model.direction is not None:
                return space.vector(self.comparator)
            case definitions.direction if model.direction is not None:
                return space.vector(self._oriented(model.direction).mT)
            case Defined():
                return self._vector(expr.definition)
            case sympy.Add():
                return space.sum([term for each in args for term in self._vector(each)])
            case sympy.Mul():
                (vector,) = (each for each in args if sort_of(each) != NUMBER)
                scalar = sympy.Mul(*(each for each in args if each is not vector), evaluate=False)
                return scaled(self._vector(vector), self._grid(scalar), by_neuron(scalar) and sort_of(expr) == WEIGHTS)
            case symbolic.block():
                return [Term(c if factor is None else factor * c, plain) for c, plain, factor in self._vector(*args)]
            case symbolic.grad_f_at():
                slopes = self._grid(definitions.a_j * symbolic.d_phi(_input_at(*args)))
                return [Term(slopes / self.arithmetic.rational(self.w.shape[-2]), None)]
            case symbolic.grad_L_at():
                return space.vector(self._moved(expr).gradient)
            case symbolic.after() if args[0] == definitions.w:  # So that w⁺ − w loses no digits.
                return self._vector(definitions.w) + self._vector(definitions.step)
            case symbolic.after() | symbolic.at_weights():
                return self._moved(expr)._vector(args[0])
            case change():
                return self._vector(sympy.Add(symbolic.after(*args), -args[0], evaluate=False))
            case first() if model.start is not None:
                return Iterate(model, model.start, at_steps(self.arithmetic, 0))._vector(args[1])
            case symbolic.at_sample() if not by_sample(args[0]):
                return self._vector(args[0])
            case symbolic.at_sample() if args[1].is_Integer:
                pick = partial(self._at_sample, sample=args[1])
                point = pick(model.x.mT if len(model.x.shape) == 3 else model.x.mT[None]).mT
                return [
                    Term(pick(c), point if plain is None else plain, None if factor is None else pick(factor))
                    for c, plain, factor in self._vector(args[0])
                ]
            case symbolic.at_sample():
                raise Missing(expr, "is a vector at the worst sample. Put at_sample around a number instead")
            case Symbolic() if expr not in definitions.QUANTITIES.values():
                raise Missing(expr, "stands for any vector, and so has no value on a run")
        raise Missing(expr)

    def _moved(self, expr: Basic) -> "Iterate":
        """The iterate at which an operator reads: the next one, or that at the weights which are its last argument."""
        if isinstance(expr, symbolic.after):
            return self.next
        if (weights := expr.args[-1]) == definitions.w:
            return self
        if indices(weights):
            raise Missing(expr, "is at weights that differ between samples or neurons, and no run measures that")
        if weights not in self._others:
            (term,) = self._space.sum(self._vector(weights))
            self._others[weights] = Iterate(self.model, term.plain, _weakly(self))
        return self._others[weights]

    def _at_sample(self, grid: Value, sample: Basic) -> Value:
        n = self.model.x.shape[-2]
        if not sample.is_Integer:
            key = next(part.args[0] for part in parts(sample) if isinstance(part, symbolic.worst))
            return at_the_least(self.arithmetic, *(across(each, n) for each in (self._grid(key), grid)))
        return across(grid, n)[..., [int(sample) - 1]] if sample <= n else grid[..., :1] * self.arithmetic.undefined()

    def _oriented(self, value: Value) -> Value:
        return value if self.model.orientation > 0 else -value

    @cached_property
    def _space(self) -> Space:
        return Space(self.arithmetic, self.model.x, partial(getattr, self.model, "x_squared"))


def _input_at(weights: Basic) -> Basic:
    """x_i·w_j at other weights, which may differ between samples."""
    if by_neuron(weights):
        raise Missing(weights, "differs between neurons, and no run measures the network at such weights")
    return symbolic.inner(definitions.x_i, symbolic.block(weights))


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
