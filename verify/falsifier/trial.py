"""A trial, the search's unit of work: one climb toward a violation, and Arb's judgement of its best case.

The climb is differential evolution over the cases of one structure. Its work is fixed by its arguments and never by a
clock, so a trial is a pure function, and its result is JSON.
"""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from bounds.arithmetic import Missing
from bounds.arrays import Floats
from bounds.claim import Claim, Kind
from bounds.symbols.operators import change
from bounds.text import listed
from verify.checker.exact.decision import Decision, Ruling
from verify.falsifier.candidate import Candidate
from verify.falsifier.cases import CaseBatch, Structure, decode, dimension, structures
from verify.falsifier.scoring import NO_RATIO, OUTSIDE, Objective, Scores
from verify.falsifier.space import Family

Finding = dict[str, Any]
"""What a trial found, as JSON.

It has the number of cases `tried`, the best `score`, and then either the premise's `miss`, or Arb's `outcome` on the
`candidate`, which is the name of a `Ruling`. Floats left so many cases `doubtful`, of which Arb was `asked` about some.
If a case met the premises, it has their `size`.
"""

SUSPICIOUS = 1e-4  # A score that rounding does not explain.
MOST_STEPS = 256

_POPULATION, _FIRST_POPULATIONS, _ELITE = 64, 4, 8
_PATIENCE, _GAIN = 10, 1e-7
_NEARLY_TIGHT, _WORTHWHILE = -5e-3, 0.02


class Trial(NamedTuple):
    """One climb to be made: the arguments of `climb` that follow the claim."""

    structure: Structure
    objective: Objective
    seed: tuple[int, int]


def trials(claim: Claim, families: tuple[Family, ...], seed: int) -> Iterator[Trial]:
    """An endless sequence of trials of a claim.

    The conclusions take turns, so that one that is always tight does not hide another.
    """
    # A claim about one step may be sharp only where the step is too small for floats to subtract.
    period = 3 if any(isinstance(part, change) for part in claim.parts) else 5
    is_pointwise = families[0].space.kind(claim) is Kind.POINTWISE
    for index, structure in enumerate(structures(claim, families, seed)):
        turn, link = divmod(index, len(claim.conclusions))
        objective = Objective(link, positive=turn % 4 != 3, deep=is_pointwise and turn % period == period - 1)
        yield Trial(structure, objective, (seed, index))


@np.errstate(all="ignore")
def attempt(claim: Claim, trial: Trial) -> Finding:
    """Make a trial's climb, and have Arb judge its best case."""
    try:
        best = climb(claim, *trial)
    except Missing as missing:
        return lacking(missing)
    finding: Finding = {"tried": best.tried, "score": best.score, "doubtful": best.doubtful}
    if best.score <= OUTSIDE:
        miss, topic = Scores(claim, trial.objective, best.case, best.steps).miss(0)
        return finding | {"miss": miss, "topic": topic}
    candidate = Candidate.shortest(claim, trial.objective, best.case, best.steps)
    decision = candidate.decide(claim)
    if decision.outcome is not Ruling.REFUTED and len(best.undefined):
        odd = Candidate.near(best.undefined, 0)
        if (doubt := odd.decide(claim)).outcome in (Ruling.UNDEFINED, Ruling.REFUTED):
            candidate, decision = odd, doubt
    finding |= judged(claim, candidate, decision)
    if decision.outcome in (Ruling.HOLDS, Ruling.TOO_CLOSE) and candidate.score > NO_RATIO + 1:
        finding["tightness"] = None if "violation" in finding else candidate.tightness(claim)
    asked = (best.score > 0 and decision.outcome is not Ruling.TOO_COSTLY) + len(best.undefined)
    finding["asked"] = min(asked, best.doubtful)
    return finding | ({"size": trial.structure.size} if candidate.is_admitted(claim) else {})


def lacking(missing: Missing) -> Finding:
    """The finding on cases that lack a quantity which the claim reads."""
    return {"tried": 0, "score": 2 * OUTSIDE, "miss": str(missing), "lacks": str(missing.quantity)}


