"""What the first pass looks at: plain problems, then the whole range of small ones, and then large ones."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

from bounds.claim import Claim, Kind
from verify.falsifier.evolution import MOST_STEPS
from verify.falsifier.families import MANY_NEURONS, MANY_SAMPLES, Family, Geometry, built_in
from verify.falsifier.sizes import MOST_ENTRIES
from verify.falsifier.structure import Structure, resized, starts_at_zero


class Way(Enum):
    """How a glance comes by its cases."""

    PLAIN = auto()  # At random, with ordinary starts and stepsizes.
    SPREAD = auto()  # Over the optimiser's whole box.
    LONG = auto()  # The same, and some of them run on.
    CLIMB = auto()  # As a trial does.


class Glance(NamedTuple):
    """One look at a structure. One that climbs does so for the conclusion at `link`.

    Arb is asked about its earliest violations, or with `worst` about its greatest.
    """

    structure: Structure
    seed: tuple[int, int]
    way: Way = Way.SPREAD
    link: int = 0
    worst: bool = False


class _Shape(NamedTuple):
    """A structure but for its activation. `samples` and `width` are reached by copies, if they are given."""

    labels: tuple[int, ...]
    d: int
    signs: tuple[int, ...]
    steps: int = 64
    samples: int = 0
    width: int = 0
    evenly: bool = False


_SMALL = (_Shape((1,), 1, (1,), MOST_STEPS), _Shape((1, -1), 1, (1,)), _Shape((1, -1, 1), 2, (1, -1)))
_THREE_POINTS = _Shape((1, -1, 1), 2, (1,))
_RANDOM = (_Shape((1, -1) * 4, 4, (1, -1) * 2), _Shape((1, -1) * 16, 8, (1, -1) * 4))
_BUILT_IN = ("xor", "fig-4", "two-point", "separable", "digits-3v8")
_ONE_ODD_SAMPLE = _Shape((1, -1), 2, (1,), 16, samples=MANY_SAMPLES)
_WIDE = _Shape((1, -1), 2, (1, -1), 16, width=MANY_NEURONS, evenly=True)
_LARGE = (
    _ONE_ODD_SAMPLE,
    _Shape((1, -1, 1), 2, (1,), 16, samples=MANY_SAMPLES, evenly=True),
    _WIDE,
    _Shape((1,), 1, (1, 1), 16, width=MANY_NEURONS),
    _Shape((1, -1), 2, (1, -1), 1, samples=128, width=128),
)


def glances(claim: Claim, families: tuple[Family, ...], seed: int) -> list[Glance]:
    """The first pass, in order.

    The smallest shapes get every activation. The others get the simplest, and one that changes from shape to shape.
    """
    names = list(dict.fromkeys(family.activation for family in families))

    def shaped(shape: _Shape, name: str) -> Structure:
        """Points of both classes are left free to overlap."""
        own = [family for family in families if family.activation == name]
        mixed = (family for family in own if family.geometry is Geometry.ANY and -1 in shape.labels)
        return _shaped(claim, next(mixed, own[0]), shape)

    def two(turn: int) -> list[str]:
        return [names[0], names[-1 - (seed + 3 * turn) % len(names)]]

    plain = [shaped(_THREE_POINTS, name) for name in names]
    plain += [s for turn, data in enumerate(_BUILT_IN) for s in _on_built_in(claim, families, data, two(turn))]
    plain += [shaped(shape, name) for turn, shape in enumerate(_RANDOM, len(_BUILT_IN)) for name in two(turn)]
    spread = [shaped(shape, name) for shape, name in product(_SMALL, names)]
    spread += [shaped(shape, name) for turn, shape in enumerate(_LARGE) for name in two(turn)]
    climbed = [shaped(shape._replace(steps=4), names[0]) for shape in (_ONE_ODD_SAMPLE, _WIDE)]
    return [
        Glance(s, (seed, index), way, link)
        for way, structures in ((Way.PLAIN, plain), (Way.SPREAD, spread), (Way.CLIMB, climbed))
        for index, s in enumerate(dict.fromkeys(structures))
        for link in range(len(claim.conclusions) if way is Way.CLIMB else 1)
        if s.samples * s.width <= MOST_ENTRIES and not s.setting.obstacle(claim)
    ]


def _on_built_in(claim: Claim, families: tuple[Family, ...], name: str, activations: list[str]) -> Iterator[Structure]:
    """One neuron with the first activation and four with the second, if the claim admits such data."""
    data, margin = built_in(name)
    kind = Geometry.ANY if margin is None else Geometry.SEPARABLE
    for activation, signs in zip(activations, [(1,), (1, -1) * 2], strict=True):
        if (family := Family(activation, kind, families[0].regime)) in families:
            yield _shaped(claim, family, _Shape((), data.d, signs, width=len(signs)), name)


def _shaped(claim: Claim, family: Family, shape: _Shape, data: str = "") -> Structure:
    if family.geometry is Geometry.TWO_POINT:
        shape = shape._replace(labels=(1, 1), d=2)
    structure = Structure(
        family.activation,
        family.geometry,
        shape.labels,
        shape.d,
        shape.signs,
        scale="1",
        zero_start=starts_at_zero(claim),
        steps=shape.steps if family.regime.kind(claim) is Kind.TRAJECTORY else 0,
        step_by_risk=False,
        sets_free=True,
        regime=family.regime,
        data=data,
    )
    return resized(claim, structure, shape.samples, shape.width, shape.evenly)
