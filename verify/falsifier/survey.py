"""The first pass: what its glances find.

A trial climbs in one structure and starts from short runs, so a few dozen of them can miss a claim that fails widely,
but only late, only on large problems or only for some activations. Most glances climb nothing: they score many cases
once, and Arb is asked only where floats show a violation or cannot tell.
"""

import math
from collections.abc import Sequence

import numpy as np

from bounds.arithmetic import Missing
from bounds.arrays import Floats
from bounds.claim import Claim, Kind
from verify.falsifier.cases import decode, plain, spread
from verify.falsifier.glances import Glance, Way
from verify.falsifier.regime import Regime
from verify.falsifier.scoring import OUTSIDE, Aim
from verify.falsifier.structure import Structure
from verify.falsifier.suspects import Suspects
from verify.falsifier.trial import Finding, Trial, attempt, lacking, reach

LONGEST = 4096

_CASES = {Kind.TRAJECTORY: 96, Kind.POINTWISE: 1024}
_LONG_GLANCES, _LONG_CASES = 3, 12
_STEEPEST = 20.0  # A score that gains more than this has entered the premises, which says nothing of its trend.


def longer(made: Sequence[Glance], findings: Sequence[Finding]) -> list[Glance]:
    """The few glances whose runs are the most worth lengthening. Those that can be the longest come first."""
    pairs = (pair for pair in zip(made, findings, strict=True) if pair[0].way is Way.SPREAD and pair[0].structure.steps)
    ranked = sorted(pairs, key=lambda pair: (pair[0].structure.longest < LONGEST, -pair[1]["promise"]))
    return [glance._replace(way=Way.LONG) for glance, _ in ranked[:_LONG_GLANCES]]


@np.errstate(all="ignore")
def look(claim: Claim, glance: Glance) -> Finding:
    """What a glance finds. It names its `activation` and `steps`, and its `promise` is the score that it heads for."""
    s, steps = glance.structure, glance.structure.steps
    finding: Finding = {"activation": s.activation, "steps": 0, "promise": 2 * OUTSIDE}
    if glance.way is Way.CLIMB:
        return finding | attempt(claim, Trial(s, Aim(glance.link, positive=False), glance.seed))
    draw, count = plain if glance.way is Way.PLAIN else spread, min(_CASES[s.regime.kind(claim)], s.room(steps))
    try:
        seen = Suspects(claim, decode(claim, s, draw(claim, s, count, glance.seed)), steps)
    except Missing as missing:
        return finding | lacking(missing)
    if glance.way is Way.LONG:
        # Some cases go on whatever their trend: a side that is 0, or a failure that comes suddenly, shows none.
        promising = np.argsort(-_promise(seen.scores), kind="stable")[:_LONG_CASES]
        steps = min(LONGEST, s.longest)
        seen = Suspects(claim, seen.cases[np.union1d(promising, np.arange(_LONG_CASES))], steps)
    finding |= {"tried": len(seen.cases), "steps": steps, "promise": float(_promise(seen.scores).max())}
    return finding | (reach(s) if seen.scores.max() > OUTSIDE else {}) | seen.examined(glance.worst)


def as_trial(finding: Finding, regime: Regime, seed: int) -> Trial:
    """The trial that would climb where a glance found its witness."""
    aim = Aim(finding["link"], positive=False, anywhere=finding.get("anywhere", False))
    return Trial(Structure.read(finding["witness"]["structure"], regime), aim, (seed, 0))


def _promise(scores: Floats) -> Floats:
    """Each case's score after `LONGEST` steps, if it went on changing in proportion to log t."""
    last, gain = scores[:, -1], scores[:, -1] - scores[:, scores.shape[1] // 4]
    quadruplings = math.log(LONGEST / scores.shape[1], 4)
    return np.asarray((last + quadruplings * np.where(gain < _STEEPEST, gain, 0)).max(axis=0))
