"""The numbers of many cases of one structure, and how a point of the optimiser's box [−1, 1]ᵏ becomes them.

Every point of the box meets the assumptions on the data. A start is a multiple of w̄* plus a spread, at any size
from tiny to huge, so that deep states such as S5 are built and not waited for.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sympy import Basic

from bounds.arithmetic import Arithmetic, Scope, Truth, Value
from bounds.arithmetic.float64 import FLOAT64
from bounds.arrays import Floats
from bounds.claim import Claim
from bounds.descent.iterate import Iterate, Model
from bounds.descent.vocabulary import L, eta, gamma, max_margin, stepsize
from bounds.paper.vocabulary import overlap
from bounds.symbols.quantity import Free
from simulations.data.separator import best_margin
from verify.falsifier.families import LONG_NORM, Geometry
from verify.falsifier.structure import Structure, fixed_by

LEAST_RISK = 1e-130  # Below this, ‖∇L‖² underflows in float64.


@dataclass(frozen=True, eq=False)
class Cases:
    """The points, starts, stepsizes and free parameters of many cases of one structure.

    Each array has a first axis for the case. `free` has a column for each of `parameters`. If the regime has a
    stepsize, the cases' own are not used. `x` and `start` have each point and neuron once, however many its copies.
    """

    structure: Structure
    parameters: tuple[Free, ...]
    x: Floats
    start: Floats
    stepsize: Floats
    free: Floats

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Any) -> "Cases":
        return replace(self, x=self.x[rows], start=self.start[rows], stepsize=self.stepsize[rows], free=self.free[rows])

    @property
    def margin(self) -> Floats:
        """The margin of each case's data along the first axis."""
        return np.asarray((self.x[..., 0] * self.structure.labels).min(axis=-1, keepdims=True))

    @property
    def points(self) -> Floats:
        """The point of each sample, copies included. Built-in data have no axis for the case."""
        s = self.structure
        return s.setting.problem.data.x if s.data else np.repeat(self.x, s.repeats or 1, axis=1)

    @property
    def weights(self) -> Floats:
        """The start of each neuron, copies included."""
        return np.repeat(self.start, self.structure.clones or 1, axis=1)

    @property
    def numbers(self) -> Floats:
        """All the numbers, in a row for each case: its points, start, stepsize and free parameters."""
        return np.concatenate([a.reshape(len(self), -1) for a in (self.x, self.start, self.stepsize, self.free)], 1)

    def with_numbers(self, numbers: Floats) -> "Cases":
        """Cases of the same structure, from rows laid out as in `numbers`."""
        s = self.structure
        x, start, step, free = np.split(numbers, np.cumsum([s.n * s.d, s.m * s.d, 1]), axis=1)
        x = _two_points(x[:, 0]) if s.geometry is Geometry.TWO_POINT else x.reshape(len(x), s.n, s.d)
        return replace(self, x=x, start=start.reshape(-1, s.m, s.d), stepsize=step, free=free)

    def model(self, arithmetic: Arithmetic) -> Model:
        """The network that takes these cases' steps, with a row of data and constants for each."""
        shared = self.structure.model(arithmetic)
        step = self.stepsize * self.structure.b**2
        own = {stepsize: step, eta: step / self.structure.width} if self.structure.regime.stepsize is None else {}
        own |= {parameter: self.free[:, [i]] for i, parameter in enumerate(self.parameters)}
        if self.structure.has_margin:
            own[gamma] = self.margin
        if self.structure.geometry is Geometry.TWO_POINT:
            own[overlap] = (self.x[:, 1] * self.x.mean(axis=1)).sum(axis=1, keepdims=True)
        given = {**shared.constants.given, **{symbol: arithmetic.array(value) for symbol, value in own.items()}}
        return replace(shared, constants=_Constants(arithmetic, given, self), x=arithmetic.array(self.points))


class _Constants(Scope):
    """The constants of some cases. Their largest margins are found only if they are asked for."""

    def __init__(self, arithmetic: Arithmetic, given: Mapping[Basic, Any], cases: Cases) -> None:
        super().__init__(arithmetic, given)
        self.cases = cases

    def leaf(self, expr: Basic) -> Value | Truth:
        s = self.cases.structure
        if expr != max_margin or gamma not in self.given:
            return super().leaf(expr)
        if s.data:  # Their γ is the largest but for rounding.
            return self.value(gamma)
        sets, which = np.unique(self.cases.x * np.array(s.labels)[:, None], axis=0, return_inverse=True)
        largest = np.array(list(map(best_margin, sets)))
        return self.arithmetic.array(np.fmax(largest[which.ravel(), None], self.cases.margin))


def parameters_of(claim: Claim, structure: Structure) -> tuple[Free, ...]:
    """The claim's "for any" parameters that the optimiser moves: none, unless the structure sets them."""
    return tuple(part for part in claim.parts if isinstance(part, Free) and structure.sets_free)


