"""Differential evolution over the cases of one structure. The work is fixed by the arguments, never by a clock."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bounds.arrays import Floats
from bounds.claim import Claim
from verify.falsifier.cases import Cases, decode, dimension
from verify.falsifier.scoring import NO_RATIO, OUTSIDE, Aim, Scores
from verify.falsifier.structure import Structure

MOST_STEPS = 256

Merit = Callable[[Cases, Scores], Floats]

_POPULATION, _FIRST_POPULATIONS, _ELITE = 64, 4, 8
_PATIENCE, _GAIN = 10, 1e-7
_NEARLY_TIGHT, _WORTHWHILE = -5e-3, 0.02


@dataclass(frozen=True, eq=False)
class Summit:
    """The best case of a climb, over runs of `steps` steps. `tried` counts the cases that were scored."""

    case: Cases
    steps: int
    score: float
    tried: int
    undefined: Cases
    """At most one case that met the premises while a side seemed to have no value."""
    doubtful: int = 0
    """How many of the cases floats did not show to meet the claim."""


def climb(claim: Claim, structure: Structure, aim: Aim, seed: tuple[int, ...], merit: Merit | None = None) -> Summit:
    """Evolve the cases of one structure toward a violation, and return the best.

    The runs grow longer while that pays. `merit`, if given, ranks the cases in place of their scores.
    """
    rng, steps, tried, doubtful = np.random.default_rng(seed), structure.steps, 0, 0

    def rate(box: Floats) -> tuple[Floats, Scores]:
        nonlocal tried, doubtful
        cases, tried = decode(claim, structure, box), tried + len(box)
        scores = Scores(claim, aim, cases, steps)
        doubtful += int(scores.doubtful.sum())
        return merit(cases, scores) if merit else scores.best, scores

    count = min(_FIRST_POPULATIONS * _POPULATION, structure.room(steps))
    box = rng.uniform(-1, 1, (count, dimension(claim, structure)))
    merits, scores = rate(box)
    undefined = decode(claim, structure, box)[np.flatnonzero(scores.blank[0])[:1]]
    before = -np.inf
    while True:
        fittest = np.argsort(-merits, kind="stable")[:_POPULATION]
        generations = _generations(steps, aim, merits.max())
        box = _evolved(box[fittest], merits[fittest], lambda box: rate(box)[0], generations, rng)
        scores = rate(box[:1])[1]
        score, step = float(scores.best[0]), scores.step[0]
        if not (0 < steps == step and 4 * steps <= min(MOST_STEPS, structure.longest) and _worth_longer(score, before)):
            return Summit(decode(claim, structure, box[:1]), steps, score, tried, undefined, doubtful)
        steps, before = 4 * steps, score
        box = box[: structure.room(steps)]
        merits, _ = rate(box)


def _worth_longer(score: float, before: float) -> bool:
    """Whether a case that was at its best at the last step is still closing in on the premises or the bound."""
    return (score <= OUTSIDE or NO_RATIO < score < _NEARLY_TIGHT) and score - before > _WORTHWHILE


def _generations(steps: int, aim: Aim, merit: float) -> int:
    if steps > 16:
        return 0 if merit <= OUTSIDE or steps >= MOST_STEPS else 6
    return 30 if aim.deep else 80 if steps == 0 else 40 if steps <= 4 else 20


def _evolved(
    box: Floats, merits: Floats, rate: Callable[[Floats], Floats], generations: int, rng: np.random.Generator
) -> Floats:
    """The population after DE/current-to-pbest/1/bin, with its best member first."""
    size, records = len(box), [merits.max()]
    for _ in range(generations):
        elite = np.argsort(-merits, kind="stable")[rng.integers(_ELITE, size=size)]
        a, b = rng.integers(size, size=(2, size))
        mutant = box + rng.uniform(0.4, 1.1, (size, 1)) * (box[elite] - box + box[a] - box[b])
        crossed = rng.random(box.shape) < rng.choice([0.5, 0.9, 1.0], (size, 1))
        children = np.where(crossed, mutant, box).clip(-1, 1)
        rated = rate(children)
        box, merits = np.where((rated >= merits)[:, None], children, box), np.maximum(rated, merits)
        records.append(merits.max())
        if len(records) > _PATIENCE and records[-1] - records[-_PATIENCE] < _GAIN:
            break
    return box[np.argsort(-merits, kind="stable")]
