"""The problems that a search tries, which are called cases.

A `Structure` is the discrete part of a case: its sizes, signs and activation. Hypothesis draws it. A `CaseBatch` has
the numbers of many cases of one structure, which are decoded from points of the optimiser's box [−1, 1]ᵏ.

Every point of the box meets the assumptions on the data. A start is a multiple of w̄* plus a spread, at any size
from tiny to huge, so that deep states such as S5 are built and not waited for.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import lru_cache
from random import Random
from typing import Any, TypeVar

import numpy as np
import sympy
from sympy import Basic

from bounds.arithmetic import Arithmetic, Scope, Truth, Value
from bounds.arithmetic.float64 import FLOAT64
from bounds.arrays import Floats
from bounds.claim import Claim, Kind
from bounds.descent.iterate import Iterate, Model, is_constant
from bounds.descent.vocabulary import L, eta, gamma, max_margin, r, r_0, stepsize
from bounds.paper.vocabulary import overlap
from bounds.symbols.quantity import Free
from bounds.threads import cached_property
from simulations.data.separator import best_margin
from verify.checker.problem_setting import ProblemSetting
from verify.falsifier.space import (
    AFFINE,
    FREE,
    LONG_NORM,
    MANY_NEURONS,
    MANY_SAMPLES,
    Family,
    Geometry,
    SearchSpace,
    built_in,
    copies,
    nearest_sizes,
    template,
)

MOST_SAMPLES, MOST_DIMENSIONS, MOST_NEURONS = 5, 3, 3
LEAST_RISK = 1e-130  # Below this, ‖∇L‖² underflows in float64.

_Item = TypeVar("_Item")
_Coin = Callable[[], bool]

_BLOCK = 64
_ENTRIES_OF_A_RUN, _ENTRIES_AT_ONCE = 2**15, 2**19  # Of preactivations, which is what the time and the memory go by.
_FIRST_SMALL, _ONE_LARGE_IN = 12, 4  # Of the trials.
_SCALES = ("256", "1/16", "16")
_FIRST_STEPS = (4, 1, 16)


@dataclass(frozen=True)
class Structure:
    """What the cases of one climb share: the activation, the kind of data, the sizes and the signs.

    `steps` is the length of the first runs, which grow while that pays.

    With `step_by_risk`, the optimiser moves η̃·L₀ in place of η̃, since the stable phase bounds that product. With
    `sets_free` it also moves the claim's "for any" parameters, which otherwise take their definitions.

    `labels` and `signs` are those of the points and neurons that the optimiser moves. A case has `repeats[i]` copies of
    point i and `clones[j]` of neuron j, or one of each if these are empty. With the name of built-in `data`, no point
    moves.
    """

    activation: str
    geometry: Geometry
    labels: tuple[int, ...]
    d: int
    signs: tuple[int, ...]
    scale: str
    zero_start: bool
    steps: int
    step_by_risk: bool
    sets_free: bool
    space: SearchSpace = FREE
    repeats: tuple[int, ...] = ()
    clones: tuple[int, ...] = ()
    data: str = ""
    is_rescaled: bool = True

    @staticmethod
    def read(stored: Mapping[str, Any], space: SearchSpace) -> "Structure":
        """The structure that a search in this space stored as JSON."""
        tuples = {name: tuple(stored[name]) for name in ("labels", "signs", "repeats", "clones")}
        return Structure(**{**stored, **tuples, "geometry": Geometry(stored["geometry"]), "space": space})

    def written(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "space"}

    @property
    def n(self) -> int:
        return len(self.labels)

    @property
    def m(self) -> int:
        return len(self.signs)

    @cached_property
    def all_labels(self) -> tuple[int, ...]:
        """The label of each sample, copies included."""
        labels = built_in(self.data)[0].y if self.data else np.repeat(self.labels, self.repeats or 1)
        return tuple(map(int, labels))

    @cached_property
    def all_signs(self) -> tuple[int, ...]:
        """The sign of each neuron, copies included."""
        return tuple(map(int, np.repeat(self.signs, self.clones or 1)))

    @property
    def samples(self) -> int:
        return len(self.all_labels)

    @property
    def width(self) -> int:
        return len(self.all_signs)

    @property
    def size(self) -> list[int]:
        """The numbers of samples, of different points, of dimensions and of neurons."""
        return [self.samples, self.samples if self.data else self.n, self.d, self.width]

    @property
    def longest(self) -> int:
        """The most steps that a run of this size is given."""
        return max(4, _ENTRIES_OF_A_RUN // (self.samples * self.width))

    def room(self, steps: int) -> int:
        """How many runs of so many steps are scored at once, at most."""
        return max(16, _ENTRIES_AT_ONCE // (self.samples * self.width * (steps + 1)))

    @property
    def family(self) -> Family:
        return Family(self.activation, self.geometry, self.space)

    @property
    def has_margin(self) -> bool:
        """Whether each case has a margin of its own, along the first axis."""
        return not self.data and self.geometry in (Geometry.SEPARABLE, Geometry.TWO_POINT)

    @property
    def b(self) -> float:
        """How many times as large as the problem's the weights are that the claim speaks of."""
        return float(Fraction(self.scale)) if self.is_rescaled else 1.0

    @property
    def setting(self) -> ProblemSetting:
        """The setting of one case, which stands for all in what their size, signs and activation decide."""
        scale = sympy.Rational(self.scale)
        setting = template(self.family, self.all_labels, self.d, self.all_signs, scale, self.data)
        return setting.rescaled if self.is_rescaled else setting

    def model(self, arithmetic: Arithmetic) -> Model:
        """What all cases of this structure share."""
        return _model(self, arithmetic)


