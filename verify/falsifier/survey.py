"""The first pass: a look at every activation, with long runs and stepsizes from tiny to huge.

A trial climbs in one structure and starts from short runs, so a few dozen of them can miss a claim that fails widely,
but only late or only for some activations. A glance climbs nothing: it scores cases that are spread over the whole
box, and Arb is asked only where floats show a violation.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from bounds.arithmetic import Missing
from bounds.arrays import Floats
from bounds.claim import Claim, Kind
from verify.checker.exact.decision import Ruling
from verify.falsifier.cases import Cases, decode, spread
from verify.falsifier.evolution import MOST_STEPS
from verify.falsifier.families import Family, Geometry
from verify.falsifier.regime import Regime
from verify.falsifier.scoring import OUTSIDE, Aim, Scores, runs_of
from verify.falsifier.structure import Structure, starts_at_zero
from verify.falsifier.trial import SUSPICIOUS, Finding, Trial, judged, refutes
from verify.falsifier.witness import VISIBLE, Witness

LONGEST = 4096

_CASES = {Kind.TRAJECTORY: 96, Kind.POINTWISE: 1024}
_LONG_GLANCES, _LONG_CASES = 3, 12
_SUSPECTS = 3  # Of one glance, that Arb is asked about.
_STEEPEST = 20.0  # A score that gains more than this has entered the premises, which says nothing of its trend.


class _Shape(NamedTuple):
    labels: tuple[int, ...]
    d: int
    signs: tuple[int, ...]
    steps: int


_SHAPES = (_Shape((1,), 1, (1,), MOST_STEPS), _Shape((1, -1), 1, (1,), 64), _Shape((1, -1, 1), 2, (1, -1), 64))


class Glance(NamedTuple):
    """One look at a structure. If it is `long`, some of its cases run on to `LONGEST` steps.

    Arb is asked about its earliest violations, or with `worst` about its greatest.
    """

    structure: Structure
    seed: tuple[int, int]
    long: bool = False
    worst: bool = False


def glances(claim: Claim, families: tuple[Family, ...], seed: int) -> list[Glance]:
    """A look at each activation in each admissible shape. Points of both classes are left free to overlap."""
    structures = []
    for shape, name in product(_SHAPES, dict.fromkeys(family.activation for family in families)):
        own = [family for family in families if family.activation == name]
        mixed = (family for family in own if family.geometry is Geometry.ANY and -1 in shape.labels)
        structures.append(_shaped(claim, next(mixed, own[0]), shape))
    return [Glance(s, (seed, index)) for index, s in enumerate(structures) if not s.setting.obstacle(claim)]


def longer(made: Sequence[Glance], findings: Sequence[Finding]) -> list[Glance]:
    """The few glances whose runs are the most worth lengthening."""
    ranked = sorted(zip(made, findings, strict=True), key=lambda pair: -pair[1]["promise"])
    return [glance._replace(long=True) for glance, _ in ranked[:_LONG_GLANCES] if glance.structure.steps]


@np.errstate(all="ignore")
def look(claim: Claim, glance: Glance) -> Finding:
    """What a glance finds. It names its `activation` and `steps`, and its `promise` is the score that it heads for."""
    structure, steps = glance.structure, glance.structure.steps
    finding: Finding = {"activation": structure.activation, "tried": 0, "steps": 0, "promise": 2 * OUTSIDE}
    try:
        cases = decode(claim, structure, spread(claim, structure, _CASES[structure.regime.kind(claim)], glance.seed))
        scores, beyond = _scores(claim, cases, steps)
    except Missing:
        return finding
    if glance.long:
        # Some cases go on whatever their trend: a side that is 0, or a failure that comes suddenly, shows none.
        promising = np.argsort(-_promise(scores), kind="stable")[:_LONG_CASES]
        cases, steps = cases[np.union1d(promising, np.arange(_LONG_CASES))], LONGEST
        scores, beyond = _scores(claim, cases, steps)
    finding |= {"tried": len(cases), "steps": steps, "promise": float(_promise(scores).max())}
    seen = _confirmed(claim, cases, scores, glance.worst)
    return finding | (seen if refutes(seen) else _confirmed(claim, cases, beyond, glance.worst, anywhere=True) or seen)


def as_trial(finding: Finding, regime: Regime, seed: int) -> Trial:
    """The trial that would climb where a glance found its witness."""
    aim = Aim(finding["link"], positive=False, anywhere=finding.get("anywhere", False))
    return Trial(Structure.read(finding["witness"]["structure"], regime), aim, (seed, 0))


def _shaped(claim: Claim, family: Family, shape: _Shape) -> Structure:
    labels, d, signs, steps = shape
    if family.geometry is Geometry.TWO_POINT:
        labels, d = (1, 1), 2
    return Structure(
        family.activation,
        family.geometry,
        labels,
        d,
        signs,
        scale="1",
        zero_start=starts_at_zero(claim),
        steps=steps if family.regime.kind(claim) is Kind.TRAJECTORY else 0,
        step_by_risk=False,
        sets_free=True,
        regime=family.regime,
    )


def _scores(claim: Claim, cases: Cases, steps: int) -> tuple[Floats, Floats]:
    """The scores as conclusions by steps by cases, and those of clear violations where the risk is out of range."""
    at, links = runs_of(cases, steps), range(len(claim.conclusions))
    inside, anywhere = (
        np.stack([Scores(claim, Aim(link, False, anywhere=flag), cases, steps, at).by_step for link in links])
        for flag in (False, True)
    )
    return inside, np.where((inside <= OUTSIDE) & (anywhere >= VISIBLE), anywhere, OUTSIDE)


def _promise(scores: Floats) -> Floats:
    """Each case's score after `LONGEST` steps, if it went on changing in proportion to log t."""
    last, gain = scores[:, -1], scores[:, -1] - scores[:, scores.shape[1] // 4]
    quadruplings = math.log(LONGEST / scores.shape[1], 4)
    return np.asarray((last + quadruplings * np.where(gain < _STEEPEST, gain, 0)).max(axis=0))


def _confirmed(claim: Claim, cases: Cases, scores: Floats, worst: bool, anywhere: bool = False) -> Finding:
    """Arb's judgement of the violations that floats show, if they show any.

    Unless the `worst` are wanted, the earliest clear ones are taken, since rounding has had the least time to change
    their runs. Of those that floats show `anywhere`, only a refutation counts.
    """
    highest, findings = scores.max(axis=0), []
    clear = highest >= np.clip(scores.max() / 2, SUSPICIOUS, VISIBLE)
    merit = highest if worst else np.where(clear, -np.arange(len(clear))[:, None], -np.inf)
    for row in sorted(np.flatnonzero(clear.any(axis=0)), key=lambda row: -merit[:, row].max())[:_SUSPECTS]:
        step = int(merit[:, row].argmax())
        aim = Aim(int(scores[:, step, row].argmax()), positive=False, anywhere=anywhere)
        # Shrinking climbs in this structure, with runs that need be only a little longer than this one.
        case = replace(cases[[row]], structure=replace(cases.structure, steps=min(2 * step, MOST_STEPS)))
        witness = Witness.shortest(claim, aim, case, step, roughly=not worst)
        decision = witness.decide(claim)
        if decision.outcome is Ruling.REFUTED or not anywhere:
            findings.append(judged(claim, aim, witness, decision) | {"link": aim.link, "anywhere": anywhere})
        if decision.outcome is Ruling.REFUTED:
            break
    return max(findings, key=lambda finding: (refutes(finding), "violation" in finding), default={})
