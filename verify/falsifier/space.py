"""Where a search may look: what the user holds fixed, and the activations, data and sizes that a claim allows."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, lru_cache
from itertools import chain, islice, product
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Basic, Expr, Piecewise, Rational

from bounds.activations import ACTIVATIONS, Activation, Constants, z
from bounds.activations import activation as find_activation
from bounds.arithmetic import Scope
from bounds.arithmetic.float64 import FLOAT64
from bounds.arrays import Floats
from bounds.catalog import own_assumptions
from bounds.claim import Claim, Kind
from bounds.credit import credited
from bounds.descent.dynamics import BUDGET, PLAIN, Dynamics
from bounds.descent.iterate import is_constant
from bounds.descent.vocabulary import TIME, gamma, m, n
from bounds.errors import InputError
from bounds.formula import parse, unparse
from bounds.formula.parser import Number
from bounds.paper.claims.acceleration import accelerated_eta
from bounds.paper.premises import ASSUMPTIONS, TWO_POINTS
from bounds.symbols.quantity import Constant, parts, unfold
from bounds.text import listed
from bounds.values import NAMED
from simulations.data.built_in import builtin, two_point
from simulations.data.dataset import Dataset
from simulations.data.margin import Margin, max_margin
from simulations.problem import Network, Problem, problem
from verify.checker.problem_setting import OF_THE_MARGIN, ProblemSetting, require_exact, values_of
from verify.constants import certify
from verify.results.result import Judgement, Verdict

LONG_NORM = 2
MANY_SAMPLES, MANY_NEURONS = 512, 256
MOST_ENTRIES = 2**15
"""The greatest product of the numbers of samples and of neurons."""

_MOST_OF_EITHER = 4096


@dataclass(frozen=True)
class SearchSpace:
    """What every case of a search shares. Without an `activation` or a `stepsize`, the search varies those.

    The `stepsize` is a number or a formula. It is also the `rate` of the dynamics if it changes along a run.
    """

    activation: Activation | None = None
    dynamics: Dynamics = PLAIN
    stepsize: Expr | None = None

    @staticmethod
    def of(
        activation: str | Expr | Activation | None = None,
        loss: str | Expr = "logistic",
        stepsize: Number | None = None,
        weight_decay: Number = 0,
    ) -> "SearchSpace":
        """The space that the arguments of `falsify` describe."""
        phi, dynamics = None if activation is None else find_activation(activation), Dynamics.of(loss, weight_decay)
        if stepsize is None:
            return SearchSpace(phi, dynamics)
        read = parse(stepsize, {**NAMED, BUDGET.name: BUDGET}) if isinstance(stepsize, str) else stepsize
        step = problem("xor", width=1, stepsize=read).stepsize  # It is checked as any problem's is.
        require_exact(step)
        if {BUDGET, accelerated_eta} & {*parts(step)}:
            raise InputError(f"The stepsize {unparse(step)} needs the length of the run, and a search tries many.")
        return SearchSpace(phi, dynamics if is_constant(step) else replace(dynamics, rate=step), step)

    @property
    def facts(self) -> dict[str, str]:
        """What is held fixed, by the names of `falsify`'s arguments."""
        held = {
            "activation": self.activation.name if self.activation else "",
            **replace(self.dynamics, rate=None).facts,
            "stepsize": "" if self.stepsize is None else unparse(self.stepsize),
        }
        return {name: text for name, text in held.items() if text}

    @property
    def allows_a_scale(self) -> bool:
        """Whether b may vary. Claims see a scaled network as one with another activation, stepsize and decay."""
        return self.activation is None and self.stepsize is None and self.dynamics.decay == 0

    def kind(self, claim: Claim) -> Kind:
        """How a claim is to be searched. Under a schedule, what it says of one step depends on which step that is."""
        return Kind.TRAJECTORY if self.dynamics.is_scheduled else claim.kind

    def posed(self, data: Dataset, network: Network, start: Floats, stepsize: Expr) -> Problem:
        """The problem of a case, whose own `stepsize` gives way to one that is held fixed."""
        return Problem(data, network, start, stepsize if self.stepsize is None else self.stepsize, self.dynamics)

    def admits(self, posed: Problem) -> bool:
        """Whether a problem lies in this space."""
        network = posed.network
        has_activation = self.activation is None or self.activation.phi == network.activation.phi
        has_dynamics = posed.dynamics == self.dynamics and self.stepsize in (None, posed.stepsize)
        return has_activation and has_dynamics and (self.allows_a_scale or network.scale == 1)

    def noted(self, result: Judgement) -> Judgement:
        """The result, with a sentence on what its search was held to, if anything."""
        if result.verdict is not Verdict.UNTESTED:
            result = replace(result, losses=(self.dynamics.loss.name,))
        if not self.facts:
            return result
        held = listed(f"the {name.replace('_', ' ')} {text}" for name, text in self.facts.items())
        remark = f"The search was held to {held}."
        return replace(result, detail=f"{result.detail} {remark}", remarks=(*result.remarks, remark))