@lru_cache(maxsize=8)
def _model(s: Structure, arithmetic: Arithmetic) -> Model:
    setting = s.setting
    model = setting.model(arithmetic)
    # A formula is left to each case, which has its own margin and its own iterates.
    fixed = (symbol for symbol, value in setting.values.items() if not value.free_symbols and is_constant(value))
    numbers = {symbol: model.constants.value(symbol) for symbol in fixed}
    return replace(model, constants=Scope(arithmetic, {**setting.values, **numbers}))


def structures(claim: Claim, families: tuple[Family, ...], seed: int) -> Iterator[Structure]:
    """An endless sequence of structures that depends on the arguments alone. It begins with the simplest."""
    moves = families[0].space.kind(claim) is Kind.TRAJECTORY
    for block in itertools.count():
        small, rng = _drawn(families, moves, starts_at_zero(claim), seed, block), Random(f"{seed}/{block}/sizes")
        small = small if claim.is_built_in else [replace(structure, is_rescaled=False) for structure in small]
        drawn = [
            _enlarged(claim, s, rng) if i >= _FIRST_SMALL and i % _ONE_LARGE_IN == 0 else resized(claim, s)
            for i, s in enumerate(small)
        ]
        # A paper's own assumption may ask for a width or for signs. If no draw has them, Arb will say so of each.
        yield from [structure for structure in drawn if not structure.setting.obstacle(claim)] or drawn


def resized(claim: Claim, s: Structure, samples: int = 0, width: int = 0, evenly: bool = False) -> Structure:
    """The structure with copies of its points and neurons, to the sizes nearest to these that the premises allow.

    The last point and the last neuron get all the copies, unless they are shared `evenly`. Without sizes it is left as
    it is, unless the premises ask for more than any small structure has.
    """
    n, m = nearest_sizes(claim, samples or MOST_SAMPLES, width or MOST_NEURONS)
    if not (s.data or s.geometry is Geometry.TWO_POINT) and (samples or n > MOST_SAMPLES):
        s = replace(s, labels=s.labels[:n], repeats=copies(min(s.n, n), n, evenly))
    if width or m > MOST_NEURONS:
        s = replace(s, signs=s.signs[:m], clones=copies(min(s.m, m), m, evenly))
    return replace(s, steps=min(s.steps, s.longest))


def _enlarged(claim: Claim, s: Structure, rng: Random) -> Structure:
    """The structure with many samples or many neurons, of a number that is drawn on a logarithmic scale."""
    share, evenly = rng.uniform(0.3, 1), rng.random() < 0.5
    samples, width = (round(MANY_SAMPLES**share), 0) if rng.random() < 0.5 else (0, round(MANY_NEURONS**share))
    return resized(claim, s, samples, width, evenly)


