"""Which activations and which kinds of data meet a claim's assumptions."""

from dataclasses import replace
from enum import StrEnum
from functools import cache, lru_cache
from itertools import chain, islice, product
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Piecewise, Rational

from bounds.activations import ACTIVATIONS, Activation, Constants, z
from bounds.catalog import own_assumptions
from bounds.claim import Claim
from bounds.descent.vocabulary import TIME, gamma
from bounds.paper.premises import ASSUMPTIONS, TWO_POINTS
from bounds.symbols.quantity import Constant, parts
from simulations.data.built_in import builtin, two_point
from simulations.data.dataset import Dataset
from simulations.data.margin import Margin, max_margin
from simulations.problem import Network
from verify.checker.needs import OF_THE_MARGIN
from verify.checker.problem_setting import ProblemSetting, values_of
from verify.constants.certify import certify
from verify.falsifier.regime import FREE, Regime


class Geometry(StrEnum):
    """A kind of data."""

    SEPARABLE = "separable"  # In the unit ball, and separated along the first axis.
    ANY = "any"  # In the unit ball.
    LONG = "long"  # The longest point has norm LONG_NORM.
    TWO_POINT = "two-point"


LONG_NORM = 2
MANY_SAMPLES, MANY_NEURONS = 512, 256


class Family(NamedTuple):
    """An activation of the pool or the regime's own, with a kind of data."""

    activation: str
    geometry: Geometry
    regime: Regime = FREE

    @property
    def phi(self) -> Activation:
        return self.regime.activation or POOL[self.activation]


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


def families(claim: Claim, regime: Regime = FREE) -> tuple[Family, ...]:
    """The families in which to search a claim.

    They meet its assumptions, give its constants values, and break any assumption that it has lost.
    """
    geometries = [g for g in Geometry if g is not Geometry.TWO_POINT or TWO_POINTS in claim.assumptions]
    pool = [regime.activation.name] if regime.activation else POOL
    examples = {family: _examples(claim, family) for family in map(Family._make, product(pool, geometries, [regime]))}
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
    names = ", ".join(assumption.name for assumption in claim.assumptions)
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

    It takes the activation's constants on trust, since it only guides. A witness's own setting proves them.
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
    problem = family.regime.posed(data, Network(phi, signs, scale), np.zeros((len(signs), d)), sympy.S.One)
    constants = phi.sharp or certify(phi).constants
    values = values_of(problem, constants, margin, radius)
    dynamics = family.regime.dynamics
    return ProblemSetting(
        values=values, problem=problem, constants=constants, margin=margin, radius=radius, dynamics=dynamics
    )
