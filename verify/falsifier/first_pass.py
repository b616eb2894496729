"""The first pass of a search, which scans ordinary problems, then the whole range of small ones, and then large ones.

A trial climbs in one structure and starts from short runs, so a few dozen of them can miss a claim that fails widely,
but only late, only on large problems or only for some activations. Most scans climb nothing: they score many cases
once, and Arb is asked only where floats show a violation or cannot tell.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

import numpy as np

from bounds.arithmetic import Missing
from bounds.arrays import Floats, Mask
from bounds.claim import Claim, Kind
from verify.checker.exact.decision import Decision, Ruling
from verify.falsifier.candidate import VISIBLE, Candidate
from verify.falsifier.cases import CaseBatch, Structure, decode, latin_hypercube, ordinary, resized, starts_at_zero
from verify.falsifier.scoring import OUTSIDE, Objective, Scores, runs_of
from verify.falsifier.space import MANY_NEURONS, MANY_SAMPLES, MOST_ENTRIES, Family, Geometry, built_in
from verify.falsifier.trial import MOST_STEPS, SUSPICIOUS, Finding, Trial, against, attempt, judged, lacking, refutes

_LONGEST = 4096  # The steps of a long scan.
_CASES = {Kind.TRAJECTORY: 96, Kind.POINTWISE: 1024}
_LONG_SCANS, _LONG_CASES = 3, 12
_STEEPEST = 20.0  # A score that gains more than this has entered the premises, which says nothing of its trend.
_MOST_REFUSED = 24  # Suspects in a row that break an assumption, after which the rest of the scan is only counted.
_MOST_BEYOND = 3  # Suspects of one scan whose risk is beyond the range of floats.
# In the seconds of the exact checker's cost model.
_BUDGET, _FOR_A_DOUBT, _FOR_A_CASE, _FOR_A_STEP = 60.0, 0.5, 0.02, 0.006


class ScanKind(Enum):
    """How a scan comes by its cases."""

    ORDINARY = auto()  # At random, with ordinary starts and stepsizes.
    SPREAD = auto()  # Over the optimiser's whole box, as a Latin hypercube.
    LONG = auto()  # The same, and some of them run on.
    CLIMB = auto()  # As a trial does.


class Scan(NamedTuple):
    """One task of the first pass, on one structure. One that climbs does so for the conclusion at `link`.

    Arb is asked about its earliest violations, or with `worst` about its greatest.
    """

    structure: Structure
    seed: tuple[int, int]
    kind: ScanKind = ScanKind.SPREAD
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


def scans(claim: Claim, families: tuple[Family, ...], seed: int) -> list[Scan]:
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
        Scan(s, (seed, index), kind, link)
        for kind, structures in ((ScanKind.ORDINARY, plain), (ScanKind.SPREAD, spread), (ScanKind.CLIMB, climbed))
        for index, s in enumerate(dict.fromkeys(structures))
        for link in range(len(claim.conclusions) if kind is ScanKind.CLIMB else 1)
        if s.samples * s.width <= MOST_ENTRIES and not s.setting.obstacle(claim)
    ]


def _on_built_in(claim: Claim, families: tuple[Family, ...], name: str, activations: list[str]) -> Iterator[Structure]:
    """One neuron with the first activation and four with the second, if the claim admits such data."""
    data, margin = built_in(name)
    kind = Geometry.ANY if margin is None else Geometry.SEPARABLE
    for activation, signs in zip(activations, [(1,), (1, -1) * 2], strict=True):
        if (family := Family(activation, kind, families[0].space)) in families:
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
        steps=shape.steps if family.space.kind(claim) is Kind.TRAJECTORY else 0,
        step_by_risk=False,
        sets_free=True,
        space=family.space,
        data=data,
    )
    return resized(claim, structure, shape.samples, shape.width, shape.evenly)


def longer(made: Sequence[Scan], findings: Sequence[Finding]) -> list[Scan]:
    """The few scans whose runs are the most worth lengthening. Those that can be the longest come first."""
    forecasts = {scan: finding["forecast"] for scan, finding in zip(made, findings, strict=True)}
    moving = (scan for scan in made if scan.kind is ScanKind.SPREAD and scan.structure.steps)
    ranked = sorted(moving, key=lambda scan: (scan.structure.longest < _LONGEST, -forecasts[scan]))
    return [scan._replace(kind=ScanKind.LONG) for scan in ranked[:_LONG_SCANS]]


@np.errstate(all="ignore")
def run_scan(claim: Claim, scan: Scan) -> Finding:
    """What a scan finds. It names its `activation` and `steps`, and its `forecast` is the score that it heads for."""
    s, steps = scan.structure, scan.structure.steps
    finding: Finding = {"activation": s.activation, "steps": 0, "forecast": 2 * OUTSIDE}
    if scan.kind is ScanKind.CLIMB:
        return finding | attempt(claim, Trial(s, Objective(scan.link, positive=False), scan.seed))
    draw = ordinary if scan.kind is ScanKind.ORDINARY else latin_hypercube
    count = min(_CASES[s.space.kind(claim)], s.room(steps))
    try:
        seen = _Suspects(claim, decode(claim, s, draw(claim, s, count, scan.seed)), steps)
    except Missing as missing:
        return finding | lacking(missing)
    if scan.kind is ScanKind.LONG:
        # Some cases go on whatever their trend: a side that is 0, or a failure that comes suddenly, shows none.
        promising = np.argsort(-_forecast(seen.scores), kind="stable")[:_LONG_CASES]
        steps = min(_LONGEST, s.longest)
        seen = _Suspects(claim, seen.cases[np.union1d(promising, np.arange(_LONG_CASES))], steps)
    finding |= {"tried": len(seen.cases), "steps": steps, "forecast": float(_forecast(seen.scores).max())}
    return finding | ({"size": s.size} if seen.scores.max() > OUTSIDE else {}) | seen.examined(scan.worst)


def _forecast(scores: Floats) -> Floats:
    """Each case's score after `_LONGEST` steps, if it went on changing in proportion to log t."""
    last, gain = scores[:, -1], scores[:, -1] - scores[:, scores.shape[1] // 4]
    quadruplings = math.log(_LONGEST / scores.shape[1], 4)
    return np.asarray((last + quadruplings * np.where(gain < _STEEPEST, gain, 0)).max(axis=0))


class _Suspects:
    """The `scores` of some cases, as conclusions by steps by cases, and the doubts that they leave.

    Each clear violation is judged in Arb, or else leaves the claim unresolved. Where floats merely cannot tell, Arb
    judges the most telling cases, and the finding counts them all.
    """

    def __init__(self, claim: Claim, cases: CaseBatch, steps: int) -> None:
        self.claim, self.cases = claim, cases
        self._at, links = runs_of(cases, steps), range(len(claim.conclusions))
        inside, anywhere = (
            [Scores(claim, Objective(link, False, anywhere=flag), cases, steps, self._at) for link in links]
            for flag in (False, True)
        )
        self.scores = np.stack([each.by_step for each in inside])
        self._beyond = np.where(self.scores <= OUTSIDE, np.stack([each.by_step for each in anywhere]), OUTSIDE)
        self._blank: Mask = np.any([each.blank for each in inside], axis=0)
        self._doubtful = np.any([each.doubtful for each in inside], axis=0)

    def examined(self, worst: bool) -> Finding:
        """What speaks against the claim, if anything does. `doubtful` counts cases, and `asked` those put to Arb."""
        found: Finding = {}
        asked: set[int] = set()
        for row, finding in self._judgements(worst):
            asked |= {row} if Ruling[finding["outcome"]] is not Ruling.TOO_COSTLY else set()
            if refutes(finding) or ("violation" in finding and not found):
                found = finding
            if refutes(finding):
                break
        return found | {"doubtful": int(self._doubtful.sum()), "asked": len(asked)}

    def _judgements(self, worst: bool) -> Iterator[tuple[int, Finding]]:
        """Cases with what Arb says of them, those first that floats show most clearly to fail."""
        clear, spent, is_admitted = _violations(self.scores, SUSPICIOUS, worst), 0.0, False
        for index, (row, step) in enumerate(clear):
            # Floats know nothing of a user's assumptions, so they show violations in cases that break those.
            if index == _MOST_REFUSED and not is_admitted:
                break
            candidate = self._candidate(self.scores, row, step, worst)
            if spent > _BUDGET:
                yield row, against(self.claim, candidate, Decision(Ruling.TOO_COSTLY))
                break
            decision = candidate.decide(self.claim)
            spent += decision.cost + _FOR_A_CASE
            is_admitted |= candidate.is_admitted(self.claim)
            yield row, judged(self.claim, candidate, decision)
        for row, step in _violations(self._beyond, VISIBLE, worst)[:_MOST_BEYOND]:
            yield row, self._unless_refuted(self._candidate(self._beyond, row, step, worst, anywhere=True))
        faint = np.where(self.scores < SUSPICIOUS, self.scores, OUTSIDE)
        for row, step in _violations(faint, np.finfo(np.float64).tiny, worst)[:1]:
            yield row, self._unless_refuted(self._candidate(faint, row, step, worst), _FOR_A_DOUBT)
        for step, row in np.argwhere(self._undefined)[:1].tolist():
            candidate, budget = Candidate.near(self.cases[[row]], step), _FOR_A_DOUBT + _FOR_A_STEP * step
            yield row, judged(self.claim, candidate, candidate.decide(self.claim, budget))

    @property
    def _undefined(self) -> Mask:
        """The steps and cases at which a side has no value in floats, for another reason than that it cancels."""
        if not self._blank.any():
            return self._blank
        at, sides = self._at.unguarded(), [side for conclusion in self.claim.conclusions for side in conclusion.args]
        finite: Mask = np.all([np.isfinite(at.by_step(at.value(side))).all(axis=-1) for side in sides], axis=0)
        return self._blank & ~finite

    def _candidate(self, scores: Floats, row: int, step: int, worst: bool, anywhere: bool = False) -> Candidate:
        s, link = self.cases.structure, int(scores[:, step, row].argmax())
        objective = Objective(link, positive=False, anywhere=anywhere)
        # Shrinking climbs in this structure, with runs that need be only a little longer than this one.
        case = replace(self.cases[[row]], structure=replace(s, steps=min(2 * step, MOST_STEPS, s.longest)))
        return Candidate.shortest(self.claim, objective, case, step, roughly=not worst)

    def _unless_refuted(self, candidate: Candidate, *budget: float) -> Finding:
        """Arb's judgement of a violation that floats may have made up. Only a refutation speaks against the claim."""
        decision = candidate.decide(self.claim, *budget)
        if decision.outcome is not Ruling.REFUTED:
            return {"outcome": decision.outcome.name}
        return against(self.claim, candidate, decision)


def _violations(scores: Floats, least: float, worst: bool) -> list[tuple[int, int]]:
    """Each case that scores `least` or more, with its worst step.

    Unless only those are wanted, each comes first with its earliest clear step, where rounding has had the least time
    to change the run.
    """
    highest = scores.max(axis=0)
    peaks = highest.max(axis=0)
    rows = sorted(np.flatnonzero(peaks >= least).tolist(), key=lambda row: -peaks[row])
    greatest = [(row, int(highest[:, row].argmax())) for row in rows]
    level = max(least, min(peaks.max() / 2, VISIBLE))
    earliest = [(row, int((highest[:, row] >= level).argmax())) for row in rows if peaks[row] >= level]
    return list(dict.fromkeys([*([] if worst else sorted(earliest, key=lambda pair: pair[::-1])), *greatest]))