def starts_at_zero(claim: Claim) -> bool:
    """Whether the premises ask for the start w = 0."""
    fixed = _fixed_by(claim)
    return fixed.get(r, fixed.get(r_0)) == 0


def _fixed_by(claim: Claim) -> dict[sympy.Basic, float]:
    """What the premises equate with a number, such as the norm of the start. No optimiser would hit that."""
    conditions = (part for premise in claim.premises for part in sympy.And.make_args(premise.condition))
    sides = (both for c in conditions if isinstance(c, sympy.Eq) for both in (c.args, c.args[::-1]))
    return {quantity: float(number) for quantity, number in sides if number.is_Rational}


@lru_cache(maxsize=64)
def _drawn(families: tuple[Family, ...], moves: bool, at_zero: bool, seed: int, block: int) -> list[Structure]:
    import hypothesis
    from hypothesis import strategies

    drawn: list[Structure] = []

    # Coins alone: Hypothesis mixes the literals of whatever modules are loaded into its draws of integers.
    @strategies.composite
    def structure(draw: strategies.DrawFn) -> Structure:
        return _structure(lambda: draw(strategies.booleans()), families, moves, at_zero)

    @hypothesis.seed(f"{seed}/{block}")
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=_BLOCK,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(structure())
    def collect(one: Structure) -> None:
        drawn.append(one)

    collect()
    # Its first draws are all small, and later ones come in runs of near copies.
    simplest = drawn[:1] if block == 0 else []
    return simplest + Random(f"{seed}/{block}").sample(drawn[1:], len(drawn) - 1)


def _structure(coin: _Coin, families: tuple[Family, ...], moves: bool, at_zero: bool) -> Structure:
    """Draw one structure by tossing `coin`.

    Bounds are mostly attained by the simplest cases, so those are drawn most often.
    """
    geometry = _early(coin, [g for g in Geometry if any(family.geometry is g for family in families)])
    names = [family.activation for family in families if family.geometry is geometry]
    activation = _any(coin, names) if coin() else _early(coin, names[:2])
    labels: tuple[int, ...]
    if geometry is Geometry.TWO_POINT:
        labels, d = (1, 1), 2
    else:
        labels, d = _signs(coin, MOST_SAMPLES), _early(coin, range(1, MOST_DIMENSIONS + 1))
    space = families[0].space
    may_scale = space.allows_a_scale and activation != "linear" and len(names) > 1
    scaled = may_scale and (coin() or (activation == AFFINE.name and coin()))
    return Structure(
        activation,
        geometry,
        labels,
        d,
        signs=_signs(coin, MOST_NEURONS),
        scale=_any(coin, _SCALES) if scaled else "1",
        zero_start=at_zero or (coin() and coin() and coin()),
        steps=_early(coin, _FIRST_STEPS) if moves else 0,
        step_by_risk=coin(),
        sets_free=coin(),
        space=space,
    )


def _signs(coin: _Coin, most: int) -> tuple[int, ...]:
    size = _early(coin, range(1, most + 1)) if coin() else 1 + coin()
    return tuple(-1 if coin() else 1 for _ in range(size))


def _early(coin: _Coin, items: Sequence[_Item]) -> _Item:
    """Draw an item, each half as often as the one before. The last takes the share that is left."""
    return next((item for item in items[:-1] if not coin()), items[-1])


def _any(coin: _Coin, items: Sequence[_Item]) -> _Item:
    return items[sum(coin() << bit for bit in range(len(items).bit_length() + 1)) % len(items)]