def dimension(claim: Claim, structure: Structure) -> int:
    """The number of coordinates of the optimiser's box."""
    return (structure.n + structure.m) * structure.d + 4 + 2 * len(parameters_of(claim, structure))


def spread(claim: Claim, structure: Structure, count: int, seed: tuple[int, ...]) -> Floats:
    """Points that cover the optimiser's box: each coordinate takes evenly spaced values, in an order of its own.

    A tenth of those lie at each end, where bounds tend to be attained. Every fourth point starts from w = 0.
    """
    s, rng = structure, np.random.default_rng(seed)
    values = np.linspace(-1.25, 1.25, count)[:, None] + rng.uniform(-1, 1, (count, dimension(claim, s))) / count
    box = rng.permuted(values, axis=0).clip(-1, 1)
    weights, knobs = s.n * s.d, (s.n + s.m) * s.d
    box[::4, weights:knobs], box[::4, knobs + 1] = 0, -0.5
    return box


def plain(claim: Claim, structure: Structure, count: int, seed: tuple[int, ...]) -> Floats:
    """Points of the box for problems that anyone would try first.

    The points are random, the stepsize lies between 0.03 and 2,000, and the start is 0 or has entries of about 1.
    """
    s, rng = structure, np.random.default_rng(seed)
    box = rng.uniform(-1, 1, (count, dimension(claim, s)))
    weights, knobs = s.n * s.d, (s.n + s.m) * s.d
    box[:, knobs : knobs + 3], box[::2, weights:knobs] = (-0.35, -0.5, 1), 0
    box[:, knobs + 3] = rng.permutation(np.linspace(-0.45, 0.7, count))
    return box


def decode(claim: Claim, structure: Structure, box: Floats) -> Cases:
    """The cases that points of the optimiser's box stand for, one for each row of `box`."""
    s, parameters, fixed = structure, parameters_of(claim, structure), fixed_by(claim)
    points, weights, knobs, free = np.split(box, np.cumsum([s.n * s.d, s.m * s.d, 4]), axis=1)
    size, along, spread, step = knobs.T[..., None]
    start = weights.reshape(-1, s.m, s.d)
    if s.has_margin:
        start = start * spread[..., None] ** 2
        start[..., 0] += np.clip(2 * along + 1, -1, 1) * s.signs
    start = start * np.exp(2 + 4 * size + 5 * size**5)[..., None] / s.b + 0.0  # Adding 0.0 turns −0.0 into 0.0.
    if s.zero_start:
        start = np.zeros_like(start)
    values = np.exp(3 * free[:, ::2] + 37 * free[:, ::2] ** 5) * np.where(free[:, 1::2] < -0.7, -1, 1)
    cases = Cases(s, parameters, _points(s, points.reshape(len(box), s.n, s.d)), start, np.ones_like(step), values)
    if s.regime.stepsize is not None:
        return cases
    if given := fixed.get(stepsize, fixed.get(eta, 0) * s.width):
        return replace(cases, stepsize=np.full_like(step, abs(given) / s.b**2))
    if not s.step_by_risk:
        return replace(cases, stepsize=np.exp(6 * step + 10 * step**3) / s.b**2)
    risk = Iterate(cases.model(FLOAT64), cases.weights * s.b).value(L)
    return replace(cases, stepsize=np.exp(4 * step + 7 * step**3 - 2) / np.fmax(risk, LEAST_RISK) / s.b**2)


def _points(structure: Structure, box: Floats) -> Floats:
    if structure.data:
        return box
    if structure.geometry is Geometry.LONG:
        box = np.where(box == 0, 1.0, box)
        return np.asarray(LONG_NORM * box / np.linalg.norm(box, axis=-1).max(axis=-1)[:, None, None])
    if structure.geometry is Geometry.ANY:
        return _in_ball(box)
    along = np.exp(-2 * np.maximum(box[..., :1] + 0.9, 0) ** 2)
    if structure.geometry is Geometry.TWO_POINT:
        return _two_points(0.09999 * along[:, 0, 0])
    across = _in_ball(box[..., 1:]) * np.sqrt(1 - along**2)
    return np.asarray(np.concatenate([along, across], axis=-1) * np.array(structure.labels)[:, None] + 0.0)


def _in_ball(box: Floats) -> Floats:
    """Points of the box, scaled into the unit ball.

    A good share lands on the sphere, where bounds tend to be attained.
    """
    return np.asarray(box / np.maximum(np.linalg.norm(box, axis=-1, keepdims=True), 0.8))


def _two_points(margin: Floats) -> Floats:
    height = np.sqrt(1 - margin**2)
    return np.stack([margin, height, margin, -height / 2], axis=-1).reshape(-1, 2, 2)