FREE = SearchSpace()
"""The space in which nothing is held fixed but plain descent."""


class Geometry(StrEnum):
    """A kind of data."""

    SEPARABLE = "separable"  # In the unit ball, and separated along the first axis.
    ANY = "any"  # In the unit ball.
    LONG = "long"  # The longest point has norm LONG_NORM.
    TWO_POINT = "two-point"


class Family(NamedTuple):
    """An activation, from the pool or the one that is held fixed, with a kind of data."""

    activation: str
    geometry: Geometry
    space: SearchSpace = FREE

    @property
    def phi(self) -> Activation:
        return self.space.activation or POOL[self.activation]


def _known(name: str, phi: sympy.Expr, *constants: object) -> Activation:
    return Activation(name, phi, sharp=Constants(*constants))


AFFINE = _known("z + 1", z + 1, 1, 1, 0, 1)  # It attains κ at every z.

# Each breaks some assumption, so it comes into play only for a claim that does without that one.
_IRREGULAR = (
    _known("2*z", 2 * z, 2, 2, 0, 0),
    _known("max(z, 0)", Piecewise((0, z < 0), (z, True)), None, 1, None, 0),
    _known("max(z, z/2)", Piecewise((z / 2, z < 0), (z, True)), Rational(1, 2), 1, None, 0),
    _known("(3*z + sin(z))/4", (3 * z + sympy.sin(z)) / 4, Rational(1, 2), 1, Rational(1, 4), None),
    _known("z**2", z**2, None, None, 2, None),
)

POOL = {phi.name: phi for phi in (ACTIVATIONS["linear"], AFFINE, *ACTIVATIONS.values(), *_IRREGULAR)}
"""The simplest come first."""


class Unsearchable(Exception):
    """No case can be built for a claim. The message says why."""


def families(claim: Claim, space: SearchSpace = FREE) -> tuple[Family, ...]:
    """The families in which to search a claim.

    They meet its assumptions, give its constants values, and break any assumption that it has lost.
    """
    geometries = [g for g in Geometry if g is not Geometry.TWO_POINT or TWO_POINTS in claim.assumptions]
    pool = [space.activation.name] if space.activation else POOL
    examples = {family: _examples(claim, family) for family in map(Family._make, product(pool, geometries, [space]))}
    settings = {family: tried[-1] for family, tried in examples.items() if not tried[-1].obstacle(claim)}
    if not settings:
        raise Unsearchable(_unmet(claim, [setting for tried in examples.values() for setting in tried]))
    for name in (name for name in claim.dropped if name in ASSUMPTIONS):
        settings = {family: setting for family, setting in settings.items() if setting.unmet(ASSUMPTIONS[name])}
        if not settings:
            raise Unsearchable(f"Premise {name} holds in every case of the search that meets the other premises.")
    lacking = {family: _lacking(claim, setting) for family, setting in settings.items()}
    if all(lacking.values()):
        where = f"Where premise {' and '.join(claim.dropped)} fails" if claim.dropped else "In the search"
        fewest = min(lacking.values(), key=len)
        raise Unsearchable(f"{where}, {' and '.join(fewest)} has no value, so the claim cannot be evaluated.")
    return tuple(family for family in settings if not lacking[family])


def _unmet(claim: Claim, examples: list[ProblemSetting]) -> str:
    """Why no example meets a claim's assumptions: what stands in the way of them all, if anything does."""
    for part in (claim, *(replace(claim, given=[assumption]) for assumption in claim.assumptions)):
        if all(reasons := [setting.obstacle(part) for setting in examples]) and len(set(reasons)) == 1:
            return reasons[0]
    names = ", ".join(credited(assumption, [claim]) for assumption in claim.assumptions)
    return f"None of the search's networks and data was seen to meet the premises {names}."