@dataclass(frozen=True, eq=False)
class CaseBatch:
    """The points, starts, stepsizes and free parameters of many cases of one structure.

    Each array has a first axis for the case. `free` has a column for each of `parameters`. If the search holds the
    stepsize fixed, the cases' own are not used. `x` and `start` have each point and neuron once, without its copies.
    """

    structure: Structure
    parameters: tuple[Free, ...]
    x: Floats
    start: Floats
    stepsize: Floats
    free: Floats

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Any) -> "CaseBatch":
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

    def with_numbers(self, numbers: Floats) -> "CaseBatch":
        """Cases of the same structure, from rows laid out as in `numbers`."""
        s = self.structure
        x, start, step, free = np.split(numbers, np.cumsum([s.n * s.d, s.m * s.d, 1]), axis=1)
        x = _two_points(x[:, 0]) if s.geometry is Geometry.TWO_POINT else x.reshape(len(x), s.n, s.d)
        return replace(self, x=x, start=start.reshape(-1, s.m, s.d), stepsize=step, free=free)

    def model(self, arithmetic: Arithmetic) -> Model:
        """The network that takes these cases' steps, with a row of data and constants for each."""
        shared = self.structure.model(arithmetic)
        step = self.stepsize * self.structure.b**2
        own = {stepsize: step, eta: step / self.structure.width} if self.structure.space.stepsize is None else {}
        own |= {parameter: self.free[:, [i]] for i, parameter in enumerate(self.parameters)}
        if self.structure.has_margin:
            own[gamma] = self.margin
        if self.structure.geometry is Geometry.TWO_POINT:
            own[overlap] = (self.x[:, 1] * self.x.mean(axis=1)).sum(axis=1, keepdims=True)
        given = {**shared.constants.given, **{symbol: arithmetic.array(value) for symbol, value in own.items()}}
        x, start = arithmetic.array(self.points), arithmetic.array(self.weights * self.structure.b)
        return replace(shared, constants=_Constants(arithmetic, given, self), x=x, start=start)


class _Constants(Scope):
    """The constants of some cases. Their largest margins are found only if they are asked for."""

    def __init__(self, arithmetic: Arithmetic, given: Mapping[Basic, Any], cases: CaseBatch) -> None:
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


def latin_hypercube(claim: Claim, structure: Structure, count: int, seed: tuple[int, ...]) -> Floats:
    """Points that cover the optimiser's box: each coordinate takes evenly spaced values, in an order of its own.

    A tenth of those lie at each end, where bounds tend to be attained. Every fourth point starts from w = 0.
    """
    s, rng = structure, np.random.default_rng(seed)
    values = np.linspace(-1.25, 1.25, count)[:, None] + rng.uniform(-1, 1, (count, dimension(claim, s))) / count
    box = rng.permuted(values, axis=0).clip(-1, 1)
    weights, scalars = s.n * s.d, (s.n + s.m) * s.d
    box[::4, weights:scalars], box[::4, scalars + 1] = 0, -0.5
    return box


def ordinary(claim: Claim, structure: Structure, count: int, seed: tuple[int, ...]) -> Floats:
    """Points of the box for problems that anyone would try first.

    The points are random, the stepsize lies between 0.03 and 2,000, and the start is 0 or has entries of about 1.
    """
    s, rng = structure, np.random.default_rng(seed)
    box = rng.uniform(-1, 1, (count, dimension(claim, s)))
    weights, scalars = s.n * s.d, (s.n + s.m) * s.d
    box[:, scalars : scalars + 3], box[::2, weights:scalars] = (-0.35, -0.5, 1), 0
    box[:, scalars + 3] = rng.permutation(np.linspace(-0.45, 0.7, count))
    return box


def decode(claim: Claim, structure: Structure, box: Floats) -> CaseBatch:
    """The cases that points of the optimiser's box stand for, one for each row of `box`."""
    s, parameters, fixed = structure, parameters_of(claim, structure), _fixed_by(claim)
    points, weights, scalars, free = np.split(box, np.cumsum([s.n * s.d, s.m * s.d, 4]), axis=1)
    size, along, spread, step = scalars.T[..., None]
    start = weights.reshape(-1, s.m, s.d)
    if s.has_margin:
        start = start * spread[..., None] ** 2
        start[..., 0] += np.clip(2 * along + 1, -1, 1) * s.signs
    start = start * np.exp(2 + 4 * size + 5 * size**5)[..., None] / s.b + 0.0  # Adding 0.0 turns −0.0 into 0.0.
    if s.zero_start:
        start = np.zeros_like(start)
    values = np.exp(3 * free[:, ::2] + 37 * free[:, ::2] ** 5) * np.where(free[:, 1::2] < -0.7, -1, 1)
    cases = CaseBatch(s, parameters, _points(s, points.reshape(len(box), s.n, s.d)), start, np.ones_like(step), values)
    if s.space.stepsize is not None:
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