def judged(claim: Claim, candidate: Candidate, decision: Decision) -> Finding:
    """What a finding says of a candidate on which Arb has decided."""
    is_suspect = candidate.score > SUSPICIOUS
    is_open = is_suspect and decision.outcome in (Ruling.TOO_CLOSE, Ruling.TOO_COSTLY)
    if (is_open and not candidate.nearly_holds(claim)) or decision.outcome in (Ruling.REFUTED, Ruling.UNDEFINED):
        return against(claim, candidate, decision)
    if is_suspect and candidate.is_admitted(claim) and (names := candidate.setting.assumed_by(claim)):
        return against(claim, candidate, decision) | {"but": f"that rests on {listed(names)}, which was not proved"}
    return _described(candidate, decision)


def against(claim: Claim, candidate: Candidate, decision: Decision) -> Finding:
    """The finding on a candidate that refutes the claim, or keeps it from being held."""
    return _described(candidate, decision) | {"violation": asdict(candidate.violation(claim, decision, "search"))}


def _described(candidate: Candidate, decision: Decision) -> Finding:
    where = f"{candidate.inputs}, step {candidate.step}"
    return {
        "score": candidate.score,
        "outcome": decision.outcome.name,
        "candidate": candidate.written(),
        "where": where,
    }


def refutes(finding: Finding) -> bool:
    """Whether Arb found the claim false at a finding's candidate."""
    return finding.get("outcome") == Ruling.REFUTED.name


@dataclass(frozen=True, eq=False)
class Optimum:
    """The best case of a climb, over runs of `steps` steps. `tried` counts the cases that were scored."""

    case: CaseBatch
    steps: int
    score: float
    tried: int
    undefined: CaseBatch
    """At most one case that met the premises while a side seemed to have no value."""
    doubtful: int = 0
    """How many of the cases floats did not show to meet the claim."""


def climb(
    claim: Claim,
    structure: Structure,
    objective: Objective,
    seed: tuple[int, ...],
    merit: Callable[[CaseBatch, Scores], Floats] | None = None,
) -> Optimum:
    """Evolve the cases of one structure toward a violation, and return the best.

    The runs grow longer while that pays. `merit`, if given, ranks the cases in place of their scores.
    """
    rng, steps, tried, doubtful = np.random.default_rng(seed), structure.steps, 0, 0

    def rate(box: Floats) -> tuple[Floats, Scores]:
        nonlocal tried, doubtful
        cases, tried = decode(claim, structure, box), tried + len(box)
        scores = Scores(claim, objective, cases, steps)
        doubtful += int(scores.doubtful.sum())
        return merit(cases, scores) if merit else scores.best, scores

    count = min(_FIRST_POPULATIONS * _POPULATION, structure.room(steps))
    box = rng.uniform(-1, 1, (count, dimension(claim, structure)))
    merits, scores = rate(box)
    undefined = decode(claim, structure, box)[np.flatnonzero(scores.blank[0])[:1]]
    before = -np.inf
    while True:
        fittest = np.argsort(-merits, kind="stable")[:_POPULATION]
        generations = _generations(steps, objective, merits.max())
        box = _evolved(box[fittest], merits[fittest], lambda box: rate(box)[0], generations, rng)
        scores = rate(box[:1])[1]
        score, step = float(scores.best[0]), scores.step[0]
        if not (0 < steps == step and 4 * steps <= min(MOST_STEPS, structure.longest) and _worth_longer(score, before)):
            return Optimum(decode(claim, structure, box[:1]), steps, score, tried, undefined, doubtful)
        steps, before = 4 * steps, score
        box = box[: structure.room(steps)]
        merits, _ = rate(box)


def _worth_longer(score: float, before: float) -> bool:
    """Whether a case that was at its best at the last step is still closing in on the premises or the bound."""
    return (score <= OUTSIDE or NO_RATIO < score < _NEARLY_TIGHT) and score - before > _WORTHWHILE


def _generations(steps: int, objective: Objective, merit: float) -> int:
    if steps > 16:
        return 0 if merit <= OUTSIDE or steps >= MOST_STEPS else 6
    return 30 if objective.deep else 80 if steps == 0 else 40 if steps <= 4 else 20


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