def _lacking(claim: Claim, setting: ProblemSetting) -> list[str]:
    used = (*claim.parts, *parts(setting.problem.stepsize))
    needed = (gamma if part in OF_THE_MARGIN else part for part in used if isinstance(part, sympy.Symbol))
    constants = {symbol for symbol in needed if isinstance(symbol, Constant) and symbol != TIME}
    return sorted(constant.name for constant in constants - set(setting.values))


def _examples(claim: Claim, family: Family) -> list[ProblemSetting]:
    """Cases of ever other shapes, up to the first that meets the claim's assumptions. Only a user's ask for a shape."""
    small = product([(1, 1), (1, -1), (1,), (1, -1, 1)], [2, 1, 3], [(1,), (1, -1), (1, 1), (1, -1, 1)])
    shapes = chain(small, [((1, -1) * (MANY_SAMPLES // 2), 2, (1,)), ((1, -1), 2, (1, -1) * (MANY_NEURONS // 2))])
    tried: list[ProblemSetting] = []
    for labels, d, signs in islice(shapes, None if own_assumptions(claim) else 1):
        tried.append(template(family, labels, d, signs, sympy.S.One))
        if not tried[-1].obstacle(claim):
            break
    return tried


@cache
def built_in(name: str) -> tuple[Dataset, Margin | None]:
    """Built-in data, with the margin that `check` gives them."""
    data = builtin(name)
    return data, max_margin(data)


@lru_cache(maxsize=1024)
def template(
    family: Family, labels: tuple[int, ...], d: int, signs: tuple[int, ...], scale: sympy.Expr, name: str = ""
) -> ProblemSetting:
    """The setting of one case of this shape. The others differ in their points, margin, start and stepsize alone.

    With the `name` of built-in data, all have those.

    It takes the activation's constants on trust, since it only guides. A candidate's own setting proves them.
    """
    axis, geometry, phi = np.eye(d)[0], family.geometry, family.phi
    radius = sympy.Integer(LONG_NORM if geometry is Geometry.LONG else 1)
    margin: Margin | None
    if name:
        data, margin = built_in(name)
    elif geometry is Geometry.TWO_POINT:
        data, margin = two_point(), Margin(axis, Rational(25, 313))
    else:
        data = Dataset("search", int(radius) * np.outer(labels, axis), np.array(labels))
        margin = Margin(axis, sympy.S.One) if geometry is Geometry.SEPARABLE else None
    posed = family.space.posed(data, Network(phi, signs, scale), np.zeros((len(signs), d)), sympy.S.One)
    constants = phi.sharp or certify(phi).constants
    values = values_of(posed, constants, margin, radius)
    return ProblemSetting(
        values=values, problem=posed, constants=constants, margin=margin, radius=radius, dynamics=family.space.dynamics
    )


def nearest_sizes(claim: Claim, samples: int, width: int) -> tuple[int, int]:
    """The sizes nearest to these that no premise on the sizes alone rules out. Smaller ones are preferred."""
    conditions = (part for premise in claim.premises for part in sympy.And.make_args(premise.condition))
    on_sizes = tuple(c for c in conditions if is_constant(c) and set() < unfold(c).free_symbols <= {n, m})
    return _nearest(on_sizes, samples, width) if on_sizes else (samples, width)


def copies(kinds: int, total: int, evenly: bool) -> tuple[int, ...]:
    """How many of each kind make the total. Unless they share it `evenly`, all but the last kind are single."""
    if kinds == total:
        return ()
    each = total // kinds if evenly else 1
    return (*[each] * (kinds - 1), total - each * (kinds - 1))


@lru_cache(maxsize=256)
@np.errstate(all="ignore")
def _nearest(conditions: tuple[Basic, ...], samples: int, width: int) -> tuple[int, int]:
    counts = np.minimum(MOST_ENTRIES // np.arange(1, _MOST_OF_EITHER + 1), _MOST_OF_EITHER)
    pairs = np.array(
        [np.repeat(np.arange(len(counts)), counts), np.concatenate([np.arange(count) for count in counts])]
    )
    sizes = pairs + 1.0
    scope = Scope(FLOAT64, {n: sizes[0], m: sizes[1]})
    allowed = np.logical_and.reduce([scope.truth(condition).yes for condition in conditions])
    if not allowed.any():
        return samples, width
    excess = np.log(sizes[:, allowed] / [[samples], [width]])
    found = sizes[:, allowed][:, np.where(excess > 0, 1e4 * excess, -excess).sum(axis=0).argmin()]
    return int(found[0]), int(found[1])
